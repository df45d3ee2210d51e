/* composite.c - Cassandra's bytes for composites. Counts and sizes are big-endian i32.
 *   list, set          count | (size | bytes)...
 *   map                count of pairs | (size | key | size | value)...
 *   tuple, user type   (size | bytes)...  A negative size is a null, and the fields may end early.
 *   vector             bytes... if the element has `fixed_bytes`, otherwise (vint size | bytes)...
 */
#include "model/composite.h"

#include <assert.h>

#include "model/type_composite.h"
#include "model/vint.h"

static uint32_t input_size(struct input *in)
{
    return __builtin_bswap32(input_u32(in));
}

static uint8_t *store_size(uint8_t *to, uint32_t size)
{
    store_u32(to, __builtin_bswap32(size));
    return to + COMPOSITE_SIZE_BYTES;
}

const struct type *item_type(const struct type *type, size_t index)
{
    if (type_has_fields(type))
        return type->children[index];
    return type->children[type->code == TYPE_MAP ? index % 2 : 0];
}

struct items items_of(const struct type *type, const widecol_value *value)
{
    struct items items = {type, input_of(value->bytes, value->size), type->child_count, 0};
    if (type_has_fields(type))
        return items;
    /* Callers allocate by the count, so it must be one that the bytes can hold. */
    const bool vector = type->code == TYPE_VECTOR;
    const uint64_t count =
        vector ? type->dimension : (uint64_t)input_size(&items.in) * type->child_count;
    if (count * (vector ? 1 : COMPOSITE_SIZE_BYTES) > input_left(&items.in))
        input_fail(&items.in);
    items.count = items.in.failed ? 0 : (uint32_t)count;
    return items;
}

bool items_next(struct items *items, widecol_value *item)
{
    struct input *in = &items->in;
    const bool fields = type_has_fields(items->type);
    if (items->next == items->count || in->failed) {
        /* Further fields were added after this type was parsed. */
        if (!fields && input_left(in) > 0)
            input_fail(in);
        return false;
    }
    const struct type *type = item_type(items->type, items->next++);
    uint64_t size;
    if (items->type->code == TYPE_VECTOR)
        size = type->fixed_bytes > 0 ? type->fixed_bytes : input_vint(in);
    else
        size = fields && input_left(in) == 0 ? UINT32_MAX : input_size(in);
    if (fields && size > INT32_MAX) {
        *item = widecol_null();
        return true;
    }
    const uint8_t *bytes = input_take(in, size);
    if (in->failed || (type->fixed_bytes > 0 && size != type->fixed_bytes) ||
        !type_deserialize(type, bytes, size, item)) {
        input_fail(in);
        return false;
    }
    return true;
}

static bool is_absent(const widecol_value *item)
{
    return item->kind == WIDECOL_NULL || item->kind == WIDECOL_UNSET;
}

static size_t serialized_bytes(const struct type *type, const widecol_value *items, size_t count)
{
    size_t total = 0;
    if (type->code != TYPE_VECTOR)
        total = COMPOSITE_SIZE_BYTES * (type_has_fields(type) ? type->child_count : count + 1);
    for (size_t i = 0; i < count && total <= COMPOSITE_MAX_BYTES; i++) {
        if (is_absent(&items[i]))
            continue;
        const struct type *child = item_type(type, i);
        const size_t size = child->number_bytes > 0 ? child->number_bytes : items[i].size;
        total += size;
        if (type->code == TYPE_VECTOR && child->fixed_bytes == 0)
            total += vint_bytes(size);
    }
    return total;
}

static uint8_t *store_item(uint8_t *to, const struct type *type, size_t index,
                           const widecol_value *item)
{
    if (is_absent(item)) {
        assert(type_has_fields(type));
        return store_size(to, UINT32_MAX);
    }
    const struct type *child = item_type(type, index);
    uint8_t scratch[8];
    const widecol_value bytes = type_serialize(child, item, scratch);
    if (type->code != TYPE_VECTOR)
        to = store_size(to, bytes.size);
    else if (child->fixed_bytes == 0)
        to = store_vint(to, bytes.size);
    return store_bytes(to, bytes.bytes, bytes.size);
}

int composite_make(const struct type *type, const widecol_value *items, size_t count,
                   struct arena *arena, widecol_value *value, struct error *err)
{
    const bool fields = type_has_fields(type);
    assert(fields ? count <= type->child_count : count % type->child_count == 0);
    const size_t size = serialized_bytes(type, items, count);
    if (size > COMPOSITE_MAX_BYTES)
        return composite_too_big(err);
    uint8_t *bytes = arena_alloc(arena, size);
    if (bytes == NULL)
        return error_nomem(err);

    uint8_t *to = bytes;
    if (!fields && type->code != TYPE_VECTOR)
        to = store_size(to, (uint32_t)(type->code == TYPE_MAP ? count / 2 : count));
    for (size_t i = 0; i < count; i++)
        to = store_item(to, type, i, &items[i]);
    for (size_t i = count; fields && i < type->child_count; i++)
        to = store_size(to, UINT32_MAX);
    assert(to == bytes + size);
    *value = widecol_bytes(bytes, size);
    return WIDECOL_OK;
}
