/* bignum.h - the order of varints and decimals, exact and without the heap.
 * A varint is big-endian two's complement, and may be padded with sign bytes. A decimal is a
 * big-endian int32 scale and then a varint, and stands for varint * 10^-scale. */
#ifndef MODEL_BIGNUM_H
#define MODEL_BIGNUM_H

#include "base/bytes.h"

enum {
    DECIMAL_SCALE_BYTES = 4,
    /* Any number of 9863 digits fits. Comparing takes two buffers of this size on the stack. */
    DECIMAL_MAX_UNSCALED_BYTES = 4096
};

/* The number of leading bytes that a varint could do without. */
size_t bignum_padding(const uint8_t *varint, size_t size);

int bignum_compare_varints(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size);
int bignum_compare_decimals(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size);

/* See type_abbreviate(). */
uint64_t bignum_abbreviate_varint(const uint8_t *varint, size_t size);
uint64_t bignum_abbreviate_decimal(const uint8_t *decimal, size_t size);

#endif
