/* sort_test.c - the radix sort, against qsort. */
#include "base/sort.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "suites.h"
#include "support/dice.h"
#include "support/fixture.h"

/* An item's number is a rank for breaking ties, above its first place. */
enum { MAX_COUNT = 5000, RANK_SHIFT = 32 };

static int by_rank(const void *context, const struct keyed *a, const struct keyed *b)
{
    (void)context;
    return COMPARE(a->number >> RANK_SHIFT, b->number >> RANK_SHIFT);
}

static int by_key_and_number(const void *a_item, const void *b_item)
{
    const struct keyed *a = a_item;
    const struct keyed *b = b_item;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->number, b->number);
}

static void check_sorts(size_t rank_count, keyed_order_fn order)
{
    static struct keyed items[MAX_COUNT], expected[MAX_COUNT], spare[MAX_COUNT];
    const size_t counts[] = {0, 1, 2, 24, 25, 257, MAX_COUNT};
    const uint64_t masks[] = {0,         1, 0x1ff, UINT64_C(3) << 62, UINT64_C(0x8001010101010101),
                              UINT64_MAX};
    struct dice dice = {1};
    for (size_t round = 0; round < COUNT_OF(counts) * COUNT_OF(masks); round++) {
        const size_t count = counts[round % COUNT_OF(counts)];
        for (size_t i = 0; i < count; i++) {
            items[i].key = dice_next(&dice) & masks[round / COUNT_OF(counts)];
            items[i].number = dice_below(&dice, rank_count) << RANK_SHIFT | i;
            expected[i] = items[i];
        }
        qsort(expected, count, sizeof *expected, by_key_and_number);
        sort_keyed(items, spare, count, order, NULL);
        for (size_t i = 0; i < count; i++)
            REQUIRE(by_key_and_number(&items[i], &expected[i]) == 0);
    }
}

START_TEST(equal_keys_keep_their_order)
{
    check_sorts(1, NULL);
}
END_TEST

START_TEST(equal_keys_go_by_the_callback_and_then_keep_their_order)
{
    check_sorts(7, by_rank);
}
END_TEST

Suite *sort_suite(void)
{
    Suite *suite = suite_create("sort");
    TCase *tests = tcase_create("sort");
    tcase_add_test(tests, equal_keys_keep_their_order);
    tcase_add_test(tests, equal_keys_go_by_the_callback_and_then_keep_their_order);
    suite_add_tcase(suite, tests);
    return suite;
}
