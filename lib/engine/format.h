/* format.h - the constants that a table file's writer and reader share. docs/formats.md has the
 * whole layout. In short:
 *
 *   file  = chunk* trailer       A chunk is a block, a large value, a coder, a page or the footer.
 *   chunk = checksum u64 | size u32 | payload
 *   run   = blocks in key order, and three paged arrays that find them: an entry for each block, a
 *           directory from tokens to entries, and a filter of tokens.
 *
 * A table file has a run for each section that is not empty, and an index file has one. */
#ifndef ENGINE_FORMAT_H
#define ENGINE_FORMAT_H

#include "base/bytes.h"

#define SSTABLE_MAGIC UINT64_C(0x7473732d6c6f6377) /* "wcol-sst" */

enum {
    CHUNK_HEADER_BYTES = 12,
    TRAILER_BYTES = 36, /* footer offset u64 | salt u64 | version u32 | magic u64 | checksum u64 */
    PAGE_PAYLOAD_BYTES = 4080,
    PAGE_BYTES = CHUNK_HEADER_BYTES + PAGE_PAYLOAD_BYTES,
    BLOCK_MAX_ROWS = 64, /* So that a set of rows is one word. */
    LARGE_VALUE_BYTES = 2048,
    HUGE_VALUE_BYTES = 64 * 1024 /* Readers do not decode one ahead of time. */
};

struct block_entry {
    int64_t token;         /* Of the first row. */
    uint64_t abbreviation; /* Of the first row's clustering. */
    uint64_t place;        /* offset << 16 | size in cache lines << 1 | starts a partition */
};

_Static_assert(PAGE_PAYLOAD_BYTES % sizeof(struct block_entry) == 0, "entries fill a page");

enum { ENTRY_STARTS_PARTITION = 1, ENTRY_MAX_LINES = 0x7fff, ENTRY_OFFSET_SHIFT = 16 };

enum block_flag { BLOCK_HAS_DEAD = 1, BLOCK_EXPIRES = 2, BLOCK_HAS_HUGE = 4 };
enum column_flag {
    COLUMN_SPARSE = 1,
    COLUMN_HAS_NULLS = 2,
    COLUMN_HAS_LIVES = 4,
    COLUMN_HAS_PATHS = 8
};

/* A column with paths has these for each cell, in place of the masks for each row. */
enum cell_flag { STORED_PATH = 1, STORED_VALUE = 2, STORED_LIFE = 4 };

enum encoding {
    ENCODING_INTS,       /* Integers, or the bits of doubles. */
    ENCODING_SCALED,     /* Doubles as integers over a power of ten. */
    ENCODING_PLAIN,      /* Where each string ends, then the strings. */
    ENCODING_DICTIONARY, /* Each string's number in a coder. */
    ENCODING_SYMBOLS,    /* Where each string's codes end, then the codes. */
    ENCODING_ZSTD,       /* Where each string ends, then all of them as one frame. */
    ENCODING_HAS_LARGE = 0x80
};

enum { MAX_DECIMALS = 15 };

static inline double power_of_ten(unsigned exponent)
{
    static const double powers[MAX_DECIMALS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    return powers[exponent];
}

/* Spreads the tokens from `first` to `last` evenly over slots, in order. */
struct token_scale {
    int64_t first;
    uint64_t factor;
};

/* There are fewer than 2^63 slots. */
static inline struct token_scale token_scale_of(int64_t first, int64_t last, uint64_t slot_count)
{
    const __uint128_t span = (__uint128_t)((uint64_t)last - (uint64_t)first) + 1;
    const __uint128_t factor = ((__uint128_t)slot_count << 64) / span;
    return (struct token_scale){first, factor > UINT64_MAX ? UINT64_MAX : (uint64_t)factor};
}

static inline uint64_t token_slot(const struct token_scale *scale, int64_t token)
{
    const uint64_t distance = (uint64_t)token - (uint64_t)scale->first;
    return (uint64_t)(((__uint128_t)distance * scale->factor) >> 64);
}

/* The filter is a Bloom filter with all of a token's bits in one word, so a probe is one load. */
static inline uint64_t filter_bits(int64_t token)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < 5; i++)
        bits |= (uint64_t)1 << (((uint64_t)token >> (6 * i)) % 64);
    return bits;
}

#endif
