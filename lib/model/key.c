#include "model/key.h"

#include "model/token.h"

enum { COMPONENT_OVERHEAD_BYTES = 3, NUMBER_MAX_BYTES = 8 };

static size_t partition_key_size(const struct layout *layout, const widecol_value *values)
{
    size_t size = layout->count > 1 ? (size_t)layout->count * COMPONENT_OVERHEAD_BYTES : 0;
    for (uint32_t i = 0; i < layout->count; i++)
        size += (size_t)values[i].size + layout->parts[i].type->number_bytes;
    return size;
}

static inline bool encode_sized(const struct layout *layout, const widecol_value *values,
                                size_t size, struct arena *arena, struct partition_key *key)
{
    const bool composite = layout->count > 1;
    uint8_t *bytes = arena_alloc(arena, size);
    if (bytes == NULL)
        return false;
    uint8_t *to = bytes;
    for (uint32_t i = 0; i < layout->count; i++) {
        uint8_t scratch[NUMBER_MAX_BYTES];
        const widecol_value part = type_serialize(layout->parts[i].type, &values[i], scratch);
        if (composite) {
            *to++ = (uint8_t)(part.size >> 8);
            *to++ = (uint8_t)part.size;
        }
        to = store_bytes(to, part.bytes, part.size);
        if (composite)
            *to++ = 0;
    }
    *key = (struct partition_key){token_of(bytes, size), bytes, (uint32_t)size};
    return true;
}

bool partition_key_encode(const struct layout *layout, const widecol_value *values,
                          struct arena *arena, struct partition_key *key)
{
    return encode_sized(layout, values, partition_key_size(layout, values), arena, key);
}

int partition_key_make(const struct layout *layout, const widecol_value *values,
                       struct arena *arena, struct partition_key *key, struct error *err)
{
    const size_t size = partition_key_size(layout, values);
    if (size == 0)
        return error_set(err, WIDECOL_INVALID, "a partition key may not be empty");
    if (size > WIDECOL_MAX_KEY_BYTES)
        return error_set(err, WIDECOL_TOO_BIG, "the partition key has %zu bytes; the limit is %d",
                         size, WIDECOL_MAX_KEY_BYTES);
    return encode_sized(layout, values, size, arena, key) ? WIDECOL_OK : error_nomem(err);
}

bool partition_key_split(const struct layout *layout, const struct partition_key *key,
                         widecol_value *values)
{
    if (layout->count == 1)
        return type_deserialize(layout->parts[0].type, key->bytes, key->size, values);
    struct input in = input_of(key->bytes, key->size);
    for (uint32_t i = 0; i < layout->count; i++) {
        size_t size = (size_t)input_u8(&in) << 8;
        size |= input_u8(&in);
        const uint8_t *bytes = input_take(&in, size + 1);
        if (in.failed || !type_deserialize(layout->parts[i].type, bytes, size, &values[i]))
            return false;
    }
    return input_left(&in) == 0;
}

int position_compare(const struct layout *layout, const struct position *a,
                     const struct position *b)
{
    const int order = prefix_compare(layout, a->values, b->values, MIN(a->count, b->count));
    if (order != 0)
        return order;
    if (a->count == b->count)
        return COMPARE(a->side, b->side);
    return a->count < b->count ? a->side : -b->side;
}

/* `outward` is the side on which the end lies if its value is included. */
static bool position_of_end(const widecol_value *prefix, uint32_t count, struct range_end end,
                            enum side outward, struct arena *arena, struct position *position)
{
    *position = (struct position){prefix, count, outward};
    if (end.value == NULL)
        return true;
    widecol_value *values = arena_alloc(arena, (count + 1) * sizeof *values);
    if (values == NULL)
        return false;
    store_bytes((uint8_t *)values, prefix, count * sizeof *values);
    values[count] = *end.value;
    *position = (struct position){values, count + 1, end.excluded ? -outward : outward};
    return true;
}

bool slice_of_range(const struct layout *layout, const widecol_value *prefix, uint32_t count,
                    struct range_end low, struct range_end high, struct arena *arena,
                    struct slice *slice)
{
    const bool flip = count < layout->count && layout->parts[count].descending;
    return position_of_end(prefix, count, flip ? high : low, SIDE_BEFORE, arena, &slice->start) &&
           position_of_end(prefix, count, flip ? low : high, SIDE_AFTER, arena, &slice->end);
}

static size_t bound_room(const struct position *position)
{
    size_t size = 1;
    for (uint32_t i = 0; i < position->count; i++)
        size += (size_t)position->values[i].size + VALUE_OVERHEAD_BYTES;
    return size;
}

static uint8_t *bound_store(uint8_t *to, const struct position *position)
{
    *to++ = (uint8_t)(position->side + 1);
    for (uint32_t i = 0; i < position->count; i++)
        to = value_store(to, &position->values[i]);
    return to;
}

void bound_put(struct buffer *out, const struct position *position)
{
    uint8_t *room = buffer_reserve(out, bound_room(position));
    if (room != NULL)
        buffer_commit(out, bound_store(room, position));
}

bool bound_make(const struct position *position, struct arena *arena, widecol_value *bound)
{
    uint8_t *room = arena_alloc(arena, bound_room(position));
    if (room != NULL)
        *bound = value_of_bytes(WIDECOL_BYTES, room, (size_t)(bound_store(room, position) - room));
    return room != NULL;
}

struct position bound_position(const struct layout *layout, const widecol_value *bound,
                               widecol_value *values)
{
    struct input in = input_of(bound->bytes, bound->size);
    const int side = input_u8(&in) - 1;
    uint32_t count = 0;
    for (; count < layout->count && input_left(&in) > 0; count++) {
        values[count] = value_take(&in);
        if (values[count].kind != layout->parts[count].type->stored_kind)
            break;
    }
    return (struct position){values, count, COMPARE(side, 0)};
}

static const struct layout *layout_of_bounds(const struct type *type)
{
    return ((const struct bound_type *)type)->layout;
}

static int compare_bounds(const struct type *type, const widecol_value *a, const widecol_value *b)
{
    const struct layout *layout = layout_of_bounds(type);
    widecol_value a_values[WIDECOL_MAX_KEY_COLUMNS];
    widecol_value b_values[WIDECOL_MAX_KEY_COLUMNS];
    const struct position a_position = bound_position(layout, a, a_values);
    const struct position b_position = bound_position(layout, b, b_values);
    return position_compare(layout, &a_position, &b_position);
}

static uint64_t abbreviate_bound(const struct type *type, const widecol_value *bound)
{
    const struct layout *layout = layout_of_bounds(type);
    widecol_value values[WIDECOL_MAX_KEY_COLUMNS];
    const struct position position = bound_position(layout, bound, values);
    return position_abbreviate(layout, &position);
}

void bound_type_init(struct bound_type *bound_type, const struct layout *layout)
{
    bound_type->type = *type_of(TYPE_BLOB);
    bound_type->type.compare = compare_bounds;
    bound_type->type.abbreviate = abbreviate_bound;
    bound_type->layout = layout;
}
