/* source.h - one partition's rows, or range deletes, in one memtable or file. */
#ifndef ENGINE_SOURCE_H
#define ENGINE_SOURCE_H

#include "engine/memtable.h"
#include "engine/run_cursor.h"

/* What the sources of one read have in common. */
struct pass {
    const struct schema *schema;
    const struct layout *layout;
    uint64_t sequence;
    struct partition_key partition;
    bool reverse;
    const struct position *exit; /* Where the slice ends on the way. */
};

struct source {
    const widecol_value *head; /* The present row's clustering, or NULL after the last. */
    bool unopened;             /* Whether `head` is only a bound that no row lies before. */
    struct run_cursor *file;   /* NULL in a memtable. */
};

struct memtable_source {
    struct source source;
    const struct memtable_partition *partition;
    const struct row_version *version;
    struct tree_cursor rows;
    widecol_value clustering[WIDECOL_MAX_KEY_COLUMNS];
};

/* A cursor on any section of a file. Zeroed, it is ready for file_source_start. */
struct file_source {
    struct source source;
    struct delete_source deletes;
    const struct pass *pass;
    bool in_use;        /* Whether a scan's present partition is in it. */
    struct buffer from; /* The bounds of the last stretch. */
    struct buffer until;
    struct run_cursor cursor;
};

void file_source_start(struct file_source *source, const struct pass *pass, const struct run *run,
                       struct decompressor *decompressor);
void file_source_free(struct file_source *source);

/* Moves to the first row past `position` on the way. */
int source_seek(struct source *source, const struct pass *pass, const struct position *position,
                struct error *err);

/* Moves past `count` rows, which in a file are at hand and in a memtable are one. */
int source_step(struct source *source, const struct pass *pass, unsigned count, struct error *err);

/* Moves past the present row, and without reading them past others that `deletion` shadows. It is
 * in force up to `limit`. */
int source_skip_deleted(struct source *source, const struct pass *pass, struct stamp deletion,
                        const struct position *limit, struct error *err);

/* Adds the present row to a pile. */
int source_read(struct source *source, const struct pass *pass, struct row_pile *pile,
                struct arena *arena, struct error *err);

/* Whether a row lies beyond a position on the way. */
static inline bool pass_is_beyond(const struct pass *pass, const widecol_value *clustering,
                                  const struct position *position)
{
    return (row_compare(pass->layout, clustering, position) > 0) != pass->reverse;
}

#endif
