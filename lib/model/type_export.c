/* type_export.c - turns stored varints, decimals, durations and composites into their public form.
 */
#include "model/type.h"

#include "base/word.h"
#include "model/bignum.h"
#include "model/composite.h"
#include "model/duration.h"
#include "model/type_composite.h"

/* Absent fields take memory that no stored byte accounts for, so one value may have only so many.
 */
#define MAX_ABSENT_FIELDS (COMPOSITE_MAX_BYTES / sizeof(widecol_value))

/* A padded varint stays as it is: as a partition key, it differs from its shortest form. */
static widecol_value public_varint(const uint8_t *bytes, size_t size)
{
    if (size > 8 || bignum_padding(bytes, size) > 0)
        return widecol_bytes(bytes, size);
    return widecol_int(word_load_signed(bytes, size));
}

static int export_list(const widecol_value *items, size_t count, struct arena *arena,
                       widecol_value *value, struct error *err)
{
    const widecol_value *copy = arena_copy(arena, items, count * sizeof *items);
    if (copy == NULL)
        return error_nomem(err);
    *value = widecol_list(copy, count);
    return WIDECOL_OK;
}

static int malformed(const struct type *type, struct error *err)
{
    return error_set(err, WIDECOL_CORRUPT, "a stored %s is malformed", type->name);
}

static int export_composite(const struct type *type, widecol_value *value, size_t *absent_fields,
                            struct arena *arena, struct error *err)
{
    struct items items = items_of(type, value);
    if (type_has_fields(type))
        *absent_fields += items.count - MIN(items.count, value->size / COMPOSITE_SIZE_BYTES);
    if (*absent_fields > MAX_ABSENT_FIELDS)
        return error_nomem(err);
    widecol_value *out = arena_alloc(arena, items.count * sizeof *out);
    if (out == NULL)
        return error_nomem(err);
    widecol_value item;
    for (size_t i = 0; items_next(&items, &item); i++) {
        const struct type *child = item_type(type, i);
        if (child->needs_export && item.kind != WIDECOL_NULL) {
            const int rc = child->child_count > 0
                               ? export_composite(child, &item, absent_fields, arena, err)
                               : type_export(child, &item, arena, err);
            if (rc != WIDECOL_OK)
                return rc;
        }
        out[i] = item;
    }
    if (items.in.failed)
        return malformed(type, err);
    *value =
        type->code == TYPE_MAP ? widecol_map(out, items.count / 2) : widecol_list(out, items.count);
    return WIDECOL_OK;
}

int type_export(const struct type *type, widecol_value *value, struct arena *arena,
                struct error *err)
{
    switch (type->code) {
    case TYPE_VARINT:
        if (value->size == 0)
            return malformed(type, err);
        *value = public_varint(value->bytes, value->size);
        return WIDECOL_OK;
    case TYPE_DECIMAL: {
        if (value->size <= DECIMAL_SCALE_BYTES)
            return malformed(type, err);
        const widecol_value items[] = {
            public_varint(value->bytes + DECIMAL_SCALE_BYTES, value->size - DECIMAL_SCALE_BYTES),
            widecol_int(word_load_signed(value->bytes, DECIMAL_SCALE_BYTES))};
        return export_list(items, COUNT_OF(items), arena, value, err);
    }
    case TYPE_DURATION: {
        int64_t parts[DURATION_PARTS];
        if (!duration_decode(value->bytes, value->size, parts))
            return malformed(type, err);
        const widecol_value items[] = {widecol_int(parts[0]), widecol_int(parts[1]),
                                       widecol_int(parts[2])};
        return export_list(items, COUNT_OF(items), arena, value, err);
    }
    default: {
        size_t absent_fields = 0;
        return type->child_count == 0 ? WIDECOL_OK
                                      : export_composite(type, value, &absent_fields, arena, err);
    }
    }
}
