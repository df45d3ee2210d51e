/* vint.h - Cassandra's unsigned vint: the number big-endian, behind as many 1 bits as there
 * are bytes after the first. */
#ifndef MODEL_VINT_H
#define MODEL_VINT_H

#include "base/input.h"

static inline unsigned vint_bytes(uint64_t number)
{
    return 1 + MIN((bit_width(number | 1) - 1) / 7, 8);
}

/* Returns the end. */
static inline uint8_t *store_vint(uint8_t *to, uint64_t number)
{
    const unsigned extra = vint_bytes(number) - 1;
    for (unsigned i = extra; i > 0; i--, number >>= 8)
        to[i] = (uint8_t)number;
    to[0] = (uint8_t)(number | 0xff00u >> extra);
    return to + 1 + extra;
}

static inline uint64_t input_vint(struct input *in)
{
    const uint8_t first = input_u8(in);
    const unsigned extra = 8 - bit_width((uint8_t)~first);
    uint64_t number = first & 0xffu >> extra;
    for (unsigned i = 0; i < extra; i++)
        number = number << 8 | input_u8(in);
    return number;
}

#endif
