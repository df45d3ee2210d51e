/* definitions_test.c - creating, describing, truncating and dropping keyspaces and tables. */
#include <stdio.h>

#include "suites.h"
#include "support/script.h"

/* Lists the tables of a keyspace, or the keyspaces if that is NULL. */
static const char *list(const char *keyspace)
{
    static char text[256];
    const char *const *names;
    size_t count;
    OK(keyspace == NULL ? widecol_keyspace_list(fx.db, &names, &count)
                        : widecol_table_list(fx.db, keyspace, &names, &count));
    text[0] = '\0';
    for (size_t i = 0, used = 0; i < count; i++)
        used +=
            (size_t)snprintf(text + used, sizeof text - used, "%s%s", i > 0 ? " " : "", names[i]);
    return text;
}

static int64_t setting_of(const char *table, const char *name)
{
    const widecol_setting *settings;
    size_t count;
    OK(widecol_table_settings(fixture_table(table), &settings, &count));
    for (size_t i = 0; i < count; i++) {
        if (strcmp(settings[i].name, name) == 0)
            return settings[i].value.integer;
    }
    return -1;
}

START_TEST(names_are_listed_in_byte_order_and_keep_their_case)
{
    OK(widecol_keyspace_create(fx.db, "KS"));
    OK(widecol_keyspace_create(fx.db, "a_1"));
    RUN("create b id int key");
    RUN("create a id int key");
    RUN("create B id int key");
    while (fixture_next_stage()) {
        ck_assert_str_eq(list(NULL), "KS a_1 ks");
        ck_assert_str_eq(list("ks"), "B a b");
        ck_assert_str_eq(list("KS"), "");
    }
}
END_TEST

START_TEST(table_is_described_as_it_was_declared)
{
    const widecol_column declared[] = {
        {"site", "text", WIDECOL_PARTITION_KEY},      {"day", "date", WIDECOL_PARTITION_KEY},
        {"at", "timestamp", WIDECOL_CLUSTERING_DESC}, {"seq", "int", WIDECOL_CLUSTERING_ASC},
        {"z \xc2\xb0", "double", WIDECOL_REGULAR},    {"a", "blob", WIDECOL_REGULAR}};
    const widecol_setting ttl = {"default_time_to_live", widecol_int(60)};
    OK(widecol_table_create(fx.db, "ks", "t", declared, COUNT_OF(declared), &ttl, 1));
    RUN("index t by_a a");
    while (fixture_next_stage()) {
        const widecol_column *columns;
        const widecol_index *indexes;
        size_t count;
        OK(widecol_table_columns(fixture_table("t"), &columns, &count));
        ck_assert_uint_eq(count, COUNT_OF(declared));
        for (size_t i = 0; i < COUNT_OF(declared); i++) {
            ck_assert_str_eq(columns[i].name, declared[i].name);
            ck_assert_str_eq(columns[i].type, declared[i].type);
            ck_assert_int_eq(columns[i].role, declared[i].role);
        }
        OK(widecol_table_indexes(fixture_table("t"), &indexes, &count));
        ck_assert_uint_eq(count, 1);
        ck_assert_str_eq(indexes[0].name, "by_a");
        ck_assert_str_eq(indexes[0].column, "a");
        ck_assert_int_eq(setting_of("t", "default_time_to_live"), 60);
        ck_assert_int_eq(setting_of("t", "gc_grace_seconds"), 864000);
    }
}
END_TEST

START_TEST(taken_and_missing_names_are_reported)
{
    widecol_table *table;
    const char *const *names;
    size_t count;
    RUN("create meter id int key, kwh int");
    RUN("insert meter 1 2");
    FAILS(WIDECOL_EXISTS, "ks", widecol_keyspace_create(fx.db, "ks"));
    REFUSED(WIDECOL_EXISTS, "meter", "create meter other text key");
    FAILS(WIDECOL_NOT_FOUND, "nowhere", widecol_keyspace_drop(fx.db, "nowhere"));
    FAILS(WIDECOL_NOT_FOUND, "nowhere", widecol_table_list(fx.db, "nowhere", &names, &count));
    FAILS(WIDECOL_NOT_FOUND, "nowhere", widecol_table_open(fx.db, "nowhere", "meter", &table));
    FAILS(WIDECOL_NOT_FOUND, "Meter", widecol_table_open(fx.db, "ks", "Meter", &table));
    ck_assert_ptr_null(table);
    REFUSED(WIDECOL_NOT_FOUND, "gone", "drop gone");
    REFUSED(WIDECOL_NOT_FOUND, "gone", "truncate gone");
    EXPECT("meter", "1 2");
}
END_TEST

START_TEST(malformed_definitions_are_refused)
{
    REFUSED(WIDECOL_INVALID, "partition", "create t v int");
    REFUSED(WIDECOL_INVALID, "", "create t n int asc, id int key");
    REFUSED(WIDECOL_INVALID, "", "create t id int key, v int, n int asc");
    REFUSED(WIDECOL_INVALID, "twice", "create t twice int key, twice text");
    REFUSED(WIDECOL_INVALID, "integer", "create t id integer key");
    REFUSED(WIDECOL_INVALID, "colour", "create t id int key, colour 1");
    REFUSED(WIDECOL_INVALID, "gc_grace_seconds", "create t id int key, gc_grace_seconds -1");
    REFUSED(WIDECOL_INVALID, "gc_grace_seconds", "create t id int key, gc_grace_seconds 'long'");
    REFUSED(WIDECOL_INVALID, "", "create t \xff int key");
    REFUSED(WIDECOL_INVALID, "", "create ../t id int key");
    FAILS(WIDECOL_INVALID, "", widecol_keyspace_create(fx.db, ""));
    const widecol_column odd[] = {{"id", "int", WIDECOL_PARTITION_KEY}, {"v", "int", 99}};
    FAILS(WIDECOL_INVALID, "", widecol_table_create(fx.db, "ks", "t", odd, 2, NULL, 0));
    FAILS(WIDECOL_INVALID, "", widecol_table_create(fx.db, "ks", "t", odd, 0, NULL, 0));
    ck_assert_str_eq(list("ks"), "");
}
END_TEST

START_TEST(truncate_removes_everything_whatever_its_timestamp)
{
    RUN("create pet id int key, coat text");
    RUN("index pet by_coat coat");
    widecol_table *pet = fixture_table("pet");
    RUN("insert pet 1 'tan' @9223372036854775807");
    OK(widecol_flush(fx.db));
    RUN("insert pet 2 'tan'");
    RUN("delete pet 3");
    RUN("truncate pet");
    const widecol_value row[] = {widecol_int(3), widecol_text("tan")};
    const widecol_using early = {.timestamp_us = widecol_int(1)};
    OK(widecol_insert(pet, row, 2, &early));
    while (fixture_next_stage()) {
        EXPECT("pet", "3 'tan'");
        EXPECT("pet where coat = 'tan'", "3 'tan'");
    }
}
END_TEST

START_TEST(new_table_shares_nothing_with_a_dropped_namesake)
{
    RUN("create pet id int key, coat text");
    RUN("index pet by_coat coat");
    widecol_table *old = fixture_table("pet");
    RUN("insert pet 1 'tan'");
    OK(widecol_flush(fx.db));
    RUN("insert pet 2 'grey'");
    RUN("drop pet");
    RUN("create pet id int key, coat double");
    RUN("index pet by_coat coat");
    RUN("insert pet 3 1.5");

    const widecol_value key = widecol_int(3);
    const widecol_value *row;
    FAILS(WIDECOL_NOT_FOUND, "pet", widecol_get(old, &key, 1, &row));
    FAILS(WIDECOL_NOT_FOUND, "pet", widecol_delete(old, &key, 1, NULL));
    while (fixture_next_stage())
        EXPECT("pet", "3 1.5");
}
END_TEST

START_TEST(dropping_a_keyspace_drops_only_its_tables)
{
    const widecol_column id = {"id", "int", WIDECOL_PARTITION_KEY};
    const widecol_value key = widecol_int(2);
    widecol_table *other;
    RUN("create t id int key");
    RUN("insert t 1");
    OK(widecol_keyspace_create(fx.db, "other"));
    OK(widecol_table_create(fx.db, "other", "t", &id, 1, NULL, 0));
    OK(widecol_table_open(fx.db, "other", "t", &other));
    OK(widecol_insert(other, &key, 1, NULL));
    OK(widecol_keyspace_drop(fx.db, "other"));
    RETURNS(WIDECOL_NOT_FOUND, widecol_insert(other, &key, 1, NULL));
    ck_assert_str_eq(list(NULL), "ks");
    OK(widecol_keyspace_create(fx.db, "other"));
    while (fixture_next_stage()) {
        ck_assert_str_eq(list("other"), "");
        EXPECT("t", "1");
    }
}
END_TEST

Suite *definitions_suite(void)
{
    Suite *suite = suite_create("definitions");
    TCase *tests = fixture_case(suite, "definitions");
    tcase_add_test(tests, names_are_listed_in_byte_order_and_keep_their_case);
    tcase_add_test(tests, table_is_described_as_it_was_declared);
    tcase_add_test(tests, taken_and_missing_names_are_reported);
    tcase_add_test(tests, malformed_definitions_are_refused);
    tcase_add_test(tests, truncate_removes_everything_whatever_its_timestamp);
    tcase_add_test(tests, new_table_shares_nothing_with_a_dropped_namesake);
    tcase_add_test(tests, dropping_a_keyspace_drops_only_its_tables);
    return suite;
}
