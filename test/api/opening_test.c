/* opening_test.c - options, connections, the lock, and what the directory holds. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "suites.h"
#include "support/child.h"
#include "support/disk.h"
#include "support/script.h"

static void expect_open_fails(const char *path, const widecol_options *options, int expected)
{
    widecol_db *db;
    int status = widecol_open(path, options, &db);
    fixture_check(__FILE__, __LINE__, "widecol_open", db, status, expected, "");
    ck_assert_ptr_nonnull(db);
    ck_assert_int_ne(widecol_keyspace_create(db, "unused"), WIDECOL_OK);
    widecol_close(db);
}

static void expect_locked_for_another_process(int go)
{
    char byte;
    widecol_db *db;
    REQUIRE(read(go, &byte, 1) == 1);
    REQUIRE(widecol_open(fx.dir, NULL, &db) == WIDECOL_LOCKED);
    raise(SIGKILL);
}

/* A refusal must not drop the lock, as closing any descriptor does to a classic fcntl lock. */
START_TEST(second_opener_is_refused_in_this_process_and_then_another)
{
    int go[2];
    REQUIRE(pipe(go) == 0);
    fixture_close(); /* The child must not inherit the lock or the library's threads. */
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0)
        expect_locked_for_another_process(go[0]);
    fixture_open();
    expect_open_fails(fx.dir, NULL, WIDECOL_LOCKED);
    REQUIRE(write(go[1], "", 1) == 1);
    child_reap(child);
    close(go[0]);
    close(go[1]);
    RUN("create t id int key");
}
END_TEST

START_TEST(database_stays_open_until_its_last_connection_closes)
{
    RUN("create t id int key");
    widecol_db *second = fixture_connect();
    fixture_close();
    fx.db = second;
    expect_open_fails(fx.dir, NULL, WIDECOL_LOCKED);
    RUN("insert t 1");
    fixture_reopen();
    EXPECT("t", "1");
}
END_TEST

START_TEST(missing_database_is_not_created_unless_wanted)
{
    widecol_options *options;
    OK(widecol_options_new(&options));
    OK(widecol_options_set(options, WIDECOL_OPTION_CREATE, 0));
    fixture_close();
    OK(widecol_open(fx.dir, options, &fx.db));
    fixture_close();
    disk_remove(fx.dir);
    expect_open_fails(fx.dir, options, WIDECOL_NOT_FOUND);
    ck_assert_int_ne(access(fx.dir, F_OK), 0);
    widecol_options_free(options);
}
END_TEST

START_TEST(bad_option_or_path_fails_the_open)
{
    const struct {
        int option;
        int64_t value;
    } bad[] = {{WIDECOL_OPTION_MEMORY_BYTES, SMALL_BUDGET_BYTES - 1},
               {WIDECOL_OPTION_SYNC_INTERVAL_MS, -1},
               {WIDECOL_OPTION_CREATE, 2},
               {99, 1}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        widecol_options *options;
        OK(widecol_options_new(&options));
        RETURNS(WIDECOL_INVALID, widecol_options_set(options, bad[i].option, bad[i].value));
        expect_open_fails(":memory:", options, WIDECOL_INVALID);
        widecol_options_free(options);
    }
    expect_open_fails(NULL, NULL, WIDECOL_INVALID);
}
END_TEST

START_TEST(memory_databases_are_private_and_leave_no_files)
{
    fixture_restart((struct fixture_config){.in_memory = true});
    RUN("create t id int key");
    RUN("insert t 1");
    while (fixture_next_stage())
        EXPECT("t", "1");
    widecol_db *other;
    OK(widecol_open(":memory:", NULL, &other));
    OK_ON(other, widecol_keyspace_create(other, "ks"));
    OK(widecol_close(other));
    ck_assert_int_ne(access(":memory:", F_OK), 0);
}
END_TEST

static void make_each_kind_of_file(void)
{
    RUN("create t id int key, v int");
    RUN("index t by_v v");
    RUN("insert t 1 1");
    OK(widecol_flush(fx.db));
    RUN("insert t 2 2");
}

START_TEST(files_are_private_whatever_the_umask)
{
    mode_t previous = umask(0);
    fixture_restart(fx.config);
    make_each_kind_of_file();
    umask(previous);
    struct stat info;
    REQUIRE(stat(fx.dir, &info) == 0);
    ck_assert_uint_eq(info.st_mode & 0777U, 0700);
    struct disk_files list;
    disk_list("", &list);
    ck_assert_uint_ge(list.count, 5);
    for (size_t i = 0; i < list.count; i++) {
        if (stat(list.files[i].path, &info) == 0) /* A flushed log may just have gone. */
            ck_assert_msg((info.st_mode & 0777U) == 0600, "%s is not private", list.files[i].path);
    }
}
END_TEST

static int count_descriptors(bool inherited_only)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++) {
        int flags = fcntl(fd, F_GETFD);
        count += flags >= 0 && (!inherited_only || (flags & FD_CLOEXEC) == 0);
    }
    return count;
}

START_TEST(descriptors_are_neither_inherited_nor_leaked)
{
    fixture_close();
    int inherited = count_descriptors(true);
    int all = count_descriptors(false);
    fixture_open();
    make_each_kind_of_file();
    ck_assert_int_eq(count_descriptors(true), inherited);
    fixture_close();
    ck_assert_int_eq(count_descriptors(false), all);
}
END_TEST

START_TEST(close_releases_open_handles_and_leaves_no_log)
{
    make_each_kind_of_file();
    widecol_snapshot *snapshot;
    widecol_query *query;
    widecol_cursor *cursor;
    OK(widecol_snapshot_open(fx.db, &snapshot));
    OK(widecol_query_new(fixture_table("t"), &query));
    OK(widecol_query_run(query, snapshot, &cursor));
    fixture_close();
    ck_assert_uint_eq(disk_usage(".log"), 0);
    fixture_open();
    EXPECT("t", "1 1; 2 2");
}
END_TEST

START_TEST(forked_child_is_refused_and_cannot_harm_its_parent)
{
    RUN("create pet id int key, age int");
    RUN("insert pet 1 5");
    widecol_table *pet = fixture_table("pet");
    widecol_query *query;
    widecol_cursor *cursor;
    OK(widecol_query_new(pet, &query));
    OK(widecol_query_run(query, NULL, &cursor));
    const widecol_value values[] = {widecol_int(2), widecol_int(7)};
    const widecol_value *row;

    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        widecol_db *other;
        FAILS(WIDECOL_INVALID, "fork", widecol_insert(pet, values, 2, NULL));
        FAILS(WIDECOL_INVALID, "fork", widecol_get(pet, values, 1, &row));
        FAILS(WIDECOL_INVALID, "fork", widecol_cursor_next(cursor, &row));
        FAILS(WIDECOL_INVALID, "fork", widecol_compact(fx.db));
        RETURNS(WIDECOL_INVALID, widecol_connect(fx.db, &other));
        widecol_cursor_close(cursor);
        widecol_query_free(query);
        RETURNS(WIDECOL_INVALID, widecol_close(fx.db));
        raise(SIGKILL);
    }
    child_reap(child);

    OK(widecol_cursor_next(cursor, &row));
    ck_assert_int_eq(row[1].integer, 5);
    RUN("update pet 1 6");
    fixture_reopen();
    EXPECT("pet", "1 6");
}
END_TEST

Suite *opening_suite(void)
{
    Suite *suite = suite_create("opening");
    TCase *tests = fixture_case(suite, "opening");
    tcase_add_test(tests, second_opener_is_refused_in_this_process_and_then_another);
    tcase_add_test(tests, database_stays_open_until_its_last_connection_closes);
    tcase_add_test(tests, missing_database_is_not_created_unless_wanted);
    tcase_add_test(tests, bad_option_or_path_fails_the_open);
    tcase_add_test(tests, memory_databases_are_private_and_leave_no_files);
    tcase_add_test(tests, files_are_private_whatever_the_umask);
    tcase_add_test(tests, descriptors_are_neither_inherited_nor_leaked);
    tcase_add_test(tests, forked_child_is_refused_and_cannot_harm_its_parent);
    tcase_add_test(tests, close_releases_open_handles_and_leaves_no_log);
    return suite;
}
