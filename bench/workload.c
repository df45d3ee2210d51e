/* workload.c - the workloads' operations, and the list of them. */
#include "workload.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "support.h"

enum { NEWEST_ROWS = 20, BATCH_ROWS = 1000, RANGE_CENTS = 100, STALE_PERIOD = 10 };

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

static uint64_t ingest(struct worker *worker, uint64_t op)
{
    size_t count = make_batch(worker, op);
    worker->engine->write(worker->session, worker->rows, count);
    return count;
}

static uint64_t load(struct worker *worker, uint64_t op)
{
    if (!worker->data->shape->has_counter)
        return ingest(worker, op);
    size_t count = make_batch(worker, op);
    worker->engine->add(worker->session, worker->rows, count);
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

/* Starts from the value that some row has, so that the answer is never empty. */
static uint64_t look_up(struct worker *worker, size_t index, uint32_t width)
{
    const struct shape *shape = worker->data->shape;
    shape->make_row(worker->data, any_row(worker), 0, worker->text, worker->rows);
    uint32_t low = (uint32_t)worker->rows[shape->indexed[index]].integer;
    worker->engine->lookup(worker->session, index, low, low + width - 1, &worker->tally);
    return 1;
}

static uint64_t index_eq(struct worker *worker, uint64_t op)
{
    (void)op;
    return look_up(worker, ORDERS_BY_CUSTOMER, 1);
}

static uint64_t index_range(struct worker *worker, uint64_t op)
{
    (void)op;
    return look_up(worker, ORDERS_BY_CENTS, RANGE_CENTS);
}

static uint64_t counter(struct worker *worker, uint64_t op)
{
    (void)op;
    uint64_t index = popular_row(worker);
    worker->data->shape->make_row(worker->data, index, 0, worker->text, worker->rows);
    worker->engine->add(worker->session, worker->rows, 1);
    atomic_fetch_add_explicit(&worker->versions[index], 1, memory_order_relaxed);
    return 1;
}

/* The client remembers versions, so no read of its own is timed. It counts a change only once that
 * is committed, so the version before the one it remembers can never be the row's. */
static uint64_t cas(struct worker *worker, uint64_t op)
{
    uint64_t index = popular_row(worker);
    int64_t version = worker->versions[index];
    bool stale = op % STALE_PERIOD == STALE_PERIOD - 1;
    worker->data->shape->make_row(worker->data, index, (uint64_t)version + 1, worker->text,
                                  worker->rows);
    if (worker->engine->swap(worker->session, worker->rows, version - stale)) {
        if (stale)
            fail("%s applied an update whose condition was false", worker->engine->name);
        worker->versions[index]++;
    }
    return 1;
}

const struct workload workload_load = {
    .name = "load",
    .stage = STAGE_EMPTY,
    .commits = COMMITS_RELAXED,
    .step = load,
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
    {"put-indexed", "one row a commit with two indexes, relaxed", &shape_orders, STAGE_EMPTY,
     COMMITS_RELAXED, ingest, .batch_rows = 1},
    {"index-eq", "about 11 rows by one value of an index", &shape_orders, STAGE_SETTLED,
     COMMITS_NONE, index_eq, .rows_per_op = 25, .max_ops = 50000},
    {"index-range", "about 100 rows by a range of an index", &shape_orders, STAGE_SETTLED,
     COMMITS_NONE, index_range, .rows_per_op = 250, .max_ops = 5000, .slow = true},
    {"counter", "one increment a commit, skewed, relaxed", &shape_pages, STAGE_CHANGING,
     COMMITS_RELAXED, counter, .rows_per_op = 1, .max_ops = 1000000, .keeps_versions = true},
    {"cas", "update if a version matches, skewed, relaxed; a tenth fail", &shape_accounts,
     STAGE_CHANGING, COMMITS_RELAXED, cas, .rows_per_op = 1, .max_ops = 1000000,
     .keeps_versions = true},
    {"disk", "bytes a row, settled", &shape_readings, STAGE_SETTLED, COMMITS_NONE, .step = NULL},
    {.name = NULL},
};

_Static_assert(COUNT_OF(workload_catalog) <= MAX_WORKLOADS, "a run must have room for them all");
