/* gen_composite.c - random collections, tuples, user types and vectors. */
#include "gen.h"

static widecol_value make_composite(struct dice *dice, const struct ref_type *type,
                                    const struct gen_column *source, size_t size,
                                    unsigned pooled_percent)
{
    size_t count = size * type->part_count;
    if (!ref_is_collection(type))
        count = type->family == REF_VECTOR ? type->dimension : type->part_count;
    widecol_value *items = ref_alloc(count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        bool may_be_null = ref_has_fields(type) && (i + 1 < count || !source->is_exact);
        if (may_be_null && dice_percent(dice, 20))
            items[i] = widecol_null();
        else if (ref_is_collection(type) && dice_percent(dice, pooled_percent))
            items[i] = source->items[i % type->part_count][dice_below(dice, GEN_ITEM_COUNT)];
        else
            items[i] = gen_inner(dice, ref_item_type(type, i), source);
    }
    return ref_sorted(type, items, count);
}

/* Inner numbers have one spelling, and inner strings are short. */
widecol_value gen_inner(struct dice *dice, const struct ref_type *type,
                        const struct gen_column *source)
{
    if (ref_is_composite(type))
        return make_composite(dice, type, source, dice_below(dice, 3), 0);
    struct gen_column inner = {.flavour =
                                   source->flavour == GEN_LONG ? GEN_REGULAR : source->flavour,
                               .base = source->base,
                               .is_exact = true,
                               .is_never_empty = source->is_never_empty};
    return gen_scalar(dice, type, &inner);
}

widecol_value gen_value(struct dice *dice, const struct ref_column *column,
                        const struct gen_column *source)
{
    if (!ref_is_composite(column->type))
        return gen_scalar(dice, column->type, source);
    /* A long collection runs on from one block into the next. */
    if (column->is_multi_cell && source->flavour == GEN_LONG && source->unique &&
        dice_below(dice, 60) == 0)
        return make_composite(dice, column->type, source, 30 + dice_below(dice, 120), 5);
    return make_composite(dice, column->type, source, dice_below(dice, 5), 90);
}

widecol_value gen_element(struct dice *dice, const struct ref_type *type,
                          const struct gen_column *source, const widecol_value *sample)
{
    if (type->family == REF_USER)
        return widecol_text(ref_field_names[dice_below(dice, type->part_count)]);
    if (type->family == REF_LIST)
        return widecol_int((int64_t)dice_below(dice, sample->size + dice_percent(dice, 20)));
    if (sample->size > 0 && dice_percent(dice, 60))
        return sample->items[2 * dice_below(dice, sample->size)];
    return source->items[0][dice_below(dice, GEN_ITEM_COUNT)];
}

/* Reverses the entries, after a repeat of one key with the value of any. */
static size_t disorder(struct dice *dice, size_t step, widecol_value *items, size_t count)
{
    const widecol_value *sorted = ref_copy(items, count * sizeof *items);
    items[step - 1] = sorted[(step * dice_below(dice, count / step)) + step - 1];
    items[0] = sorted[step * dice_below(dice, count / step)];
    for (size_t i = 0; i < count; i += step)
        memcpy(&items[count - i], &sorted[i], step * sizeof *items);
    return count + step;
}

widecol_value gen_disguise(struct dice *dice, const struct ref_type *type,
                           const widecol_value *value)
{
    if (!ref_is_composite(type) || value->size == 0 || dice_percent(dice, 50))
        return *value;
    size_t count = ref_item_count(value);
    widecol_value *items = ref_alloc((count + 2) * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = gen_disguise(dice, ref_item_type(type, i), &value->items[i]);
    if (type->family == REF_SET || type->family == REF_MAP)
        count = disorder(dice, type->part_count, items, count);
    while (count > 0 && items[count - 1].kind == WIDECOL_NULL)
        count--;
    return ref_composite(type, items, count);
}
