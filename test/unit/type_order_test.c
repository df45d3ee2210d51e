#include "model/type.h"

#include <math.h>
#include <stdlib.h>

#include "model/bignum.h"
#include "model/real.h"
#include "suites.h"
#include "support/dice.h"

#define BYTES(literal) widecol_bytes((literal), sizeof(literal) - 1)
#define RISING(code, ...)                                                                          \
    check_rising((code), (widecol_value[]){__VA_ARGS__}, COUNT_OF(((widecol_value[]){__VA_ARGS__})))

static struct arena arena;

static void tear_down(void)
{
    arena_free(&arena);
}

/* Whether both directions of comparing give `order`, and the abbreviations agree with it. */
static bool orders(enum type_code code, widecol_value a, int order, widecol_value b)
{
    const struct type *type = type_of(code);
    const int forward = type_compare(type, &a, &b), backward = type_compare(type, &b, &a);
    const uint64_t left = type_abbreviate(type, &a), right = type_abbreviate(type, &b);
    return COMPARE(forward, 0) == order && COMPARE(0, backward) == order &&
           (left == right || COMPARE(left, right) == order);
}

static void check_rising(enum type_code code, const widecol_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i; j < count; j++)
            ck_assert_msg(orders(code, values[i], COMPARE(i, j), values[j]), "%s %zu against %zu",
                          type_of(code)->name, i, j);
    }
}

static widecol_value decimal_of(widecol_value unscaled, int64_t scale)
{
    const widecol_value items[] = {unscaled, widecol_int(scale)};
    widecol_value value = widecol_list(items, COUNT_OF(items));
    struct error err;
    if (type_import(type_of(TYPE_DECIMAL), &value, &arena, &value, &err) != WIDECOL_OK)
        ck_abort_msg("%s", err.message);
    return value;
}

static widecol_value decimal(int64_t unscaled, int64_t scale)
{
    return decimal_of(widecol_int(unscaled), scale);
}

static widecol_value uuid(uint64_t high, uint64_t low)
{
    const uint64_t halves[] = {__builtin_bswap64(high), __builtin_bswap64(low)};
    return widecol_bytes(arena_copy(&arena, halves, sizeof halves), sizeof halves);
}

/* Returns varint * 10^zeros + addend, by plain arithmetic on bytes. It may be padded. */
static widecol_value scaled(widecol_value varint, size_t zeros, int addend)
{
    const size_t size = varint.size + zeros * 5 / 12 + 2;
    uint8_t *bytes = arena_alloc(&arena, size);
    memset(bytes, varint.bytes[0] < 0x80 ? 0 : 0xff, size);
    memcpy(bytes + size - varint.size, varint.bytes, varint.size);
    for (size_t step = 0; step <= zeros; step++) {
        int carry = step == zeros ? addend : 0;
        for (size_t i = size; i-- > 0; carry >>= 8) {
            carry += bytes[i] * (step == zeros ? 1 : 10);
            bytes[i] = (uint8_t)carry;
        }
    }
    return widecol_bytes(bytes, size);
}

/* Mostly bytes at which carries and signs change. */
static void fill_with_edges(struct dice *dice, uint8_t *bytes, size_t size)
{
    static const uint8_t edges[] = {0, 0, 0, 1, 0x10, 0x7f, 0x80, 0xff, 0xff};
    for (size_t i = 0; i < size; i++)
        bytes[i] = dice_percent(dice, 80) ? edges[dice_below(dice, sizeof edges)]
                                          : (uint8_t)dice_next(dice);
}

START_TEST(strings_and_addresses_order_by_unsigned_bytes)
{
    RISING(TYPE_BLOB, BYTES(""), BYTES("\0"), BYTES("abcdefgh"), BYTES("abcdefgh\0"), BYTES("b"),
           BYTES("\x80"));
    RISING(TYPE_INET, BYTES("\x0a\0\0\1"), BYTES("\x20\1zzzzzzzzzzzzzz"), BYTES("\xc0\0\2\1"));
}
END_TEST

START_TEST(negative_zero_is_below_zero_and_every_nan_is_last)
{
    RISING(TYPE_DOUBLE, widecol_double(-INFINITY), widecol_double(-2.5), widecol_double(-0.0),
           widecol_double(0.0), widecol_double(5e-324), widecol_double(INFINITY),
           widecol_double(NAN));
    ck_assert(
        orders(TYPE_FLOAT, widecol_double(NAN), 0, widecol_double(real_from_bits(UINT64_MAX))));
}
END_TEST

START_TEST(uuids_order_by_version_then_time_or_bytes)
{
    RISING(TYPE_UUID, uuid(0xffffffffffff0fff, 0), uuid(0xffffffff00001000, 0),
           uuid(0x0000000000011000, 0), uuid(0x0000000000001001, 0x7f),
           uuid(0x0000000000001001, 0x80), uuid(0x0000000000004fff, 0), uuid(0x8000000000004000, 1),
           uuid(0x8000000000004000, UINT64_MAX), uuid(0x000000000000f000, 0));
}
END_TEST

START_TEST(timeuuids_of_one_time_order_by_signed_bytes)
{
    RISING(TYPE_TIMEUUID, uuid(0xffffffff00001000, 0), uuid(0x1001, 0x8080808080808080),
           uuid(0x1001, 0x80), uuid(0x1001, 0), uuid(0x1001, 0x7f),
           uuid(0x1001, 0x7f7f7f7f7f7f7f7f));
}
END_TEST

START_TEST(varints_order_by_value_whatever_their_padding)
{
    RISING(TYPE_VARINT, BYTES("\xfe\0\0\0\0\0\0\0\0"), BYTES("\x80\0\0\0\0\0\0\0"),
           BYTES("\xff\x7f"), BYTES("\x80"), BYTES("\xff\xff"), BYTES("\0"), BYTES("\0\0\x7f"),
           BYTES("\0\x80"), BYTES("\x3f\xff\xff\xff\xff\xff\xff\xff"), BYTES("\x40\0\0\0\0\0\0\0"),
           BYTES("\0\x80\0\0\0\0\0\0\0"));
    ck_assert(orders(TYPE_VARINT, BYTES("\xff\xff\x80"), 0, BYTES("\x80")));
}
END_TEST

START_TEST(decimals_order_by_value_without_expanding)
{
    RISING(TYPE_DECIMAL, decimal(-1, INT32_MIN), decimal(-3, 0), decimal(-25, 1),
           decimal(-1, INT32_MAX), decimal(0, 7), decimal(1, INT32_MAX), decimal(2, INT32_MAX),
           decimal(INT64_MAX, 19), decimal(25, 1), decimal(3, 0), decimal(1, -900000000),
           decimal(11, -899999999), decimal(1, INT32_MIN));
    ck_assert(orders(TYPE_DECIMAL, decimal(25, 1), 0, decimal(250, 2)));
    ck_assert(orders(TYPE_DECIMAL, decimal(0, -5), 0, decimal(0, 5)));
}
END_TEST

START_TEST(decimals_differ_by_their_last_digit)
{
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct dice dice = {seed};
        uint8_t bytes[40];
        const widecol_value base = widecol_bytes(bytes, 1 + dice_below(&dice, sizeof bytes));
        fill_with_edges(&dice, bytes, base.size);
        const size_t zeros = dice_below(&dice, 60);
        const int64_t scale = dice_between(&dice, -4300, 4300);
        const int addend = (int)dice_between(&dice, -1, 1);
        const widecol_value longer =
            decimal_of(scaled(base, zeros, addend), scale + (int64_t)zeros);
        if (!orders(TYPE_DECIMAL, longer, addend, decimal_of(base, scale)))
            ck_abort_msg("seed %llu", (unsigned long long)seed);
    }
}
END_TEST

START_TEST(the_largest_decimals_compare_exactly)
{
    const widecol_value above = decimal_of(scaled(BYTES("\7"), 9820, 1), 9820);
    uint8_t lowest[DECIMAL_MAX_UNSCALED_BYTES] = {0x80};
    RISING(TYPE_DECIMAL, decimal_of(widecol_bytes(lowest, sizeof lowest), -30),
           decimal_of(widecol_bytes(lowest, sizeof lowest), 0), decimal(7, 0), above,
           decimal(8, 0));
}
END_TEST

START_TEST(abbreviations_never_contradict_the_order_of_any_bytes)
{
    static const enum type_code codes[] = {TYPE_BLOB, TYPE_UUID, TYPE_TIMEUUID, TYPE_VARINT,
                                           TYPE_DECIMAL};
    for (uint64_t seed = 0; seed < 50000; seed++) {
        struct dice dice = {seed};
        const enum type_code code = codes[seed % COUNT_OF(codes)];
        uint8_t *bytes[2];
        widecol_value values[2];
        for (size_t i = 0; i < 2; i++) {
            /* Exact and of any size, so that a sanitizer sees a read past a damaged value. */
            const size_t size = dice_below(&dice, 24);
            bytes[i] = size == 0 ? NULL : malloc(size);
            fill_with_edges(&dice, bytes[i], size);
            if (size > 3 && seed % 2 == 0)
                memset(bytes[i], 0, 3);
            values[i] = widecol_bytes(bytes[i], size);
        }
        const int order = type_compare(type_of(code), &values[0], &values[1]);
        if (!orders(code, values[0], COMPARE(order, 0), values[1]))
            ck_abort_msg("seed %llu", (unsigned long long)seed);
        free(bytes[0]);
        free(bytes[1]);
    }
}
END_TEST

START_TEST(abbreviations_keep_the_values_that_files_store)
{
    const struct {
        enum type_code code;
        widecol_value value;
        uint64_t abbreviation;
    } cases[] = {
        {TYPE_INT, widecol_int(-1), 0x7fffffffffffffff},
        {TYPE_TEXT, BYTES("abc"), 0x6162630000000000},
        {TYPE_DOUBLE, widecol_double(1), 0xbff0000000000000},
        {TYPE_UUID, uuid(0x89abcdef45671123, 0), 0x1123456789abcdef},
        {TYPE_UUID, uuid(0x123456789abc4def, 0), 0x4123456789abcdef},
        {TYPE_VARINT, BYTES("\xfe"), 0x7ffffffffffffffe},
        {TYPE_VARINT, BYTES("\1\2\3\4\5\6\7\7\7"), 0xc009010203040506},
        {TYPE_DECIMAL, decimal(25, 1), 0xc004000000000000 + 250000000000000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_uint_eq(type_abbreviate(type_of(cases[i].code), &cases[i].value),
                          cases[i].abbreviation);
}
END_TEST

Suite *type_order_suite(void)
{
    Suite *suite = suite_create("type_order");
    TCase *tests = tcase_create("type_order");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, strings_and_addresses_order_by_unsigned_bytes);
    tcase_add_test(tests, negative_zero_is_below_zero_and_every_nan_is_last);
    tcase_add_test(tests, uuids_order_by_version_then_time_or_bytes);
    tcase_add_test(tests, timeuuids_of_one_time_order_by_signed_bytes);
    tcase_add_test(tests, varints_order_by_value_whatever_their_padding);
    tcase_add_test(tests, decimals_order_by_value_without_expanding);
    tcase_add_test(tests, decimals_differ_by_their_last_digit);
    tcase_add_test(tests, the_largest_decimals_compare_exactly);
    tcase_add_test(tests, abbreviations_never_contradict_the_order_of_any_bytes);
    tcase_add_test(tests, abbreviations_keep_the_values_that_files_store);
    suite_add_tcase(suite, tests);
    return suite;
}
