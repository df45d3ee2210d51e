/* values_writer.h - gathers one column's values for a block, and encodes them. */
#ifndef ENGINE_VALUES_WRITER_H
#define ENGINE_VALUES_WRITER_H

#include "engine/text_coder.h"

/* Zeroed, it is ready for use. Its values are all of one kind. */
struct values_writer {
    uint32_t kind;
    struct buffer numbers; /* Of int64_t. */
    struct strings strings;
    struct buffer large; /* For each value outside the block: its index, offset and size. */
    unsigned decimals;   /* What the last block of doubles needed. */
    unsigned saving;     /* How many 256ths of its text the last block saved. */
    struct text_coder coder;
};

size_t values_writer_add_large(struct values_writer *values, struct sstable_writer *writer,
                               const widecol_value *value);

/* Returns about how many bytes the value adds to the block. */
static inline size_t values_writer_add(struct values_writer *values, struct sstable_writer *writer,
                                       const widecol_value *value)
{
    values->kind = value->kind;
    if (!kind_has_bytes(value->kind)) {
        buffer_put_u64(&values->numbers, (uint64_t)value->integer);
        return 1;
    }
    if (unlikely(value->size >= LARGE_VALUE_BYTES) && !values->coder.searched)
        return values_writer_add_large(values, writer, value);
    strings_add(&values->strings, value->bytes, value->size);
    return 1 + (size_t)value->size * (256 - values->saving) / 256;
}

/* Appends the gathered values, of which there may be none, and forgets them. */
void values_writer_put(struct values_writer *values, struct sstable_writer *writer,
                       struct buffer *out);
void values_writer_finish(struct values_writer *values, struct sstable_writer *writer);

#endif
