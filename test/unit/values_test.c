/* values_test.c - each encoding of a column is chosen for the data it suits, and reads back. */
#include "engine/values.h"

#include "engine/values_writer.h"
#include "suites.h"
#include "support/dice.h"
#include "support/fixture.h"

enum { BLOCK_VALUES = 16, MAX_BLOCKS = 6000, MAX_VALUE_BYTES = 5000, PHASE_BLOCKS = 2000 };

/* Makes the value with this number, the same each time. It may use `room`. */
typedef widecol_value (*make_fn)(size_t number, char *room);

static enum encoding encodings[MAX_BLOCKS];
static size_t large_block_count;
static size_t coder_count;
static size_t file_bytes;

static struct sstable *write_blocks(struct env *env, make_fn make, size_t count, bool searched,
                                    uint64_t *offsets)
{
    struct sstable_writer writer;
    sstable_writer_init(&writer, env, file_id_of_sstable(1, 0), MIB / 2, summary_start(1, false));
    struct values_writer values = {.coder.searched = searched};
    struct buffer out = {0};
    for (size_t block = 0; block < count; block++) {
        for (size_t i = 0; i < BLOCK_VALUES; i++) {
            char room[MAX_VALUE_BYTES];
            const widecol_value value = make(block * BLOCK_VALUES + i, room);
            (void)values_writer_add(&values, &writer, &value);
        }
        buffer_clear(&out);
        values_writer_put(&values, &writer, &out);
        buffer_put(chunk_begin(&writer), out.data, out.size);
        offsets[block] = chunk_end(&writer);
    }
    values_writer_finish(&values, &writer);
    buffer_free(&out);
    struct sstable *file;
    struct error err;
    OK(sstable_writer_finish(&writer, &file, &err));
    sstable_writer_free(&writer);
    return file;
}

static void check_value(const widecol_value *read, make_fn make, size_t number)
{
    char room[MAX_VALUE_BYTES];
    const widecol_value made = make(number, room);
    REQUIRE(read->kind == made.kind && read->size == made.size);
    REQUIRE(kind_has_bytes(made.kind) ? memcmp(read->bytes, made.bytes, made.size) == 0
                                      : read->integer == made.integer);
}

/* Writes `count` blocks, checks their values, and notes how they were stored. */
static void round_trip(make_fn make, size_t count, bool searched)
{
    static uint64_t offsets[MAX_BLOCKS];
    struct env *env;
    struct error err;
    OK(env_open_memory(&env, &err));
    struct sstable *file = write_blocks(env, make, count, searched, offsets);
    coder_count = file->coder_count;
    file_bytes = file->mapping.size;
    large_block_count = 0;

    char room[MAX_VALUE_BYTES];
    const uint32_t kind = make(0, room).kind;
    struct arena arena = {0};
    struct decompressor decompressor = {0};
    for (size_t block = 0; block < count; block++) {
        const struct decoding decoding = {&arena, &decompressor, block % 2};
        struct input in;
        struct values values;
        OK(sstable_chunk(file, offsets[block], &in, &err));
        OK(values_open(file, in, BLOCK_VALUES, kind, &values, &err));
        encodings[block] = values.encoding;
        large_block_count += kind_has_bytes(kind) && input_left(&values.large) > 0;

        widecol_value read[BLOCK_VALUES];
        const size_t cut = 1 + block % (BLOCK_VALUES - 1);
        OK(values_read(&values, 0, cut, (struct value_slots){read, 1}, &decoding, &err));
        OK(values_read(&values, cut, BLOCK_VALUES - cut, (struct value_slots){read + cut, 1},
                       &decoding, &err));
        for (size_t i = 0; i < BLOCK_VALUES; i++)
            check_value(&read[i], make, block * BLOCK_VALUES + i);
        arena_reset(&arena);
    }
    arena_free(&arena);
    decompressor_free(&decompressor);
    sstable_release(file);
    env->ops->close(env);
}

static size_t count_blocks(enum encoding encoding, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t block = first; block < end; block++)
        count += encodings[block] == encoding;
    return count;
}

static widecol_value noise_of(uint64_t seed, size_t size, char *room)
{
    dice_fill(&(struct dice){seed}, room, size);
    return widecol_bytes(room, size);
}

static widecol_value make_noise(size_t number, char *room)
{
    return noise_of(number, number % 400, room);
}

static widecol_value make_repeats(size_t number, char *room)
{
    return noise_of(number / 8, 50, room);
}

static widecol_value make_prose(size_t number, char *room)
{
    static const char *const words[] = {"valve ", "open ",  "shut ", "north ", "pump ",  "low ",
                                        "high ",  "check ", "tank ", "flow ",  "alarm ", "idle ",
                                        "fan ",   "belt ",  "warm ", "dry "};
    struct dice dice = {number};
    char *end = room;
    for (int i = 0; i < 40; i++)
        end = stpcpy(end, words[dice_below(&dice, COUNT_OF(words))]);
    return widecol_bytes(room, (size_t)(end - room));
}

static widecol_value make_boilerplate(size_t number, char *room)
{
    const widecol_value value = noise_of(1, 400, room);
    memcpy(room + 200, &number, 2);
    return value;
}

/* Among short values, ones on both sides of the limit, of which some compress. */
static widecol_value make_large(size_t number, char *room)
{
    const size_t sizes[] = {0, LARGE_VALUE_BYTES - 1, LARGE_VALUE_BYTES, 9, MAX_VALUE_BYTES};
    const widecol_value value = noise_of(number, sizes[number % COUNT_OF(sizes)], room);
    if (value.size == MAX_VALUE_BYTES)
        memset(room + 8, 'x', value.size - 8);
    return value;
}

static widecol_value make_drifting(size_t number, char *room)
{
    return number / BLOCK_VALUES / PHASE_BLOCKS == 1 ? make_noise(number, room)
                                                     : make_prose(number, room);
}

/* Hundredths, but for one value in each odd block that no decimal fraction gives back. */
static widecol_value make_real(size_t number, char *room)
{
    (void)room;
    const double odd[] = {-0.0, 0.1 + 0.2, 1e300, 5e-324};
    if (number % 32 == 20)
        return widecol_double(odd[number / 32 % COUNT_OF(odd)]);
    return widecol_double(((double)number - 500) / 100);
}

START_TEST(repeated_strings_use_one_dictionary_after_another)
{
    round_trip(make_repeats, 1000, false);
    ck_assert_uint_eq(count_blocks(ENCODING_DICTIONARY, 0, 1000), 1000);
    ck_assert_uint_gt(coder_count, 2);
}
END_TEST

START_TEST(prose_uses_symbols)
{
    round_trip(make_prose, 200, false);
    ck_assert_uint_eq(count_blocks(ENCODING_SYMBOLS, 20, 200), 180);
}
END_TEST

START_TEST(boilerplate_uses_zstd_unless_it_is_searched)
{
    round_trip(make_boilerplate, 200, _i);
    ck_assert_uint_eq(count_blocks(_i ? ENCODING_SYMBOLS : ENCODING_ZSTD, 20, 200), 180);
}
END_TEST

START_TEST(noise_stays_plain)
{
    round_trip(make_noise, 200, false);
    ck_assert_uint_eq(count_blocks(ENCODING_PLAIN, 20, 200), 180);
}
END_TEST

START_TEST(large_values_lie_outside_the_block_unless_they_are_searched)
{
    round_trip(make_large, 50, _i);
    ck_assert_uint_eq(large_block_count, _i ? 0 : 50);
    if (large_block_count > 0)
        ck_assert_uint_lt(file_bytes, 50 * BLOCK_VALUES / 5 * MAX_VALUE_BYTES);
}
END_TEST

START_TEST(the_encoding_follows_text_that_drifts)
{
    round_trip(make_drifting, MAX_BLOCKS, false);
    const enum encoding expected[] = {ENCODING_SYMBOLS, ENCODING_PLAIN, ENCODING_SYMBOLS};
    for (size_t phase = 0; phase < COUNT_OF(expected); phase++) {
        const size_t end = (phase + 1) * PHASE_BLOCKS;
        ck_assert_uint_gt(count_blocks(expected[phase], end - 500, end), 450);
    }
}
END_TEST

START_TEST(doubles_are_scaled_only_where_that_is_exact)
{
    round_trip(make_real, 64, false);
    for (size_t block = 0; block < 64; block++)
        ck_assert_int_eq(encodings[block], block % 2 ? ENCODING_INTS : ENCODING_SCALED);
}
END_TEST

Suite *values_suite(void)
{
    Suite *suite = suite_create("values");
    TCase *tests = tcase_create("values");
    tcase_add_test(tests, repeated_strings_use_one_dictionary_after_another);
    tcase_add_test(tests, prose_uses_symbols);
    tcase_add_loop_test(tests, boilerplate_uses_zstd_unless_it_is_searched, 0, 2);
    tcase_add_test(tests, noise_stays_plain);
    tcase_add_loop_test(tests, large_values_lie_outside_the_block_unless_they_are_searched, 0, 2);
    tcase_add_test(tests, the_encoding_follows_text_that_drifts);
    tcase_add_test(tests, doubles_are_scaled_only_where_that_is_exact);
    suite_add_tcase(suite, tests);
    return suite;
}
