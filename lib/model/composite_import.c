/* composite_import.c - checks a caller's composite and gives its stored form.
 * Items can share memory, so a few bytes can stand for a value of any size. It is therefore
 * measured before anything is allocated. */
#include "model/type_composite.h"

#include "base/sort.h"
#include "model/composite.h"
#include "model/type_import.h"
#include "model/value.h"

static uint32_t public_kind(const struct type *type)
{
    return type->code == TYPE_MAP ? WIDECOL_MAP : WIDECOL_LIST;
}

static size_t item_count(const widecol_value *given)
{
    return (size_t)given->size * (given->kind == WIDECOL_MAP ? 2 : 1);
}

static bool count_fits(const struct type *type, uint32_t count)
{
    if (type_has_fields(type))
        return count <= type->child_count;
    return type->code != TYPE_VECTOR || count == type->dimension;
}

static size_t least_scalar_bytes(const struct type *type, const widecol_value *given)
{
    if (type->code == TYPE_DECIMAL && given->kind == WIDECOL_LIST && given->size > 0 &&
        given->items != NULL)
        given = &given->items[0];
    if (type->number_bytes > 0)
        return given->kind == WIDECOL_INT || given->kind == WIDECOL_DOUBLE ? type->number_bytes : 0;
    return kind_has_bytes(given->kind) ? given->size : 0;
}

static bool same_items(const widecol_value *a, const widecol_value *b)
{
    return a->kind == b->kind && a->size == b->size && a->items == b->items;
}

/* Returns at most the serialized size, duplicates included, and stops early once that is past
 * `limit`. What is invalid counts as nothing, since the import will stop there. */
static size_t least_bytes(const struct type *type, const widecol_value *given, size_t limit)
{
    if (type->child_count == 0)
        return least_scalar_bytes(type, given);
    if (given->kind != public_kind(type) || !count_fits(type, given->size))
        return 0;
    if (type->fixed_bytes > 0)
        return type->fixed_bytes;

    const bool fields = type_has_fields(type);
    const size_t count = item_count(given);
    size_t total = type->code == TYPE_VECTOR
                       ? count
                       : COMPOSITE_SIZE_BYTES * (fields ? type->child_count : count + 1);
    const size_t stride = type->code == TYPE_MAP ? 2 : 1;
    size_t latest[2] = {0};
    for (size_t i = 0; given->items != NULL && i < count && total <= limit; i++) {
        const widecol_value *item = &given->items[i];
        size_t *size = &latest[i & (stride - 1)];
        if (fields || i < stride || !same_items(item, item - stride))
            *size = least_bytes(item_type(type, i), item, limit - total);
        total += *size;
    }
    return total;
}

static int check_shape(const struct type *type, const widecol_value *given, struct error *err)
{
    if (given->kind != public_kind(type))
        return import_wrong_kind(type, import_kind_name(public_kind(type)), given, err);
    if (count_fits(type, given->size))
        return import_check_content(given, err);
    if (type->code == TYPE_VECTOR)
        return error_set(err, WIDECOL_INVALID,
                         "expected %" PRIu32 " items for type %.100s, got %" PRIu32,
                         type->dimension, type->name, given->size);
    return error_set(err, WIDECOL_INVALID,
                     "expected at most %" PRIu32 " fields for type %.100s, got %" PRIu32,
                     type->child_count, type->name, given->size);
}

static void name_item(const struct type *type, size_t index, struct error *err)
{
    if (type->code == TYPE_USER)
        error_prefix(err, "field \"%s\"", type->field_names[index]);
    else if (type->code == TYPE_MAP)
        error_prefix(err, "%s %zu", index % 2 == 0 ? "key" : "value", index / 2);
    else
        error_prefix(err, "%s %zu", type->code == TYPE_TUPLE ? "field" : "item", index);
}

/* The context is the type, and each pointer is to a key. */
static int order_keys(const void *context, const struct keyed *a, const struct keyed *b)
{
    return type_compare(context, a->pointer, b->pointer);
}

static bool keys_rise(const struct type *type, const widecol_value *items, size_t count)
{
    const size_t stride = type->child_count;
    for (size_t i = stride; i < count; i += stride) {
        if (type_compare(type->children[0], &items[i - stride], &items[i]) >= 0)
            return false;
    }
    return true;
}

/* For a set or map. Equal keys can differ in their bytes: as in Cassandra, the first key stays and
 * takes the last value. Returns NULL if memory runs out. */
static widecol_value *sort_distinct(const struct type *type, widecol_value *items, size_t *count,
                                    struct arena *arena)
{
    if (keys_rise(type, items, *count))
        return items;
    const struct type *key_type = type->children[0];
    const size_t stride = type->code == TYPE_MAP ? 2 : 1, key_count = *count / stride;
    struct keyed *keys = arena_alloc(arena, 2 * key_count * sizeof *keys);
    widecol_value *sorted = arena_alloc(arena, *count * sizeof *sorted);
    if (keys == NULL || sorted == NULL)
        return NULL;
    for (size_t i = 0; i < key_count; i++) {
        widecol_value *key = &items[i * stride];
        keys[i] = (struct keyed){.key = type_abbreviate(key_type, key), .pointer = key};
    }
    sort_keyed(keys, keys + key_count, key_count, order_keys, key_type);

    size_t kept = 0;
    for (size_t i = 0; i < key_count; i++) {
        const widecol_value *key = keys[i].pointer;
        if (i == 0 || keys[i - 1].key != keys[i].key ||
            order_keys(key_type, &keys[i - 1], &keys[i]) != 0) {
            sorted[kept] = key[0];
            kept += stride;
        }
        if (type->code == TYPE_MAP)
            sorted[kept - 1] = key[1];
    }
    *count = kept;
    return sorted;
}

static int import_measured(const struct type *type, const widecol_value *given, struct arena *arena,
                           widecol_value *stored, struct error *err)
{
    int rc = check_shape(type, given, err);
    if (rc != WIDECOL_OK)
        return rc;
    size_t count = item_count(given);
    widecol_value *items = arena_alloc(arena, count * sizeof *items);
    if (items == NULL)
        return error_nomem(err);
    for (size_t i = 0; i < count; i++) {
        const struct type *child = item_type(type, i);
        const widecol_value *item = &given->items[i];
        if (type_has_fields(type) && (item->kind == WIDECOL_NULL || item->kind == WIDECOL_UNSET))
            items[i] = widecol_null();
        else if (child->child_count > 0)
            rc = import_measured(child, item, arena, &items[i], err);
        else
            rc = type_import(child, item, arena, &items[i], err);
        if (rc != WIDECOL_OK) {
            name_item(type, i, err);
            return rc;
        }
    }
    if (type->code == TYPE_SET || type->code == TYPE_MAP)
        items = sort_distinct(type, items, &count, arena);
    if (items == NULL)
        return error_nomem(err);
    return composite_make(type, items, count, arena, stored, err);
}

int composite_import(const struct type *type, const widecol_value *given, struct arena *arena,
                     widecol_value *stored, struct error *err)
{
    if (least_bytes(type, given, COMPOSITE_MAX_BYTES) > COMPOSITE_MAX_BYTES)
        return composite_too_big(err);
    return import_measured(type, given, arena, stored, err);
}
