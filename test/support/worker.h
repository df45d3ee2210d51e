/* worker.h - a thread with its own connection to the fixture's database. */
#ifndef TEST_WORKER_H
#define TEST_WORKER_H

#include <pthread.h>
#include <stdatomic.h>

#include "support/fixture.h"

struct worker {
    void (*round)(struct worker *worker); /* Is called over and over until the worker is stopped. */
    int id;
    void *context;

    widecol_db *db;
    _Atomic int64_t rounds_done;
    atomic_bool stopping;
    pthread_t thread;
};

void worker_start(struct worker *worker);

/* Waits until the worker has ended `count` more rounds. */
void worker_await(struct worker *worker, int64_t count);
void worker_stop(struct worker *worker);

#endif
