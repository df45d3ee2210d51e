/* task_test.c - compactions of chosen files, with writes at chosen moments, bring nothing back. */
#include "db/task.h"

#include "api/handles.h"
#include "db/view.h"
#include "suites.h"
#include "support/script.h"

enum { GRACE_S = 5 };

static struct database *db;

/* Keeps the background compactor out until the test ends. */
static void set_up(void)
{
    db = fx.db->database;
    mutex_lock(&db->compaction_lock);
    RUN("create feed who int key, n int asc, note text, gc_grace_seconds %d", GRACE_S);
}

static void tear_down(void)
{
    mutex_unlock(&db->compaction_lock);
}

/* Each of these deletes row (1, 1), or its one cell, and is flushed as a file. */
static const char *const deletes[] = {"delete feed 1 1 @200", "delete feed 1 @200",
                                      "delete feed 1 >= 0 @200", "update feed 1 1 null @200",
                                      "update feed 1 1 'brief' @200 ttl 1"};
enum { DELETE_COUNT = COUNT_OF(deletes) };

static void write_file(const char *statement)
{
    RUN("%s", statement);
    OK(widecol_flush(fx.db));
}

/* Lets the grace pass, and chooses to merge the files from number `first` on, oldest first. */
static struct task choose_from(size_t first)
{
    fixture_advance(2 * GRACE_S);
    struct view view = view_acquire(db);
    struct table *table = table_retain(view.catalog->tables[0]);
    struct task task = {
        .table = table, .purge = task_purge(db, &view, table), .takes_all = first == 0};
    view_release(&view);
    for (size_t i = first; i < table->file_count; i++)
        task.inputs[task.input_count++] = table->files[i];
    return task;
}

/* Returns how many files the table then has. */
static size_t run(struct task task)
{
    struct error err;
    OK(task_run(db, &task, NULL, &err));
    table_release(task.table);
    struct view view = view_acquire(db);
    const size_t file_count = view.catalog->tables[0]->file_count;
    view_release(&view);
    return file_count;
}

START_TEST(a_tombstone_stays_while_an_older_value_is_outside_the_merge)
{
    write_file("update feed 1 1 'old' @100");
    write_file(deletes[_i]);
    ck_assert_uint_eq(run(choose_from(1)), 2);
    EXPECT("feed", "");
    ck_assert_uint_eq(run(choose_from(0)), 0);
    EXPECT("feed", "");
}
END_TEST

START_TEST(a_tombstone_goes_if_files_outside_lack_its_partition)
{
    write_file("update feed 2 1 'other' @100");
    write_file(deletes[_i]);
    ck_assert_uint_eq(run(choose_from(1)), 1);
    EXPECT("feed", "2 1 'other'");
}
END_TEST

START_TEST(a_tombstone_stays_while_an_older_value_is_in_memory)
{
    write_file(deletes[_i]);
    RUN("update feed 1 1 'old' @100");
    ck_assert_uint_eq(run(choose_from(0)), 1);
    EXPECT("feed", "");
}
END_TEST

START_TEST(an_older_write_that_overtakes_a_purge_stays_deleted)
{
    for (int variant = 0; variant < 4; variant++) {
        const bool is_flushed = variant & 1;
        RUN("truncate feed");
        write_file(deletes[_i]);
        struct task task = choose_from(0);
        task.drops = variant & 2;

        RUN("update feed 1 1 'old' @100");
        if (is_flushed)
            OK(widecol_flush(fx.db));
        EXPECT("feed", "");
        ck_assert_uint_ge(run(task), 1 + is_flushed);
        EXPECT("feed", "");
    }
}
END_TEST

START_TEST(a_newer_write_does_not_hold_up_a_purge)
{
    write_file(deletes[_i]);
    const struct task task = choose_from(0);
    write_file("update feed 1 1 'new' @300");
    ck_assert_uint_eq(run(task), 1);
    EXPECT("feed", "1 1 'new'");
}
END_TEST

START_TEST(a_merge_that_a_truncation_overtakes_is_discarded)
{
    write_file("insert feed 1 1 'a'");
    write_file("insert feed 1 2 'b'");
    const struct task task = choose_from(0);
    RUN("truncate feed");
    ck_assert_uint_eq(run(task), 0);
    EXPECT("feed", "");
}
END_TEST

Suite *task_suite(void)
{
    Suite *suite = suite_create("task");
    TCase *tests = fixture_case(suite, "task");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_tombstone_stays_while_an_older_value_is_outside_the_merge, 0,
                        DELETE_COUNT);
    tcase_add_loop_test(tests, a_tombstone_goes_if_files_outside_lack_its_partition, 0,
                        DELETE_COUNT);
    tcase_add_loop_test(tests, a_tombstone_stays_while_an_older_value_is_in_memory, 0,
                        DELETE_COUNT);
    tcase_add_loop_test(tests, an_older_write_that_overtakes_a_purge_stays_deleted, 0,
                        DELETE_COUNT);
    tcase_add_loop_test(tests, a_newer_write_does_not_hold_up_a_purge, 0, DELETE_COUNT);
    tcase_add_test(tests, a_merge_that_a_truncation_overtakes_is_discarded);
    return suite;
}
