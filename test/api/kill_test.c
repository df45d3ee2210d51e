/* kill_test.c - a writer dies of SIGKILL, and all that it was told is committed is still there. */
#include <signal.h>
#include <unistd.h>

#include "suites.h"
#include "support/child.h"
#include "support/dice.h"
#include "support/script.h"

enum { PARTS = 5, BODY_BYTES = 2000, KILL_COUNT = 8 };

static int acknowledgements[2];
static int64_t batch_count; /* Known to be in the database. */

static void make_body(int64_t batch, int64_t part, uint8_t *body)
{
    struct dice dice = {(uint64_t)((batch * PARTS) + part)};
    dice_fill(&dice, body, BODY_BYTES);
}

/* A batch adds a row to each partition of one table, and counts itself in another. */
static void write_until_killed(void)
{
    widecol_table *entry = fixture_table("entry");
    close(acknowledgements[0]);
    for (int64_t batch = batch_count;; batch++) {
        OK(widecol_batch_begin(fx.db));
        for (int64_t part = 0; part < PARTS; part++) {
            uint8_t body[BODY_BYTES];
            make_body(batch, part, body);
            const widecol_value row[] = {widecol_int(part), widecol_int(batch), widecol_int(batch),
                                         widecol_bytes(body, sizeof body)};
            OK(widecol_insert(entry, row, 4, NULL));
        }
        RUN("insert total 0 %d", (int)batch + 1);
        OK(widecol_batch_commit(fx.db));
        REQUIRE(write(acknowledgements[1], "", 1) == 1);
        if (batch % 211 == 210)
            OK(widecol_compact(fx.db));
    }
}

/* Returns the number of commits that the writer saw succeed. */
static int64_t run_and_kill(int64_t least_commits)
{
    REQUIRE(pipe(acknowledgements) == 0);
    pid_t writer = child_start(write_until_killed);
    close(acknowledgements[1]);
    int64_t count = 0;
    char byte;
    while (read(acknowledgements[0], &byte, 1) == 1) {
        if (++count == least_commits)
            REQUIRE(kill(writer, SIGKILL) == 0);
    }
    close(acknowledgements[0]);
    child_reap(writer);
    return count;
}

static void expect_whole_batches(void)
{
    widecol_cursor *cursor;
    const widecol_value *row;
    OK(script_query(fx.db, NULL, "entry", &cursor));
    for (int64_t i = 0; i < PARTS * batch_count; i++) {
        uint8_t body[BODY_BYTES];
        OK(widecol_cursor_next(cursor, &row));
        REQUIRE(row[1].integer == i % batch_count);
        make_body(row[1].integer, row[0].integer, body);
        REQUIRE(row[3].size == sizeof body && memcmp(row[3].bytes, body, sizeof body) == 0);
    }
    RETURNS(WIDECOL_DONE, widecol_cursor_next(cursor, &row));
    widecol_cursor_close(cursor);
    ck_assert_int_eq(script_count("entry where tag >= 0 select tag"), PARTS * batch_count);
}

START_TEST(acknowledged_batches_survive_whole)
{
    fixture_restart(
        (struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES, .sync_interval_ms = _i * 1000});
    RUN("create entry part int key, batch int asc, tag int, body blob");
    RUN("index entry by_tag tag");
    RUN("create total id int key, batches int");
    struct dice dice = {(uint64_t)_i};
    batch_count = 0;
    for (int round = 0; round < KILL_COUNT; round++) {
        batch_count += run_and_kill(dice_between(&dice, 1, 400));
        if (round % 3 == 1) /* Dies again straight after recovering. */
            child_crash_after(NULL);
        fixture_open();
        const widecol_value id = widecol_int(0);
        const widecol_value *total;
        OK(widecol_get(fixture_table("total"), &id, 1, &total));
        /* The kill may fall between a commit and its acknowledgement. */
        ck_assert_int_ge(total[1].integer, batch_count);
        ck_assert_int_le(total[1].integer, batch_count + 1);
        batch_count = total[1].integer;
        expect_whole_batches();
    }
}
END_TEST

static void purge_beside_a_quiet_table(void)
{
    RUN("insert quiet 1");
    RUN("insert meter 1 10");
    OK(widecol_flush(fx.db));
    RUN("insert quiet 2");
    RUN("delete meter 1");
    fixture_advance(10);
    OK(widecol_compact(fx.db));
    RUN("insert quiet 3");
}

static void truncate_beside_a_quiet_table(void)
{
    RUN("insert quiet 1");
    RUN("insert meter 1 10");
    RUN("insert quiet 2");
    RUN("truncate meter");
    RUN("insert quiet 3");
}

static void recreate_beside_a_quiet_table(void)
{
    RUN("insert quiet 1");
    RUN("insert meter 1 10");
    RUN("insert quiet 2");
    RUN("drop meter");
    RUN("create meter id text key");
    RUN("insert quiet 3");
}

static void (*const removals[])(void) = {purge_beside_a_quiet_table, truncate_beside_a_quiet_table,
                                         recreate_beside_a_quiet_table};

START_TEST(log_does_not_bring_back_removed_rows)
{
    RUN("create quiet id int key");
    RUN("create meter id int key, kwh int, gc_grace_seconds 0");
    child_crash_after(removals[_i]);
    fixture_open();
    while (fixture_next_stage()) {
        EXPECT("meter", "");
        EXPECT("quiet", "1; 2; 3");
    }
}
END_TEST

static void write_an_hour_ahead(void)
{
    RUN("create meter id int key, kwh int");
    RUN("insert meter 2 5 ttl 60");
    fixture_advance(3600);
    RUN("insert meter 1 9");
}

START_TEST(time_does_not_go_back_over_a_kill)
{
    child_crash_after(write_an_hour_ahead);
    fixture_open();
    EXPECT("meter", "1 9");
    RUN("insert meter 1 2");
    EXPECT("meter select kwh, writetime kwh", "2 1700003600000000");
}
END_TEST

Suite *kill_suite(void)
{
    Suite *suite = suite_create("kill");
    TCase *tests = fixture_case(suite, "kill");
    tcase_add_loop_test(tests, acknowledged_batches_survive_whole, 0, 2);
    tcase_add_loop_test(tests, log_does_not_bring_back_removed_rows, 0, COUNT_OF(removals));
    tcase_add_test(tests, time_does_not_go_back_over_a_kill);
    return suite;
}
