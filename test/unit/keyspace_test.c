/* The text of types, and a keyspace's user types. */
#include "model/keyspace.h"

#include <stdio.h>

#include "suites.h"

#define CREATE(name, ...)                                                                          \
    create((name), (widecol_field[]){__VA_ARGS__}, COUNT_OF(((widecol_field[]){__VA_ARGS__})))

static struct arena arena;
static struct error err;
static struct keyspace *keyspace, *changed;

/* Moves on to the changed keyspace, if there is one. */
static int adopt(int rc)
{
    ck_assert((rc == WIDECOL_OK) == (changed != NULL));
    if (changed != NULL) {
        keyspace_release(keyspace);
        keyspace = changed;
    }
    return rc;
}

static int create(const char *name, const widecol_field *fields, size_t count)
{
    return adopt(keyspace_create_type(keyspace, name, fields, count, &changed, &err));
}

static int add(const char *name, const char *field, const char *type)
{
    return adopt(keyspace_add_field(keyspace, name, &(widecol_field){field, type}, &changed, &err));
}

static int rename_field(const char *name, const char *from, const char *to)
{
    return adopt(keyspace_rename_field(keyspace, name, from, to, &changed, &err));
}

static int drop(const char *name)
{
    return adopt(keyspace_drop_type(keyspace, name, &changed, &err));
}

static void set_up(void)
{
    ck_assert_int_eq(keyspace_make("shop", &keyspace, &err), WIDECOL_OK);
    ck_assert_int_eq(CREATE("address", {"street", "VARCHAR"}, {"zip", "int"}), WIDECOL_OK);
    ck_assert_int_eq(CREATE("Person", {"homes", "List<frozen<address>>"}), WIDECOL_OK);
}

static void tear_down(void)
{
    keyspace_release(keyspace);
    arena_free(&arena);
}

static int parse_status(const char *text)
{
    const struct type *type;
    const int rc = type_parse(keyspace, text, &arena, &type, &err);
    ck_assert((rc == WIDECOL_OK) == (type != NULL));
    return rc;
}

static const struct type *parse(const char *text)
{
    const struct type *type;
    if (type_parse(keyspace, text, &arena, &type, &err) != WIDECOL_OK)
        ck_abort_msg("%s: %s", text, err.message);
    return type;
}

/* `count` times `before`, then `middle`, then `count` times `after`. */
static const char *wrapped(const char *before, const char *middle, const char *after, size_t count)
{
    char *text = arena_alloc(&arena, count * (strlen(before) + strlen(after)) + strlen(middle) + 1);
    char *end = text;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, before);
    end = stpcpy(end, middle);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, after);
    return text;
}

static const char *numbered(const char *prefix, size_t number)
{
    char text[32];
    return arena_string(&arena, text, (size_t)snprintf(text, sizeof text, "%s%zu", prefix, number));
}

START_TEST(types_have_one_usual_spelling)
{
    const struct {
        const char *text, *name;
        bool multi_cell;
    } cases[] = {
        {" VarChar ", "text", false},
        {"COUNTER", "counter", true},
        {"LIST<Int>", "list<int>", true},
        {"\tmap < varchar ,FROZEN <\n\"address\" > > ", "map<text, frozen<address>>", true},
        {"address", "address", true},
        {"frozen<Person>", "frozen<Person>", false},
        {"frozen<frozen<set<int>>>", "frozen<set<int>>", false},
        {"frozen<list<set<address>>>", "frozen<list<frozen<set<frozen<address>>>>>", false},
        {"frozen<tuple<int,list<int>,Person>>", "tuple<int, frozen<list<int>>, frozen<Person>>",
         false},
        {"set<tuple<int>>", "set<tuple<int>>", true},
        {"frozen<Vector<set<int>,007>>", "vector<frozen<set<int>>, 7>", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct type *type = parse(cases[i].text);
        ck_assert_str_eq(type->name, cases[i].name);
        ck_assert_str_eq(parse(type->name)->name, cases[i].name);
        ck_assert_msg(type->multi_cell == cases[i].multi_cell, "%s", type->name);
    }
}
END_TEST

START_TEST(bad_types_are_refused_with_a_reason)
{
    const struct {
        const char *text, *reason;
    } cases[] = {
        {NULL, "missing"},
        {"", "expected a name"},
        {"Address", "unknown type \"Address\""},
        {"\"int\"", "unknown type"},
        {"\"address", "expected '\"'"},
        {"int int", "nothing more"},
        {"list", "expected '<'"},
        {"frozen", "expected '<'"},
        {"list<int", "expected '>' at the end"},
        {"list<int, int>", "expected '>'"},
        {"map<int>", "expected ','"},
        {"tuple<>", "expected a name"},
        {"tuple<int,>", "expected a name"},
        {"vector<int>", "expected ','"},
        {"vector<int, 0>", "dimension"},
        {"vector<int, -1>", "dimension"},
        {"frozen<int>", "cannot be frozen"},
        {"frozen<counter>", "cannot be frozen"},
        {"list<list<int>>", "must be frozen"},
        {"map<int, address>", "must be frozen"},
        {"Person", "must be frozen"},
        {"map<int, counter>", "counter"},
        {"tuple<counter>", "counter"},
        {"set<duration>", "duration"},
        {"frozen<map<list<duration>, int>>", "duration"},
        {wrapped("x", "", "", 300), "unknown type"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int rc = parse_status(cases[i].text);
        ck_assert_msg(rc == WIDECOL_INVALID && strstr(err.message, cases[i].reason) != NULL,
                      "case %zu: %s", i, err.message);
    }
}
END_TEST

START_TEST(types_have_limits)
{
    ck_assert_int_eq(parse_status(wrapped("frozen<list<", "int", ">>", WIDECOL_MAX_NESTING)),
                     WIDECOL_OK);
    ck_assert_int_eq(parse_status(wrapped("tuple<", "int", ">", WIDECOL_MAX_NESTING + 1)),
                     WIDECOL_TOO_BIG);
    ck_assert_int_eq(parse_status(wrapped("tuple<", "address", ">", WIDECOL_MAX_NESTING)),
                     WIDECOL_TOO_BIG);
    ck_assert_int_eq(parse_status(wrapped("tuple<", "int", ">", 1000000)), WIDECOL_TOO_BIG);
    ck_assert_int_eq(parse_status(wrapped("frozen<", "address", ">", 1000000)), WIDECOL_OK);

    const char *most = wrapped("int,", "int", "", WIDECOL_MAX_COLUMNS - 1);
    ck_assert_int_eq(parse_status(wrapped("tuple<", most, ">", 1)), WIDECOL_OK);
    ck_assert_int_eq(parse_status(wrapped("tuple<int,", most, ">", 1)), WIDECOL_TOO_BIG);
    ck_assert_int_eq(parse_status("vector<text, 18446744073709551617>"), WIDECOL_TOO_BIG);
    ck_assert_int_eq(parse_status("vector<vector<int, 65536>, 65536>"), WIDECOL_TOO_BIG);
}
END_TEST

START_TEST(a_parsed_type_outlives_its_keyspace)
{
    const struct type *person = parse("frozen<Person>");
    keyspace_release(keyspace);
    keyspace = NULL;
    ck_assert_str_eq(person->user_name, "Person");
    ck_assert_str_eq(person->children[0]->name, "frozen<list<frozen<address>>>");
    ck_assert_str_eq(person->children[0]->children[0]->field_names[1], "zip");
    ck_assert(type_has_user_type(person, "Person") && type_has_user_type(person, "address"));
    ck_assert(!type_has_user_type(person, "zip"));
}
END_TEST

START_TEST(user_types_are_sorted_and_respelled)
{
    ck_assert_int_eq(CREATE("_x", {"caf\xc3\xa9 1", "int"}), WIDECOL_OK);
    ck_assert_uint_eq(keyspace->type_count, 3);
    ck_assert_str_eq(keyspace->types[0].fields[0].type, "list<frozen<address>>");
    ck_assert_str_eq(keyspace->types[1].name, "_x");
    const struct user_type *type;
    ck_assert_int_eq(keyspace_find_type(keyspace, "address", &type, &err), WIDECOL_OK);
    ck_assert_str_eq(type->fields[0].type, "text");
    ck_assert_int_eq(keyspace_find_type(keyspace, "person", &type, &err), WIDECOL_NOT_FOUND);
    ck_assert_int_eq(keyspace_find_type(keyspace, NULL, &type, &err), WIDECOL_INVALID);
}
END_TEST

START_TEST(bad_user_types_are_refused)
{
    ck_assert_int_eq(CREATE("address", {"a", "int"}), WIDECOL_EXISTS);
    const char *names[] = {NULL,      "",     "a b",    "Text",  "varchar",
                           "counter", "LIST", "frozen", "vector"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ck_assert_msg(CREATE(names[i], {"a", "int"}) == WIDECOL_INVALID, "name %zu", i);
    const widecol_field fields[] = {{NULL, "int"},    {"", "int"},        {"\xff", "int"},
                                    {"a", "int"},     {"b", NULL},        {"b", "counter"},
                                    {"b", "address"}, {"b", "frozen<t>"}, {"b", "list<list<int>>"}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        ck_assert_msg(CREATE("t", {"a", "int"}, fields[i]) == WIDECOL_INVALID, "field %zu", i);
    ck_assert_ptr_nonnull(strstr(err.message, "field \"b\" of type \"t\": "));
    ck_assert_int_eq(create("t", fields, 0), WIDECOL_INVALID);
    ck_assert_int_eq(create("t", NULL, 1), WIDECOL_INVALID);
    ck_assert_int_eq(keyspace_make("no way", &changed, &err), WIDECOL_INVALID);
}
END_TEST

START_TEST(user_types_have_limits)
{
    const char *longest = wrapped("x", "", "", WIDECOL_MAX_NAME_BYTES);
    const char *too_long = wrapped("x", longest, "", 1);
    ck_assert_int_eq(CREATE(too_long, {"a", "int"}), WIDECOL_TOO_BIG);
    ck_assert_int_eq(CREATE("t", {too_long, "int"}), WIDECOL_TOO_BIG);
    ck_assert_int_eq(CREATE(longest, {longest, "int"}), WIDECOL_OK);
    ck_assert_int_eq(parse_status(longest), WIDECOL_OK);

    widecol_field *fields = arena_alloc(&arena, WIDECOL_MAX_COLUMNS * sizeof *fields);
    for (size_t i = 0; i < WIDECOL_MAX_COLUMNS; i++)
        fields[i] = (widecol_field){numbered("f", i), "int"};
    ck_assert_int_eq(create("wide", fields, SIZE_MAX), WIDECOL_TOO_BIG);
    ck_assert_int_eq(create("wide", fields, WIDECOL_MAX_COLUMNS), WIDECOL_OK);
    ck_assert_int_eq(add("wide", "more", "int"), WIDECOL_TOO_BIG);
}
END_TEST

START_TEST(a_new_field_reaches_the_types_that_have_its_type)
{
    struct keyspace *before = keyspace_retain(keyspace);
    ck_assert_int_eq(add("address", "lease", "Duration"), WIDECOL_OK);
    const struct type *person = parse("frozen<Person>");
    ck_assert_str_eq(person->children[0]->children[0]->field_names[2], "lease");
    ck_assert(!person->ordered);
    ck_assert_uint_eq(before->types[1].field_count, 2);
    keyspace_release(before);
}
END_TEST

START_TEST(a_new_field_must_suit_the_types_that_have_its_type)
{
    ck_assert_int_eq(add("nothing", "a", "int"), WIDECOL_NOT_FOUND);
    ck_assert_int_eq(add("address", "zip", "int"), WIDECOL_EXISTS);
    ck_assert_int_eq(adopt(keyspace_add_field(keyspace, "address", NULL, &changed, &err)),
                     WIDECOL_INVALID);
    ck_assert_int_eq(add("address", "a", "frozen<address>"), WIDECOL_INVALID);
    ck_assert_int_eq(add("address", "a", "tuple<Person>"), WIDECOL_INVALID);
    ck_assert_ptr_nonnull(strstr(err.message, "cannot hold itself"));

    ck_assert_int_eq(CREATE("route", {"stops", "set<frozen<address>>"}), WIDECOL_OK);
    ck_assert_int_eq(add("address", "lease", "duration"), WIDECOL_INVALID);
    ck_assert_int_eq(add("address", "a", wrapped("tuple<", "int", ">", WIDECOL_MAX_NESTING - 2)),
                     WIDECOL_TOO_BIG);
    ck_assert_int_eq(add("address", "a", wrapped("tuple<", "int", ">", WIDECOL_MAX_NESTING - 3)),
                     WIDECOL_OK);
}
END_TEST

START_TEST(a_field_can_be_renamed)
{
    ck_assert_int_eq(rename_field("address", "city", "town"), WIDECOL_NOT_FOUND);
    ck_assert_int_eq(rename_field("address", "street", "zip"), WIDECOL_EXISTS);
    ck_assert_int_eq(rename_field("address", "street", ""), WIDECOL_INVALID);
    ck_assert_int_eq(rename_field("address", NULL, "road"), WIDECOL_INVALID);
    ck_assert_int_eq(rename_field("address", "street", "road"), WIDECOL_OK);
    const struct type *address = parse("address");
    ck_assert_uint_eq(address->child_count, 2);
    ck_assert_str_eq(address->field_names[0], "road");
    ck_assert_ptr_eq(address->children[0], type_of(TYPE_TEXT));
}
END_TEST

START_TEST(a_type_in_use_cannot_be_dropped)
{
    ck_assert_int_eq(drop("address"), WIDECOL_INVALID);
    ck_assert_ptr_nonnull(strstr(err.message, "\"Person\""));
    ck_assert_int_eq(drop("Person"), WIDECOL_OK);
    ck_assert_int_eq(drop("address"), WIDECOL_OK);
    ck_assert_int_eq(drop("address"), WIDECOL_NOT_FOUND);
    ck_assert_uint_eq(keyspace->type_count, 0);
}
END_TEST

START_TEST(a_type_reached_by_many_paths_is_visited_once)
{
    const char *inner = "int";
    for (size_t depth = 1; depth <= WIDECOL_MAX_NESTING; depth++) {
        const char *name = numbered("t", depth);
        ck_assert_int_eq(CREATE(name, {"a", inner}, {"b", inner}, {"c", inner}), WIDECOL_OK);
        inner = wrapped("frozen<", name, ">", 1);
    }
    ck_assert_int_eq(CREATE("deeper", {"a", inner}), WIDECOL_TOO_BIG);
    ck_assert_int_eq(add("t1", "d", "frozen<address>"), WIDECOL_TOO_BIG);
    const struct type *type = parse(inner);
    ck_assert_uint_lt(arena.held_bytes, MIB);
    ck_assert(type_has_user_type(type, "t1") && !type_has_user_type(type, "address"));
    ck_assert_int_eq(drop("Person"), WIDECOL_OK);
}
END_TEST

START_TEST(a_keyspace_survives_encoding)
{
    static const char expected[] = "\5shop\0\2\7Person\0\1\6homes\0\x16list<frozen<address>>\0"
                                   "\10address\0\2\7street\0\5text\0\4zip\0\4int";
    struct input in = input_of(expected, sizeof expected);
    ck_assert_int_eq(adopt(keyspace_decode(&in, &changed, &err)), WIDECOL_OK);
    ck_assert_uint_eq(input_left(&in), 0);
    struct buffer bytes = {0};
    keyspace_encode(keyspace, &bytes);
    ck_assert_int_eq(bytes_compare(bytes.data, bytes.size, expected, sizeof expected), 0);
    buffer_free(&bytes);
}
END_TEST

START_TEST(a_damaged_keyspace_is_corrupt_or_valid)
{
    struct buffer bytes = {0};
    keyspace_encode(keyspace, &bytes);
    for (size_t i = 0; i < bytes.size; i++) {
        struct input in = input_of(bytes.data, i);
        ck_assert_int_eq(keyspace_decode(&in, &changed, &err), WIDECOL_CORRUPT);
        for (unsigned bit = 0; bit < 8; bit++) {
            bytes.data[i] ^= 1u << bit;
            in = input_of(bytes.data, bytes.size);
            const int rc = adopt(keyspace_decode(&in, &changed, &err));
            ck_assert(rc == WIDECOL_OK || rc == WIDECOL_CORRUPT);
            bytes.data[i] ^= 1u << bit;
        }
    }
    buffer_free(&bytes);
}
END_TEST

Suite *keyspace_suite(void)
{
    Suite *suite = suite_create("keyspace");
    TCase *tests = tcase_create("keyspace");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, types_have_one_usual_spelling);
    tcase_add_test(tests, bad_types_are_refused_with_a_reason);
    tcase_add_test(tests, types_have_limits);
    tcase_add_test(tests, a_parsed_type_outlives_its_keyspace);
    tcase_add_test(tests, user_types_are_sorted_and_respelled);
    tcase_add_test(tests, bad_user_types_are_refused);
    tcase_add_test(tests, user_types_have_limits);
    tcase_add_test(tests, a_new_field_reaches_the_types_that_have_its_type);
    tcase_add_test(tests, a_new_field_must_suit_the_types_that_have_its_type);
    tcase_add_test(tests, a_field_can_be_renamed);
    tcase_add_test(tests, a_type_in_use_cannot_be_dropped);
    tcase_add_test(tests, a_type_reached_by_many_paths_is_visited_once);
    tcase_add_test(tests, a_keyspace_survives_encoding);
    tcase_add_test(tests, a_damaged_keyspace_is_corrupt_or_valid);
    suite_add_tcase(suite, tests);
    return suite;
}
