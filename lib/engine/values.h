/* values.h - reads one column's values in a block, in place. */
#ifndef ENGINE_VALUES_H
#define ENGINE_VALUES_H

#include "engine/ints.h"
#include "engine/sstable.h"

_Static_assert((int)INTS_OVERREAD_BYTES <= (int)TRAILER_BYTES,
               "reading past a chunk stays in the file");

/* Made when first needed, as most columns are not compressed with zstd. Zeroed, it is empty. */
struct decompressor {
    struct ZSTD_DCtx_s *zstd;
};

void decompressor_free(struct decompressor *decompressor);

/* Where decoded bytes go. */
struct decoding {
    struct arena *arena;
    struct decompressor *decompressor;
    bool detach; /* Whether even bytes that could be read in place are copied. */
};

/* Room for values that lie `stride` apart, which may be negative. */
struct value_slots {
    widecol_value *first;
    ptrdiff_t stride;
};

static inline widecol_value *value_slot(struct value_slots slots, size_t index)
{
    return slots.first + (ptrdiff_t)index * slots.stride;
}

struct values {
    struct ints ints;
    enum encoding encoding;
    uint32_t kind;
    double divisor;

    /* Of strings only. */
    size_t count;
    struct input rest;  /* What follows the integers. */
    struct input large; /* Which values lie outside the block, and where. May be empty. */
    const void *coder;
    const struct sstable *file;
};

/* Reports that the bytes at `in` make no sense, although their checksum matched. */
static inline int input_damaged(const struct sstable *file, struct input in, struct error *err)
{
    return sstable_damaged(file, (uint64_t)(in.next - file->mapping.bytes), "a block is malformed",
                           err);
}

int values_open_strings(struct values *values, struct error *err);

/* `in` holds `count` values of the stored `kind`, and nothing else. */
ALWAYS_INLINE int values_open(const struct sstable *file, struct input in, size_t count,
                              uint32_t kind, struct values *values, struct error *err)
{
    values->kind = kind;
    if (kind_has_bytes(kind)) {
        values->file = file;
        values->count = count;
        values->rest = in;
        return values_open_strings(values, err);
    }
    const uint8_t encoding = input_u8(&in);
    values->encoding = encoding;

    values->divisor =
        encoding == ENCODING_SCALED ? power_of_ten(input_bounded(&in, MAX_DECIMALS)) : 1;
    ints_take(&in, count, &values->ints);
    if (likely(!in.failed &&
               encoding <= (kind == WIDECOL_DOUBLE ? ENCODING_SCALED : ENCODING_INTS)))
        return WIDECOL_OK;
    return input_damaged(file, in, err);
}

int values_read_strings(const struct values *values, size_t first, size_t count,
                        struct value_slots slots, const struct decoding *decoding,
                        struct error *err);

/* Reads `count` values from `first` on, which must exist. */
ALWAYS_INLINE int values_read(const struct values *values, size_t first, size_t count,
                              struct value_slots slots, const struct decoding *decoding,
                              struct error *err)
{
    const uint32_t kind = values->kind;
    if (kind_has_bytes(kind))
        return values_read_strings(values, first, count, slots, decoding, err);
    /* A copy, since the compiler cannot know that the slots do not overlap it. */
    const struct ints ints = values->ints;
    if (values->encoding == ENCODING_SCALED) {
        const double divisor = values->divisor;
        for (size_t i = 0; i < count; i++)
            *value_slot(slots, i) = widecol_double((double)ints_get(&ints, first + i) / divisor);
    } else {
        for (size_t i = 0; i < count; i++)
            *value_slot(slots, i) = (widecol_value){kind, 0, {ints_get(&ints, first + i)}};
    }
    return WIDECOL_OK;
}

static inline int values_get(const struct values *values, size_t index, widecol_value *value,
                             const struct decoding *decoding, struct error *err)
{
    if (values->kind != WIDECOL_INT)
        return values_read(values, index, 1, (struct value_slots){value, 1}, decoding, err);
    *value = widecol_int(ints_get(&values->ints, index));
    return WIDECOL_OK;
}

#endif
