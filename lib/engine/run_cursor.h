/* run_cursor.h - finds and walks the rows of one run.
 * A cursor is in a partition, and within that on a row or on none. Stepping never leaves the
 * partition; only the functions that say so move to another. */
#ifndef ENGINE_RUN_CURSOR_H
#define ENGINE_RUN_CURSOR_H

#include "engine/block.h"

/* Zeroed, it is ready for run_cursor_start. It holds no pointer into itself, so it may be moved. */
struct run_cursor {
    const struct run *run;
    const struct layout *layout;
    struct decompressor *decompressor;
    bool in_partition;
    bool on_row;
    bool has_token; /* Whether partition.token has been computed. */
    struct partition_key partition;
    unsigned partition_index;
    unsigned start; /* The partition's rows in the block. */
    unsigned end;
    unsigned row;

    uint64_t block_number;       /* UINT64_MAX if none is open. */
    bool block_starts_partition; /* Whether its first partition begins in it. */

    /* Rows that were decoded ahead. */
    struct row *window; /* By their place in the block. */
    unsigned window_start;
    unsigned window_end;
    unsigned window_size; /* How many to decode next. It doubles while reading goes on. */
    struct arena row_arena;
    struct arena key_arena;
    struct block block;
};

/* Points a cursor at a run whose keys have `layout`. It keeps its memory. */
void run_cursor_start(struct run_cursor *cursor, const struct run *run, const struct layout *layout,
                      struct decompressor *decompressor);
void run_cursor_free(struct run_cursor *cursor);

/* Ends the rows that it has decoded, and frees them if they are large. */
void run_cursor_trim(struct run_cursor *cursor);

/* Moves to the first partition whose token is at least `token`, if there is one. */
int run_seek_token(struct run_cursor *cursor, int64_t token, struct error *err);
int run_next_partition(struct run_cursor *cursor, struct error *err);

/* The key of the partition that the cursor is in. Its bytes last as long as the file. */
const struct partition_key *run_partition(struct run_cursor *cursor);

/* Moves to a partition, and to its first row after `position` or, in reverse, its last before. */
int run_find(struct run_cursor *cursor, const struct partition_key *partition,
             const struct position *position, bool reverse, struct error *err);

/* An ordinal numbers the rows of a run in order, with gaps. */
static inline uint64_t run_ordinal(const struct run_cursor *cursor)
{
    return cursor->block_number * BLOCK_MAX_ROWS + cursor->row;
}

int run_seek_ordinal(struct run_cursor *cursor, uint64_t ordinal, struct error *err);

/* The functions below need a cursor that is on a row. */

/* How many of the partition's rows the block has from here on, this one included. */
static inline unsigned run_rows_at_hand(const struct run_cursor *cursor, bool reverse)
{
    return reverse ? cursor->row - cursor->start + 1 : cursor->end - cursor->row;
}

/* Lowers *count, of the rows at hand, to those that come before `position` on the way. The present
 * row is known to. */
int run_count_until(struct run_cursor *cursor, const struct position *position, bool reverse,
                    unsigned *count, struct error *err);

/* Moves past `count` of the rows at hand. */
int run_step(struct run_cursor *cursor, unsigned count, bool reverse, struct error *err);

/* The result lasts until the cursor moves. */
int run_clustering(struct run_cursor *cursor, const widecol_value **clustering, struct error *err);

/* The row is the caller's to change, and lasts until the cursor moves. */
int run_row(struct run_cursor *cursor, const struct schema *schema, bool reverse, struct row *row,
            struct error *err);

#endif
