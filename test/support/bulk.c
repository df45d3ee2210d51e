#include "support/bulk.h"

#include "support/dice.h"
#include "support/script.h"

enum { BATCH_ROWS = 200 };

static void make_body(int64_t n, int64_t version, uint8_t *body)
{
    struct dice dice = {(uint64_t)((version << 32) + n)};
    dice_fill(&dice, body, BULK_BODY_BYTES);
}

void bulk_create(const char *table, const char *settings)
{
    RUN("create %s part int key, n bigint asc, version int, body blob%s", table, settings);
}

void bulk_write(widecol_db *db, const char *table, int64_t first, int64_t end, int64_t version)
{
    widecol_table *handle = fixture_table_on(db, table);
    for (int64_t n = first; n < end;) {
        OK_ON(db, widecol_batch_begin(db));
        for (int i = 0; i < BATCH_ROWS && n < end; i++, n++) {
            uint8_t body[BULK_BODY_BYTES];
            make_body(n, version, body);
            const widecol_value row[] = {widecol_int(n % BULK_PARTITIONS), widecol_int(n),
                                         widecol_int(version), widecol_bytes(body, sizeof body)};
            OK_ON(db, widecol_insert(handle, row, BULK_WIDTH, NULL));
        }
        OK_ON(db, widecol_batch_commit(db));
    }
    widecol_table_close(handle);
}

int bulk_verify(widecol_cursor *cursor, int64_t end, int64_t version)
{
    bool seen[BULK_PARTITIONS] = {false};
    int64_t next = end;
    int64_t count = 0;
    const widecol_value *row;
    int status;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK) {
        if (next >= end) {
            next = row[0].integer;
            REQUIRE(next >= 0 && next < BULK_PARTITIONS && next < end && !seen[next]);
            seen[next] = true;
        }
        uint8_t body[BULK_BODY_BYTES];
        make_body(next, version, body);
        REQUIRE(row[0].integer == next % BULK_PARTITIONS && row[1].integer == next);
        REQUIRE(row[2].kind == WIDECOL_INT && row[2].integer == version);
        REQUIRE(row[3].size == sizeof body && memcmp(row[3].bytes, body, sizeof body) == 0);
        next += BULK_PARTITIONS;
        count++;
    }
    REQUIRE(status != WIDECOL_DONE || count == end);
    REQUIRE(widecol_cursor_next(cursor, &row) == status);
    widecol_cursor_close(cursor);
    return status;
}

int bulk_scan(widecol_db *db, widecol_snapshot *snapshot, const char *table, int64_t end,
              int64_t version)
{
    widecol_cursor *cursor;
    int status = script_query(db, snapshot, table, &cursor);
    return status == WIDECOL_OK ? bulk_verify(cursor, end, version) : status;
}
