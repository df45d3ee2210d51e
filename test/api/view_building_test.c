/* view_building_test.c - a view is built beside writers, and finished after a crash. */
#include <sched.h>
#include <signal.h>

#include "suites.h"
#include "support/child.h"
#include "support/dice.h"
#include "support/script.h"
#include "support/worker.h"

enum { HERD_ROWS = 20000, VALUE_COUNT = 20 };

static const char create_view[] = "view herd pens pen key, tag asc, id asc";

/* Writes one of the two columns of the view's key, or deletes the row. */
static void change(widecol_table *herd, int64_t id, struct dice *dice)
{
    widecol_value row[3] = {widecol_int(id)};
    row[1 + dice_below(dice, 2)] = widecol_int(dice_between(dice, 0, VALUE_COUNT - 1));
    OK_ON(NULL, dice_percent(dice, 5) ? widecol_delete(herd, row, 1, NULL)
                                      : widecol_update(herd, row, 3, NULL));
}

static void fill_herd(void)
{
    fixture_restart(
        (struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES, .sync_interval_ms = 100});
    RUN("create herd id int key, pen int, tag int");
    widecol_table *herd = fixture_table("herd");
    struct dice dice = {1};
    for (int i = 0; i < 3 * HERD_ROWS; i++)
        change(herd, i % HERD_ROWS, &dice);
}

/* Sums a hash of each row, so that the order does not matter. */
static uint64_t digest(const char *query)
{
    widecol_cursor *cursor;
    const widecol_value *row;
    uint64_t sum = 0;
    int status;
    OK(script_query(fx.db, NULL, query, &cursor));
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK) {
        struct dice hash = {
            (uint64_t)((row[0].integer << 32) + (row[1].integer << 16) + row[2].integer)};
        sum += dice_next(&hash);
    }
    RETURNS(WIDECOL_DONE, status);
    widecol_cursor_close(cursor);
    return sum;
}

static void expect_view_equals_table(void)
{
    uint64_t expected = digest("herd where pen >= 0 where tag >= 0");
    ck_assert_uint_ne(expected, 0);
    while (fixture_next_stage())
        ck_assert_uint_eq(digest("pens select id, pen, tag"), expected);
}

static void change_some(struct worker *worker)
{
    widecol_table *herd = fixture_table_on(worker->db, "herd");
    for (int i = 0; i < 50; i++)
        change(herd, dice_between(worker->context, 0, HERD_ROWS), worker->context);
    widecol_table_close(herd);
}

START_TEST(view_built_during_writes_misses_none)
{
    fill_herd();
    struct dice dice = {2};
    struct worker writer = {.round = change_some, .context = &dice};
    worker_start(&writer);
    worker_await(&writer, 5);
    RUN("%s", create_view);
    worker_await(&writer, 5);
    worker_stop(&writer);
    expect_view_equals_table();
}
END_TEST

static void kill_once_the_view_is_listed(struct worker *worker)
{
    const char *const *names;
    size_t count;
    OK_ON(worker->db, widecol_view_list(worker->db, "ks", &names, &count));
    if (count > 0)
        raise(SIGKILL);
    sched_yield();
}

static void die_while_building(void)
{
    static struct worker watcher = {.round = kill_once_the_view_is_listed};
    worker_start(&watcher);
    worker_await(&watcher, 1);
    RUN("%s", create_view);
}

START_TEST(build_resumes_after_a_kill)
{
    fill_herd();
    child_crash_after(die_while_building);
    if (_i == 1)
        child_crash_after(NULL);
    fixture_open();
    widecol_cursor *cursor;
    int status = script_query(fx.db, NULL, "pens", &cursor);
    REQUIRE(status == WIDECOL_OK || status == WIDECOL_PENDING);
    widecol_cursor_close(cursor);
    struct dice dice = {3};
    change_some(&(struct worker){.db = fx.db, .context = &dice});
    OK(widecol_settle(fx.db));
    expect_view_equals_table();
}
END_TEST

static void change_and_die(void)
{
    struct dice dice = {4};
    for (int i = 0; i < 20; i++)
        change_some(&(struct worker){.db = fx.db, .context = &dice});
}

START_TEST(view_has_the_writes_that_the_log_brings_back)
{
    fill_herd();
    RUN("%s", create_view);
    child_crash_after(change_and_die);
    fixture_open();
    expect_view_equals_table();
}
END_TEST

Suite *view_building_suite(void)
{
    Suite *suite = suite_create("view_building");
    TCase *tests = fixture_case(suite, "view_building");
    tcase_add_test(tests, view_built_during_writes_misses_none);
    tcase_add_loop_test(tests, build_resumes_after_a_kill, 0, 2);
    tcase_add_test(tests, view_has_the_writes_that_the_log_brings_back);
    return suite;
}
