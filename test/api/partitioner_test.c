/* partitioner_test.c - tokens are those of Cassandra's Murmur3Partitioner, and order all scans. */
#include "suites.h"
#include "support/notation.h"
#include "support/script.h"

static int64_t token_of(const char *table, const char *key)
{
    struct notation in;
    widecol_value values[NOTATION_MAX_VALUES];
    notation_start(&in, key);
    size_t count = notation_values(&in, values);
    int64_t token;
    OK(widecol_token(fixture_table(table), values, count, &token));
    return token;
}

static const struct {
    const char *type;
    const char *key;
    int64_t token;
} known[] = {
    {"int", "0", -3485513579396041028},
    {"int", "1", -4069959284402364209},
    {"int", "3", 9010454139840013625},
    {"bigint", "1", 6292367497774912474},
    {"text", "'a'", -8839064797231613815},
    {"text", "'123'", -7468325962851647638},
    {"text", "'9223372036854775807'", 7162290910810015547},
    {"blob", "0x1010101010101010", 1446172840243228796},
    /* Cassandra departs from MurmurHash3 where the last bytes have their top bit set. */
    {"blob", "0xfefefefefefefefe", -8927430733708461935},
    {"blob",
     "0x00ff10fa9900ff10fa9900ff10fa9900ff10fa9900ff10fa99"
     "00ff10fa9900ff10fa9900ff10fa9900ff10fa9900ff10fa99",
     5837342703291459765},
};

START_TEST(token_is_cassandras)
{
    RUN("create t k %s key", known[_i].type);
    ck_assert_int_eq(token_of("t", known[_i].key), known[_i].token);
}
END_TEST

static const struct {
    const char *columns;
    const char *key;
    const char *bytes;
} serialized[] = {
    {"k boolean key", "1", "0x01"},
    {"k smallint key", "-2", "0xfffe"},
    {"k date key", "1", "0x80000001"},
    {"k float key", "1.0", "0x3f800000"},
    {"k double key", "-2.0", "0xc000000000000000"},
    {"k varint key", "128", "0x0080"},
    {"k decimal key", "[25 1]", "0x0000000119"},
    {"a int key, b text key", "1 'hi'", "0x000400000001000002686900"},
    {"a text key, b text key", "'' ''", "0x000000000000"},
};

START_TEST(token_hashes_cassandras_bytes)
{
    RUN("create raw k blob key");
    RUN("create t %s", serialized[_i].columns);
    ck_assert_int_eq(token_of("t", serialized[_i].key), token_of("raw", serialized[_i].bytes));
}
END_TEST

START_TEST(scan_is_in_token_order_and_ranges_include_both_ends)
{
    RUN("create t k int key");
    for (int k = 0; k <= 5; k++)
        RUN("insert t %d", k);
    while (fixture_next_stage()) {
        EXPECT("t", "5; 1; 0; 2; 4; 3");
        EXPECT("t key 1 select token", "-4069959284402364209");
        EXPECT("t tokens -4069959284402364209 -3248873570005575792", "1; 0; 2");
        EXPECT("t tokens -4069959284402364208 -3248873570005575793", "0");
        EXPECT("t tokens 0 9223372036854775807", "3");
        EXPECT("t key 1 tokens 0 9223372036854775807", "");
        EXPECT("t tokens 9223372036854775807 -9223372036854775808", "");
    }
}
END_TEST

Suite *partitioner_suite(void)
{
    Suite *suite = suite_create("partitioner");
    TCase *tests = fixture_case(suite, "partitioner");
    tcase_add_loop_test(tests, token_is_cassandras, 0, COUNT_OF(known));
    tcase_add_loop_test(tests, token_hashes_cassandras_bytes, 0, COUNT_OF(serialized));
    tcase_add_test(tests, scan_is_in_token_order_and_ranges_include_both_ends);
    return suite;
}
