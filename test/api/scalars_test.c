/* scalars_test.c - each type's values, order and refusals. */
#include <stdio.h>

#include "suites.h"
#include "support/script.h"

enum { MAX_SAMPLES = 12 };

/* Values in ascending order, spelled as they are read. */
static const struct {
    const char *type;
    const char *values[MAX_SAMPLES];
} samples[] = {
    {"boolean", {"0", "1"}},
    {"tinyint", {"-128", "-1", "0", "1", "127"}},
    {"smallint", {"-32768", "-1", "0", "255", "256", "32767"}},
    {"int", {"-2147483648", "-1", "0", "1", "2147483647"}},
    {"bigint", {"-9223372036854775808", "-1", "0", "4294967296", "9223372036854775807"}},
    {"timestamp", {"-9223372036854775808", "-1", "0", "1700000000000", "9223372036854775807"}},
    {"date", {"-2147483648", "-1", "0", "19675", "2147483647"}},
    {"time", {"0", "1", "86399999999999"}},
    {"float", {"-inf", "-2.5", "-0.0", "0.0", "0.25", "16777216.0", "inf", "nan"}},
    {"double",
     {"-inf", "-2.5", "-0.0", "0.0", "1e-300", "0.1", "0.30000000000000004", "1e+300", "inf",
      "nan"}},
    {"ascii", {"''", "'A'", "'a'", "'aa'", "'b'"}},
    {"text", {"''", "'a'", "'ab'", "'z'", "'\xc3\xa9'", "'\xef\xbf\xbd'", "'\xf0\x9f\x98\x80'"}},
    {"varchar", {"''", "'a'", "'b'"}},
    {"blob",
     {"0x", "0x00", "0x0000", "0x0001", "0x00ff", "0x01", "0x7f", "0x80", "0xff", "0xff00",
      "0xffff"}},
    {"uuid",
     {"0xffffffff000010000000000000000000", "0xffffffff000010008000000000000000",
      "0x00000000000110000000000000000000", "0x00000000000010010000000000000000",
      "0xff000000000030000000000000000000", "0x00000000ffff40000000000000000000",
      "0x80000000000040000000000000000000"}},
    {"timeuuid",
     {"0xffffffff000010008000000000000000", "0xffffffff000010000080000000000000",
      "0xffffffff000010000000000000000000", "0xffffffff000010007f00000000000000",
      "0x00000000000110000000000000000000", "0x00000000000010010000000000000000"}},
    {"inet",
     {"0x00000000", "0x00000000000000000000000000000001", "0x0a000001",
      "0x20010db8000000000000000000000001", "0xc0a80001"}},
    {"varint",
     {"0x80000000000000000000", "-9223372036854775808", "-129", "-128", "-1", "0", "127", "128",
      "9223372036854775807", "0x008000000000000000"}},
    {"decimal",
     {"[-1 -900000000]", "[-25 1]", "[-249 2]", "[0 0]", "[1 900000000]", "[249 2]", "[25 1]",
      "[3 0]", "[0x008000000000000000 2]", "[1 -900000000]"}},
};

static size_t sample_count(int type)
{
    size_t count = 0;
    while (samples[type].values[count] != NULL)
        count++;
    return count;
}

static void join_samples(int type, bool backwards, char *text, size_t size)
{
    size_t count = sample_count(type);
    for (size_t i = 0, used = 0; i < count; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%s", i > 0 ? "; " : "",
                                 samples[type].values[backwards ? count - 1 - i : i]);
}

START_TEST(values_keep_their_content_and_order)
{
    const char *type = samples[_i].type;
    RUN("create up p int key, k %s asc, v %s", type, type);
    RUN("create down p int key, k %s desc, v %s", type, type);
    RUN("create keyed p int key, k %s key", type);
    RUN("index up by_v v");
    size_t count = sample_count(_i);
    for (size_t i = 0; i < count; i++) {
        const char *value = samples[_i].values[i % 2 == 0 ? i / 2 : count - 1 - (i / 2)];
        RUN("insert up 1 %s %s", value, value);
        RUN("insert down 1 %s %s", value, value);
        RUN("insert keyed 1 %s", value);
    }
    char rising[512];
    char falling[512];
    char query[128];
    join_samples(_i, false, rising, sizeof rising);
    join_samples(_i, true, falling, sizeof falling);
    while (fixture_next_stage()) {
        EXPECT("up select k", rising);
        EXPECT("up key 1 order k desc select v", falling);
        EXPECT("down select k", falling);
        EXPECT("down key 1 order k asc select v", rising);
        snprintf(query, sizeof query, "up where v >= %s order v desc select v",
                 samples[_i].values[0]);
        EXPECT(query, falling);
        for (size_t i = 0; i < count; i++) {
            snprintf(query, sizeof query, "keyed key 1 %s select k", samples[_i].values[i]);
            EXPECT(query, samples[_i].values[i]);
        }
    }
}
END_TEST

static const struct {
    const char *type;
    const char *value;
} misfits[] = {
    {"boolean", "2"},
    {"tinyint", "128"},
    {"tinyint", "-129"},
    {"smallint", "32768"},
    {"int", "2147483648"},
    {"int", "1.5"},
    {"int", "'1'"},
    {"bigint", "[1]"},
    {"date", "2147483648"},
    {"time", "-1"},
    {"time", "86400000000000"},
    {"float", "16777217"},
    {"double", "9007199254740993"},
    {"double", "'1'"},
    {"ascii", "0x80"},
    {"text", "0xc3"},
    {"text", "0xc080"},
    {"text", "0xeda080"},
    {"text", "1"},
    {"blob", "1"},
    {"uuid", "0x0011"},
    {"timeuuid", "0x00000000000040000000000000000000"},
    {"inet", "0x0102030405"},
    {"varint", "1.5"},
    {"decimal", "[1]"},
    {"decimal", "[1 2147483648]"},
    {"decimal", "[null 1]"},
    {"duration", "[1 2]"},
    {"duration", "[1 -1 0]"},
    {"duration", "[2147483648 0 0]"},
};

START_TEST(value_outside_its_type_is_refused)
{
    fixture_restart((struct fixture_config){.in_memory = true});
    for (size_t i = 0; i < COUNT_OF(misfits); i++) {
        RUN("create t id int key, payload %s", misfits[i].type);
        if (script_try("insert t 1 %s", misfits[i].value) != WIDECOL_INVALID)
            ck_abort_msg("%s took %s", misfits[i].type, misfits[i].value);
        REQUIRE(strstr(widecol_errmsg(fx.db), "payload") != NULL);
        EXPECT("t", "");
        RUN("drop t");
    }
}
END_TEST

START_TEST(values_are_converted_to_the_column_type)
{
    RUN("create t id int key, f float, d double, s text, b blob, v varint");
    RUN("insert t 1 0.1 3 0x6869 'hi' 0x0100");
    while (fixture_next_stage())
        EXPECT("t", "1 0.10000000149011612 3.0 'hi' 0x6869 256");
}
END_TEST

START_TEST(duration_is_stored_but_has_no_order)
{
    RUN("create t p int key, n int asc, span duration");
    RUN("insert t 1 1 [2147483647 2 9223372036854775807]");
    RUN("insert t 1 2 [-1 0 -3]");
    while (fixture_next_stage()) {
        EXPECT("t select span", "[2147483647 2 9223372036854775807]; [-1 0 -3]");
        EXPECT("t where span = [-1 0 -3] select n", "2");
    }
    EXPECT("t where span < [1 0 0]", "WIDECOL_INVALID");
    REFUSED(WIDECOL_INVALID, "span", "index t by_span span");
    REFUSED(WIDECOL_INVALID, "span", "create u span duration key");
    REFUSED(WIDECOL_INVALID, "span", "create u p int key, span duration asc");
}
END_TEST

static const struct {
    const char *type;
    const char *one;
    const char *other;
} spellings[] = {{"decimal", "[25 1]", "[250 2]"},
                 {"decimal", "[0 0]", "[0 7]"},
                 {"varint", "5", "0x0005"},
                 {"varint", "-1", "0xffff"}};

START_TEST(equal_numbers_are_one_row_but_two_partitions)
{
    RUN("create clustered sym int key, px %s asc, v int", spellings[_i].type);
    RUN("create keyed px %s key", spellings[_i].type);
    RUN("insert clustered 1 %s 1", spellings[_i].one);
    RUN("insert keyed %s", spellings[_i].one);
    OK(widecol_flush(fx.db));
    RUN("insert clustered 1 %s 2", spellings[_i].other);
    RUN("insert keyed %s", spellings[_i].other);
    while (fixture_next_stage()) {
        EXPECT("clustered select v", "2");
        ck_assert_uint_eq(script_count("keyed"), 2);
    }
    RUN("delete clustered 1 %s", spellings[_i].one);
    EXPECT("clustered", "");
}
END_TEST

START_TEST(every_nan_is_the_same_key)
{
    RUN("create t p int key, k double asc, v int");
    const uint64_t patterns[] = {0x7ff8000000000000U, 0xfff8000000000000U, 0x7ff0000000000001U};
    for (int i = 0; i < 3; i++) {
        widecol_value row[] = {widecol_int(1), widecol_double(0), widecol_int(i)};
        memcpy(&row[1].real, &patterns[i], sizeof patterns[i]);
        OK(widecol_insert(fixture_table("t"), row, 3, NULL));
    }
    while (fixture_next_stage())
        EXPECT("t key 1 nan select v", "2");
    ck_assert_uint_eq(script_count("t"), 1);
}
END_TEST

START_TEST(empty_is_not_null)
{
    RUN("create t a text key, b blob key, c text asc, v text, kwh int");
    RUN("create single name text key");
    RUN("index t by_v v");
    RUN("insert t '' 0x '' '' 1");
    RUN("insert t '' 0x 'c' null null");
    REFUSED(WIDECOL_INVALID, "empty", "insert single ''");
    while (fixture_next_stage()) {
        EXPECT("get t '' 0x ''", "'' 0x '' '' 1");
        EXPECT("t where v = '' select c", "''");
        EXPECT("t where kwh < 5 select c", "''");
        EXPECT("t where kwh != 5 select c", "''");
    }
}
END_TEST

Suite *scalars_suite(void)
{
    Suite *suite = suite_create("scalars");
    TCase *tests = fixture_case(suite, "scalars");
    tcase_add_loop_test(tests, values_keep_their_content_and_order, 0, COUNT_OF(samples));
    tcase_add_test(tests, value_outside_its_type_is_refused);
    tcase_add_test(tests, values_are_converted_to_the_column_type);
    tcase_add_test(tests, duration_is_stored_but_has_no_order);
    tcase_add_loop_test(tests, equal_numbers_are_one_row_but_two_partitions, 0,
                        COUNT_OF(spellings));
    tcase_add_test(tests, every_nan_is_the_same_key);
    tcase_add_test(tests, empty_is_not_null);
    return suite;
}
