/* chunk_pool.h - large chunks of memory straight from the system, kept for reuse.
 * Fresh memory costs a page fault every few rows, which would double the price of an insert.
 * Thread-safe. */
#ifndef OS_CHUNK_POOL_H
#define OS_CHUNK_POOL_H

#include "base/arena.h"
#include "os/thread.h"

struct chunk_pool {
    struct chunk_source source;
    struct mutex lock; /* Guards the fields below. */
    void *spares;      /* Linked through their first word. */
    size_t spare_count;
    size_t taken_count;
    size_t max_count; /* A chunk is kept only while taken and spare ones are within this. */
};

/* `chunk_bytes` is a power of two from 64 KiB. Chunks of 2 MiB ask for huge pages. */
void chunk_pool_init(struct chunk_pool *pool, size_t chunk_bytes, size_t max_bytes);

/* Gives the spare chunks back to the system. */
void chunk_pool_trim(struct chunk_pool *pool);
void chunk_pool_destroy(struct chunk_pool *pool);

#endif
