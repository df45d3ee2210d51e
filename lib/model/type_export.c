/* type_export.c - turns stored varints, decimals and durations into their public form. */
#include "model/type.h"

#include "base/word.h"
#include "model/bignum.h"
#include "model/duration.h"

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
    default:
        return WIDECOL_OK;
    }
}
