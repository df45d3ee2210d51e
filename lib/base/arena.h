/* arena.h - allocates by moving a pointer, and frees all at once. Allocations never move.
 * A zeroed arena is empty, and takes its chunks from malloc. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/bytes.h"

/* A supply of equal chunks, for arenas that grow large again and again. */
struct chunk_source {
    size_t chunk_bytes;
    void *(*take)(struct chunk_source *source);
    void (*give)(struct chunk_source *source, void *chunk);
};

struct arena {
    uint8_t *next;
    size_t left;
    uint8_t *start;              /* Of the chunk in use. */
    size_t lone_chunk_bytes;     /* What `held_bytes` would be with that chunk alone. */
    size_t held_bytes;           /* The size of all chunks. */
    struct arena_chunk *chunks;  /* The one in use comes first. */
    struct chunk_source *source; /* Optional. */
};

void *arena_grow(struct arena *arena, size_t size);

/* Returns `size` bytes aligned to 8, or NULL. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
    size = round_up(size, 8);
    if (unlikely(size >= arena->left))
        return arena_grow(arena, size);
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

/* Gives back the end of the latest allocation, which had `size` bytes and keeps `used`. */
static inline void arena_shrink(struct arena *arena, const void *memory, size_t size, size_t used)
{
    if ((const uint8_t *)memory + round_up(size, 8) != arena->next)
        return;
    const size_t spare = round_up(size, 8) - round_up(used, 8);
    arena->next -= spare;
    arena->left += spare;
}

static inline void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    uint8_t *copy = arena_alloc(arena, size);
    if (likely(copy != NULL))
        store_bytes(copy, bytes, size);
    return copy;
}

static inline size_t arena_used_bytes(const struct arena *arena)
{
    return arena->held_bytes - arena->left;
}

void *arena_zalloc(struct arena *arena, size_t size);

/* Copies `size` bytes and a terminating NUL. */
char *arena_string(struct arena *arena, const void *text, size_t size);

void arena_drop_chunks(struct arena *arena);

/* Ends all allocations, but keeps one chunk for the next ones. */
static inline void arena_reset(struct arena *arena)
{
    if (unlikely(arena->held_bytes != arena->lone_chunk_bytes))
        arena_drop_chunks(arena);
    arena->left += (size_t)(arena->next - arena->start);
    arena->next = arena->start;
}

void arena_free(struct arena *arena);

#endif
