/* collisions_test.c - partitions that share a token stay apart. */
#include <stdlib.h>
#include <string.h>

#include "suites.h"
#include "support/script.h"

#define FACTOR_1 UINT64_C(0x87c37b91114253d5)
#define FACTOR_2 UINT64_C(0x4cf5ad432745937f)

enum { KEY_COUNT = 60, TOKEN_COUNT = 3 };

/* In the order of a scan. */
static struct key {
    int64_t token;
    uint64_t words[4];
} keys[KEY_COUNT];

/* Some partitions share a block, some span several, and some are absent. */
static int64_t row_count(size_t key)
{
    static const int64_t counts[] = {1, 0, 3, 200, 2, 64, 0, 30, 129, 1, 1};
    return counts[key % COUNT_OF(counts)];
}

static uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static uint64_t divide(uint64_t product, uint64_t odd)
{
    uint64_t inverse = odd;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - odd * inverse;
    return product * inverse;
}

/* Each round of Murmur3 can be inverted. The first 16 bytes are free, and the next are those that
 * then bring both halves of its state to `goal`. */
static void make_key(uint64_t seed, uint64_t goal, uint64_t words[4])
{
    words[0] = seed;
    words[1] = 0;
    const uint64_t first = rotate(rotate(seed * FACTOR_1, 31) * FACTOR_2, 27) * 5 + 0x52dce729;
    const uint64_t second = first * 5 + 0x38495ab5;
    const uint64_t mixed_1 = rotate(divide(goal - 0x52dce729, 5) - second, 64 - 27) ^ first;
    const uint64_t mixed_2 = rotate(divide(goal - 0x38495ab5, 5) - goal, 64 - 31) ^ second;
    words[2] = divide(rotate(divide(mixed_1, FACTOR_2), 64 - 31), FACTOR_1);
    words[3] = divide(rotate(divide(mixed_2, FACTOR_1), 64 - 33), FACTOR_2);
}

static widecol_value key_value(size_t key)
{
    return widecol_bytes(keys[key].words, sizeof keys[key].words);
}

static int compare_keys(const void *a_key, const void *b_key)
{
    const struct key *a = a_key;
    const struct key *b = b_key;
    if (a->token != b->token)
        return a->token < b->token ? -1 : 1;
    return memcmp(a->words, b->words, sizeof a->words);
}

/* The even and the odd rows go into different sources. */
static void set_up(void)
{
    RUN("create twins id blob key, n int asc, owner int");
    RUN("index twins by_owner owner");
    widecol_table *table = fixture_table("twins");
    for (size_t key = 0; key < KEY_COUNT; key++) {
        make_key(key, key % TOKEN_COUNT, keys[key].words);
        const widecol_value value = key_value(key);
        OK(widecol_token(table, &value, 1, &keys[key].token));
        REQUIRE(keys[key].token == keys[key % TOKEN_COUNT].token);
    }
    qsort(keys, KEY_COUNT, sizeof *keys, compare_keys);
    for (int64_t first = 0; first < 2; first++) {
        OK(widecol_flush(fx.db));
        OK(widecol_batch_begin(fx.db));
        for (size_t key = 0; key < KEY_COUNT; key++) {
            for (int64_t n = first; n < row_count(key); n += 2) {
                const widecol_value row[] = {key_value(key), widecol_int(n),
                                             widecol_int((int64_t)key)};
                OK(widecol_insert(table, row, 3, NULL));
            }
        }
        OK(widecol_batch_commit(fx.db));
    }
}

static void expect_rows(widecol_cursor *cursor, size_t key, int64_t first, int64_t count, int step)
{
    for (int64_t i = 0; i < count; i++) {
        const widecol_value *row;
        OK(widecol_cursor_next(cursor, &row));
        REQUIRE(row[0].size == sizeof keys[key].words);
        REQUIRE(memcmp(row[0].bytes, keys[key].words, row[0].size) == 0);
        REQUIRE(row[1].integer == first + i * step && row[2].integer == (int64_t)key);
    }
}

static void expect_end(widecol_cursor *cursor)
{
    const widecol_value *row;
    RETURNS(WIDECOL_DONE, widecol_cursor_next(cursor, &row));
    widecol_cursor_close(cursor);
}

static widecol_cursor *run_slice(widecol_query *query, size_t key, int64_t n, bool reverse)
{
    const widecol_value values[] = {key_value(key), widecol_int(n)};
    widecol_cursor *cursor;
    widecol_query_reset(query);
    OK(widecol_query_key(query, values, 1));
    OK(widecol_query_where(query, "n", reverse ? WIDECOL_LT : WIDECOL_GE, &values[1]));
    OK(widecol_query_order_by(query, "n", reverse ? WIDECOL_DESCENDING : WIDECOL_ASCENDING));
    OK(widecol_query_run(query, NULL, &cursor));
    return cursor;
}

START_TEST(slices_stay_within_their_partition)
{
    while (fixture_next_stage()) {
        widecol_query *query;
        OK(widecol_query_new(fixture_table("twins"), &query));
        for (size_t key = 0; key < KEY_COUNT; key++) {
            for (int64_t n = 0; n <= row_count(key); n++) {
                widecol_cursor *cursor = run_slice(query, key, n, false);
                expect_rows(cursor, key, n, row_count(key) - n, 1);
                expect_end(cursor);
                cursor = run_slice(query, key, n, true);
                expect_rows(cursor, key, n - 1, n, -1);
                expect_end(cursor);
            }
        }
    }
}
END_TEST

START_TEST(a_token_gives_all_of_its_partitions_in_byte_order)
{
    while (fixture_next_stage()) {
        widecol_query *query;
        OK(widecol_query_new(fixture_table("twins"), &query));
        for (size_t key = 0; key < KEY_COUNT;) {
            const int64_t token = keys[key].token;
            widecol_cursor *cursor;
            widecol_query_reset(query);
            OK(widecol_query_tokens(query, token, token));
            OK(widecol_query_run(query, NULL, &cursor));
            for (; key < KEY_COUNT && keys[key].token == token; key++)
                expect_rows(cursor, key, 0, row_count(key), 1);
            expect_end(cursor);
        }
    }
}
END_TEST

START_TEST(a_scan_of_first_rows_skips_to_the_next_partition)
{
    while (fixture_next_stage()) {
        widecol_cursor *cursor;
        OK(script_query(fx.db, NULL, "twins where n < 1", &cursor));
        for (size_t key = 0; key < KEY_COUNT; key++)
            expect_rows(cursor, key, 0, row_count(key) > 0, 1);
        expect_end(cursor);
    }
}
END_TEST

START_TEST(deletes_spare_the_other_partitions_in_scans_and_lookups)
{
    widecol_table *table = fixture_table("twins");
    const widecol_value one = widecol_int(1);
    OK(widecol_batch_begin(fx.db));
    for (size_t key = 0; key < KEY_COUNT; key++) {
        const widecol_value value = key_value(key);
        if (key % 3 == 0)
            OK(widecol_delete(table, &value, 1, NULL));
        else if (key % 3 == 1)
            OK(widecol_delete_range(table, &value, 1, &one, NULL, 0, NULL));
    }
    OK(widecol_batch_commit(fx.db));
    while (fixture_next_stage()) {
        widecol_cursor *cursor;
        OK(script_query(fx.db, NULL, _i == 0 ? "twins" : "twins where owner >= 0", &cursor));
        for (size_t key = 0; key < KEY_COUNT; key++) {
            const int64_t left[] = {0, row_count(key) > 0, row_count(key)};
            expect_rows(cursor, key, 0, left[key % 3], 1);
        }
        expect_end(cursor);
    }
}
END_TEST

Suite *collisions_suite(void)
{
    Suite *suite = suite_create("collisions");
    TCase *tests = fixture_case(suite, "collisions");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, slices_stay_within_their_partition);
    tcase_add_test(tests, a_token_gives_all_of_its_partitions_in_byte_order);
    tcase_add_test(tests, a_scan_of_first_rows_skips_to_the_next_partition);
    tcase_add_loop_test(tests, deletes_spare_the_other_partitions_in_scans_and_lookups, 0, 2);
    return suite;
}
