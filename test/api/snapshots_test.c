/* snapshots_test.c - snapshots and cursors keep one view, or say that they were evicted. */
#include "suites.h"
#include "support/bulk.h"
#include "support/script.h"

static const struct fixture_config small = {.memory_bytes = SMALL_BUDGET_BYTES,
                                            .sync_interval_ms = 100};

static widecol_snapshot *take_snapshot(void)
{
    widecol_snapshot *snapshot;
    OK(widecol_snapshot_open(fx.db, &snapshot));
    return snapshot;
}

START_TEST(snapshot_fixes_all_tables_and_the_time)
{
    RUN("create pet id int key, coat text, gc_grace_seconds 0");
    RUN("create toy id int key");
    RUN("index pet by_coat coat");
    RUN("insert pet 1 'tan' ttl 10");
    RUN("insert pet 2 'grey'");
    RUN("insert toy 1");
    if (_i == 1)
        OK(widecol_flush(fx.db));
    widecol_snapshot *snapshot = take_snapshot();
    RUN("insert pet 2 'tan'");
    RUN("insert pet 3 'tan' @1");
    RUN("truncate toy");
    fixture_advance(60);
    for (int round = 0; round < 2; round++) {
        EXPECT_IN(snapshot, "pet select id, coat, ttl coat", "1 'tan' 10; 2 'grey' null");
        EXPECT_IN(snapshot, "pet where coat = 'tan' select id", "1");
        EXPECT_IN(snapshot, "toy", "1");
        EXPECT("pet where coat = 'tan' select id", "2; 3");
        OK(widecol_compact(fx.db));
    }
}
END_TEST

START_TEST(snapshot_is_older_than_an_index)
{
    RUN("create pet id int key, coat text");
    RUN("insert pet 1 'tan'");
    OK(widecol_flush(fx.db));
    RUN("insert pet 2 'tan'");
    widecol_snapshot *snapshot = take_snapshot();
    RUN("insert pet 1 'grey'");
    OK(widecol_compact(fx.db));
    RUN("index pet by_coat coat");
    EXPECT_IN(snapshot, "pet where coat = 'tan' select id", "1; 2");
}
END_TEST

START_TEST(cursor_outlives_its_snapshot_and_its_table)
{
    bulk_create("bulk", ", default_time_to_live 10");
    bulk_write(fx.db, "bulk", 0, 500, 1);
    OK(widecol_flush(fx.db));
    bulk_write(fx.db, "bulk", 500, 1000, 1);
    widecol_snapshot *snapshot = take_snapshot();
    widecol_cursor *cursor;
    OK(script_query(fx.db, snapshot, "bulk", &cursor));
    widecol_snapshot_close(snapshot);
    bulk_write(fx.db, "bulk", 0, 2000, 2);
    fixture_advance(60);
    RUN("drop bulk");
    OK(widecol_compact(fx.db));
    RETURNS(WIDECOL_DONE, bulk_verify(cursor, 1000, 1));
}
END_TEST

START_TEST(cursor_does_not_see_writes_made_while_it_reads)
{
    fixture_restart(small);
    RUN("create feed who int key, n int asc");
    for (int n = 0; n < 2000; n += 2)
        RUN("insert feed 1 %d", n);
    widecol_cursor *cursor;
    const widecol_value *row;
    OK(script_query(fx.db, NULL, "feed", &cursor));
    for (int n = 0; n < 2000; n += 2) {
        OK(widecol_cursor_next(cursor, &row));
        RUN("insert feed 1 %d", n + 1);
        RUN("delete feed 1 %d", n + 2);
        REQUIRE(row[1].integer == n);
    }
    RETURNS(WIDECOL_DONE, widecol_cursor_next(cursor, &row));
}
END_TEST

START_TEST(snapshot_of_another_database_is_refused)
{
    widecol_db *other;
    widecol_snapshot *foreign;
    RUN("create t id int key");
    OK(widecol_open(":memory:", NULL, &other));
    OK_ON(other, widecol_snapshot_open(other, &foreign));
    EXPECT_IN(foreign, "t", "WIDECOL_INVALID");
    OK(widecol_close(other));
}
END_TEST

START_TEST(lone_snapshot_survives_heavy_ingest)
{
    fixture_restart(small);
    bulk_create("bulk", "");
    bulk_write(fx.db, "bulk", 0, 3000, 0);
    widecol_snapshot *snapshot = take_snapshot();
    for (int version = 1; version <= 5; version++) {
        bulk_write(fx.db, "bulk", 0, 16000, version);
        RETURNS(WIDECOL_DONE, bulk_scan(fx.db, snapshot, "bulk", 3000, 0));
    }
    RETURNS(WIDECOL_DONE, bulk_scan(fx.db, NULL, "bulk", 16000, 5));
}
END_TEST

/* Each snapshot sees a megabyte that no other does, so together they pass the budget many times. */
START_TEST(oldest_of_many_snapshots_are_evicted)
{
    enum { SNAPSHOT_COUNT = 40, ROW_COUNT = 2000 };
    fixture_restart(small);
    bulk_create("bulk", "");
    widecol_snapshot *snapshots[SNAPSHOT_COUNT];
    widecol_cursor *oldest = NULL;
    for (int i = 0; i < SNAPSHOT_COUNT; i++) {
        bulk_write(fx.db, "bulk", 0, ROW_COUNT, i);
        snapshots[i] = take_snapshot();
        if (i == 0)
            OK(script_query(fx.db, snapshots[0], "bulk", &oldest));
    }
    int evicted_count = 0;
    for (int i = 0; i < SNAPSHOT_COUNT; i++) {
        int status = bulk_scan(fx.db, snapshots[i], "bulk", ROW_COUNT, i);
        REQUIRE(status == WIDECOL_DONE || status == WIDECOL_EVICTED);
        evicted_count += status == WIDECOL_EVICTED;
        REQUIRE(status == WIDECOL_DONE || i < SNAPSHOT_COUNT - 1);
    }
    ck_assert_int_gt(evicted_count, 0);
    RETURNS(WIDECOL_EVICTED, bulk_verify(oldest, ROW_COUNT, 0));
}
END_TEST

Suite *snapshots_suite(void)
{
    Suite *suite = suite_create("snapshots");
    TCase *tests = fixture_case(suite, "snapshots");
    tcase_add_loop_test(tests, snapshot_fixes_all_tables_and_the_time, 0, 2);
    tcase_add_test(tests, snapshot_is_older_than_an_index);
    tcase_add_test(tests, cursor_outlives_its_snapshot_and_its_table);
    tcase_add_test(tests, cursor_does_not_see_writes_made_while_it_reads);
    tcase_add_test(tests, snapshot_of_another_database_is_refused);
    tcase_add_test(tests, lone_snapshot_survives_heavy_ingest);
    tcase_add_test(tests, oldest_of_many_snapshots_are_evicted);
    return suite;
}
