/* plan.c - the steps of planning, and what a plan selects and filters. */
#include "model/planner.h"

static void plan_start(struct plan *plan, const struct schema *schema, struct query_bounds bounds)
{
    plan->schema = schema;
    plan->bounds = bounds;
    plan->names_partitions = plan->by_value = plan->reverse = false;
    plan->gives_lone_statics = plan->has_selection = plan->needs_version = false;
    plan->lookup_count = plan->filter_count = plan->restriction_count = 0;
    plan->slices = &plan->own_slice;
    plan->slice_count = 1;
    plan->own_slice = slice_of_prefix(NULL, 0);
    plan->selectors = schema->all_columns;
    plan->selector_count = plan->width = schema->column_count;
    plan->needs_cells = schema->has_multi_cell;
    plan->needs_head = schema->has_statics;
    plan->needs_export = schema->needs_export;
    plan->key = NULL;
}

/* Reads what starts with the plan's own key. */
static void use_own_key(struct plan *plan)
{
    plan->key = &plan->own_key;
    plan->names_partitions = true;
    plan->partitions = &plan->own_key.partition;
    plan->partition_count = 1;
    plan->own_slice = slice_of_prefix(plan->key->clustering, plan->key->clustering_count);
}

int plan_get(const struct schema *schema, const widecol_value *key, size_t count,
             struct arena *arena, struct plan *plan, struct error *err)
{
    if (count < schema->key_count)
        return error_set(err, WIDECOL_INVALID, "the key lacks primary key column \"%s\"",
                         schema->columns[count].name);
    plan_start(plan, schema, QUERY_UNBOUNDED);
    const int rc = schema_import_key(schema, key, count, arena, &plan->own_key, err);
    if (rc == WIDECOL_OK)
        use_own_key(plan);
    return rc;
}

static int copy_query(const struct query *query, struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    if (query->has_key) {
        plan->own_key = query->key;
        if (!key_keep(&plan->own_key, planner->arena))
            return error_nomem(err);
        use_own_key(plan);
    }
    const size_t count = BUFFER_COUNT(&query->restrictions, struct restriction);
    if (count == 0)
        return WIDECOL_OK;
    struct restriction *restrictions =
        arena_copy(planner->arena, query->restrictions.data, query->restrictions.size);
    planner->is_sought = arena_zalloc(planner->arena, count * sizeof(bool));
    if (restrictions == NULL || planner->is_sought == NULL)
        return error_nomem(err);
    plan->restrictions = restrictions;
    for (; plan->restriction_count < count; plan->restriction_count++)
        if (!restriction_keep(&restrictions[plan->restriction_count], planner->arena))
            return error_nomem(err);
    return WIDECOL_OK;
}

/* Whether the query asks anything of rows, and not only of partitions. */
static bool restricts_rows(const struct plan *plan)
{
    bool restricts = plan->key != NULL && plan->key->clustering_count > 0;
    for (uint32_t i = 0; i < plan->restriction_count; i++)
        restricts |= !column_is_shared(plan->restrictions[i].operand.column);
    return restricts;
}

static int select_columns(const struct query *query, struct planner *planner,
                          struct selector **selectors, struct error *err)
{
    struct plan *plan = planner->plan;
    plan->has_selection = query->selectors.size > 0;
    const struct selector *given = plan->selectors;
    size_t count = plan->width;
    if (plan->has_selection) {
        given = BUFFER_ITEMS(&query->selectors, struct selector);
        count = BUFFER_COUNT(&query->selectors, struct selector);
    }
    size_t room = count;
    for (uint32_t i = 0; i < plan->restriction_count; i++)
        room += plan->restrictions[i].width;
    plan->selectors = *selectors = arena_alloc(planner->arena, room * sizeof *given);
    if (*selectors == NULL)
        return error_nomem(err);
    plan->width = 0;
    for (size_t i = 0; i < count; i++) {
        struct selector selector = given[i];
        if (plan->bounds.distinct && selector.what == WIDECOL_SELECT_VERSION)
            selector.what = SELECT_HEAD_VERSION;
        if (plan->bounds.distinct && !selector_is_shared(&selector)) {
            if (!plan->has_selection)
                continue;
            return error_set(
                err, WIDECOL_INVALID,
                "column \"%s\" is not the same in all rows, so distinct partitions lack it",
                selector.operand.column->name);
        }
        (*selectors)[plan->width] = selector;
        if (!value_keep(&(*selectors)[plan->width++].operand.element, planner->arena))
            return error_nomem(err);
    }
    plan->selector_count = plan->width;
    return WIDECOL_OK;
}

/* Returns the slot of the restriction's first column, and adds selectors if it has none. */
static uint32_t slot_for(struct plan *plan, struct selector *selectors,
                         const struct restriction *restriction)
{
    for (uint32_t slot = 0; restriction->width == 1 && slot < plan->selector_count; slot++)
        if (selectors[slot].what == WIDECOL_SELECT_VALUE &&
            !operand_has_element(&selectors[slot].operand) &&
            restriction_is_on(restriction, selectors[slot].operand.column))
            return slot;
    for (uint32_t i = 0; i < restriction->width; i++)
        selectors[plan->selector_count++] =
            (struct selector){restriction_operand(restriction, i), WIDECOL_SELECT_VALUE};
    return plan->selector_count - restriction->width;
}

static void note_needs(struct plan *plan)
{
    plan->needs_cells = plan->needs_head = false;
    for (uint32_t i = 0; i < plan->selector_count; i++) {
        const struct selector *selector = &plan->selectors[i];
        const struct column *column = selector->operand.column;
        const bool is_plain = selector->what == WIDECOL_SELECT_VALUE && column->path_type == NULL &&
                              column->role != WIDECOL_STATIC &&
                              !operand_has_element(&selector->operand);
        plan->needs_version |= selector->what == WIDECOL_SELECT_VERSION;
        if (!is_plain)
            *(selector_is_shared(selector) ? &plan->needs_head : &plan->needs_cells) = true;
    }
}

static int plan_output(const struct query *query, struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    if (query->selectors.size == 0 && plan->restriction_count == 0 && !plan->bounds.distinct)
        return WIDECOL_OK;
    struct selector *selectors;
    const int rc = select_columns(query, planner, &selectors, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct filter *filters = arena_alloc(planner->arena, plan->restriction_count * sizeof *filters);
    if (filters == NULL)
        return error_nomem(err);
    plan->filters = filters;
    for (uint32_t i = 0; i < plan->restriction_count; i++)
        if (!planner->is_sought[i])
            filters[plan->filter_count++] = (struct filter){
                &plan->restrictions[i], slot_for(plan, selectors, &plan->restrictions[i])};
    note_needs(plan);
    return WIDECOL_OK;
}

static int plan_access(struct planner *planner, const struct index_choice *indexes,
                       struct error *err)
{
    struct plan *plan = planner->plan;
    int rc = plan->names_partitions ? WIDECOL_OK : plan_partitions(planner, err);
    if (rc == WIDECOL_OK && !plan->names_partitions)
        rc = plan_lookups(planner, indexes, err);
    if (rc != WIDECOL_OK)
        return rc;
    /* An index of rows, and a scan of a view, come upon rows one by one and cannot seek. */
    const bool can_seek = plan->lookup_count > 0
                              ? plan->lookups[0].index->names_partitions
                              : plan->names_partitions || plan->schema->view_id == 0;
    return can_seek ? plan_slices(planner, err) : WIDECOL_OK;
}

int plan_query(const struct query *query, const struct index_choice *indexes, struct arena *arena,
               struct plan *plan, struct error *err)
{
    plan_start(plan, query->schema, query->bounds);
    struct planner planner = {plan, NULL, arena};
    int rc = copy_query(query, &planner, err);
    if (rc == WIDECOL_OK)
        rc = plan_access(&planner, indexes, err);
    if (rc != WIDECOL_OK)
        return rc;
    plan->gives_lone_statics =
        indexes->schema->has_statics && plan->schema->view_id == 0 && !restricts_rows(plan);
    if (plan->bounds.distinct && restricts_rows(plan))
        return error_set(
            err, WIDECOL_INVALID,
            "distinct partitions take conditions only on their key and static columns");
    if (plan->by_value && plan->bounds.partition_limit != UINT64_MAX)
        return error_set(err, WIDECOL_INVALID,
                         "a result ordered by \"%s\" takes no partition limit",
                         plan->bounds.order_by->name);
    if (plan->bounds.distinct)
        plan->bounds.partition_limit = MIN(plan->bounds.partition_limit, 1);
    return plan_output(query, &planner, err);
}
