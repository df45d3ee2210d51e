#include "os/chunk_pool.h"

#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)

static uint8_t *map_anonymous(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void *map_chunk(size_t size)
{
    if (size < HUGE_PAGE_BYTES)
        return map_anonymous(size);
    /* A huge page needs an aligned address, so map more and cut off both ends. */
    uint8_t *wide = map_anonymous(size + HUGE_PAGE_BYTES);
    if (wide == NULL)
        return NULL;
    const size_t lead = round_up((uintptr_t)wide, HUGE_PAGE_BYTES) - (uintptr_t)wide;
    uint8_t *chunk = wide + lead;
    if (lead > 0)
        (void)munmap(wide, lead);
    (void)munmap(chunk + size, HUGE_PAGE_BYTES - lead);
#ifdef MADV_HUGEPAGE
    (void)madvise(chunk, size, MADV_HUGEPAGE);
#endif
    return chunk;
}

static void *take_chunk(struct chunk_source *source)
{
    struct chunk_pool *pool = (struct chunk_pool *)source;
    mutex_lock(&pool->lock);
    void *chunk = pool->spares;
    if (chunk != NULL) {
        pool->spares = *(void **)chunk;
        pool->spare_count--;
        pool->taken_count++;
    }
    mutex_unlock(&pool->lock);
    if (chunk != NULL)
        return chunk;

    chunk = map_chunk(source->chunk_bytes);
    if (chunk == NULL)
        return NULL;
    mutex_lock(&pool->lock);
    pool->taken_count++;
    mutex_unlock(&pool->lock);
    return chunk;
}

static void give_chunk(struct chunk_source *source, void *chunk)
{
    struct chunk_pool *pool = (struct chunk_pool *)source;
    mutex_lock(&pool->lock);
    const bool keep = pool->taken_count + pool->spare_count <= pool->max_count;
    pool->taken_count--;
    if (keep) {
        *(void **)chunk = pool->spares;
        pool->spares = chunk;
        pool->spare_count++;
    }
    mutex_unlock(&pool->lock);
    if (!keep)
        (void)munmap(chunk, source->chunk_bytes);
}

void chunk_pool_init(struct chunk_pool *pool, size_t chunk_bytes, size_t max_bytes)
{
    *pool = (struct chunk_pool){.source = {chunk_bytes, take_chunk, give_chunk},
                                .max_count = max_bytes / chunk_bytes};
    mutex_init(&pool->lock);
}

void chunk_pool_trim(struct chunk_pool *pool)
{
    mutex_lock(&pool->lock);
    void *chunk = pool->spares;
    pool->spares = NULL;
    pool->spare_count = 0;
    mutex_unlock(&pool->lock);
    while (chunk != NULL) {
        void *next = *(void **)chunk;
        (void)munmap(chunk, pool->source.chunk_bytes);
        chunk = next;
    }
}

void chunk_pool_destroy(struct chunk_pool *pool)
{
    chunk_pool_trim(pool);
    mutex_destroy(&pool->lock);
}
