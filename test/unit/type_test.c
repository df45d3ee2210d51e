/* Names, import, export and serialized bytes. Order has its own suite. */
#include "model/type.h"

#include <math.h>

#include "model/bignum.h"
#include "model/real.h"
#include "suites.h"

#define BYTES(literal) widecol_bytes((literal), sizeof(literal) - 1)
#define LIST(...)                                                                                  \
    widecol_list((widecol_value[]){__VA_ARGS__}, COUNT_OF(((widecol_value[]){__VA_ARGS__})))
#define DURATION(months, days, nanoseconds)                                                        \
    LIST(widecol_int(months), widecol_int(days), widecol_int(nanoseconds))

static struct arena arena;
static struct error err;

static void tear_down(void)
{
    arena_free(&arena);
}

static widecol_value import(enum type_code code, widecol_value value)
{
    ck_assert_msg(type_import(type_of(code), &value, &arena, &value, &err) == WIDECOL_OK, "%s",
                  err.message);
    return value;
}

static bool identical(widecol_value a, widecol_value b)
{
    if (a.kind != b.kind || a.size != b.size)
        return false;
    if (a.kind == WIDECOL_INT || a.kind == WIDECOL_DOUBLE)
        return a.integer == b.integer;
    if (a.kind != WIDECOL_LIST)
        return bytes_compare(a.bytes, a.size, b.bytes, b.size) == 0;
    bool same = true;
    for (size_t i = 0; i < a.size; i++)
        same &= identical(a.items[i], b.items[i]);
    return same;
}

START_TEST(names_ignore_case_and_surrounding_space)
{
    for (enum type_code code = TYPE_ASCII; code <= TYPE_VARINT; code++) {
        ck_assert_int_eq(type_named(type_of(code)->name)->code, code);
        ck_assert(type_of(code)->ordered == (code != TYPE_DURATION));
    }
    ck_assert_ptr_eq(type_named(" \tBigInt\n"), type_of(TYPE_BIGINT));
    ck_assert_ptr_eq(type_named("VARCHAR"), type_of(TYPE_TEXT));
    ck_assert(type_named("") == NULL && type_named("tim") == NULL && type_named("int x") == NULL);
}
END_TEST

START_TEST(values_have_cassandras_bytes_and_come_back_the_same)
{
    const struct {
        enum type_code code;
        widecol_value value, bytes;
    } cases[] = {
        {TYPE_TINYINT, widecol_int(-128), BYTES("\x80")},
        {TYPE_SMALLINT, widecol_int(-2), BYTES("\xff\xfe")},
        {TYPE_INT, widecol_int(258), BYTES("\0\0\1\2")},
        {TYPE_BIGINT, widecol_int(INT64_MIN), BYTES("\x80\0\0\0\0\0\0\0")},
        {TYPE_BOOLEAN, widecol_int(1), BYTES("\1")},
        {TYPE_DATE, widecol_int(0), BYTES("\x80\0\0\0")},
        {TYPE_DATE, widecol_int(INT32_MIN), BYTES("\0\0\0\0")},
        {TYPE_TIME, widecol_int(86399999999999), BYTES("\0\0\x4e\x94\x91\x4e\xff\xff")},
        {TYPE_DOUBLE, widecol_double(-0.0), BYTES("\x80\0\0\0\0\0\0\0")},
        {TYPE_FLOAT, widecol_double(-2.5), BYTES("\xc0\x20\0\0")},
        {TYPE_FLOAT, widecol_double(INFINITY), BYTES("\x7f\x80\0\0")},
        {TYPE_FLOAT, widecol_double(real_from_bits(0xfff0000020000000)), BYTES("\xff\x80\0\1")},
        {TYPE_TEXT, widecol_text("\xc3\xa9"), BYTES("\xc3\xa9")},
        {TYPE_BLOB, widecol_bytes(NULL, 0), BYTES("")},
        {TYPE_INET, BYTES("\x7f\0\0\1"), BYTES("\x7f\0\0\1")},
        {TYPE_VARINT, widecol_int(0), BYTES("\0")},
        {TYPE_VARINT, widecol_int(128), BYTES("\0\x80")},
        {TYPE_VARINT, widecol_int(-128), BYTES("\x80")},
        {TYPE_VARINT, BYTES("\0\1"), BYTES("\0\1")},
        {TYPE_VARINT, BYTES("\1\0\0\0\0\0\0\0\0"), BYTES("\1\0\0\0\0\0\0\0\0")},
        {TYPE_DECIMAL, LIST(widecol_int(250), widecol_int(-2)), BYTES("\xff\xff\xff\xfe\0\xfa")},
        {TYPE_DURATION, DURATION(1, 2, 3), BYTES("\2\4\6")},
        {TYPE_DURATION, DURATION(-14, -300, -1000000000000),
         BYTES("\x1b\x82\x57\xf9\xd1\xa9\x4a\x1f\xff")},
        {TYPE_DURATION, DURATION(0, 0, INT64_MIN),
         BYTES("\0\0\xff\xff\xff\xff\xff\xff\xff\xff\xff")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct type *type = type_of(cases[i].code);
        const widecol_value stored = import(type->code, cases[i].value);
        uint8_t scratch[8];
        const widecol_value bytes = type_serialize(type, &stored, scratch);
        ck_assert_msg(identical(bytes, cases[i].bytes), "case %zu", i);
        widecol_value back;
        ck_assert(type_deserialize(type, bytes.bytes, bytes.size, &back));
        ck_assert_int_eq(type_export(type, &back, &arena, &err), WIDECOL_OK);
        ck_assert_msg(identical(back, cases[i].value), "case %zu", i);
    }
}
END_TEST

START_TEST(import_converts_to_the_stored_kind)
{
    ck_assert(identical(import(TYPE_FLOAT, widecol_double(0.1)), widecol_double(0.1f)));
    ck_assert(identical(import(TYPE_DOUBLE, widecol_int(INT64_MIN)), widecol_double(-0x1p63)));
    ck_assert(identical(import(TYPE_TEXT, BYTES("a")), widecol_text("a")));
    ck_assert(identical(import(TYPE_BLOB, widecol_text("a")), BYTES("a")));
    ck_assert(isnan(import(TYPE_FLOAT, widecol_double(real_from_bits(0x7ff0000000000001))).real));
}
END_TEST

START_TEST(bad_values_are_refused_with_a_reason)
{
    const struct {
        enum type_code code;
        widecol_value value;
        const char *reason;
    } cases[] = {
        {TYPE_INT, widecol_null(), "got null"},
        {TYPE_TEXT, {.kind = WIDECOL_UNSET}, "unset"},
        {TYPE_UUID, {.kind = 99}, "unknown kind"},
        {TYPE_INT, widecol_double(1), "expected an integer"},
        {TYPE_TINYINT, widecol_int(128), "from -128 to 127"},
        {TYPE_BOOLEAN, widecol_int(2), "got 2"},
        {TYPE_TIME, widecol_int(86400000000000), "from 0 to"},
        {TYPE_DOUBLE, widecol_int(INT64_MAX), "exactly"},
        {TYPE_FLOAT, widecol_int(16777217), "exactly"},
        {TYPE_FLOAT, widecol_double(-1e39), "range"},
        {TYPE_TEXT, widecol_text("\xff"), "UTF-8"},
        {TYPE_ASCII, widecol_text("\xc3\xa9"), "ASCII"},
        {TYPE_BLOB, widecol_bytes(NULL, 1), "NULL pointer"},
        {TYPE_UUID, widecol_bytes(NULL, 16), "NULL pointer"},
        {TYPE_DECIMAL, widecol_list(NULL, 2), "NULL pointer"},
        {TYPE_INET, BYTES("12345"), "4 or 16"},
        {TYPE_TIMEUUID, BYTES("012345@789abcdef"), "got version 4"},
        {TYPE_VARINT, BYTES(""), "at least one byte"},
        {TYPE_DECIMAL, LIST(widecol_int(1)), "a list of 1"},
        {TYPE_DECIMAL, LIST(widecol_int(1), widecol_int(INT64_C(1) << 31)), "scale"},
        {TYPE_DURATION, DURATION(1, 0, -1), "one sign"},
        {TYPE_DURATION, DURATION(0, INT64_C(1) << 31, 0), "days"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        widecol_value stored;
        const int rc = type_import(type_of(cases[i].code), &cases[i].value, &arena, &stored, &err);
        ck_assert_msg(rc == WIDECOL_INVALID && strstr(err.message, cases[i].reason) != NULL,
                      "case %zu: %s", i, err.message);
    }
}
END_TEST

START_TEST(oversized_values_are_too_big)
{
    static const uint8_t zeros[DECIMAL_MAX_UNSCALED_BYTES + 1];
    import(TYPE_DECIMAL, LIST(widecol_bytes(zeros, sizeof zeros - 1), widecol_int(0)));
    widecol_value value = LIST(widecol_bytes(zeros, sizeof zeros), widecol_int(0));
    ck_assert_int_eq(type_import(type_of(TYPE_DECIMAL), &value, &arena, &value, &err),
                     WIDECOL_TOO_BIG);
    value = widecol_bytes(zeros, SIZE_MAX);
    ck_assert_int_eq(type_import(type_of(TYPE_TEXT), &value, &arena, &value, &err),
                     WIDECOL_TOO_BIG);
}
END_TEST

START_TEST(malformed_stored_bytes_are_reported)
{
    widecol_value value = BYTES("");
    ck_assert_int_eq(type_export(type_of(TYPE_VARINT), &value, &arena, &err), WIDECOL_CORRUPT);
    value = BYTES("\0\0\0\0");
    ck_assert_int_eq(type_export(type_of(TYPE_DECIMAL), &value, &arena, &err), WIDECOL_CORRUPT);
    ck_assert_int_eq(type_export(type_of(TYPE_DURATION), &value, &arena, &err), WIDECOL_CORRUPT);
    value = BYTES("\0\0\xff");
    ck_assert_int_eq(type_export(type_of(TYPE_DURATION), &value, &arena, &err), WIDECOL_CORRUPT);
    ck_assert(!type_deserialize(type_of(TYPE_INT), value.bytes, value.size, &value));
}
END_TEST

Suite *type_suite(void)
{
    Suite *suite = suite_create("type");
    TCase *tests = tcase_create("type");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, names_ignore_case_and_surrounding_space);
    tcase_add_test(tests, values_have_cassandras_bytes_and_come_back_the_same);
    tcase_add_test(tests, import_converts_to_the_stored_kind);
    tcase_add_test(tests, bad_values_are_refused_with_a_reason);
    tcase_add_test(tests, oversized_values_are_too_big);
    tcase_add_test(tests, malformed_stored_bytes_are_reported);
    suite_add_tcase(suite, tests);
    return suite;
}
