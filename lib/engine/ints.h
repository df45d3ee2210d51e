/* ints.h - a sequence of integers, bit-packed so that any one is read in place.
 * Number i is base + step * i + scale * bits[i], modulo 2^64. That one formula covers constants,
 * small ranges, regular ticks, running totals and rounded times. */
#ifndef ENGINE_INTS_H
#define ENGINE_INTS_H

#include "base/buffer.h"
#include "base/input.h"

/* Reading may touch this many bytes past a sequence. Every file ends in a longer trailer. */
enum { INTS_OVERREAD_BYTES = 8, INTS_HAS_SCALE = 0x80 };

struct ints {
    const uint8_t *bits;
    uint64_t base;
    uint64_t step;
    uint64_t scale;
    uint64_t mask;
    size_t width;
};

void ints_put(struct buffer *out, const int64_t *numbers, size_t count);

/* Reads up to 8 bytes as a little-endian number. */
static inline uint64_t input_word(struct input *in, unsigned size)
{
    const uint8_t *bytes = input_take(in, size);
    return bytes == NULL ? 0 : load_u64(bytes) & low_bits(8 * size);
}

/* If `in` fails, the result is still safe to read. */
static inline void ints_take(struct input *in, size_t count, struct ints *ints)
{
    const unsigned header = (unsigned)input_word(in, 2);
    ints->base = (uint64_t)unzigzag(input_word(in, (header >> 8) & 15));
    ints->step = (uint64_t)unzigzag(input_word(in, header >> 12));
    ints->scale = header & INTS_HAS_SCALE ? input_varint(in) : 1;
    ints->width = header & (INTS_HAS_SCALE - 1);
    ints->bits = in->next;
    if (unlikely(input_take(in, (count * ints->width + 7) / 8) == NULL))
        ints->width = 0;
    ints->mask = low_bits((unsigned)ints->width);
}

static inline int64_t ints_get(const struct ints *ints, size_t index)
{
    const size_t bit = index * ints->width;
    const uint64_t bits = (load_u64(ints->bits + bit / 8) >> (bit % 8)) & ints->mask;
    return (int64_t)(ints->base + ints->step * index + ints->scale * bits);
}

#endif
