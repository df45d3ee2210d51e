/* token.c - the first half of MurmurHash3 x64 128 with seed 0, as Cassandra computes it. */
#include "model/token.h"

#include "base/word.h"

#define FACTOR_1 UINT64_C(0x87c37b91114253d5)
#define FACTOR_2 UINT64_C(0x4cf5ad432745937f)

static inline uint64_t rotate_left(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static inline uint64_t scramble_first(uint64_t word)
{
    return rotate_left(word * FACTOR_1, 31) * FACTOR_2;
}

static inline uint64_t scramble_second(uint64_t word)
{
    return rotate_left(word * FACTOR_2, 33) * FACTOR_1;
}

static inline uint64_t avalanche(uint64_t hash)
{
    hash = (hash ^ hash >> 33) * UINT64_C(0xff51afd7ed558ccd);
    hash = (hash ^ hash >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return hash ^ hash >> 33;
}

/* Cassandra sign-extends each byte of the tail before it XORs it in, so a byte from 0x80 inverts
 * all above it. The product counts, in each byte, how many such bytes lie below. */
static inline uint64_t load_tail(const uint8_t *bytes, size_t size)
{
    const uint64_t word = word_load(bytes, size);
    const uint64_t negatives_below = (word >> 7 & WORD_LOW_BITS) * (WORD_LOW_BITS << 8);
    return word ^ (negatives_below & WORD_LOW_BITS) * 0xff;
}

int64_t token_of(const uint8_t *key, size_t size)
{
    /* The lowest token is the start of the ring, and only the empty key has it. */
    if (unlikely(size == 0))
        return INT64_MIN;
    uint64_t first = 0, second = 0;
    size_t left = size;
    for (; left >= 16; key += 16, left -= 16) {
        first ^= scramble_first(load_u64(key));
        first = (rotate_left(first, 27) + second) * 5 + 0x52dce729;
        second ^= scramble_second(load_u64(key + 8));
        second = (rotate_left(second, 31) + first) * 5 + 0x38495ab5;
    }
    if (left > 8)
        second ^= scramble_second(load_tail(key + 8, left - 8));
    first ^= scramble_first(load_tail(key, left));

    first ^= size;
    second ^= size;
    first += second;
    second += first;
    const int64_t token = (int64_t)(avalanche(first) + avalanche(second));
    return token == INT64_MIN ? INT64_MAX : token;
}
