#include "model/page.h"

void page_free(struct page *page)
{
    buffer_free(&page->values);
    arena_free(&page->arena);
}

int page_enter(struct page *page, const struct schema *schema, const struct partition_key *key,
               struct error *err)
{
    struct partition_key kept = *key;
    kept.bytes = arena_copy(&page->arena, key->bytes, key->size);
    if (kept.bytes == NULL)
        return error_nomem(err);
    if (!partition_key_split(&schema->partition, &kept, page->partition))
        return error_set(err, WIDECOL_CORRUPT, "a partition key of %s.%s is malformed",
                         schema->keyspace, schema->name);
    page->token = key->token;
    page->has_partition = true;
    return WIDECOL_OK;
}

static bool passes(const struct plan *plan, const widecol_value *row)
{
    for (uint32_t i = 0; i < plan->filter_count; i++)
        if (!restriction_holds(&plan->filters[i].restriction, &row[plan->filters[i].slot]))
            return false;
    return true;
}

static int export_row(struct page *page, const struct plan *plan, widecol_value *row,
                      struct error *err)
{
    int rc = WIDECOL_OK;
    for (uint32_t i = 0; rc == WIDECOL_OK && i < plan->width; i++) {
        const struct selector *selector = &plan->selectors[i];
        if (selector->what == WIDECOL_SELECT_VALUE && selector->column->type->needs_export &&
            row[i].kind != WIDECOL_NULL)
            rc = type_export(selector->column->type, &row[i], &page->arena, err);
    }
    return rc;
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
        const int rc = export_row(page, plan, rows + i * plan->width, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
    buffer_commit(&page->values, rows + kept * plan->width);
    page->row_count += kept;
    return WIDECOL_OK;
}

static widecol_value select_from(const struct selector *selector, const struct row *row,
                                 int64_t now_s)
{
    if (column_is_key(selector->column))
        return row->clustering[selector->column->place];
    const struct cell *cell = row_cell(row, selector->column->id);
    if (cell == NULL || !cell_is_live(cell, now_s))
        return widecol_null();
    if (selector->what == WIDECOL_SELECT_VALUE)
        return cell->value;
    if (selector->what == WIDECOL_SELECT_WRITETIME)
        return widecol_int(cell->life.stamp.time_us);
    return cell->life.expiry_s == 0 ? widecol_null() : widecol_int(cell->life.expiry_s - now_s);
}

int page_add_row(struct page *page, const struct plan *plan, const struct row *row, int64_t now_s,
                 struct error *err)
{
    if (!row_is_live(row, now_s))
        return WIDECOL_OK;
    widecol_value *values = page_reserve(page, plan, 1);
    if (values == NULL)
        return error_nomem(err);
    for (uint32_t i = 0; i < plan->selector_count; i++) {
        if (page_shared_value(page, &plan->selectors[i], &values[i]))
            continue;
        values[i] = select_from(&plan->selectors[i], row, now_s);
        if (i < plan->width && !value_keep(&values[i], &page->arena))
            return error_nomem(err);
    }
    return page_accept(page, plan, 1, err);
}
