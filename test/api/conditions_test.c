/* conditions_test.c - batches that commit only if rows are as they expect. */
#include <inttypes.h>

#include "suites.h"
#include "support/script.h"

#define HOLDS(condition) RUN("batch if " condition "; insert audit 1")
#define CONFLICTS(...) RETURNS(WIDECOL_CONFLICT, script_try(__VA_ARGS__))
#define DOES_NOT_HOLD(condition) CONFLICTS("batch if " condition "; insert audit 2")

static void create_pet(void)
{
    RUN("create audit id int key");
    RUN("create pet home int key, id int asc, age int, tags set<text>, owner text static");
}

/* Returns the row that condition number `expected` found in the table of pets. */
static char *found_by(size_t expected)
{
    size_t condition;
    const widecol_value *row;
    OK(widecol_batch_conflict(fx.db, &condition, &row));
    ck_assert_uint_eq(condition, expected);
    return script_show(row, row == NULL ? 0 : 5);
}

START_TEST(row_is_present_while_it_has_a_marker_or_a_value)
{
    create_pet();
    RUN("batch insert pet 1 1; update pet 1 2 5; insert pet 1 3 ttl 1; insert pet 1 4; update pet "
        "2 _ _ _ 'Ada'");
    RUN("delete pet 1 >= 4");
    fixture_advance(1);
    while (fixture_next_stage()) {
        HOLDS("pet 1 1 present");
        HOLDS("pet 1 2 present");
        HOLDS("pet 1 3 absent");
        HOLDS("pet 1 4 absent");
        HOLDS("pet 1 absent");
        HOLDS("pet 2 present");
        HOLDS("pet 2 1 absent");
        DOES_NOT_HOLD("pet 1 1 absent");
        DOES_NOT_HOLD("pet 1 3 present");
        DOES_NOT_HOLD("pet 1 present");
        DOES_NOT_HOLD("pet 2 absent");
        EXPECT("audit", "1");
    }
}
END_TEST

START_TEST(columns_compare_in_the_order_of_their_type)
{
    create_pet();
    RUN("insert pet 1 1 -5 ['a' 'b'] 'Ada'");
    while (fixture_next_stage()) {
        HOLDS("pet 1 1 age = -5");
        HOLDS("pet 1 1 age != 5");
        HOLDS("pet 1 1 age < 1");
        HOLDS("pet 1 1 age <= -5");
        HOLDS("pet 1 1 age > -6");
        HOLDS("pet 1 1 age >= -5");
        HOLDS("pet 1 1 age in [3 -5]");
        HOLDS("pet 1 1 tags = ['b' 'a']");
        HOLDS("pet 1 1 tags > ['a']");
        HOLDS("pet 1 1 tags contains 'b'");
        HOLDS("pet 1 owner = 'Ada'");
        HOLDS("pet 1 9 owner = 'Ada'");
        DOES_NOT_HOLD("pet 1 1 age != -5");
        DOES_NOT_HOLD("pet 1 1 age < -5");
        DOES_NOT_HOLD("pet 1 1 age > -5");
        DOES_NOT_HOLD("pet 1 1 age in []");
        DOES_NOT_HOLD("pet 1 1 tags = ['a']");
        DOES_NOT_HOLD("pet 1 1 tags contains 'c'");
        EXPECT("audit", "1");
    }
}
END_TEST

START_TEST(null_is_a_value_for_equality_only)
{
    create_pet();
    RUN("batch insert pet 1 1; insert pet 1 2 7");
    HOLDS("pet 1 1 age = null");
    HOLDS("pet 9 9 age = null");
    HOLDS("pet 1 1 age != 7");
    HOLDS("pet 1 2 age != null");
    HOLDS("pet 1 1 age in [7 null]");
    HOLDS("pet 1 1 tags = []");
    HOLDS("pet 1 1 tags = null");
    DOES_NOT_HOLD("pet 1 2 age = null");
    DOES_NOT_HOLD("pet 1 1 age != null");
    DOES_NOT_HOLD("pet 1 1 age < 7");
    DOES_NOT_HOLD("pet 1 1 tags contains 'a'");
    REFUSED(WIDECOL_INVALID, "age", "batch if pet 1 2 age < null; insert audit 2");
    EXPECT("audit", "1");
}
END_TEST

START_TEST(elements_compare_frozen_or_not)
{
    create_pet();
    RUN("type address street text, zip int");
    RUN("create t id int key, l list<int>, m map<text, int>, f frozen<map<int, int>>, u address");
    RUN("insert t 1 [4 5] {'a' 1} {2 3} ['Elm']");
    while (fixture_next_stage()) {
        HOLDS("t 1 l[1] = 5");
        HOLDS("t 1 l[2] = null");
        HOLDS("t 1 m['a'] < 2");
        HOLDS("t 1 m['b'] = null");
        HOLDS("t 1 m contains key 'a'");
        HOLDS("t 1 m contains 1");
        HOLDS("t 1 f[2] in [3]");
        HOLDS("t 1 u['street'] = 'Elm'");
        HOLDS("t 1 u['zip'] = null");
        DOES_NOT_HOLD("t 1 l[0] = 5");
        DOES_NOT_HOLD("t 1 m contains key 'b'");
        DOES_NOT_HOLD("t 1 f[3] > 0");
    }
}
END_TEST

START_TEST(failure_tells_the_first_failed_condition_and_its_row)
{
    create_pet();
    RUN("batch insert pet 1 1 5 ['a'] 'Ada'; insert audit 1");
    while (fixture_next_stage()) {
        CONFLICTS("batch delete pet 1; if audit 1 present; if pet 1 1 age = 6; if audit 2 present");
        EXPECT_TEXT(found_by(1), "1 1 5 ['a'] 'Ada'");
        CONFLICTS("batch if pet 2 1 present; delete audit 1");
        EXPECT_TEXT(found_by(0), "");
        CONFLICTS("batch if pet 1 absent; delete audit 1");
        EXPECT_TEXT(found_by(0), "1 null null null 'Ada'");
        EXPECT("pet", "1 1 5 ['a'] 'Ada'");
        EXPECT("audit", "1");
    }
}
END_TEST

START_TEST(conditions_see_the_state_before_their_batch)
{
    create_pet();
    RUN("batch insert pet 1 1 5; if pet 1 1 absent; add pet 1 1 tags ['a']");
    CONFLICTS("batch update pet 1 1 6; if pet 1 1 age = 6");
    EXPECT("pet select age, tags", "5 ['a']");
}
END_TEST

START_TEST(conditions_see_commits_that_are_not_yet_durable)
{
    create_pet();
    uint64_t ticket;
    OK(widecol_batch_begin(fx.db));
    RUN("insert pet 1 1 5");
    OK(widecol_batch_submit(fx.db, &ticket));
    CONFLICTS("batch if pet 1 1 absent; insert pet 1 1 6");
    OK(widecol_batch_await(fx.db, ticket, 0));
    EXPECT("pet select age", "5");
}
END_TEST

static const char *const changes[] = {
    "update pet 1 1 6",       "update pet 1 1 null",       "update pet 1 1 5",
    "add pet 1 1 tags ['b']", "remove pet 1 1 tags ['a']", "update pet 1 _ _ _ 'Bo'",
    "delete pet 1 1"};

START_TEST(version_changes_with_the_row_and_only_with_it)
{
    create_pet();
    RUN("batch if pet 1 1 unchanged 0; insert pet 1 1 5 ['a']");
    DOES_NOT_HOLD("pet 1 1 unchanged 0");
    int64_t version = script_integer(fx.db, "pet key 1 1 select row-version");
    RUN("insert pet 1 2 7");
    while (fixture_next_stage())
        RUN("batch if pet 1 1 unchanged %" PRId64 "; insert audit 1", version);
    RUN("%s", changes[_i]);
    CONFLICTS("batch if pet 1 1 unchanged %" PRId64 "; insert audit 2", version);
}
END_TEST

static const char *const future_writes[] = {"insert pet 1 1 5", "update pet 1 1 null",
                                            "delete pet 1 1",   "delete pet 1 >= 0",
                                            "delete pet 1",     "update pet 1 1 _ ['z']"};

START_TEST(write_is_stamped_above_what_its_conditions_saw)
{
    create_pet();
    RUN("%s @%" PRId64, future_writes[_i / 2], START_US + (DAY_S * SECOND_US));
    if (_i % 2 == 1)
        OK(widecol_flush(fx.db));
    RUN("batch if pet 1 1 age != 6; insert pet 1 1 6 ['a']");
    RUN("batch if pet 1 1 age = 6; update pet 1 1 7");
    RUN("insert audit 1"); /* Other partitions keep to the clock. */
    RUN("create t id int key, v int");
    RUN("insert t 1 1");
    while (fixture_next_stage()) {
        EXPECT("pet", "1 1 7 ['a'] null");
        ck_assert_int_eq(script_integer(fx.db, "t select writetime v"), START_US);
    }
}
END_TEST

START_TEST(later_write_wins_when_the_clock_stands_or_steps_back)
{
    create_pet();
    RUN("insert pet 1 1 9");
    RUN("batch if pet 1 1 age = 9; update pet 1 1 8");
    EXPECT("pet select age", "8");
    RUN("update pet 1 1 7");
    fixture_set_clock(START_US - (60 * SECOND_US));
    fixture_reopen();
    RUN("batch if pet 1 1 age = 7; update pet 1 1 6");
    EXPECT("pet select age", "6");
    RUN("update pet 1 1 5");
    while (fixture_next_stage())
        EXPECT("pet select age", "5");
}
END_TEST

START_TEST(malformed_conditions_are_refused)
{
    create_pet();
    REFUSED(WIDECOL_INVALID, "", "if pet 1 1 absent");
    REFUSED(WIDECOL_INVALID, "", "batch if pet 1 1 absent; insert pet 1 1 @5");
    REFUSED(WIDECOL_INVALID, "", "batch insert pet 1 1 @5; if pet 1 1 absent");
    REFUSED(WIDECOL_INVALID, "id", "batch insert pet 1 1; if pet 1 1 id = 1");
    REFUSED(WIDECOL_INVALID, "age", "batch insert pet 1 1; if pet 1 age = null");
    REFUSED(WIDECOL_INVALID, "age", "batch insert pet 1 1; if pet 1 1 age = 'old'");
    REFUSED(WIDECOL_INVALID, "age", "batch insert pet 1 1; if pet 1 1 age contains 1");
    REFUSED(WIDECOL_INVALID, "tags", "batch insert pet 1 1; if pet 1 1 tags contains key 'a'");
    REFUSED(WIDECOL_NOT_FOUND, "gone", "batch insert pet 1 1; if pet 1 1 gone = 1");
    size_t condition;
    const widecol_value *row;
    RETURNS(WIDECOL_INVALID, widecol_batch_conflict(fx.db, &condition, &row));
    EXPECT("pet", "");
}
END_TEST

#define AN_HOUR_AHEAD " @1700003600000000"

/* After each batch, plain writes set the age of rows 1 and 2 to 20, and the owner to 'Cy'. */
static const struct {
    const char *ahead;
    const char *batch;
    const char *rows;
} raises[] = {
    {"insert pet 1 1 5", "if pet 1 1 present; insert pet 1 1 10 _ 'Bo'; insert pet 1 2 10",
     "1 10 'Cy'; 2 20 'Cy'"},
    {"update pet 1 _ _ _ 'Ada'", "if pet 1 present; insert pet 1 1 10 _ 'Bo'; insert pet 1 2 10",
     "1 20 'Bo'; 2 20 'Bo'"},
    {"insert pet 1 1 5", "if pet 1 1 present; delete pet 1", ""},
    {"insert pet 1 1 5", "if pet 1 1 present; delete pet 1; insert pet 1 2 10", "2 10 null"},
    {"insert pet 1 1 5", "if pet 1 1 present; delete pet 1 >= 0; insert pet 1 2 10", "2 10 'Cy'"},
    {"delete pet 1", "if pet 1 1 absent; insert pet 1 2 10", "2 10 null"},
    {"delete pet 1 <= 1", "if pet 1 1 absent; insert pet 1 1 10; insert pet 1 2 10",
     "1 10 'Cy'; 2 20 'Cy'"},
};

START_TEST(a_stamp_far_ahead_raises_only_the_writes_that_must_beat_it)
{
    create_pet();
    RUN("%s" AN_HOUR_AHEAD, raises[_i].ahead);
    RUN("batch %s", raises[_i].batch);
    while (fixture_next_stage()) {
        RUN("batch update pet 1 1 20 _ 'Cy'; update pet 1 2 20");
        EXPECT("pet select id, age, owner", raises[_i].rows);
    }
}
END_TEST

START_TEST(distinct_version_is_of_the_static_values)
{
    static const char query[] = "pet key 1 distinct select row-version";
    create_pet();
    RUN("insert pet 1 1 5");
    ck_assert_int_eq(script_integer(fx.db, query), 0);
    RUN("update pet 1 _ _ _ 'Ada'");
    const int64_t version = script_integer(fx.db, query);
    while (fixture_next_stage()) {
        RUN("batch if pet 1 unchanged %" PRId64 "; insert pet 1 1 6; insert pet 1 0", version);
        ck_assert_int_eq(script_integer(fx.db, query), version);
    }
    RUN("update pet 1 _ _ _ 'Bo'");
    ck_assert_int_ne(script_integer(fx.db, query), version);
    CONFLICTS("batch if pet 1 unchanged %" PRId64 "; insert audit 1", version);
}
END_TEST

START_TEST(condition_on_an_absent_row_sees_the_static_values)
{
    create_pet();
    RUN("update pet 1 _ _ _ 'Ada'");
    HOLDS("pet 1 7 owner = 'Ada'");
    DOES_NOT_HOLD("pet 1 7 present");
    EXPECT_TEXT(found_by(0), "1 null null null 'Ada'");
}
END_TEST

START_TEST(row_of_a_conflict_can_build_the_next_try)
{
    create_pet();
    RUN("insert pet 1 1 3 _ 'first owner'");
    CONFLICTS("batch if pet 1 1 absent; insert audit 2");
    size_t condition;
    const widecol_value *row;
    OK(widecol_batch_conflict(fx.db, &condition, &row));

    widecol_table *pet = fixture_table("pet");
    OK(widecol_batch_begin(fx.db));
    OK(widecol_if_column(pet, row, 2, "age", NULL, WIDECOL_EQ, &row[2]));
    OK(widecol_if_column(pet, row, 2, "owner", NULL, WIDECOL_EQ, &row[4]));
    const widecol_value older[] = {row[0], row[1], widecol_int(row[2].integer + 1)};
    OK(widecol_update(pet, older, 3, NULL));
    OK(widecol_batch_commit(fx.db));
    EXPECT("pet select age, owner", "4 'first owner'");
}
END_TEST

Suite *conditions_suite(void)
{
    Suite *suite = suite_create("conditions");
    TCase *tests = fixture_case(suite, "conditions");
    tcase_add_test(tests, row_is_present_while_it_has_a_marker_or_a_value);
    tcase_add_test(tests, columns_compare_in_the_order_of_their_type);
    tcase_add_test(tests, null_is_a_value_for_equality_only);
    tcase_add_test(tests, elements_compare_frozen_or_not);
    tcase_add_test(tests, failure_tells_the_first_failed_condition_and_its_row);
    tcase_add_test(tests, conditions_see_the_state_before_their_batch);
    tcase_add_test(tests, conditions_see_commits_that_are_not_yet_durable);
    tcase_add_loop_test(tests, version_changes_with_the_row_and_only_with_it, 0, COUNT_OF(changes));
    tcase_add_loop_test(tests, write_is_stamped_above_what_its_conditions_saw, 0,
                        2 * COUNT_OF(future_writes));
    tcase_add_test(tests, later_write_wins_when_the_clock_stands_or_steps_back);
    tcase_add_test(tests, row_of_a_conflict_can_build_the_next_try);
    tcase_add_test(tests, malformed_conditions_are_refused);
    tcase_add_loop_test(tests, a_stamp_far_ahead_raises_only_the_writes_that_must_beat_it, 0,
                        COUNT_OF(raises));
    tcase_add_test(tests, distinct_version_is_of_the_static_values);
    tcase_add_test(tests, condition_on_an_absent_row_sees_the_static_values);
    return suite;
}
