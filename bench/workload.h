/* workload.h - what is measured. A workload is one operation, repeated by the driver. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "engine.h"
#include "random.h"

enum { MAX_WORKLOADS = 64 };

/* The state of the database that a workload needs. All but the first share one load of their
 * shape, and run in this order. */
enum stage {
    STAGE_EMPTY,   /* A database of its own, which the workload fills. */
    STAGE_FRESH,   /* Just loaded. */
    STAGE_SETTLED, /* Loaded, settled and warm. The workload only reads. */
    STAGE_CHANGING /* The same, but the workload may write. */
};

enum commits {
    COMMITS_NONE,
    COMMITS_RELAXED,
    COMMITS_DURABLE,
    COMMITS_ALWAYS_DURABLE /* Whatever --durability says. */
};

/* One thread's state. */
struct worker {
    const struct engine *engine;
    void *session;
    const struct dataset *data;
    const struct zipf *zipf;
    double read_share;
    _Atomic uint32_t *versions; /* How often each row has changed. All threads share it. */
    uint64_t random;
    struct tally tally;

    /* Room for a batch. */
    size_t batch_rows;
    widecol_value *rows;
    char *text;
};

struct workload {
    const char *name;
    const char *summary;
    const struct shape *shape;
    enum stage stage;
    enum commits commits;

    /* Does operation number `op`, and returns how much it counts for in the rate: 1, or its rows.
     * It is NULL where only the database's size is measured. */
    uint64_t (*step)(struct worker *worker, uint64_t op);

    /* The number of operations is the table's rows over rows_per_op, or max_ops if that is less
     * and not 0. With a batch size, it is what it takes to write them all. */
    uint64_t rows_per_op;
    uint64_t max_ops;
    size_t batch_rows;

    unsigned threads; /* 0 for --threads. */
    bool slow;        /* Slow enough that every operation can be timed. */
    bool has_floor;
    bool keeps_versions; /* So the table can be checked, even after writers have raced. */
};

/* In the order of the report, up to an entry without a name. */
extern const struct workload workload_catalog[];

/* The untimed load before the later stages. */
extern const struct workload workload_load;

void worker_init(struct worker *worker, const struct dataset *data, size_t batch_rows);
void worker_release(struct worker *worker);

#endif
