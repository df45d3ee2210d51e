#include "base/buffer.h"

#include "base/input.h"
#include "suites.h"

START_TEST(input_reads_back_what_a_growing_buffer_was_given)
{
    struct buffer buffer = {0};
    for (unsigned bits = 0; bits <= 64; bits++) {
        buffer_put_varint(&buffer, low_bits(bits));
        buffer_put_signed(&buffer, (int64_t)~low_bits(bits));
        buffer_put_u32(&buffer, bits);
        buffer_put_sized(&buffer, "abc", bits % 4);
    }
    struct input in = input_of(buffer.data, buffer.size);
    for (unsigned bits = 0; bits <= 64; bits++) {
        ck_assert_uint_eq(input_varint(&in), low_bits(bits));
        ck_assert_int_eq(input_signed(&in), (int64_t)~low_bits(bits));
        ck_assert_uint_eq(input_u32(&in), bits);
        const struct input text = input_sized(&in);
        ck_assert_int_eq(bytes_compare(text.next, input_left(&text), "abc", bits % 4), 0);
    }
    ck_assert(!in.failed && input_left(&in) == 0);
    buffer_free(&buffer);
}
END_TEST

START_TEST(a_failure_keeps_the_content_and_lasts_until_cleared)
{
    struct buffer buffer = {0};
    buffer_put_u8(&buffer, 'a');
    ck_assert_ptr_null(buffer_extend(&buffer, SIZE_MAX));
    buffer_put_u8(&buffer, 'b');
    ck_assert(buffer.failed);
    ck_assert_mem_eq(buffer.data, "ab", 2);
    buffer_clear(&buffer);
    ck_assert(!buffer.failed && buffer.size == 0);
    buffer_free(&buffer);
}
END_TEST

START_TEST(trim_frees_only_a_large_buffer)
{
    struct buffer buffer = {0};
    ck_assert_ptr_nonnull(buffer_extend(&buffer, 4 * KIB));
    buffer_trim(&buffer, MIB);
    ck_assert(buffer.size == 0 && buffer.capacity >= 4 * KIB);
    buffer_trim(&buffer, KIB);
    ck_assert_ptr_null(buffer.data);
}
END_TEST

START_TEST(input_that_ends_too_soon_fails_and_gives_zeros)
{
    struct input in = input_of("\x80\x80", 2);
    ck_assert(input_varint(&in) == 0 && in.failed);
    in = input_of("\5abc", 4);
    ck_assert(input_sized(&in).failed && in.failed);
    in = input_of("\11a", 2);
    ck_assert(input_bounded(&in, 8) == 0 && in.failed && input_u8(&in) == 0);
}
END_TEST

START_TEST(varint_of_every_length_is_read_with_any_bytes_behind_it)
{
    for (unsigned bits = 0; bits <= 64; bits++) {
        const uint64_t most = low_bits(bits), top = most ^ most >> 1;
        const uint64_t numbers[] = {most, top, top | (most & UINT64_C(0x9e3779b97f4a7c15))};
        for (size_t i = 0; i < 2 * COUNT_OF(numbers); i++) {
            uint8_t bytes[2 * VARINT_MAX_BYTES];
            memset(bytes, i % 2 == 0 ? 0x7f : 0xff, sizeof bytes);
            const size_t size = (size_t)(store_varint(bytes, numbers[i / 2]) - bytes);
            for (size_t behind = 0; behind <= VARINT_MAX_BYTES; behind++) {
                struct input in = input_of(bytes, size + behind);
                const uint64_t number = input_varint(&in);
                ck_assert(number == numbers[i / 2] && !in.failed && input_left(&in) == behind);
            }
            struct input cut = input_of(bytes, size - 1);
            ck_assert(input_varint(&cut) == 0 && cut.failed);
        }
    }
}
END_TEST

Suite *buffer_suite(void)
{
    Suite *suite = suite_create("buffer");
    TCase *tests = tcase_create("buffer");
    tcase_add_test(tests, input_reads_back_what_a_growing_buffer_was_given);
    tcase_add_test(tests, a_failure_keeps_the_content_and_lasts_until_cleared);
    tcase_add_test(tests, trim_frees_only_a_large_buffer);
    tcase_add_test(tests, input_that_ends_too_soon_fails_and_gives_zeros);
    tcase_add_test(tests, varint_of_every_length_is_read_with_any_bytes_behind_it);
    suite_add_tcase(suite, tests);
    return suite;
}
