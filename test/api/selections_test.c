/* selections_test.c - several partitions and slices, tuple bounds, filters and limits. */
#include "suites.h"
#include "support/script.h"

/* Partitions 0, 1 and 2, which is 1, 0, 2 in token order, of nine rows with v = 10a + b. */
static void create_grid(void)
{
    RUN("create grid p int key, a int asc, b int desc, v int");
    OK(widecol_batch_begin(fx.db));
    for (int i = 0; i < 27; i++) {
        int a = 1 + (i / 3 % 3);
        int b = 1 + (i % 3);
        RUN("insert grid %d %d %d %d", i / 9, a, b, (10 * a) + b);
    }
    OK(widecol_batch_commit(fx.db));
}

START_TEST(named_partitions_come_once_each_in_the_order_of_their_values)
{
    create_grid();
    while (fixture_next_stage()) {
        EXPECT("grid where p in [2 0 7 1 0] where v = 11 select p", "0; 1; 2");
        EXPECT("grid where p in [1 0] where a = 2 order b asc limit 4 select p, v",
               "0 21; 0 22; 0 23; 1 21");
        EXPECT("grid where p in [0 1] where p in [1 2] where v = 11 select p", "1");
        EXPECT("grid where p in []", "");
    }
}
END_TEST

START_TEST(choices_of_a_composite_partition_key_multiply)
{
    RUN("create t site text key, day int key");
    RUN("batch insert t 'b' -1; insert t 'b' 2; insert t 'aa' -1; insert t 'aa' 2; insert t 'aa' "
        "3");
    while (fixture_next_stage()) {
        EXPECT("t where site in ['b' 'aa'] where day in [2 -1]", "'aa' -1; 'aa' 2; 'b' -1; 'b' 2");
        EXPECT("t where tuple site in [['b' 2] ['aa' 3] ['c' 1]]", "'aa' 3; 'b' 2");
        EXPECT("t where day in [3]", "'aa' 3");
    }
}
END_TEST

START_TEST(slices_come_in_clustering_order)
{
    create_grid();
    while (fixture_next_stage()) {
        EXPECT("grid key 1 where a in [3 1 3] where b >= 2 select v", "13; 12; 33; 32");
        EXPECT("grid key 1 where a in [3 1] where b in [1 3] order a desc select v",
               "31; 33; 11; 13");
        EXPECT("grid key 1 where a in [1 2 3] where a > 1 where b != 2 select v", "23; 21; 33; 31");
        EXPECT("grid key 1 where b in [1] select v", "11; 21; 31");
        EXPECT("grid key 1 where a in []", "");
    }
}
END_TEST

START_TEST(tuples_compare_by_value_over_a_mixed_order)
{
    create_grid();
    while (fixture_next_stage()) {
        EXPECT("grid key 1 where tuple a > [2 2] select v", "23; 33; 32; 31");
        EXPECT("grid key 1 where tuple a <= [2 2] select v", "13; 12; 11; 22; 21");
        EXPECT("grid key 1 where tuple a >= [1 3] where tuple a < [3 2] order a desc select v",
               "31; 21; 22; 23; 13");
        EXPECT("grid key 1 where tuple a > [2 1] where tuple a < [2 3] select v", "22");
        EXPECT("grid key 1 where tuple a > [2] select v", "33; 32; 31");
        EXPECT("grid key 1 2 where tuple b < [3] select v", "22; 21");
        EXPECT("grid key 1 where tuple a = [2 1] select v", "21");
        EXPECT("grid key 1 where tuple a != [1 2] limit 3 select v", "13; 11; 23");
        EXPECT("grid key 1 where tuple a in [[3 1] [1 1] [1 2]] select v", "12; 11; 31");
        EXPECT("grid where tuple a > [3 2] select p, v", "1 33; 0 33; 2 33");
    }
}
END_TEST

START_TEST(filters_look_inside_collections_and_skip_nulls)
{
    RUN(_i == 0 ? "create t id int key, n int, l list<int>, s set<int>, m map<text, int>"
                : "create t id int key, n int, l frozen<list<int>>, s frozen<set<int>>, m "
                  "frozen<map<text, int>>");
    RUN("batch insert t 1 5 [1 2] [1 2] {'a' 1}; insert t 2 6 [2] [3] {'a' 2 'b' 1}; insert t 3");
    while (fixture_next_stage()) {
        EXPECT("t where n in [6 7] select id", "2");
        EXPECT("t where n != 6 select id", "1");
        EXPECT("t where l contains 2 where l contains 1 select id", "1");
        EXPECT("t where s contains 3 select id", "2");
        EXPECT("t where m contains 1 select id", "1; 2");
        EXPECT("t where m contains key 'b' select id", "2");
        EXPECT("t where m['a'] > 1 select id", "2");
        EXPECT("t where m['b'] != 5 select id", "2");
        EXPECT("t where l[0] in [2] select id", "2");
        EXPECT("t where s = [2 1] select id", "1");
        EXPECT("t where l > [1 2] select id", "2");
    }
}
END_TEST

START_TEST(partition_limit_counts_rows_that_pass)
{
    create_grid();
    while (fixture_next_stage()) {
        EXPECT("grid per-partition 2 select p, v", "1 13; 1 12; 0 13; 0 12; 2 13; 2 12");
        EXPECT("grid where b = 1 per-partition 2 limit 5 select p, v",
               "1 11; 1 21; 0 11; 0 21; 2 11");
        EXPECT("grid where p in [2 0] order a desc per-partition 1 select p, v", "0 31; 2 31");
    }
}
END_TEST

START_TEST(distinct_gives_each_live_partition_once)
{
    RUN("create t p int key, c int asc, v int, s int static");
    RUN("batch insert t 1 1 0 7; insert t 1 2; insert t 0 1; insert t 2 _ _ 8; insert t 4 1 ttl 1; "
        "insert t 3 1; insert t 5 1; insert t 5 2");
    OK(widecol_flush(fx.db));
    RUN("batch delete t 3 1; delete t 5 1");
    fixture_advance(1);
    while (fixture_next_stage()) {
        EXPECT("t distinct", "5 null; 1 7; 0 null; 2 8");
        EXPECT("t distinct limit 3 select p", "5; 1; 0");
        EXPECT("t distinct where s > 7 select p", "2");
        EXPECT("t distinct where p in [3 1 0] select s", "null; 7");
    }
    EXPECT("t distinct select c", "WIDECOL_INVALID");
    EXPECT("t select v distinct", "WIDECOL_INVALID");
    EXPECT("t distinct where c = 1", "WIDECOL_INVALID");
}
END_TEST

/* Asks for `first_count` values of one column, and 256 of the next. */
static int run_choices(const char *query, const char *first, const char *second, size_t first_count,
                       widecol_cursor **cursor)
{
    widecol_value items[257];
    for (size_t i = 0; i < COUNT_OF(items); i++)
        items[i] = widecol_int((int64_t)i);
    const widecol_value lists[] = {widecol_list(items, first_count), widecol_list(items, 256)};
    widecol_query *built = script_build(fx.db, query);
    widecol_query_where(built, first, WIDECOL_IN, &lists[0]);
    widecol_query_where(built, second, WIDECOL_IN, &lists[1]);
    return widecol_query_run(built, NULL, cursor);
}

START_TEST(choices_may_reach_their_limit)
{
    const size_t most = WIDECOL_MAX_CHOICES / 256;
    RUN("create t p int key, q int key, a int asc, b int asc");
    RUN("batch insert t 255 255 255 255; insert t 255 255 256 0; insert t 256 0 0 0");
    widecol_cursor *cursor;
    OK(run_choices("t select p, a", "p", "q", most, &cursor));
    EXPECT_TEXT(script_drain(cursor, 0), "255 255; 255 256");
    OK(run_choices("t key 255 255 select a, b", "a", "b", most, &cursor));
    EXPECT_TEXT(script_drain(cursor, 0), "255 255");
    FAILS(WIDECOL_TOO_BIG, "", run_choices("t", "p", "q", most + 1, &cursor));
    FAILS(WIDECOL_TOO_BIG, "", run_choices("t key 255 255", "a", "b", most + 1, &cursor));
}
END_TEST

START_TEST(malformed_conditions_are_refused)
{
    create_grid();
    EXPECT("grid where p in 1", "WIDECOL_INVALID");
    EXPECT("grid where p in [1 null]", "WIDECOL_INVALID");
    EXPECT("grid where v in ['a']", "WIDECOL_INVALID");
    EXPECT("grid where v contains 1", "WIDECOL_INVALID");
    EXPECT("grid where v contains key 1", "WIDECOL_INVALID");
    EXPECT("grid where v[0] = 1", "WIDECOL_INVALID");
    EXPECT("grid select v[0]", "WIDECOL_INVALID");
    EXPECT("grid where tuple a > [1 2 3]", "WIDECOL_INVALID");
    EXPECT("grid where tuple a > []", "WIDECOL_INVALID");
    EXPECT("grid where tuple a > [1 null]", "WIDECOL_INVALID");
    EXPECT("grid where tuple p = [1 2]", "WIDECOL_INVALID");
    EXPECT("grid where tuple v = [1]", "WIDECOL_INVALID");
    EXPECT("grid where tuple a in [[1] [1 2]]", "WIDECOL_INVALID");
    EXPECT("grid where p in [0 1] order b asc", "WIDECOL_INVALID");
}
END_TEST

START_TEST(choices_of_partition_and_of_clustering_multiply)
{
    RUN("create plane x int key, y int asc");
    RUN("insert plane 255 255");
    widecol_value numbers[257];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = widecol_int((int64_t)i);
    for (size_t count = 256; count <= 257; count++) {
        const widecol_value xs = widecol_list(numbers, 256), ys = widecol_list(numbers, count);
        widecol_query *query = script_build(fx.db, "plane");
        OK(widecol_query_where(query, "x", WIDECOL_IN, &xs));
        OK(widecol_query_where(query, "y", WIDECOL_IN, &ys));
        widecol_cursor *cursor;
        if (256 * count > WIDECOL_MAX_CHOICES) {
            FAILS(WIDECOL_TOO_BIG, "65792 choices", widecol_query_run(query, NULL, &cursor));
        } else {
            OK(widecol_query_run(query, NULL, &cursor));
            EXPECT_TEXT(script_drain(cursor, 0), "255 255");
        }
        widecol_query_free(query);
    }
}
END_TEST

Suite *selections_suite(void)
{
    Suite *suite = suite_create("selections");
    TCase *tests = fixture_case(suite, "selections");
    tcase_add_test(tests, named_partitions_come_once_each_in_the_order_of_their_values);
    tcase_add_test(tests, choices_of_a_composite_partition_key_multiply);
    tcase_add_test(tests, slices_come_in_clustering_order);
    tcase_add_test(tests, tuples_compare_by_value_over_a_mixed_order);
    tcase_add_loop_test(tests, filters_look_inside_collections_and_skip_nulls, 0, 2);
    tcase_add_test(tests, partition_limit_counts_rows_that_pass);
    tcase_add_test(tests, distinct_gives_each_live_partition_once);
    tcase_add_test(tests, choices_may_reach_their_limit);
    tcase_add_test(tests, malformed_conditions_are_refused);
    tcase_add_test(tests, choices_of_partition_and_of_clustering_multiply);
    return suite;
}
