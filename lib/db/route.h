/* route.h - the places that a plan reads, in order: partitions, or rows that an index names. */
#ifndef DB_ROUTE_H
#define DB_ROUTE_H

#include "db/index_scan.h"
#include "model/paging.h"

struct stop {
    uint64_t unit;    /* As in a mark. */
    struct hit place; /* Without clustering, it is all of the plan's slices of a partition. */
    bool is_open;     /* Whether the reader is in the partition. If not, nothing is there. */
    const widecol_value *after; /* If the run resumes within it: the last row that was read. */
};

/* Zeroed, it is ready to start. It keeps its memory from one run to the next. */
struct route {
    const struct plan *plan;
    struct reader *reader;
    const struct index *view; /* NULL for a table. */
    size_t memory_bytes;
    const struct mark *mark; /* Where it resumes, until it has passed that. */
    uint64_t next_unit;
    bool has_reader_open; /* Whether it is in the partition of an earlier hit. */
    size_t scan_count;    /* How many of the scans are under way. */
    struct buffer scans;  /* Of struct index_scan *. */
    struct arena terms;
    struct stop stop;
};

/* The plan, the reader and the mark, which may be NULL, must last as long as the route. */
int route_start(struct route *route, const struct plan *plan, struct reader *reader,
                const struct index *view, const struct mark *mark, size_t memory_bytes,
                struct error *err);

/* Moves `stop` on, or returns WIDECOL_DONE. Each call does little work, so it may give a stop that
 * is not open. */
int route_next(struct route *route, struct error *err);

void route_free(struct route *route);

#endif
