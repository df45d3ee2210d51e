/* batches_test.c - batches commit whole and in order, now or later. */
#include <errno.h>
#include <semaphore.h>

#include "suites.h"
#include "support/script.h"

static void create_tables(void)
{
    RUN("create a id int key, v int");
    RUN("create b id int key, v blob");
}

START_TEST(batch_is_held_back_until_it_commits)
{
    create_tables();
    OK(widecol_batch_begin(fx.db));
    RUN("insert a 1 10");
    RUN("insert b 2 0x20");
    OK(widecol_flush(fx.db));
    EXPECT("a", "");
    EXPECT("get b 2", "");
    OK(widecol_batch_commit(fx.db));
    while (fixture_next_stage()) {
        EXPECT("a", "1 10");
        EXPECT("b", "2 0x20");
    }
}
END_TEST

START_TEST(writes_apply_in_the_order_given)
{
    RUN("create feed who int key, n int asc, v int");
    OK(widecol_batch_begin(fx.db));
    RUN("insert feed 1 1 9");
    RUN("delete feed 1");
    RUN("insert feed 1 2 9");
    RUN("insert feed 1 2 4");
    RUN("insert feed 1 5 9");
    RUN("delete feed 1 >= 5");
    RUN("insert feed 1 6 9");
    OK(widecol_batch_commit(fx.db));
    while (fixture_next_stage())
        EXPECT("feed", "1 2 4; 1 6 9");
}
END_TEST

START_TEST(delete_wins_a_tie_within_a_batch)
{
    RUN("create tied who int key, n int asc");
    RUN("batch insert tied 1 5 @50; delete tied 1 >= 0 @50");
    RUN("batch delete tied 2 >= 0 @50; insert tied 2 5 @50");
    RUN("batch delete tied 3 >= 0; insert tied 3 5");
    while (fixture_next_stage())
        EXPECT("tied", "3 5");
}
END_TEST

START_TEST(batch_is_stamped_when_it_commits)
{
    create_tables();
    OK(widecol_batch_begin(fx.db));
    RUN("insert a 1 10 ttl 5");
    fixture_advance(60);
    widecol_db *other = fixture_connect();
    const widecol_value row[] = {widecol_int(1), widecol_int(99)};
    OK_ON(other, widecol_insert(fixture_table_on(other, "a"), row, 2, NULL));
    OK(widecol_close(other));
    OK(widecol_batch_commit(fx.db));
    EXPECT("a select v, writetime v, ttl v", "10 1700000060000000 5");
}
END_TEST

START_TEST(abort_and_close_discard_the_batch)
{
    create_tables();
    OK(widecol_batch_begin(fx.db));
    RUN("insert a 1 10");
    widecol_batch_abort(fx.db);
    RUN("insert a 2 20");
    OK(widecol_batch_begin(fx.db));
    RUN("insert a 3 30");
    fixture_reopen();
    EXPECT("a", "2 20");
}
END_TEST

START_TEST(one_bad_write_fails_the_whole_batch)
{
    create_tables();
    OK(widecol_batch_begin(fx.db));
    RUN("insert a 1 10");
    REFUSED(WIDECOL_INVALID, "id", "insert a null 20");
    REFUSED(WIDECOL_INVALID, "id", "insert b 3 0x30");
    FAILS(WIDECOL_INVALID, "id", widecol_batch_commit(fx.db));
    RUN("insert a 4 40");
    EXPECT("a", "4 40");
    EXPECT("b", "");
}
END_TEST

START_TEST(batch_fails_whole_if_a_table_was_dropped)
{
    create_tables();
    widecol_db *other = fixture_connect();
    OK(widecol_batch_begin(fx.db));
    RUN("insert a 1 10");
    RUN("insert b 2 0x20");
    OK_ON(other, widecol_table_drop(other, "ks", "b"));
    OK(widecol_close(other));
    FAILS(WIDECOL_NOT_FOUND, "", widecol_batch_commit(fx.db));
    EXPECT("a", "");
}
END_TEST

START_TEST(batch_past_an_eighth_of_the_budget_is_refused)
{
    static const uint8_t bytes[10000];
    fixture_restart((struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES});
    create_tables();
    widecol_table *b = fixture_table("b");
    OK(widecol_batch_begin(fx.db));
    for (int id = 0; id < 110; id++) {
        const widecol_value row[] = {widecol_int(id), widecol_bytes(bytes, sizeof bytes)};
        int status = widecol_insert(b, row, 2, NULL);
        REQUIRE(status == WIDECOL_OK || id >= 100);
    }
    FAILS(WIDECOL_TOO_BIG, "", widecol_batch_commit(fx.db));
    RUN("insert b 1 0x01");
    EXPECT("b", "1 0x01");
}
END_TEST

START_TEST(calls_out_of_order_are_refused)
{
    uint64_t ticket = 1;
    FAILS(WIDECOL_INVALID, "batch", widecol_batch_commit(fx.db));
    FAILS(WIDECOL_INVALID, "batch", widecol_batch_submit(fx.db, &ticket));
    ck_assert_uint_eq(ticket, 0);
    FAILS(WIDECOL_INVALID, "ticket", widecol_batch_await(fx.db, UINT64_MAX, 0));
    widecol_batch_abort(fx.db);
    OK(widecol_batch_begin(fx.db));
    OK(widecol_batch_commit(fx.db));
    OK(widecol_batch_begin(fx.db));
    FAILS(WIDECOL_INVALID, "batch", widecol_batch_begin(fx.db));
}
END_TEST

START_TEST(rows_in_one_call_are_inserted_all_or_none)
{
    create_tables();
    widecol_value rows[] = {widecol_int(1), widecol_int(10), widecol_int(2), widecol_text("x")};
    FAILS(WIDECOL_INVALID, "", widecol_insert_rows(fixture_table("a"), rows, 2, 2, NULL));
    EXPECT("a", "");
    rows[3] = widecol_int(20);
    OK(widecol_insert_rows(fixture_table("a"), rows, 2, 2, NULL));
    EXPECT("a", "1 10; 2 20");
}
END_TEST

static uint64_t submit_value(int value)
{
    uint64_t ticket;
    OK(widecol_batch_begin(fx.db));
    RUN("insert a 1 %d", value);
    RUN("insert b %d", value);
    OK(widecol_batch_submit(fx.db, &ticket));
    return ticket;
}

START_TEST(awaiting_a_ticket_awaits_all_before_it)
{
    fixture_restart((struct fixture_config){.sync_interval_ms = _i * 100});
    create_tables();
    uint64_t last = 0;
    for (int value = 200; value > 0; value--) {
        uint64_t ticket = submit_value(value);
        REQUIRE(ticket > last);
        last = ticket;
    }
    widecol_db *other = fixture_connect();
    OK_ON(other, widecol_batch_await(other, last, -1));
    OK(widecol_close(other));
    OK(widecol_batch_await(fx.db, last, 0));
    EXPECT("a", "1 1");
    ck_assert_uint_eq(script_count("b"), 200);
}
END_TEST

START_TEST(close_finishes_submitted_batches)
{
    create_tables();
    submit_value(7);
    fixture_reopen();
    EXPECT("a", "1 7");
}
END_TEST

static void wake(void *semaphore)
{
    sem_post(semaphore);
}

START_TEST(commit_callback_wakes_a_poller)
{
    sem_t woken;
    REQUIRE(sem_init(&woken, 0, 0) == 0);
    fixture_restart((struct fixture_config){
        .sync_interval_ms = _i * 100, .on_commit = wake, .on_commit_context = &woken});
    create_tables();
    for (int value = 1; value <= 50; value++) {
        uint64_t ticket = submit_value(value);
        int status;
        while ((status = widecol_batch_await(fx.db, ticket, 0)) == WIDECOL_PENDING)
            REQUIRE(sem_wait(&woken) == 0 || errno == EINTR);
        OK(status);
        ck_assert_uint_eq(script_count("b"), value);
    }
    fixture_close();
    sem_destroy(&woken);
}
END_TEST

START_TEST(indexed_elements_count_against_the_limit)
{
    enum { ITEM_COUNT = 1000, ROW_COUNT = 100 };
    static widecol_value items[ITEM_COUNT];
    for (int i = 0; i < ITEM_COUNT; i++)
        items[i] = widecol_int(i);
    widecol_value rows[ROW_COUNT][2];
    for (int id = 0; id < ROW_COUNT; id++) {
        rows[id][0] = widecol_int(id);
        rows[id][1] = widecol_list(items, ITEM_COUNT);
    }
    fixture_restart(
        (struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES, .sync_interval_ms = 1000});
    RUN("create plain id int key, tags set<int>");
    RUN("create listed id int key, tags set<int>");
    RUN("index listed by_tag tags");
    widecol_table *listed = fixture_table("listed");
    OK(widecol_insert_rows(fixture_table("plain"), (const widecol_value *)rows, 2, 30, NULL));
    FAILS(WIDECOL_TOO_BIG, "indexed elements",
          widecol_insert_rows(listed, (const widecol_value *)rows, 2, 30, NULL));
    EXPECT("listed", "");

    for (int id = 0; id < ROW_COUNT; id++)
        OK(widecol_insert(listed, rows[id], 2, NULL));
    while (fixture_next_stage())
        ck_assert_uint_eq(script_count("listed where tags contains 5 select id"), ROW_COUNT);
}
END_TEST

Suite *batches_suite(void)
{
    Suite *suite = suite_create("batches");
    TCase *tests = fixture_case(suite, "batches");
    tcase_add_test(tests, batch_is_held_back_until_it_commits);
    tcase_add_test(tests, writes_apply_in_the_order_given);
    tcase_add_test(tests, delete_wins_a_tie_within_a_batch);
    tcase_add_test(tests, batch_is_stamped_when_it_commits);
    tcase_add_test(tests, abort_and_close_discard_the_batch);
    tcase_add_test(tests, one_bad_write_fails_the_whole_batch);
    tcase_add_test(tests, batch_fails_whole_if_a_table_was_dropped);
    tcase_add_test(tests, batch_past_an_eighth_of_the_budget_is_refused);
    tcase_add_test(tests, calls_out_of_order_are_refused);
    tcase_add_test(tests, rows_in_one_call_are_inserted_all_or_none);
    tcase_add_loop_test(tests, awaiting_a_ticket_awaits_all_before_it, 0, 2);
    tcase_add_test(tests, close_finishes_submitted_batches);
    tcase_add_loop_test(tests, commit_callback_wakes_a_poller, 0, 2);
    tcase_add_test(tests, indexed_elements_count_against_the_limit);
    return suite;
}
