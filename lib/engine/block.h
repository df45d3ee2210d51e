/* block.h - reads a block: up to 64 rows of one or more partitions, grouped by column.
 * Opening one checks it and finds its keys. Other columns are not touched until they are read. */
#ifndef ENGINE_BLOCK_H
#define ENGINE_BLOCK_H

#include "engine/values.h"

struct block {
    const struct sstable *file;
    const struct layout *layout;
    unsigned row_count;
    unsigned partition_count;
    bool has_huge;
    uint64_t dead;          /* The rows that have no value at all, a bit each. */
    int64_t first_expiry_s; /* No value expires before this second. */
    struct ints partition_ends;
    struct ints key_ends;
    struct input keys;
    struct input lives;
    struct input columns;
    struct input later_columns; /* Those after the one that was read last. */
    uint32_t last_column_id;
    struct values clustering[WIDECOL_MAX_KEY_COLUMNS];
};

int block_open(struct block *block, const struct sstable *file, const struct layout *layout,
               uint64_t offset, struct error *err);

/* One partition's rows in a block. */
struct block_partition {
    const uint8_t *key;
    uint32_t key_size;
    unsigned start;
    unsigned end;
};

static inline int block_partition(const struct block *block, unsigned index,
                                  struct block_partition *partition, struct error *err)
{
    const uint64_t key_start = index == 0 ? 0 : (uint64_t)ints_get(&block->key_ends, index - 1);
    const uint64_t key_end = (uint64_t)ints_get(&block->key_ends, index);
    const uint64_t start = index == 0 ? 0 : (uint64_t)ints_get(&block->partition_ends, index - 1);
    const uint64_t end = (uint64_t)ints_get(&block->partition_ends, index);
    if (unlikely(key_start > key_end || key_end > input_left(&block->keys) || start >= end ||
                 end > block->row_count))
        return input_damaged(block->file, block->keys, err);
    *partition =
        (struct block_partition){block->keys.next + key_start, (uint32_t)(key_end - key_start),
                                 (unsigned)start, (unsigned)end};
    return WIDECOL_OK;
}

/* Sets *after to whether a row lies after `position`, which is not itself a row. */
static inline int block_row_is_after(const struct block *block, unsigned row,
                                     const struct position *position,
                                     const struct decoding *decoding, bool *after,
                                     struct error *err)
{
    int order = 0;
    for (uint32_t i = 0; order == 0 && i < position->count; i++) {
        widecol_value value;
        const int rc = values_get(&block->clustering[i], row, &value, decoding, err);
        if (unlikely(rc != WIDECOL_OK))
            return rc;
        order = part_compare(&block->layout->parts[i], &value, &position->values[i]);
    }
    *after = order != 0 ? order > 0 : position->side == SIDE_BEFORE;
    return WIDECOL_OK;
}

/* Finds the first row from `low` up to `high` that lies after `position`, or else `high`. */
int block_search(const struct block *block, unsigned low, unsigned high,
                 const struct position *position, const struct decoding *decoding, unsigned *found,
                 struct error *err);

/* The clustering lies in the decoding's arena, or in the file. */
int block_clustering(const struct block *block, unsigned row, const struct decoding *decoding,
                     const widecol_value **clustering, struct error *err);

/* Reads one column of `count` rows, with null for those that have no value. It ignores expiry. */
int block_read_column(struct block *block, const struct column *column, unsigned first,
                      unsigned count, struct value_slots slots, const struct decoding *decoding,
                      struct error *err);

/* Reads whole rows, tombstones included, without the columns that `schema` no longer has. */
int block_read_rows(const struct block *block, const struct schema *schema, unsigned first,
                    unsigned count, struct row *rows, const struct decoding *decoding,
                    struct error *err);

#endif
