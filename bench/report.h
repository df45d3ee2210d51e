/* report.h - progress on standard error, and the final figures on standard output. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "options.h"
#include "result.h"

void report_progress(const struct options *options, unsigned run, const struct engine *engine,
                     const struct workload *workload, const struct result *result);

/* `results` has a row for each chosen workload, and in it a result for each chosen engine. */
void report_table(const struct options *options, const struct result *results);
void report_json(const struct options *options, const struct result *results);

#endif
