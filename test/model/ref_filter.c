/* ref_filter.c - tests a row against the conditions of queries and batches. */
#include "ref_table.h"

bool ref_is_hollow(const struct ref_type *type, const widecol_value *value)
{
    for (size_t i = 0; type->family == REF_USER && i < value->size; i++) {
        if (value->items[i].kind != WIDECOL_NULL)
            return false;
    }
    return type->family == REF_USER || value->size == 0;
}

static bool in_order(int comparison, int order)
{
    switch (comparison) {
    case WIDECOL_NE:
        return order != 0;
    case WIDECOL_LT:
        return order < 0;
    case WIDECOL_LE:
        return order <= 0;
    case WIDECOL_GT:
        return order > 0;
    case WIDECOL_GE:
        return order >= 0;
    default:
        return order == 0;
    }
}

static bool contains(const struct ref_type *type, const widecol_value *value, int comparison,
                     const widecol_value *wanted)
{
    size_t part = comparison == WIDECOL_CONTAINS_KEY ? 0 : type->part_count - 1;
    for (size_t i = part; i < ref_item_count(value); i += type->part_count) {
        if (ref_compare(type->parts[part], &value->items[i], wanted) == 0)
            return true;
    }
    return false;
}

static int compare_tuple(const struct ref_place *place, size_t first, const widecol_value *tuple)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < tuple->size; i++) {
        widecol_value value = ref_value(place, first + i);
        order = ref_compare(place->schema->columns[first + i].type, &value, &tuple->items[i]);
    }
    return order;
}

/* `operand` is the condition's value, or one choice of an IN. */
static bool meets_operand(const struct ref_place *place, const struct ref_condition *condition,
                          const widecol_value *operand, bool null_is_a_value)
{
    int comparison = condition->comparison;
    if (condition->tuple_size > 0)
        return in_order(comparison, compare_tuple(place, condition->column, operand));
    const struct ref_column *column = &place->schema->columns[condition->column];
    const struct ref_type *type = ref_element_type(column->type, &condition->element);
    widecol_value whole = ref_value(place, condition->column);
    widecol_value value = ref_element(column->type, &whole, &condition->element);
    if (comparison >= WIDECOL_CONTAINS)
        return contains(type, &value, comparison, operand);

    bool is_null = value.kind == WIDECOL_NULL;
    bool wants_null = operand->kind == WIDECOL_NULL ||
                      (column->is_multi_cell && condition->element.kind == WIDECOL_UNSET &&
                       ref_is_hollow(type, operand));
    if (!is_null && !wants_null)
        return in_order(comparison, ref_compare(type, &value, operand));
    bool is_range = comparison >= WIDECOL_LT && comparison <= WIDECOL_GE;
    return null_is_a_value && !is_range && in_order(comparison, is_null != wants_null);
}

static bool meets(const struct ref_place *place, const struct ref_condition *condition,
                  bool null_is_a_value)
{
    if (condition->comparison != WIDECOL_IN)
        return meets_operand(place, condition, &condition->value, null_is_a_value);
    for (size_t i = 0; i < condition->value.size; i++) {
        if (meets_operand(place, condition, &condition->value.items[i], null_is_a_value))
            return true;
    }
    return false;
}

bool ref_holds(const struct ref_place *place, const struct ref_condition *condition)
{
    return meets(place, condition, true);
}

bool ref_matches(const struct ref_place *place, const struct ref_query *query)
{
    const struct ref_schema *schema = place->schema;
    if (query->key_count > schema->partition_count &&
        (place->row == NULL ||
         ref_compare_clustering(schema, place->row->key, query->key, query->key_count) != 0))
        return false;
    for (size_t i = 0; i < query->condition_count; i++) {
        const struct ref_condition *condition = &query->conditions[i];
        if ((place->row == NULL && !ref_is_per_partition(schema, condition->column)) ||
            !meets(place, condition, false))
            return false;
    }
    return true;
}
