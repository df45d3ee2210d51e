/* ints.h - a sequence of integers, bit-packed so that any one is read in place.
 * Number i is base + step * i + scale * bits[i], modulo 2^64. That one formula covers constants,
 * small ranges, regular ticks, running totals and rounded times. */
#ifndef ENGINE_INTS_H
#define ENGINE_INTS_H

#include "base/buffer.h"
#include "base/input.h"

/* Reading may touch this many bytes past a sequence. Every file ends in a longer trailer. */
enum { INTS_OVERREAD_BYTES = 32, INTS_HAS_SCALE = 0x80 };

struct ints {
    const uint8_t *bits;
    uint64_t base;
    uint64_t step;
    uint64_t scale;
    uint64_t mask;
    size_t width;
};

void ints_put(struct buffer *out, const int64_t *numbers, size_t count);

/* Reads a little-endian number of up to 8 bytes. The size is below 16. */
ALWAYS_INLINE uint64_t load_sized(const uint8_t *bytes, unsigned size)
{
    static const uint64_t masks[16] = {0,          0xff,         0xffff,         0xffffff,
                                       0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                       UINT64_MAX};
    return load_u64(bytes) & masks[size];
}

/* If `in` fails, the result is still safe to read. */
ALWAYS_INLINE void ints_take(struct input *in, size_t count, struct ints *ints)
{
    /* The header is read first and checked after, since it may be read past. */
    const uint8_t *header = in->next;
    const unsigned base_size = header[1] & 15;
    const unsigned step_size = header[1] >> 4;
    size_t width = header[0] & (INTS_HAS_SCALE - 1);
    ints->base = (uint64_t)unzigzag(load_sized(header + 2, base_size));
    ints->step = (uint64_t)unzigzag(load_sized(header + 2 + base_size, step_size));
    (void)input_take(in, 2 + base_size + step_size);
    ints->scale = unlikely(header[0] & INTS_HAS_SCALE) ? input_varint(in) : 1;
    ints->bits = in->next;
    if (unlikely(input_take(in, (count * width + 7) / 8) == NULL))
        width = 0;
    ints->width = width;
    ints->mask = low_bits((unsigned)width);
}

static inline int64_t ints_get(const struct ints *ints, size_t index)
{
    const size_t bit = index * ints->width;
    const uint64_t bits = (load_u64(ints->bits + bit / 8) >> (bit % 8)) & ints->mask;
    return (int64_t)(ints->base + ints->step * index + ints->scale * bits);
}

#endif
