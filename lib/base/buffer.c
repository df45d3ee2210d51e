#include "base/buffer.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 128 };

uint8_t *buffer_grow(struct buffer *buffer, size_t extra)
{
    const size_t capacity = buffer->size + extra + buffer->capacity / 2 + FIRST_CAPACITY;
    uint8_t *data = extra > SIZE_MAX / 4 ? NULL : realloc(buffer->data, capacity);
    if (data == NULL) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void *buffer_add_object(struct buffer *pointers, size_t size)
{
    void **place = (void *)buffer_reserve(pointers, sizeof *place);
    if (place == NULL)
        return NULL;
    *place = calloc(1, size);
    if (*place != NULL)
        buffer_commit(pointers, place + 1);
    return *place;
}
