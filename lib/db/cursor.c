#include "db/cursor.h"

#include "db/view.h"

enum {
    PAGE_MAX_VALUES = 8192,
    PAGE_MAX_BYTES = 48 * 1024,
    /* One page passes over about this many rows at most. A seek counts as several. */
    PAGE_MAX_WORK = 65536,
    SEEK_WORK = 8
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
    arena_free(&cursor->arena);
    reader_free(&cursor->reader);
    index_scan_free(&cursor->index_scan);
}

/* Unless it fails, the pin is then open and locked. */
static int open_table(struct cursor *cursor, const struct schema *schema, struct pin *snapshot,
                      struct error *err)
{
    const int rc = pin_open(&cursor->pin, snapshot, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct view *view = &cursor->pin.view;
    const struct table *table = catalog_table(view->catalog, schema->id);
    if (unlikely(table == NULL)) {
        pin_close_locked(&cursor->pin);
        if (snapshot != NULL)
            return error_set(err, WIDECOL_NOT_FOUND, "table %s.%s is not in the snapshot",
                             schema->keyspace, schema->name);
        return table_dropped(schema, err);
    }
    const struct reading reading = view_reading(view, table, cursor->pin.sequence);
    reader_start(&cursor->reader, &reading);
    arena_reset(&cursor->arena);
    return WIDECOL_OK;
}

static bool has_token(const struct plan *plan, int64_t token)
{
    return token >= plan->first_token && token <= plan->last_token;
}

static int start_plan(struct cursor *cursor, struct error *err)
{
    const struct plan *plan = &cursor->plan;
    struct reader *reader = &cursor->reader;
    cursor->rows_left = plan->limit;
    cursor->has_partition = false;
    cursor->has_ended =
        plan->limit == 0 || plan->first_token > plan->last_token ||
        (plan->access == ACCESS_PARTITION && !has_token(plan, plan->partition.token));
    if (cursor->has_ended)
        return WIDECOL_OK;
    if (plan->access == ACCESS_SCAN)
        return reader_scan(reader, plan->first_token, plan->last_token, err);
    if (plan->access == ACCESS_INDEX)
        return index_scan_start(&cursor->index_scan, &reader->reading, plan, &reader->decompressor,
                                database_work_bytes(cursor->pin.db) / 4, err);
    cursor->has_partition = true;
    const int rc = reader_open(reader, &plan->partition, err);
    return rc != WIDECOL_OK ? rc : reader_seek(reader, &plan->slice, plan->reverse, err);
}

static bool is_ready(const void *reading, const struct index *index)
{
    return index_is_ready(reading, index);
}

int cursor_start(struct cursor *cursor, const struct query *query, struct pin *snapshot,
                 struct error *err)
{
    cursor->interrupts_at_start = atomic_load(cursor->interrupts);
    cursor->detaches = false;
    if (cursor->schema != query->schema) {
        schema_release(cursor->schema);
        cursor->schema = schema_retain(query->schema);
    }
    int rc = open_table(cursor, query->schema, snapshot, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct reading *reading = &cursor->reader.reading;
    const struct index_choice indexes = {reading->table->schema, is_ready, reading};
    rc = plan_query(query, &indexes, &cursor->arena, &cursor->plan, err);
    if (rc == WIDECOL_OK)
        rc = start_plan(cursor, err);
    if (rc == WIDECOL_OK)
        pin_unlock(&cursor->pin);
    else
        pin_close_locked(&cursor->pin);
    return rc;
}

/* Moves the reader to the next partition, or to the next row that an index names. */
static int advance(struct cursor *cursor, struct error *err)
{
    const struct plan *plan = &cursor->plan;
    struct reader *reader = &cursor->reader;
    if (plan->access == ACCESS_PARTITION)
        return WIDECOL_DONE;
    if (plan->access == ACCESS_SCAN) {
        const int rc = reader_next_partition(reader, err);
        cursor->has_partition = true;
        return rc != WIDECOL_OK ? rc : reader_seek(reader, &plan->slice, false, err);
    }
    const struct hit *hit = &cursor->index_scan.hit;
    int rc = index_scan_next(&cursor->index_scan, err);
    if (rc != WIDECOL_OK || !has_token(plan, hit->partition.token))
        return rc;
    cursor->has_partition = true;
    rc = reader_open(reader, &hit->partition, err);
    const struct slice row = slice_of_prefix(hit->clustering, reader->pass.layout->count);
    return rc != WIDECOL_OK ? rc : reader_seek(reader, &row, false, err);
}

static int add_span(struct cursor *cursor, const struct step *step, struct page *page,
                    struct error *err)
{
    const struct plan *plan = &cursor->plan;
    widecol_value *rows = page_reserve(page, plan, step->count);
    if (rows == NULL)
        return error_nomem(err);
    const ptrdiff_t width = plan->selector_count;
    struct value_slots slots = {rows, width};
    if (cursor->reader.pass.reverse)
        slots = (struct value_slots){rows + (ptrdiff_t)(step->count - 1) * width, -width};
    const struct decoding decoding = {&page->arena, &cursor->reader.decompressor, cursor->detaches};
    for (ptrdiff_t i = 0; i < width; i++, slots.first++) {
        widecol_value shared;
        if (page_shared_value(page, &plan->selectors[i], &shared)) {
            for (unsigned row = 0; row < step->count; row++)
                *value_slot(slots, row) = shared;
            continue;
        }
        const int rc = block_read_column(step->block, plan->selectors[i].column, step->first,
                                         step->count, slots, &decoding, err);
        if (unlikely(rc != WIDECOL_OK))
            return rc;
    }
    return page_accept(page, plan, step->count, err);
}

/* In value order, a row belongs only at the hit that has the value it has now. */
static bool is_at_its_hit(const struct cursor *cursor, const struct row *row)
{
    const struct index_scan *scan = &cursor->index_scan;
    const struct cell *cell = row_cell(row, cursor->plan.index->column_id);
    return cell != NULL && cell->value.kind != WIDECOL_NULL &&
           prefix_compare(&scan->lookup.layout, &cell->value, scan->hit.value, 1) == 0;
}

/* Adds up to `wanted` rows of the present partition. */
static int take_step(struct cursor *cursor, size_t wanted, struct page *page, size_t *work,
                     struct error *err)
{
    const struct plan *plan = &cursor->plan;
    struct reader *reader = &cursor->reader;
    const bool needs_rows = plan->needs_cells || plan->by_value;
    struct step step;
    int rc = reader_next(reader, needs_rows ? 0 : wanted, cursor->pin.now_s, &step, err);
    cursor->has_partition = step.kind != STEP_END;
    if (rc != WIDECOL_OK || step.kind == STEP_END)
        return rc;
    *work += step.count;
    if (step.kind == STEP_SKIPPED || (plan->by_value && !is_at_its_hit(cursor, &step.row)))
        return WIDECOL_OK;
    if (!page->has_partition)
        rc = page_enter(page, plan->schema, &reader->pass.partition, err);
    if (rc != WIDECOL_OK)
        return rc;
    return step.kind == STEP_SPAN ? add_span(cursor, &step, page, err)
                                  : page_add_row(page, plan, &step.row, cursor->pin.now_s, err);
}

static int fill_locked(struct cursor *cursor, size_t max_rows, struct page *page, struct error *err)
{
    const size_t most_rows = PAGE_MAX_VALUES / cursor->plan.selector_count + 1;
    max_rows = MIN(MIN(max_rows, most_rows), cursor->rows_left);
    int rc = WIDECOL_OK;
    for (size_t work = 0; rc == WIDECOL_OK && page->row_count < max_rows && work < PAGE_MAX_WORK;) {
        if (arena_used_bytes(&page->arena) > PAGE_MAX_BYTES && work > 0) {
            if (page->row_count > 0)
                break;
            page_clear(page);
        }
        if (cursor->has_partition) {
            rc = take_step(cursor, max_rows - page->row_count, page, &work, err);
        } else {
            rc = advance(cursor, err);
            page->has_partition = false;
            work += SEEK_WORK;
        }
    }
    cursor->rows_left -= page->row_count;
    cursor->has_ended = rc == WIDECOL_DONE || cursor->rows_left == 0;
    return rc == WIDECOL_DONE && page->row_count > 0 ? WIDECOL_OK : rc;
}

int cursor_fill(struct cursor *cursor, size_t max_rows, struct page *page, struct error *err)
{
    page_clear(page);
    int rc = cursor->has_ended ? WIDECOL_DONE : pin_lock(&cursor->pin, err);
    if (rc == WIDECOL_OK) {
        rc = fill_locked(cursor, max_rows, page, err);
        pin_unlock(&cursor->pin);
    }
    if (rc != WIDECOL_OK)
        cursor_stop(cursor);
    return rc;
}

void cursor_stop(struct cursor *cursor)
{
    pin_close(&cursor->pin);
}

int cursor_get(struct cursor *cursor, const struct schema *schema, const widecol_value *key,
               size_t count, struct page *page, struct error *err)
{
    page_clear(page);
    cursor->detaches = true;
    int rc = open_table(cursor, schema, NULL, err);
    if (rc != WIDECOL_OK)
        return rc;
    rc = plan_get(schema, key, count, &cursor->arena, &cursor->plan, err);
    if (rc == WIDECOL_OK)
        rc = start_plan(cursor, err);
    size_t work = 0;
    if (rc == WIDECOL_OK)
        rc = take_step(cursor, 1, page, &work, err);
    pin_close_locked(&cursor->pin);
    return rc == WIDECOL_OK && page->row_count == 0 ? WIDECOL_DONE : rc;
}
