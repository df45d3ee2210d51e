/* statics_test.c - columns with one value for a whole partition. */
#include "suites.h"
#include "support/script.h"

static void create_team(void)
{
    RUN("create team id int key, n int asc, name text static, score int");
}

START_TEST(one_write_changes_the_value_for_every_row)
{
    create_team();
    RUN("insert team 1 1 'old' 10");
    RUN("insert team 1 2 _ 20");
    RUN("insert team 2 1 _ 30");
    if (_i == 1)
        OK(widecol_flush(fx.db));
    RUN("update team 1 _ 'new' @9000000000000000");
    while (fixture_next_stage()) {
        EXPECT("team", "1 1 'new' 10; 1 2 'new' 20; 2 1 null 30");
        EXPECT("get team 1 2", "1 2 'new' 20");
        EXPECT("team key 1 order n desc select n, writetime name",
               "2 9000000000000000; 1 9000000000000000");
        EXPECT("team where name = 'new' where score > 10 select n", "2");
    }
}
END_TEST

START_TEST(partition_without_rows_gives_one_row_unless_rows_are_asked_for)
{
    create_team();
    RUN("insert team 1 _ 'alone'");
    RUN("update team 2 5 'updated'");
    RUN("insert team 3 5 'inserted'");
    while (fixture_next_stage()) {
        EXPECT("team", "1 null 'alone' null; 2 null 'updated' null; 3 5 'inserted' null");
        EXPECT("team key 1 order n desc", "1 null 'alone' null");
        EXPECT("team where name = 'alone' select id", "1");
        EXPECT("team key 1 where n > 0", "");
        EXPECT("team key 1 5", "");
        EXPECT("team where score != 0", "");
        EXPECT("get team 1 5", "");
        EXPECT("get team 3 6", "");
    }
}
END_TEST

START_TEST(only_a_partition_delete_removes_the_value)
{
    create_team();
    for (int id = 1; id <= 4; id++)
        RUN("insert team %d 1 'name' 10", id);
    OK(widecol_flush(fx.db));
    RUN("delete team 1 1");
    RUN("delete team 2 >= 0");
    RUN("delete team 3");
    RUN("delete team 4");
    RUN("insert team 4 2");
    while (fixture_next_stage())
        EXPECT("team", "1 null 'name' null; 2 null 'name' null; 4 2 null null");
}
END_TEST

START_TEST(partition_goes_with_its_last_value)
{
    create_team();
    RUN("insert team 1 _ 'brief' ttl 5");
    RUN("insert team 2 _ 'nulled'");
    RUN("insert team 3 1");
    RUN("update team 3 _ 'brief' ttl 5");
    OK(widecol_flush(fx.db));
    RUN("update team 2 _ null");
    fixture_advance(5);
    while (fixture_next_stage()) {
        EXPECT("team", "3 1 null null");
        EXPECT("team distinct", "3 null");
    }
}
END_TEST

START_TEST(static_collection_is_edited_by_either_key)
{
    RUN("create t p int key, c int desc, log list<int> static, m map<int, int> static");
    RUN("add t 1 log [1 2]");
    OK(widecol_flush(fx.db));
    RUN("add t 1 9 log [3]");
    RUN("set t 1 log[0] 7");
    RUN("set t 1 m[4] 5");
    while (fixture_next_stage())
        EXPECT("t", "1 null [7 2 3] {4 5}");
}
END_TEST

START_TEST(misplaced_statics_are_refused)
{
    create_team();
    RUN("create flat id int key");
    REFUSED(WIDECOL_INVALID, "shared", "create t id int key, shared int static");
    REFUSED(WIDECOL_INVALID, "shared", "alter flat add shared int static");
    REFUSED(WIDECOL_INVALID, "", "insert team 1 _ 'name' 10");
    EXPECT("team", "");
}
END_TEST

Suite *statics_suite(void)
{
    Suite *suite = suite_create("statics");
    TCase *tests = fixture_case(suite, "statics");
    tcase_add_loop_test(tests, one_write_changes_the_value_for_every_row, 0, 2);
    tcase_add_test(tests, partition_without_rows_gives_one_row_unless_rows_are_asked_for);
    tcase_add_test(tests, only_a_partition_delete_removes_the_value);
    tcase_add_test(tests, partition_goes_with_its_last_value);
    tcase_add_test(tests, static_collection_is_edited_by_either_key);
    tcase_add_test(tests, misplaced_statics_are_refused);
    return suite;
}
