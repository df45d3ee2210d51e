/* paging.h - where a run has got to, and that as bytes from which another can go on.
 * The bytes hold keys, not places in files, so they outlast compaction and a reopen. Their checksum
 * is salted with the query, so damaged bytes and another query's fail alike. */
#ifndef MODEL_PAGING_H
#define MODEL_PAGING_H

#include "model/plan.h"

/* The last place that a run has read, whether or not it gave a row. */
struct mark {
    bool has_started;
    uint64_t rows_left; /* Of the query's limit. */
    uint64_t unit;      /* The number of a named partition or, in a view, of its slice among all. */
    widecol_value term; /* If rows come in an index's order; otherwise null. */
    struct partition_key partition;  /* The table's. */
    const widecol_value *clustering; /* NULL if all of the partition has been read. */
    widecol_value group;             /* The key of the partition whose rows are being counted. */
    uint64_t group_rows;
};

/* Moves the mark's values into `arena`. Returns false if memory runs out. */
bool mark_keep(struct mark *mark, const struct schema *table, struct arena *arena);

/* `table` is the schema of the table that is read, also for a view. */
void mark_encode(const struct mark *mark, const struct plan *plan, const struct schema *table,
                 struct buffer *out);

/* The mark lies in `arena`. `term_type` is NULL unless rows come in an index's order. Fails with
 * WIDECOL_INVALID or WIDECOL_NOMEM. */
int mark_decode(const struct buffer *state, const struct plan *plan, const struct schema *table,
                const struct type *term_type, struct arena *arena, struct mark *mark,
                struct error *err);

#endif
