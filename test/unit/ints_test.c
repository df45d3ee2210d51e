/* ints_test.c - packed integers come back exactly, and regular ones take no room. */
#include "engine/ints.h"

#include "suites.h"
#include "support/dice.h"
#include "support/fixture.h"

enum { MAX_COUNT = 64 };

/* Returns the encoded size. */
static size_t round_trip(const int64_t *numbers, size_t count)
{
    struct buffer out = {0};
    ints_put(&out, numbers, count);
    const size_t size = out.size;
    for (size_t i = 0; i < INTS_OVERREAD_BYTES; i++)
        buffer_put_u8(&out, 0xff); /* What a read may touch, and must ignore. */
    REQUIRE(!out.failed && out.data != NULL);

    struct input in = input_of(out.data, size);
    struct ints ints;
    ints_take(&in, count, &ints);
    REQUIRE(!in.failed && input_left(&in) == 0);
    for (size_t i = 0; i < count; i++)
        REQUIRE(ints_get(&ints, i) == numbers[i]);
    buffer_free(&out);
    return size;
}

START_TEST(noisy_lines_of_every_width_come_back)
{
    struct dice dice = {1};
    for (unsigned round = 0; round < 20000; round++) {
        const uint64_t base = dice_next(&dice) >> dice_below(&dice, 64);
        const uint64_t step = round % 2 ? 0 : (uint64_t)unzigzag(base >> dice_below(&dice, 64));
        const uint64_t scale = round % 3 ? 1 : 1 + dice_below(&dice, 100000);
        const size_t count = dice_below(&dice, MAX_COUNT + 1);
        int64_t numbers[MAX_COUNT] = {0};
        for (size_t i = 0; i < count; i++)
            numbers[i] =
                (int64_t)(base + step * i + scale * (dice_next(&dice) & low_bits(round % 65)));
        round_trip(numbers, count);
    }
}
END_TEST

START_TEST(extremes_come_back_in_any_order)
{
    const int64_t extremes[] = {INT64_MIN, INT64_MIN + 1, -1, 0, 1, INT64_MAX - 1, INT64_MAX};
    const size_t kinds = COUNT_OF(extremes);
    for (size_t choice = 0; choice < kinds * kinds * kinds * kinds; choice++) {
        int64_t numbers[4];
        for (size_t i = 0, rest = choice; i < COUNT_OF(numbers); i++, rest /= kinds)
            numbers[i] = extremes[rest % kinds];
        for (size_t count = 1; count <= COUNT_OF(numbers); count++)
            round_trip(numbers, count);
    }
}
END_TEST

START_TEST(constants_and_regular_ticks_take_only_a_header)
{
    const int64_t steps[] = {0, 1000, -1000};
    int64_t numbers[MAX_COUNT];
    for (int64_t i = 0; i < MAX_COUNT; i++)
        numbers[i] = INT64_C(1700000000000) + i * steps[_i];
    ck_assert_uint_eq(round_trip(numbers, MAX_COUNT), _i == 0 ? 2 + 6 : 2 + 6 + 2);
}
END_TEST

START_TEST(a_common_factor_is_stored_once)
{
    int64_t minutes_ms[MAX_COUNT];
    for (int64_t i = 0; i < MAX_COUNT; i++)
        minutes_ms[i] = i * 7 % 16 * 60000;
    ck_assert_uint_eq(round_trip(minutes_ms, MAX_COUNT), 2 + 3 + MAX_COUNT * 4 / 8);
}
END_TEST

START_TEST(a_sequence_that_is_cut_short_fails)
{
    const int64_t numbers[] = {900000, -3000, 12000, 51000};
    struct buffer out = {0};
    ints_put(&out, numbers, COUNT_OF(numbers));
    const size_t size = out.size;
    buffer_put(&out, (uint8_t[INTS_OVERREAD_BYTES]){0}, INTS_OVERREAD_BYTES);
    REQUIRE(out.data != NULL);
    for (size_t kept = 1; kept < size; kept++) {
        struct input in = input_of(out.data, kept);
        struct ints ints;
        ints_take(&in, COUNT_OF(numbers), &ints);
        ck_assert(in.failed);
    }
    buffer_free(&out);
}
END_TEST

Suite *ints_suite(void)
{
    Suite *suite = suite_create("ints");
    TCase *tests = tcase_create("ints");
    tcase_add_test(tests, noisy_lines_of_every_width_come_back);
    tcase_add_test(tests, extremes_come_back_in_any_order);
    tcase_add_loop_test(tests, constants_and_regular_ticks_take_only_a_header, 0, 3);
    tcase_add_test(tests, a_common_factor_is_stored_once);
    tcase_add_test(tests, a_sequence_that_is_cut_short_fails);
    suite_add_tcase(suite, tests);
    return suite;
}
