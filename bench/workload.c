/* workload.c - the workloads' operations, and the list of them. */
#include "workload.h"

#include <stdlib.h>

#include "support.h"

enum { NEWEST_ROWS = 20, BATCH_ROWS = 1000 };

void worker_init(struct worker *worker, const struct dataset *data, size_t batch_rows)
{
    *worker = (struct worker){.data = data, .batch_rows = batch_rows};
    worker->rows = allocate(batch_rows * data->shape->column_count, sizeof *worker->rows);
    worker->text = allocate(batch_rows, data->row_bytes);
}

void worker_release(struct worker *worker)
{
    free(worker->rows);
    free(worker->text);
}

static size_t make_batch(struct worker *worker, uint64_t op)
{
    const struct dataset *data = worker->data;
    uint64_t first = op * worker->batch_rows;
    size_t count = min_u64(worker->batch_rows, data->rows - first);
    for (size_t i = 0; i < count; i++)
        data->shape->make_row(data, first + i, 0, worker->text + i * data->row_bytes,
                              worker->rows + i * data->shape->column_count);
    return count;
}

void workload_expect(struct worker *worker, uint64_t op, struct tally *tally)
{
    size_t count = make_batch(worker, op);
    tally_rows(tally, worker->data->shape, worker->rows, count);
}

static uint64_t ingest(struct worker *worker, uint64_t op)
{
    size_t count = make_batch(worker, op);
    worker->engine->write(worker->session, worker->rows, count);
    return count;
}

static uint64_t any_row(struct worker *worker)
{
    return random_below(random_next(&worker->random), worker->data->rows);
}

static uint64_t popular_row(struct worker *worker)
{
    return zipf_pick(worker->zipf, random_next(&worker->random));
}

static const widecol_value *key_of(struct worker *worker, uint64_t index)
{
    worker->data->shape->make_key(worker->data, index, worker->text, worker->rows);
    return worker->rows;
}

static uint64_t get(struct worker *worker, uint64_t op)
{
    (void)op;
    worker->engine->get(worker->session, key_of(worker, any_row(worker)), &worker->tally);
    return 1;
}

static uint64_t get_zipf(struct worker *worker, uint64_t op)
{
    (void)op;
    worker->engine->get(worker->session, key_of(worker, popular_row(worker)), &worker->tally);
    return 1;
}

static uint64_t get_missing(struct worker *worker, uint64_t op)
{
    (void)op;
    worker->data->shape->make_absent_key(worker->data, any_row(worker), worker->text, worker->rows);
    worker->engine->get(worker->session, worker->rows, &worker->tally);
    return 1;
}

static uint64_t newest(struct worker *worker, uint64_t op)
{
    (void)op;
    worker->engine->newest(worker->session, key_of(worker, any_row(worker)), NEWEST_ROWS,
                           &worker->tally);
    return 1;
}

static uint64_t partition(struct worker *worker, uint64_t op)
{
    (void)op;
    worker->engine->partition(worker->session, key_of(worker, any_row(worker)), &worker->tally);
    return 1;
}

static uint64_t scan(struct worker *worker, uint64_t op)
{
    (void)op;
    uint64_t rows_before = worker->tally.rows;
    worker->engine->scan(worker->session, &worker->tally);
    return worker->tally.rows - rows_before;
}

/* An update replaces the whole row, so that key-value stores need not read it first. */
static uint64_t mixed(struct worker *worker, uint64_t op)
{
    if ((double)(uint32_t)random_next(&worker->random) * 0x1p-32 < worker->read_share)
        return get_zipf(worker, op);
    worker->data->shape->make_row(worker->data, popular_row(worker), op + 1, worker->text,
                                  worker->rows);
    worker->engine->write(worker->session, worker->rows, 1);
    return 1;
}

const struct workload workload_load = {
    .name = "load",
    .stage = STAGE_EMPTY,
    .commits = COMMITS_RELAXED,
    .step = ingest,
    .batch_rows = BATCH_ROWS,
};

const struct workload workload_catalog[] = {
    {"put", "one row a commit, relaxed", &shape_readings, STAGE_EMPTY, COMMITS_RELAXED, ingest,
     .batch_rows = 1},
    {"batch", "1,000 rows a commit, durable; counts rows", &shape_readings, STAGE_EMPTY,
     COMMITS_DURABLE, ingest, .batch_rows = BATCH_ROWS, .slow = true},
    {"put-sync", "one row a commit, durable, beside a bare write and sync", &shape_readings,
     STAGE_EMPTY, COMMITS_ALWAYS_DURABLE, ingest, .batch_rows = 1, .max_ops = 10000, .threads = 1,
     .slow = true, .has_floor = true},
    {"put-sync-16", "one row a commit, durable, from 16 threads", &shape_readings, STAGE_EMPTY,
     COMMITS_ALWAYS_DURABLE, ingest, .batch_rows = 1, .max_ops = 48000, .threads = 16,
     .slow = true},
    {"get", "uniform point read", &shape_readings, STAGE_SETTLED, COMMITS_NONE, get,
     .rows_per_op = 1, .max_ops = 1000000},
    {"get-zipf", "skewed point read", &shape_readings, STAGE_SETTLED, COMMITS_NONE, get_zipf,
     .rows_per_op = 1, .max_ops = 1000000},
    {"get-missing", "point read in an absent partition", &shape_readings, STAGE_SETTLED,
     COMMITS_NONE, get_missing, .rows_per_op = 1, .max_ops = 2000000},
    {"newest", "newest 20 rows of a partition", &shape_readings, STAGE_SETTLED, COMMITS_NONE,
     newest, .rows_per_op = 4, .max_ops = 400000},
    {"newest-fresh", "the same, straight after loading", &shape_readings, STAGE_FRESH, COMMITS_NONE,
     newest, .rows_per_op = 10, .max_ops = 100000},
    {"partition", "a whole partition", &shape_readings, STAGE_SETTLED, COMMITS_NONE, partition,
     .rows_per_op = 10, .max_ops = 100000},
    {"scan", "the whole table; counts rows", &shape_readings, STAGE_SETTLED, COMMITS_NONE, scan,
     .rows_per_op = 1, .max_ops = 3, .slow = true},
    {"mixed", "half reads, half updates, skewed, relaxed", &shape_readings, STAGE_CHANGING,
     COMMITS_RELAXED, mixed, .rows_per_op = 1, .max_ops = 1000000},
    {"disk", "bytes a row, settled", &shape_readings, STAGE_SETTLED, COMMITS_NONE, .step = NULL},
    {.name = NULL},
};

_Static_assert(COUNT_OF(workload_catalog) <= MAX_WORKLOADS, "a run must have room for them all");
