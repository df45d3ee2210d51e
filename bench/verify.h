/* verify.h - reads a table back, and checks it against what a job wrote.
 * Both functions return the table's checksum, or end the process if it is wrong. */
#ifndef BENCH_VERIFY_H
#define BENCH_VERIFY_H

#include "driver.h"

/* For a job that filled an empty table. Also checks the start of each index. */
uint64_t verify_ingest(const struct job *job, const uint64_t thread_ops[MAX_THREADS]);

/* For a job that kept each row's version. */
uint64_t verify_versions(const struct job *job);

#endif
