/* reader.h - the one merge: a table's memtables and files as a single sorted stream.
 * Queries, flushes and compactions all read through it. First choose a partition, by key or by
 * scanning; then a slice of it; then take steps. Rows come with their tombstones and expired cells,
 * but without what a delete shadows. */
#ifndef ENGINE_READER_H
#define ENGINE_READER_H

#include "engine/source.h"
#include "engine/table.h"

/* The active memtable, one that is being flushed, and one with the batch that is being committed.
 */
enum { MAX_PARTS = 3 };

/* The caller keeps all of this alive while it is read. */
struct reading {
    const struct table *table;
    struct memtable_part *parts[MAX_PARTS];
    size_t part_count;
    uint64_t sequence;
};

enum step_kind {
    STEP_END,
    STEP_ROW,    /* One merged row, which may have no cells. */
    STEP_SPAN,   /* Live rows of one block that need no merging, still encoded. */
    STEP_SKIPPED /* Dead rows that were passed over unread. */
};

/* It lasts until the reader is next used. */
struct step {
    enum step_kind kind;
    unsigned count;
    struct row row;
    struct block *block;
    unsigned first; /* The span's lowest row in the block, whichever way it is read. */
};

/* Zeroed, it is ready for reader_start. It keeps its memory from one read to the next. */
struct reader {
    struct reading reading;
    struct pass pass;
    struct decompressor decompressor;
    struct buffer files;   /* Of struct file_source *. */
    size_t started_count;  /* How many of those are on a run of this reading. */
    unsigned detour_count; /* Those not yet charged to a file. */

    /* The scan. */
    int64_t last_token;
    int64_t shard_end;
    bool scans_memtable[MAX_PARTS]; /* Whether the present partition is in it. */
    struct tree_cursor partitions[MAX_PARTS];

    /* The partition. */
    bool is_scanned;
    struct arena partition_arena;
    struct row head;
    struct delete_source *deletes;
    struct buffer sources; /* Of struct source *. */
    struct memtable_source memtables[MAX_PARTS];

    /* The slice. */
    struct slice slice;
    struct source **active; /* Those that have rows left, the one that is first on the way first. */
    size_t active_count;
    size_t opened_count;
    size_t taken_count; /* How many of those gave the last step. */
    unsigned taken_rows;
    bool was_deleted; /* Whether a range or partition delete shadowed all of the last step. */
    bool has_stretch;
    struct stamp deletion;
    struct position stretch_end; /* Where `deletion` ends on the way. */
    widecol_value stretch_values[WIDECOL_MAX_KEY_COLUMNS];
    struct buffer bound;
    struct arena row_arena;
};

void reader_start(struct reader *reader, const struct reading *reading);
void reader_free(struct reader *reader);

/* Frees what large rows have left behind, after a read. */
void reader_trim(struct reader *reader);

/* Chooses a partition, which may be empty. The key's bytes must last while it is read. */
int reader_open(struct reader *reader, const struct partition_key *key, struct error *err);

/* Whether the partition is known to have no rows and no head. */
static inline bool reader_is_empty(const struct reader *reader)
{
    return reader->sources.size == 0 && reader->head.cell_count == 0;
}

/* Starts a scan, whose partitions reader_next_partition then chooses one by one. */
int reader_scan(struct reader *reader, int64_t first_token, int64_t last_token, struct error *err);

/* Returns WIDECOL_DONE after the last. The key is in `pass`. */
int reader_next_partition(struct reader *reader, struct error *err);

/* Chooses a slice of the partition. Its values must last while it is read. */
int reader_seek(struct reader *reader, const struct slice *slice, bool reverse, struct error *err);

/* After seeking a row, leaves out the files that are too old to change what the memtables say of
 * one column or, if that is NULL, of all columns and of whether the row exists. */
int reader_skip_stale_files(struct reader *reader, const struct column *column, struct error *err);

/* After seeking a row, and before reading it, sets `deletion` to the newest range or partition
 * delete over it, whether or not it is there. */
int reader_find_deletion(struct reader *reader, const widecol_value *clustering, struct error *err);

/* A span has at most `max_span` rows, none of which expires by `now_s`. With 0, every step is a
 * merged row. */
int reader_next(struct reader *reader, size_t max_span, int64_t now_s, struct step *step,
                struct error *err);

#endif
