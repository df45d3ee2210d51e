/* tombstones_test.c - what each kind of delete covers, read in both directions. */
#include "suites.h"
#include "support/script.h"

static const char *const directions[] = {"asc", "desc"};

static void create_feed(const char *direction)
{
    RUN("create feed who int key, n int %s, note text", direction);
}

static void fill_feed(int first, int end, int step, const char *with)
{
    OK(widecol_batch_begin(fx.db));
    for (int n = first; n < end; n += step)
        RUN("insert feed 1 %d 'x' %s", n, with);
    OK(widecol_batch_commit(fx.db));
}

START_TEST(only_an_inserted_row_outlives_its_cells)
{
    create_feed("asc");
    RUN("insert feed 1 1 'inserted'");
    RUN("update feed 1 2 'updated'");
    RUN("update feed 1 3");
    RUN("update feed 1 4 _");
    EXPECT("feed", "1 1 'inserted'; 1 2 'updated'");
    RUN("update feed 1 1 null");
    RUN("update feed 1 2 null");
    while (fixture_next_stage())
        EXPECT("feed", "1 1 null");
}
END_TEST

START_TEST(delete_removes_only_older_cells)
{
    RUN("create pet id int key, coat text, age int");
    RUN("insert pet 1 'grey' 3 @10");
    RUN("update pet 1 _ 4 @30");
    RUN("delete pet 1 @20");
    while (fixture_next_stage())
        EXPECT("pet", "1 null 4");
    RUN("update pet 1 _ null @40");
    EXPECT("pet", "");
}
END_TEST

START_TEST(delete_covers_all_that_starts_with_its_key)
{
    RUN("create grid p int key, a int desc, b int asc");
    for (int i = 0; i < 18; i++)
        RUN("insert grid %d %d %d", i / 9, i / 3 % 3, i % 3);
    OK(widecol_flush(fx.db));
    RUN("delete grid 0");
    RUN("delete grid 1 1");
    RUN("delete grid 1 2 0");
    RUN("delete grid 1 0 > 0 < 2");
    RUN("insert grid 1 1 7");
    while (fixture_next_stage()) {
        EXPECT("grid", "1 2 1; 1 2 2; 1 1 7; 1 0 0; 1 0 2");
        EXPECT("grid key 1 order a asc select a, b", "0 2; 0 0; 1 7; 2 2; 2 1");
    }
}
END_TEST

START_TEST(overlapping_ranges_read_the_same_both_ways)
{
    create_feed(directions[_i % 2]);
    fill_feed(10, 71, 10, "");
    const char *const ranges[] = {"> 10 <= 30", ">= 25 < 40", "> 50"};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (_i >= 2)
            OK(widecol_flush(fx.db));
        RUN("delete feed 1 %s", ranges[i]);
    }
    while (fixture_next_stage()) {
        EXPECT("feed key 1 order n asc select n", "10; 40; 50");
        EXPECT("feed key 1 order n desc select n", "50; 40; 10");
        EXPECT("get feed 1 30", "");
    }
}
END_TEST

START_TEST(empty_range_deletes_nothing)
{
    create_feed(directions[_i]);
    fill_feed(1, 4, 1, "");
    RUN("delete feed 1 >= 3 <= 1");
    RUN("delete feed 1 > 2 <= 2");
    RUN("delete feed 1 >= 2 < 2");
    while (fixture_next_stage())
        EXPECT("feed key 1 order n asc select n", "1; 2; 3");
}
END_TEST

START_TEST(older_range_shows_again_beside_a_newer_one)
{
    create_feed("asc");
    RUN("delete feed 1 >= 0 <= 9 @10");
    RUN("delete feed 1 >= 3 <= 5 @30");
    fill_feed(2, 7, 1, "@20");
    fill_feed(7, 11, 1, "@5");
    while (fixture_next_stage())
        EXPECT("feed key 1 select n", "2; 6; 10");
}
END_TEST

START_TEST(slice_that_starts_inside_a_deleted_range_skips_it)
{
    create_feed(directions[_i]);
    fill_feed(0, 10000, 1, "@1");
    OK(widecol_flush(fx.db));
    RUN("delete feed 1 >= 1000 < 9000 @2");
    fill_feed(0, 5000, 1, "@3");
    while (fixture_next_stage()) {
        EXPECT("feed key 1 where n >= 5000 order n asc limit 1 select n", "9000");
        EXPECT("feed key 1 where n < 8000 order n desc limit 1 select n", "4999");
    }
}
END_TEST

START_TEST(long_run_of_dead_rows_is_read_in_bounded_pages)
{
    const int last = 300000;
    fixture_restart((struct fixture_config){.sync_interval_ms = 100});
    create_feed("asc");
    widecol_table *feed = fixture_table("feed");
    for (int n = 0; n < 2 * last; n++) {
        const widecol_value key[] = {widecol_int(1), widecol_int(n % last)};
        OK(n < last ? widecol_insert(feed, key, 2, NULL) : widecol_delete(feed, key, 2, NULL));
    }
    RUN("insert feed 1 %d", last);

    widecol_cursor *cursor;
    const widecol_value *rows;
    size_t count;
    OK(script_query(fx.db, NULL, "feed key 1", &cursor));
    OK(widecol_cursor_fetch(cursor, 10, &rows, &count));
    ck_assert_uint_eq(count, 0);
    while (count == 0)
        OK(widecol_cursor_fetch(cursor, 10, &rows, &count));
    ck_assert_uint_eq(count, 1);
    ck_assert_int_eq(rows[1].integer, last);
    widecol_cursor_close(cursor);
    while (fixture_next_stage())
        EXPECT("feed key 1 limit 1 select n", "300000");
}
END_TEST

/* This times out if each read rebuilds all of the ranges. */
START_TEST(reads_keep_up_with_many_small_range_deletes)
{
    const int end = 60000;
    fixture_restart((struct fixture_config){.sync_interval_ms = 100});
    create_feed("asc");
    fill_feed(0, end, 1, "");
    widecol_table *feed = fixture_table("feed");
    for (int n = 0; n < end; n += 3) {
        widecol_value key[] = {widecol_int(1), widecol_int(n + 1)};
        const widecol_value low = widecol_int(n);
        const widecol_value *row;
        OK(widecol_delete_range(feed, key, 1, &low, &key[1], 0, NULL));
        RETURNS(WIDECOL_DONE, widecol_get(feed, key, 2, &row));
        key[1].integer++;
        OK(widecol_get(feed, key, 2, &row));
    }
    while (fixture_next_stage())
        ck_assert_uint_eq(script_count("feed key 1 order n desc"), end / 3);
}
END_TEST

Suite *tombstones_suite(void)
{
    Suite *suite = suite_create("tombstones");
    TCase *tests = fixture_case(suite, "tombstones");
    tcase_add_test(tests, only_an_inserted_row_outlives_its_cells);
    tcase_add_test(tests, delete_removes_only_older_cells);
    tcase_add_test(tests, delete_covers_all_that_starts_with_its_key);
    tcase_add_loop_test(tests, overlapping_ranges_read_the_same_both_ways, 0, 4);
    tcase_add_loop_test(tests, empty_range_deletes_nothing, 0, 2);
    tcase_add_test(tests, older_range_shows_again_beside_a_newer_one);
    tcase_add_loop_test(tests, slice_that_starts_inside_a_deleted_range_skips_it, 0, 2);
    tcase_add_test(tests, long_run_of_dead_rows_is_read_in_bounded_pages);
    tcase_add_test(tests, reads_keep_up_with_many_small_range_deletes);
    return suite;
}
