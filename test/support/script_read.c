/* script_read.c - runs the queries of script.h and renders their rows.
 * The statuses of narrowing calls are ignored, because widecol_query_run() repeats a failure. */
#include <stdlib.h>

#include "support/notation.h"
#include "support/script.h"

static void add_condition(struct notation *in, widecol_query *query)
{
    static const struct {
        const char *sign;
        int comparison;
    } signs[] = {{"=", WIDECOL_EQ},  {"!=", WIDECOL_NE}, {"<=", WIDECOL_LE},
                 {">=", WIDECOL_GE}, {"<", WIDECOL_LT},  {">", WIDECOL_GT}};
    const char *column = notation_word(in);
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (notation_accept(in, signs[i].sign)) {
            widecol_value value = notation_value(in);
            widecol_query_where(query, column, signs[i].comparison, &value);
            return;
        }
    }
    fixture_fail(__FILE__, __LINE__, "no comparison at \"%s\"", in->at);
}

static void add_selection(struct notation *in, widecol_query *query)
{
    do {
        if (notation_accept(in, "token"))
            widecol_query_select(query, NULL, WIDECOL_SELECT_TOKEN);
        else if (notation_accept(in, "writetime"))
            widecol_query_select(query, notation_word(in), WIDECOL_SELECT_WRITETIME);
        else if (notation_accept(in, "ttl"))
            widecol_query_select(query, notation_word(in), WIDECOL_SELECT_TTL);
        else
            widecol_query_select(query, notation_word(in), WIDECOL_SELECT_VALUE);
    } while (notation_accept(in, ","));
}

static void add_clause(struct notation *in, widecol_query *query)
{
    if (notation_accept(in, "key")) {
        widecol_value key[NOTATION_MAX_VALUES];
        size_t count = notation_values(in, key);
        widecol_query_key(query, key, count);
    } else if (notation_accept(in, "where")) {
        add_condition(in, query);
    } else if (notation_accept(in, "select")) {
        add_selection(in, query);
    } else if (notation_accept(in, "tokens")) {
        int64_t first = notation_value(in).integer;
        widecol_query_tokens(query, first, notation_value(in).integer);
    } else if (notation_accept(in, "order")) {
        const char *column = notation_word(in);
        bool descending = notation_accept(in, "desc");
        REQUIRE(descending || notation_accept(in, "asc"));
        widecol_query_order_by(query, column, descending ? WIDECOL_DESCENDING : WIDECOL_ASCENDING);
    } else if (notation_accept(in, "limit")) {
        widecol_query_limit(query, (uint64_t)notation_value(in).integer);
    } else {
        fixture_fail(__FILE__, __LINE__, "no clause at \"%s\"", in->at);
    }
}

int script_query(widecol_db *db, widecol_snapshot *snapshot, const char *query,
                 widecol_cursor **cursor)
{
    struct notation in;
    notation_start(&in, query);
    widecol_table *table = fixture_table_on(db, notation_word(&in));
    widecol_query *built;
    OK_ON(db, widecol_query_new(table, &built));
    widecol_table_close(table);
    while (!notation_at_end(&in))
        add_clause(&in, built);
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

char *script_drain(widecol_cursor *cursor, size_t page_rows)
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
            break;
        }
        REQUIRE(page_rows == 0 || count <= page_rows);
        for (size_t i = 0; i < count; i++) {
            (void)fputs(separator, out);
            notation_print(out, rows + (i * width), width);
            separator = "; ";
        }
    }
    widecol_cursor_close(cursor);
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

    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    notation_print(out, row, width);
    REQUIRE(fclose(out) == 0);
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

void script_expect(const char *file, int line, widecol_snapshot *snapshot, const char *query,
                   const char *rows)
{
    static const size_t page_sizes[] = {0, 1, 2, 1000};
    for (size_t i = 0; i < COUNT_OF(page_sizes); i++) {
        char *actual = read_rows(snapshot, query, page_sizes[i]);
        if (strcmp(actual, rows) != 0)
            fixture_fail(
                file, line, "%s%s, page size %zu\n  expected: %.1000s\n  actual:   %.1000s\n  %s",
                query, fixture_stage_name(), page_sizes[i], rows, actual, widecol_errmsg(fx.db));
        free(actual);
    }
}
