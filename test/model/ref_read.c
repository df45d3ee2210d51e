/* ref_read.c - answers a query from the reference model, by filtering and sorting all rows. */
#include <stdlib.h>

#include "ref_table.h"
#include "support/fixture.h"

struct hit {
    struct ref_place place;
    size_t position;
    const struct ref_type *sort_type;
    widecol_value sort_value;
};

static bool is_named(const struct ref_query *query, size_t column)
{
    for (size_t i = 0; i < query->condition_count; i++) {
        const struct ref_condition *condition = &query->conditions[i];
        size_t end = condition->column + (condition->tuple_size > 0 ? condition->tuple_size : 1);
        if ((condition->comparison == WIDECOL_EQ || condition->comparison == WIDECOL_IN) &&
            condition->element.kind == WIDECOL_UNSET && condition->column <= column && column < end)
            return true;
    }
    return column < query->key_count;
}

bool ref_names_partitions(const struct ref_schema *schema, const struct ref_query *query)
{
    for (size_t i = 0; i < schema->partition_count; i++) {
        if (!is_named(query, i))
            return false;
    }
    return true;
}

/* Adds the partition's matches to `hits`, and returns their number. */
static size_t collect_partition(struct ref_place place, const struct ref_query *query,
                                bool backwards, struct hit *hits)
{
    const struct ref_array *rows = &place.partition->rows;
    size_t limit = query->partition_limit > 0 ? query->partition_limit : SIZE_MAX;
    bool has_rows = false;
    size_t count = 0;
    for (size_t r = 0; r < rows->count && count < (query->distinct ? 1 : limit); r++) {
        place.row = rows->items[backwards ? rows->count - 1 - r : r];
        if (!ref_row_is_live(place.schema, place.row, place.now_s))
            continue;
        has_rows = true;
        if (ref_matches(&place, query))
            hits[count++].place = place;
    }
    place.row = NULL;
    if (!has_rows && ref_has_static_value(&place) && ref_matches(&place, query))
        hits[count++].place = place;
    return count;
}

static size_t collect(const struct ref_table *table, const struct ref_query *query, int64_t now_us,
                      struct hit *hits)
{
    const struct ref_schema *schema = &table->schema;
    bool backwards =
        query->has_order && ref_names_partitions(schema, query) &&
        query->descending != (schema->columns[query->order_column].role == WIDECOL_CLUSTERING_DESC);
    const struct ref_partition *wanted = NULL;
    if (query->key_count > 0)
        wanted = ref_find(table, query->key, schema->partition_count, now_us).partition;
    size_t count = 0;
    for (size_t p = 0; p < table->partitions.count; p++) {
        const struct ref_partition *partition = table->partitions.items[p];
        if (query->key_count > 0 && partition != wanted)
            continue;
        if (query->has_tokens &&
            (partition->token < query->first_token || partition->token > query->last_token))
            continue;
        struct ref_place place = {schema, partition, NULL, now_us / SECOND_US};
        count += collect_partition(place, query, backwards, hits + count);
    }
    return count;
}

static int by_partition_key(const void *left, const void *right)
{
    const struct hit *a = left;
    const struct hit *b = right;
    const struct ref_schema *schema = a->place.schema;
    int order = 0;
    for (size_t i = 0; order == 0 && i < schema->partition_count; i++)
        order = ref_compare(schema->columns[i].type, &a->place.partition->statics.key[i],
                            &b->place.partition->statics.key[i]);
    return order != 0 ? order : REF_ORDER(a->position, b->position);
}

static int by_sort_value(const void *left, const void *right)
{
    const struct hit *a = left;
    const struct hit *b = right;
    int order = ref_compare(a->sort_type, &a->sort_value, &b->sort_value);
    return order != 0 ? order : REF_ORDER(a->position, b->position);
}

/* Returns whether the hits are to be read from last to first. */
static bool arrange(const struct ref_schema *schema, const struct ref_query *query,
                    struct hit *hits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hits[i].position = i;
    if (ref_names_partitions(schema, query)) {
        if (query->key_count == 0)
            qsort(hits, count, sizeof *hits, by_partition_key);
        return false;
    }
    if (!query->has_order)
        return false;
    for (size_t i = 0; i < count; i++) {
        hits[i].sort_type = schema->columns[query->order_column].type;
        hits[i].sort_value = ref_value(&hits[i].place, query->order_column);
    }
    qsort(hits, count, sizeof *hits, by_sort_value);
    return query->descending;
}

static void choose_columns(const struct ref_schema *schema, const struct ref_query *query,
                           struct ref_result *result)
{
    result->width = query->selected_count;
    memcpy(result->selected, query->selected, sizeof query->selected);
    for (size_t i = 0; query->selected_count == 0 && i < schema->column_count; i++) {
        if (!query->distinct || ref_is_per_partition(schema, i))
            result->selected[result->width++] = (struct ref_selector){.column = i};
    }
}

struct ref_result ref_evaluate(const struct ref_table *table, const struct ref_query *query,
                               int64_t now_us)
{
    size_t capacity = 1;
    for (size_t p = 0; p < table->partitions.count; p++)
        capacity += 1 + ((const struct ref_partition *)table->partitions.items[p])->rows.count;
    struct hit *hits = calloc(capacity, sizeof *hits);
    REQUIRE(hits != NULL);
    size_t count = collect(table, query, now_us, hits);
    bool reversed = arrange(&table->schema, query, hits, count);

    struct ref_result result = {0};
    result.row_count = query->limit > 0 && query->limit < count ? query->limit : count;
    choose_columns(&table->schema, query, &result);
    result.values = ref_alloc(result.row_count * result.width * sizeof *result.values);
    const struct ref_partition *previous = NULL;
    for (size_t r = 0; r < result.row_count; r++) {
        const struct ref_place *place = &hits[reversed ? count - 1 - r : r].place;
        for (size_t c = 0; c < result.width; c++)
            result.values[(r * result.width) + c] = ref_project(place, &result.selected[c]);
        result.static_row_count += place->row == NULL;
        result.partition_count += place->partition != previous;
        previous = place->partition;
    }
    free(hits);
    return result;
}

static void add_view_row(const struct ref_view *view, const struct ref_place *place,
                         struct ref_table *table)
{
    const struct ref_schema *schema = &view->schema;
    widecol_value key[REF_MAX_COLUMNS];
    for (size_t i = 0; i < schema->key_count; i++) {
        key[i] = ref_project(place, &view->sources[i]);
        if (key[i].kind == WIDECOL_NULL)
            return;
    }
    struct ref_row *row = ref_add_row(schema, ref_add_partition(table, key), key);
    row->deletion = place->row->deletion;
    /* Nothing shadows this marker: the base row's being live is all that counts. */
    row->marker = (struct ref_cell){widecol_int(0), INT64_MAX, UINT32_MAX, 0, REF_NEVER};
    for (size_t i = schema->key_count; i < schema->column_count; i++)
        row->slots[i] = place->row->slots[view->sources[i].column];
}

struct ref_table ref_materialize(const struct ref_view *view, const struct ref_table *base,
                                 int64_t now_us)
{
    struct ref_table table = {.schema = view->schema};
    for (size_t p = 0; p < base->partitions.count; p++) {
        const struct ref_partition *partition = base->partitions.items[p];
        for (size_t r = 0; r < partition->rows.count; r++) {
            struct ref_place place = {&base->schema, partition, partition->rows.items[r],
                                      now_us / SECOND_US};
            if (ref_row_is_live(place.schema, place.row, place.now_s) &&
                ref_matches(&place, &view->filter))
                add_view_row(view, &place, &table);
        }
    }
    return table;
}
