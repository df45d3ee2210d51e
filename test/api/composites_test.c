/* composites_test.c - user types, tuples and vectors. */
#include <stdio.h>

#include "suites.h"
#include "support/script.h"

static void create_person(void)
{
    RUN("type address street text, zip int");
    RUN("create person id int key, home address, work frozen<address>");
}

START_TEST(fields_left_out_are_null)
{
    create_person();
    RUN("insert person 1 ['Elm'] ['Oak']");
    RUN("insert person 2 [null 7] [null 8]");
    RUN("insert person 3 [null null] [null null]");
    while (fixture_next_stage()) {
        EXPECT("person", "1 ['Elm' null] ['Oak' null]; 2 [null 7] [null 8]; 3 null [null null]");
        EXPECT("person where home['zip'] = 7 select id, work['zip'], work['street']", "2 8 null");
        EXPECT("person where work['street'] > 'A' select id", "1");
    }
}
END_TEST

START_TEST(fields_are_written_and_expire_one_by_one)
{
    create_person();
    RUN("insert person 1 ['Elm' 1] @10");
    RUN("insert person 2 ['Elm' 1]");
    RUN("insert person 3 ['Elm' 1]");
    OK(widecol_flush(fx.db));
    RUN("set person 1 home['zip'] 2 @20 ttl 9");
    RUN("update person 2 [null 3]");
    RUN("set person 3 home['street'] null");
    while (fixture_next_stage()) {
        EXPECT("person select home", "['Elm' 2]; [null 3]; [null 1]");
        EXPECT("person key 1 select writetime home, ttl home, ttl home['zip']",
               "[10 20] [null 9] 9");
        EXPECT("person key 3 select ttl home", "[null null]");
    }
    fixture_advance(9);
    EXPECT("person key 1 select home", "['Elm' null]");
}
END_TEST

START_TEST(added_field_is_null_in_older_values_at_any_depth)
{
    create_person();
    RUN("type trip stops list<frozen<address>>");
    RUN("create diary id int key, at frozen<address> asc, trips list<frozen<trip>>");
    RUN("insert person 1 ['Elm' 1] ['Oak' 2]");
    RUN("insert diary 1 ['Elm' 1] [[[['Ash' 3]]]]");
    OK(widecol_flush(fx.db));
    widecol_table *old = fixture_table("person");
    OK(widecol_type_add_field(fx.db, "ks", "address", &(widecol_field){"floor", "int"}));
    RUN("insert person 2 ['Elm' 1 5] ['Oak' 2 6]");
    RUN("insert diary 1 ['Elm' 1 0]");
    EXPECT_THROUGH(old, "", "1 ['Elm' 1] ['Oak' 2]; 2 ['Elm' 1] ['Oak' 2]");
    while (fixture_next_stage()) {
        EXPECT("person", "1 ['Elm' 1 null] ['Oak' 2 null]; 2 ['Elm' 1 5] ['Oak' 2 6]");
        EXPECT("diary", "1 ['Elm' 1 null] [[[['Ash' 3 null]]]]; 1 ['Elm' 1 0] null");
        EXPECT("diary key 1 ['Elm' 1] select at", "['Elm' 1 null]");
    }
}
END_TEST

START_TEST(renamed_field_keeps_its_values)
{
    create_person();
    RUN("type Zone n int");
    RUN("insert person 1 ['Elm' 1]");
    widecol_table *old = fixture_table("person");
    OK(widecol_type_rename_field(fx.db, "ks", "address", "zip", "code"));
    EXPECT_THROUGH(old, "select home['zip']", "1");
    while (fixture_next_stage()) {
        EXPECT("person select home['code']", "1");
        const widecol_field *fields;
        const char *const *names;
        size_t count;
        OK(widecol_type_fields(fx.db, "ks", "address", &fields, &count));
        ck_assert_uint_eq(count, 2);
        ck_assert_str_eq(fields[1].name, "code");
        ck_assert_str_eq(fields[1].type, "int");
        OK(widecol_type_list(fx.db, "ks", &names, &count));
        ck_assert_uint_eq(count, 2);
        ck_assert_str_eq(names[0], "Zone");
        ck_assert_str_eq(names[1], "address");
    }
}
END_TEST

START_TEST(type_is_dropped_only_once_nothing_has_it)
{
    create_person();
    RUN("type trip stops list<frozen<address>>");
    FAILS(WIDECOL_INVALID, "",
          (widecol_type_add_field(fx.db, "ks", "trip", &(widecol_field){"again", "frozen<trip>"})));
    RUN("drop person");
    FAILS(WIDECOL_INVALID, "address", widecol_type_drop(fx.db, "ks", "address"));
    OK(widecol_type_drop(fx.db, "ks", "trip"));
    RUN("create t id int key, m map<int, frozen<address>>");
    FAILS(WIDECOL_INVALID, "address", widecol_type_drop(fx.db, "ks", "address"));
    RUN("insert t 1 {1 ['Elm' 1]}");
    RUN("alter t drop m");
    OK(widecol_type_drop(fx.db, "ks", "address"));
    while (fixture_next_stage()) {
        FAILS(WIDECOL_NOT_FOUND, "address", widecol_type_drop(fx.db, "ks", "address"));
        EXPECT("t", "1");
    }
}
END_TEST

START_TEST(malformed_user_types_are_refused)
{
    create_person();
    RUN("create house at frozen<address> key");
    REFUSED(WIDECOL_EXISTS, "address", "type address n int");
    REFUSED(WIDECOL_INVALID, "twice", "type t twice int, twice text");
    REFUSED(WIDECOL_INVALID, "", "type t n counter");
    REFUSED(WIDECOL_INVALID, "loose", "create t loose address key");
    REFUSED(WIDECOL_INVALID, "", "create t id int key, v list<address>");
    REFUSED(WIDECOL_INVALID, "home", "insert person 1 ['Elm' 1 2]");
    REFUSED(WIDECOL_INVALID, "work", "insert person 1 _ [1]");
    REFUSED(WIDECOL_INVALID, "work", "set person 1 work['zip'] 1");
    FAILS(WIDECOL_INVALID, "address",
          (widecol_type_add_field(fx.db, "ks", "address", &(widecol_field){"floor", "int"})));
    FAILS(WIDECOL_NOT_FOUND, "gone", widecol_type_rename_field(fx.db, "ks", "gone", "a", "b"));
    EXPECT("person", "");
}
END_TEST

START_TEST(tuples_sort_field_by_field_with_null_first)
{
    RUN("create t p int key, c tuple<int, text> asc, v tuple<list<int>, tuple<double>>");
    RUN("batch insert t 1 [1 'b']; insert t 1 [1 '']; insert t 1 [1]; insert t 1 [-1 'z']; insert "
        "t 1 [null 'a']");
    RUN("insert t 1 [1 null] [[2 1] [0.5]]");
    while (fixture_next_stage()) {
        EXPECT("t select c", "[null 'a']; [-1 'z']; [1 null]; [1 '']; [1 'b']");
        EXPECT("t key 1 where c > [1 ''] select c", "[1 'b']");
        EXPECT("get t 1 [1]", "1 [1 null] [[2 1] [0.5]]");
    }
}
END_TEST

START_TEST(vector_has_exactly_its_size)
{
    RUN("create t id int key, point vector<float, 3>, words vector<text, 2>");
    RUN("insert t 1 [0.5 -2 inf] ['' 'long']");
    REFUSED(WIDECOL_INVALID, "point", "insert t 1 [1.0 2.0]");
    REFUSED(WIDECOL_INVALID, "point", "insert t 1 [1.0 2.0 3.0 4.0]");
    REFUSED(WIDECOL_INVALID, "point", "insert t 1 [1.0 null 3.0]");
    REFUSED(WIDECOL_INVALID, "point", "add t 1 point [1.0]");
    REFUSED(WIDECOL_INVALID, "", "create u id int key, v vector<float, 0>");
    while (fixture_next_stage())
        EXPECT("t", "1 [0.5 -2.0 inf] ['' 'long']");
}
END_TEST

static int create_nested(int depth)
{
    char type[1024] = "int";
    for (int i = 0; i < depth; i++) {
        char inner[sizeof type];
        memcpy(inner, type, sizeof type);
        snprintf(type, sizeof type, "tuple<%.1000s>", inner);
    }
    return script_try("create t id int key, v %s", type);
}

START_TEST(nesting_is_bounded)
{
    int status = create_nested(WIDECOL_MAX_NESTING + 1);
    REQUIRE(status == WIDECOL_TOO_BIG || status == WIDECOL_INVALID);
    OK(create_nested(WIDECOL_MAX_NESTING - 1));
    while (fixture_next_stage())
        EXPECT("t", "");
}
END_TEST

Suite *composites_suite(void)
{
    Suite *suite = suite_create("composites");
    TCase *tests = fixture_case(suite, "composites");
    tcase_add_test(tests, fields_left_out_are_null);
    tcase_add_test(tests, fields_are_written_and_expire_one_by_one);
    tcase_add_test(tests, added_field_is_null_in_older_values_at_any_depth);
    tcase_add_test(tests, renamed_field_keeps_its_values);
    tcase_add_test(tests, type_is_dropped_only_once_nothing_has_it);
    tcase_add_test(tests, malformed_user_types_are_refused);
    tcase_add_test(tests, tuples_sort_field_by_field_with_null_first);
    tcase_add_test(tests, vector_has_exactly_its_size);
    tcase_add_test(tests, nesting_is_bounded);
    return suite;
}
