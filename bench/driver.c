/* driver.c - the timed loop. Whatever it does for each operation is charged to the engine, so it
 * reads the clock only around a sample of the fast ones. */
#include "driver.h"

#include <pthread.h>
#include <stdlib.h>

#include "histogram.h"
#include "support.h"
#include "usage.h"

enum {
    SAMPLE_STRIDE = 17, /* A prime, so that it does not fall in step with an engine's periods. */
    SPIN_NS = 200000    /* A sleep can overshoot by about this much. */
};

struct crew {
    const struct job *job;
    struct zipf zipf;
    pthread_barrier_t barrier;
    uint64_t start_ns; /* Written between the first two waits at the barrier. */
};

struct runner {
    struct crew *crew;
    pthread_t thread;
    unsigned number;
    struct worker worker;
    struct histogram latencies;
    uint64_t ops;
    uint64_t counted;
    uint64_t end_ns;
    bool cut_short;
    struct checkpoints checkpoints;
};

static void wait_until(uint64_t due_ns)
{
    for (uint64_t now_ns = clock_ns(); now_ns < due_ns; now_ns = clock_ns()) {
        if (due_ns - now_ns > SPIN_NS)
            sleep_ns(due_ns - now_ns - SPIN_NS);
    }
}

/* Each workload has its own stream, so that it does not find what the one before left in a cache.
 */
static uint64_t stream_seed(const struct job *job, unsigned thread)
{
    uint64_t seed = random_mix(job->data->seed + thread);
    for (const char *letter = job->workload->name; *letter != '\0'; letter++)
        seed = random_mix(seed + (uint8_t)*letter);
    return seed;
}

static void run_timed(struct runner *runner)
{
    const struct job *job = runner->crew->job;
    const uint64_t start_ns = runner->crew->start_ns;
    const uint64_t deadline_ns =
        job->limit_s > 0 ? start_ns + (uint64_t)(job->limit_s * NS_PER_S) : UINT64_MAX;
    const bool paced = job->rate > 0;
    const unsigned stride = paced || job->workload->slow ? 1 : SAMPLE_STRIDE;
    struct worker *worker = &runner->worker;
    unsigned until_sample = 1;

    for (uint64_t op = runner->number; op < job->ops; op += job->threads) {
        if (--until_sample > 0) {
            runner->counted += job->workload->step(worker, op);
        } else {
            uint64_t now_ns = clock_ns();
            /* Latency counts from the arrival, so a stall shows in all that queued behind it. */
            uint64_t begin_ns =
                paced ? start_ns + (uint64_t)((double)op * NS_PER_S / job->rate) : now_ns;
            if (op > 0 && max_u64(now_ns, begin_ns) >= deadline_ns) {
                runner->cut_short = true;
                break;
            }
            if (paced)
                wait_until(begin_ns);
            runner->counted += job->workload->step(worker, op);
            histogram_add(&runner->latencies, clock_ns() - begin_ns);
            until_sample = stride;
        }
        runner->ops++;
        if ((runner->ops & (runner->ops - 1)) == 0)
            runner->checkpoints.checksums[runner->checkpoints.count++] = worker->tally.checksum;
    }
    /* The last arrival owns its interval too; otherwise a short run would beat the rate. */
    if (paced)
        wait_until(runner->cut_short
                       ? deadline_ns
                       : start_ns + (uint64_t)((double)job->ops * NS_PER_S / job->rate));
    runner->end_ns = clock_ns();
}

static void *run_thread(void *argument)
{
    struct runner *runner = argument;
    struct crew *crew = runner->crew;
    const struct job *job = crew->job;
    struct worker *worker = &runner->worker;

    worker_init(worker, job->data, job->batch_rows);
    worker->engine = job->engine;
    worker->session = job->engine->connect(job->store);
    worker->zipf = &crew->zipf;
    worker->read_share = job->read_share;
    worker->versions = job->versions;

    worker->random = ~stream_seed(job, runner->number);
    for (uint64_t op = runner->number; op < job->warm_up_ops; op += job->threads)
        job->workload->step(worker, op);
    worker->random = stream_seed(job, runner->number);
    worker->tally = (struct tally){0};

    pthread_barrier_wait(&crew->barrier); /* Ready. */
    pthread_barrier_wait(&crew->barrier); /* Go. */
    run_timed(runner);
    pthread_barrier_wait(&crew->barrier); /* Done. */
    pthread_barrier_wait(&crew->barrier); /* Memory is measured, with the sessions' caches in it. */

    job->engine->disconnect(worker->session);
    worker_release(worker);
    return NULL;
}

static void gather(const struct crew *crew, struct runner *runners, struct result *result)
{
    uint64_t counted = 0;
    uint64_t end_ns = crew->start_ns + 1;
    result->checkpoints.count = MAX_CHECKPOINTS;
    for (unsigned t = 0; t < crew->job->threads; t++) {
        const struct runner *runner = &runners[t];
        counted += runner->counted;
        end_ns = max_u64(end_ns, runner->end_ns);
        result->checksum += runner->worker.tally.checksum;
        result->cut_short |= runner->cut_short;
        result->checkpoints.count = min_u64(result->checkpoints.count, runner->checkpoints.count);
        for (size_t i = 0; i < runner->checkpoints.count; i++)
            result->checkpoints.checksums[i] += runner->checkpoints.checksums[i];
        if (t > 0)
            histogram_merge(&runners[0].latencies, &runner->latencies);
    }

    double *figures = result->figures;
    figures[FIGURE_OPS] = (double)counted;
    figures[FIGURE_SECONDS] = (double)(end_ns - crew->start_ns) / NS_PER_S;
    figures[FIGURE_OPS_PER_S] = figures[FIGURE_OPS] / figures[FIGURE_SECONDS];
    figures[FIGURE_P50_US] = histogram_quantile_us(&runners[0].latencies, 0.5);
    figures[FIGURE_P99_US] = histogram_quantile_us(&runners[0].latencies, 0.99);
    figures[FIGURE_P999_US] = histogram_quantile_us(&runners[0].latencies, 0.999);
}

void driver_run(const struct job *job, struct result *result, uint64_t thread_ops[MAX_THREADS])
{
    const unsigned threads = job->threads;
    struct crew crew = {.job = job};
    zipf_init(&crew.zipf, job->data->rows, job->skew);
    pthread_barrier_init(&crew.barrier, NULL, threads + 1);

    struct runner *runners = allocate(threads, sizeof *runners);
    for (unsigned t = 0; t < threads; t++) {
        runners[t].crew = &crew;
        runners[t].number = t;
        int status = pthread_create(&runners[t].thread, NULL, run_thread, &runners[t]);
        if (status != 0)
            fail("starting a thread: %s", strerror(status));
    }

    pthread_barrier_wait(&crew.barrier);
    crew.start_ns = clock_ns();
    pthread_barrier_wait(&crew.barrier);
    pthread_barrier_wait(&crew.barrier);
    usage_memory(&result->figures[FIGURE_RSS_BYTES], &result->figures[FIGURE_ANON_RSS_BYTES]);
    pthread_barrier_wait(&crew.barrier);

    for (unsigned t = 0; t < threads; t++) {
        pthread_join(runners[t].thread, NULL);
        thread_ops[t] = runners[t].ops;
    }
    gather(&crew, runners, result);
    pthread_barrier_destroy(&crew.barrier);
    free(runners);
}
