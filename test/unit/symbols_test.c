#include "engine/symbols.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "suites.h"
#include "support/dice.h"

struct strings {
    struct buffer text;
    uint32_t ends[6000];
    size_t count;
};

static void add(struct strings *strings, const void *bytes, size_t size)
{
    buffer_put(&strings->text, bytes, size);
    strings->ends[strings->count++] = (uint32_t)strings->text.size;
}

static void add_log_lines(struct strings *strings, struct dice *dice, size_t count)
{
    static const char *const events[] = {"battery low, next check is due soon",
                                         "connection restored after a timeout",
                                         "firmware downloaded, waiting to reboot"};
    for (size_t i = 0; i < count; i++) {
        char line[80];
        const size_t device = dice_below(dice, 50000);
        snprintf(line, sizeof line, "device %zu reports: %s", device,
                 events[dice_below(dice, COUNT_OF(events))]);
        add(strings, line, strlen(line));
    }
}

/* Bytes from 0xff upward, so that the escape and zero are the first in any alphabet. */
static void add_noise(struct strings *strings, struct dice *dice, size_t count, size_t max_bytes)
{
    const size_t alphabet = (size_t)1 << dice_below(dice, 9);
    for (size_t i = 0; i < count; i++) {
        for (size_t left = dice_below(dice, max_bytes + 1); left > 0; left--)
            buffer_put_u8(&strings->text, (uint8_t)(0xff + dice_below(dice, alphabet)));
        add(strings, NULL, 0);
    }
}

static struct symbol_encoder *train(const struct strings *strings)
{
    struct symbol_encoder *encoder =
        symbol_encoder_train(strings->text.data, strings->ends, strings->count);
    ck_assert(encoder != NULL && symbol_table_valid(symbol_encoder_table(encoder)));
    return encoder;
}

/* Here and below, buffers have just the room that the header asks for. */
static uint8_t *padded_copy(const void *bytes, size_t size, size_t padding)
{
    uint8_t *copy = calloc(size + padding, 1);
    store_bytes(copy, bytes, size);
    return copy;
}

static uint8_t *decode(const struct symbol_table *table, const uint8_t *codes, uint32_t *ends,
                       size_t count)
{
    const size_t size = count == 0 ? 0 : ends[count - 1];
    uint8_t *exact = padded_copy(codes, size, 1);
    uint8_t *text = malloc(SYMBOL_MAX_BYTES * (size + 1));
    symbols_decode(table, exact, ends, count, text);
    free(exact);
    return text;
}

/* Decodes the strings singly and together, and returns the size of their codes. */
static size_t round_trip(const struct symbol_encoder *encoder, const struct strings *strings,
                         uint64_t seed)
{
    const struct symbol_table *table = symbol_encoder_table(encoder);
    const size_t size = strings->text.size, count = strings->count;
    uint8_t *text = padded_copy(strings->text.data, size, SYMBOL_MAX_BYTES);
    uint8_t *codes = malloc(2 * size + SYMBOL_MAX_BYTES);
    uint32_t ends[COUNT_OF(strings->ends)];
    symbols_encode(encoder, text, strings->ends, count, codes, ends);

    bool same = true;
    uint32_t code_at = 0;
    for (uint32_t i = 0, at = 0; i < count; code_at = ends[i], at = strings->ends[i++]) {
        uint32_t end = ends[i] - code_at;
        uint8_t *one = decode(table, codes + code_at, &end, 1);
        same &= bytes_compare(one, end, text + at, strings->ends[i] - at) == 0;
        free(one);
    }
    uint8_t *all = decode(table, codes, ends, count);
    same &= memcmp(ends, strings->ends, count * sizeof *ends) == 0 && memcmp(all, text, size) == 0;
    free(all);
    free(codes);
    free(text);
    ck_assert_msg(same, "seed %llu", (unsigned long long)seed);
    return code_at;
}

START_TEST(log_lines_outside_the_sample_shrink_fourfold)
{
    struct dice dice = {1};
    struct strings sample = {0}, later = {0};
    add_log_lines(&sample, &dice, 5000);
    add_log_lines(&later, &dice, 1000);
    struct symbol_encoder *encoder = train(&sample), *again = train(&sample);
    ck_assert_uint_lt(round_trip(encoder, &later, 1), later.text.size / 4);
    ck_assert_mem_eq(symbol_encoder_table(encoder), symbol_encoder_table(again),
                     sizeof(struct symbol_table));
    symbol_encoder_free(encoder);
    symbol_encoder_free(again);
    buffer_free(&sample.text);
    buffer_free(&later.text);
}
END_TEST

START_TEST(any_bytes_come_back_whatever_the_sample)
{
    static const size_t shapes[][2] = {{0, 0},    {1, 70000}, {3, 9},   {7, 0},
                                       {9, 3000}, {50, 60},   {6000, 3}};
    for (uint64_t seed = 0; seed < 10 * COUNT_OF(shapes); seed++) {
        const size_t *shape = shapes[seed % COUNT_OF(shapes)];
        struct dice dice = {seed};
        struct strings sample = {0}, other = {0};
        add_noise(&sample, &dice, shape[0], shape[1]);
        add_noise(&other, &dice, dice_below(&dice, 70), 100);
        struct symbol_encoder *encoder = train(&sample);
        round_trip(encoder, &sample, seed);
        round_trip(encoder, &other, seed);
        symbol_encoder_free(encoder);
        buffer_free(&sample.text);
        buffer_free(&other.text);
    }
}
END_TEST

START_TEST(wrong_codes_stay_within_bounds)
{
    struct symbol_table table = {0};
    memset(table.sizes, SYMBOL_MAX_BYTES, SYMBOL_ESCAPE);
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct dice dice = {seed};
        struct strings codes = {0};
        add_noise(&codes, &dice, 1 + dice_below(&dice, 100), 80);
        add(&codes, "\xff", 1);
        free(decode(&table, codes.text.data, codes.ends, codes.count));
        bool ordered = codes.ends[codes.count - 1] <= SYMBOL_MAX_BYTES * codes.text.size;
        for (size_t i = 1; i < codes.count; i++)
            ordered &= codes.ends[i - 1] <= codes.ends[i];
        ck_assert_msg(ordered, "seed %llu", (unsigned long long)seed);
        buffer_free(&codes.text);
    }
}
END_TEST

START_TEST(a_table_with_an_impossible_size_is_invalid)
{
    ck_assert(symbol_table_valid(&(struct symbol_table){.sizes[9] = SYMBOL_MAX_BYTES}));
    ck_assert(!symbol_table_valid(&(struct symbol_table){.sizes[9] = SYMBOL_MAX_BYTES + 1}));
    ck_assert(!symbol_table_valid(&(struct symbol_table){.sizes[SYMBOL_ESCAPE] = 1}));
}
END_TEST

Suite *symbols_suite(void)
{
    Suite *suite = suite_create("symbols");
    TCase *tests = tcase_create("symbols");
    tcase_add_test(tests, log_lines_outside_the_sample_shrink_fourfold);
    tcase_add_test(tests, any_bytes_come_back_whatever_the_sample);
    tcase_add_test(tests, wrong_codes_stay_within_bounds);
    tcase_add_test(tests, a_table_with_an_impossible_size_is_invalid);
    suite_add_tcase(suite, tests);
    return suite;
}
