/* gen_filter.c - random conditions for queries, views and batches. */
#include "gen.h"

static size_t choice_count(struct dice *dice)
{
    return dice_percent(dice, 4) ? 0 : 1 + dice_below(dice, 4);
}

/* Returns a value, never null, for the column or its element: that in `sample` if it has one. */
static widecol_value pick_operand(struct dice *dice, const struct gen_table *table, size_t column,
                                  const widecol_value *element, const widecol_value *sample)
{
    const struct ref_type *type = table->ref.schema.columns[column].type;
    widecol_value value = ref_element(type, sample, element);
    if (value.kind != WIDECOL_NULL)
        return value;
    widecol_value probe = gen_probe(dice, table, column);
    value = ref_element(type, &probe, element);
    if (value.kind != WIDECOL_NULL)
        return value;
    return gen_inner(dice, ref_element_type(type, element), &table->columns[column]);
}

/* Hides the condition's value among others. */
static void make_choices(struct dice *dice, const struct gen_table *table,
                         struct ref_condition *condition)
{
    const widecol_value none = widecol_null();
    size_t count = choice_count(dice);
    widecol_value *choices = ref_alloc((count + 1) * sizeof *choices);
    for (size_t i = 0; i < count; i++)
        choices[i] = pick_operand(dice, table, condition->column, &condition->element, &none);
    choices[dice_below(dice, count)] = condition->value;
    condition->comparison = WIDECOL_IN;
    condition->value = widecol_list(choices, count);
}

struct ref_condition gen_choices(struct dice *dice, const struct gen_table *table, size_t column,
                                 widecol_value value)
{
    struct ref_condition condition = {.column = column, .value = value};
    make_choices(dice, table, &condition);
    return condition;
}

/* Replaces the condition's value, a collection, with something in it. */
static void make_contains(struct dice *dice, const struct ref_type *type,
                          const struct gen_column *source, struct ref_condition *condition)
{
    bool by_key = type->family == REF_MAP && dice_percent(dice, 50);
    size_t part = by_key ? 0 : type->part_count - 1;
    widecol_value whole = condition->value;
    condition->comparison = by_key ? WIDECOL_CONTAINS_KEY : WIDECOL_CONTAINS;
    if (whole.size == 0)
        condition->value = gen_inner(dice, type->parts[part], source);
    else
        condition->value = whole.items[(type->part_count * dice_below(dice, whole.size)) + part];
}

struct ref_condition gen_filter(struct dice *dice, const struct gen_table *table, size_t column,
                                widecol_value sample)
{
    const struct ref_column *described = &table->ref.schema.columns[column];
    const struct gen_column *source = &table->columns[column];
    struct ref_condition condition = {.column = column, .comparison = WIDECOL_EQ};
    if (ref_has_elements(described->type) && dice_percent(dice, 40))
        condition.element = gen_element(dice, described->type, source, &sample);
    const struct ref_type *type = ref_element_type(described->type, &condition.element);
    condition.value = pick_operand(dice, table, column, &condition.element, &sample);
    /* A value without cells stands for null, which is not to be ordered. */
    bool is_hollow = described->is_multi_cell && condition.element.kind == WIDECOL_UNSET &&
                     ref_is_hollow(type, &condition.value);
    if (ref_is_collection(type) && dice_percent(dice, 55))
        make_contains(dice, type, source, &condition);
    else if (dice_percent(dice, 18))
        make_choices(dice, table, &condition);
    else if (!is_hollow)
        condition.comparison =
            (int)dice_between(dice, WIDECOL_EQ, ref_has_order(type) ? WIDECOL_GE : WIDECOL_NE);
    return condition;
}

struct ref_condition gen_condition(struct dice *dice, const struct gen_table *table, size_t column,
                                   widecol_value sample)
{
    struct ref_condition condition = gen_filter(dice, table, column, sample);
    if (condition.comparison == WIDECOL_IN && condition.value.size > 0 && dice_percent(dice, 40)) {
        widecol_value *choices =
            ref_copy(condition.value.items, condition.value.size * sizeof *choices);
        choices[0] = widecol_null();
        condition.value.items = choices;
    } else if (dice_percent(dice, 15)) {
        condition.comparison = dice_percent(dice, 50) ? WIDECOL_EQ : WIDECOL_NE;
        condition.value = widecol_null();
    }
    return condition;
}

struct ref_condition gen_item_filter(struct dice *dice, const struct gen_table *table,
                                     size_t column, int kind)
{
    const struct gen_column *source = &table->columns[column];
    size_t step = table->ref.schema.columns[column].type->part_count;
    widecol_value sample = gen_probe(dice, table, column);
    widecol_value entry[2] = {0};
    size_t at = step * dice_below(dice, sample.size);
    for (size_t i = 0; i < step; i++)
        entry[i] = sample.size > 0 ? sample.items[at + i]
                                   : source->items[i][dice_below(dice, GEN_ITEM_COUNT)];
    if (kind == WIDECOL_INDEX_ENTRIES)
        return (struct ref_condition){column, WIDECOL_EQ, .value = entry[1], .element = entry[0]};
    if (kind == WIDECOL_INDEX_KEYS)
        return (struct ref_condition){column, WIDECOL_CONTAINS_KEY, .value = entry[0]};
    return (struct ref_condition){column, WIDECOL_CONTAINS, .value = entry[step - 1]};
}

/* Follows `key` for some columns, and then another row's. */
static widecol_value make_tuple(struct dice *dice, const struct gen_table *table, size_t column,
                                size_t size, const widecol_value *key)
{
    widecol_value other[REF_MAX_COLUMNS];
    gen_key(dice, table, other);
    memcpy(other + column, key + column, dice_below(dice, size + 1) * sizeof *key);
    return widecol_list(ref_copy(other + column, size * sizeof *key), size);
}

struct ref_condition gen_tuple_filter(struct dice *dice, const struct gen_table *table,
                                      size_t column, size_t size, int comparison,
                                      const widecol_value *key)
{
    size_t count = comparison == WIDECOL_IN ? 1 + dice_below(dice, 5) : 1;
    widecol_value *tuples = ref_alloc(count * sizeof *tuples);
    for (size_t i = 0; i < count; i++)
        tuples[i] = make_tuple(dice, table, column, size, key);
    widecol_value value = comparison == WIDECOL_IN ? widecol_list(tuples, count) : tuples[0];
    return (struct ref_condition){column, comparison, .value = value, .tuple_size = size};
}
