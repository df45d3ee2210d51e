/* old_snapshots_test.c - a snapshot and the work that comes after it do each other no harm. */
#include "suites.h"
#include "support/bulk.h"
#include "support/script.h"
#include "support/worker.h"

static void read_briefly(struct worker *worker)
{
    widecol_table *table = fixture_table_on(worker->db, "bulk");
    const widecol_value key[] = {widecol_int(1), widecol_int(1)};
    const widecol_value *row;
    OK_ON(worker->db, widecol_get(table, key, 2, &row));
    widecol_table_close(table);

    widecol_query *query = script_build(worker->db, "bulk key 1 limit 200");
    widecol_cursor *cursor;
    int status = widecol_query_run(query, NULL, &cursor);
    while (status == WIDECOL_OK)
        status = widecol_cursor_next(cursor, &row);
    REQUIRE(status == WIDECOL_DONE);
    widecol_cursor_close(cursor);
    widecol_query_free(query);
}

/* A snapshot taken during a flush holds two memtables, so that one more passes half the budget.
 * The waits keep each of the worker's cursors from outliving two flushes, and so from being old. */
START_TEST(lone_snapshot_is_not_evicted_by_short_reads)
{
    const int64_t row_count = 3400 + 200 * (int64_t)_i;
    fixture_restart(
        (struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES, .sync_interval_ms = 100});
    bulk_create("bulk", "");
    bulk_write(fx.db, "bulk", 0, row_count, 0);
    widecol_snapshot *snapshot;
    OK(widecol_snapshot_open(fx.db, &snapshot));
    bulk_write(fx.db, "bulk", 0, 4000, 1);
    OK(widecol_flush(fx.db));

    struct worker worker = {.round = read_briefly};
    worker_start(&worker);
    for (int version = 2; version < 8; version++) {
        bulk_write(fx.db, "bulk", 0, 2000, version);
        worker_await(&worker, 2);
        OK(widecol_flush(fx.db));
        worker_await(&worker, 2);
    }
    worker_stop(&worker);
    RETURNS(WIDECOL_DONE, bulk_scan(fx.db, snapshot, "bulk", row_count, 0));
}
END_TEST

START_TEST(snapshot_finds_its_rows_among_many_later_appends)
{
    enum { BATCH_ROWS = 1000, BATCH_COUNT = 20 };
    fixture_restart((struct fixture_config){.sync_interval_ms = 100});
    RUN("create feed who int key, n int %s, mood int", _i == 0 ? "asc" : "desc");
    RUN("index feed by_mood mood");
    RUN("insert feed 1 0 7");
    widecol_snapshot *snapshot;
    OK(widecol_snapshot_open(fx.db, &snapshot));
    widecol_table *feed = fixture_table("feed");
    for (int64_t n = 1; n <= (int64_t)BATCH_ROWS * BATCH_COUNT;) {
        OK(widecol_batch_begin(fx.db));
        for (int i = 0; i < BATCH_ROWS; i++, n++) {
            const widecol_value row[] = {widecol_int(1), widecol_int(n), widecol_int(7)};
            OK(widecol_insert(feed, row, 3, NULL));
        }
        OK(widecol_batch_commit(fx.db));
    }

    /* The second time, the memtable's index has the later rows too. */
    for (int round = 0; round < 2; round++) {
        EXPECT_IN(snapshot, "feed key 1 0", "1 0 7");
        EXPECT_IN(snapshot, "feed key 1 500", "");
        EXPECT_IN(snapshot, "feed key 1 order n desc limit 2", "1 0 7");
        EXPECT_IN(snapshot, "feed where mood = 7", "1 0 7");
        ck_assert_uint_eq(script_count("feed where mood = 7"), BATCH_ROWS * BATCH_COUNT + 1);
    }
}
END_TEST

/* By the snapshot's type, all of these addresses are equal. */
START_TEST(snapshot_from_before_a_new_field_leaves_the_index_whole)
{
    RUN("type address street text");
    RUN("create person id int key, home frozen<address>");
    RUN("index person by_home home");
    RUN("insert person 1 ['Elm']");
    widecol_snapshot *snapshot;
    OK(widecol_snapshot_open(fx.db, &snapshot));
    OK(widecol_type_add_field(fx.db, "ks", "address", &(widecol_field){"floor", "int"}));
    RUN("insert person 1 ['Elm' 9]");
    RUN("insert person 2 ['Elm' 5]");
    RUN("insert person 3 ['Elm' 7]");
    RUN("insert person 2 ['Elm' 3]");

    EXPECT_IN(snapshot, "person where home = ['Elm'] select id", "1");
    while (fixture_next_stage()) {
        EXPECT("person where home = ['Elm' 9] select id", "1");
        EXPECT("person where home = ['Elm' 3] select id", "2");
        EXPECT("person where home = ['Elm' 7] select id", "3");
        EXPECT("person where home = ['Elm' 5] select id", "");
        EXPECT("person where home >= ['Elm'] order home asc select id", "2; 3; 1");
    }
}
END_TEST

/* Returns how many ids a query gives in pages of seven, each of which resumes the one before. */
static int count_in_pages(widecol_table *table, const char *column, const widecol_value *value,
                          widecol_snapshot *snapshot, int id_end)
{
    widecol_query *query;
    OK(widecol_query_new(table, &query));
    OK(widecol_query_where(query, column, WIDECOL_EQ, value));
    OK(widecol_query_page_size(query, 7));
    int count = 0;
    for (struct bookmark bookmark = {0}; !bookmark.ended;) {
        widecol_cursor *cursor;
        const widecol_value *row;
        int status;
        OK(widecol_query_resume(query, bookmark.bytes, bookmark.size));
        OK(widecol_query_run(query, snapshot, &cursor));
        for (; (status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK; count++)
            REQUIRE(row[0].integer < id_end);
        RETURNS(WIDECOL_DONE, status);
        script_mark(cursor, &bookmark);
        widecol_cursor_close(cursor);
    }
    widecol_query_free(query);
    return count;
}

START_TEST(readers_from_before_a_new_field_page_through_its_index)
{
    enum { OLD_ROWS = 200, ALL_ROWS = 1000 };
    fixture_restart((struct fixture_config){.sync_interval_ms = 1000});
    RUN("type spot x int");
    RUN("create pin id int key, listed frozen<spot>, plain frozen<spot>");
    RUN("index pin by_spot listed");
    const widecol_value fields[] = {widecol_int(1), widecol_int(2)};
    const widecol_value narrow = widecol_list(fields, 1), wide = widecol_list(fields, 2);
    widecol_table *before = fixture_table("pin");
    for (int id = 0; id < OLD_ROWS; id++)
        OK(widecol_insert(before, ((widecol_value[]){widecol_int(id), narrow, narrow}), 3, NULL));
    widecol_snapshot *snapshot;
    OK(widecol_snapshot_open(fx.db, &snapshot));
    OK(widecol_type_add_field(fx.db, "ks", "spot", &(widecol_field){"y", "int"}));
    widecol_table *after = fixture_table("pin");
    for (int id = OLD_ROWS; id < ALL_ROWS; id++)
        OK(widecol_insert(after, ((widecol_value[]){widecol_int(id), wide, wide}), 3, NULL));

    for (int round = 0; round < 2; round++) {
        ck_assert_int_eq(count_in_pages(before, "listed", &narrow, snapshot, OLD_ROWS), OLD_ROWS);
        ck_assert_int_eq(count_in_pages(before, "listed", &narrow, NULL, OLD_ROWS), OLD_ROWS);
        ck_assert_int_eq(count_in_pages(before, "plain", &narrow, NULL, OLD_ROWS), OLD_ROWS);
        OK(widecol_flush(fx.db));
    }
}
END_TEST

Suite *old_snapshots_suite(void)
{
    Suite *suite = suite_create("old_snapshots");
    TCase *tests = fixture_case(suite, "old_snapshots");
    tcase_add_loop_test(tests, lone_snapshot_is_not_evicted_by_short_reads, 0, 3);
    tcase_add_loop_test(tests, snapshot_finds_its_rows_among_many_later_appends, 0, 2);
    tcase_add_test(tests, snapshot_from_before_a_new_field_leaves_the_index_whole);
    tcase_add_test(tests, readers_from_before_a_new_field_page_through_its_index);
    return suite;
}
