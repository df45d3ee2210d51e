#include "os/chunk_pool.h"

#include "suites.h"

START_TEST(a_huge_chunk_is_aligned_and_reused)
{
    struct chunk_pool pool;
    chunk_pool_init(&pool, 2 * MIB, 8 * MIB);
    uint8_t *chunk = pool.source.take(&pool.source);
    ck_assert_uint_eq((uintptr_t)chunk % (2 * MIB), 0);
    memset(chunk, 7, 2 * MIB);
    pool.source.give(&pool.source, chunk);
    ck_assert_ptr_eq(pool.source.take(&pool.source), chunk);
    ck_assert_uint_eq(chunk[2 * MIB - 1], 7);
    pool.source.give(&pool.source, chunk);
    chunk_pool_destroy(&pool);
}
END_TEST

START_TEST(spares_are_kept_only_within_the_limit)
{
    static const size_t spare_counts[] = {0, 0, 1, 2, 3};
    struct chunk_pool pool;
    chunk_pool_init(&pool, 64 * KIB, 3 * (64 * KIB));
    void *chunks[COUNT_OF(spare_counts)];
    for (size_t i = 0; i < COUNT_OF(chunks); i++)
        chunks[i] = pool.source.take(&pool.source);
    for (size_t i = 0; i < COUNT_OF(chunks); i++) {
        pool.source.give(&pool.source, chunks[i]);
        ck_assert_uint_eq(pool.spare_count, spare_counts[i]);
    }
    chunk_pool_trim(&pool);
    ck_assert(pool.spare_count == 0 && pool.spares == NULL);
    chunk_pool_destroy(&pool);
}
END_TEST

START_TEST(an_arena_gives_back_all_that_it_took)
{
    struct chunk_pool pool;
    chunk_pool_init(&pool, 64 * KIB, 4 * MIB);
    struct arena arena = {.source = &pool.source};
    for (int i = 0; i < 1000; i++)
        ck_assert_ptr_nonnull(arena_zalloc(&arena, KIB));
    const size_t taken_count = pool.taken_count;
    ck_assert_uint_gt(taken_count, 10);
    arena_free(&arena);
    ck_assert(pool.taken_count == 0 && pool.spare_count == taken_count);
    chunk_pool_destroy(&pool);
}
END_TEST

Suite *chunk_pool_suite(void)
{
    Suite *suite = suite_create("chunk_pool");
    TCase *tests = tcase_create("chunk_pool");
    tcase_add_test(tests, a_huge_chunk_is_aligned_and_reused);
    tcase_add_test(tests, spares_are_kept_only_within_the_limit);
    tcase_add_test(tests, an_arena_gives_back_all_that_it_took);
    suite_add_tcase(suite, tests);
    return suite;
}
