/* checksum.h - the pieces from which a shape digests its rows.
 * A row's digest covers every byte of it, and digests are added up, so row order does not matter.
 * It finds mistakes, not forgeries: a real hash would cost as much as a fast engine's scan. */
#ifndef BENCH_CHECKSUM_H
#define BENCH_CHECKSUM_H

#include <widecol.h>

#include "random.h"

static inline uint64_t checksum_word(uint64_t state, uint64_t word)
{
    return ((state << 7) | (state >> 57)) + word;
}

/* Takes an integer, or a double by its bits. */
static inline uint64_t checksum_number(uint64_t state, const widecol_value *value)
{
    return checksum_word(state, (uint64_t)value->integer);
}

static inline uint64_t checksum_load(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* The last load overlaps the one before it, which spares a loop over the odd bytes. */
static inline uint64_t checksum_bytes(uint64_t state, const widecol_value *value)
{
    const uint8_t *bytes = value->bytes;
    const size_t size = value->size;
    uint64_t sum = size;
    if (size >= 8) {
        for (size_t at = 0; at + 8 < size; at += 8)
            sum = checksum_word(sum, checksum_load(bytes + at, 8));
        sum = checksum_word(sum, checksum_load(bytes + size - 8, 8));
    } else if (size >= 4) {
        sum =
            checksum_word(sum, checksum_load(bytes, 4) << 32 | checksum_load(bytes + size - 4, 4));
    } else if (size > 0) {
        sum = checksum_word(sum, (uint64_t)bytes[0] << 16 | (uint64_t)bytes[size / 2] << 8 |
                                     bytes[size - 1]);
    }
    return checksum_word(state, sum);
}

/* Without this step, values that changed places between rows would give the same total. */
static inline uint64_t checksum_finish(uint64_t state)
{
    return random_mix(state);
}

#endif
