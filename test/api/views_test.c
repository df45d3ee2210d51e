/* views_test.c - a view shows exactly the rows of its table that have its key. */
#include <stdio.h>

#include "suites.h"
#include "support/script.h"

static void create_pet(void)
{
    RUN("create pet id int key, coat text, age int, name text");
}

static void create_coats(void)
{
    RUN("view pet coats coat key, id desc, age");
}

START_TEST(view_has_its_own_key_order_and_columns)
{
    create_pet();
    if (_i == 0)
        create_coats();
    RUN("batch insert pet 1 'tan' 3 'Ada'; insert pet 2 'tan'; insert pet 3 'grey' 5; insert pet 4 "
        "_ 6");
    if (_i == 2)
        OK(widecol_flush(fx.db));
    if (_i > 0)
        create_coats();
    while (fixture_next_stage()) {
        EXPECT("coats key 'tan'", "'tan' 2 null; 'tan' 1 3");
        EXPECT("get coats 'grey' 3", "'grey' 3 5");
        EXPECT("get coats 'grey' 1", "");
        EXPECT("coats where coat in ['tan' 'grey'] order id asc select id", "3; 1; 2");
        EXPECT("coats key 'tan' where id < 2 select id", "1");
        EXPECT("coats where age > 3 select id", "3");
        EXPECT("coats select name", "WIDECOL_NOT_FOUND");
        ck_assert_uint_eq(script_count("coats distinct"), 2);
    }
}
END_TEST

START_TEST(partitions_come_in_the_order_of_their_own_tokens)
{
    create_pet();
    RUN("view pet ages years key from age, id asc");
    for (int age = 0; age <= 5; age++)
        RUN("insert pet %d _ %d", 10 + age, age);
    while (fixture_next_stage()) {
        EXPECT("ages select years", "5; 1; 0; 2; 4; 3");
        ck_assert_int_eq(script_integer(fx.db, "ages key 1 select token"), -4069959284402364209);
    }
}
END_TEST

START_TEST(key_column_rules_the_row)
{
    create_pet();
    create_coats();
    RUN("update pet 1 'tan' ttl 2");
    RUN("update pet 1 _ 3");
    RUN("insert pet 2 'tan' @1");
    RUN("update pet 2 _ 4 @9");
    RUN("insert pet 3 'tan' 5");
    if (_i == 1)
        OK(widecol_flush(fx.db));
    RUN("update pet 2 'grey' @2");
    RUN("update pet 2 'white' @1");
    RUN("update pet 3 null");
    EXPECT("coats key 'tan'", "'tan' 1 3");
    fixture_advance(2);
    while (fixture_next_stage()) {
        EXPECT("coats", "'grey' 2 4");
        EXPECT("coats select writetime age", "9");
        EXPECT("pet select id", "1; 2; 3");
    }
}
END_TEST

START_TEST(unselected_column_keeps_the_row_alive)
{
    RUN("create t p int key, c int asc, shown int, hidden int");
    RUN("view t keys c key, p asc");
    RUN("view t some c key, p asc, shown");
    RUN("update t 1 2 _ 5 @10");
    EXPECT("keys", "2 1");
    EXPECT("some", "2 1 null");
    if (_i == 1)
        OK(widecol_flush(fx.db));
    RUN("update t 1 2 _ null @20");
    EXPECT("keys", "");
    EXPECT("some", "");
    if (_i == 1)
        OK(widecol_compact(fx.db));
    RUN("update t 1 2 7 @15");
    while (fixture_next_stage()) {
        EXPECT("keys", "2 1");
        EXPECT("some", "2 1 7");
    }
}
END_TEST

START_TEST(deletes_of_any_reach_remove_rows)
{
    RUN("create feed who int key, n int asc, kind int");
    RUN("view feed kinds kind key, n asc, who asc");
    for (int i = 0; i < 8; i++)
        RUN("insert feed %d %d 0 @10", i / 4, i);
    OK(widecol_flush(fx.db));
    RUN("delete feed 0 @20");
    RUN("delete feed 1 > 4 < 7 @20");
    RUN("delete feed 1 4 @5");
    RUN("insert feed 0 1 0 @21");
    RUN("batch insert feed 2 5 0 @30; delete feed 2 >= 0 @30");
    while (fixture_next_stage())
        EXPECT("kinds select n", "1; 4; 7");
}
END_TEST

/* The view is created before each of the writes in turn, or after them all. */
START_TEST(key_joins_cells_that_were_written_apart)
{
    static const char *const writes[] = {"update pet 1 'tan' @10", "update pet 1 _ 3 @11",
                                         "update pet 1 _ _ 'Ada' @12", "update pet 1 'grey' @13",
                                         "update pet 1 _ 9 @5"};
    create_pet();
    for (int i = 0; i <= (int)COUNT_OF(writes); i++) {
        if (i == _i / 2)
            RUN("view pet v coat key, age key, name asc, id asc");
        if (i < (int)COUNT_OF(writes))
            RUN("%s", writes[i]);
        if (_i % 2 == 1)
            OK(widecol_flush(fx.db));
    }
    while (fixture_next_stage()) {
        EXPECT("v", "'grey' 3 'Ada' 1");
        EXPECT("v key 'grey' 3 select id", "1");
        EXPECT("v key 'tan' 3", "");
    }
    RUN("batch update pet 1 _ 4; update pet 1 'red'");
    EXPECT("v", "'red' 4 'Ada' 1");
    RUN("update pet 1 _ _ 'Bo' ttl 1");
    EXPECT("v", "'red' 4 'Bo' 1");
    fixture_advance(1);
    while (fixture_next_stage())
        EXPECT("v", "");
}
END_TEST

START_TEST(cells_that_a_view_joins_keep_their_own_stamps)
{
    create_pet();
    RUN("view pet v coat key, age asc, id asc");
    RUN("update pet 1 'tan' @10 ttl 50");
    OK(widecol_flush(fx.db));
    RUN("update pet 1 _ 3 @30");
    EXPECT("pet select writetime coat, ttl coat", "10 50");
    RUN("delete pet 1 @20");
    EXPECT("v", "");
    RUN("update pet 1 'grey' @21");
    while (fixture_next_stage())
        EXPECT("v", "'grey' 3 1");
}
END_TEST

START_TEST(map_entries_serve_as_key_columns)
{
    RUN("create item id int key, attrs map<text, text>");
    RUN("batch insert item 1 {'hue' 'red' 'size' 'm'}; insert item 2 {'hue' 'red'}; insert item 3 "
        "{'hue' 'red' 'size' 's'}; insert item 4 {'hue' 'red' 'size' 'x'}");
    if (_i == 1)
        OK(widecol_flush(fx.db));
    RUN("view item v hue key from attrs['hue'], size asc from attrs['size'], id asc, attrs");
    EXPECT("v select size, id", "'m' 1; 's' 3; 'x' 4");
    RUN("set item 2 attrs['size'] 'l'");
    RUN("remove item 3 attrs ['hue']");
    RUN("update item 4 {'size' 'x'}");
    RUN("set item 1 attrs['age'] 'new'");
    while (fixture_next_stage())
        EXPECT("v key 'red'", "'red' 'l' 2 {'hue' 'red' 'size' 'l'}; 'red' 'm' 1 {'age' 'new' "
                              "'hue' 'red' 'size' 'm'}");
}
END_TEST

START_TEST(rows_enter_and_leave_with_the_filter)
{
    create_pet();
    RUN("view pet old coat key, id asc where age > 9 where id in [1 2 3 4]");
    RUN("batch insert pet 1 'tan' 1; insert pet 2 'tan' 10; insert pet 3 'tan' 10; insert pet 4 "
        "'tan' 10; insert pet 5 'tan' 10");
    OK(widecol_flush(fx.db));
    RUN("update pet 1 _ 11");
    RUN("update pet 2 _ 9");
    RUN("update pet 3 _ 12 ttl 1");
    fixture_advance(1);
    while (fixture_next_stage())
        EXPECT("old select id", "1; 4");
}
END_TEST

START_TEST(view_follows_snapshots_truncation_and_new_columns)
{
    create_pet();
    create_coats();
    RUN("insert pet 1 'tan' 3");
    OK(widecol_flush(fx.db));
    RUN("insert pet 2 'tan' 4");
    widecol_snapshot *snapshot;
    OK(widecol_snapshot_open(fx.db, &snapshot));
    RUN("truncate pet");
    RUN("insert pet 3 'tan' 5 @1");
    EXPECT_IN(snapshot, "coats select id", "2; 1");
    RUN("alter pet drop name");
    RUN("alter pet add name int");
    RUN("alter pet rename id tag");
    while (fixture_next_stage())
        EXPECT("coats", "'tan' 3 5");
}
END_TEST

START_TEST(dropped_view_frees_its_name_and_its_table)
{
    create_pet();
    create_coats();
    RUN("insert pet 1 'tan' 3");
    OK(widecol_flush(fx.db));
    const char *const *names;
    size_t count;
    OK(widecol_view_list(fx.db, "ks", &names, &count));
    ck_assert_uint_eq(count, 1);
    ck_assert_str_eq(names[0], "coats");
    OK(widecol_table_list(fx.db, "ks", &names, &count));
    ck_assert_uint_eq(count, 1);
    REFUSED(WIDECOL_INVALID, "pet", "drop pet");
    widecol_table *old = fixture_table("coats");
    OK(widecol_view_drop(fx.db, "ks", "coats"));
    FAILS(WIDECOL_NOT_FOUND, "coats", widecol_view_drop(fx.db, "ks", "coats"));
    RUN("view pet coats age key, id asc");
    RUN("alter pet drop coat");
    EXPECT_THROUGH(old, "", "WIDECOL_NOT_FOUND");
    while (fixture_next_stage())
        EXPECT("coats", "3 1");
    OK(widecol_keyspace_drop(fx.db, "ks"));
    fixture_reopen();
}
END_TEST

START_TEST(view_cannot_be_written)
{
    create_pet();
    create_coats();
    RUN("insert pet 1 'tan' 3");
    REFUSED(WIDECOL_INVALID, "coats", "insert coats 'tan' 2");
    REFUSED(WIDECOL_INVALID, "coats", "update coats 'tan' 1 4");
    REFUSED(WIDECOL_INVALID, "coats", "delete coats 'tan'");
    REFUSED(WIDECOL_INVALID, "coats", "delete coats 'tan' > 0");
    EXPECT("pet", "1 'tan' 3 null");
}
END_TEST

START_TEST(malformed_views_are_refused)
{
    RUN("create t id int key, seq int asc, val int, tags set<int>, shared int static");
    RUN("view t taken seq key, id asc where val > 0");
    REFUSED(WIDECOL_INVALID, "seq", "view t v val key, id asc");
    REFUSED(WIDECOL_INVALID, "seq", "view t v val key, id asc, seq");
    REFUSED(WIDECOL_INVALID, "", "view t v id asc, seq key");
    REFUSED(WIDECOL_INVALID, "shared", "view t v shared key, id asc, seq asc");
    REFUSED(WIDECOL_INVALID, "shared", "view t v seq key, id asc, shared");
    REFUSED(WIDECOL_INVALID, "shared", "view t v seq key, id asc where shared = 1");
    REFUSED(WIDECOL_INVALID, "tags", "view t v tags key, id asc, seq asc");
    REFUSED(WIDECOL_INVALID, "", "view t v e key from val[1], id asc, seq asc");
    REFUSED(WIDECOL_INVALID, "val", "view t v seq key, id asc, val, val");
    REFUSED(WIDECOL_INVALID, "", "view t v seq key, id asc limit 1");
    REFUSED(WIDECOL_INVALID, "", "view t v seq key, id asc select val");
    REFUSED(WIDECOL_INVALID, "taken", "view taken v id key, seq asc");
    REFUSED(WIDECOL_INVALID, "val", "alter t drop val");
    REFUSED(WIDECOL_NOT_FOUND, "gone", "view t v gone key, id asc, seq asc");
    REFUSED(WIDECOL_EXISTS, "taken", "view t taken seq key, id asc");
    REFUSED(WIDECOL_EXISTS, "taken", "create taken id int key");
    REFUSED(WIDECOL_EXISTS, "", "view t t seq key, id asc");
}
END_TEST

START_TEST(view_may_have_thirty_clustering_columns)
{
    enum { WIDTH = 32 };
    char names[WIDTH][16];
    widecol_column columns[WIDTH];
    widecol_view_column key[WIDTH];
    widecol_value row[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
        snprintf(names[i], sizeof names[i], "c%d", i);
        columns[i] =
            (widecol_column){names[i], "int", i == 0 ? WIDECOL_PARTITION_KEY : WIDECOL_REGULAR};
        key[i] = (widecol_view_column){
            .name = names[i], .role = i == 0 ? WIDECOL_PARTITION_KEY : WIDECOL_CLUSTERING_DESC};
        row[i] = widecol_int(i);
    }
    OK(widecol_table_create(fx.db, "ks", "t", columns, WIDTH, NULL, 0));
    OK(widecol_insert(fixture_table("t"), row, WIDTH, NULL));
    int status = widecol_view_create(script_build(fx.db, "t"), "v", key, WIDTH);
    REQUIRE(status == WIDECOL_TOO_BIG || status == WIDECOL_INVALID);
    OK(widecol_view_create(script_build(fx.db, "t"), "v", key, WIDTH - 1));
    while (fixture_next_stage())
        EXPECT("v key 0 1 2 select c30", "30");
}
END_TEST

START_TEST(key_that_no_table_could_have_finds_its_row)
{
    static char text[WIDECOL_MAX_KEY_BYTES + 2];
    memset(text, 'x', sizeof text - 1);
    const widecol_value id = widecol_int(1), coat = widecol_text(text);
    const widecol_value by_id[] = {id, coat}, by_coat[] = {coat, id};
    create_pet();
    RUN("view pet coats coat key, id asc");
    RUN("view pet ids id key, coat asc");
    OK(widecol_insert(fixture_table("pet"), by_id, 2, NULL));
    RUN("insert pet 2 ''");
    while (fixture_next_stage()) {
        EXPECT("get coats '' 2", "'' 2");
        EXPECT("coats key ''", "'' 2");
        EXPECT("coats where coat = ''", "'' 2");
        const widecol_value *row;
        OK(widecol_get(fixture_table("coats"), by_coat, 2, &row));
        REQUIRE(row[0].size == coat.size && row[1].integer == 1);
        OK(widecol_get(fixture_table("ids"), by_id, 2, &row));
        REQUIRE(row[0].integer == 1 && row[1].size == coat.size);
    }
}
END_TEST

Suite *views_suite(void)
{
    Suite *suite = suite_create("views");
    TCase *tests = fixture_case(suite, "views");
    tcase_add_loop_test(tests, view_has_its_own_key_order_and_columns, 0, 3);
    tcase_add_test(tests, partitions_come_in_the_order_of_their_own_tokens);
    tcase_add_loop_test(tests, key_column_rules_the_row, 0, 2);
    tcase_add_loop_test(tests, unselected_column_keeps_the_row_alive, 0, 2);
    tcase_add_test(tests, deletes_of_any_reach_remove_rows);
    tcase_add_loop_test(tests, key_joins_cells_that_were_written_apart, 0, 12);
    tcase_add_test(tests, cells_that_a_view_joins_keep_their_own_stamps);
    tcase_add_loop_test(tests, map_entries_serve_as_key_columns, 0, 2);
    tcase_add_test(tests, rows_enter_and_leave_with_the_filter);
    tcase_add_test(tests, view_follows_snapshots_truncation_and_new_columns);
    tcase_add_test(tests, dropped_view_frees_its_name_and_its_table);
    tcase_add_test(tests, view_cannot_be_written);
    tcase_add_test(tests, malformed_views_are_refused);
    tcase_add_test(tests, view_may_have_thirty_clustering_columns);
    tcase_add_test(tests, key_that_no_table_could_have_finds_its_row);
    return suite;
}
