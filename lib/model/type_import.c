/* type_import.c - checks a caller's values and gives their stored form.
 * The result is written last, so it may replace the value that was given. */
#include "model/type_import.h"

#include "base/utf8.h"
#include "base/word.h"
#include "model/bignum.h"
#include "model/duration.h"
#include "model/real.h"
#include "model/type_composite.h"

enum { UUID_BYTES = 16, UUID_VERSION_BYTE = 6, IPV4_BYTES = 4, IPV6_BYTES = 16 };

static int check_integer(const struct type *type, const char *what, const widecol_value *given,
                         int64_t min, int64_t max, struct error *err)
{
    if (given->kind != WIDECOL_INT)
        return import_wrong_kind(type, what, given, err);
    if (given->integer < min || given->integer > max)
        return error_set(err, WIDECOL_INVALID,
                         "expected %s from %" PRId64 " to %" PRId64 " for type %s, got %" PRId64,
                         what, min, max, type->name, given->integer);
    return WIDECOL_OK;
}

static int check_list(const struct type *type, const char *shape, uint32_t count,
                      const widecol_value *given, struct error *err)
{
    if (given->kind != WIDECOL_LIST)
        return import_wrong_kind(type, shape, given, err);
    if (given->size != count)
        return error_set(err, WIDECOL_INVALID, "expected %s for type %s, got a list of %" PRIu32,
                         shape, type->name, given->size);
    return import_check_content(given, err);
}

static int import_integer(const struct type *type, const widecol_value *given,
                          widecol_value *stored, struct error *err)
{
    const int rc = check_integer(type, "an integer", given, type->min, type->max, err);
    if (rc == WIDECOL_OK)
        *stored = widecol_int(given->integer);
    return rc;
}

static int import_real(const struct type *type, const widecol_value *given, widecol_value *stored,
                       struct error *err)
{
    if (unlikely(given->kind != WIDECOL_DOUBLE && given->kind != WIDECOL_INT))
        return import_wrong_kind(type, "a double", given, err);
    const double wide = given->kind == WIDECOL_INT ? (double)given->integer : given->real;
    const double real =
        type->code == TYPE_FLOAT ? real_from_float_bits(real_float_bits(wide)) : wide;
    if (given->kind == WIDECOL_INT && (real >= 0x1p63 || (int64_t)real != given->integer))
        return error_set(err, WIDECOL_INVALID,
                         "expected a number that type %s holds exactly, got the integer %" PRId64,
                         type->name, given->integer);
    if (unlikely(isinf(real) && !isinf(wide)))
        return error_set(err, WIDECOL_INVALID, "expected a number in the range of type %s, got %g",
                         type->name, wide);
    *stored = widecol_double(real);
    return WIDECOL_OK;
}

static int import_string(const struct type *type, const widecol_value *given, widecol_value *stored,
                         struct error *err)
{
    if (unlikely(given->kind != WIDECOL_TEXT && given->kind != WIDECOL_BYTES))
        return import_wrong_kind(type, "text or bytes", given, err);
    const int rc = import_check_content(given, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (type->code == TYPE_TEXT && !utf8_valid(given->bytes, given->size))
        return error_set(err, WIDECOL_INVALID, "expected UTF-8 for type text, got other bytes");
    if (type->code == TYPE_ASCII && !utf8_is_ascii(given->bytes, given->size))
        return error_set(err, WIDECOL_INVALID, "expected ASCII for type ascii, got other bytes");
    *stored = (widecol_value){.kind = type->stored_kind,
                              .size = given->size,
                              .text = given->size == 0 ? "" : given->text};
    return WIDECOL_OK;
}

/* For uuid, timeuuid and inet. */
static int import_fixed(const struct type *type, const widecol_value *given, widecol_value *stored,
                        struct error *err)
{
    const bool inet = type->code == TYPE_INET;
    const char *expected = inet ? "4 or 16 bytes" : "16 bytes";
    if (given->kind != WIDECOL_BYTES)
        return import_wrong_kind(type, expected, given, err);
    if (inet ? given->size != IPV4_BYTES && given->size != IPV6_BYTES : given->size != UUID_BYTES)
        return error_set(err, WIDECOL_INVALID, "expected %s for type %s, got %" PRIu32, expected,
                         type->name, given->size);
    const int rc = import_check_content(given, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (type->code == TYPE_TIMEUUID && given->bytes[UUID_VERSION_BYTE] >> 4 != 1)
        return error_set(err, WIDECOL_INVALID,
                         "expected a UUID of version 1 for type timeuuid, got version %d",
                         given->bytes[UUID_VERSION_BYTE] >> 4);
    *stored = *given;
    return WIDECOL_OK;
}

/* Gives a varint as BYTES: the caller's own, or an integer's shortest form in `scratch`. */
static int varint_bytes(const struct type *type, const widecol_value *given, uint8_t scratch[8],
                        widecol_value *out, struct error *err)
{
    if (given->kind == WIDECOL_INT) {
        word_store_big_endian(scratch, (uint64_t)given->integer, 8);
        const size_t padding = bignum_padding(scratch, 8);
        *out = widecol_bytes(scratch + padding, 8 - padding);
        return WIDECOL_OK;
    }
    if (given->kind != WIDECOL_BYTES)
        return import_wrong_kind(type, "an integer or its bytes", given, err);
    if (given->size == 0)
        return error_set(err, WIDECOL_INVALID,
                         "expected an integer of at least one byte for type %s, got none",
                         type->name);
    *out = *given;
    return import_check_content(given, err);
}

static int store_copy(const uint8_t *bytes, size_t size, struct arena *arena, widecol_value *stored,
                      struct error *err)
{
    const uint8_t *copy = arena_copy(arena, bytes, size);
    if (copy == NULL)
        return error_nomem(err);
    *stored = widecol_bytes(copy, size);
    return WIDECOL_OK;
}

static int import_varint(const struct type *type, const widecol_value *given, struct arena *arena,
                         widecol_value *stored, struct error *err)
{
    uint8_t scratch[8];
    widecol_value varint;
    const int rc = varint_bytes(type, given, scratch, &varint, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (given->kind == WIDECOL_INT)
        return store_copy(varint.bytes, varint.size, arena, stored, err);
    *stored = *given;
    return WIDECOL_OK;
}

static int import_decimal(const struct type *type, const widecol_value *given, struct arena *arena,
                          widecol_value *stored, struct error *err)
{
    uint8_t scratch[8];
    widecol_value unscaled;
    int rc = check_list(type, "a list {unscaled, scale}", 2, given, err);
    if (rc == WIDECOL_OK)
        rc = varint_bytes(type, &given->items[0], scratch, &unscaled, err);
    if (rc == WIDECOL_OK)
        rc = check_integer(type, "an integer scale", &given->items[1], INT32_MIN, INT32_MAX, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (unscaled.size > DECIMAL_MAX_UNSCALED_BYTES)
        return error_set(err, WIDECOL_TOO_BIG,
                         "expected at most %d unscaled bytes for type decimal, got %" PRIu32,
                         DECIMAL_MAX_UNSCALED_BYTES, unscaled.size);
    const size_t size = DECIMAL_SCALE_BYTES + (size_t)unscaled.size;
    uint8_t *bytes = arena_alloc(arena, size);
    if (bytes == NULL)
        return error_nomem(err);
    store_u32(bytes, __builtin_bswap32((uint32_t)given->items[1].integer));
    memcpy(bytes + DECIMAL_SCALE_BYTES, unscaled.bytes, unscaled.size);
    *stored = widecol_bytes(bytes, size);
    return WIDECOL_OK;
}

static int import_duration(const struct type *type, const widecol_value *given, struct arena *arena,
                           widecol_value *stored, struct error *err)
{
    static const struct {
        const char *what;
        int64_t max;
    } fields[DURATION_PARTS] = {{"a count of months", INT32_MAX},
                                {"a count of days", INT32_MAX},
                                {"a count of nanoseconds", INT64_MAX}};
    int rc = check_list(type, "a list {months, days, nanoseconds}", DURATION_PARTS, given, err);
    if (rc != WIDECOL_OK)
        return rc;
    int64_t parts[DURATION_PARTS];
    bool positive = false, negative = false;
    for (size_t i = 0; i < DURATION_PARTS; i++) {
        rc = check_integer(type, fields[i].what, &given->items[i], -fields[i].max - 1,
                           fields[i].max, err);
        if (rc != WIDECOL_OK)
            return rc;
        parts[i] = given->items[i].integer;
        positive |= parts[i] > 0;
        negative |= parts[i] < 0;
    }
    if (positive && negative)
        return error_set(err, WIDECOL_INVALID,
                         "expected parts of one sign for type duration, got {%" PRId64 ", %" PRId64
                         ", %" PRId64 "}",
                         parts[0], parts[1], parts[2]);
    uint8_t bytes[DURATION_MAX_BYTES];
    return store_copy(bytes, duration_encode(parts, bytes), arena, stored, err);
}

/* Kept out of line, so that the common types do not pay for its stack frame. */
__attribute__((noinline)) static int import_encoded(const struct type *type,
                                                    const widecol_value *given, struct arena *arena,
                                                    widecol_value *stored, struct error *err)
{
    if (type->child_count > 0)
        return composite_import(type, given, arena, stored, err);
    if (type->code == TYPE_VARINT)
        return import_varint(type, given, arena, stored, err);
    if (type->code == TYPE_DECIMAL)
        return import_decimal(type, given, arena, stored, err);
    return import_duration(type, given, arena, stored, err);
}

int type_import_any(const struct type *type, const widecol_value *given, struct arena *arena,
                    widecol_value *stored, struct error *err)
{
    if (type->stored_kind == WIDECOL_TEXT || type->code == TYPE_BLOB)
        return import_string(type, given, stored, err);
    if (type->stored_kind == WIDECOL_DOUBLE)
        return import_real(type, given, stored, err);
    if (type->stored_kind == WIDECOL_INT)
        return import_integer(type, given, stored, err);
    if (type->needs_export)
        return import_encoded(type, given, arena, stored, err);
    return import_fixed(type, given, stored, err);
}
