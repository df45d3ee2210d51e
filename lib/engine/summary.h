/* summary.h - what is known about a table file without reading its rows.
 * Reads use it to skip files, and compaction to choose them. */
#ifndef ENGINE_SUMMARY_H
#define ENGINE_SUMMARY_H

#include "model/row.h"

/* Bucket i is for cells that had under 2^i seconds left when the file was written. */
enum { EXPIRY_BUCKETS = 32 };

/* Dead cells of one kind. The seconds are those at which their grace began. */
struct dead_cells {
    uint64_t weight;
    int64_t first_s;
    int64_t last_s;
};

/* A weight is a rough count of bytes before compression. */
struct summary {
    int64_t written_s;
    bool purged;              /* Whether it was written from all the files that overlap it. */
    uint32_t dropped_columns; /* How many the table had lost by then. It has no cells of those. */
    struct stamp oldest;
    struct stamp newest;
    int64_t live_until_s; /* No cell is live from this second. INT64_MAX if some never expire. */
    uint64_t weight;
    uint64_t deleted_cells;
    uint64_t deleted_rows;
    uint64_t deleted_spans; /* Ranges and partitions. */
    struct dead_cells tombstones;
    struct dead_cells expired;
    struct expiry_bucket {
        uint64_t weight;
        int64_t last_s;
    } expiring[EXPIRY_BUCKETS];
    int64_t first_expiry_s; /* Of a cell that has its value. 0 if there is none. */
};

struct summary summary_start(int64_t now_s, bool purged);
/* Returns whether the row is plain: it has cells, all with one stamp, and none of them ever ends.
 */
bool summary_add(struct summary *summary, enum section section, const struct row *row);
void summary_encode(const struct summary *summary, struct buffer *out);
void summary_decode(struct input *in, struct summary *summary);

#endif
