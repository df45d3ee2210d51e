/* result.h - what one engine did on one workload, and how runs and engines are brought together.
 * A result has no pointers: a child process writes it into shared memory. */
#ifndef BENCH_RESULT_H
#define BENCH_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_RUNS = 99, MAX_CHECKPOINTS = 64 };

enum figure {
    FIGURE_OPS_PER_S,
    FIGURE_P50_US,
    FIGURE_P99_US,
    FIGURE_P999_US,
    FIGURE_OPS,
    FIGURE_SECONDS,
    FIGURE_SETTLE_S,
    FIGURE_SETTLED_OPS_PER_S,
    FIGURE_DISK_BYTES,
    FIGURE_BYTES_PER_ROW,
    FIGURE_WRITTEN_BYTES,
    FIGURE_ANON_RSS_BYTES,
    FIGURE_RSS_BYTES,
    FIGURE_COUNT
};

/* The checksum after each thread's first 1, 2, 4, ... operations. Engines that the clock stopped at
 * different points are compared at the last of these that all of them reached. */
struct checkpoints {
    size_t count;
    uint64_t checksums[MAX_CHECKPOINTS];
};

struct result {
    bool present;
    bool cut_short; /* The clock stopped it. */
    bool has_checksum;
    bool durable;
    unsigned threads;
    size_t batch_rows;
    double figures[FIGURE_COUNT]; /* NAN where one does not apply. */
    uint64_t checksum;
    struct checkpoints checkpoints;
};

/* Makes a result that is not yet present and has no figures. */
void result_clear(struct result *result);

/* Makes the checksums of one workload's results cover the same operations, and returns whether
 * they are then equal. */
bool results_reconcile(struct result *results, size_t count);

/* Takes each figure's median over the runs that are present. */
struct result results_median(const struct result *runs, size_t count);

#endif
