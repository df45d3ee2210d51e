/* index_writer.h - writes the index file that goes with one table file.
 * For each section that the index covers, it has a run with one partition, whose rows are (term,
 * ordinal) and have no cells. It says only that the table file has that term in that row, so it is
 * never updated and dies with that file.
 */
#ifndef ENGINE_INDEX_WRITER_H
#define ENGINE_INDEX_WRITER_H

#include "engine/table.h"
#include "model/token.h"

/* What long work may use, and how it learns to give up, with WIDECOL_CANCELLED. */
struct allowance {
    size_t memory_bytes;
    const atomic_bool *stop; /* May be NULL. */
};

static inline int allowance_check(const struct allowance *allowance, struct error *err)
{
    if (allowance->stop != NULL && atomic_load_explicit(allowance->stop, memory_order_relaxed))
        return error_set(err, WIDECOL_CANCELLED, "the database is closing");
    return WIDECOL_OK;
}

static inline struct partition_key index_partition(void)
{
    const uint8_t *empty = (const uint8_t *)"";
    return (struct partition_key){token_of(empty, 0), empty, 0};
}

/* Appends the new file to `files`, a buffer of struct sstable *. */
int index_write(const struct schema *schema, const struct index *index, const struct sstable *base,
                const struct allowance *allowance, struct buffer *files, struct error *err);

#endif
