/* script.h - one line of text for each call of the typed API, on the fixture's keyspace.
 * Values are written as in notation.h. Statements:
 *
 *   create feed who int key, n int desc, note text, title text static, gc_grace_seconds 0
 *   index feed by_note note          index pet by_attr attrs keys (or entries)
 *   truncate feed    drop feed       type address street text, zip int
 *   alter feed add tags set<text>    alter feed drop tags
 *   alter feed rename n seq          alter feed set gc_grace_seconds 0
 *   view pet by_hue hue key from attrs['hue'], id asc, age where age > 3
 *
 *   insert feed 1 10 'hi' @50 ttl 2  update feed 1 10 null
 *   delete feed 1 @50                delete feed 1 > 10 <= 30
 *   add pet 1 tags ['old'] ttl 2     prepend pet 1 meals [4]     remove pet 1 tags ['old']
 *   set pet 1 attrs['hue'] 'red'
 *
 *   batch if pet 1 absent; if pet 2 present; if pet 3 unchanged 77; if pet 4 age > 3; insert pet 1
 *
 * A query is a table and any of these clauses, and its result is rows parted by "; ":
 *
 *   key 1 10    tokens -5 5    order n desc    limit 2    per-partition 2    distinct
 *   where n >= 5    where n in [1 2]    where tuple a > [1 2]    where attrs['hue'] = 'red'
 *   where tags contains 'old'           where attrs contains key 'hue'
 *   select n, attrs['hue'], writetime note, ttl note, token, row-version
 *
 * "get feed 1 10" reads through widecol_get(). A read that fails gives its status's name. */
#ifndef TEST_SCRIPT_H
#define TEST_SCRIPT_H

#include "support/fixture.h"

/* RUN and script_try() take a printf format. */
#define RUN(...)                                                                                   \
    fixture_check(__FILE__, __LINE__, #__VA_ARGS__, fx.db, script_try(__VA_ARGS__), WIDECOL_OK,    \
                  NULL)
#define REFUSED(status, cause, ...) FAILS(status, cause, script_try(__VA_ARGS__))
#define script_try(...) script_try_on(fx.db, __VA_ARGS__)
int script_try_on(widecol_db *db, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Reads row by row, in fetches of several sizes and, if the result is short, in pages that each
 * resume the one before. Wants `rows` each time. */
#define EXPECT(query, rows) script_expect(__FILE__, __LINE__, NULL, query, rows)
#define EXPECT_IN(snapshot, query, rows) script_expect(__FILE__, __LINE__, snapshot, query, rows)
void script_expect(const char *file, int line, widecol_snapshot *snapshot, const char *query,
                   const char *rows);

/* Wants `rows` from a query through an open handle. `clauses` is the query without its table. */
#define EXPECT_THROUGH(table, clauses, rows)                                                       \
    script_expect_through(__FILE__, __LINE__, table, clauses, rows)
void script_expect_through(const char *file, int line, widecol_table *table, const char *clauses,
                           const char *rows);

/* Wants the text, which it frees, to be `rows`. */
#define EXPECT_TEXT(text, rows) script_expect_text(__FILE__, __LINE__, text, rows)
void script_expect_text(const char *file, int line, char *text, const char *rows);

/* Returns values as text, which the caller frees. */
char *script_show(const widecol_value *values, size_t count);

/* Builds a query on any connection, and leaves a failure for widecol_query_run() to repeat. */
widecol_query *script_build(widecol_db *db, const char *query);

/* Starts a query on any connection. `snapshot` may be NULL. */
int script_query(widecol_db *db, widecol_snapshot *snapshot, const char *query,
                 widecol_cursor **cursor);

/* Returns the cursor's remaining rows, and closes it. The caller frees the text.
 * A `page_rows` of 0 reads with widecol_cursor_next(). */
char *script_drain(widecol_cursor *cursor, size_t page_rows);

/* Returns the result of a query or a get, which the caller frees. */
char *script_read(const char *query);
size_t script_count(const char *query);

/* Returns the INT that is the query's whole result. */
int64_t script_integer(widecol_db *db, const char *query);

/* A copy of a paging state. Zeroed, it stands before the first row. */
struct bookmark {
    bool ended;
    size_t size;
    uint8_t bytes[4096];
};

/* Sets the bookmark to where the cursor is. */
void script_mark(widecol_cursor *cursor, struct bookmark *bookmark);

/* Returns the page after the bookmark, and moves that on. The caller frees the text. */
char *script_page(const char *query, size_t page_rows, struct bookmark *bookmark);

#endif
