#include "model/duration.h"

#include "base/input.h"

static uint8_t *store_vint(uint8_t *to, uint64_t number)
{
    const unsigned extra = MIN((bit_width(number | 1) - 1) / 7, 8);
    for (unsigned i = extra; i > 0; i--, number >>= 8)
        to[i] = (uint8_t)number;
    to[0] = (uint8_t)(number | 0xff00u >> extra);
    return to + 1 + extra;
}

static uint64_t input_vint(struct input *in)
{
    const uint8_t first = input_u8(in);
    const unsigned extra = 8 - bit_width((uint8_t)~first);
    uint64_t number = first & 0xffu >> extra;
    for (unsigned i = 0; i < extra; i++)
        number = number << 8 | input_u8(in);
    return number;
}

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
