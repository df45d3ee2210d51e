/* purging_test.c - dead data stays dead, and its space comes back. */
#include "suites.h"
#include "support/bulk.h"
#include "support/disk.h"
#include "support/script.h"

enum { ROW_COUNT = 8000, NEARLY_NOTHING_BYTES = 32 * 1024 };

START_TEST(deleted_row_stays_absent_after_its_grace)
{
    RUN("create meter id int key, kwh int, gc_grace_seconds 0");
    RUN("insert meter 1 10");
    RUN("insert meter 2 20");
    OK(widecol_flush(fx.db));
    RUN("delete meter 1");
    OK(widecol_flush(fx.db));
    fixture_advance(10);
    while (fixture_next_stage())
        EXPECT("meter", "2 20");
}
END_TEST

START_TEST(tombstone_outlives_an_older_write_in_the_memtable)
{
    RUN("create meter id int key, kwh int, gc_grace_seconds 5");
    RUN("delete meter 1 @200");
    OK(widecol_flush(fx.db));
    RUN("insert meter 1 10 @100");
    fixture_advance(10);
    EXPECT("get meter 1", "");
    OK(widecol_settle(fx.db));
    while (fixture_next_stage())
        EXPECT("get meter 1", "");
}
END_TEST

START_TEST(tombstone_survives_compaction_within_its_grace)
{
    RUN("create feed who int key, n int asc, note text");
    RUN("delete feed 1 @200");
    RUN("delete feed 2 1 @200");
    RUN("delete feed 3 >= 0 @200");
    RUN("update feed 4 1 null @200");
    RUN("update feed 5 1 'expires' @200 ttl 1");
    fixture_advance(9 * DAY_S);
    OK(widecol_compact(fx.db));
    for (int who = 1; who <= 5; who++)
        RUN("update feed %d 1 'late' @100", who);
    while (fixture_next_stage())
        EXPECT("feed", "");
}
END_TEST

START_TEST(expired_value_does_not_uncover_an_older_one)
{
    RUN("create meter id int key, kwh int, gc_grace_seconds 0");
    RUN("insert meter 1 10");
    OK(widecol_flush(fx.db));
    RUN("update meter 1 20 ttl 1");
    fixture_advance(5);
    while (fixture_next_stage())
        EXPECT("meter", "1 null");
}
END_TEST

START_TEST(expired_row_markers_leave_the_disk)
{
    RUN("create seen tag text key, n int asc, default_time_to_live 60, gc_grace_seconds 60");
    OK(widecol_batch_begin(fx.db));
    for (int i = 0; i < 20000; i++)
        RUN("insert seen 'tag-%u' %d", (unsigned)i * 2654435761U, i);
    OK(widecol_batch_commit(fx.db));
    OK(widecol_flush(fx.db));
    ck_assert_uint_gt(disk_usage(".sst"), NEARLY_NOTHING_BYTES);

    fixture_advance(121);
    OK(widecol_compact(fx.db));
    EXPECT("seen", "");
    ck_assert_uint_lt(disk_usage(".sst"), 1024);
}
END_TEST

static void fill(const char *settings)
{
    bulk_create("bulk", settings);
    bulk_write(fx.db, "bulk", 0, ROW_COUNT, 1);
    OK(widecol_flush(fx.db));
    ck_assert_uint_gt(disk_usage(".sst"), (size_t)ROW_COUNT * BULK_BODY_BYTES);
}

START_TEST(space_of_expired_rows_returns_unasked)
{
    fill(", default_time_to_live 60");
    fixture_advance(60);
    OK(widecol_settle(fx.db));
    ck_assert_uint_lt(disk_usage(".sst"), NEARLY_NOTHING_BYTES);
    EXPECT("bulk", "");
}
END_TEST

START_TEST(space_of_deleted_partitions_returns_unasked)
{
    fill("");
    for (int part = 0; part < BULK_PARTITIONS; part++)
        RUN("delete bulk %d", part);
    OK(widecol_settle(fx.db));
    ck_assert_uint_lt(disk_usage(".sst"), NEARLY_NOTHING_BYTES);
    EXPECT("bulk", "");
}
END_TEST

START_TEST(space_of_deleted_rows_returns_unasked)
{
    const int kept = ROW_COUNT / 10;
    fill("");
    OK(widecol_batch_begin(fx.db));
    for (int n = kept; n < ROW_COUNT; n++)
        RUN("delete bulk %d %d", n % BULK_PARTITIONS, n);
    OK(widecol_batch_commit(fx.db));
    OK(widecol_settle(fx.db));
    ck_assert_uint_lt(disk_usage(".sst"), (size_t)2 * kept * BULK_BODY_BYTES);
    RETURNS(WIDECOL_DONE, bulk_scan(fx.db, NULL, "bulk", kept, 1));
}
END_TEST

START_TEST(truncate_and_drop_free_their_files)
{
    fill("");
    RUN("index bulk by_version version");
    RUN("%s bulk", _i == 0 ? "truncate" : "drop");
    OK(widecol_settle(fx.db));
    ck_assert_uint_eq(disk_usage(".sst") + disk_usage(".idx"), 0);
}
END_TEST

Suite *purging_suite(void)
{
    Suite *suite = suite_create("purging");
    TCase *tests = fixture_case(suite, "purging");
    tcase_add_test(tests, deleted_row_stays_absent_after_its_grace);
    tcase_add_test(tests, tombstone_outlives_an_older_write_in_the_memtable);
    tcase_add_test(tests, tombstone_survives_compaction_within_its_grace);
    tcase_add_test(tests, expired_value_does_not_uncover_an_older_one);
    tcase_add_test(tests, expired_row_markers_leave_the_disk);
    tcase_add_test(tests, space_of_expired_rows_returns_unasked);
    tcase_add_test(tests, space_of_deleted_partitions_returns_unasked);
    tcase_add_test(tests, space_of_deleted_rows_returns_unasked);
    tcase_add_loop_test(tests, truncate_and_drop_free_their_files, 0, 2);
    return suite;
}
