/* options.h - the command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "workload.h"

enum durability { DURABILITY_DEFAULT, DURABILITY_RELAXED, DURABILITY_DURABLE };

struct options {
    /* In the order of their catalogs. The floor comes last, if a workload has one. */
    const struct engine *engines[MAX_ENGINES];
    size_t engine_count;
    const struct workload *workloads[MAX_WORKLOADS];
    size_t workload_count;

    const char *directory;
    uint64_t rows;
    uint64_t seed;
    uint64_t memory_bytes;
    uint64_t value_bytes;
    unsigned threads;
    unsigned runs;
    enum durability durability;
    double read_share;
    double skew;
    double duration_s; /* These three are 0 for none. */
    double time_limit_s;
    double rate;
    bool json;
    bool quiet;
};

/* Exits with status 2 on a bad command line, and with 0 after --help, --list or --version. */
void options_parse(int argc, char **argv, struct options *options);

#endif
