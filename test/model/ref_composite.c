/* ref_composite.c - collections, tuples, user types and vectors as single values. */
#include <stdio.h>

#include "ref_types.h"

const char *const ref_field_names[REF_MAX_PARTS] = {"f0", "f1", "f2", "f3", "f4", "f5"};

bool ref_is_composite(const struct ref_type *type)
{
    return type->family >= REF_LIST;
}

bool ref_is_collection(const struct ref_type *type)
{
    return type->family == REF_LIST || type->family == REF_SET || type->family == REF_MAP;
}

bool ref_has_fields(const struct ref_type *type)
{
    return type->family == REF_USER || type->family == REF_TUPLE;
}

bool ref_has_elements(const struct ref_type *type)
{
    return type->family == REF_LIST || type->family == REF_MAP || type->family == REF_USER;
}

bool ref_can_be_multi_cell(const struct ref_type *type)
{
    return ref_is_collection(type) || type->family == REF_USER;
}

bool ref_has_family(const struct ref_type *type, enum ref_family family)
{
    for (size_t i = 0; i < type->part_count; i++) {
        if (ref_has_family(type->parts[i], family))
            return true;
    }
    return type->family == family;
}

bool ref_has_type(const struct ref_type *type, const struct ref_type *wanted)
{
    for (size_t i = 0; i < type->part_count; i++) {
        if (ref_has_type(type->parts[i], wanted))
            return true;
    }
    return type == wanted;
}

bool ref_has_order(const struct ref_type *type)
{
    return !ref_has_family(type, REF_DURATION);
}

const char *ref_frozen_name(const struct ref_type *type)
{
    if (!ref_can_be_multi_cell(type))
        return type->name;
    size_t size = strlen(type->name) + sizeof "frozen<>";
    char *name = ref_alloc(size);
    (void)snprintf(name, size, "frozen<%s>", type->name);
    return name;
}

size_t ref_item_count(const widecol_value *value)
{
    return value->kind == WIDECOL_MAP ? 2 * (size_t)value->size : value->size;
}

const struct ref_type *ref_item_type(const struct ref_type *type, size_t position)
{
    if (ref_has_fields(type))
        return type->parts[position];
    return type->parts[type->family == REF_MAP ? position % 2 : 0];
}

widecol_value ref_composite(const struct ref_type *type, const widecol_value *items, size_t count)
{
    return type->family == REF_MAP ? widecol_map(items, count / 2) : widecol_list(items, count);
}

widecol_value ref_sorted(const struct ref_type *type, widecol_value *items, size_t count)
{
    if (type->family != REF_SET && type->family != REF_MAP)
        return ref_composite(type, items, count);
    size_t step = type->part_count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i += step) {
        widecol_value entry[2] = {items[i], items[i + step - 1]};
        size_t at = 0;
        while (at < kept && ref_compare(type->parts[0], &items[at], entry) < 0)
            at += step;
        if (at < kept && ref_compare(type->parts[0], &items[at], entry) == 0)
            continue;
        memmove(&items[at + step], &items[at], (kept - at) * sizeof *items);
        memcpy(&items[at], entry, step * sizeof *items);
        kept += step;
    }
    return ref_composite(type, items, kept);
}

static widecol_value item_or_null(const widecol_value *value, size_t position)
{
    return position < ref_item_count(value) ? value->items[position] : widecol_null();
}

widecol_value ref_widen(const struct ref_type *type, const widecol_value *value)
{
    if (value->kind == WIDECOL_NULL || !ref_has_family(type, REF_USER))
        return *value;
    size_t count = ref_has_fields(type) ? type->part_count : ref_item_count(value);
    widecol_value *items = ref_alloc(count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        widecol_value item = item_or_null(value, i);
        items[i] = ref_widen(ref_item_type(type, i), &item);
    }
    return ref_composite(type, items, count);
}

bool ref_has_open_end(const struct ref_type *type, const widecol_value *value)
{
    if (value->kind == WIDECOL_NULL || !ref_is_composite(type))
        return false;
    for (size_t i = 0; i < ref_item_count(value); i++) {
        if (ref_has_open_end(ref_item_type(type, i), &value->items[i]))
            return true;
    }
    return ref_has_fields(type) && item_or_null(value, type->part_count - 1).kind == WIDECOL_NULL;
}

size_t ref_field_position(const widecol_value *name)
{
    return (size_t)(name->text[1] - '0');
}

const struct ref_type *ref_element_type(const struct ref_type *type, const widecol_value *element)
{
    if (element->kind == WIDECOL_UNSET)
        return type;
    return type
        ->parts[type->family == REF_USER ? ref_field_position(element) : type->part_count - 1];
}

widecol_value ref_element(const struct ref_type *type, const widecol_value *value,
                          const widecol_value *element)
{
    if (element->kind == WIDECOL_UNSET)
        return *value;
    if (type->family == REF_USER)
        return item_or_null(value, ref_field_position(element));
    if (type->family == REF_LIST)
        return item_or_null(value, (size_t)element->integer);
    for (size_t i = 0; i < ref_item_count(value); i += 2) {
        if (ref_compare(type->parts[0], &value->items[i], element) == 0)
            return value->items[i + 1];
    }
    return widecol_null();
}

/* Cassandra 5 does not count tinyint, smallint, date and time among these. */
static bool has_fixed_size(const struct ref_type *type)
{
    static const char *const names[] = {"boolean", "int",    "bigint", "timestamp",
                                        "float",   "double", "uuid",   "timeuuid"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strcmp(type->name, names[i]) == 0)
            return true;
    }
    return type->family == REF_VECTOR && has_fixed_size(type->parts[0]);
}

static size_t put_int32(uint8_t *out, uint32_t bits)
{
    for (size_t i = 0; i < 4; i++)
        out[i] = (uint8_t)(bits >> (24 - (8 * i)));
    return 4;
}

/* In a vector a size is an unsigned vint, of which generated values need two bytes at most. */
static size_t put_size(uint8_t *out, const struct ref_type *type, const widecol_value *item)
{
    if (type->family != REF_VECTOR)
        return put_int32(out, item->kind == WIDECOL_NULL ? UINT32_MAX : item->size);
    if (has_fixed_size(type))
        return 0;
    size_t size = 0;
    if (item->size >= 0x80)
        out[size++] = (uint8_t)(0x80 | (item->size >> 8));
    out[size++] = (uint8_t)item->size;
    return size;
}

widecol_value ref_serialize_composite(const struct ref_type *type, const widecol_value *value)
{
    size_t count = ref_item_count(value);
    widecol_value *parts = ref_copy(value->items, count * sizeof *parts);
    size_t capacity = 4;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].kind != WIDECOL_NULL)
            parts[i] = ref_serialize(ref_item_type(type, i), &parts[i]);
        capacity += 4 + parts[i].size;
    }
    uint8_t *bytes = ref_alloc(capacity);
    size_t size = ref_is_collection(type) ? put_int32(bytes, value->size) : 0;
    for (size_t i = 0; i < count; i++) {
        size += put_size(bytes + size, type, &parts[i]);
        if (parts[i].size > 0)
            memcpy(bytes + size, parts[i].bytes, parts[i].size);
        size += parts[i].size;
    }
    return widecol_bytes(bytes, size);
}

/* Item by item. One that is null or missing comes first. */
int ref_compare_composite(const struct ref_type *type, const widecol_value *a,
                          const widecol_value *b)
{
    int order = 0;
    for (size_t i = 0; order == 0 && (i < ref_item_count(a) || i < ref_item_count(b)); i++) {
        widecol_value x = item_or_null(a, i);
        widecol_value y = item_or_null(b, i);
        if (x.kind == WIDECOL_NULL || y.kind == WIDECOL_NULL)
            order = REF_ORDER(x.kind != WIDECOL_NULL, y.kind != WIDECOL_NULL);
        else
            order = ref_compare(ref_item_type(type, i), &x, &y);
    }
    return order;
}
