/* trial.c - brings a database through the stages, and measures the workloads of each. */
#include "trial.h"

#include <stdlib.h>

#include "directory.h"
#include "driver.h"
#include "report.h"
#include "support.h"
#include "usage.h"
#include "verify.h"

enum {
    WARM_UP_SHARE = 10,
    ROW_OVERHEAD_BYTES = 128, /* A generous guess at what a row adds to a batch beside its text. */
    LOAD_BATCH_BYTES = 64 * MIB
};

struct database {
    const struct trial *trial;
    const struct engine *engine;
    struct dataset data;
    struct store_config config;
    void *store;
};

static bool is_durable(const struct workload *workload, const struct options *options)
{
    if (workload->commits == COMMITS_NONE || workload->commits == COMMITS_ALWAYS_DURABLE ||
        options->durability == DURABILITY_DEFAULT)
        return workload->commits >= COMMITS_DURABLE;
    return options->durability == DURABILITY_DURABLE;
}

static unsigned threads_of(const struct workload *workload, const struct options *options)
{
    return workload->threads > 0 ? workload->threads : options->threads;
}

static size_t rows_that_fit(const struct database *db, size_t rows, uint64_t bytes)
{
    return max_u64(min_u64(rows, bytes / (db->data.row_bytes + ROW_OVERHEAD_BYTES)), 1);
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static struct job plan_job(const struct database *db, const struct workload *workload)
{
    const struct options *options = db->trial->options;
    struct job job = {
        .workload = workload,
        .engine = db->engine,
        .store = db->store,
        .data = &db->data,
        .threads = threads_of(workload, options),
        /* Where a batch would be too large for widecol, it shrinks for every engine. */
        .batch_rows = rows_that_fit(db, workload->batch_rows, options->memory_bytes / 8),
        .read_share = options->read_share,
        .skew = options->skew,
        .limit_s = options->duration_s > 0 ? options->duration_s : options->time_limit_s,
        .rate = options->rate,
    };

    bool ingests = workload->stage == STAGE_EMPTY;
    job.ops = divide_up(db->data.rows, ingests ? job.batch_rows : workload->rows_per_op);
    uint64_t ops_in_table = job.ops;
    if (workload->max_ops > 0)
        job.ops = min_u64(job.ops, workload->max_ops);
    if (workload->stage == STAGE_SETTLED)
        job.warm_up_ops = job.ops / WARM_UP_SHARE;
    if (!ingests)
        job.ops = divide_up(job.ops, job.threads) * job.threads;
    if (options->duration_s > 0)
        job.ops = ingests ? ops_in_table : UINT64_MAX;
    return job;
}

static double settle(const struct database *db)
{
    if (db->engine->settle == NULL)
        return 0;
    uint64_t start_ns = clock_ns();
    db->engine->settle(db->store);
    return seconds_since(start_ns);
}

static void publish(const struct database *db, size_t index, struct result *result)
{
    const struct trial *trial = db->trial;
    result->figures[FIGURE_DISK_BYTES] = (double)directory_bytes(trial->directory);
    result->present = true;
    *trial->results[index] = *result;
    report_progress(trial->options, trial->run, trial->engine, trial->workloads[index], result);
}

static void measure(const struct database *db, size_t index)
{
    const struct workload *workload = db->trial->workloads[index];
    struct job job = plan_job(db, workload);
    if (workload->keeps_versions)
        job.versions = allocate(db->data.rows, sizeof *job.versions);
    struct result result;
    result_clear(&result);
    result.durable = db->config.durable;
    result.threads = job.threads;
    result.batch_rows = job.batch_rows;

    double *figures = result.figures;
    double written_before = usage_written_bytes();
    uint64_t thread_ops[MAX_THREADS];
    driver_run(&job, &result, thread_ops);
    if (workload->commits != COMMITS_NONE) {
        figures[FIGURE_SETTLE_S] = settle(db);
        figures[FIGURE_SETTLED_OPS_PER_S] =
            figures[FIGURE_OPS] / (figures[FIGURE_SECONDS] + figures[FIGURE_SETTLE_S]);
    }
    figures[FIGURE_WRITTEN_BYTES] = usage_written_bytes() - written_before;

    if (workload->keeps_versions) {
        result.checksum = verify_versions(&job);
        /* Increments add up the same in any order. */
        result.has_checksum =
            !result.cut_short && (job.threads == 1 || workload->shape->has_counter);
        free(job.versions);
    } else if (workload->stage != STAGE_EMPTY) {
        /* What racing writers leave for a read to find is a matter of chance. */
        result.has_checksum = workload->commits == COMMITS_NONE || job.threads == 1;
    } else if (db->engine->scan != NULL) {
        result.checksum = verify_ingest(&job, thread_ops);
        result.has_checksum = !result.cut_short;
    }
    publish(db, index, &result);
}

static void measure_size(const struct database *db, size_t index, const struct result *loaded)
{
    struct result result = *loaded;
    double *figures = result.figures;
    figures[FIGURE_BYTES_PER_ROW] =
        (double)directory_bytes(db->trial->directory) / (double)db->data.rows;
    usage_memory(&figures[FIGURE_RSS_BYTES], &figures[FIGURE_ANON_RSS_BYTES]);
    publish(db, index, &result);
}

/* Durability is fixed when a database is opened. */
static void set_durable(struct database *db, bool durable)
{
    if (db->config.durable == durable)
        return;
    db->engine->close(db->store);
    db->config.durable = durable;
    db->store = db->engine->open(&db->config);
}

static void run_stage(struct database *db, enum stage stage)
{
    const struct trial *trial = db->trial;
    for (size_t i = 0; i < trial->count; i++) {
        const struct workload *workload = trial->workloads[i];
        if (workload->stage == stage && workload->step != NULL) {
            set_durable(db, is_durable(workload, trial->options));
            measure(db, i);
        }
    }
}

/* The load takes rows in arrival order, in the batches that suit the engine, and is not timed. */
static struct job plan_load(const struct database *db)
{
    struct job job = plan_job(db, &workload_load);
    if (db->engine->load_batch_rows > 0)
        job.batch_rows = rows_that_fit(db, db->engine->load_batch_rows, LOAD_BATCH_BYTES);
    job.ops = divide_up(db->data.rows, job.batch_rows);
    job.threads = 1;
    job.limit_s = 0;
    job.rate = 0;
    return job;
}

static void run_on_loaded(struct database *db)
{
    const struct trial *trial = db->trial;
    struct job load = plan_load(db);
    struct result loaded;
    uint64_t thread_ops[MAX_THREADS];
    result_clear(&loaded);
    driver_run(&load, &loaded, thread_ops);
    report_progress(trial->options, trial->run, db->engine, &workload_load, &loaded);
    run_stage(db, STAGE_FRESH);

    settle(db);
    if (db->engine->compact != NULL)
        db->engine->compact(db->store);
    directory_sync(trial->directory);

    result_clear(&loaded);
    loaded.threads = load.threads;
    loaded.figures[FIGURE_WRITTEN_BYTES] = usage_written_bytes();
    load.store = db->store; /* A change of durability may have reopened it. */
    loaded.checksum = verify_ingest(&load, thread_ops); /* This also warms the engine. */
    loaded.has_checksum = true;
    for (size_t i = 0; i < trial->count; i++) {
        if (trial->workloads[i]->step == NULL)
            measure_size(db, i, &loaded);
    }
    run_stage(db, STAGE_SETTLED);
    run_stage(db, STAGE_CHANGING);
}

void trial_run(const struct trial *trial)
{
    const struct options *options = trial->options;
    const struct workload *first = trial->workloads[0];
    struct database db = {
        .trial = trial,
        .engine = trial->engine,
        .data = {.shape = first->shape,
                 .rows = options->rows,
                 .seed = random_mix(options->seed),
                 .value_bytes = options->value_bytes},
        .config = {.directory = trial->directory,
                   .data = &db.data,
                   .memory_bytes = options->memory_bytes,
                   .durable = first->stage == STAGE_EMPTY && is_durable(first, options)},
    };
    first->shape->prepare(&db.data);
    for (size_t i = 0; i < trial->count; i++)
        db.config.threads =
            (unsigned)max_u64(db.config.threads, threads_of(trial->workloads[i], options));

    db.store = db.engine->open(&db.config);
    if (first->stage == STAGE_EMPTY)
        measure(&db, 0);
    else
        run_on_loaded(&db);
    db.engine->close(db.store);
}
