/* gen_type.c - random types. */
#include <stdio.h>

#include "gen.h"
#include "support/fixture.h"

const struct ref_type *gen_scalar_type(struct dice *dice, bool needs_order, bool needs_many_values)
{
    static const char *const common[] = {"text", "text", "bigint", "int", "double"};
    const char *wanted = dice_percent(dice, 40) ? common[dice_below(dice, COUNT_OF(common))] : NULL;
    for (;;) {
        const struct ref_type *type = &ref_types[dice_below(dice, REF_TYPE_COUNT)];
        if ((needs_order && !ref_has_order(type)) || (needs_many_values && type->width == 1))
            continue;
        if (wanted == NULL || strcmp(type->name, wanted) == 0)
            return type;
    }
}

static const char *spell(const char *word, const struct ref_type *type)
{
    char name[2048];
    size_t size = (size_t)snprintf(name, sizeof name, "%s", word);
    for (size_t i = 0; i < type->part_count; i++) {
        size += (size_t)snprintf(name + size, sizeof name - size, "%s%s", i == 0 ? "<" : ", ",
                                 ref_frozen_name(type->parts[i]));
        REQUIRE(size + 32 < sizeof name);
    }
    if (type->family == REF_VECTOR)
        size += (size_t)snprintf(name + size, sizeof name - size, ", %zu", type->dimension);
    name[size++] = '>';
    name[size++] = '\0';
    return ref_copy(name, size);
}

static const struct ref_type *make_composite(struct dice *dice, const struct gen_types *types,
                                             bool needs_order, size_t depth)
{
    static const struct {
        const char *word;
        enum ref_family family;
        size_t part_count;
    } kinds[] = {{"list", REF_LIST, 1}, {"list", REF_LIST, 1},   {"set", REF_SET, 1},
                 {"set", REF_SET, 1},   {"map", REF_MAP, 2},     {"map", REF_MAP, 2},
                 {"map", REF_MAP, 2},   {"tuple", REF_TUPLE, 0}, {"vector", REF_VECTOR, 1}};
    if (types->user_count > 0 && dice_percent(dice, 22)) {
        const struct ref_type *user = types->users[dice_below(dice, types->user_count)];
        if (!needs_order || ref_has_order(user))
            return user;
    }
    size_t kind = dice_below(dice, COUNT_OF(kinds));
    struct ref_type *type = ref_alloc(sizeof *type);
    type->family = kinds[kind].family;
    type->part_count = type->family == REF_TUPLE ? 1 + dice_below(dice, 3) : kinds[kind].part_count;
    type->dimension = 1 + dice_below(dice, 4);
    for (size_t i = 0; i < type->part_count; i++) {
        bool is_sorted =
            needs_order || (i == 0 && (type->family == REF_SET || type->family == REF_MAP));
        type->parts[i] = depth > 0 && dice_percent(dice, 22)
                             ? make_composite(dice, types, is_sorted, depth - 1)
                             : gen_scalar_type(dice, is_sorted, false);
    }
    type->name = spell(kinds[kind].word, type);
    return type;
}

const struct ref_type *gen_composite_type(struct dice *dice, const struct gen_types *types,
                                          bool needs_order)
{
    return make_composite(dice, types, needs_order, 2);
}

const struct ref_type *gen_inner_type(struct dice *dice, const struct gen_types *types,
                                      bool needs_order)
{
    if (dice_percent(dice, 30))
        return make_composite(dice, types, needs_order, 0);
    return gen_scalar_type(dice, needs_order, false);
}

struct ref_type *gen_user_type(struct dice *dice, const struct gen_types *types)
{
    const char name[] = {'u', (char)('0' + types->user_count), '\0'};
    struct ref_type *type = ref_alloc(sizeof *type);
    type->name = ref_copy(name, sizeof name);
    type->family = REF_USER;
    type->part_count = 1 + dice_below(dice, 3);
    for (size_t i = 0; i < type->part_count; i++)
        type->parts[i] = gen_inner_type(dice, types, false);
    if (types->user_count > 0 && dice_percent(dice, 30))
        type->parts[0] = types->users[types->user_count - 1];
    return type;
}
