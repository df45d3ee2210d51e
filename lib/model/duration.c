#include "model/duration.h"

#include "model/vint.h"

size_t duration_encode(const int64_t parts[DURATION_PARTS], uint8_t bytes[DURATION_MAX_BYTES])
{
    uint8_t *end = bytes;
    for (size_t i = 0; i < DURATION_PARTS; i++)
        end = store_vint(end, zigzag(parts[i]));
    return (size_t)(end - bytes);
}

bool duration_decode(const uint8_t *bytes, size_t size, int64_t parts[DURATION_PARTS])
{
    struct input in = input_of(bytes, size);
    for (size_t i = 0; i < DURATION_PARTS; i++)
        parts[i] = unzigzag(input_vint(&in));
    return !in.failed && input_left(&in) == 0;
}
