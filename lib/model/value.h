/* value.h - a stored value as self-describing bytes: its kind, then a zigzag varint, the eight
 * bytes of a double, or a varint size and as many bytes. */
#ifndef MODEL_VALUE_H
#define MODEL_VALUE_H

#include <widecol.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/input.h"

enum { VALUE_OVERHEAD_BYTES = 1 + VARINT_MAX_BYTES };

static inline bool kind_has_bytes(uint32_t kind)
{
    return kind == WIDECOL_TEXT || kind == WIDECOL_BYTES;
}

static inline widecol_value value_of_bytes(uint32_t kind, const uint8_t *bytes, size_t size)
{
    return (widecol_value){.kind = kind, .size = (uint32_t)size, .bytes = bytes};
}

/* Needs room for the value's size and VALUE_OVERHEAD_BYTES. Returns the end. */
ALWAYS_INLINE uint8_t *value_store(uint8_t *to, const widecol_value *value)
{
    /* A copy, since a store of bytes could be to the value for all that the compiler knows. */
    const widecol_value copy = *value;
    *to++ = (uint8_t)copy.kind;
    if (copy.kind == WIDECOL_INT)
        return store_varint(to, zigzag(copy.integer));
    if (copy.kind == WIDECOL_DOUBLE)
        return store_bytes(to, &copy.integer, sizeof copy.integer);
    if (kind_has_bytes(copy.kind))
        return store_bytes(store_varint(to, copy.size), copy.bytes, copy.size);
    return to;
}

static inline void value_put(struct buffer *out, const widecol_value *value)
{
    uint8_t *room = buffer_reserve(out, (size_t)value->size + VALUE_OVERHEAD_BYTES);
    if (likely(room != NULL))
        buffer_commit(out, value_store(room, value));
}

/* The result points into the input. */
ALWAYS_INLINE widecol_value value_take(struct input *in)
{
    widecol_value value = {.kind = input_u8(in)};
    if (value.kind == WIDECOL_INT) {
        value.integer = input_signed(in);
    } else if (value.kind == WIDECOL_DOUBLE) {
        value.integer = (int64_t)input_u64(in);
    } else if (kind_has_bytes(value.kind)) {
        const struct input bytes = input_sized(in);
        value = value_of_bytes(value.kind, bytes.next, input_left(&bytes));
    } else if (value.kind != WIDECOL_NULL) {
        input_fail(in);
    }
    return value;
}

/* Moves a stored value's bytes into `arena`. Returns false if memory runs out. */
static inline bool value_keep(widecol_value *value, struct arena *arena)
{
    if (!kind_has_bytes(value->kind))
        return true;
    value->bytes = arena_copy(arena, value->bytes, value->size);
    return value->bytes != NULL;
}

/* Copies stored values, with their bytes, into `arena`. Returns NULL if memory runs out. */
static inline widecol_value *values_keep(const widecol_value *values, size_t count,
                                         struct arena *arena)
{
    widecol_value *copy = arena_alloc(arena, count * sizeof *values);
    for (size_t i = 0; copy != NULL && i < count; i++) {
        copy[i] = values[i];
        if (!value_keep(&copy[i], arena))
            return NULL;
    }
    return copy;
}

#endif
