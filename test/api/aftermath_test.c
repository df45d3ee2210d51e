/* aftermath_test.c - a failure leaves nothing behind that holds up other work. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "suites.h"
#include "support/disk.h"
#include "support/script.h"

static size_t count_table_files(void)
{
    struct disk_files list;
    disk_list(".sst", &list);
    return list.count;
}

static void flush_one_by_one(const char *table, int row_count)
{
    for (int n = 0; n < row_count; n++) {
        RUN("insert %s %d", table, n);
        OK(widecol_flush(fx.db));
    }
}

START_TEST(two_damaged_tables_do_not_keep_a_third_from_compaction)
{
    enum { MERGED_COUNT = 8, STUCK_COUNT = 2 * (1 + MERGED_COUNT) };
    RUN("create a id int key");
    RUN("create b id int key");
    RUN("create sound id int key");
    flush_one_by_one("a", 1);
    flush_one_by_one("b", 1);
    fixture_close();
    struct disk_files saved;
    disk_save(&saved);
    for (size_t i = 0; i < saved.count; i++)
        if (strstr(strrchr(saved.files[i].path, '/'), ".sst") != NULL)
            saved.files[i].bytes[0] ^= 1; /* The first block's checksum. */
    disk_restore(&saved);
    disk_release(&saved);
    fixture_open();

    /* The damaged tables have more files than the sound one, so they are more urgent. */
    flush_one_by_one("a", MERGED_COUNT);
    flush_one_by_one("b", MERGED_COUNT);
    flush_one_by_one("sound", MERGED_COUNT);
    while (count_table_files() >= STUCK_COUNT + MERGED_COUNT)
        sched_yield(); /* widecol_settle() would end at the first failure. */
    ck_assert_uint_eq(script_count("sound"), MERGED_COUNT);
    RETURNS(WIDECOL_CORRUPT, widecol_settle(fx.db));
    fixture_close();
    ck_assert_uint_gt(count_table_files(), STUCK_COUNT);
}
END_TEST

/* Deletes rows 0 and 1, 4 and 5, and so on, in one batch. */
static int delete_ranges(int64_t count)
{
    widecol_table *feed = fixture_table("feed");
    const widecol_value who = widecol_int(1);
    OK(widecol_batch_begin(fx.db));
    for (int64_t i = 0; i < count; i++) {
        const widecol_value ends[] = {widecol_int(4 * i), widecol_int(4 * i + 1)};
        (void)widecol_delete_range(feed, &who, 1, &ends[0], &ends[1], 0, NULL);
    }
    return widecol_batch_commit(fx.db);
}

START_TEST(batch_of_too_many_range_deletes_is_refused_whole)
{
    fixture_restart((struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES});
    RUN("create feed who int key, n int asc");
    RUN("batch insert feed 1 0; insert feed 1 2; insert feed 1 4");
    FAILS(WIDECOL_TOO_BIG, "batch", delete_ranges(3000)); /* Their bytes alone would fit. */
    while (fixture_next_stage())
        EXPECT("feed select n", "0; 2; 4");
    OK(delete_ranges(1000));
    EXPECT("feed select n", "2");
}
END_TEST

/* The batch leaves an empty part of the memtable, from before the index. */
START_TEST(index_created_after_a_failed_batch_is_ready)
{
    RUN("create pet id int key, age int");
    RUN("create toy id int key");
    OK(widecol_batch_begin(fx.db));
    RUN("insert pet 1 3");
    RUN("insert toy 1");
    RUN("drop toy");
    RETURNS(WIDECOL_NOT_FOUND, widecol_batch_commit(fx.db));
    RUN("index pet by_age age");
    EXPECT("pet where age >= 0 order age asc", "");
    RUN("insert pet 2 5");
    EXPECT("pet where age >= 0 order age asc", "2 5");
}
END_TEST

static int open_without_room(void)
{
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max}) == 0);
    const int status = fixture_try_open();
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    (void)signal(SIGXFSZ, handler);
    return status;
}

/* They may be what fills the disk, so they go even if the log's rows then cannot be written. */
START_TEST(opening_removes_the_files_that_a_crash_left)
{
    static const char *const names[] = {"000900.sst", "000900-7.idx", "000901-2.tmp"};
    char paths[COUNT_OF(names)][600];
    RUN("create pet id int key");
    flush_one_by_one("pet", 1);
    RUN("insert pet 1");
    struct disk_files crashed;
    disk_save(&crashed);
    fixture_close();
    disk_restore(&crashed);
    disk_release(&crashed);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        (void)snprintf(paths[i], sizeof paths[i], "%s/%s", fx.dir, names[i]);
        disk_write(paths[i], "half", 4);
    }

    if (_i == 0)
        fixture_open();
    else
        ck_assert_int_ne(open_without_room(), WIDECOL_OK);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        REQUIRE(access(paths[i], F_OK) != 0);
    fixture_reopen();
    ck_assert_uint_eq(script_count("pet"), 2);
}
END_TEST

Suite *aftermath_suite(void)
{
    Suite *suite = suite_create("aftermath");
    TCase *tests = fixture_case(suite, "aftermath");
    tcase_add_test(tests, two_damaged_tables_do_not_keep_a_third_from_compaction);
    tcase_add_test(tests, batch_of_too_many_range_deletes_is_refused_whole);
    tcase_add_test(tests, index_created_after_a_failed_batch_is_ready);
    tcase_add_loop_test(tests, opening_removes_the_files_that_a_crash_left, 0, 2);
    return suite;
}
