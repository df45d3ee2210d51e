/* word.h - up to eight bytes as one number, without touching any byte beyond them. */
#ifndef BASE_WORD_H
#define BASE_WORD_H

#include "base/bytes.h"

#define WORD_LOW_BITS UINT64_C(0x0101010101010101)  /* The lowest bit of each byte. */
#define WORD_HIGH_BITS UINT64_C(0x8080808080808080) /* The highest. */

/* The first `size` bytes, or 8 if there are more, little-endian and padded with zeros. */
static inline uint64_t word_load(const uint8_t *from, size_t size)
{
    if (size >= 8)
        return load_u64(from);
    if (size >= 4)
        return load_u32(from) | (uint64_t)load_u32(from + size - 4) << (8 * (size - 4));
    if (size == 0)
        return 0;
    return from[0] | (uint64_t)from[size / 2] << (8 * (size / 2)) |
           (uint64_t)from[size - 1] << (8 * (size - 1));
}

/* The same bytes with the first one highest, so that numbers order as their bytes do. */
static inline uint64_t word_load_ordered(const uint8_t *from, size_t size)
{
    return __builtin_bswap64(word_load(from, size));
}

/* A big-endian two's complement number of 1 to 8 bytes. */
static inline int64_t word_load_signed(const uint8_t *from, size_t size)
{
    return (int64_t)word_load_ordered(from, size) >> (64 - 8 * size);
}

/* Writes the lowest 1 to 8 bytes of a number big-endian. `to` must have room for 8. */
static inline void word_store_big_endian(uint8_t *to, uint64_t number, size_t size)
{
    store_u64(to, __builtin_bswap64(number << (64 - 8 * size)));
}

#endif
