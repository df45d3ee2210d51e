#include "ref_types.h"

#include <math.h>
#include <stdlib.h>

#include "support/fixture.h"

/* Generated varints and decimals are small enough for this, even once their scales are aligned. */
__extension__ typedef __int128 wide_int;

const struct ref_type ref_types[REF_TYPE_COUNT] = {
    {"boolean", REF_INTEGER, .width = 1, .min = 0, .max = 1},
    {"tinyint", REF_INTEGER, .width = 1, .min = INT8_MIN, .max = INT8_MAX},
    {"smallint", REF_INTEGER, .width = 2, .min = INT16_MIN, .max = INT16_MAX},
    {"int", REF_INTEGER, .width = 4, .min = INT32_MIN, .max = INT32_MAX},
    {"bigint", REF_INTEGER, .width = 8, .min = INT64_MIN, .max = INT64_MAX},
    {"timestamp", REF_INTEGER, .width = 8, .min = INT64_MIN, .max = INT64_MAX},
    {"time", REF_INTEGER, .width = 8, .min = 0, .max = 86399999999999},
    {"date", REF_DATE, .width = 4, .min = INT32_MIN, .max = INT32_MAX},
    {.name = "float", .family = REF_FLOAT},
    {.name = "double", .family = REF_DOUBLE},
    {.name = "ascii", .family = REF_ASCII},
    {.name = "text", .family = REF_TEXT},
    {.name = "varchar", .family = REF_TEXT},
    {.name = "blob", .family = REF_BLOB},
    {.name = "uuid", .family = REF_UUID},
    {.name = "timeuuid", .family = REF_TIMEUUID},
    {.name = "inet", .family = REF_INET},
    {.name = "varint", .family = REF_VARINT},
    {.name = "decimal", .family = REF_DECIMAL},
    {.name = "duration", .family = REF_DURATION},
};

const struct ref_type ref_counter = {"counter", REF_INTEGER, .width = 8, .min = INT64_MIN,
                                     .max = INT64_MAX};

struct allocation {
    struct allocation *previous;
    max_align_t bytes[];
};

static struct allocation *newest;

void *ref_alloc(size_t size)
{
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    REQUIRE(allocation != NULL);
    allocation->previous = newest;
    newest = allocation;
    return allocation->bytes;
}

void *ref_copy(const void *bytes, size_t size)
{
    void *copy = ref_alloc(size);
    return size == 0 ? copy : memcpy(copy, bytes, size);
}

const void *ref_mark(void)
{
    return newest;
}

void ref_free_all(void)
{
    ref_release(NULL);
}

void ref_release(const void *mark)
{
    while (newest != NULL && newest != mark) {
        struct allocation *previous = newest->previous;
        free(newest);
        newest = previous;
    }
}

static size_t put_big_endian(uint8_t *out, uint64_t bits, size_t width)
{
    for (size_t i = 0; i < width; i++)
        out[i] = (uint8_t)(bits >> (8 * (width - 1 - i)));
    return width;
}

static wide_int varint_number(const widecol_value *value)
{
    if (value->kind == WIDECOL_INT)
        return value->integer;
    wide_int number = value->bytes[0] >= 0x80 ? -1 : 0;
    for (size_t i = 0; i < value->size; i++)
        number = (number * 256) + value->bytes[i];
    return number;
}

static size_t shortest_width(int64_t integer)
{
    uint64_t magnitude = integer < 0 ? ~(uint64_t)integer : (uint64_t)integer;
    size_t width = 1;
    while (width < 8 && magnitude >> ((8 * width) - 1) != 0)
        width++;
    return width;
}

widecol_value ref_varint(const uint8_t *bytes, size_t size)
{
    widecol_value value = widecol_bytes(bytes, size);
    int64_t integer = (int64_t)varint_number(&value);
    if (size <= 8 && shortest_width(integer) == size)
        return widecol_int(integer);
    return widecol_bytes(ref_copy(bytes, size), size);
}

static size_t put_varint(uint8_t *out, const widecol_value *value)
{
    if (value->kind == WIDECOL_INT)
        return put_big_endian(out, (uint64_t)value->integer, shortest_width(value->integer));
    memcpy(out, value->bytes, value->size);
    return value->size;
}

/* Zigzag, then as many leading one bits as there are further bytes. */
static size_t put_vint(uint8_t *out, int64_t integer)
{
    uint64_t bits = ((uint64_t)integer << 1) ^ (integer < 0 ? UINT64_MAX : 0);
    size_t extra = 0;
    while (extra < 8 && bits >> (7 * (extra + 1)) != 0)
        extra++;
    out[0] = (uint8_t)((0xff00U >> extra) | (extra < 8 ? bits >> (8 * extra) : 0));
    return 1 + put_big_endian(out + 1, bits, extra);
}

static size_t put_number(uint8_t *out, const struct ref_type *type, const widecol_value *value)
{
    switch (type->family) {
    case REF_DATE:
        return put_big_endian(out, (uint64_t)value->integer + 0x80000000U, 4);
    case REF_FLOAT: {
        float real = (float)value->real;
        uint32_t bits;
        memcpy(&bits, &real, sizeof bits);
        return put_big_endian(out, bits, 4);
    }
    case REF_DOUBLE:
        return put_big_endian(out, (uint64_t)value->integer, 8);
    case REF_VARINT:
        return put_varint(out, value);
    case REF_DECIMAL:
        put_big_endian(out, (uint64_t)value->items[1].integer, 4);
        return 4 + put_varint(out + 4, &value->items[0]);
    case REF_DURATION: {
        size_t size = 0;
        for (size_t i = 0; i < 3; i++)
            size += put_vint(out + size, value->items[i].integer);
        return size;
    }
    default:
        return put_big_endian(out, (uint64_t)value->integer, type->width);
    }
}

widecol_value ref_serialize(const struct ref_type *type, const widecol_value *value)
{
    if (ref_is_composite(type))
        return ref_serialize_composite(type, value);
    if (value->kind == WIDECOL_TEXT || value->kind == WIDECOL_BYTES)
        return widecol_bytes(value->bytes, value->size);
    uint8_t bytes[32];
    size_t size = put_number(bytes, type, value);
    return widecol_bytes(ref_copy(bytes, size), size);
}

int ref_compare_bytes(const widecol_value *a, const widecol_value *b)
{
    size_t shared = a->size < b->size ? a->size : b->size;
    int order = shared == 0 ? 0 : memcmp(a->bytes, b->bytes, shared);
    return order != 0 ? REF_ORDER(order, 0) : REF_ORDER(a->size, b->size);
}

static int compare_reals(double a, double b)
{
    if (isnan(a) || isnan(b))
        return REF_ORDER(isnan(a) != 0, isnan(b) != 0);
    return a != b ? REF_ORDER(a, b) : REF_ORDER(signbit(b) != 0, signbit(a) != 0);
}

/* By version, then by time for version 1. A timeuuid compares its last eight bytes as signed. */
static int compare_uuids(const uint8_t *a, const uint8_t *b, unsigned sign_bit)
{
    static const size_t by_time[] = {6, 7, 4, 5, 0, 1, 2, 3};
    int order = REF_ORDER(a[6] >> 4, b[6] >> 4);
    for (size_t i = 0; i < 8 && order == 0; i++) {
        size_t at = a[6] >> 4 == 1 ? by_time[i] : i;
        order = REF_ORDER(a[at], b[at]);
    }
    for (size_t i = 8; i < 16 && order == 0; i++)
        order = REF_ORDER(a[i] ^ sign_bit, b[i] ^ sign_bit);
    return order;
}

static wide_int rescaled(const widecol_value *decimal, int64_t least_scale)
{
    wide_int number = varint_number(&decimal->items[0]);
    for (int64_t scale = decimal->items[1].integer; scale < least_scale; scale++)
        number *= 10;
    return number;
}

int ref_compare(const struct ref_type *type, const widecol_value *a, const widecol_value *b)
{
    switch (type->family) {
    case REF_INTEGER:
    case REF_DATE:
        return REF_ORDER(a->integer, b->integer);
    case REF_FLOAT:
    case REF_DOUBLE:
        return compare_reals(a->real, b->real);
    case REF_UUID:
        return compare_uuids(a->bytes, b->bytes, 0);
    case REF_TIMEUUID:
        return compare_uuids(a->bytes, b->bytes, 0x80);
    case REF_VARINT:
        return REF_ORDER(varint_number(a), varint_number(b));
    case REF_DECIMAL:
        return REF_ORDER(rescaled(a, b->items[1].integer), rescaled(b, a->items[1].integer));
    case REF_DURATION: /* Has equality, but no order. */
        return ref_identical(a, b) ? 0 : 1;
    default:
        return ref_is_composite(type) ? ref_compare_composite(type, a, b) : ref_compare_bytes(a, b);
    }
}

bool ref_identical(const widecol_value *a, const widecol_value *b)
{
    if (a->kind != b->kind || a->size != b->size)
        return false;
    if (a->kind == WIDECOL_INT || a->kind == WIDECOL_DOUBLE)
        return a->integer == b->integer;
    if (a->kind != WIDECOL_LIST && a->kind != WIDECOL_MAP)
        return ref_compare_bytes(a, b) == 0;
    for (size_t i = 0; i < ref_item_count(a); i++) {
        if (!ref_identical(&a->items[i], &b->items[i]))
            return false;
    }
    return true;
}

static uint64_t rotate(uint64_t bits, unsigned by)
{
    return (bits << by) | (bits >> (64 - by));
}

static uint64_t avalanche(uint64_t bits)
{
    bits = (bits ^ (bits >> 33)) * 0xff51afd7ed558ccdU;
    bits = (bits ^ (bits >> 33)) * 0xc4ceb9fe1a85ec53U;
    return bits ^ (bits >> 33);
}

/* MurmurHash3 x64 128, except that Cassandra sign-extends the bytes of the last partial block. */
int64_t ref_token(const widecol_value *serialized_key)
{
    const uint64_t c1 = 0x87c37b91114253d5U;
    const uint64_t c2 = 0x4cf5ad432745937fU;
    size_t size = serialized_key->size;
    uint64_t h1 = 0;
    uint64_t h2 = 0;
    for (size_t at = 0; at < size; at += 16) {
        bool whole = at + 16 <= size;
        uint64_t k[2] = {0, 0};
        for (size_t i = 0; i < 16 && at + i < size; i++) {
            uint64_t byte = serialized_key->bytes[at + i];
            if (!whole && byte >= 0x80)
                byte |= ~UINT64_C(0xff);
            k[i / 8] ^= byte << (i % 8 * 8);
        }
        h1 ^= rotate(k[0] * c1, 31) * c2;
        if (whole)
            h1 = ((rotate(h1, 27) + h2) * 5) + 0x52dce729;
        h2 ^= rotate(k[1] * c2, 33) * c1;
        if (whole)
            h2 = ((rotate(h2, 31) + h1) * 5) + 0x38495ab5;
    }
    h1 ^= size;
    h2 ^= size;
    h1 += h2;
    h2 += h1;
    int64_t token = (int64_t)(avalanche(h1) + avalanche(h2));
    return token == INT64_MIN ? INT64_MAX : token;
}
