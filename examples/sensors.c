/* sensors.c - readings that expire by themselves, so that nothing has to delete the old ones. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <widecol.h>

enum { MINUTE_S = 60, HOUR_S = 3600 };

static const widecol_column columns[] = {
    {"sensor", "text", WIDECOL_PARTITION_KEY},
    {"time", "timestamp", WIDECOL_CLUSTERING_DESC},
    {"celsius", "double", WIDECOL_REGULAR},
};

static widecol_db *db;
static widecol_table *readings;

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
    fprintf(stderr, "sensors: %s: %s\n", widecol_status_name(status), widecol_errmsg(db));
    exit(EXIT_FAILURE);
}

static void record(const char *sensor, double celsius, const widecol_using *with)
{
    const widecol_value row[] = {widecol_text(sensor), widecol_int(now_s * 1000),
                                 widecol_double(celsius)};
    check(widecol_insert(readings, row, 3, with));
}

/* A mistake in building a query comes out when it is run, so only that is checked. */
static void show(const char *sensor)
{
    const widecol_value key = widecol_text(sensor);
    widecol_query *query;
    widecol_cursor *cursor;
    check(widecol_query_new(readings, &query));
    widecol_query_key(query, &key, 1);
    widecol_query_select(query, "celsius", WIDECOL_SELECT_VALUE);
    widecol_query_select(query, "celsius", WIDECOL_SELECT_TTL);
    check(widecol_query_run(query, NULL, &cursor));
    widecol_query_free(query);

    const widecol_value *row;
    int status;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK) {
        if (row[1].kind == WIDECOL_NULL)
            printf("  %.1f, kept for ever\n", row[0].real);
        else
            printf("  %.1f, %" PRId64 " minutes left\n", row[0].real, row[1].integer / MINUTE_S);
    }
    if (status != WIDECOL_DONE)
        check(status);
    widecol_cursor_close(cursor);
}

int main(void)
{
    widecol_options *options;
    check(widecol_options_new(&options));
    widecol_options_set_clock(options, read_clock, NULL);
    const int status = widecol_open(":memory:", options, &db);
    widecol_options_free(options);
    check(status);

    const widecol_setting ttl = {"default_time_to_live", widecol_int(HOUR_S)};
    check(widecol_keyspace_create(db, "home"));
    check(widecol_table_create(db, "home", "readings", columns, 3, &ttl, 1));
    check(widecol_table_open(db, "home", "readings", &readings));

    record("attic", 21.5, NULL);
    now_s += 20 * MINUTE_S;
    record("attic", 48.0, &(widecol_using){.ttl_s = widecol_int(0)}); /* An alarm is kept. */
    now_s += 20 * MINUTE_S;
    record("attic", 22.5, NULL);
    puts("Newest first:");
    show("attic");

    now_s += 30 * MINUTE_S;
    puts("Half an hour later:");
    show("attic");

    now_s += 24 * HOUR_S;
    puts("A day later:");
    show("attic");
    return widecol_close(db);
}
