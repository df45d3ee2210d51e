/* plan_lookups.c - chooses the indexes for a query.
 * An index can name rows that no longer match, so its restrictions stay as filters. */
#include "model/planner.h"
#include "model/terms.h"

/* Each one more narrows the rows less, and costs as much. */
enum { MAX_LOOKUPS = 4 };

static bool is_equality(const struct restriction *restriction)
{
    return restriction->count == 1 && restriction->comparison != WIDECOL_NE &&
           !comparison_is_range(restriction->comparison);
}

/* Returns the index that can serve a restriction, or NULL. */
static const struct index *index_for(const struct schema *schema,
                                     const struct restriction *restriction)
{
    const struct column *column = restriction->operand.column;
    const int comparison = restriction->comparison;
    const bool on_items = comparison == WIDECOL_CONTAINS || comparison == WIDECOL_CONTAINS_KEY;
    if (restriction->width > 1 || restriction->count == 0 || comparison == WIDECOL_NE)
        return NULL;
    if (operand_has_element(&restriction->operand))
        return is_equality(restriction) && !on_items
                   ? schema_index_on(schema, column->id, WIDECOL_INDEX_ENTRIES)
                   : NULL;
    if (on_items != column->type->multi_cell)
        return NULL;
    return schema_index_on(schema, column->id,
                           comparison == WIDECOL_CONTAINS_KEY ? WIDECOL_INDEX_KEYS
                                                              : WIDECOL_INDEX_VALUES);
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

/* Makes the lookup of one restriction if it is an equality, or else of all on its column. Returns
 * false if memory runs out. */
static bool make_lookup(struct planner *planner, const struct index_choice *indexes,
                        const struct restriction *chosen, struct lookup *lookup)
{
    const struct plan *plan = planner->plan;
    *lookup = (struct lookup){index_for(indexes->schema, chosen),
                              slice_of_prefix(chosen->values, 1), is_equality(chosen), NULL};
    if (lookup->index->kind == WIDECOL_INDEX_ENTRIES) {
        widecol_value *term = arena_alloc(planner->arena, sizeof *term);
        lookup->terms = slice_of_prefix(term, 1);
        return term != NULL &&
               entry_term(&chosen->operand.element, chosen->values, planner->arena, term);
    }
    if (lookup->is_equality)
        return true;
    const struct type *type = lookup->index->term_type;
    struct range_end low = {0};
    struct range_end high = {0};
    for (uint32_t i = 0; i < plan->restriction_count; i++) {
        const struct restriction *restriction = &plan->restrictions[i];
        const int comparison = restriction->comparison;
        if (index_for(indexes->schema, restriction) != lookup->index)
            continue;
        if (comparison == WIDECOL_IN)
            lookup->choices = restriction;
        const bool excluded = comparison == WIDECOL_LT || comparison == WIDECOL_GT;
        if (comparison != WIDECOL_LT && comparison != WIDECOL_LE)
            tighten(type, &low, (struct range_end){restriction->values, excluded}, 1);
        if (comparison != WIDECOL_GT && comparison != WIDECOL_GE)
            tighten(type, &high,
                    (struct range_end){&restriction->values[restriction->count - 1], excluded}, -1);
    }
    return slice_of_range(&(struct layout){1, {{type, false}}}, NULL, 0, low, high, planner->arena,
                          &lookup->terms);
}

static int plan_value_order(struct planner *planner, const struct index_choice *indexes,
                            struct lookup *lookup, struct error *err)
{
    struct plan *plan = planner->plan;
    const struct column *column = plan->bounds.order_by;
    if (column->type->multi_cell || plan->schema->view_id != 0)
        return cannot_order(column, err);
    const struct restriction *chosen = NULL;
    bool matches_nothing = false;
    for (uint32_t i = 0; i < plan->restriction_count; i++) {
        const struct restriction *restriction = &plan->restrictions[i];
        if (!restriction_is_on(restriction, column))
            continue;
        matches_nothing |= restriction->count == 0;
        if (index_for(indexes->schema, restriction) != NULL &&
            (chosen == NULL || is_equality(restriction)))
            chosen = restriction;
    }
    plan->by_value = true;
    if (matches_nothing) {
        plan->names_partitions = true;
        plan->partition_count = 0;
        return WIDECOL_OK;
    }
    if (chosen == NULL)
        return cannot_order(column, err);
    if (!make_lookup(planner, indexes, chosen, lookup))
        return error_nomem(err);
    if (!indexes->ready(indexes->context, lookup->index))
        return error_set(err, WIDECOL_PENDING, "index %s is still being built",
                         lookup->index->name);
    plan->lookup_count = 1;
    plan->reverse = plan->bounds.descending;
    return WIDECOL_OK;
}

/* Only lookups of one rank are intersected. An equality is found without reading all its hits, and
 * an index of rows narrows more than one of partitions. 0 is for none. */
static int rank_of(const struct index_choice *indexes, const struct restriction *restriction)
{
    const struct index *index = index_for(indexes->schema, restriction);
    if (index == NULL || !indexes->ready(indexes->context, index))
        return 0;
    return 1 + 2 * is_equality(restriction) + !index->names_partitions;
}

static bool is_looked_up(const struct plan *plan, const struct index *index)
{
    for (uint32_t i = 0; i < plan->lookup_count; i++)
        if (plan->lookups[i].index == index && !plan->lookups[i].is_equality)
            return true;
    return false;
}

int plan_lookups(struct planner *planner, const struct index_choice *indexes, struct error *err)
{
    struct plan *plan = planner->plan;
    struct lookup *lookups = arena_alloc(planner->arena, MAX_LOOKUPS * sizeof *lookups);
    plan->lookups = lookups;
    if (lookups == NULL)
        return error_nomem(err);
    if (plan->bounds.order_by != NULL)
        return plan_value_order(planner, indexes, lookups, err);

    int best_rank = 1;
    for (uint32_t i = 0; plan->schema->view_id == 0 && i < plan->restriction_count; i++) {
        const struct restriction *restriction = &plan->restrictions[i];
        const int rank = rank_of(indexes, restriction);
        if (rank > best_rank)
            plan->lookup_count = 0;
        best_rank = MAX(best_rank, rank);
        if (rank < best_rank || plan->lookup_count == MAX_LOOKUPS ||
            is_looked_up(plan, index_for(indexes->schema, restriction)))
            continue;
        if (!make_lookup(planner, indexes, restriction, &lookups[plan->lookup_count++]))
            return error_nomem(err);
    }
    return WIDECOL_OK;
}
