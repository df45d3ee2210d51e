/* queries_test.c - gets, slices, filters, and the lifetimes of queries and cursors. */
#include <stdio.h>
#include <stdlib.h>

#include "suites.h"
#include "support/script.h"

/* Two partitions of nine rows, with v = 10a + b. */
static widecol_table *make_grid(void)
{
    RUN("create grid p int key, a int asc, b int desc, v int");
    OK(widecol_batch_begin(fx.db));
    for (int i = 0; i < 18; i++) {
        int a = 1 + (i / 3 % 3);
        int b = 1 + (i % 3);
        RUN("insert grid %d %d %d %d", 1 + (i / 9), a, b, (10 * a) + b);
    }
    OK(widecol_batch_commit(fx.db));
    return fixture_table("grid");
}

static void expect_rest(widecol_cursor *cursor, const char *rows)
{
    char *actual = script_drain(cursor, 0);
    ck_assert_str_eq(actual, rows);
    free(actual);
}

START_TEST(slices_follow_a_mixed_clustering_order)
{
    make_grid();
    while (fixture_next_stage()) {
        EXPECT("grid key 1 select v", "13; 12; 11; 23; 22; 21; 33; 32; 31");
        EXPECT("grid key 1 order a desc limit 4 select v", "31; 32; 33; 21");
        EXPECT("grid key 1 where a > 1 where a < 3 select v", "23; 22; 21");
        EXPECT("grid key 1 2 where b >= 2 select v", "23; 22");
        EXPECT("grid key 1 2 where b <= 2 order b asc select v", "21; 22");
        EXPECT("grid where p = 2 where a = 3 order b asc limit 2 select p, v", "2 31; 2 32");
        EXPECT("grid key 1 2 3", "1 2 3 23");
        EXPECT("grid key 1 where a > 2 where a < 2", "");
        EXPECT("grid key 1 where a >= 1 where a > 2 select v", "33; 32; 31");
        EXPECT("grid key 7", "");
    }
}
END_TEST

START_TEST(filters_apply_before_the_limit)
{
    make_grid();
    while (fixture_next_stage()) {
        EXPECT("grid key 1 where b = 2 select v", "12; 22; 32");
        EXPECT("grid where v > 31 limit 3 select p, v", "1 33; 1 32; 2 33");
        EXPECT("grid where p != 1 where a != 1 where v < 23 select p, v", "2 22; 2 21");
    }
}
END_TEST

START_TEST(paging_backwards_neither_repeats_nor_skips)
{
    RUN("create feed who int key, n int asc");
    for (int part = 0; part < 3; part++) {
        OK(widecol_flush(fx.db));
        OK(widecol_batch_begin(fx.db));
        for (int n = part; n < 300; n += 3)
            RUN("insert feed 1 %d", n);
        OK(widecol_batch_commit(fx.db));
    }
    while (fixture_next_stage()) {
        for (int n = 300; n > 0; n--) {
            char query[80];
            char row[16];
            snprintf(query, sizeof query, "feed key 1 where n < %d order n desc limit 1", n);
            snprintf(row, sizeof row, "1 %d", n - 1);
            EXPECT(query, row);
        }
    }
}
END_TEST

START_TEST(row_of_a_get_can_be_the_next_key)
{
    RUN("create link name text key, next text");
    RUN("insert link 'first' 'second'");
    RUN("insert link 'second' 'third'");
    while (fixture_next_stage()) {
        widecol_table *link = fixture_table("link");
        const widecol_value first = widecol_text("first");
        const widecol_value *row;
        OK(widecol_get(link, &first, 1, &row));
        OK(widecol_get(link, &row[1], 1, &row));
        REQUIRE(row[0].size == 6 && memcmp(row[0].text, "second", 6) == 0);
        RETURNS(WIDECOL_DONE, widecol_get(link, &row[1], 1, &row));
        ck_assert_ptr_null(row);
    }
}
END_TEST

START_TEST(query_runs_for_one_key_after_another)
{
    widecol_query *query;
    OK(widecol_query_new(make_grid(), &query));
    OK(widecol_query_select(query, "v", WIDECOL_SELECT_VALUE));
    widecol_cursor *cursors[2];
    for (int i = 0; i < 2; i++) {
        const widecol_value key[] = {widecol_int(1), widecol_int(1 + i)};
        OK(widecol_query_key(query, key, 2));
        OK(widecol_query_run(query, NULL, &cursors[i]));
    }
    widecol_query_free(query);
    expect_rest(cursors[1], "23; 22; 21");
    expect_rest(cursors[0], "13; 12; 11");
}
END_TEST

START_TEST(query_copies_its_arguments_and_outlives_its_table)
{
    RUN("create pet name text key, coat text");
    RUN("insert pet 'Ada' 'tan'");
    char name[] = "Ada";
    char coat[] = "tan";
    const widecol_value values[] = {widecol_text(name), widecol_text(coat)};
    widecol_table *pet = fixture_table("pet");
    widecol_query *query;
    OK(widecol_query_new(pet, &query));
    OK(widecol_query_key(query, &values[0], 1));
    OK(widecol_query_where(query, "coat", WIDECOL_EQ, &values[1]));
    name[0] = coat[0] = '?';
    widecol_table_close(pet);
    widecol_cursor *cursor;
    OK(widecol_query_run(query, NULL, &cursor));
    widecol_query_reset(query);
    OK(widecol_query_where(query, "coat", WIDECOL_EQ, &values[1]));
    expect_rest(cursor, "'Ada' 'tan'");
}
END_TEST

START_TEST(failed_query_stays_failed_until_it_is_reset)
{
    widecol_query *query;
    widecol_cursor *cursor;
    OK(widecol_query_new(make_grid(), &query));
    FAILS(WIDECOL_NOT_FOUND, "colour", widecol_query_select(query, "colour", WIDECOL_SELECT_VALUE));
    FAILS(WIDECOL_NOT_FOUND, "colour", widecol_query_run(query, NULL, &cursor));
    ck_assert_ptr_null(cursor);
    widecol_query_reset(query);
    OK(widecol_query_limit(query, 1));
    OK(widecol_query_run(query, NULL, &cursor));
    expect_rest(cursor, "1 1 3 13");
}
END_TEST

START_TEST(malformed_queries_are_refused)
{
    widecol_query *query;
    OK(widecol_query_new(make_grid(), &query));
    EXPECT("get grid 1 1", "WIDECOL_INVALID");
    EXPECT("grid key null", "WIDECOL_INVALID");
    EXPECT("grid where v = null", "WIDECOL_INVALID");
    EXPECT("grid where v = 'text'", "WIDECOL_INVALID");
    EXPECT("grid where colour = 1", "WIDECOL_NOT_FOUND");
    EXPECT("grid select writetime a", "WIDECOL_INVALID");
    EXPECT("grid order a asc", "WIDECOL_INVALID");
    EXPECT("grid key 1 order b asc", "WIDECOL_INVALID");
    EXPECT("grid where v > 0 order v asc", "WIDECOL_INVALID");

    const widecol_value one = widecol_int(1);
    FAILS(WIDECOL_INVALID, "", widecol_query_where(query, "v", 99, &one));
    widecol_query_reset(query);
    FAILS(WIDECOL_INVALID, "", widecol_query_select(query, "v", 99));
    widecol_query_reset(query);
    FAILS(WIDECOL_INVALID, "", widecol_query_select(query, "v", WIDECOL_SELECT_TOKEN));
    widecol_query_reset(query);
    FAILS(WIDECOL_INVALID, "", widecol_query_order_by(query, "a", 99));
}
END_TEST

START_TEST(interrupt_cancels_only_the_connections_open_cursors)
{
    make_grid();
    widecol_db *other = fixture_connect();
    widecol_cursor *cancelled;
    widecol_cursor *spared;
    OK(script_query(fx.db, NULL, "grid", &cancelled));
    OK_ON(other, script_query(other, NULL, "grid key 1 1 select v", &spared));
    widecol_interrupt(fx.db);
    const widecol_value *row;
    FAILS(WIDECOL_CANCELLED, "", widecol_cursor_next(cancelled, &row));
    EXPECT("grid key 1 1 1", "1 1 1 11");
    EXPECT("get grid 1 1 1", "1 1 1 11");
    expect_rest(cancelled, "WIDECOL_CANCELLED");
    expect_rest(spared, "13; 12; 11");
    OK(widecol_close(other));
}
END_TEST

Suite *queries_suite(void)
{
    Suite *suite = suite_create("queries");
    TCase *tests = fixture_case(suite, "queries");
    tcase_add_test(tests, slices_follow_a_mixed_clustering_order);
    tcase_add_test(tests, filters_apply_before_the_limit);
    tcase_add_test(tests, paging_backwards_neither_repeats_nor_skips);
    tcase_add_test(tests, row_of_a_get_can_be_the_next_key);
    tcase_add_test(tests, query_runs_for_one_key_after_another);
    tcase_add_test(tests, query_copies_its_arguments_and_outlives_its_table);
    tcase_add_test(tests, failed_query_stays_failed_until_it_is_reset);
    tcase_add_test(tests, malformed_queries_are_refused);
    tcase_add_test(tests, interrupt_cancels_only_the_connections_open_cursors);
    return suite;
}
