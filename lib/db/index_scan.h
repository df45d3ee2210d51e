/* index_scan.h - unites one index's hits over all memtables and files of a table.
 * A hit says only that some source once had the term in that row. The caller reads the merged row
 * and checks it, so indexes need no read before a write, and no tombstones of their own. */
#ifndef DB_INDEX_SCAN_H
#define DB_INDEX_SCAN_H

#include "base/heap.h"
#include "db/hits.h"

/* Zeroed, it is ready to start. It keeps its memory from one scan to the next. */
struct index_scan {
    struct search search;
    struct buffer sources; /* Of struct hits *. */
    struct buffer heap_items;
    struct heap heap;
    struct hit hit;
    struct arena hit_arena;
};

/* Whether all that a reading covers has been indexed. */
bool index_is_ready(const struct reading *reading, const struct index *index);

/* The lookup's terms, and all that the reader covers, must last as long as the scan. The plan gives
 * its order. Returns WIDECOL_PENDING, with no message, for a range so wide that filtering a scan
 * would give the plan's rows sooner. */
int index_scan_start(struct index_scan *scan, struct reader *reader, const struct plan *plan,
                     const struct lookup *lookup, size_t memory_bytes, struct error *err);

/* Returns the next hit on the way, or NULL. It lasts until the scan moves. */
static inline const struct hit *index_scan_peek(const struct index_scan *scan)
{
    return scan->heap.count == 0 ? NULL : &((const struct hits *)scan->heap.items[0])->hit;
}

/* Where one hit lies on the way, as seen from another. */
int index_scan_compare(const struct index_scan *scan, const struct hit *a, const struct hit *b);

/* Passes over the hits that come before `target`, which must not be one of this scan's sources. */
int index_scan_skip_to(struct index_scan *scan, const struct hit *target, struct error *err);

/* Takes the next hit into `hit`, or returns WIDECOL_DONE. None comes twice. */
int index_scan_next(struct index_scan *scan, struct error *err);

void index_scan_free(struct index_scan *scan);

#endif
