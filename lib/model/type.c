/* type.c - the table of types, and their serialized form. */
#include "model/type.h"

#include <assert.h>

#include "base/word.h"
#include "model/real.h"
#include "model/type_order.h"

#define NANOSECONDS_PER_DAY INT64_C(86400000000000)

/* A date is serialized as an unsigned number, with 1970 in the middle. */
#define DATE_EPOCH ((int64_t)1 << 31)

#define INTEGER(bytes, low, high)                                                                  \
    .stored_kind = WIDECOL_INT, .number_bytes = (bytes), .ordered = true, .min = (low),            \
    .max = (high)
#define COMPARED_AS(order) .compare = type_compare_##order, .abbreviate = type_abbreviate_##order
#define ORDERED(kind, order) .stored_kind = (kind), .ordered = true, COMPARED_AS(order)

static const struct type types[] = {
    [TYPE_ASCII] = {"ascii", TYPE_ASCII, ORDERED(WIDECOL_TEXT, bytes)},
    [TYPE_BIGINT] = {"bigint", TYPE_BIGINT, INTEGER(8, INT64_MIN, INT64_MAX), .fixed_bytes = 8},
    [TYPE_BLOB] = {"blob", TYPE_BLOB, ORDERED(WIDECOL_BYTES, bytes)},
    [TYPE_BOOLEAN] = {"boolean", TYPE_BOOLEAN, INTEGER(1, 0, 1), .fixed_bytes = 1},
    [TYPE_DATE] = {"date", TYPE_DATE, INTEGER(4, INT32_MIN, INT32_MAX)},
    [TYPE_DECIMAL] = {"decimal", TYPE_DECIMAL, ORDERED(WIDECOL_BYTES, decimal),
                      .needs_export = true},
    [TYPE_DOUBLE] = {"double", TYPE_DOUBLE, ORDERED(WIDECOL_DOUBLE, real), .number_bytes = 8,
                     .fixed_bytes = 8},
    [TYPE_DURATION] = {"duration", TYPE_DURATION, .stored_kind = WIDECOL_BYTES, COMPARED_AS(bytes),
                       .needs_export = true},
    [TYPE_FLOAT] = {"float", TYPE_FLOAT, ORDERED(WIDECOL_DOUBLE, real), .number_bytes = 4,
                    .fixed_bytes = 4},
    [TYPE_INET] = {"inet", TYPE_INET, ORDERED(WIDECOL_BYTES, bytes)},
    [TYPE_INT] = {"int", TYPE_INT, INTEGER(4, INT32_MIN, INT32_MAX), .fixed_bytes = 4},
    [TYPE_SMALLINT] = {"smallint", TYPE_SMALLINT, INTEGER(2, INT16_MIN, INT16_MAX)},
    [TYPE_TEXT] = {"text", TYPE_TEXT, ORDERED(WIDECOL_TEXT, bytes)},
    [TYPE_TIME] = {"time", TYPE_TIME, INTEGER(8, 0, NANOSECONDS_PER_DAY - 1)},
    [TYPE_TIMESTAMP] = {"timestamp", TYPE_TIMESTAMP, INTEGER(8, INT64_MIN, INT64_MAX),
                        .fixed_bytes = 8},
    [TYPE_TIMEUUID] = {"timeuuid", TYPE_TIMEUUID, ORDERED(WIDECOL_BYTES, uuid), .fixed_bytes = 16},
    [TYPE_TINYINT] = {"tinyint", TYPE_TINYINT, INTEGER(1, INT8_MIN, INT8_MAX)},
    [TYPE_UUID] = {"uuid", TYPE_UUID, ORDERED(WIDECOL_BYTES, uuid), .fixed_bytes = 16},
    [TYPE_VARINT] = {"varint", TYPE_VARINT, ORDERED(WIDECOL_BYTES, varint), .needs_export = true},
    [TYPE_COUNTER] = {"counter", TYPE_COUNTER, INTEGER(8, INT64_MIN, INT64_MAX),
                      .multi_cell = true},
};

const struct type *type_of(enum type_code code)
{
    assert(code < COUNT_OF(types));
    return &types[code];
}

/* Not strcasecmp, which follows the host's locale. `name` has only lower-case letters. */
static bool spells(const char *text, const char *name)
{
    static const char spaces[] = " \t\n\v\f\r";
    text += strspn(text, spaces);
    for (; *name != '\0'; text++, name++) {
        if (*text != *name && *text != *name - 'a' + 'A')
            return false;
    }
    return text[strspn(text, spaces)] == '\0';
}

const struct type *type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (spells(name, types[i].name))
            return &types[i];
    }
    return spells(name, "varchar") ? &types[TYPE_TEXT] : NULL;
}

widecol_value type_serialize(const struct type *type, const widecol_value *value,
                             uint8_t scratch[8])
{
    if (type->number_bytes == 0)
        return widecol_bytes(value->bytes, value->size);
    uint64_t bits = (uint64_t)value->integer; /* Of a double too. */
    if (type->code == TYPE_FLOAT)
        bits = real_float_bits(value->real);
    else if (type->code == TYPE_DATE)
        bits += DATE_EPOCH;
    word_store_big_endian(scratch, bits, type->number_bytes);
    return widecol_bytes(scratch, type->number_bytes);
}

bool type_deserialize(const struct type *type, const uint8_t *bytes, size_t size,
                      widecol_value *value)
{
    if (type->number_bytes == 0) {
        *value = widecol_bytes(bytes, size);
        value->kind = type->stored_kind;
        return true;
    }
    if (size != type->number_bytes)
        return false;
    const int64_t number = word_load_signed(bytes, size);
    switch (type->code) {
    case TYPE_BOOLEAN:
        *value = widecol_int(number != 0);
        break;
    case TYPE_DATE:
        *value = widecol_int((uint32_t)number - DATE_EPOCH);
        break;
    case TYPE_DOUBLE:
        *value = widecol_double(real_from_bits((uint64_t)number));
        break;
    case TYPE_FLOAT:
        *value = widecol_double(real_from_float_bits((uint32_t)number));
        break;
    default:
        *value = widecol_int(number);
        break;
    }
    return true;
}
