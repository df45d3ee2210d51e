/* index_kinds_test.c - indexes on key, static and collection columns, and several at once.
 * Looped tests index an empty table, a memtable and a file in turn. */
#include "suites.h"
#include "support/script.h"

enum { EMPTY, IN_MEMTABLE, IN_FILE, MOMENT_COUNT };

static void fill_and_index(int moment, const char *fill, const char *const *indexes)
{
    if (moment != EMPTY)
        RUN("%s", fill);
    if (moment == IN_FILE)
        OK(widecol_flush(fx.db));
    for (; *indexes != NULL; indexes++)
        RUN("index %s", *indexes);
    if (moment == EMPTY)
        RUN("%s", fill);
}

START_TEST(clustering_column_is_found_in_every_partition)
{
    RUN("create t p int key, a int asc, b int desc, v int");
    fill_and_index(_i,
                   "batch insert t 0 1 5; update t 1 1 5 9; insert t 1 2 5; insert t 1 2 6; insert "
                   "t 2 1 5; insert t 4 1 5 ttl 1",
                   (const char *[]){"t by_b b", NULL});
    RUN("delete t 2 >= 1");
    fixture_advance(1);
    while (fixture_next_stage()) {
        EXPECT("t where b = 5 select p, a", "1 1; 1 2; 0 1");
        EXPECT("t where b > 0 order b desc select p, a, b", "1 2 6; 0 1 5; 1 2 5; 1 1 5");
    }
}
END_TEST

START_TEST(part_of_a_partition_key_finds_whole_partitions)
{
    RUN("create t site text key, day int key, n int asc, s int static");
    fill_and_index(_i,
                   "batch insert t 'a' 1 1; insert t 'a' 1 2; insert t 'a' 2 _ 7; insert t 'b' 3 "
                   "1; insert t 'c' 4 1",
                   (const char *[]){"t by_day day", NULL});
    RUN("insert t 'a' 1 3");
    RUN("delete t 'c' 4");
    while (fixture_next_stage()) {
        EXPECT("t where day = 1 select n", "1; 2; 3");
        EXPECT("t where day = 2", "'a' 2 null 7");
        EXPECT("t where day > 1 order day desc select day, n", "3 1; 2 null");
    }
}
END_TEST

START_TEST(static_value_finds_every_row_of_its_partition)
{
    RUN("create t p int key, n int asc, s text static, v int");
    fill_and_index(_i, "batch insert t 1 1 'x' 1; insert t 0 _ 'x'; insert t 2 1 'x' 2",
                   (const char *[]){"t by_s s", "t by_v v", NULL});
    RUN("insert t 1 2 _ 2");
    RUN("update t 2 _ 'y'");
    while (fixture_next_stage()) {
        EXPECT("t where s = 'x' select p, n", "1 1; 1 2; 0 null");
        EXPECT("t where s = 'x' where v = 2 select p, n", "1 2");
        EXPECT("t where s > '' order s desc select p, n", "2 1; 0 null; 1 2; 1 1");
        EXPECT("t distinct where s = 'x' select p", "1; 0");
    }
}
END_TEST

START_TEST(list_or_set_is_found_once_while_it_has_the_item)
{
    RUN("create t id int key, l list<int>, s set<text>");
    fill_and_index(_i,
                   "batch insert t 1 [7 7] ['a' 'b']; insert t 0 [7 8] ['a']; insert t 2 [7] "
                   "['a']; add t 4 s ['a'] ttl 1",
                   (const char *[]){"t by_l l", "t by_s s", NULL});
    RUN("batch set t 0 l[0] 9; remove t 0 s ['a']; update t 2 [9] ['b']; add t 1 l [7]; add t 3 s "
        "['a']");
    fixture_advance(1);
    while (fixture_next_stage()) {
        EXPECT("t where l contains 7 select id", "1");
        EXPECT("t where l contains 9 select id", "0; 2");
        EXPECT("t where s contains 'a' select id", "1; 3");
        EXPECT("t where s contains 'a' where s contains 'b' select id", "1");
    }
}
END_TEST

START_TEST(map_is_found_by_key_value_and_entry)
{
    RUN("create t id int key, m map<text, text>");
    fill_and_index(_i,
                   "batch insert t 1 {'a' 'bc' 'd' 'bc'}; insert t 0 {'ab' 'c'}; insert t 2 {'a' "
                   "'bc'}; insert t 4 {'a' 'bc'}",
                   (const char *[]){"t m1 m", "t m2 m keys", "t m3 m entries", NULL});
    RUN("set t 2 m['a'] ''");
    RUN("set t 4 m['a'] null");
    RUN("set t 1 m['a'] 'stale' @1");
    while (fixture_next_stage()) {
        EXPECT("t where m contains key 'a' select id", "1; 2");
        EXPECT("t where m contains 'bc' select id", "1");
        EXPECT("t where m['a'] = 'bc' select id", "1");
        EXPECT("t where m['a'] = '' select id", "2");
        EXPECT("t where m['a'] < 'c' select id", "1; 2");
        EXPECT("t where m contains 'stale' select id", "");
        const widecol_index *indexes;
        size_t count;
        OK(widecol_table_indexes(fixture_table("t"), &indexes, &count));
        ck_assert_uint_eq(count, 3);
        for (size_t i = 0; i < count; i++)
            ck_assert_int_eq(indexes[i].kind, indexes[i].name[1] - '1');
    }
}
END_TEST

START_TEST(frozen_value_is_indexed_whole)
{
    RUN("create t id int key, s frozen<set<int>>");
    fill_and_index(_i, "batch insert t 1 [1 2]; insert t 2 [1]; insert t 3 []",
                   (const char *[]){"t by_s s", NULL});
    while (fixture_next_stage()) {
        EXPECT("t where s = [2 1] select id", "1");
        EXPECT("t where s >= [] order s asc select id", "3; 2; 1");
        EXPECT("t where s contains 1 select id", "1; 2");
    }
}
END_TEST

START_TEST(several_indexes_meet_across_files)
{
    RUN("create pet home int key, id int asc, coat text, tags set<text>, age int");
    RUN("index pet i1 id");
    RUN("index pet i2 coat");
    RUN("index pet i3 tags");
    for (int pass = 0; pass < 3; pass++) {
        OK(widecol_flush(fx.db));
        OK(widecol_batch_begin(fx.db));
        for (int id = 0; id < 100; id++) {
            if (pass == 0)
                RUN("update pet 1 %d '%s'", id, id % 2 == 0 ? "tan" : "grey");
            else if (pass == 1)
                RUN("add pet 1 %d tags ['%s']", id, id % 3 == 0 ? "shy" : "bold");
            else
                RUN("update pet 1 %d _ _ %d", id, id < 70 ? 1 : 10);
        }
        OK(widecol_batch_commit(fx.db));
    }
    while (fixture_next_stage()) {
        EXPECT("pet where coat = 'tan' where tags contains 'shy' where id < 20 select id",
               "0; 6; 12; 18");
        EXPECT("pet where coat = 'tan' where tags contains 'shy' where age > 9 limit 3 select id",
               "72; 78; 84");
        EXPECT("pet where coat in ['tan' 'grey'] where id > 97 select id", "98; 99");
        EXPECT("pet where tags contains 'shy' where id > 0 order id desc limit 2 select id",
               "99; 96");
        EXPECT("pet where coat = 'tan' per-partition 2 select id", "0; 2");
    }
}
END_TEST

START_TEST(unsuitable_columns_and_orders_are_refused)
{
    RUN("type address zip int");
    RUN("create t id int key, span duration, home address, tags set<int>, attrs map<int, int>, "
        "plain int");
    RUN("index t by_keys attrs keys");
    RUN("index t by_tags tags");
    RUN("index t by_plain plain");
    REFUSED(WIDECOL_INVALID, "span", "index t i span");
    REFUSED(WIDECOL_INVALID, "home", "index t i home");
    REFUSED(WIDECOL_INVALID, "tags", "index t i tags keys");
    REFUSED(WIDECOL_INVALID, "plain", "index t i plain entries");
    REFUSED(WIDECOL_EXISTS, "attrs", "index t i attrs keys");
    FAILS(WIDECOL_INVALID, "", widecol_index_create(fx.db, "ks", "t", "i", "attrs", 99));
    EXPECT("t where tags contains 1 order tags asc", "WIDECOL_INVALID");
    EXPECT("t where plain > 0 order plain asc per-partition 1", "WIDECOL_INVALID");
}
END_TEST

Suite *index_kinds_suite(void)
{
    Suite *suite = suite_create("index_kinds");
    TCase *tests = fixture_case(suite, "index_kinds");
    tcase_add_loop_test(tests, clustering_column_is_found_in_every_partition, 0, MOMENT_COUNT);
    tcase_add_loop_test(tests, part_of_a_partition_key_finds_whole_partitions, 0, MOMENT_COUNT);
    tcase_add_loop_test(tests, static_value_finds_every_row_of_its_partition, 0, MOMENT_COUNT);
    tcase_add_loop_test(tests, list_or_set_is_found_once_while_it_has_the_item, 0, MOMENT_COUNT);
    tcase_add_loop_test(tests, map_is_found_by_key_value_and_entry, 0, MOMENT_COUNT);
    tcase_add_loop_test(tests, frozen_value_is_indexed_whole, 0, MOMENT_COUNT);
    tcase_add_test(tests, several_indexes_meet_across_files);
    tcase_add_test(tests, unsuitable_columns_and_orders_are_refused);
    return suite;
}
