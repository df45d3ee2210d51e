/* buffer.h - a growing array of bytes, or of any one type.
 * A zeroed buffer is empty. Running out of memory sets `failed` until the buffer is cleared, so an
 * encoder can append freely and check once at its end. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/bytes.h"

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))

uint8_t *buffer_grow(struct buffer *buffer, size_t extra);
void buffer_free(struct buffer *buffer);

/* Returns room for `extra` bytes after the content, or NULL. The content may move. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (likely(extra < buffer->capacity - buffer->size))
        return buffer->data + buffer->size;
    return buffer_grow(buffer, extra);
}

/* Makes the reserved room up to `end` part of the content. */
static inline void buffer_commit(struct buffer *buffer, const void *end)
{
    buffer->size = (size_t)((const uint8_t *)end - buffer->data);
}

/* Adds `size` bytes for the caller to fill, and returns them or NULL. */
static inline void *buffer_extend(struct buffer *buffer, size_t size)
{
    uint8_t *room = buffer_reserve(buffer, size);
    if (likely(room != NULL))
        buffer->size += size;
    return room;
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

/* Clears the buffer, and gives its memory back if it has grown past `keep_bytes`. */
static inline void buffer_trim(struct buffer *buffer, size_t keep_bytes)
{
    if (unlikely(buffer->capacity > keep_bytes))
        buffer_free(buffer);
    buffer_clear(buffer);
}

static inline void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *room = buffer_extend(buffer, size);
    if (likely(room != NULL))
        store_bytes(room, bytes, size);
}

static inline void buffer_put_u8(struct buffer *buffer, uint8_t number)
{
    buffer_put(buffer, &number, sizeof number);
}

static inline void buffer_put_u32(struct buffer *buffer, uint32_t number)
{
    buffer_put(buffer, &number, sizeof number);
}

static inline void buffer_put_u64(struct buffer *buffer, uint64_t number)
{
    buffer_put(buffer, &number, sizeof number);
}

static inline void buffer_put_varint(struct buffer *buffer, uint64_t number)
{
    uint8_t *room = buffer_reserve(buffer, VARINT_MAX_BYTES);
    if (likely(room != NULL))
        buffer_commit(buffer, store_varint(room, number));
}

static inline void buffer_put_signed(struct buffer *buffer, int64_t number)
{
    buffer_put_varint(buffer, zigzag(number));
}

/* Appends bytes behind their size as a varint. */
static inline void buffer_put_sized(struct buffer *buffer, const void *bytes, size_t size)
{
    buffer_put_varint(buffer, size);
    buffer_put(buffer, bytes, size);
}

/* The NUL is stored too, so that the string can be read in place. */
static inline void buffer_put_string(struct buffer *buffer, const char *string)
{
    buffer_put_sized(buffer, string, strlen(string) + 1);
}

void *buffer_add_object(struct buffer *pointers, size_t size);

/* For a buffer of pointers to objects that are reused: returns the one with this index. If that is
 * the count, it allocates a zeroed one, which the owner frees, or returns NULL. */
static inline void *buffer_object(struct buffer *pointers, size_t index, size_t size)
{
    if (likely(index < BUFFER_COUNT(pointers, void *)))
        return BUFFER_ITEMS(pointers, void *)[index];
    return buffer_add_object(pointers, size);
}

#endif
