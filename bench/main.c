/* main.c - widecol-bench: puts the trials in order, compares their checksums, and reports. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "isolate.h"
#include "report.h"
#include "support.h"

struct bench {
    struct options options;
    struct result *results; /* Shared with the children. By workload, then engine, then run. */
    bool failed;
    int stop_signal;
};

static struct result *runs_of(const struct bench *bench, size_t workload, size_t engine)
{
    return &bench->results[(workload * bench->options.engine_count + engine) * bench->options.runs];
}

static bool share_a_load(const struct workload *a, const struct workload *b)
{
    return a->stage != STAGE_EMPTY && b->stage != STAGE_EMPTY && a->shape == b->shape;
}

/* Runs a workload, with the later ones that share its load, on each engine in turn. */
static void run_group(struct bench *bench, size_t first, unsigned run)
{
    const struct options *options = &bench->options;
    const struct workload *leader = options->workloads[first];
    for (size_t w = 0; w < first; w++) {
        if (share_a_load(options->workloads[w], leader))
            return;
    }

    for (size_t turn = 0; turn < options->engine_count && bench->stop_signal == 0; turn++) {
        /* Each run starts with another engine, so that none always has the same place. */
        size_t e = (turn + run) % options->engine_count;
        if (options->engines[e] == &engine_floor && !leader->has_floor)
            continue;
        struct trial trial = {.options = options, .engine = options->engines[e], .run = run};
        for (size_t w = first; w < options->workload_count; w++) {
            if (w == first || share_a_load(options->workloads[w], leader)) {
                trial.workloads[trial.count] = options->workloads[w];
                trial.results[trial.count++] = &runs_of(bench, w, e)[run];
            }
        }
        if (!isolate_trial(&trial, &bench->stop_signal))
            bench->failed = true;
    }
}

static void check_agreement(struct bench *bench, size_t workload)
{
    const struct options *options = &bench->options;
    if (results_reconcile(runs_of(bench, workload, 0), options->engine_count * options->runs))
        return;
    bench->failed = true;
    complain("checksums disagree on %s:", options->workloads[workload]->name);
    for (size_t e = 0; e < options->engine_count; e++) {
        for (unsigned run = 0; run < options->runs; run++) {
            const struct result *result = &runs_of(bench, workload, e)[run];
            if (result->present && result->has_checksum)
                complain("  %016" PRIx64 " from %s in run %u", result->checksum,
                         options->engines[e]->name, run + 1);
        }
    }
}

static void report(struct bench *bench)
{
    const struct options *options = &bench->options;
    struct result *medians =
        allocate(options->workload_count * options->engine_count, sizeof *medians);
    for (size_t w = 0; w < options->workload_count; w++) {
        check_agreement(bench, w);
        for (size_t e = 0; e < options->engine_count; e++)
            medians[w * options->engine_count + e] =
                results_median(runs_of(bench, w, e), options->runs);
    }
    if (options->json)
        report_json(options, medians);
    else
        report_table(options, medians);
    free(medians);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("writing the report: %s", strerror(errno));
}

/* Returns whether the directory had to be made. */
static bool ensure_directory(const char *path)
{
    if (mkdir(path, 0700) == 0)
        return true;
    struct stat status;
    if (errno != EEXIST || stat(path, &status) != 0 || access(path, W_OK) != 0)
        fail("cannot use the directory %s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        fail("cannot use the directory %s: %s", path, strerror(ENOTDIR));
    return false;
}

int main(int argc, char **argv)
{
    struct bench bench = {0};
    const struct options *options = &bench.options;
    options_parse(argc, argv, &bench.options);

    size_t count = options->workload_count * options->engine_count * options->runs;
    bench.results = mmap(NULL, count * sizeof *bench.results, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (bench.results == MAP_FAILED)
        fail("out of memory");

    bool made_directory = ensure_directory(options->directory);
    for (unsigned run = 0; run < options->runs; run++) {
        for (size_t w = 0; w < options->workload_count; w++)
            run_group(&bench, w, run);
    }
    if (made_directory)
        rmdir(options->directory);
    if (bench.stop_signal != 0)
        raise(bench.stop_signal);

    report(&bench);
    if (bench.failed)
        complain("the run failed, so its figures are incomplete or wrong");
    return bench.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
