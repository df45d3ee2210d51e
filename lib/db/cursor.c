#include "db/cursor.h"

#include "db/view.h"

enum {
    PAGE_MAX_VALUES = 8192,
    PAGE_MAX_BYTES = 48 * 1024,
    LARGE_PAGE_BYTES = 256 * 1024,
    PAGE_MAX_WORK = 32768 /* One page passes over about this many rows at most. */
};

void cursor_init(struct cursor *cursor, struct database *db, const atomic_uint *interrupts)
{
    memset(cursor, 0, sizeof *cursor);
    cursor->interrupts = interrupts;
    pin_init(&cursor->pin, db);
}

void cursor_destroy(struct cursor *cursor)
{
    pin_destroy(&cursor->pin);
    schema_release(cursor->schema);
    schema_release(cursor->table_schema);
    arena_free(&cursor->arena);
    arena_free(&cursor->mark_arena);
    buffer_free(&cursor->paging_state);
    reader_free(&cursor->reader);
    route_free(&cursor->route);
    harvest_free(&cursor->harvest);
}

/* Starts the reader on the pinned table. Sets *view to the index, if the schema is a view's. */
static int open_table(struct cursor *cursor, const struct schema *schema, bool in_snapshot,
                      const struct index **view, struct error *err)
{
    const struct view *pinned = &cursor->pin.view;
    const struct table *table = catalog_table(pinned->catalog, schema->id);
    *view =
        table == NULL || schema->view_id == 0 ? NULL : schema_index(table->schema, schema->view_id);
    if (unlikely(table == NULL || (schema->view_id != 0 && *view == NULL)))
        return in_snapshot ? error_set(err, WIDECOL_NOT_FOUND, "%s.%s is not in the snapshot",
                                       schema->keyspace, schema->name)
                           : table_dropped(schema, err);
    const struct reading reading = view_reading(pinned, table, cursor->pin.sequence);
    if (*view != NULL && !index_is_ready(&reading, *view))
        return error_set(err, WIDECOL_PENDING, "view %s is still being built", schema->name);
    reader_start(&cursor->reader, &reading);
    arena_reset(&cursor->arena);
    return WIDECOL_OK;
}

static int start_plan(struct cursor *cursor, const struct index *view, const struct mark *mark,
                      struct error *err)
{
    const int rc = route_start(&cursor->route, &cursor->plan, &cursor->reader, view, mark,
                               database_work_bytes(cursor->pin.db) / 4, err);
    return rc != WIDECOL_OK
               ? rc
               : harvest_start(&cursor->harvest, &cursor->route, cursor->pin.now_s, mark, err);
}

static bool is_ready(const void *reading, const struct index *index)
{
    return index_is_ready(reading, index);
}

static void hold_schema(struct schema **held, struct schema *schema)
{
    if (likely(*held == schema))
        return;
    schema_release(*held);
    *held = schema_retain(schema);
}

static int resume(struct cursor *cursor, const struct query *query, const struct index *view,
                  struct error *err)
{
    const struct plan *plan = &cursor->plan;
    const struct index *order =
        plan->by_value && plan->lookup_count > 0 ? plan->lookups[0].index : view;
    const int rc =
        mark_decode(&query->paging_state, plan, cursor->table_schema,
                    order == NULL ? NULL : order->term_type, &cursor->arena, &cursor->resumed, err);
    cursor->mark = cursor->resumed;
    return rc;
}

static int start_query(struct cursor *cursor, const struct query *query, bool in_snapshot,
                       struct error *err)
{
    const struct index *view;
    int rc = open_table(cursor, query->schema, in_snapshot, &view, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct reading *reading = &cursor->reader.reading;
    hold_schema(&cursor->schema, query->schema);
    hold_schema(&cursor->table_schema, reading->table->schema);
    const struct index_choice indexes = {reading->table->schema, is_ready, reading};
    rc = plan_query(query, &indexes, &cursor->arena, &cursor->plan, err);
    const struct query_bounds *bounds = &cursor->plan.bounds;
    cursor->page_rows_left = bounds->page_size;
    cursor->mark.has_started = false;
    cursor->mark.rows_left = bounds->limit;
    if (rc == WIDECOL_OK && query->paging_state.size > 0)
        rc = resume(cursor, query, view, err);
    cursor->has_ended = cursor->mark.rows_left == 0 || bounds->partition_limit == 0 ||
                        bounds->first_token > bounds->last_token;
    if (rc != WIDECOL_OK || cursor->has_ended)
        return rc;
    return start_plan(cursor, view, cursor->mark.has_started ? &cursor->resumed : NULL, err);
}

int cursor_start(struct cursor *cursor, const struct query *query, struct pin *snapshot,
                 struct error *err)
{
    cursor->interrupts_at_start = atomic_load(cursor->interrupts);
    int rc = pin_open(&cursor->pin, snapshot, err);
    if (rc != WIDECOL_OK)
        return rc;
    rc = start_query(cursor, query, snapshot != NULL, err);
    if (rc == WIDECOL_OK)
        pin_unlock(&cursor->pin);
    else
        pin_close_locked(&cursor->pin);
    return rc;
}

static int fill_locked(struct cursor *cursor, size_t max_rows, struct page *page, struct error *err)
{
    struct harvest *harvest = &cursor->harvest;
    const size_t most_rows = PAGE_MAX_VALUES / cursor->plan.selector_count + 1;
    max_rows = MIN(MIN(max_rows, most_rows), MIN(cursor->mark.rows_left, cursor->page_rows_left));
    harvest->work = 0;
    int rc;
    do {
        rc = harvest_step(harvest, max_rows - page->row_count, page, err);
        if (page->row_count == 0 && arena_used_bytes(&page->arena) > PAGE_MAX_BYTES)
            page_clear(page);
    } while (rc == WIDECOL_OK && page->row_count < max_rows && harvest->work < PAGE_MAX_WORK &&
             arena_used_bytes(&page->arena) <= PAGE_MAX_BYTES);
    cursor->had_large_rows |= page->arena.held_bytes > LARGE_PAGE_BYTES;
    if (rc != WIDECOL_OK && rc != WIDECOL_DONE)
        return rc;

    cursor->mark.rows_left -= page->row_count;
    cursor->page_rows_left -= page->row_count;
    cursor->has_ended = rc == WIDECOL_DONE || cursor->mark.rows_left == 0;
    if (cursor->has_ended)
        return page->row_count > 0 ? WIDECOL_OK : WIDECOL_DONE;
    /* The place is noted now, as the memtable that it points into may be evicted before it is
     * asked. */
    arena_reset(&cursor->mark_arena);
    return harvest_mark(harvest, &cursor->mark_arena, &cursor->mark, err);
}

int cursor_fill(struct cursor *cursor, size_t max_rows, struct page *page, struct error *err)
{
    page_clear(page);
    int rc = cursor->has_ended || cursor->page_rows_left == 0 ? WIDECOL_DONE
                                                              : pin_lock(&cursor->pin, err);
    if (rc == WIDECOL_OK) {
        rc = fill_locked(cursor, max_rows, page, err);
        pin_unlock(&cursor->pin);
    }
    if (rc != WIDECOL_OK)
        cursor_stop(cursor);
    return rc;
}

int cursor_save_place(struct cursor *cursor, struct error *err)
{
    if (cursor->has_ended)
        return WIDECOL_DONE;
    mark_encode(&cursor->mark, &cursor->plan, cursor->table_schema, &cursor->paging_state);
    return cursor->paging_state.failed ? error_nomem(err) : WIDECOL_OK;
}

void cursor_stop(struct cursor *cursor)
{
    pin_close(&cursor->pin);
    if (unlikely(cursor->had_large_rows))
        reader_trim(&cursor->reader);
    cursor->had_large_rows = false;
}

int cursor_get(struct cursor *cursor, const struct schema *schema, const widecol_value *key,
               size_t count, struct page *page, struct error *err)
{
    page_clear(page);
    cursor->harvest.detaches = true;
    pin_open_briefly(&cursor->pin);
    const struct index *view;
    int rc = open_table(cursor, schema, false, &view, err);
    if (rc == WIDECOL_OK)
        rc = plan_get(schema, key, count, &cursor->arena, &cursor->plan, err);
    if (rc == WIDECOL_OK)
        rc = start_plan(cursor, view, NULL, err);
    while (rc == WIDECOL_OK && page->row_count == 0)
        rc = harvest_step(&cursor->harvest, 1, page, err);
    pin_unlock(&cursor->pin);
    if (unlikely(page->arena.held_bytes > LARGE_PAGE_BYTES))
        reader_trim(&cursor->reader);
    return rc;
}
