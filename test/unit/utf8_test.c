#include "base/utf8.h"

#include "suites.h"

/* Writes `point` in `size` bytes, whether or not that is its proper size. */
static void encode(uint32_t point, size_t size, uint8_t *to)
{
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        to[i] = 0x80 | (point & 0x3f);
    to[0] = (uint8_t)(size == 1 ? point : 0xff00u >> size | point);
}

START_TEST(only_shortest_forms_of_scalar_values_are_valid)
{
    static const uint32_t limits[] = {0, 0x80, 0x800, 0x10000, 0x200000};
    for (size_t size = 1; size <= 4; size++) {
        for (uint32_t point = 0; point < limits[size]; point++) {
            uint8_t bytes[4];
            encode(point, size, bytes);
            const bool scalar = point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
            if (utf8_valid(bytes, size) != (scalar && point >= limits[size - 1]))
                ck_abort_msg("wrong for U+%X in %zu bytes", point, size);
        }
    }
}
END_TEST

START_TEST(a_stray_byte_is_found_at_any_place)
{
    ck_assert(utf8_valid(NULL, 0));
    for (size_t size = 1; size <= 33; size++) {
        uint8_t bytes[33] = {0};
        ck_assert(utf8_valid(bytes, size) && utf8_is_ascii(bytes, size));
        for (size_t at = 0; at < size; at++) {
            bytes[at] = 0x80;
            ck_assert(!utf8_valid(bytes, size) && !utf8_is_ascii(bytes, size));
            bytes[at] = 'a';
        }
    }
}
END_TEST

START_TEST(a_broken_character_is_invalid_amid_ascii)
{
    for (size_t at = 0; at < 20; at++) {
        uint8_t bytes[24];
        memset(bytes, 'a', sizeof bytes);
        encode(0x1f600, 4, bytes + at);
        ck_assert(utf8_valid(bytes, sizeof bytes));
        for (size_t kept = 3; kept > 0; kept--) {
            ck_assert(!utf8_valid(bytes, at + kept));
            bytes[at + kept] = 'a';
            ck_assert(!utf8_valid(bytes, sizeof bytes));
        }
    }
}
END_TEST

Suite *utf8_suite(void)
{
    Suite *suite = suite_create("utf8");
    TCase *tests = tcase_create("utf8");
    tcase_add_test(tests, only_shortest_forms_of_scalar_values_are_valid);
    tcase_add_test(tests, a_stray_byte_is_found_at_any_place);
    tcase_add_test(tests, a_broken_character_is_invalid_amid_ascii);
    suite_add_tcase(suite, tests);
    return suite;
}
