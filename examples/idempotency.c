/* idempotency.c - charges a card once, however often the request is sent. The request's key and its
 * payment are one conditional batch, so no crash or race can leave one without the other. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <widecol.h>

enum { KEY, RECEIPT, CENTS, COLUMN_COUNT };
enum { DAY_S = 86400 };

static const widecol_column request_columns[COLUMN_COUNT] = {
    {"key", "text", WIDECOL_PARTITION_KEY},
    {"receipt", "bigint", WIDECOL_REGULAR},
    {"cents", "bigint", WIDECOL_REGULAR},
};

static const widecol_column payment_columns[] = {
    {"receipt", "bigint", WIDECOL_PARTITION_KEY},
    {"cents", "bigint", WIDECOL_REGULAR},
};

static widecol_db *db;
static widecol_table *requests;
static widecol_table *payments;

/* A clock of our own shows expiry without a wait. The library's threads read it too. */
static _Atomic int64_t now_s = 1700000000;

static int64_t read_clock(void *context)
{
    (void)context;
    return now_s * 1000000;
}

static void check(int status)
{
    if (status == WIDECOL_OK)
        return;
    fprintf(stderr, "idempotency: %s: %s\n", widecol_status_name(status), widecol_errmsg(db));
    exit(EXIT_FAILURE);
}

static void charge(const char *key, int64_t receipt, int64_t cents)
{
    const widecol_value request[] = {widecol_text(key), widecol_int(receipt), widecol_int(cents)};
    const widecol_value payment[] = {widecol_int(receipt), widecol_int(cents)};

    /* A failure inside a batch comes out at its commit, so only that is checked. */
    check(widecol_batch_begin(db));
    widecol_if_absent(requests, request, 1);
    widecol_insert(requests, request, COLUMN_COUNT, &(widecol_using){.ttl_s = widecol_int(DAY_S)});
    widecol_insert(payments, payment, 2, NULL);
    const int status = widecol_batch_commit(db);
    if (status != WIDECOL_CONFLICT) {
        check(status);
        printf("%s: charged %" PRId64 " cents, receipt %" PRId64 "\n", key, cents, receipt);
        return;
    }

    /* The conflict brings the earlier request with it. A second read might find it expired. */
    size_t condition;
    const widecol_value *earlier;
    check(widecol_batch_conflict(db, &condition, &earlier));
    if (earlier[CENTS].integer == cents)
        printf("%s: already charged, receipt %" PRId64 "\n", key, earlier[RECEIPT].integer);
    else
        printf("%s: refused, the key was used for %" PRId64 " cents\n", key,
               earlier[CENTS].integer);
}

static void show_total(void)
{
    widecol_query *query;
    widecol_cursor *cursor;
    check(widecol_query_new(payments, &query));
    widecol_query_select(query, "cents", WIDECOL_SELECT_VALUE);
    check(widecol_query_run(query, NULL, &cursor));
    widecol_query_free(query);

    const widecol_value *row;
    int64_t cents = 0;
    int status;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK)
        cents += row[0].integer;
    if (status != WIDECOL_DONE)
        check(status);
    widecol_cursor_close(cursor);
    printf("Paid in all: %" PRId64 " cents\n", cents);
}

int main(void)
{
    widecol_options *options;
    check(widecol_options_new(&options));
    widecol_options_set_clock(options, read_clock, NULL);
    const int status = widecol_open(":memory:", options, &db);
    widecol_options_free(options);
    check(status);

    check(widecol_keyspace_create(db, "shop"));
    check(widecol_table_create(db, "shop", "requests", request_columns, COLUMN_COUNT, NULL, 0));
    check(widecol_table_create(db, "shop", "payments", payment_columns, 2, NULL, 0));
    check(widecol_table_open(db, "shop", "requests", &requests));
    check(widecol_table_open(db, "shop", "payments", &payments));

    charge("a1f3", 1, 2500);
    charge("a1f3", 2, 2500);
    charge("a1f3", 3, 9900);
    charge("77c0", 4, 400);
    show_total();

    puts("Two days later the keys have expired, and the payments have not.");
    now_s += 2 * DAY_S;
    charge("a1f3", 5, 9900);
    show_total();
    return widecol_close(db);
}
