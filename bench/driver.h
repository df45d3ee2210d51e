/* driver.h - repeats a workload's operation on some threads, and times it. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include "result.h"
#include "workload.h"

enum { MAX_THREADS = 256 };

/* Thread t does the operations t, t + threads, t + 2 * threads and so on. */
struct job {
    const struct workload *workload;
    const struct engine *engine;
    void *store;
    const struct dataset *data;
    unsigned threads;
    size_t batch_rows;
    double read_share;
    double skew;
    _Atomic uint32_t *versions; /* NULL unless the workload keeps them. */
    uint64_t warm_up_ops;
    uint64_t ops;
    double limit_s; /* Stops the job early. 0 for no limit. */
    double rate;    /* Operations that arrive each second. 0 for as fast as they finish. */
};

/* Sets the result's rate, latencies, memory and checksums, and each thread's count of operations.
 */
void driver_run(const struct job *job, struct result *result, uint64_t thread_ops[MAX_THREADS]);

#endif
