/* ref_read.c - answers a query from the reference model, by filtering and sorting all rows. */
#include <stdlib.h>

#include "ref_table.h"
#include "support/fixture.h"

struct hit {
    const struct ref_row *row;
    int64_t token;
    size_t position;
    const struct ref_type *sort_type;
    widecol_value sort_value;
};

static widecol_value column_value(const struct ref_schema *schema, const struct ref_row *row,
                                  size_t column, int64_t now_s)
{
    if (column < schema->key_count)
        return row->key[column];
    const struct ref_cell *cell = &row->cells[column - schema->key_count];
    return ref_is_live(row, cell, now_s) ? cell->value : widecol_null();
}

static bool row_exists(const struct ref_schema *schema, const struct ref_row *row, int64_t now_s)
{
    for (size_t i = 0; i < schema->column_count - schema->key_count; i++) {
        if (ref_is_live(row, &row->cells[i], now_s))
            return true;
    }
    return ref_is_live(row, &row->marker, now_s);
}

static bool holds(int comparison, int order)
{
    switch (comparison) {
    case WIDECOL_EQ:
        return order == 0;
    case WIDECOL_NE:
        return order != 0;
    case WIDECOL_LT:
        return order < 0;
    case WIDECOL_LE:
        return order <= 0;
    case WIDECOL_GT:
        return order > 0;
    default:
        return order >= 0;
    }
}

static bool matches(const struct ref_schema *schema, const struct ref_query *query,
                    const struct ref_row *row, int64_t now_s)
{
    if (ref_compare_clustering(schema, row->key, query->key, query->key_count) != 0)
        return false;
    for (size_t i = 0; i < query->condition_count; i++) {
        const struct ref_condition *condition = &query->conditions[i];
        const struct ref_type *type = schema->columns[condition->column].type;
        widecol_value value = column_value(schema, row, condition->column, now_s);
        if (value.kind == WIDECOL_NULL ||
            !holds(condition->comparison, ref_compare(type, &value, &condition->value)))
            return false;
    }
    return row_exists(schema, row, now_s);
}

static size_t collect(const struct ref_table *table, const struct ref_query *query, int64_t now_s,
                      struct hit *hits)
{
    struct ref_partition wanted = {0};
    if (query->key_count > 0)
        wanted = ref_locate(&table->schema, query->key);
    size_t count = 0;
    for (size_t p = 0; p < table->partitions.count; p++) {
        const struct ref_partition *partition = table->partitions.items[p];
        int64_t token = partition->token;
        if (query->key_count > 0 && ref_compare_partitions(partition, &wanted) != 0)
            continue;
        if (query->has_tokens && (token < query->first_token || token > query->last_token))
            continue;
        for (size_t r = 0; r < partition->rows.count; r++) {
            if (matches(&table->schema, query, partition->rows.items[r], now_s))
                hits[count++] = (struct hit){.row = partition->rows.items[r], .token = token};
        }
    }
    return count;
}

static int compare_hits(const void *left, const void *right)
{
    const struct hit *a = left;
    const struct hit *b = right;
    int order = ref_compare(a->sort_type, &a->sort_value, &b->sort_value);
    return order != 0 ? order : REF_ORDER(a->position, b->position);
}

/* Returns whether the hits are to be read from last to first. */
static bool arrange(const struct ref_schema *schema, const struct ref_query *query, int64_t now_s,
                    struct hit *hits, size_t count)
{
    if (!query->has_order)
        return false;
    const struct ref_column *column = &schema->columns[query->order_column];
    if (column->role != WIDECOL_REGULAR)
        return query->descending != (column->role == WIDECOL_CLUSTERING_DESC);
    for (size_t i = 0; i < count; i++) {
        hits[i].position = i;
        hits[i].sort_type = column->type;
        hits[i].sort_value = column_value(schema, hits[i].row, query->order_column, now_s);
    }
    qsort(hits, count, sizeof *hits, compare_hits);
    return query->descending;
}

struct ref_selector ref_selector_at(const struct ref_query *query, size_t position)
{
    if (query->selected_count > 0)
        return query->selected[position];
    return (struct ref_selector){position, WIDECOL_SELECT_VALUE};
}

static widecol_value project(const struct ref_schema *schema, const struct hit *hit,
                             struct ref_selector selector, int64_t now_s)
{
    if (selector.what == WIDECOL_SELECT_TOKEN)
        return widecol_int(hit->token);
    widecol_value value = column_value(schema, hit->row, selector.column, now_s);
    if (selector.what == WIDECOL_SELECT_VALUE || value.kind == WIDECOL_NULL)
        return value;
    const struct ref_cell *cell = &hit->row->cells[selector.column - schema->key_count];
    if (selector.what == WIDECOL_SELECT_WRITETIME)
        return widecol_int(cell->timestamp_us);
    return cell->expires_s == REF_NEVER ? widecol_null() : widecol_int(cell->expires_s - now_s);
}

struct ref_result ref_evaluate(const struct ref_table *table, const struct ref_query *query,
                               int64_t now_us)
{
    const struct ref_schema *schema = &table->schema;
    int64_t now_s = now_us / SECOND_US;
    size_t row_count = 0;
    for (size_t p = 0; p < table->partitions.count; p++)
        row_count += ((const struct ref_partition *)table->partitions.items[p])->rows.count;
    struct hit *hits = malloc((row_count + 1) * sizeof *hits);
    REQUIRE(hits != NULL);
    size_t count = collect(table, query, now_s, hits);
    bool reversed = arrange(schema, query, now_s, hits, count);

    struct ref_result result = {
        .row_count = query->limit > 0 && query->limit < count ? query->limit : count,
        .width = query->selected_count > 0 ? query->selected_count : schema->column_count};
    result.values = calloc((result.row_count * result.width) + 1, sizeof *result.values);
    REQUIRE(result.values != NULL);
    for (size_t r = 0; r < result.row_count; r++) {
        const struct hit *hit = &hits[reversed ? count - 1 - r : r];
        for (size_t c = 0; c < result.width; c++)
            result.values[(r * result.width) + c] =
                project(schema, hit, ref_selector_at(query, c), now_s);
    }
    free(hits);
    return result;
}
