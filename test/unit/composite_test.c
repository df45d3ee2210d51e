/* Bytes, order, import and export of collections, tuples, user types and vectors. */
#include "model/composite.h"

#include <math.h>
#include <stdlib.h>

#include "model/keyspace.h"
#include "suites.h"
#include "support/dice.h"

#define BYTES(literal) widecol_bytes((literal), sizeof(literal) - 1)
#define VALUES(...) (widecol_value[]){__VA_ARGS__}, COUNT_OF(((widecol_value[]){__VA_ARGS__}))
#define LIST(...) widecol_list(VALUES(__VA_ARGS__))
#define MAP(...) widecol_map(VALUES(__VA_ARGS__) / 2)
#define RISING(type, ...) check_rising((type), VALUES(__VA_ARGS__))
#define EMPTY widecol_list(NULL, 0)
#define NIL widecol_null()
#define N(number) widecol_int(number)
#define T(text) widecol_text(text)

static struct arena arena;
static struct error err;
static struct keyspace *keyspace;

static void set_up(void)
{
    const widecol_field fields[] = {{"street", "text"}, {"zip", "int"}};
    struct keyspace *empty;
    ck_assert_int_eq(keyspace_make("shop", &empty, &err), WIDECOL_OK);
    ck_assert_int_eq(keyspace_create_type(empty, "address", fields, 2, &keyspace, &err),
                     WIDECOL_OK);
    keyspace_release(empty);
}

static void tear_down(void)
{
    keyspace_release(keyspace);
    arena_free(&arena);
}

static const struct type *parse(const char *text)
{
    const struct type *type;
    if (type_parse(keyspace, text, &arena, &type, &err) != WIDECOL_OK)
        ck_abort_msg("%s: %s", text, err.message);
    return type;
}

static widecol_value import(const struct type *type, widecol_value value)
{
    if (type_import(type, &value, &arena, &value, &err) != WIDECOL_OK)
        ck_abort_msg("%s: %s", type->name, err.message);
    return value;
}

static widecol_value exported(const struct type *type, widecol_value value)
{
    if (type_export(type, &value, &arena, &err) != WIDECOL_OK)
        ck_abort_msg("%s: %s", type->name, err.message);
    return value;
}

static bool identical(widecol_value a, widecol_value b)
{
    if (a.kind != b.kind || a.size != b.size)
        return false;
    if (a.kind == WIDECOL_TEXT || a.kind == WIDECOL_BYTES)
        return bytes_compare(a.bytes, a.size, b.bytes, b.size) == 0;
    if (a.kind != WIDECOL_LIST && a.kind != WIDECOL_MAP)
        return a.integer == b.integer;
    bool same = true;
    for (size_t i = 0; i < (size_t)a.size * (a.kind == WIDECOL_MAP ? 2 : 1); i++)
        same &= identical(a.items[i], b.items[i]);
    return same;
}

static bool reads_as(const char *text, widecol_value given, widecol_value expected)
{
    const struct type *type = parse(text);
    return identical(exported(type, import(type, given)), expected);
}

/* Whether both directions of comparing give `order`, and the abbreviations agree with it. */
static bool orders(const struct type *type, widecol_value a, int order, widecol_value b)
{
    const int forward = type_compare(type, &a, &b), backward = type_compare(type, &b, &a);
    const uint64_t left = type_abbreviate(type, &a), right = type_abbreviate(type, &b);
    return COMPARE(forward, 0) == order && COMPARE(0, backward) == order &&
           (left == right || COMPARE(left, right) == order);
}

static void check_rising(const char *text, const widecol_value *values, size_t count)
{
    const struct type *type = parse(text);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i; j < count; j++)
            ck_assert_msg(
                orders(type, import(type, values[i]), COMPARE(i, j), import(type, values[j])),
                "%s: %zu against %zu", text, i, j);
    }
}

static widecol_value repeated(widecol_value item, size_t count)
{
    widecol_value *items = arena_alloc(&arena, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = item;
    return widecol_list(items, count);
}

static const struct type *list_of_wide_tuples(void)
{
    struct buffer text = {0};
    buffer_put(&text, "list<tuple<int", strlen("list<tuple<int"));
    for (size_t i = 1; i < WIDECOL_MAX_COLUMNS; i++)
        buffer_put(&text, ",int", strlen(",int"));
    buffer_put(&text, ">>", sizeof ">>");
    const struct type *type = parse((const char *)text.data);
    buffer_free(&text);
    return type;
}

START_TEST(values_have_cassandras_bytes_and_come_back_the_same)
{
    const struct {
        const char *type;
        widecol_value value, bytes;
    } cases[] = {
        {"list<int>", LIST(N(2), N(-1)), BYTES("\0\0\0\2\0\0\0\4\0\0\0\2\0\0\0\4\xff\xff\xff\xff")},
        {"frozen<list<int>>", EMPTY, BYTES("\0\0\0\0")},
        {"frozen<map<int, int>>", widecol_map(NULL, 0), BYTES("\0\0\0\0")},
        {"set<text>", LIST(T(""), T("x")), BYTES("\0\0\0\2\0\0\0\0\0\0\0\1x")},
        {"map<text, boolean>", MAP(T("k"), N(1)), BYTES("\0\0\0\1\0\0\0\1k\0\0\0\1\1")},
        {"tuple<date, text, text>", LIST(N(0), NIL, T("")),
         BYTES("\0\0\0\4\x80\0\0\0\xff\xff\xff\xff\0\0\0\0")},
        {"address", LIST(T("x"), NIL), BYTES("\0\0\0\1x\xff\xff\xff\xff")},
        {"list<frozen<set<varint>>>", LIST(LIST(N(128))),
         BYTES("\0\0\0\1\0\0\0\n\0\0\0\1\0\0\0\2\0\x80")},
        {"tuple<duration>", LIST(LIST(N(1), N(2), N(3))), BYTES("\0\0\0\3\2\4\6")},
        {"vector<float, 2>", LIST(widecol_double(1), widecol_double(-2.5)),
         BYTES("\x3f\x80\0\0\xc0\x20\0\0")},
        {"vector<boolean, 2>", LIST(N(1), N(0)), BYTES("\1\0")},
        {"vector<timestamp, 1>", LIST(N(1)), BYTES("\0\0\0\0\0\0\0\1")},
        {"vector<uuid, 1>", LIST(BYTES("0123456789abcdef")), BYTES("0123456789abcdef")},
        {"vector<vector<int, 1>, 2>", LIST(LIST(N(1)), LIST(N(2))), BYTES("\0\0\0\1\0\0\0\2")},
        {"vector<text, 2>", LIST(T("xy"), T("")), BYTES("\2xy\0")},
        {"vector<tinyint, 2>", LIST(N(7), N(-1)), BYTES("\1\7\1\xff")},
        {"vector<smallint, 1>", LIST(N(7)), BYTES("\2\0\7")},
        {"vector<date, 1>", LIST(N(0)), BYTES("\4\x80\0\0\0")},
        {"vector<time, 1>", LIST(N(1)), BYTES("\x08\0\0\0\0\0\0\0\1")},
        {"vector<vector<text, 1>, 1>", LIST(LIST(T("x"))), BYTES("\2\1x")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct type *type = parse(cases[i].type);
        const widecol_value stored = import(type, cases[i].value);
        uint8_t scratch[8];
        const widecol_value bytes = type_serialize(type, &stored, scratch);
        ck_assert_msg(identical(bytes, cases[i].bytes), "%s", cases[i].type);
        widecol_value back;
        ck_assert(type_deserialize(type, bytes.bytes, bytes.size, &back));
        ck_assert_msg(identical(exported(type, back), cases[i].value), "%s", cases[i].type);
    }
}
END_TEST

START_TEST(a_long_item_of_a_vector_has_a_longer_size)
{
    static const uint8_t zeros[200];
    const widecol_value value = LIST(widecol_bytes(zeros, sizeof zeros));
    const widecol_value stored = import(parse("vector<blob, 1>"), value);
    ck_assert_uint_eq(stored.size, 202);
    ck_assert_mem_eq(stored.bytes, "\x80\xc8", 2);
    ck_assert(reads_as("vector<blob, 1>", value, value));
}
END_TEST

START_TEST(a_counter_is_a_bigint_in_several_cells)
{
    const struct type *type = type_named("Counter");
    ck_assert(type == type_of(TYPE_COUNTER) && type->multi_cell);
    const widecol_value stored = import(type, N(INT64_MIN));
    uint8_t scratch[8];
    ck_assert(identical(type_serialize(type, &stored, scratch), BYTES("\x80\0\0\0\0\0\0\0")));
}
END_TEST

START_TEST(sets_and_maps_are_sorted_and_distinct)
{
    ck_assert(reads_as("set<int>", LIST(N(3), N(-1), N(3), N(0)), LIST(N(-1), N(0), N(3))));
    ck_assert(reads_as("list<int>", LIST(N(3), N(-1), N(3)), LIST(N(3), N(-1), N(3))));
    ck_assert(reads_as("map<text, int>", MAP(T("b"), N(1), T("a"), N(2), T("b"), N(3)),
                       MAP(T("a"), N(2), T("b"), N(3))));
    ck_assert(reads_as("set<frozen<set<int>>>", LIST(LIST(N(2), N(1)), EMPTY, LIST(N(1), N(2))),
                       LIST(EMPTY, LIST(N(1), N(2)))));
    const widecol_value first = LIST(N(250), N(2)), second = LIST(N(25), N(1));
    ck_assert(reads_as("map<decimal, int>", MAP(first, N(1), second, N(2)), MAP(first, N(2))));
}
END_TEST

START_TEST(a_large_map_keeps_the_last_value_of_each_key)
{
    enum { KEYS = 50000, PAIRS = 3 * KEYS };
    /* All keys share their abbreviation, so only comparing can sort them. */
    widecol_value *keys = arena_alloc(&arena, 2 * PAIRS * sizeof *keys);
    widecol_value *pairs = arena_alloc(&arena, 2 * PAIRS * sizeof *pairs);
    for (int64_t i = 0; i < PAIRS; i++) {
        keys[2 * i] = N(0);
        keys[2 * i + 1] = N(KEYS - 1 - i % KEYS);
        pairs[2 * i] = widecol_list(&keys[2 * i], 2);
        pairs[2 * i + 1] = N(i);
    }
    const struct type *type = parse("map<tuple<int, int>, int>");
    const widecol_value map = exported(type, import(type, widecol_map(pairs, PAIRS)));
    ck_assert_uint_eq(map.size, KEYS);
    for (int64_t i = 0; i < KEYS; i++) {
        if (map.items[2 * i].items[1].integer != i || map.items[2 * i + 1].integer != PAIRS - 1 - i)
            ck_abort_msg("pair %d", (int)i);
    }
}
END_TEST

START_TEST(fields_left_out_are_null)
{
    const widecol_value unset = {.kind = WIDECOL_UNSET};
    ck_assert(reads_as("tuple<int, int, int>", LIST(unset, N(1)), LIST(NIL, N(1), NIL)));
    ck_assert(
        identical(import(parse("address"), EMPTY), BYTES("\xff\xff\xff\xff\xff\xff\xff\xff")));
}
END_TEST

START_TEST(bytes_may_have_fewer_or_more_fields_than_the_type)
{
    const struct type *narrow = parse("tuple<int>"), *wide = parse("tuple<int, text>");
    const widecol_value old = import(narrow, LIST(N(1)));
    ck_assert(identical(exported(wide, old), LIST(N(1), NIL)));
    ck_assert(identical(exported(narrow, import(wide, LIST(N(1), T("x")))), LIST(N(1))));
    ck_assert(orders(wide, old, 0, import(wide, LIST(N(1), NIL))));
    ck_assert(orders(wide, old, -1, import(wide, LIST(N(1), T("")))));
    ck_assert(orders(wide, BYTES(""), 0, import(wide, EMPTY)));
}
END_TEST

START_TEST(values_have_cassandras_order)
{
    RISING("list<int>", EMPTY, LIST(N(-1)), LIST(N(-1), N(-5)), LIST(N(-1), N(0), N(0)),
           LIST(N(0)));
    RISING("set<bigint>", EMPTY, LIST(N(INT64_MIN)), LIST(N(9), N(1)), LIST(N(2)));
    RISING("map<text, int>", widecol_map(NULL, 0), MAP(T("a"), N(-1)),
           MAP(T("a"), N(-1), T("b"), N(0)), MAP(T("a"), N(0)), MAP(T("aa"), N(-9)),
           MAP(T("b"), N(-9)));
    RISING("tuple<int, text>", EMPTY, LIST(NIL, T("")), LIST(NIL, T("z")), LIST(N(INT32_MIN)),
           LIST(N(0)), LIST(N(0), T("")), LIST(N(1)));
    RISING("frozen<address>", LIST(NIL, N(1)), LIST(T("")), LIST(T("aa"), N(-1)), LIST(T("b")));
    RISING("vector<float, 2>", LIST(N(-1), N(5)), LIST(widecol_double(-0.0), N(5)),
           LIST(N(0), N(-1)), LIST(N(0), N(1)), LIST(widecol_double(NAN), N(0)));
    RISING("vector<text, 2>", LIST(T("aa"), T("z")), LIST(T("b"), T("")), LIST(T("b"), T("a")));
    RISING("frozen<list<list<int>>>", EMPTY, LIST(EMPTY), LIST(EMPTY, LIST(N(1))),
           LIST(LIST(N(-1))));
}
END_TEST

START_TEST(equal_values_may_differ_in_their_bytes)
{
    const struct type *type = parse("list<decimal>");
    ck_assert(orders(type, import(type, LIST(LIST(N(25), N(1)))), 0,
                     import(type, LIST(LIST(N(250), N(2))))));
}
END_TEST

START_TEST(types_without_order_still_tell_equality)
{
    const struct type *type = parse("list<tuple<duration>>");
    ck_assert(!type->ordered);
    const widecol_value day = import(type, LIST(LIST(LIST(N(0), N(1), N(0)))));
    const widecol_value month = import(type, LIST(LIST(LIST(N(1), N(0), N(0)))));
    ck_assert(type_compare(type, &day, &day) == 0 && type_compare(type, &day, &month) != 0);
}
END_TEST

START_TEST(items_come_apart_and_go_together)
{
    const struct type *type = parse("map<text, varint>");
    const widecol_value map = import(type, MAP(T("a"), N(1), T("b"), N(2)));
    struct items items = items_of(type, &map);
    ck_assert_uint_eq(items.count, 4);
    widecol_value taken[5], again;
    size_t count = 0;
    while (items_next(&items, &taken[count]))
        count++;
    ck_assert(count == 4 && !items.in.failed);
    ck_assert(
        identical(widecol_list(taken, count), LIST(T("a"), BYTES("\1"), T("b"), BYTES("\2"))));
    ck_assert_ptr_eq(item_type(type, 3), type_of(TYPE_VARINT));
    ck_assert_int_eq(composite_make(type, taken, count, &arena, &again, &err), WIDECOL_OK);
    ck_assert(identical(again, map));
}
END_TEST

START_TEST(bad_values_are_refused_with_their_place)
{
    const struct {
        const char *type;
        widecol_value value;
        const char *reason;
    } cases[] = {
        {"list<int>", NIL, "expected a list for type list<int>, got null"},
        {"list<int>", MAP(N(1), N(2)), "got a map"},
        {"map<int, int>", LIST(N(1), N(2)), "expected a map"},
        {"set<int>", widecol_list(NULL, 1), "NULL pointer"},
        {"list<int>", LIST(N(1), NIL), "item 1: expected an integer"},
        {"set<frozen<list<int>>>", LIST({.kind = WIDECOL_UNSET}), "item 0: expected a list"},
        {"map<int, text>", MAP(N(1), T("a"), NIL, T("b")), "key 1: "},
        {"map<int, text>", MAP(N(1), NIL), "value 0: "},
        {"vector<int, 2>", LIST(N(1), NIL), "item 1: "},
        {"vector<int, 2>", LIST(N(1)), "expected 2 items"},
        {"tuple<int>", LIST(N(1), NIL), "at most 1 fields"},
        {"tuple<int, text>", LIST(N(1), T("\xff")), "field 1: expected UTF-8"},
        {"list<decimal>", LIST(widecol_list(NULL, 2)), "item 0: got a list of size 2 with a NULL"},
        {"list<frozen<address>>", LIST(EMPTY, LIST(NIL, T("x"))), "item 1: field \"zip\": "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        widecol_value stored;
        const int rc = type_import(parse(cases[i].type), &cases[i].value, &arena, &stored, &err);
        ck_assert_msg(rc == WIDECOL_INVALID && strstr(err.message, cases[i].reason) != NULL,
                      "case %zu: %s", i, err.message);
    }
}
END_TEST

START_TEST(more_than_a_gibibyte_is_refused_before_allocating)
{
    const widecol_value unread = widecol_bytes("", 600 * MIB);
    const struct {
        const struct type *type;
        widecol_value value;
    } cases[] = {
        {parse("list<text>"), LIST(unread, unread)},
        {parse("list<int>"), widecol_list(&unread, SIZE_MAX)},
        {parse("map<int, int>"), widecol_map(&unread, SIZE_MAX)},
        {parse("frozen<list<list<list<list<int>>>>>"),
         repeated(repeated(repeated(repeated(N(1), 1000), 1000), 1000), 1000)},
        {parse("list<vector<float, 1000>>"), repeated(repeated(N(1), 1000), 300000)},
        {list_of_wide_tuples(), repeated(EMPTY, 70000)},
    };
    struct arena unused = {0};
    widecol_value stored;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int rc = type_import(cases[i].type, &cases[i].value, &unused, &stored, &err);
        ck_assert_msg(rc == WIDECOL_TOO_BIG && unused.held_bytes == 0, "case %zu", i);
    }
    ck_assert_int_eq(composite_make(cases[0].type, VALUES(unread, unread), &unused, &stored, &err),
                     WIDECOL_TOO_BIG);
}
END_TEST

START_TEST(malformed_stored_bytes_are_reported)
{
    const struct {
        const char *type;
        widecol_value bytes;
    } cases[] = {
        {"list<int>", BYTES("")},
        {"list<int>", BYTES("\x7f\xff\xff\xff")},
        {"map<int, int>", BYTES("\x80\0\0\0")},
        {"list<int>", BYTES("\0\0\0\0x")},
        {"list<int>", BYTES("\0\0\0\1\0\0\0\1x")},
        {"list<uuid>", BYTES("\0\0\0\1\0\0\0\1x")},
        {"list<text>", BYTES("\0\0\0\1\xff\xff\xff\xff")},
        {"list<varint>", BYTES("\0\0\0\1\0\0\0\0")},
        {"tuple<text>", BYTES("\0\0")},
        {"tuple<text>", BYTES("\0\0\0\2x")},
        {"vector<int, 1>", BYTES("\0\0\0\0\0")},
        {"vector<text, 1>", BYTES("\xff\xff\xff\xff\xff\xff\xff\xff\xff")},
        {"vector<text, 1000000000>", BYTES("\1x")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        widecol_value value = cases[i].bytes;
        ck_assert_msg(type_export(parse(cases[i].type), &value, &arena, &err) == WIDECOL_CORRUPT,
                      "case %zu", i);
    }
    ck_assert_uint_lt(arena.held_bytes, MIB);
}
END_TEST

START_TEST(damaged_bytes_are_never_read_out_of_bounds)
{
    const struct type *type = parse("map<tuple<decimal, uuid>, frozen<list<vector<address, 1>>>>");
    const widecol_value key = LIST(LIST(N(25), N(1)), BYTES("0123456789abcdef"));
    const widecol_value whole =
        import(type, MAP(key, LIST(LIST(LIST(T("x"), N(1)))), EMPTY, EMPTY));
    struct dice dice = {1};
    for (size_t round = 0; round < 20000; round++) {
        /* Its own allocation, so that a sanitizer sees where it ends. */
        const size_t size =
            dice_percent(&dice, 70) ? whole.size : 1 + dice_below(&dice, whole.size);
        uint8_t *bytes = malloc(size);
        memcpy(bytes, whole.bytes, size);
        bytes[dice_below(&dice, size)] = (uint8_t)dice_between(&dice, -2, 20);
        widecol_value value = widecol_bytes(bytes, size);
        (void)orders(type, value, 0, whole);
        (void)orders(type, value, 0, value);
        const int rc = type_export(type, &value, &arena, &err);
        free(bytes);
        if (rc != WIDECOL_OK && rc != WIDECOL_CORRUPT)
            ck_abort_msg("round %zu: %s", round, err.message);
    }
}
END_TEST

Suite *composite_suite(void)
{
    Suite *suite = suite_create("composite");
    TCase *tests = tcase_create("composite");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, values_have_cassandras_bytes_and_come_back_the_same);
    tcase_add_test(tests, a_long_item_of_a_vector_has_a_longer_size);
    tcase_add_test(tests, a_counter_is_a_bigint_in_several_cells);
    tcase_add_test(tests, sets_and_maps_are_sorted_and_distinct);
    tcase_add_test(tests, a_large_map_keeps_the_last_value_of_each_key);
    tcase_add_test(tests, fields_left_out_are_null);
    tcase_add_test(tests, bytes_may_have_fewer_or_more_fields_than_the_type);
    tcase_add_test(tests, values_have_cassandras_order);
    tcase_add_test(tests, equal_values_may_differ_in_their_bytes);
    tcase_add_test(tests, types_without_order_still_tell_equality);
    tcase_add_test(tests, items_come_apart_and_go_together);
    tcase_add_test(tests, bad_values_are_refused_with_their_place);
    tcase_add_test(tests, more_than_a_gibibyte_is_refused_before_allocating);
    tcase_add_test(tests, malformed_stored_bytes_are_reported);
    tcase_add_test(tests, damaged_bytes_are_never_read_out_of_bounds);
    suite_add_tcase(suite, tests);
    return suite;
}
