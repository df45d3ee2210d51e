/* tree_test.c - the memtable's tree, against a sorted array. */
#include "engine/tree.h"

#include <pthread.h>

#include "suites.h"
#include "support/dice.h"
#include "support/fixture.h"

enum { COUNT = 20000 };
enum { ASCENDING, DESCENDING, SHUFFLED, ORDER_COUNT };

/* Item i is the number 2i + 1, so that even numbers lie between items. */
static int64_t items[COUNT];
static size_t arrival[COUNT];
static struct tree tree;
static struct arena arena;
static atomic_size_t inserted_count;

struct search {
    struct tree_key key;
    int64_t number;
};

static int compare(const struct tree_key *key, const void *item)
{
    return COMPARE(*(const int64_t *)item, ((const struct search *)key)->number);
}

/* Abbreviations tie over several leaves, so that both ways to compare are used. */
static struct search search_for(int64_t number)
{
    return (struct search){{(uint64_t)number / 100, compare}, number};
}

static void plan_arrival(int order)
{
    atomic_store(&tree.root, NULL);
    arena = (struct arena){0};
    atomic_store(&inserted_count, 0);
    struct dice dice = {1};
    for (size_t i = 0; i < COUNT; i++) {
        items[i] = 2 * (int64_t)i + 1;
        const size_t place = order == SHUFFLED ? dice_below(&dice, i + 1) : i;
        arrival[i] = arrival[place];
        arrival[place] = order == DESCENDING ? COUNT - 1 - i : i;
    }
}

/* An item's time is its place in the order of arrival. */
static void insert_until(size_t end)
{
    for (size_t i = atomic_load(&inserted_count); i < end; i++) {
        int64_t *item = &items[arrival[i]];
        const struct search search = search_for(*item);
        struct tree_cursor cursor;
        REQUIRE(tree_prepare(&tree, &search.key, (int64_t)i, &cursor) == NULL);
        REQUIRE(tree_insert(&tree, &cursor, search.key.abbreviation, item, (int64_t)i, &arena));
        atomic_store(&inserted_count, i + 1);
    }
}

static const int64_t *seek(int64_t number, bool reverse, struct tree_cursor *cursor)
{
    const struct search search = search_for(number);
    tree_seek(&tree, &search.key, reverse, cursor);
    return cursor->depth == 0 ? NULL : tree_item(cursor);
}

/* Wants items in order, among them arrivals `first` to before `end`. Returns how many came. */
static size_t walk(bool reverse, size_t first, size_t end)
{
    bool seen[COUNT] = {false};
    size_t count = 0;
    struct tree_cursor cursor;
    (void)seek(reverse ? 2 * COUNT : 0, reverse, &cursor);
    for (const int64_t *last = NULL; cursor.depth > 0; count++) {
        const int64_t *item = tree_item(&cursor);
        REQUIRE(last == NULL || (reverse ? *item < *last : *item > *last));
        seen[*item / 2] = true;
        last = item;
        tree_step_since(&cursor, reverse, (int64_t)first);
    }
    for (size_t i = first; i < end; i++)
        REQUIRE(seen[arrival[i]]);
    return count;
}

START_TEST(walks_give_every_item_in_order_at_any_size)
{
    plan_arrival(_i);
    for (size_t size = 0; size <= COUNT; size += size < 300 ? 1 : 1970) {
        insert_until(size);
        REQUIRE(walk(false, 0, size) == size);
        REQUIRE(walk(true, 0, size) == size);
    }
    arena_free(&arena);
}
END_TEST

START_TEST(seeks_find_both_neighbours)
{
    plan_arrival(_i);
    insert_until(COUNT);
    struct tree_cursor cursor;
    for (int64_t i = 0; i <= COUNT; i++) {
        REQUIRE(seek(2 * i, false, &cursor) == (i == COUNT ? NULL : &items[i]));
        REQUIRE(seek(2 * i, true, &cursor) == (i == 0 ? NULL : &items[i - 1]));
    }
    arena_free(&arena);
}
END_TEST

START_TEST(an_equal_item_is_found_and_replaced)
{
    static int64_t copies[COUNT];
    plan_arrival(_i);
    insert_until(COUNT);
    struct tree_cursor cursor;
    for (size_t i = 0; i < COUNT; i++) {
        const struct search search = search_for(copies[i] = items[i]);
        REQUIRE(tree_prepare(&tree, &search.key, 0, &cursor) == &items[i]);
        tree_replace(&cursor, &copies[i]);
    }
    for (int64_t i = 0; i < COUNT; i++)
        REQUIRE(seek(2 * i, false, &cursor) == &copies[i]);
    arena_free(&arena);
}
END_TEST

START_TEST(a_walk_since_a_time_passes_over_old_items_only)
{
    plan_arrival(_i);
    insert_until(COUNT);
    ck_assert_uint_lt(walk(false, COUNT - 20, COUNT), COUNT / 10);
    ck_assert_uint_lt(walk(true, COUNT - 20, COUNT), COUNT / 10);
    arena_free(&arena);
}
END_TEST

static atomic_size_t walk_count;

static void *keep_walking(void *unused)
{
    for (size_t known = 0; known < COUNT;) {
        known = atomic_load(&inserted_count);
        (void)walk(atomic_fetch_add(&walk_count, 1) % 2, 0, known);
    }
    return unused;
}

START_TEST(a_reader_during_inserts_misses_no_earlier_item)
{
    plan_arrival(_i);
    pthread_t reader;
    ck_assert_int_eq(pthread_create(&reader, NULL, keep_walking, NULL), 0);
    for (size_t size = 500; size <= COUNT; size += 500) {
        /* Each burst of inserts starts with a walk. */
        for (const size_t walks = atomic_load(&walk_count); atomic_load(&walk_count) == walks;)
            sched_yield();
        insert_until(size);
    }
    ck_assert_int_eq(pthread_join(reader, NULL), 0);
    arena_free(&arena);
}
END_TEST

Suite *tree_suite(void)
{
    Suite *suite = suite_create("tree");
    TCase *tests = tcase_create("tree");
    tcase_add_loop_test(tests, walks_give_every_item_in_order_at_any_size, 0, ORDER_COUNT);
    tcase_add_loop_test(tests, seeks_find_both_neighbours, 0, ORDER_COUNT);
    tcase_add_loop_test(tests, an_equal_item_is_found_and_replaced, 0, ORDER_COUNT);
    tcase_add_loop_test(tests, a_walk_since_a_time_passes_over_old_items_only, 0, ORDER_COUNT);
    tcase_add_loop_test(tests, a_reader_during_inserts_misses_no_earlier_item, 0, ORDER_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
