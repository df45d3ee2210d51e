/* checksum_test.c - a file's checksums do not depend on the processor that wrote it. */
#include "base/checksum.h"

#include "suites.h"
#include "support/dice.h"

START_TEST(wide_hash_equals_the_plain_one)
{
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2"))
        return;
#endif
    enum { MAX_BYTES = 4200, ALIGNMENTS = 33 };
    uint8_t bytes[MAX_BYTES + ALIGNMENTS];
    dice_fill(&(struct dice){1}, bytes, sizeof bytes);
    for (size_t size = 0; size <= MAX_BYTES; size++) {
        const uint8_t *start = bytes + size % ALIGNMENTS;
        ck_assert_uint_eq(hash_bytes_wide(start, size), XXH3_64bits(start, size));
    }
}
END_TEST

Suite *checksum_suite(void)
{
    Suite *suite = suite_create("checksum");
    TCase *tests = tcase_create("checksum");
    tcase_add_test(tests, wide_hash_equals_the_plain_one);
    suite_add_tcase(suite, tests);
    return suite;
}
