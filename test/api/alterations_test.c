/* alterations_test.c - columns and settings change while a table is in use. */
#include "suites.h"
#include "support/bulk.h"
#include "support/child.h"
#include "support/disk.h"
#include "support/script.h"
#include "support/worker.h"

static void create_pet(void)
{
    RUN("create pet id int key, age int, coat text");
    RUN("insert pet 1 3 'tan'");
    OK(widecol_flush(fx.db));
    RUN("insert pet 2 4 'grey'");
}

START_TEST(new_column_comes_last_and_is_null)
{
    create_pet();
    RUN("alter pet add aliases set<text>");
    RUN("insert pet 3 5 'red' ['Bo']");
    while (fixture_next_stage())
        EXPECT("pet", "1 3 'tan' null; 2 4 'grey' null; 3 5 'red' ['Bo']");
}
END_TEST

START_TEST(first_static_column_joins_a_filled_table)
{
    RUN("create feed who int key, n int asc");
    RUN("batch insert feed 1 1; insert feed 2 1");
    OK(widecol_flush(fx.db));
    RUN("insert feed 1 2");
    RUN("alter feed add title text static");
    RUN("update feed 1 _ 'new'");
    while (fixture_next_stage())
        EXPECT("feed", "1 1 'new'; 1 2 'new'; 2 1 null");
}
END_TEST

START_TEST(column_added_again_has_none_of_its_old_values)
{
    create_pet();
    RUN("update pet 1 9 @9223372036854775807");
    RUN("alter pet drop age");
    EXPECT("pet", "1 'tan'; 2 'grey'");
    EXPECT("pet select age", "WIDECOL_NOT_FOUND");
    RUN("alter pet add age %s", _i == 0 ? "int" : "varint");
    RUN("update pet 2 _ 7 @1");
    while (fixture_next_stage())
        EXPECT("pet", "1 'tan' null; 2 'grey' 7");
}
END_TEST

START_TEST(row_goes_with_its_only_column)
{
    create_pet();
    RUN("update pet 3 5");
    OK(widecol_flush(fx.db));
    RUN("update pet 4 6");
    RUN("alter pet drop age");
    while (fixture_next_stage()) {
        EXPECT("pet select id", "1; 2");
        EXPECT("get pet 3", "");
        RUN("batch if pet 4 absent; insert pet 1");
    }
}
END_TEST

START_TEST(old_handle_keeps_its_shape)
{
    create_pet();
    widecol_table *old = fixture_table("pet");
    RUN("alter pet drop age");
    RUN("alter pet add age int");
    RUN("alter pet rename id tag");
    RUN("update pet 1 _ 8");
    widecol_value row[] = {widecol_int(2), widecol_int(9), widecol_text("red")};
    FAILS(WIDECOL_NOT_FOUND, "age", widecol_insert(old, row, 3, NULL));
    row[1].kind = WIDECOL_UNSET;
    OK(widecol_insert(old, row, 3, NULL));
    for (int round = 0; round < 2; round++) {
        EXPECT_THROUGH(old, "", "1 null 'tan'; 2 null 'red'");
        EXPECT_THROUGH(old, "where id = 1 select age, coat", "null 'tan'");
        EXPECT_THROUGH(old, "where age > 0", "");
        OK(widecol_compact(fx.db));
    }
    while (fixture_next_stage())
        EXPECT("pet", "1 'tan' 8; 2 'red' null");
}
END_TEST

START_TEST(open_cursor_still_reads_a_dropped_column)
{
    create_pet();
    widecol_cursor *cursor;
    OK(script_query(fx.db, NULL, "pet", &cursor));
    RUN("alter pet drop age");
    OK(widecol_compact(fx.db));
    EXPECT_TEXT(script_drain(cursor, 0), "1 3 'tan'; 2 4 'grey'");
}
END_TEST

START_TEST(batch_that_straddles_a_drop_is_whole_or_absent)
{
    create_pet();
    widecol_db *other = fixture_connect();
    OK(widecol_batch_begin(fx.db));
    RUN("update pet 1 9 'red' @9223372036854775807");
    OK_ON(other, script_try_on(other, "alter pet drop age"));
    OK_ON(other, script_try_on(other, "alter pet add age text"));
    OK(widecol_close(other));
    int status = widecol_batch_commit(fx.db);
    REQUIRE(status == WIDECOL_OK || status == WIDECOL_NOT_FOUND);
    while (fixture_next_stage())
        EXPECT("get pet 1", status == WIDECOL_OK ? "1 'red' null" : "1 'tan' null");
}
END_TEST

static void write_last_column(struct worker *worker)
{
    int status = script_try_on(worker->db, "insert t %d 1 '7'", (int)(worker->rounds_done % 4));
    REQUIRE(status == WIDECOL_OK || status == WIDECOL_NOT_FOUND || status == WIDECOL_INVALID);
}

START_TEST(writes_that_race_drops_leave_readable_files)
{
    fixture_restart((struct fixture_config){.sync_interval_ms = 100});
    RUN("create t id int key, kept int, last text");
    struct worker writer = {.round = write_last_column};
    worker_start(&writer);
    for (int round = 0; round < 8; round++) {
        worker_await(&writer, 10);
        RUN("alter t drop last");
        if (round % 2 == 0)
            OK(widecol_flush(fx.db));
        RUN("alter t add last %s", round < 7 ? "text" : "int");
    }
    worker_stop(&writer);
    while (fixture_next_stage())
        EXPECT("t", "1 1 null; 0 1 null; 2 1 null; 3 1 null");
}
END_TEST

START_TEST(renamed_key_keeps_its_rows)
{
    RUN("create feed who int key, n int desc");
    RUN("batch insert feed 1 1; insert feed 1 2");
    RUN("alter feed rename who author");
    RUN("alter feed rename n who");
    while (fixture_next_stage()) {
        EXPECT("feed where author = 1 order who asc select who", "1; 2");
        EXPECT("feed select n", "WIDECOL_NOT_FOUND");
    }
}
END_TEST

START_TEST(settings_apply_to_later_writes_through_any_handle)
{
    create_pet();
    widecol_table *old = fixture_table("pet");
    RUN("alter pet set default_time_to_live 60");
    RUN("alter pet set gc_grace_seconds 0");
    const widecol_value row[] = {widecol_int(4), widecol_int(1)};
    OK(widecol_insert(old, row, 2, NULL));
    fixture_reopen();
    RUN("insert pet 3 1");
    while (fixture_next_stage())
        EXPECT("pet select ttl age", "null; null; 60; 60");
}
END_TEST

static void alter_between_writes(void)
{
    RUN("insert pet 4 5 'red'");
    RUN("alter pet drop age");
    RUN("alter pet add age text");
    RUN("insert pet 3 'white' 'old'");
}

START_TEST(log_is_replayed_across_changes)
{
    create_pet();
    child_crash_after(alter_between_writes);
    fixture_open();
    while (fixture_next_stage())
        EXPECT("pet", "1 'tan' null; 2 'grey' null; 4 'red' null; 3 'white' 'old'");
}
END_TEST

START_TEST(changes_touch_no_table_file)
{
    static struct disk_files before;
    static struct disk_files after;
    bulk_create("bulk", "");
    bulk_write(fx.db, "bulk", 0, 1000, 1);
    OK(widecol_compact(fx.db));
    bulk_write(fx.db, "bulk", 1000, 1010, 1);
    disk_list(".sst", &before);
    RUN("alter bulk add extra int");
    RUN("alter bulk drop version");
    RUN("alter bulk add version text");
    RUN("alter bulk rename n seq");
    RUN("alter bulk set gc_grace_seconds 5");
    disk_list(".sst", &after);
    ck_assert_uint_gt(before.count, 0);
    ck_assert_uint_eq(after.count, before.count);
    for (size_t i = 0; i < before.count; i++) {
        ck_assert_str_eq(after.files[i].path, before.files[i].path);
        ck_assert_uint_eq(after.files[i].size, before.files[i].size);
    }
    EXPECT("bulk key 3 19 select seq, extra, version", "19 null null");
}
END_TEST

START_TEST(forbidden_changes_are_refused)
{
    create_pet();
    RUN("index pet by_coat coat");
    RUN("view pet ages id key, age");
    REFUSED(WIDECOL_INVALID, "id", "alter pet drop id");
    REFUSED(WIDECOL_INVALID, "coat", "alter pet drop coat");
    REFUSED(WIDECOL_INVALID, "age", "alter pet drop age");
    REFUSED(WIDECOL_INVALID, "age", "alter pet rename age years");
    REFUSED(WIDECOL_INVALID, "seq", "alter pet add seq int asc");
    REFUSED(WIDECOL_INVALID, "integer", "alter pet add v integer");
    REFUSED(WIDECOL_INVALID, "colour", "alter pet set colour 1");
    REFUSED(WIDECOL_INVALID, "gc_grace_seconds", "alter pet set gc_grace_seconds -1");
    REFUSED(WIDECOL_EXISTS, "coat", "alter pet add coat text");
    REFUSED(WIDECOL_EXISTS, "coat", "alter pet rename id coat");
    REFUSED(WIDECOL_NOT_FOUND, "gone", "alter pet drop gone");
    REFUSED(WIDECOL_NOT_FOUND, "gone", "alter pet rename gone back");
    REFUSED(WIDECOL_NOT_FOUND, "gone", "alter gone add v int");
    while (fixture_next_stage())
        EXPECT("pet", "1 3 'tan'; 2 4 'grey'");
}
END_TEST

Suite *alterations_suite(void)
{
    Suite *suite = suite_create("alterations");
    TCase *tests = fixture_case(suite, "alterations");
    tcase_add_test(tests, new_column_comes_last_and_is_null);
    tcase_add_test(tests, first_static_column_joins_a_filled_table);
    tcase_add_loop_test(tests, column_added_again_has_none_of_its_old_values, 0, 2);
    tcase_add_test(tests, row_goes_with_its_only_column);
    tcase_add_test(tests, old_handle_keeps_its_shape);
    tcase_add_test(tests, open_cursor_still_reads_a_dropped_column);
    tcase_add_test(tests, batch_that_straddles_a_drop_is_whole_or_absent);
    tcase_add_test(tests, writes_that_race_drops_leave_readable_files);
    tcase_add_test(tests, renamed_key_keeps_its_rows);
    tcase_add_test(tests, settings_apply_to_later_writes_through_any_handle);
    tcase_add_test(tests, log_is_replayed_across_changes);
    tcase_add_test(tests, changes_touch_no_table_file);
    tcase_add_test(tests, forbidden_changes_are_refused);
    return suite;
}
