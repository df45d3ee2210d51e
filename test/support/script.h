/* script.h - one line of text for each call of the typed API, on the fixture's keyspace.
 * Values are written as in notation.h. Statements:
 *
 *   create feed who int key, n int desc, note text, gc_grace_seconds 0
 *   index feed by_note note          truncate feed          drop feed
 *   insert feed 1 10 'hi' @50 ttl 2  update feed 1 10 null
 *   delete feed 1 @50                delete feed 1 > 10 <= 30
 *
 * A query is a table and any of these clauses, and its result is rows parted by "; ":
 *
 *   key 1 10    where n >= 5    tokens -5 5    order n desc    limit 2
 *   select n, writetime note, ttl note, token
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
int script_try(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads row by row and in pages of several sizes, and wants `rows` each time. */
#define EXPECT(query, rows) script_expect(__FILE__, __LINE__, NULL, query, rows)
#define EXPECT_IN(snapshot, query, rows) script_expect(__FILE__, __LINE__, snapshot, query, rows)
void script_expect(const char *file, int line, widecol_snapshot *snapshot, const char *query,
                   const char *rows);

/* Starts a query on any connection. `snapshot` may be NULL. */
int script_query(widecol_db *db, widecol_snapshot *snapshot, const char *query,
                 widecol_cursor **cursor);

/* Returns the cursor's remaining rows, and closes it. The caller frees the text.
 * A `page_rows` of 0 reads with widecol_cursor_next(). */
char *script_drain(widecol_cursor *cursor, size_t page_rows);

/* Returns the result of a query or a get, which the caller frees. */
char *script_read(const char *query);
size_t script_count(const char *query);

#endif
