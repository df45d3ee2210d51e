/* timekeeper_test.c - database time, on a wall clock that misbehaves. */
#include "db/timekeeper.h"

#include "suites.h"
#include "support/fixture.h"

enum { MINUTE_S = 60, HOUR_S = 3600 };

static int64_t wall_us;
static int64_t steady_us;
static struct timekeeper keeper;

static int64_t read_wall(struct env *env)
{
    (void)env;
    return wall_us;
}

static int64_t read_steady(struct env *env)
{
    (void)env;
    return steady_us;
}

static int64_t read_host(void *context)
{
    return *(const int64_t *)context;
}

static const struct env_ops clocks = {.wall_us = read_wall, .steady_us = read_steady};
static struct env fake_env = {.ops = &clocks};

static void set_up(void)
{
    wall_us = START_US;
    steady_us = 5 * SECOND_US;
    timekeeper_init(&keeper, &fake_env, NULL, NULL);
}

static void tear_down(void)
{
    timekeeper_destroy(&keeper);
}

/* These return the database's time afterwards, in seconds from the start. */

static int64_t jump(int64_t seconds)
{
    wall_us += seconds * SECOND_US;
    const int64_t now_s = timekeeper_now_s(&keeper);
    ck_assert_int_eq(timekeeper_now_us(&keeper), now_s * SECOND_US);
    return now_s - START_US / SECOND_US;
}

static int64_t pass(int64_t seconds)
{
    steady_us += seconds * SECOND_US;
    return jump(seconds);
}

START_TEST(a_leap_of_up_to_a_day_is_believed_at_once)
{
    ck_assert_int_eq(pass(10), 10);
    ck_assert_int_eq(jump(DAY_S), DAY_S + 10);
}
END_TEST

START_TEST(time_runs_on_while_the_wall_clock_is_behind)
{
    ck_assert_int_eq(pass(10), 10);
    ck_assert_int_eq(jump(-MINUTE_S), 10);
    ck_assert_int_eq(pass(5), 15);
    ck_assert_int_eq(pass(HOUR_S), HOUR_S + 15);
    ck_assert_int_eq(jump(MINUTE_S + 7), HOUR_S + 22);
}
END_TEST

START_TEST(a_leap_of_over_a_day_is_believed_after_an_hour)
{
    ck_assert_int_eq(jump(2 * DAY_S), 0);
    ck_assert_int_eq(pass(HOUR_S - 1), HOUR_S - 1);
    ck_assert_int_eq(pass(1), 2 * DAY_S + HOUR_S);
    ck_assert_int_eq(pass(1), 2 * DAY_S + HOUR_S + 1);
}
END_TEST

START_TEST(a_leap_that_is_undone_does_not_count_toward_the_next)
{
    ck_assert_int_eq(jump(365 * DAY_S), 0);
    ck_assert_int_eq(pass(HOUR_S - 1), HOUR_S - 1);
    ck_assert_int_eq(jump(-365 * DAY_S), HOUR_S - 1);
    ck_assert_int_eq(jump(365 * DAY_S), HOUR_S - 1);
    ck_assert_int_eq(pass(MINUTE_S), HOUR_S - 1 + MINUTE_S);
}
END_TEST

START_TEST(a_long_pause_is_no_leap)
{
    ck_assert_int_eq(pass(30 * DAY_S), 30 * DAY_S);
}
END_TEST

START_TEST(a_saved_time_counts_only_if_it_is_later)
{
    timekeeper_resume(&keeper, START_US - HOUR_S * SECOND_US);
    ck_assert_int_eq(pass(0), 0);
    tear_down();
    set_up();
    timekeeper_resume(&keeper, START_US + HOUR_S * SECOND_US);
    ck_assert_int_eq(pass(3), HOUR_S + 3);
}
END_TEST

START_TEST(a_host_clock_is_followed_forward_only)
{
    tear_down();
    timekeeper_init(&keeper, &fake_env, read_host, &wall_us);
    ck_assert_int_eq(jump(365 * DAY_S), 365 * DAY_S);
    ck_assert_int_eq(jump(-HOUR_S), 365 * DAY_S);
    ck_assert_int_eq(pass(MINUTE_S), 365 * DAY_S);
}
END_TEST

START_TEST(stamps_rise_while_time_stands_still)
{
    struct stamp last = {0};
    for (int i = 0; i < 2 * COUNTER_LAST + 1; i++) {
        const struct stamp next = stamp_after(last, START_US);
        REQUIRE(stamp_before(last, next) && !stamp_is_explicit(next));
        last = next;
    }
    ck_assert_int_eq(last.time_us, START_US + 2);
}
END_TEST

Suite *timekeeper_suite(void)
{
    Suite *suite = suite_create("timekeeper");
    TCase *tests = tcase_create("timekeeper");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_leap_of_up_to_a_day_is_believed_at_once);
    tcase_add_test(tests, time_runs_on_while_the_wall_clock_is_behind);
    tcase_add_test(tests, a_leap_of_over_a_day_is_believed_after_an_hour);
    tcase_add_test(tests, a_leap_that_is_undone_does_not_count_toward_the_next);
    tcase_add_test(tests, a_long_pause_is_no_leap);
    tcase_add_test(tests, a_saved_time_counts_only_if_it_is_later);
    tcase_add_test(tests, a_host_clock_is_followed_forward_only);
    tcase_add_test(tests, stamps_rise_while_time_stands_still);
    suite_add_tcase(suite, tests);
    return suite;
}
