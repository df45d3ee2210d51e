/* view.c - tickets are stored by id, and a view finds each person's open ones, most urgent first.
 * Only the table is ever written. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <widecol.h>

enum { ID, OWNER, PRIORITY, STATE, TITLE, COLUMN_COUNT };

static const widecol_column columns[COLUMN_COUNT] = {
    {"id", "int", WIDECOL_PARTITION_KEY}, {"owner", "text", WIDECOL_REGULAR},
    {"priority", "int", WIDECOL_REGULAR}, {"state", "text", WIDECOL_REGULAR},
    {"title", "text", WIDECOL_REGULAR},
};

enum { QUEUE_OWNER, QUEUE_PRIORITY, QUEUE_ID, QUEUE_TITLE, QUEUE_COLUMN_COUNT };

/* The key includes the table's, so that each ticket has a row of its own. */
static const widecol_view_column queue_columns[QUEUE_COLUMN_COUNT] = {
    {.name = "owner", .role = WIDECOL_PARTITION_KEY},
    {.name = "priority", .role = WIDECOL_CLUSTERING_DESC},
    {.name = "id", .role = WIDECOL_CLUSTERING_ASC},
    {.name = "title", .role = WIDECOL_REGULAR},
};

static widecol_db *db;
static widecol_table *tickets;
static widecol_table *queues;

static void check(int status)
{
    if (status == WIDECOL_OK)
        return;
    fprintf(stderr, "view: %s: %s\n", widecol_status_name(status), widecol_errmsg(db));
    exit(EXIT_FAILURE);
}

static void file_ticket(int id, const char *owner, int priority, const char *title)
{
    const widecol_value row[] = {widecol_int(id), widecol_text(owner), widecol_int(priority),
                                 widecol_text("open"), widecol_text(title)};
    check(widecol_insert(tickets, row, COLUMN_COUNT, NULL));
}

static void change_ticket(int id, int column, const char *text)
{
    widecol_value row[COLUMN_COUNT] = {widecol_int(id)}; /* The rest are unset, and so are kept. */
    row[column] = widecol_text(text);
    check(widecol_update(tickets, row, COLUMN_COUNT, NULL));
}

static void create_view(void)
{
    const widecol_value open = widecol_text("open");
    widecol_query *filter;
    check(widecol_query_new(tickets, &filter));
    check(widecol_query_where(filter, "state", WIDECOL_EQ, &open));
    check(widecol_view_create(filter, "queues", queue_columns, QUEUE_COLUMN_COUNT));
    widecol_query_free(filter);
}

static void show_queue(const char *owner)
{
    const widecol_value key = widecol_text(owner);
    widecol_query *query;
    widecol_cursor *cursor;
    check(widecol_query_new(queues, &query));
    widecol_query_key(query, &key, 1);
    check(widecol_query_run(query, NULL, &cursor));
    widecol_query_free(query);

    printf("%s:\n", owner);
    const widecol_value *row;
    int status;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK)
        printf("  #%" PRId64 " %.*s (priority %" PRId64 ")\n", row[QUEUE_ID].integer,
               (int)row[QUEUE_TITLE].size, row[QUEUE_TITLE].text, row[QUEUE_PRIORITY].integer);
    if (status != WIDECOL_DONE)
        check(status);
    widecol_cursor_close(cursor);
}

int main(void)
{
    check(widecol_open(":memory:", NULL, &db));
    check(widecol_keyspace_create(db, "desk"));
    check(widecol_table_create(db, "desk", "tickets", columns, COLUMN_COUNT, NULL, 0));
    check(widecol_table_open(db, "desk", "tickets", &tickets));

    file_ticket(1, "ada", 1, "Fix a typo");
    file_ticket(2, "bob", 2, "Renew the domain");
    create_view(); /* It takes in the rows that are already there. */
    check(widecol_table_open(db, "desk", "queues", &queues));
    file_ticket(3, "ada", 3, "Restore the backup");
    file_ticket(4, NULL, 2, "Order toner"); /* Without an owner it is not in the view. */
    show_queue("ada");
    show_queue("bob");

    puts("Close #3, and give #2 and #4 to ada.");
    change_ticket(3, STATE, "closed");
    change_ticket(2, OWNER, "ada");
    change_ticket(4, OWNER, "ada");
    show_queue("ada");
    show_queue("bob");
    return widecol_close(db);
}
