/* checksum_wide.c - XXH3 with the widest vectors that a processor may have.
 * On x86-64 the Makefile compiles this one file for AVX2, and checksum.h calls it only if the
 * processor has that. */
#define XXH_INLINE_ALL
#include "base/checksum.h"

uint64_t hash_bytes_wide(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}
