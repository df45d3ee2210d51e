/* script_read.c - runs the queries of script.h and renders their rows. */
#include <stdlib.h>

#include "support/script.h"
#include "support/script_clause.h"

enum { PAGED_MAX_BYTES = 600, MAX_PAGES = 1000 };

widecol_query *script_build(widecol_db *db, const char *query)
{
    struct notation in;
    notation_start(&in, query);
    widecol_table *table = fixture_table_on(db, notation_word(&in));
    widecol_query *built = script_clauses(&in, table);
    widecol_table_close(table);
    return built;
}

int script_query(widecol_db *db, widecol_snapshot *snapshot, const char *query,
                 widecol_cursor **cursor)
{
    widecol_query *built = script_build(db, query);
    int status = widecol_query_run(built, snapshot, cursor);
    if (status == WIDECOL_OK) /* A further call could replace a failure's message. */
        widecol_query_free(built);
    return status;
}

static char *status_text(int status)
{
    char *text = strdup(status == WIDECOL_DONE ? "" : widecol_status_name(status));
    REQUIRE(text != NULL);
    return text;
}

char *script_show(const widecol_value *values, size_t count)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    notation_print(out, values, count);
    REQUIRE(fclose(out) == 0);
    return text;
}

/* Leaves the cursor open. */
static char *show_rest(widecol_cursor *cursor, size_t page_rows, int *status_out)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    size_t width = widecol_cursor_width(cursor);
    const char *separator = "";
    for (;;) {
        const widecol_value *rows;
        size_t count = 1;
        int status = page_rows == 0 ? widecol_cursor_next(cursor, &rows)
                                    : widecol_cursor_fetch(cursor, page_rows, &rows, &count);
        if (status != WIDECOL_OK) {
            if (status != WIDECOL_DONE)
                (void)fprintf(out, "%s%s", separator, widecol_status_name(status));
            *status_out = status;
            break;
        }
        REQUIRE(page_rows == 0 || count <= page_rows);
        for (size_t i = 0; i < count; i++) {
            (void)fputs(separator, out);
            notation_print(out, rows + (i * width), width);
            separator = "; ";
        }
    }
    REQUIRE(fclose(out) == 0);
    return text;
}

char *script_drain(widecol_cursor *cursor, size_t page_rows)
{
    int status;
    char *text = show_rest(cursor, page_rows, &status);
    widecol_cursor_close(cursor);
    return text;
}

void script_mark(widecol_cursor *cursor, struct bookmark *bookmark)
{
    const void *state;
    int status = widecol_cursor_paging_state(cursor, &state, &bookmark->size);
    bookmark->ended = status == WIDECOL_DONE;
    if (bookmark->ended)
        return;
    OK(status);
    REQUIRE(bookmark->size <= sizeof bookmark->bytes);
    if (bookmark->size > 0)
        memcpy(bookmark->bytes, state, bookmark->size);
}

static char *read_page(widecol_snapshot *snapshot, const char *query, size_t page_rows,
                       struct bookmark *bookmark)
{
    widecol_query *built = script_build(fx.db, query);
    widecol_query_page_size(built, page_rows);
    widecol_query_resume(built, bookmark->bytes, bookmark->size);
    widecol_cursor *cursor;
    int status = widecol_query_run(built, snapshot, &cursor);
    bookmark->ended = true;
    if (status != WIDECOL_OK)
        return status_text(status);
    widecol_query_free(built);
    char *text = show_rest(cursor, 0, &status);
    if (status == WIDECOL_DONE)
        script_mark(cursor, bookmark);
    widecol_cursor_close(cursor);
    return text;
}

char *script_page(const char *query, size_t page_rows, struct bookmark *bookmark)
{
    return read_page(NULL, query, page_rows, bookmark);
}

static char *read_pages(widecol_snapshot *snapshot, const char *query, size_t page_rows)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    struct bookmark bookmark = {0};
    for (int i = 0; i < MAX_PAGES && !bookmark.ended; i++) {
        char *page = read_page(snapshot, query, page_rows, &bookmark);
        (void)fprintf(out, "%s%s", page[0] != '\0' && ftell(out) > 0 ? "; " : "", page);
        free(page);
    }
    (void)fputs(bookmark.ended ? "" : " (and no end)", out);
    REQUIRE(fclose(out) == 0);
    return text;
}

static char *read_by_get(struct notation *in)
{
    widecol_table *table = fixture_table(notation_word(in));
    const widecol_column *columns;
    size_t width;
    OK(widecol_table_columns(table, &columns, &width));
    widecol_value key[NOTATION_MAX_VALUES];
    size_t count = notation_values(in, key);
    const widecol_value *row;
    int status = widecol_get(table, key, count, &row);
    if (status != WIDECOL_OK)
        return status_text(status);

    char *text = script_show(row, width);
    widecol_table_close(table);
    return text;
}

static char *read_rows(widecol_snapshot *snapshot, const char *query, size_t page_rows)
{
    struct notation in;
    notation_start(&in, query);
    if (notation_accept(&in, "get")) {
        REQUIRE(snapshot == NULL);
        return read_by_get(&in);
    }
    widecol_cursor *cursor;
    int status = script_query(fx.db, snapshot, query, &cursor);
    return status == WIDECOL_OK ? script_drain(cursor, page_rows) : status_text(status);
}

char *script_read(const char *query)
{
    return read_rows(NULL, query, 0);
}

size_t script_count(const char *query)
{
    widecol_cursor *cursor;
    OK(script_query(fx.db, NULL, query, &cursor));
    size_t count = 0;
    const widecol_value *row;
    int status;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK)
        count++;
    RETURNS(WIDECOL_DONE, status);
    widecol_cursor_close(cursor);
    return count;
}

int64_t script_integer(widecol_db *db, const char *query)
{
    widecol_cursor *cursor;
    const widecol_value *row;
    OK_ON(db, script_query(db, NULL, query, &cursor));
    OK_ON(db, widecol_cursor_next(cursor, &row));
    REQUIRE(widecol_cursor_width(cursor) == 1 && row[0].kind == WIDECOL_INT);
    int64_t integer = row[0].integer;
    REQUIRE(widecol_cursor_next(cursor, &row) == WIDECOL_DONE);
    widecol_cursor_close(cursor);
    return integer;
}

static void compare(const char *file, int line, const char *what, char *actual, const char *rows)
{
    if (strcmp(actual, rows) != 0)
        fixture_fail(file, line, "%s%s\n  expected: %.1000s\n  actual:   %.1000s\n  %s", what,
                     fixture_stage_name(), rows, actual, widecol_errmsg(fx.db));
    free(actual);
}

void script_expect_text(const char *file, int line, char *text, const char *rows)
{
    compare(file, line, "the result", text, rows);
}

void script_expect_through(const char *file, int line, widecol_table *table, const char *clauses,
                           const char *rows)
{
    struct notation in;
    notation_start(&in, clauses);
    widecol_query *query = script_clauses(&in, table);
    widecol_cursor *cursor;
    int status = widecol_query_run(query, NULL, &cursor);
    compare(file, line, clauses,
            status == WIDECOL_OK ? script_drain(cursor, 0) : status_text(status), rows);
    widecol_query_free(query);
}

void script_expect(const char *file, int line, widecol_snapshot *snapshot, const char *query,
                   const char *rows)
{
    static const size_t fetch_sizes[] = {0, 1, 2, 1000};
    char what[400];
    for (size_t i = 0; i < COUNT_OF(fetch_sizes); i++) {
        (void)snprintf(what, sizeof what, "%.300s, in fetches of %zu", query, fetch_sizes[i]);
        compare(file, line, what, read_rows(snapshot, query, fetch_sizes[i]), rows);
    }
    if (strncmp(query, "get ", 4) == 0 || strlen(rows) > PAGED_MAX_BYTES)
        return;
    for (size_t page_rows = 1; page_rows <= 3; page_rows++) {
        (void)snprintf(what, sizeof what, "%.300s, in pages of %zu", query, page_rows);
        compare(file, line, what, read_pages(snapshot, query, page_rows), rows);
    }
}
