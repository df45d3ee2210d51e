/* trial.h - one engine on one database, from making it to closing it. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "options.h"
#include "result.h"

/* Has either one workload of STAGE_EMPTY, or any number of later ones that share a shape. */
struct trial {
    const struct options *options;
    const struct engine *engine;
    const char *directory;
    unsigned run;
    size_t count;
    const struct workload *workloads[MAX_WORKLOADS];
    struct result *results[MAX_WORKLOADS];
};

/* Ends the process if the engine fails, or does not give back the rows it was given. */
void trial_run(const struct trial *trial);

#endif
