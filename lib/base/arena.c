#include "base/arena.h"

#include <stdlib.h>

enum { FIRST_CHUNK_BYTES = 1024, LAST_CHUNK_BYTES = 64 * 1024 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t size; /* With this header. */
    bool from_source;
};

static struct arena_chunk *new_chunk(struct arena *arena, size_t size, bool from_source)
{
    struct arena_chunk *chunk = from_source ? arena->source->take(arena->source) : malloc(size);
    if (chunk == NULL)
        return NULL;
    *chunk = (struct arena_chunk){.size = size, .from_source = from_source};
    arena->held_bytes += size;
    return chunk;
}

static void free_chunks(struct arena *arena, struct arena_chunk *chunk)
{
    while (chunk != NULL) {
        struct arena_chunk *next = chunk->next;
        arena->held_bytes -= chunk->size;
        if (chunk->from_source)
            arena->source->give(arena->source, chunk);
        else
            free(chunk);
        chunk = next;
    }
}

static void start_chunk(struct arena *arena, struct arena_chunk *chunk)
{
    arena->start = arena->next = (uint8_t *)(chunk + 1);
    arena->lone_chunk_bytes = chunk->size;
    arena->left = chunk->size - sizeof *chunk;
}

void *arena_grow(struct arena *arena, size_t size)
{
    /* Chunks start small, so that an arena that is hardly used costs little. */
    const bool from_source = arena->source != NULL && arena->held_bytes >= LAST_CHUNK_BYTES;
    const size_t usual_bytes = from_source ? arena->source->chunk_bytes : LAST_CHUNK_BYTES;
    if (size > usual_bytes / 4) {
        /* A large allocation has its own chunk, and the rest of the present one stays in use. */
        struct arena_chunk *own = new_chunk(arena, sizeof *own + size, false);
        if (own == NULL)
            return NULL;
        struct arena_chunk **link = arena->chunks == NULL ? &arena->chunks : &arena->chunks->next;
        own->next = *link;
        *link = own;
        return own + 1;
    }
    const size_t wanted_bytes = MAX(2 * (arena->held_bytes + size), FIRST_CHUNK_BYTES);
    struct arena_chunk *chunk =
        new_chunk(arena, from_source ? usual_bytes : MIN(wanted_bytes, usual_bytes), from_source);
    if (chunk == NULL)
        return NULL;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    start_chunk(arena, chunk);
    arena->next += size;
    arena->left -= size;
    return chunk + 1;
}

void *arena_zalloc(struct arena *arena, size_t size)
{
    void *memory = arena_alloc(arena, size);
    return memory == NULL ? NULL : memset(memory, 0, size);
}

char *arena_string(struct arena *arena, const void *text, size_t size)
{
    uint8_t *copy = arena_alloc(arena, size + 1);
    if (copy != NULL)
        *store_bytes(copy, text, size) = '\0';
    return (char *)copy;
}

void arena_drop_chunks(struct arena *arena)
{
    struct arena_chunk *kept = arena->chunks;
    if (kept == NULL || kept->size > LAST_CHUNK_BYTES) {
        arena_free(arena);
        return;
    }
    free_chunks(arena, kept->next);
    kept->next = NULL;
    start_chunk(arena, kept);
}

void arena_free(struct arena *arena)
{
    free_chunks(arena, arena->chunks);
    *arena = (struct arena){.source = arena->source};
}
