/* The expected tokens were computed by murmur3() of the Python cassandra-driver. */
#include "model/token.h"

#include <stdlib.h>

#include "suites.h"

START_TEST(familiar_keys_have_cassandras_tokens)
{
    ck_assert_int_eq(token_of((const uint8_t *)"\0\0\0\1", 4), -4069959284402364209);
    ck_assert_int_eq(token_of((const uint8_t *)"\xff\xff\xff\xff", 4), 7297452126230313552);
    ck_assert_int_eq(token_of((const uint8_t *)"sensor-7", 8), -3859768656707149663);
}
END_TEST

START_TEST(tails_of_every_size_extend_their_signs)
{
    static const int64_t tokens[] = {
        -1907894690725236177, -2114156943346479766, -3400792363150641457, -8989243509097366593,
        -7655822347148223545, 7877503793020175654,  3924375531301625155,  2525937749658551348,
        -4977977480001724289, -5092225963830926090, -5645409950425107400, -3681819275056441899,
        8182678987659706062,  501108668455040425,   -267219239581091787,  -991374977817760364,
        308724836914801798,   1569464536389410239,  5366823898940350948,  -6261166557613062330,
        2478106915917128042,  -8046818380249443988, 3044232239796215883,  2422868385711348734,
        -7893905352101535806, 5606300932621293448,  7862864234561485037,  3805236934149804013,
        7582375541043267262,  5790783284853532702,  -7357910450145676291, 3450429658632406037,
        -1728546640138515544, -235346650934558476,  -7336606647033265336, 6246264370712617850,
        -495079594783521733,  -5054888450329153971, 4151134405051436444,  -357261422493979801};
    for (size_t size = 1; size <= COUNT_OF(tokens); size++) {
        uint8_t *key = malloc(size); /* Exact, so that a sanitizer sees a read beyond it. */
        for (size_t i = 0; i < size; i++)
            key[i] = (uint8_t)(0x80 + 37 * i + size);
        ck_assert_int_eq(token_of(key, size), tokens[size - 1]);
        free(key);
    }
}
END_TEST

START_TEST(only_the_empty_key_has_the_lowest_token)
{
    const uint8_t hashes_to_lowest[] = {0x04, 0x07, 0x74, 0x7c, 0x8a, 0xe7, 0x0b, 0x7f,
                                        0x54, 0x2c, 0x82, 0xe6, 0xfd, 0xa3, 0x7a, 0x5a};
    ck_assert_int_eq(token_of(hashes_to_lowest, sizeof hashes_to_lowest), INT64_MAX);
    ck_assert_int_eq(token_of(NULL, 0), INT64_MIN);
}
END_TEST

Suite *token_suite(void)
{
    Suite *suite = suite_create("token");
    TCase *tests = tcase_create("token");
    tcase_add_test(tests, familiar_keys_have_cassandras_tokens);
    tcase_add_test(tests, tails_of_every_size_extend_their_signs);
    tcase_add_test(tests, only_the_empty_key_has_the_lowest_token);
    suite_add_tcase(suite, tests);
    return suite;
}
