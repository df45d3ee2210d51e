/* input.h - reads what a buffer wrote, without trusting it.
 * Reading past the end gives zeros and sets `failed`, so a decoder can check once at its end.
 * The functions are always inlined, which keeps a local input in registers. */
#ifndef BASE_INPUT_H
#define BASE_INPUT_H

#include "base/bytes.h"

struct input {
    const uint8_t *next;
    const uint8_t *end;
    bool failed;
};

static inline struct input input_of(const void *bytes, size_t size)
{
    const uint8_t *start = size == 0 ? (const uint8_t *)"" : bytes;
    return (struct input){start, start + size, false};
}

static inline size_t input_left(const struct input *in)
{
    return (size_t)(in->end - in->next);
}

static inline void input_fail(struct input *in)
{
    in->next = in->end;
    in->failed = true;
}

/* Skips `size` bytes and returns them, or NULL if there are fewer. */
ALWAYS_INLINE const uint8_t *input_take(struct input *in, uint64_t size)
{
    if (unlikely(size > input_left(in))) {
        input_fail(in);
        return NULL;
    }
    const uint8_t *bytes = in->next;
    /* An input is never at NULL, and saying so spares each caller a test. */
    if (bytes == NULL)
        __builtin_unreachable();
    in->next += size;
    return bytes;
}

ALWAYS_INLINE uint8_t input_u8(struct input *in)
{
    const uint8_t *bytes = input_take(in, 1);
    return bytes == NULL ? 0 : *bytes;
}

ALWAYS_INLINE uint32_t input_u32(struct input *in)
{
    const uint8_t *bytes = input_take(in, 4);
    return bytes == NULL ? 0 : load_u32(bytes);
}

ALWAYS_INLINE uint64_t input_u64(struct input *in)
{
    const uint8_t *bytes = input_take(in, 8);
    return bytes == NULL ? 0 : load_u64(bytes);
}

ALWAYS_INLINE uint64_t input_varint(struct input *in)
{
    if (likely(in->next < in->end && *in->next < 0x80))
        return *in->next++;
    if (likely(input_left(in) >= sizeof(uint64_t))) {
        /* Up to eight bytes are packed together at once. */
        uint64_t word = load_u64(in->next);
        const uint64_t ends = ~word & UINT64_C(0x8080808080808080);
        if (likely(ends != 0)) {
            in->next += lowest_bit(ends) / 8 + 1;
            word &= ends ^ (ends - 1);
            word =
                (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
            word =
                (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
            return (word & UINT64_C(0x0fffffff)) | (word >> 32) << 28;
        }
    }
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && in->next < in->end; shift += 7) {
        const uint8_t byte = *in->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    input_fail(in);
    return 0;
}

ALWAYS_INLINE int64_t input_signed(struct input *in)
{
    return unzigzag(input_varint(in));
}

/* Reads a varint that must not exceed `limit`. */
ALWAYS_INLINE uint64_t input_bounded_u64(struct input *in, uint64_t limit)
{
    const uint64_t number = input_varint(in);
    if (likely(number <= limit))
        return number;
    input_fail(in);
    return 0;
}

ALWAYS_INLINE uint32_t input_bounded(struct input *in, uint64_t limit)
{
    return (uint32_t)input_bounded_u64(in, MIN(limit, UINT32_MAX));
}

/* Reads bytes behind their size as a varint. The result has failed if `in` has. */
ALWAYS_INLINE struct input input_sized(struct input *in)
{
    const uint64_t size = input_varint(in);
    const uint8_t *bytes = input_take(in, size);
    return (struct input){bytes == NULL ? in->end : bytes, in->next, in->failed};
}

/* Returns a string that lies in the input, or "" on failure. */
static inline const char *input_string(struct input *in)
{
    const struct input string = input_sized(in);
    if (input_left(&string) > 0 && string.end[-1] == '\0')
        return (const char *)string.next;
    input_fail(in);
    return "";
}

#endif
