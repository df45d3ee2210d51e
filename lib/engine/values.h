/* values.h - reads one column's values in a block, in place. */
#ifndef ENGINE_VALUES_H
#define ENGINE_VALUES_H

#include "engine/ints.h"
#include "engine/sstable.h"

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
    size_t count;
    struct input rest;  /* What follows the integers. */
    struct input large; /* Which values lie outside the block, and where. May be empty. */
    double divisor;
    const void *coder;
    const struct sstable *file;
};

/* `in` holds `count` values of the stored `kind`, and nothing else. */
int values_open(const struct sstable *file, struct input in, size_t count, uint32_t kind,
                struct values *values, struct error *err);

/* Reads `count` values from `first` on, which must exist. */
int values_read(const struct values *values, size_t first, size_t count, struct value_slots slots,
                const struct decoding *decoding, struct error *err);

static inline int values_get(const struct values *values, size_t index, widecol_value *value,
                             const struct decoding *decoding, struct error *err)
{
    if (values->kind != WIDECOL_INT)
        return values_read(values, index, 1, (struct value_slots){value, 1}, decoding, err);
    *value = widecol_int(ints_get(&values->ints, index));
    return WIDECOL_OK;
}

/* Reports that the bytes at `in` make no sense, although their checksum matched. */
static inline int input_damaged(const struct sstable *file, const struct input *in,
                                struct error *err)
{
    return sstable_damaged(file, (uint64_t)(in->next - file->mapping.bytes), "a block is malformed",
                           err);
}

#endif
