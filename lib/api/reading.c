/* reading.c - gets, cursors and snapshots. */
#include "api/handles.h"

enum { FIRST_PAGE_ROWS = 32, LAST_PAGE_ROWS = 256, MAX_SPARE_CURSORS = 4 };

int widecol_get(widecol_table *table, const widecol_value *key, size_t count,
                const widecol_value **row)
{
    CLEAR_OUTPUT(row);
    widecol_db *db = db_of(table);
    int rc = db_check_outputs(db, row != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    struct page *page = &db->got[db->got_count++ % COUNT_OF(db->got)];
    rc = cursor_get(&db->getter, table->schema, key, count, page, &db->error);
    if (rc == WIDECOL_OK)
        *row = BUFFER_ITEMS(&page->values, widecol_value);
    return rc;
}

int widecol_token(widecol_table *table, const widecol_value *key, size_t count, int64_t *token)
{
    CLEAR_OUTPUT(token);
    widecol_db *db = db_of(table);
    int rc = db_check_outputs(db, token != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    struct key stored;
    arena_reset(&db->batch.scratch);
    rc = schema_import_key(table->schema, key, count, &db->batch.scratch, &stored, &db->error);
    if (rc == WIDECOL_OK)
        *token = stored.partition.token;
    return rc;
}

static void destroy_cursor(struct child *child)
{
    widecol_cursor *cursor = (widecol_cursor *)child;
    cursor_destroy(&cursor->cursor);
    page_free(&cursor->page);
}

/* Closed cursors are kept for the next query, with their memory and their view. */
static widecol_cursor *take_cursor(widecol_db *db)
{
    widecol_cursor *cursor = db->spare_cursors;
    if (likely(cursor != NULL)) {
        db->spare_cursors = cursor->next_spare;
        db->spare_count--;
        return cursor;
    }
    cursor = child_new(db, sizeof *cursor, destroy_cursor);
    if (cursor != NULL)
        cursor_init(&cursor->cursor, db->database, &db->interrupts);
    return cursor;
}

void widecol_cursor_close(widecol_cursor *cursor)
{
    widecol_db *db = db_of(cursor);
    if (db == NULL || db_is_inherited(db) || db->spare_count == MAX_SPARE_CURSORS) {
        child_free(cursor);
        return;
    }
    cursor_stop(&cursor->cursor);
    page_clear(&cursor->page);
    cursor->next_spare = db->spare_cursors;
    db->spare_cursors = cursor;
    db->spare_count++;
}

int widecol_query_run(widecol_query *query, widecol_snapshot *snapshot, widecol_cursor **cursor)
{
    CLEAR_OUTPUT(cursor);
    widecol_db *db = db_of(query);
    int rc = db_check_outputs(db, cursor != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    if (query->failure.status != WIDECOL_OK)
        return error_copy(&db->error, &query->failure);
    if (snapshot != NULL && snapshot->pin.db != db->database)
        return error_set(&db->error, WIDECOL_INVALID, "the snapshot is of another database");
    widecol_cursor *started = take_cursor(db);
    if (started == NULL)
        return error_nomem(&db->error);
    rc = cursor_start(&started->cursor, &query->query, snapshot == NULL ? NULL : &snapshot->pin,
                      &db->error);
    if (rc != WIDECOL_OK) {
        widecol_cursor_close(started);
        return rc;
    }
    started->status = WIDECOL_OK;
    started->next_row = 0;
    started->page_rows = FIRST_PAGE_ROWS;
    *cursor = started;
    return WIDECOL_OK;
}

/* Takes up to `max_rows` from the page, after filling it with `page_rows` if it is used up. */
static int take_rows(widecol_cursor *cursor, size_t max_rows, size_t page_rows,
                     const widecol_value **rows, size_t *row_count)
{
    if (likely(cursor->status == WIDECOL_OK))
        cursor->status = cursor_check_interrupt(&cursor->cursor, &cursor->failure);
    if (cursor->next_row == cursor->page.row_count && cursor->status == WIDECOL_OK) {
        cursor->status = cursor_fill(&cursor->cursor, page_rows, &cursor->page, &cursor->failure);
        cursor->next_row = 0;
        cursor->page_rows = MIN(2 * cursor->page_rows, LAST_PAGE_ROWS);
    }
    if (unlikely(cursor->status != WIDECOL_OK))
        return cursor->status == WIDECOL_DONE
                   ? WIDECOL_DONE
                   : error_copy(&cursor->child.db->error, &cursor->failure);
    *row_count = MIN(max_rows, cursor->page.row_count - cursor->next_row);
    if (*row_count > 0)
        *rows = BUFFER_ITEMS(&cursor->page.values, widecol_value) +
                cursor->next_row * cursor->cursor.plan.width;
    cursor->next_row += *row_count;
    return WIDECOL_OK;
}

int widecol_cursor_next(widecol_cursor *cursor, const widecol_value **row)
{
    CLEAR_OUTPUT(row);
    int rc = db_check_outputs(db_of(cursor), row != NULL);
    for (size_t count = 0; rc == WIDECOL_OK && count == 0;)
        rc = take_rows(cursor, 1, cursor->page_rows, row, &count);
    return rc;
}

int widecol_cursor_fetch(widecol_cursor *cursor, size_t max_rows, const widecol_value **rows,
                         size_t *row_count)
{
    CLEAR_OUTPUT(rows);
    CLEAR_OUTPUT(row_count);
    widecol_db *db = db_of(cursor);
    const int rc = db_check_outputs(db, rows != NULL && row_count != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    if (max_rows == 0)
        return error_set(&db->error, WIDECOL_INVALID, "max_rows must be at least 1");
    return take_rows(cursor, max_rows, max_rows, rows, row_count);
}

int widecol_cursor_paging_state(widecol_cursor *cursor, const void **state, size_t *size)
{
    CLEAR_OUTPUT(state);
    CLEAR_OUTPUT(size);
    widecol_db *db = db_of(cursor);
    int rc = db_check_outputs(db, state != NULL && size != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    const int status = cursor->status;
    if (status != WIDECOL_OK && status != WIDECOL_DONE && status != WIDECOL_EVICTED &&
        status != WIDECOL_CANCELLED)
        return error_copy(&db->error, &cursor->failure);
    if (cursor->next_row < cursor->page.row_count)
        return error_set(&db->error, WIDECOL_INVALID,
                         "the cursor has read ahead, so it has no paging state here: use a page "
                         "size or a fetch");
    rc = cursor_save_place(&cursor->cursor, &db->error);
    if (rc == WIDECOL_OK) {
        *state = cursor->cursor.paging_state.data;
        *size = cursor->cursor.paging_state.size;
    }
    return rc;
}

size_t widecol_cursor_width(const widecol_cursor *cursor)
{
    return cursor == NULL ? 0 : cursor->cursor.plan.width;
}

static void destroy_snapshot(struct child *child)
{
    pin_destroy(&((widecol_snapshot *)child)->pin);
}

int widecol_snapshot_open(widecol_db *db, widecol_snapshot **snapshot)
{
    CLEAR_OUTPUT(snapshot);
    const int rc = db_check_outputs(db, snapshot != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    *snapshot = child_new(db, sizeof **snapshot, destroy_snapshot);
    if (*snapshot == NULL)
        return error_nomem(&db->error);
    pin_init_snapshot(&(*snapshot)->pin, db->database);
    return WIDECOL_OK;
}

void widecol_snapshot_close(widecol_snapshot *snapshot)
{
    child_free(snapshot);
}
