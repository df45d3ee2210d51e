/* collections_test.c - lists, sets and maps, frozen and with a cell for each element. */
#include "suites.h"
#include "support/script.h"

static void create_bag(void)
{
    RUN("create bag id int key, items list<int>, tags set<text>, attrs map<text, int>");
}

START_TEST(sets_and_maps_are_sorted_and_lists_keep_their_order)
{
    create_bag();
    RUN("insert bag 1 [3 1 3] ['b' '' 'a' 'b'] {'y' 1 'x' 2 'y' 3}");
    RUN("create ice id int key, items frozen<list<int>>, ns frozen<set<int>>, m frozen<map<int, "
        "text>>");
    RUN("insert ice 1 [3 1 3] [2 -1 2] {2 'a' -1 'b' 2 'c'}");
    while (fixture_next_stage()) {
        EXPECT("get bag 1", "1 [3 1 3] ['' 'a' 'b'] {'x' 2 'y' 3}");
        EXPECT("ice", "1 [3 1 3] [-1 2] {-1 'b' 2 'c'}");
        EXPECT("bag select items[1], items[3], attrs['y'], attrs['z']", "1 null 3 null");
        EXPECT("ice select items[2], m[2], m[3]", "3 'c' null");
    }
}
END_TEST

START_TEST(empty_collection_is_null_unless_it_is_frozen)
{
    RUN("create t id int key, loose set<int>, whole frozen<set<int>>");
    RUN("insert t 1 [] []");
    RUN("update t 2 []");
    RUN("add t 3 loose []");
    RUN("remove t 4 loose []");
    RUN("insert t 0 [7]");
    RUN("add t 0 loose []");
    RUN("remove t 0 loose []");
    while (fixture_next_stage())
        EXPECT("t", "1 null []; 0 [7] null");
}
END_TEST

START_TEST(whole_write_replaces_older_elements)
{
    create_bag();
    for (int id = 1; id <= 3; id++)
        RUN("insert bag %d [1] ['a'] {'a' 1}", id);
    if (_i == 1)
        OK(widecol_flush(fx.db));
    RUN("update bag 1 [2] ['b'] {'b' 2}");
    RUN("update bag 2 [] _ {}");
    RUN("update bag 3 null null");
    while (fixture_next_stage())
        EXPECT("bag", "1 [2] ['b'] {'b' 2}; 2 null ['a'] null; 3 null null {'a' 1}");
}
END_TEST

START_TEST(whole_write_spares_elements_of_its_timestamp_and_null_does_not)
{
    create_bag();
    for (int id = 1; id <= 3; id++) {
        RUN("add bag %d tags ['before'] @9", id);
        RUN("add bag %d tags ['equal'] @10", id);
        RUN("add bag %d tags ['later'] @11", id);
    }
    OK(widecol_flush(fx.db));
    RUN("update bag 1 _ ['new'] @10");
    RUN("update bag 2 _ [] @10");
    RUN("update bag 3 _ null @10");
    while (fixture_next_stage())
        EXPECT("bag select tags", "['equal' 'later' 'new']; ['equal' 'later']; ['later']");
}
END_TEST

static const char *const edits[] = {"add bag 1 items [1 2]",
                                    "prepend bag 1 items [8 9]",
                                    "add bag 1 items [9 3]",
                                    "remove bag 1 items [9 77]",
                                    "set bag 1 items[1] 5",
                                    "set bag 1 items[2] null",
                                    "prepend bag 1 items [0]",
                                    "add bag 1 tags ['c' 'a']",
                                    "add bag 1 tags ['b' 'a']",
                                    "remove bag 1 tags ['c' 'z']",
                                    "add bag 1 attrs {'a' 1 'b' 2 'c' 3}",
                                    "set bag 1 attrs['a'] 7",
                                    "set bag 1 attrs['b'] null",
                                    "remove bag 1 attrs ['c']",
                                    "add bag 1 attrs {'d' 4}"};

/* The edits are made plainly, each in a file of its own, each after a reopen, and in one batch. */
START_TEST(edits_build_on_each_other)
{
    create_bag();
    if (_i == 3)
        OK(widecol_batch_begin(fx.db));
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        RUN("%s", edits[i]);
        if (_i == 1)
            OK(widecol_flush(fx.db));
        if (_i == 2)
            fixture_reopen();
    }
    if (_i == 3)
        OK(widecol_batch_commit(fx.db));
    while (fixture_next_stage())
        EXPECT("bag", "1 [0 8 5 3] ['a' 'b'] {'a' 7 'd' 4}");
}
END_TEST

START_TEST(list_is_in_commit_order_whatever_the_timestamps_and_the_clock)
{
    create_bag();
    RUN("add bag 1 items [1] @30");
    RUN("add bag 1 items [2] @20");
    fixture_set_clock(START_US - (60 * SECOND_US));
    fixture_reopen();
    RUN("add bag 1 items [3] @10");
    RUN("prepend bag 1 items [0] @5");
    while (fixture_next_stage())
        EXPECT("bag select items, writetime items", "[0 1 2 3] [5 30 20 10]");
}
END_TEST

START_TEST(elements_have_their_own_timestamps_and_ttls)
{
    create_bag();
    RUN("add bag 1 attrs {'a' 1} @10 ttl 5");
    RUN("set bag 1 attrs['b'] 2 @20");
    OK(widecol_flush(fx.db));
    RUN("set bag 1 attrs['b'] 9 @19");
    RUN("set bag 1 attrs['c'] 3 @30 ttl 50");
    RUN("add bag 1 items [1] ttl 5");
    RUN("add bag 1 items [2 3]");
    EXPECT("bag select writetime attrs, ttl attrs", "[10 20 30] [5 null 50]");
    fixture_advance(5);
    RUN("set bag 1 items[0] 7");
    while (fixture_next_stage()) {
        EXPECT("bag", "1 [7 3] null {'b' 2 'c' 3}");
        EXPECT("bag select writetime attrs['b'], ttl attrs['c'], writetime attrs['a'], ttl tags",
               "20 45 null null");
    }
}
END_TEST

START_TEST(edited_row_lasts_only_as_long_as_its_elements)
{
    create_bag();
    RUN("add bag 1 tags ['a']");
    RUN("add bag 2 tags ['a'] ttl 1");
    RUN("add bag 3 tags ['a']");
    RUN("add bag 4 tags ['a']");
    OK(widecol_flush(fx.db));
    RUN("remove bag 1 tags ['a']");
    RUN("delete bag 3");
    RUN("add bag 3 tags ['b']");
    fixture_advance(1);
    while (fixture_next_stage())
        EXPECT("bag select id, tags", "4 ['a']; 3 ['b']");
}
END_TEST

START_TEST(position_outside_a_list_fails_the_whole_batch)
{
    create_bag();
    RUN("insert bag 1 [4 5]");
    REFUSED(WIDECOL_INVALID, "", "batch insert bag 2; set bag 1 items[2] 6");
    REFUSED(WIDECOL_INVALID, "", "set bag 1 items[-1] 6");
    REFUSED(WIDECOL_INVALID, "", "set bag 3 items[0] null");
    while (fixture_next_stage())
        EXPECT("bag select id, items", "1 [4 5]");
}
END_TEST

START_TEST(frozen_collections_nest_and_serve_as_keys)
{
    RUN("create t p frozen<set<int>> key, c frozen<list<int>> desc, m map<frozen<list<text>>, "
        "frozen<map<int, set<int>>>>");
    RUN("insert t [2 1] [1]");
    RUN("insert t [1 2 2] []");
    RUN("insert t [1 2] [1 -5]");
    RUN("insert t [1 2] [-1 9]");
    RUN("set t [1 2] [1] m[['b']] {1 [3 2]}");
    RUN("set t [1 2] [1] m[['a' 'z']] {}");
    while (fixture_next_stage()) {
        EXPECT("t key [2 1] select c", "[1 -5]; [1]; [-1 9]; []");
        EXPECT("get t [2 1] [1]", "[1 2] [1] {['a' 'z'] {} ['b'] {1 [2 3]}}");
    }
}
END_TEST

START_TEST(collection_may_be_much_larger_than_a_block)
{
    enum { ITEM_COUNT = 20000 };
    static widecol_value items[ITEM_COUNT];
    for (int i = 0; i < ITEM_COUNT; i++)
        items[i] = widecol_int(ITEM_COUNT - 1 - i);
    RUN("create t p int key, c int asc, ns set<int>");
    const widecol_value row[] = {widecol_int(1), widecol_int(2), widecol_list(items, ITEM_COUNT)};
    OK(widecol_insert(fixture_table("t"), row, 3, NULL));
    RUN("batch insert t 1 1 [1]; insert t 1 3 [3]");
    OK(widecol_flush(fx.db));
    RUN("remove t 1 2 ns [0]");
    while (fixture_next_stage()) {
        const widecol_value *found;
        OK(widecol_get(fixture_table("t"), row, 2, &found));
        ck_assert_uint_eq(found[2].size, ITEM_COUNT - 1);
        for (int i = 0; i < ITEM_COUNT - 1; i++)
            REQUIRE(found[2].items[i].integer == i + 1);
        EXPECT("t key 1 where ns contains 3 order c desc select c", "3; 2");
    }
}
END_TEST

START_TEST(malformed_collections_and_edits_are_refused)
{
    create_bag();
    RUN("create ice id int key, whole frozen<list<int>>, plain int");
    REFUSED(WIDECOL_INVALID, "items", "insert bag 1 [1 null]");
    REFUSED(WIDECOL_INVALID, "items", "insert bag 1 ['a']");
    REFUSED(WIDECOL_INVALID, "tags", "insert bag 1 _ [null]");
    REFUSED(WIDECOL_INVALID, "attrs", "insert bag 1 _ _ ['a' 1]");
    REFUSED(WIDECOL_INVALID, "attrs", "insert bag 1 _ _ {null 1}");
    REFUSED(WIDECOL_INVALID, "tags", "prepend bag 1 tags ['a']");
    REFUSED(WIDECOL_INVALID, "attrs", "add bag 1 attrs ['a']");
    REFUSED(WIDECOL_INVALID, "attrs", "set bag 1 attrs[1] 1");
    REFUSED(WIDECOL_INVALID, "whole", "add ice 1 whole [1]");
    REFUSED(WIDECOL_INVALID, "whole", "set ice 1 whole[0] 1");
    REFUSED(WIDECOL_INVALID, "plain", "add ice 1 plain 1");
    REFUSED(WIDECOL_NOT_FOUND, "gone", "add bag 1 gone [1]");
    REFUSED(WIDECOL_INVALID, "loose", "create t loose set<int> key");
    REFUSED(WIDECOL_INVALID, "loose", "create t id int key, loose list<int> asc");
    REFUSED(WIDECOL_INVALID, "", "create t id int key, v list<set<int>>");
    REFUSED(WIDECOL_INVALID, "", "create t id int key, v map<int>");
    REFUSED(WIDECOL_INVALID, "", "create t id int key, v list<int");
    EXPECT("bag", "");
    EXPECT("ice", "");
}
END_TEST

Suite *collections_suite(void)
{
    Suite *suite = suite_create("collections");
    TCase *tests = fixture_case(suite, "collections");
    tcase_add_test(tests, sets_and_maps_are_sorted_and_lists_keep_their_order);
    tcase_add_test(tests, empty_collection_is_null_unless_it_is_frozen);
    tcase_add_loop_test(tests, whole_write_replaces_older_elements, 0, 2);
    tcase_add_test(tests, whole_write_spares_elements_of_its_timestamp_and_null_does_not);
    tcase_add_loop_test(tests, edits_build_on_each_other, 0, 4);
    tcase_add_test(tests, list_is_in_commit_order_whatever_the_timestamps_and_the_clock);
    tcase_add_test(tests, elements_have_their_own_timestamps_and_ttls);
    tcase_add_test(tests, edited_row_lasts_only_as_long_as_its_elements);
    tcase_add_test(tests, position_outside_a_list_fails_the_whole_batch);
    tcase_add_test(tests, frozen_collections_nest_and_serve_as_keys);
    tcase_add_test(tests, collection_may_be_much_larger_than_a_block);
    tcase_add_test(tests, malformed_collections_and_edits_are_refused);
    return suite;
}
