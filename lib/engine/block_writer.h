/* block_writer.h - gathers rows by column, and writes them as a block. */
#ifndef ENGINE_BLOCK_WRITER_H
#define ENGINE_BLOCK_WRITER_H

#include "engine/values_writer.h"

struct block_writer {
    struct sstable_writer *file;
    const struct schema *schema;
    uint32_t clustering_count;
    unsigned row_count;
    size_t estimated_bytes;
    uint64_t dead;
    uint64_t huge_count; /* The file's, when the block began. */
    int64_t first_expiry_s;
    struct strings keys;
    unsigned partition_count;
    int64_t partition_ends[BLOCK_MAX_ROWS];
    struct buffer lives;   /* Of struct life, one for each row. */
    struct buffer columns; /* Of struct column_writer *, by id. */
    struct buffer used;    /* Of uint32_t: the ids that this block has. */
    struct buffer content;
    struct buffer piece;
    struct buffer numbers;
    struct buffer fields;
    struct values_writer clustering[WIDECOL_MAX_KEY_COLUMNS];
};

void block_writer_init(struct block_writer *block, struct sstable_writer *file,
                       const struct schema *schema, uint32_t clustering_count);

/* The rows that follow belong to this partition. */
void block_writer_partition(struct block_writer *block, const uint8_t *key, size_t size);
/* `is_plain` is as summary_add gives it. */
void block_writer_add(struct block_writer *block, const struct row *row, bool is_plain);

/* Writes the block and starts an empty one. Returns its offset, and sets its size. */
uint64_t block_writer_flush(struct block_writer *block, size_t *size);

/* Writes the columns' dictionaries, and frees the writer. */
void block_writer_finish(struct block_writer *block);

#endif
