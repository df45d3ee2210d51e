/* index_scan.h - unites one index's hits over all memtables and files of a table.
 * A hit says only that some source once had the value in that row. The caller reads the merged row
 * and checks it, so indexes need no read before a write, and no tombstones of their own. */
#ifndef DB_INDEX_SCAN_H
#define DB_INDEX_SCAN_H

#include "base/heap.h"
#include "db/hits.h"

/* Zeroed, it is ready to start. It keeps its memory from one scan to the next. */
struct index_scan {
    struct lookup lookup;
    struct buffer sources; /* Of struct hits *. */
    struct buffer heap_items;
    struct heap heap;
    struct hit hit;
    struct arena hit_arena;
};

/* Whether all that a reading covers has been indexed. */
bool index_is_ready(const struct reading *reading, const struct index *index);

/* The plan, and all that the reading covers, must last as long as the scan. */
int index_scan_start(struct index_scan *scan, const struct reading *reading,
                     const struct plan *plan, struct decompressor *decompressor,
                     size_t memory_bytes, struct error *err);

/* Moves `hit` to the next one in the plan's order, or returns WIDECOL_DONE. None comes twice. */
int index_scan_next(struct index_scan *scan, struct error *err);

void index_scan_free(struct index_scan *scan);

#endif
