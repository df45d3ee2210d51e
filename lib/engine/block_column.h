/* block_column.h - one column of a block, for the two files that read blocks. */
#ifndef ENGINE_BLOCK_COLUMN_H
#define ENGINE_BLOCK_COLUMN_H

#include "engine/block.h"

/* A column of a block. Each mask has a bit for each row. */
struct block_column {
    uint32_t id;
    bool has_paths;   /* If so, all but `present` are in `values`. */
    uint64_t present; /* It has a cell. */
    uint64_t valued;  /* The cell has a value. */
    uint64_t own;     /* The cell's life is not the row's. */
    struct input lives;
    struct input values;
};

ALWAYS_INLINE uint64_t take_mask(const struct block *block, struct input *in)
{
    const uint64_t mask = load_u64(in->next) & low_bits(block->row_count);
    return input_take(in, (block->row_count + 7) / 8) == NULL ? 0 : mask;
}

/* If `in` is malformed, the column's values have failed. */
ALWAYS_INLINE void open_column(const struct block *block, struct input in,
                               struct block_column *column)
{
    const uint8_t flags = input_u8(&in);
    column->present = flags & COLUMN_SPARSE ? take_mask(block, &in) : low_bits(block->row_count);
    column->has_paths = flags & COLUMN_HAS_PATHS;
    column->valued = column->present;
    if (flags & COLUMN_HAS_NULLS)
        column->valued &= take_mask(block, &in);
    column->own = 0;
    if (flags & COLUMN_HAS_LIVES) {
        column->own = take_mask(block, &in) & column->present;
        column->lives = input_sized(&in);
    }
    column->values = in;
}

/* Reads the values that `count` rows from `first` have, and sets the others to null. */
ALWAYS_INLINE int read_values(const struct block *block, const struct block_column *column,
                              uint32_t kind, unsigned first, unsigned count,
                              struct value_slots slots, const struct decoding *decoding,
                              struct error *err)
{
    const bool full = column->valued == low_bits(block->row_count);
    const uint64_t wanted = (column->valued >> first) & low_bits(count);
    unsigned dense_count = full ? count : bit_count(wanted);
    if (dense_count > 0) {
        struct values values;
        int rc =
            values_open(block->file, column->values,
                        full ? block->row_count : bit_count(column->valued), kind, &values, err);
        if (likely(rc == WIDECOL_OK))
            rc = values_read(&values, full ? first : bit_count(column->valued & low_bits(first)),
                             dense_count, slots, decoding, err);
        if (unlikely(rc != WIDECOL_OK))
            return rc;
    }
    /* Spreading from the end overwrites only values that have already moved. */
    for (unsigned row = count; row > dense_count;) {
        row--;
        *value_slot(slots, row) =
            (wanted >> row) & 1 ? *value_slot(slots, --dense_count) : widecol_null();
    }
    return WIDECOL_OK;
}

#endif
