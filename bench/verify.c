/* verify.c - makes again the rows that a table should hold, and compares their tallies. */
#include "verify.h"

#include <inttypes.h>

#include "support.h"

/* Reading all rows through an index would take longer than writing them did. */
enum { LAST_CHECKED_VALUE = 999 };

struct contents {
    struct tally table;
    struct tally indexes[SHAPE_MAX_INDEXES];
};

static void expect_row(struct contents *contents, struct worker *worker, uint64_t index,
                       uint64_t version)
{
    const struct shape *shape = worker->data->shape;
    shape->make_row(worker->data, index, version, worker->text, worker->rows);
    tally_rows(&contents->table, shape, worker->rows, 1);
    for (size_t i = 0; i < shape->index_count; i++) {
        if (worker->rows[shape->indexed[i]].integer <= LAST_CHECKED_VALUE)
            tally_rows(&contents->indexes[i], shape, worker->rows, 1);
    }
}

static void compare(const struct job *job, const char *place, const struct tally *written,
                    const struct tally *found)
{
    if (found->rows != written->rows || found->checksum != written->checksum)
        fail("%s was given %" PRIu64 " rows with checksum %016" PRIx64
             " in %s, but %s holds %" PRIu64 " with %016" PRIx64,
             job->engine->name, written->rows, written->checksum, job->workload->name, place,
             found->rows, found->checksum);
}

static uint64_t read_back(const struct job *job, const struct contents *written)
{
    struct contents found = {0};
    void *session = job->engine->connect(job->store);
    job->engine->scan(session, &found.table);
    compare(job, "its table", &written->table, &found.table);
    for (size_t i = 0; i < job->data->shape->index_count; i++) {
        job->engine->lookup(session, i, 0, LAST_CHECKED_VALUE, &found.indexes[i]);
        compare(job, "an index", &written->indexes[i], &found.indexes[i]);
    }
    job->engine->disconnect(session);
    return found.table.checksum;
}

uint64_t verify_ingest(const struct job *job, const uint64_t thread_ops[MAX_THREADS])
{
    struct contents written = {0};
    struct worker worker;
    worker_init(&worker, job->data, 1);
    for (unsigned t = 0; t < job->threads; t++) {
        for (uint64_t i = 0; i < thread_ops[t]; i++) {
            uint64_t first = (t + i * job->threads) * job->batch_rows;
            uint64_t end = min_u64(first + job->batch_rows, job->data->rows);
            for (uint64_t index = first; index < end; index++)
                expect_row(&written, &worker, index, 0);
        }
    }
    worker_release(&worker);
    return read_back(job, &written);
}

uint64_t verify_versions(const struct job *job)
{
    struct contents written = {0};
    struct worker worker;
    worker_init(&worker, job->data, 1);
    for (uint64_t index = 0; index < job->data->rows; index++)
        expect_row(&written, &worker, index, job->versions[index]);
    worker_release(&worker);
    return read_back(job, &written);
}
