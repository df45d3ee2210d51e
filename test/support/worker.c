#include "support/worker.h"

#include <sched.h>

static void *work(void *argument)
{
    struct worker *worker = argument;
    while (!atomic_load(&worker->stopping)) {
        worker->round(worker);
        atomic_fetch_add(&worker->rounds_done, 1);
    }
    return NULL;
}

void worker_start(struct worker *worker)
{
    worker->db = fixture_connect();
    REQUIRE(pthread_create(&worker->thread, NULL, work, worker) == 0);
}

void worker_await(struct worker *worker, int64_t count)
{
    int64_t goal = atomic_load(&worker->rounds_done) + count;
    while (atomic_load(&worker->rounds_done) < goal)
        sched_yield();
}

void worker_stop(struct worker *worker)
{
    atomic_store(&worker->stopping, true);
    REQUIRE(pthread_join(worker->thread, NULL) == 0);
    OK(widecol_close(worker->db));
}
