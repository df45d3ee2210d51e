/* bytes.h - integers to and from bytes, and other small arithmetic. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read in place");
_Static_assert(sizeof(void *) == 8, "whole files are mapped");

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

enum { VARINT_MAX_BYTES = 10, CACHE_LINE_BYTES = 64 };

static inline uint32_t load_u32(const void *from)
{
    uint32_t number;
    memcpy(&number, from, sizeof number);
    return number;
}

static inline uint64_t load_u64(const void *from)
{
    uint64_t number;
    memcpy(&number, from, sizeof number);
    return number;
}

static inline void store_u32(void *to, uint32_t number)
{
    memcpy(to, &number, sizeof number);
}

static inline void store_u64(void *to, uint64_t number)
{
    memcpy(to, &number, sizeof number);
}

/* Like memcpy, but an empty source may be NULL. Returns the end of the copy. */
static inline uint8_t *store_bytes(uint8_t *to, const void *from, size_t size)
{
    if (size > 0)
        memcpy(to, from, size);
    return to + size;
}

/* Writes seven bits a byte, lowest first, and returns the end. */
static inline uint8_t *store_varint(uint8_t *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (uint8_t)(number | 0x80);
    *to++ = (uint8_t)number;
    return to;
}

static inline uint64_t zigzag(int64_t number)
{
    return ((uint64_t)number << 1) ^ (0 - ((uint64_t)number >> 63));
}

static inline int64_t unzigzag(uint64_t number)
{
    return (int64_t)((number >> 1) ^ (0 - (number & 1)));
}

/* Maps signed numbers to unsigned ones in the same order. */
static inline uint64_t unsigned_order(int64_t number)
{
    return (uint64_t)number ^ ((uint64_t)1 << 63);
}

static inline unsigned bit_width(uint64_t number)
{
    return number == 0 ? 0 : 64 - (unsigned)__builtin_clzll(number);
}

/* The number must not be 0. */
static inline unsigned lowest_bit(uint64_t number)
{
    return (unsigned)__builtin_ctzll(number);
}

static inline unsigned bit_count(uint64_t number)
{
    return (unsigned)__builtin_popcountll(number);
}

/* The lowest `count` bits, for a count up to 64. */
static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* `unit` is a power of two. */
static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & ~(unit - 1);
}

/* Unsigned bytes, a prefix first. */
static inline int bytes_compare(const void *a, size_t a_size, const void *b, size_t b_size)
{
    const size_t common = MIN(a_size, b_size);
    const int order = common == 0 ? 0 : memcmp(a, b, common);
    return order != 0 ? order : COMPARE(a_size, b_size);
}

#endif
