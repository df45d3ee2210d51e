/* inbox.c - reads a user's messages a page at a time, newest first. A static column holds what
 * belongs to the whole inbox: how far it has been read. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <widecol.h>

enum { USER, NUMBER, READ_UP_TO, SUBJECT, COLUMN_COUNT };
enum { PAGE_ROWS = 2 };

static const widecol_column columns[COLUMN_COUNT] = {
    {"user", "text", WIDECOL_PARTITION_KEY},
    {"number", "bigint", WIDECOL_CLUSTERING_DESC},
    {"read_up_to", "bigint", WIDECOL_STATIC},
    {"subject", "text", WIDECOL_REGULAR},
};

/* What a server would hand to its client between requests. Empty before the first page, and again
 * after the last. */
struct bookmark {
    void *bytes;
    size_t size;
};

static widecol_db *db;
static widecol_table *inbox;

static void check(int status)
{
    if (status == WIDECOL_OK)
        return;
    fprintf(stderr, "inbox: %s: %s\n", widecol_status_name(status), widecol_errmsg(db));
    exit(EXIT_FAILURE);
}

/* The columns that these two leave unset keep their values. */
static void deliver(const char *user, int64_t number, const char *subject)
{
    const widecol_value row[] = {[USER] = widecol_text(user),
                                 [NUMBER] = widecol_int(number),
                                 [SUBJECT] = widecol_text(subject)};
    check(widecol_insert(inbox, row, COLUMN_COUNT, NULL));
}

static void mark_read(const char *user, int64_t number)
{
    const widecol_value row[] = {[USER] = widecol_text(user), [READ_UP_TO] = widecol_int(number)};
    check(widecol_update(inbox, row, READ_UP_TO + 1, NULL));
}

/* The paging state goes with its cursor, so it is copied. */
static void move_bookmark(struct bookmark *bookmark, widecol_cursor *cursor)
{
    free(bookmark->bytes);
    *bookmark = (struct bookmark){0};
    const void *state;
    const int status = widecol_cursor_paging_state(cursor, &state, &bookmark->size);
    if (status == WIDECOL_DONE)
        return;
    check(status);
    if ((bookmark->bytes = malloc(bookmark->size)) == NULL) {
        perror("inbox");
        exit(EXIT_FAILURE);
    }
    memcpy(bookmark->bytes, state, bookmark->size);
}

/* Nothing stays open between pages. */
static void show_page(const char *user, struct bookmark *bookmark)
{
    const widecol_value key = widecol_text(user);
    widecol_query *query;
    widecol_cursor *cursor;
    check(widecol_query_new(inbox, &query));
    widecol_query_key(query, &key, 1);
    widecol_query_page_size(query, PAGE_ROWS);
    widecol_query_resume(query, bookmark->bytes, bookmark->size);
    check(widecol_query_run(query, NULL, &cursor));
    widecol_query_free(query);

    const widecol_value *row;
    int status;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK) {
        if (row[NUMBER].kind == WIDECOL_NULL)
            continue; /* An inbox without messages still gives a row for its static value. */
        const int unread =
            row[READ_UP_TO].kind == WIDECOL_NULL || row[NUMBER].integer > row[READ_UP_TO].integer;
        printf("  %" PRId64 " %.*s%s\n", row[NUMBER].integer, (int)row[SUBJECT].size,
               row[SUBJECT].text, unread ? " (unread)" : "");
    }
    if (status != WIDECOL_DONE)
        check(status);
    move_bookmark(bookmark, cursor);
    widecol_cursor_close(cursor);
}

int main(void)
{
    check(widecol_open(":memory:", NULL, &db));
    check(widecol_keyspace_create(db, "mail"));
    check(widecol_table_create(db, "mail", "inbox", columns, COLUMN_COUNT, NULL, 0));
    check(widecol_table_open(db, "mail", "inbox", &inbox));

    const char *const subjects[] = {"Welcome", "Invoice", "Lunch?", "Minutes", "Tickets"};
    for (int i = 0; i < 5; i++)
        deliver("ada", i + 1, subjects[i]);
    deliver("bob", 1, "Welcome");
    mark_read("ada", 2);

    struct bookmark bookmark = {0};
    int page = 0;
    do {
        printf("Page %d:\n", ++page);
        show_page("ada", &bookmark);
        if (page == 1)
            deliver("ada", 6, "Reminder"); /* Unlike an offset, a bookmark is not shifted. */
    } while (bookmark.size > 0);

    mark_read("ada", 5); /* One write, however many messages it covers. */
    puts("Page 1 again:");
    show_page("ada", &bookmark);
    free(bookmark.bytes);
    return widecol_close(db);
}
