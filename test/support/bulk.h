/* bulk.h - many rows whose contents follow from their numbers, so that any of them can be checked.
 * Row n of a table (part int key, n bigint asc, version int, body blob) is in partition n % 16. */
#ifndef TEST_BULK_H
#define TEST_BULK_H

#include "support/fixture.h"

enum { BULK_PARTITIONS = 16, BULK_BODY_BYTES = 500, BULK_WIDTH = 4 };

/* `settings` continues the statement that creates the table, as in ", gc_grace_seconds 0". */
void bulk_create(const char *table, const char *settings);

/* Writes rows `first` to `end - 1`, with bodies that do not compress. */
void bulk_write(widecol_db *db, const char *table, int64_t first, int64_t end, int64_t version);

/* Reads a query for the whole table, and closes the cursor. Each row that comes must be the next of
 * rows 0 to `end - 1` at this version, and all must come unless the cursor fails.
 * Returns the cursor's last status. */
int bulk_verify(widecol_cursor *cursor, int64_t end, int64_t version);

/* Runs that query, and returns its failure or the result of bulk_verify(). */
int bulk_scan(widecol_db *db, widecol_snapshot *snapshot, const char *table, int64_t end,
              int64_t version);

#endif
