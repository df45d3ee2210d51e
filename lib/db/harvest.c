#include "db/harvest.h"

#include "model/view_rows.h"

enum { SEEK_WORK = 8 };

void harvest_free(struct harvest *harvest)
{
    buffer_free(&harvest->group);
    arena_free(&harvest->scratch);
}

/* Goes on counting if the key is that of the partition being counted, and otherwise starts again.
 */
static int enter_group(struct harvest *harvest, const uint8_t *key, size_t size, struct error *err)
{
    if (bytes_compare(harvest->group.data, harvest->group.size, key, size) == 0)
        return WIDECOL_OK;
    harvest->group_rows = 0;
    buffer_clear(&harvest->group);
    buffer_put(&harvest->group, key, size);
    return harvest->group.failed ? error_nomem(err) : WIDECOL_OK;
}

int harvest_start(struct harvest *harvest, struct route *route, int64_t now_s,
                  const struct mark *mark, struct error *err)
{
    harvest->route = route;
    harvest->now_s = now_s;
    harvest->is_in_stop = false;
    harvest->group_rows = 0;
    buffer_clear(&harvest->group);
    if (mark == NULL)
        return WIDECOL_OK;
    const int rc = enter_group(harvest, mark->group.bytes, mark->group.size, err);
    harvest->group_rows = mark->group_rows;
    return rc;
}

static bool counts_rows(const struct plan *plan)
{
    return plan->gives_lone_statics || plan->bounds.partition_limit != UINT64_MAX;
}

/* In an index's order, a row belongs only at the hit that has the value it has now. */
static int is_at_its_hit(struct harvest *harvest, struct page *page, const struct row *row,
                         bool *is_there, struct error *err)
{
    const struct operand operand = operand_of(harvest->route->plan->bounds.order_by);
    widecol_value value;
    page->whole.row = row;
    const int rc = select_operand(&operand, &page->whole, &page->arena, &value, err);
    *is_there = rc == WIDECOL_OK && value.kind != WIDECOL_NULL &&
                type_compare(operand.type, &value, harvest->route->stop.place.term) == 0;
    return rc;
}

static int enter_page(struct harvest *harvest, struct page *page, struct error *err)
{
    const struct reader *reader = harvest->route->reader;
    if (page->has_partition)
        return WIDECOL_OK;
    return page_enter(page, harvest->route->plan, &reader->pass.partition, NULL, &reader->head,
                      harvest->now_s, err);
}

static int start_stop(struct harvest *harvest, struct page *page, struct error *err)
{
    struct route *route = harvest->route;
    const struct plan *plan = route->plan;
    int rc = route_next(route, err);
    harvest->work += SEEK_WORK;
    harvest->is_in_stop = rc == WIDECOL_OK && route->stop.is_open;
    harvest->is_in_slice = false;
    harvest->next_slice = 0;
    page->has_partition = false;
    if (likely(!counts_rows(plan) && plan->filter_count == 0) || !harvest->is_in_stop ||
        route->view != NULL)
        return rc;

    const struct partition_key *key = &route->stop.place.partition;
    /* In an index's order a partition comes again for each value it has had, and counts afresh. */
    if (plan->by_value && route->stop.after == NULL)
        buffer_clear(&harvest->group);
    if (counts_rows(plan))
        rc = enter_group(harvest, key->bytes, key->size, err);
    if (rc == WIDECOL_OK)
        rc = enter_page(harvest, page, err);
    bool may_match = page->may_match;
    if (rc == WIDECOL_OK && may_match && plan->by_value && route->stop.place.clustering == NULL)
        rc = is_at_its_hit(harvest, page, NULL, &may_match, err);
    harvest->is_in_stop = may_match && harvest->group_rows < plan->bounds.partition_limit;
    return rc;
}

/* Seeks the stop's next slice, if it has one. */
static int start_slice(struct harvest *harvest, struct error *err)
{
    const struct route *route = harvest->route;
    const struct plan *plan = route->plan;
    const struct layout *layout = route->reader->pass.layout;
    const widecol_value *row = route->stop.place.clustering;
    while (harvest->next_slice < (row != NULL ? 1 : plan->slice_count)) {
        const uint32_t number = harvest->next_slice++;
        struct slice slice =
            row != NULL ? slice_of_prefix(row, layout->count)
                        : plan->slices[plan->reverse ? plan->slice_count - 1 - number : number];
        if (unlikely(route->stop.after != NULL)) {
            const struct position mark = {route->stop.after, layout->count,
                                          plan->reverse ? SIDE_BEFORE : SIDE_AFTER};
            struct position *entry = plan->reverse ? &slice.end : &slice.start;
            if ((position_compare(layout, entry, &mark) < 0) != plan->reverse)
                *entry = mark;
            if (slice_is_empty(layout, &slice))
                continue;
        }
        harvest->is_in_slice = true;
        struct reader *reader = route->reader;
        const int rc = reader_seek(reader, &slice, plan->reverse && row == NULL, err);
        /* A version has the row's marker in it, even where the values do not depend on that. */
        if (rc != WIDECOL_OK || reader->active_count < 2 || reader->is_scanned ||
            plan->needs_version || !slice_is_one_row(layout, &slice))
            return rc;
        return reader_skip_stale_files(reader, NULL, err);
    }
    return WIDECOL_OK;
}

static int add_span(struct harvest *harvest, struct page *page, struct error *err)
{
    const struct plan *plan = harvest->route->plan;
    struct reader *reader = harvest->route->reader;
    const struct step *step = &harvest->step;
    const unsigned count = step->count;
    widecol_value *rows = page_reserve(page, plan, count);
    if (rows == NULL)
        return error_nomem(err);
    const ptrdiff_t width = plan->selector_count;
    struct value_slots slots = {rows, width};
    if (reader->pass.reverse)
        slots = (struct value_slots){rows + (ptrdiff_t)(count - 1) * width, -width};
    const struct decoding decoding = {&page->arena, &reader->decompressor, harvest->detaches};
    for (ptrdiff_t i = 0; i < width; i++, slots.first++) {
        const widecol_value *shared = page_shared_value(page, plan, (size_t)i);
        if (shared != NULL) {
            const widecol_value value = *shared;
            for (unsigned row = 0; row < count; row++)
                *value_slot(slots, row) = value;
            continue;
        }
        const int rc = block_read_column(step->block, plan->selectors[i].operand.column,
                                         step->first, count, slots, &decoding, err);
        if (unlikely(rc != WIDECOL_OK))
            return rc;
    }
    return page_accept(page, plan, count, err);
}

/* Gives the table's row its key in the view. The term is null if the row is not at this hit. */
static int find_in_view(struct harvest *harvest, struct view_key *key, struct error *err)
{
    const struct index *view = harvest->route->view;
    const struct reader *reader = harvest->route->reader;
    widecol_value partition[WIDECOL_MAX_KEY_COLUMNS];
    const struct whole_row whole = {0, partition, &reader->head, &harvest->step.row,
                                    harvest->now_s};
    int rc = schema_split_key(reader->pass.schema, &reader->pass.partition, partition, err);
    arena_reset(&harvest->scratch);
    bool holds = true;
    for (uint32_t i = 0; rc == WIDECOL_OK && holds && i < view->filter_count; i++)
        rc = restriction_check(&view->filters[i], &whole, false, &harvest->scratch, &holds, err);
    key->term = widecol_null();
    if (rc == WIDECOL_OK && holds)
        rc = view_key_of(view, &whole, &harvest->scratch, key, err);
    if (key->term.kind != WIDECOL_NULL &&
        type_compare(view->term_type, &key->term, harvest->route->stop.place.term) != 0)
        key->term = widecol_null();
    return rc;
}

static int add_view_row(struct harvest *harvest, struct page *page, struct error *err)
{
    const struct plan *plan = harvest->route->plan;
    struct view_key key;
    int rc = find_in_view(harvest, &key, err);
    if (rc != WIDECOL_OK || key.term.kind == WIDECOL_NULL)
        return rc;
    if (counts_rows(plan))
        rc = enter_group(harvest, key.partition.bytes, key.partition.size, err);
    if (rc != WIDECOL_OK || harvest->group_rows >= plan->bounds.partition_limit)
        return rc;
    rc = page_enter(page, plan, &key.partition, key.values, &harvest->route->reader->head,
                    harvest->now_s, err);
    struct row row = harvest->step.row;
    row.clustering = key.values + plan->schema->partition.count;
    return rc != WIDECOL_OK ? rc : page_add_row(page, plan, &row, err);
}

static int add_step(struct harvest *harvest, struct page *page, struct error *err)
{
    const struct route *route = harvest->route;
    const struct step *step = &harvest->step;
    if (step->kind == STEP_SKIPPED)
        return WIDECOL_OK;
    if (unlikely(route->view != NULL))
        return add_view_row(harvest, page, err);
    int rc = enter_page(harvest, page, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (step->kind == STEP_SPAN)
        return add_span(harvest, page, err);
    bool belongs = true;
    if (route->plan->by_value && route->stop.place.clustering != NULL)
        rc = is_at_its_hit(harvest, page, &step->row, &belongs, err);
    return rc == WIDECOL_OK && belongs ? page_add_row(page, route->plan, &step->row, err) : rc;
}

static int end_stop(struct harvest *harvest, struct page *page, struct error *err)
{
    harvest->is_in_stop = false;
    if (likely(!harvest->route->plan->gives_lone_statics) || harvest->group_rows > 0)
        return WIDECOL_OK;
    const int rc = enter_page(harvest, page, err);
    return rc != WIDECOL_OK ? rc : page_add_row(page, harvest->route->plan, NULL, err);
}

static int read_stop(struct harvest *harvest, size_t wanted, struct page *page, struct error *err)
{
    const struct route *route = harvest->route;
    const struct plan *plan = route->plan;
    const bool is_one_row = route->stop.place.clustering != NULL;
    const bool needs_rows =
        plan->needs_cells || (is_one_row && (plan->by_value || route->view != NULL));
    wanted = MIN(wanted, plan->bounds.partition_limit - harvest->group_rows);
    for (;;) {
        int rc = harvest->is_in_slice ? WIDECOL_OK : start_slice(harvest, err);
        if (rc != WIDECOL_OK)
            return rc;
        if (!harvest->is_in_slice)
            return end_stop(harvest, page, err);
        rc = reader_next(route->reader, needs_rows ? 0 : wanted, harvest->now_s, &harvest->step,
                         err);
        if (rc != WIDECOL_OK)
            return rc;
        if (harvest->step.kind != STEP_END)
            break;
        harvest->is_in_slice = false;
    }
    harvest->work += harvest->step.count;
    harvest->is_in_stop = !is_one_row;
    return add_step(harvest, page, err);
}

int harvest_step(struct harvest *harvest, size_t wanted, struct page *page, struct error *err)
{
    int rc = harvest->is_in_stop ? WIDECOL_OK : start_stop(harvest, page, err);
    if (rc != WIDECOL_OK || !harvest->is_in_stop)
        return rc;
    const size_t rows_before = page->row_count;
    rc = read_stop(harvest, wanted, page, err);
    harvest->group_rows += page->row_count - rows_before;
    harvest->is_in_stop &= harvest->group_rows < harvest->route->plan->bounds.partition_limit;
    return rc;
}

/* Gives the clustering of the last row of the last step. */
static int last_clustering(struct harvest *harvest, const widecol_value **clustering,
                           struct error *err)
{
    const struct step *step = &harvest->step;
    struct reader *reader = harvest->route->reader;
    if (step->kind == STEP_ROW) {
        *clustering = step->row.clustering;
        return WIDECOL_OK;
    }
    arena_reset(&harvest->scratch);
    const struct decoding decoding = {&harvest->scratch, &reader->decompressor, false};
    return block_clustering(step->block,
                            reader->pass.reverse ? step->first : step->first + step->count - 1,
                            &decoding, clustering, err);
}

int harvest_mark(struct harvest *harvest, struct arena *arena, struct mark *mark, struct error *err)
{
    const struct route *route = harvest->route;
    const struct hit *place = &route->stop.place;
    mark->has_started = true;
    mark->unit = route->stop.unit;
    mark->term = route->plan->by_value || route->view != NULL ? *place->term : widecol_null();
    mark->partition = place->partition;
    mark->clustering = place->clustering;
    mark->group = value_of_bytes(WIDECOL_BYTES, harvest->group.data, harvest->group.size);
    mark->group_rows = harvest->group_rows;
    const int rc =
        harvest->is_in_stop ? last_clustering(harvest, &mark->clustering, err) : WIDECOL_OK;
    if (rc != WIDECOL_OK)
        return rc;
    return mark_keep(mark, route->reader->pass.schema, arena) ? WIDECOL_OK : error_nomem(err);
}
