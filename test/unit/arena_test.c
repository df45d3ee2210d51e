#include "base/arena.h"

#include "suites.h"

START_TEST(allocations_are_aligned_and_keep_their_bytes)
{
    struct arena arena = {0};
    uint8_t *blocks[200];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        blocks[i] = arena_alloc(&arena, i * i);
        ck_assert_ptr_nonnull(blocks[i]);
        ck_assert_uint_eq((uintptr_t)blocks[i] % 8, 0);
        memset(blocks[i], (int)i, i * i);
    }
    for (size_t i = 1; i < COUNT_OF(blocks); i++)
        ck_assert(blocks[i][0] == i && blocks[i][i * i - 1] == i);
    arena_free(&arena);
    ck_assert_uint_eq(arena.held_bytes, 0);
}
END_TEST

START_TEST(a_large_allocation_does_not_waste_the_present_chunk)
{
    struct arena arena = {0};
    const uint8_t *first = arena_alloc(&arena, 8);
    ck_assert_ptr_nonnull(arena_alloc(&arena, MIB));
    ck_assert_ptr_eq(arena_alloc(&arena, 8), first + 8);
    arena_free(&arena);
}
END_TEST

START_TEST(only_the_latest_allocation_shrinks)
{
    struct arena arena = {0};
    const uint8_t *first = arena_alloc(&arena, 64);
    arena_shrink(&arena, first, 64, 9);
    ck_assert_ptr_eq(arena_alloc(&arena, 8), first + 16);
    arena_shrink(&arena, first, 9, 0);
    ck_assert_ptr_eq(arena_alloc(&arena, 8), first + 24);
    arena_free(&arena);
}
END_TEST

START_TEST(reset_reuses_one_chunk_and_frees_the_rest)
{
    struct arena arena = {0};
    const char *text = arena_string(&arena, "abcdef", 3);
    ck_assert_str_eq(text, "abc");
    ck_assert_ptr_nonnull(arena_alloc(&arena, MIB));
    arena_reset(&arena);
    ck_assert_uint_lt(arena.held_bytes, MIB);
    ck_assert_ptr_eq(arena_zalloc(&arena, 4), text);
    ck_assert_mem_eq(text, "\0\0\0", 4);
    arena_free(&arena);
}
END_TEST

Suite *arena_suite(void)
{
    Suite *suite = suite_create("arena");
    TCase *tests = tcase_create("arena");
    tcase_add_test(tests, allocations_are_aligned_and_keep_their_bytes);
    tcase_add_test(tests, a_large_allocation_does_not_waste_the_present_chunk);
    tcase_add_test(tests, only_the_latest_allocation_shrinks);
    tcase_add_test(tests, reset_reuses_one_chunk_and_frees_the_rest);
    suite_add_tcase(suite, tests);
    return suite;
}
