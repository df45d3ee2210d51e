/* paging_test.c - paging states resume a query, and nothing else.
 * EXPECT() reads in pages too, so the other suites also check where pages meet. */
#include "suites.h"
#include "support/bulk.h"
#include "support/script.h"

static void create_feed(void)
{
    RUN("create feed who int key, n int asc, title text static");
    for (int n = 10; n <= 70; n += 10)
        RUN("insert feed 1 %d 'news'", n);
}

static int resume(const char *query, const void *state, size_t size, widecol_cursor **cursor)
{
    widecol_query *built = script_build(fx.db, query);
    widecol_query_resume(built, state, size);
    return widecol_query_run(built, NULL, cursor);
}

START_TEST(static_value_is_on_every_page_and_does_not_use_up_the_limit)
{
    create_feed();
    RUN("insert feed 0 _ 'bare'");
    RUN("insert feed 2 5 'last'");
    while (fixture_next_stage()) {
        EXPECT("feed key 1 order n desc limit 2", "1 70 'news'; 1 60 'news'");
        EXPECT("feed key 1 order n desc select n", "70; 60; 50; 40; 30; 20; 10");
        EXPECT("feed select who, n", "1 10; 1 20; 1 30; 1 40; 1 50; 1 60; 1 70; 0 null; 2 5");
        EXPECT("feed per-partition 2", "1 10 'news'; 1 20 'news'; 0 null 'bare'; 2 5 'last'");
    }
}
END_TEST

START_TEST(pages_skip_overlapping_deleted_ranges_both_ways)
{
    create_feed();
    RUN("delete feed 1 > 10 <= 30");
    OK(widecol_flush(fx.db));
    RUN("delete feed 1 >= 25 < 40");
    RUN("delete feed 1 > 50");
    while (fixture_next_stage()) {
        EXPECT("feed key 1 select n", "10; 40; 50");
        EXPECT("feed key 1 order n desc select n", "50; 40; 10");
    }
}
END_TEST

START_TEST(keys_resume_in_the_order_of_their_type)
{
    RUN("create item p int key, price decimal asc");
    RUN("batch insert item 1 [700 0]; insert item 1 [9 0]; insert item 1 [80 0]");
    RUN("create raw p int key, c blob asc");
    RUN("batch insert raw 1 0xff; insert raw 1 0x; insert raw 1 0x0000; insert raw 1 0x00; insert "
        "raw 1 0xd0");
    while (fixture_next_stage()) {
        EXPECT("item key 1 where price > [800 1] select price", "[700 0]");
        EXPECT("item select price", "[9 0]; [80 0]; [700 0]");
        EXPECT("raw select c", "0x; 0x00; 0x0000; 0xd0; 0xff");
    }
    struct bookmark bookmark = {0};
    EXPECT_TEXT(script_page("item select price", 2, &bookmark), "[9 0]; [80 0]");
    RUN("batch delete item 1 [80 0]; insert item 1 [800 1]");
    EXPECT_TEXT(script_page("item select price", 2, &bookmark), "[700 0]");
}
END_TEST

START_TEST(state_survives_a_reopen_and_sees_later_writes)
{
    create_feed();
    const char *query = "feed key 1 limit 5 select n";
    struct bookmark bookmark = {0};
    EXPECT_TEXT(script_page(query, 2, &bookmark), "10; 20");
    RUN("batch delete feed 1 >= 20 <= 30; insert feed 1 15; insert feed 1 25");
    while (fixture_next_stage()) {
        struct bookmark copy = bookmark;
        EXPECT_TEXT(script_page(query, 100, &copy), "25; 40; 50");
    }
}
END_TEST

START_TEST(state_is_given_before_the_first_row_and_after_a_fetch)
{
    create_feed();
    widecol_cursor *cursor;
    struct bookmark start;
    struct bookmark middle;
    const widecol_value *rows;
    size_t count;
    OK(script_query(fx.db, NULL, "feed select n", &cursor));
    script_mark(cursor, &start);
    OK(widecol_cursor_fetch(cursor, 3, &rows, &count));
    ck_assert_uint_eq(count, 3);
    script_mark(cursor, &middle);
    EXPECT_TEXT(script_page("feed select n", 2, &start), "10; 20");
    EXPECT_TEXT(script_page("feed select n", 2, &middle), "40; 50");
    EXPECT_TEXT(script_drain(cursor, 0), "40; 50; 60; 70");
}
END_TEST

START_TEST(empty_state_starts_again)
{
    create_feed();
    struct bookmark bookmark = {0};
    EXPECT_TEXT(script_page("feed select n", 2, &bookmark), "10; 20");
    widecol_query *query = script_build(fx.db, "feed select n");
    widecol_cursor *cursor;
    OK(widecol_query_page_size(query, 1));
    OK(widecol_query_resume(query, bookmark.bytes, bookmark.size));
    memset(bookmark.bytes, 0, bookmark.size);
    for (int run = 0; run < 2; run++) {
        OK(widecol_query_run(query, NULL, &cursor));
        EXPECT_TEXT(script_drain(cursor, 0), "30");
    }
    OK(widecol_query_resume(query, NULL, 0));
    OK(widecol_query_run(query, NULL, &cursor));
    EXPECT_TEXT(script_drain(cursor, 0), "10");
    FAILS(WIDECOL_INVALID, "", widecol_query_page_size(query, 0));
}
END_TEST

START_TEST(damaged_state_is_refused)
{
    create_feed();
    struct bookmark state = {0};
    EXPECT_TEXT(script_page("feed", 1, &state), "1 10 'news'");
    widecol_cursor *cursor;
    for (size_t i = 0; i < state.size; i++) {
        for (int bit = 0; bit < 8; bit++) {
            state.bytes[i] ^= (uint8_t)(1U << bit);
            FAILS(WIDECOL_INVALID, "paging", resume("feed", state.bytes, state.size, &cursor));
            state.bytes[i] ^= (uint8_t)(1U << bit);
        }
        size_t wrong_size = i > 0 ? i : state.size + 1;
        FAILS(WIDECOL_INVALID, "paging", resume("feed", state.bytes, wrong_size, &cursor));
    }
    EXPECT_TEXT(script_page("feed", 1, &state), "1 20 'news'");
}
END_TEST

START_TEST(state_of_another_query_is_refused)
{
    static const char *const others[] = {"twin key 1 where n > 0",
                                         "feed key 2 where n > 0",
                                         "feed key 1",
                                         "feed key 1 where n > 1",
                                         "feed key 1 where n >= 0",
                                         "feed key 1 where n > 0 order n desc",
                                         "feed key 1 where n > 0 limit 9",
                                         "feed key 1 where n > 0 per-partition 9",
                                         "feed key 1 where n > 0 select n",
                                         "feed key 1 where n > 0 tokens 0 5",
                                         "feed key 1 where n > 0 where title = 'news'"};
    create_feed();
    RUN("create twin who int key, n int asc, title text static");
    struct bookmark state = {0};
    EXPECT_TEXT(script_page("feed key 1 where n > 0", 1, &state), "1 10 'news'");
    widecol_cursor *cursor;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        FAILS(WIDECOL_INVALID, "paging", resume(others[i], state.bytes, state.size, &cursor));
}
END_TEST

START_TEST(pages_follow_indexes_and_views_through_ties)
{
    RUN("create pet home int key, id int asc, age int");
    RUN("index pet by_age age");
    RUN("view pet ages age key, id desc, home asc");
    for (int i = 0; i < 6; i++) {
        RUN("insert pet %d %d %d", i / 2, i, i % 3 == 0 ? 2 : 1);
        if (i == 2)
            OK(widecol_flush(fx.db));
    }
    while (fixture_next_stage()) {
        EXPECT("pet where age > 0 select id", "2; 3; 0; 1; 4; 5");
        EXPECT("pet where age > 0 order age asc select id", "2; 1; 4; 5; 3; 0");
        EXPECT("pet where age > 0 order age desc limit 5 select id", "0; 3; 5; 4; 1");
        EXPECT("ages select id", "5; 4; 2; 1; 3; 0");
        EXPECT("ages key 1 order id asc select id", "1; 2; 4; 5");
    }
}
END_TEST

/* Each run does one fetch, as a server with a deadline would. */
START_TEST(resuming_makes_progress_through_dead_rows)
{
    enum { DEAD_ROWS = 60000 };
    fixture_restart((struct fixture_config){.sync_interval_ms = 100});
    RUN("create queue p int key, n int asc");
    widecol_table *queue = fixture_table("queue");
    for (int n = 0; n <= DEAD_ROWS; n++) {
        const widecol_value key[] = {widecol_int(1), widecol_int(n)};
        OK(n < DEAD_ROWS ? widecol_delete(queue, key, 2, NULL)
                         : widecol_insert(queue, key, 2, NULL));
    }
    if (_i == 1)
        OK(widecol_flush(fx.db));
    struct bookmark state = {0};
    int run_count = 0;
    for (size_t count = 0; count == 0; run_count++) {
        REQUIRE(!state.ended && run_count < DEAD_ROWS / 10);
        widecol_cursor *cursor;
        const widecol_value *rows;
        OK(resume("queue key 1 limit 1", state.bytes, state.size, &cursor));
        OK(widecol_cursor_fetch(cursor, 10, &rows, &count));
        REQUIRE(count == 0 || rows[1].integer == DEAD_ROWS);
        script_mark(cursor, &state);
        widecol_cursor_close(cursor);
    }
    ck_assert_int_gt(run_count, 1);
}
END_TEST

START_TEST(evicted_cursor_resumes_where_it_stopped)
{
    enum { ROW_COUNT = 2000 };
    fixture_restart(
        (struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES, .sync_interval_ms = 100});
    bulk_create("bulk", "");
    bulk_write(fx.db, "bulk", 0, ROW_COUNT, 0);
    const char *query = "bulk key 0 select n";
    widecol_cursor *cursor;
    const widecol_value *row;
    OK(script_query(fx.db, NULL, query, &cursor));
    OK(widecol_cursor_next(cursor, &row));
    for (int version = 1; version < 40; version++) {
        widecol_snapshot *held;
        bulk_write(fx.db, "bulk", 0, ROW_COUNT, version);
        OK(widecol_snapshot_open(fx.db, &held));
    }
    int64_t next = BULK_PARTITIONS;
    int status;
    for (; (status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK; next += BULK_PARTITIONS)
        REQUIRE(row[0].integer == next);
    RETURNS(WIDECOL_EVICTED, status);
    struct bookmark state;
    script_mark(cursor, &state);
    OK(resume(query, state.bytes, state.size, &cursor));
    for (; next < ROW_COUNT; next += BULK_PARTITIONS) {
        OK(widecol_cursor_next(cursor, &row));
        REQUIRE(row[0].integer == next);
    }
    RETURNS(WIDECOL_DONE, widecol_cursor_next(cursor, &row));
}
END_TEST

Suite *paging_suite(void)
{
    Suite *suite = suite_create("paging");
    TCase *tests = fixture_case(suite, "paging");
    tcase_add_test(tests, static_value_is_on_every_page_and_does_not_use_up_the_limit);
    tcase_add_test(tests, pages_skip_overlapping_deleted_ranges_both_ways);
    tcase_add_test(tests, keys_resume_in_the_order_of_their_type);
    tcase_add_test(tests, state_survives_a_reopen_and_sees_later_writes);
    tcase_add_test(tests, state_is_given_before_the_first_row_and_after_a_fetch);
    tcase_add_test(tests, empty_state_starts_again);
    tcase_add_test(tests, damaged_state_is_refused);
    tcase_add_test(tests, state_of_another_query_is_refused);
    tcase_add_test(tests, pages_follow_indexes_and_views_through_ties);
    tcase_add_loop_test(tests, resuming_makes_progress_through_dead_rows, 0, 2);
    tcase_add_test(tests, evicted_cursor_resumes_where_it_stopped);
    return suite;
}
