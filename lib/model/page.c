#include "model/page.h"

void page_free(struct page *page)
{
    buffer_free(&page->values);
    arena_free(&page->arena);
}

static int select_shared(struct page *page, const struct plan *plan, struct error *err)
{
    widecol_value *shared = arena_alloc(&page->arena, plan->selector_count * sizeof *shared);
    page->shared = shared;
    int rc = shared == NULL ? error_nomem(err) : WIDECOL_OK;
    for (uint32_t i = 0; rc == WIDECOL_OK && i < plan->selector_count; i++) {
        if (!selector_is_shared(&plan->selectors[i]))
            continue;
        rc = select_value(&plan->selectors[i], &page->whole, &page->arena, &shared[i], err);
        if (rc == WIDECOL_OK && !value_keep(&shared[i], &page->arena))
            rc = error_nomem(err);
    }
    return rc;
}

static int keep_key(struct page *page, const struct schema *schema, const struct partition_key *key,
                    const widecol_value *values, struct error *err)
{
    if (values != NULL) {
        for (uint32_t i = 0; i < schema->partition.count; i++) {
            page->partition[i] = values[i];
            if (!value_keep(&page->partition[i], &page->arena))
                return error_nomem(err);
        }
        return WIDECOL_OK;
    }
    struct partition_key kept = *key;
    kept.bytes = arena_copy(&page->arena, key->bytes, key->size);
    return kept.bytes == NULL ? error_nomem(err)
                              : schema_split_key(schema, &kept, page->partition, err);
}

int page_enter(struct page *page, const struct plan *plan, const struct partition_key *key,
               const widecol_value *values, const struct row *head, int64_t now_s,
               struct error *err)
{
    page->whole = (struct whole_row){key->token, page->partition, head, NULL, now_s};
    int rc = keep_key(page, plan->schema, key, values, err);
    if (rc == WIDECOL_OK && plan->needs_head)
        rc = select_shared(page, plan, err);
    page->has_partition = page->may_match = rc == WIDECOL_OK;
    for (uint32_t i = 0; page->may_match && i < plan->filter_count; i++) {
        const widecol_value *shared = page_shared_value(page, plan, plan->filters[i].slot);
        page->may_match =
            shared == NULL || restriction_holds(plan->filters[i].restriction, shared, false);
    }
    return rc;
}

static bool passes(const struct plan *plan, const widecol_value *row)
{
    for (uint32_t i = 0; i < plan->filter_count; i++)
        if (!restriction_holds(plan->filters[i].restriction, &row[plan->filters[i].slot], false))
            return false;
    return true;
}

int page_accept(struct page *page, const struct plan *plan, size_t count, struct error *err)
{
    widecol_value *rows = (widecol_value *)(void *)(page->values.data + page->values.size);
    size_t kept = count;
    if (plan->filter_count > 0) {
        kept = 0;
        for (size_t i = 0; i < count; i++) {
            const widecol_value *row = rows + i * plan->selector_count;
            if (passes(plan, row))
                memmove(rows + kept++ * plan->width, row, plan->width * sizeof *row);
        }
    }
    for (size_t i = 0; plan->needs_export && i < kept; i++) {
        for (uint32_t j = 0; j < plan->width; j++) {
            const int rc =
                select_export(&plan->selectors[j], &rows[i * plan->width + j], &page->arena, err);
            if (rc != WIDECOL_OK)
                return rc;
        }
    }
    buffer_commit(&page->values, rows + kept * plan->width);
    page->row_count += kept;
    return WIDECOL_OK;
}

/* The short way, for a column's one value. */
static widecol_value plain_value(const struct column *column, const struct row *row, int64_t now_s)
{
    if (column_is_key(column))
        return row->clustering[column->place];
    const struct cell *cell = row_cell(row, column->id);
    return cell != NULL && cell_is_live(cell, now_s) ? cell->value : widecol_null();
}

int page_add_row(struct page *page, const struct plan *plan, const struct row *row,
                 struct error *err)
{
    const int64_t now_s = page->whole.now_s;
    if (!row_is_live(row != NULL ? row : page->whole.head, now_s))
        return WIDECOL_OK;
    widecol_value *values = page_reserve(page, plan, 1);
    if (values == NULL)
        return error_nomem(err);
    page->whole.row = row;
    for (uint32_t i = 0; i < plan->selector_count; i++) {
        const widecol_value *shared = page_shared_value(page, plan, i);
        if (shared != NULL) {
            values[i] = *shared;
            continue;
        }
        if (likely(!plan->needs_cells && row != NULL)) {
            values[i] = plain_value(plan->selectors[i].operand.column, row, now_s);
        } else {
            const int rc =
                select_value(&plan->selectors[i], &page->whole, &page->arena, &values[i], err);
            if (rc != WIDECOL_OK)
                return rc;
        }
        if (i < plan->width && !value_keep(&values[i], &page->arena))
            return error_nomem(err);
    }
    return page_accept(page, plan, 1, err);
}
