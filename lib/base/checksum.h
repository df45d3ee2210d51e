/* checksum.h - XXH3, tied by a salt to the place where the bytes belong. */
#ifndef BASE_CHECKSUM_H
#define BASE_CHECKSUM_H

#include <xxhash.h>

#include "base/bytes.h"

uint64_t hash_bytes_wide(const void *bytes, size_t size);

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
#if defined(__x86_64__)
    /* XXH3 uses vectors only past this size. */
    if (size > 240 && __builtin_cpu_supports("avx2"))
        return hash_bytes_wide(bytes, size);
#endif
    return XXH3_64bits(bytes, size);
}

/* Adding the salt costs less than seeding XXH3, and finds misplaced bytes just as well. */
static inline uint64_t checksum(const void *bytes, size_t size, uint64_t salt)
{
    return hash_bytes(bytes, size) + salt;
}

/* Spreads a file's number, so that adding an offset gives a salt for one place in one file. */
static inline uint64_t salt_of_number(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
