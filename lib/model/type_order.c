/* type_order.c - Cassandra's order for the types that are not stored as integers. */
#include "model/type_order.h"

#include "base/word.h"
#include "model/bignum.h"
#include "model/composite.h"
#include "model/real.h"

int type_compare_bytes(const struct type *type, const widecol_value *a, const widecol_value *b)
{
    (void)type;
    return bytes_compare(a->bytes, a->size, b->bytes, b->size);
}

uint64_t type_abbreviate_bytes(const struct type *type, const widecol_value *value)
{
    (void)type;
    return word_load_ordered(value->bytes, value->size);
}

/* As Java's Double.compare: -0.0 is below 0.0, and all NaNs are one value above infinity. */
uint64_t type_abbreviate_real(const struct type *type, const widecol_value *value)
{
    (void)type;
    if (unlikely(isnan(value->real)))
        return UINT64_MAX;
    const uint64_t bits = real_bits(value->real);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

int type_compare_real(const struct type *type, const widecol_value *a, const widecol_value *b)
{
    const uint64_t left = type_abbreviate_real(type, a), right = type_abbreviate_real(type, b);
    return COMPARE(left, right);
}

/* A UUID's first half in its order: the version, then the time for version 1 and the other bits as
 * they come for any other. */
uint64_t type_abbreviate_uuid(const struct type *type, const widecol_value *value)
{
    (void)type;
    const uint64_t half = word_load_ordered(value->bytes, value->size);
    const uint64_t version = half >> 12 & 0xf;
    if (version == 1)
        return half << 48 | (half >> 16 & 0xffff) << 32 | half >> 32;
    return version << 60 | half >> 16 << 12 | (half & 0xfff);
}

/* Cassandra compares these bytes as unsigned in a uuid, but as signed in a timeuuid. */
static uint64_t second_half(const struct type *type, const widecol_value *value)
{
    const uint64_t half = value->size < 16 ? 0 : word_load_ordered(value->bytes + 8, 8);
    return type->code == TYPE_TIMEUUID ? half ^ WORD_HIGH_BITS : half;
}

int type_compare_uuid(const struct type *type, const widecol_value *a, const widecol_value *b)
{
    uint64_t left = type_abbreviate_uuid(type, a), right = type_abbreviate_uuid(type, b);
    if (left == right) {
        left = second_half(type, a);
        right = second_half(type, b);
    }
    return COMPARE(left, right);
}

int type_compare_varint(const struct type *type, const widecol_value *a, const widecol_value *b)
{
    (void)type;
    return bignum_compare_varints(a->bytes, a->size, b->bytes, b->size);
}

uint64_t type_abbreviate_varint(const struct type *type, const widecol_value *value)
{
    (void)type;
    return bignum_abbreviate_varint(value->bytes, value->size);
}

int type_compare_decimal(const struct type *type, const widecol_value *a, const widecol_value *b)
{
    (void)type;
    return bignum_compare_decimals(a->bytes, a->size, b->bytes, b->size);
}

uint64_t type_abbreviate_decimal(const struct type *type, const widecol_value *value)
{
    (void)type;
    return bignum_abbreviate_decimal(value->bytes, value->size);
}

/* Whether a field that was added after the type was parsed has a value. A null is all ones. */
static bool has_later_field(struct input rest)
{
    while (input_left(&rest) > 0)
        if (input_u8(&rest) != 0xff)
            return true;
    return false;
}

/* Item by item. A null field is less than any value, and a prefix is less than the whole. */
int type_compare_composite(const struct type *type, const widecol_value *a, const widecol_value *b)
{
    struct items left = items_of(type, a), right = items_of(type, b);
    widecol_value x, y;
    for (size_t i = 0; items_next(&left, &x) && items_next(&right, &y); i++) {
        const bool has_x = x.kind != WIDECOL_NULL, has_y = y.kind != WIDECOL_NULL;
        const int order = has_x && has_y ? type_compare(item_type(type, i), &x, &y) : has_x - has_y;
        if (order != 0)
            return order;
        if (input_left(&left.in) == 0 && input_left(&right.in) == 0)
            break;
    }
    /* A key from before a field was added must be found among later ones, and not equal them. */
    if (type->code == TYPE_USER)
        return has_later_field(left.in) - has_later_field(right.in);
    return COMPARE(left.count, right.count);
}

/* Only the first item counts, so the number stays the same when a user type gains a field. */
uint64_t type_abbreviate_composite(const struct type *type, const widecol_value *value)
{
    struct items items = items_of(type, value);
    widecol_value first;
    if (!items_next(&items, &first) || first.kind == WIDECOL_NULL)
        return 0;
    return type_abbreviate(type->children[0], &first);
}
