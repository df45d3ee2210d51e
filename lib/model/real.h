/* real.h - the bits of doubles and floats.
 * A float is held as a double. NaNs cross between the two by their bits, since the processor's
 * conversion would change a signalling one, and with it a key's token. */
#ifndef MODEL_REAL_H
#define MODEL_REAL_H

#include <math.h>

#include "base/bytes.h"

enum {
    REAL_FLOAT_EXPONENT = 0x7f800000,
    REAL_FLOAT_FRACTION = 0x007fffff,
    REAL_FLOAT_QUIET_BIT = 0x00400000,
    REAL_EXTRA_FRACTION_BITS = 29 /* What a double's fraction has beyond a float's. */
};

static inline uint64_t real_bits(double real)
{
    return load_u64(&real);
}

static inline double real_from_bits(uint64_t bits)
{
    double real;
    store_u64(&real, bits);
    return real;
}

/* Rounds to the nearest float, which may be infinite. */
static inline uint32_t real_float_bits(double real)
{
    if (likely(!isnan(real))) {
        const float narrow = (float)real;
        return load_u32(&narrow);
    }
    const uint64_t bits = real_bits(real);
    const uint32_t fraction = (uint32_t)(bits >> REAL_EXTRA_FRACTION_BITS) & REAL_FLOAT_FRACTION;
    return (uint32_t)(bits >> 63) << 31 | REAL_FLOAT_EXPONENT |
           (fraction == 0 ? REAL_FLOAT_QUIET_BIT : fraction);
}

static inline double real_from_float_bits(uint32_t bits)
{
    float narrow;
    store_u32(&narrow, bits);
    if (likely(!isnan(narrow)))
        return narrow;
    return real_from_bits((uint64_t)(bits >> 31) << 63 | real_bits(INFINITY) |
                          (uint64_t)(bits & REAL_FLOAT_FRACTION) << REAL_EXTRA_FRACTION_BITS);
}

#endif
