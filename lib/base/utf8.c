#include "base/utf8.h"

#include "base/word.h"

static inline bool all_ascii(const uint8_t *bytes, size_t size)
{
    if (size < 8)
        return (word_load(bytes, size) & WORD_HIGH_BITS) == 0;
    /* The last word overlaps the one before it, so no bytes are left over. */
    uint64_t seen = load_u64(bytes + size - 8);
    for (size_t at = 0; at + 8 < size; at += 8)
        seen |= load_u64(bytes + at);
    return (seen & WORD_HIGH_BITS) == 0;
}

bool utf8_is_ascii(const uint8_t *bytes, size_t size)
{
    return all_ascii(bytes, size);
}

/* The size of the character of several bytes that starts here, or 0 if it is malformed. */
static size_t sequence_size(const uint8_t *bytes, size_t left)
{
    const uint8_t lead = bytes[0];
    const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || size > left)
        return 0;
    /* The second byte rules out overlong forms, surrogates and what lies past U+10FFFF. */
    const uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    }
    return size;
}

bool utf8_valid(const uint8_t *bytes, size_t size)
{
    if (likely(all_ascii(bytes, size)))
        return true;
    for (size_t at = 0; at < size;) {
        if (bytes[at] < 0x80) {
            const uint64_t high = word_load(bytes + at, size - at) & WORD_HIGH_BITS;
            at += high == 0 ? 8 : (size_t)__builtin_ctzll(high) / 8;
            continue;
        }
        const size_t step = sequence_size(bytes + at, size - at);
        if (step == 0)
            return false;
        at += step;
    }
    return true;
}
