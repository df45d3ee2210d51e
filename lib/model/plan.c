#include "model/plan.h"

struct planner {
    const struct query *query;
    const struct restriction *restrictions;
    size_t count;
    bool *is_sought; /* For each restriction: whether the seek already ensures it. */
    struct arena *arena;
    struct plan *plan;
};

static void plan_start(struct plan *plan, const struct schema *schema)
{
    *plan = (struct plan){.schema = schema,
                          .first_token = INT64_MIN,
                          .last_token = INT64_MAX,
                          .limit = UINT64_MAX,
                          .selectors = schema->all_columns,
                          .selector_count = schema->column_count,
                          .width = schema->column_count,
                          .needs_export = schema->needs_export};
}

int plan_get(const struct schema *schema, const widecol_value *key, size_t count,
             struct arena *arena, struct plan *plan, struct error *err)
{
    if (count < schema->key_count)
        return error_set(err, WIDECOL_INVALID, "the key lacks primary key column \"%s\"",
                         schema->columns[count].name);
    struct key stored;
    const int rc = schema_import_key(schema, key, count, arena, &stored, err);
    if (rc != WIDECOL_OK)
        return rc;
    plan_start(plan, schema);
    plan->partition = stored.partition;
    plan->slice = slice_of_prefix(stored.clustering, stored.clustering_count);
    plan->limit = 1;
    return WIDECOL_OK;
}

/* Returns the place of an equality on the column, or the count if there is none. */
static size_t find_equality(const struct planner *planner, const struct column *column)
{
    size_t i = 0;
    while (i < planner->count && (planner->restrictions[i].column != column ||
                                  planner->restrictions[i].comparison != WIDECOL_EQ))
        i++;
    return i;
}

/* Takes the values of the equalities on as many of these columns as have one, from the first. */
static uint32_t take_equalities(struct planner *planner, const struct column *columns,
                                uint32_t count, widecol_value *values)
{
    uint32_t taken = 0;
    for (size_t i;
         taken < count && (i = find_equality(planner, &columns[taken])) < planner->count;) {
        values[taken++] = planner->restrictions[i].value;
        planner->is_sought[i] = true;
    }
    return taken;
}

/* Moves an end inward, which is `direction`, if the other end lies further that way. */
static void tighten(const struct type *type, struct range_end *end, struct range_end other,
                    int direction)
{
    const int order =
        end->value == NULL ? 1 : type_compare(type, other.value, end->value) * direction;
    if (order > 0 || (order == 0 && other.excluded))
        *end = other;
}

/* Finds the range that the restrictions leave to a column. Returns whether there are any. */
static bool find_range(struct planner *planner, const struct column *column, bool is_sought,
                       struct range_end *low, struct range_end *high)
{
    *low = *high = (struct range_end){0};
    for (size_t i = 0; i < planner->count; i++) {
        const struct restriction *restriction = &planner->restrictions[i];
        const int comparison = restriction->comparison;
        if (restriction->column != column || comparison == WIDECOL_NE)
            continue;
        const struct range_end end = {&restriction->value,
                                      comparison == WIDECOL_LT || comparison == WIDECOL_GT};
        if (comparison != WIDECOL_LT && comparison != WIDECOL_LE)
            tighten(column->type, low, end, 1);
        if (comparison != WIDECOL_GT && comparison != WIDECOL_GE)
            tighten(column->type, high, end, -1);
        planner->is_sought[i] |= is_sought;
    }
    return low->value != NULL || high->value != NULL;
}

static int choose_partition(struct planner *planner, struct error *err)
{
    const struct query *query = planner->query;
    const struct schema *schema = query->schema;
    struct plan *plan = planner->plan;
    plan->access = ACCESS_PARTITION;
    if (query->has_key) {
        plan->partition = query->key.partition;
        plan->partition.bytes =
            arena_copy(planner->arena, plan->partition.bytes, plan->partition.size);
        return plan->partition.bytes == NULL ? error_nomem(err) : WIDECOL_OK;
    }
    widecol_value values[WIDECOL_MAX_KEY_COLUMNS];
    if (take_equalities(planner, schema->columns, schema->partition.count, values) ==
        schema->partition.count)
        return partition_key_make(&schema->partition, values, planner->arena, &plan->partition,
                                  err);
    memset(planner->is_sought, 0, planner->count * sizeof *planner->is_sought);
    plan->access = ACCESS_SCAN;
    return WIDECOL_OK;
}

static int cannot_order(const struct column *column, struct error *err)
{
    return error_set(err, WIDECOL_INVALID,
                     "cannot order by \"%s\": it must be the next clustering column of one "
                     "partition, or else an indexed column with a condition",
                     column->name);
}

static int choose_slice(struct planner *planner, struct error *err)
{
    const struct query *query = planner->query;
    const struct layout *layout = schema_clustering(query->schema);
    const struct column *columns = query->schema->columns + query->schema->partition.count;
    struct plan *plan = planner->plan;
    widecol_value *prefix = arena_alloc(planner->arena, layout->count * sizeof *prefix);
    if (prefix == NULL)
        return error_nomem(err);
    uint32_t count = 0;
    for (; query->has_key && count < query->key.clustering_count; count++) {
        prefix[count] = query->key.clustering[count];
        if (!value_keep(&prefix[count], planner->arena))
            return error_nomem(err);
    }
    count += take_equalities(planner, columns + count, layout->count - count, prefix + count);

    struct range_end low = {0};
    struct range_end high = {0};
    if (count < layout->count)
        (void)find_range(planner, &columns[count], true, &low, &high);
    if (!slice_of_range(layout, prefix, count, low, high, planner->arena, &plan->slice))
        return error_nomem(err);

    const struct column *order_by = query->order_by;
    if (order_by == NULL)
        return WIDECOL_OK;
    if (plan->access != ACCESS_PARTITION || order_by < columns ||
        order_by >= columns + layout->count || order_by->place > count)
        return cannot_order(order_by, err);
    plan->reverse = query->descending != layout->parts[order_by->place].descending;
    return WIDECOL_OK;
}

/* Returns the column whose index serves best, or NULL: an equality before a range. */
static const struct column *best_indexed(const struct planner *planner,
                                         const struct index_choice *indexes)
{
    const struct column *best = NULL;
    for (size_t i = 0; i < planner->count; i++) {
        const struct restriction *restriction = &planner->restrictions[i];
        const struct index *index = schema_index_on(indexes->schema, restriction->column);
        if (restriction->comparison == WIDECOL_NE || index == NULL ||
            !indexes->ready(indexes->context, index))
            continue;
        if (restriction->comparison == WIDECOL_EQ)
            return restriction->column;
        if (best == NULL)
            best = restriction->column;
    }
    return best;
}

static int choose_index(struct planner *planner, const struct index_choice *indexes,
                        struct error *err)
{
    const struct query *query = planner->query;
    struct plan *plan = planner->plan;
    plan->by_value = query->order_by != NULL;
    const struct column *column = plan->by_value ? query->order_by : best_indexed(planner, indexes);
    if (column == NULL)
        return WIDECOL_OK;
    plan->index = schema_index_on(indexes->schema, column);
    /* An index can name rows that no longer match, so its restrictions are filters as well. */
    struct range_end low;
    struct range_end high;
    if (plan->index == NULL || !find_range(planner, column, false, &low, &high))
        return cannot_order(column, err);
    if (!indexes->ready(indexes->context, plan->index))
        return error_set(err, WIDECOL_PENDING, "index %s is still being built", plan->index->name);
    plan->access = ACCESS_INDEX;
    plan->reverse = plan->by_value && query->descending;
    plan->is_equality = find_equality(planner, column) < planner->count;
    const struct layout layout = {1, {{column->type, false}}};
    if (!slice_of_range(&layout, NULL, 0, low, high, planner->arena, &plan->slice))
        return error_nomem(err);
    return WIDECOL_OK;
}

static int choose_output(struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    const struct buffer *chosen = &planner->query->selectors;
    if (chosen->size == 0 && planner->count == 0)
        return WIDECOL_OK;
    if (chosen->size > 0) {
        plan->selectors = BUFFER_ITEMS(chosen, struct selector);
        plan->width = plan->selector_count = (uint32_t)BUFFER_COUNT(chosen, struct selector);
    }
    struct selector *selectors =
        arena_alloc(planner->arena, (plan->width + planner->count) * sizeof *selectors);
    struct filter *filters = arena_alloc(planner->arena, planner->count * sizeof *filters);
    if (selectors == NULL || filters == NULL)
        return error_nomem(err);
    plan->selectors = memcpy(selectors, plan->selectors, plan->width * sizeof *selectors);
    plan->filters = filters;
    for (uint32_t i = 0; i < plan->width; i++)
        plan->needs_cells |= selectors[i].what == WIDECOL_SELECT_WRITETIME ||
                             selectors[i].what == WIDECOL_SELECT_TTL;

    for (size_t i = 0; i < planner->count; i++) {
        if (planner->is_sought[i])
            continue;
        const struct column *column = planner->restrictions[i].column;
        uint32_t slot = 0;
        while (slot < plan->selector_count &&
               (selectors[slot].column != column || selectors[slot].what != WIDECOL_SELECT_VALUE))
            slot++;
        if (slot == plan->selector_count)
            selectors[plan->selector_count++] = (struct selector){column, WIDECOL_SELECT_VALUE};
        filters[plan->filter_count++] = (struct filter){planner->restrictions[i], slot};
    }
    return WIDECOL_OK;
}

int plan_query(const struct query *query, const struct index_choice *indexes, struct arena *arena,
               struct plan *plan, struct error *err)
{
    plan_start(plan, query->schema);
    plan->first_token = query->first_token;
    plan->last_token = query->last_token;
    plan->limit = query->limit;

    const size_t count = BUFFER_COUNT(&query->restrictions, struct restriction);
    struct restriction *restrictions =
        arena_copy(arena, query->restrictions.data, query->restrictions.size);
    struct planner planner = {query, restrictions, count, arena_zalloc(arena, count * sizeof(bool)),
                              arena, plan};
    if (restrictions == NULL || planner.is_sought == NULL)
        return error_nomem(err);
    for (size_t i = 0; i < count; i++)
        if (!value_keep(&restrictions[i].value, arena))
            return error_nomem(err);

    int rc = choose_partition(&planner, err);
    if (rc == WIDECOL_OK && plan->access == ACCESS_SCAN)
        rc = choose_index(&planner, indexes, err);
    if (rc == WIDECOL_OK && plan->access != ACCESS_INDEX)
        rc = choose_slice(&planner, err);
    return rc != WIDECOL_OK ? rc : choose_output(&planner, err);
}
