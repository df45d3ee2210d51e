/* counters_test.c - increments add up, over files, threads and crashes. */
#include "suites.h"
#include "support/child.h"
#include "support/script.h"
#include "support/worker.h"

static void create_tally(void)
{
    RUN("create tally p int key, c int asc, hits counter, total counter static");
}

START_TEST(counter_is_null_until_incremented_and_then_adds_up)
{
    create_tally();
    RUN("add tally 1 1 hits 5");
    RUN("add tally 1 2 hits 0");
    EXPECT("tally", "1 1 5 null; 1 2 0 null");
    OK(widecol_flush(fx.db));
    RUN("batch add tally 1 1 hits -7; add tally 1 total 3; add tally 1 1 hits 1");
    fixture_reopen();
    RUN("add tally 1 1 total 1");
    while (fixture_next_stage()) {
        EXPECT("tally", "1 1 -1 4; 1 2 0 4");
        EXPECT("tally where hits < 0 select c", "1");
    }
}
END_TEST

START_TEST(counter_wraps_around)
{
    create_tally();
    RUN("add tally 1 1 hits 9223372036854775807");
    OK(widecol_flush(fx.db));
    RUN("add tally 1 1 hits 2");
    while (fixture_next_stage())
        EXPECT("tally select hits", "-9223372036854775807");
}
END_TEST

static const char *const deletes[] = {"update tally 1 1 null", "delete tally 1 1",
                                      "delete tally 1 >= 0", "delete tally 1"};

START_TEST(counter_starts_again_after_any_delete)
{
    create_tally();
    RUN("add tally 1 1 hits 100");
    OK(widecol_flush(fx.db));
    RUN("%s", deletes[_i]);
    EXPECT("tally", "");
    RUN("add tally 1 1 hits 10");
    EXPECT("tally select hits", "10");
    RUN("batch add tally 1 1 hits 20; %s; add tally 1 1 hits 1; add tally 1 1 hits 2", deletes[_i]);
    while (fixture_next_stage())
        EXPECT("tally select hits", "3");
}
END_TEST

static void increment(struct worker *worker)
{
    OK_ON(worker->db, script_try_on(worker->db, "batch add tally 1 1 hits 1; add tally 1 total %d",
                                    worker->id));
}

START_TEST(eight_threads_lose_no_increment)
{
    fixture_restart((struct fixture_config){.sync_interval_ms = _i * 10});
    create_tally();
    struct worker workers[8] = {0};
    for (int i = 0; i < 8; i++) {
        workers[i].round = increment;
        workers[i].id = i;
        worker_start(&workers[i]);
    }
    for (int i = 0; i < 8; i++) {
        worker_await(&workers[i], 10);
        OK(i % 4 == 3 ? widecol_compact(fx.db) : widecol_flush(fx.db));
    }
    int64_t hits = 0;
    int64_t total = 0;
    for (int i = 0; i < 8; i++) {
        worker_stop(&workers[i]);
        hits += workers[i].rounds_done;
        total += i * workers[i].rounds_done;
    }
    while (fixture_next_stage()) {
        ck_assert_int_eq(script_integer(fx.db, "tally select hits"), hits);
        ck_assert_int_eq(script_integer(fx.db, "tally select total"), total);
    }
}
END_TEST

static void add_twenty_around_a_flush(void)
{
    for (int i = 0; i < 20; i++) {
        RUN("add tally 1 1 hits 1");
        if (i == 12)
            OK(widecol_flush(fx.db));
    }
}

START_TEST(recovery_counts_each_increment_once)
{
    create_tally();
    for (int round = 1; round <= 3; round++) {
        child_crash_after(add_twenty_around_a_flush);
        if (round == 2)
            child_crash_after(NULL);
        fixture_open();
        ck_assert_int_eq(script_integer(fx.db, "tally select hits"), 20 * round);
    }
    while (fixture_next_stage())
        EXPECT("tally select hits", "60");
}
END_TEST

START_TEST(counter_table_takes_only_increments_and_deletes)
{
    create_tally();
    RUN("create plain id int key, v int");
    RUN("add tally 1 1 hits 1");
    REFUSED(WIDECOL_INVALID, "", "insert tally 1 2");
    REFUSED(WIDECOL_INVALID, "hits", "update tally 1 1 5");
    REFUSED(WIDECOL_INVALID, "hits", "add tally 1 1 hits 'one'");
    REFUSED(WIDECOL_INVALID, "hits", "prepend tally 1 1 hits 1");
    REFUSED(WIDECOL_INVALID, "", "add tally 1 1 hits 1 @5");
    REFUSED(WIDECOL_INVALID, "", "add tally 1 1 hits 1 ttl 5");
    REFUSED(WIDECOL_INVALID, "", "delete tally 1 1 @5");
    REFUSED(WIDECOL_INVALID, "", "batch if tally 1 1 present; add tally 1 1 hits 1");
    REFUSED(WIDECOL_INVALID, "", "index tally i hits");
    REFUSED(WIDECOL_INVALID, "", "index tally i c");
    REFUSED(WIDECOL_INVALID, "", "view tally v c key, p asc");
    REFUSED(WIDECOL_INVALID, "", "alter tally add note text");
    REFUSED(WIDECOL_INVALID, "", "alter plain add hits counter");
    REFUSED(WIDECOL_INVALID, "", "alter tally set default_time_to_live 5");
    REFUSED(WIDECOL_INVALID, "", "create t id int key, hits counter, note text");
    REFUSED(WIDECOL_INVALID, "", "create t hits counter key");
    REFUSED(WIDECOL_INVALID, "", "create t id int key, v list<counter>");
    REFUSED(WIDECOL_INVALID, "", "create t id int key, hits counter, default_time_to_live 5");
    EXPECT("tally", "1 1 1 null");
}
END_TEST

Suite *counters_suite(void)
{
    Suite *suite = suite_create("counters");
    TCase *tests = fixture_case(suite, "counters");
    tcase_add_test(tests, counter_is_null_until_incremented_and_then_adds_up);
    tcase_add_test(tests, counter_wraps_around);
    tcase_add_loop_test(tests, counter_starts_again_after_any_delete, 0, COUNT_OF(deletes));
    tcase_add_loop_test(tests, eight_threads_lose_no_increment, 0, 2);
    tcase_add_test(tests, recovery_counts_each_increment_once);
    tcase_add_test(tests, counter_table_takes_only_increments_and_deletes);
    return suite;
}
