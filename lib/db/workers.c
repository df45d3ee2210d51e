#include "db/workers.h"

#include "db/commit.h"
#include "db/compaction.h"
#include "db/ddl.h"
#include "db/flush.h"
#include "db/pin.h"
#include "db/view.h"

#define QUIET_US (US_PER_S / 2)
#define BUSY_TICK_US (US_PER_S / 4)
#define IDLE_TICK_US US_PER_S
#define SETTLE_POLL_US (US_PER_S / 100)
#define RETRY_US (30 * US_PER_S)
/* However little it holds, a memtable is flushed at this age, so that dead values leave the log. */
#define MEMTABLE_MAX_AGE_US (600 * US_PER_S)

static int64_t steady_us(const struct database *db)
{
    return db->env->ops->steady_us(db->env);
}

void workers_wake(struct database *db)
{
    mutex_lock(&db->worker_lock);
    db->wake_count++;
    condition_wake_all(&db->worker_wakes);
    mutex_unlock(&db->worker_lock);
}

/* Whether there has been no commit for a while. */
static bool is_quiet(struct database *db)
{
    mutex_lock(&db->worker_lock);
    const uint64_t sequence = atomic_load(&db->applied_sequence);
    if (sequence != db->quiet_sequence) {
        db->quiet_sequence = sequence;
        db->quiet_since_us = steady_us(db);
    }
    const bool quiet = steady_us(db) - db->quiet_since_us >= QUIET_US;
    mutex_unlock(&db->worker_lock);
    return quiet;
}

/* Waits for a tick, or for a wake-up since the last call. Returns false once the database closes.
 */
static bool wait_for_work(struct database *db, uint64_t *seen_wake_count)
{
    const int64_t tick_us = is_quiet(db) ? IDLE_TICK_US : BUSY_TICK_US;
    mutex_lock(&db->worker_lock);
    if (db->wake_count == *seen_wake_count && !atomic_load(&db->closing))
        condition_wait_for(&db->worker_wakes, &db->worker_lock, tick_us);
    *seen_wake_count = db->wake_count;
    mutex_unlock(&db->worker_lock);
    return !atomic_load(&db->closing);
}

static void report(struct database *db, const char *work, struct error *err)
{
    if (atomic_load(&db->closing))
        return;
    error_prefix(err, "%s", work);
    database_log(db, WIDECOL_LOG_ERROR, "%s", err->message);
    mutex_lock(&db->worker_lock);
    db->worker_failure = *err;
    db->worker_failure_count++;
    mutex_unlock(&db->worker_lock);
}

/* Returns what an idle database has no use for. */
static void shrink(struct database *db)
{
    log_drop_spare(&db->log);
    chunk_pool_trim(&db->memory.pool);
}

static void *run_flusher(void *argument)
{
    struct database *db = argument;
    int64_t flushed_us = steady_us(db);
    for (uint64_t seen = 0; wait_for_work(db, &seen) && !atomic_load(&db->has_failed);) {
        const bool quiet = is_quiet(db);
        const bool takes_active = steady_us(db) - flushed_us >= MEMTABLE_MAX_AGE_US ||
                                  (quiet && flush_is_due_when_quiet(db));
        if (takes_active)
            flushed_us = steady_us(db);
        struct error err;
        if ((takes_active ? flush_all(db, &err) : flush_sealed(db, &err)) != WIDECOL_OK)
            report(db, "flushing", &err);
        if (quiet)
            shrink(db);
        pins_sweep(db, false);
    }
    return NULL;
}

static bool is_flush_ahead(struct database *db)
{
    if (flush_is_due_when_quiet(db))
        return true;
    mutex_lock(&db->view_lock);
    const bool has_sealed = db->view.memtables[SEALED] != NULL;
    mutex_unlock(&db->view_lock);
    return has_sealed;
}

static void *run_compactor(void *argument)
{
    struct database *db = argument;
    /* A late flush stalls writers, while a late compaction only makes reads open more files. */
    thread_stand_back();
    int64_t retry_us = 0; /* When to try again what has failed, or INT64_MAX. */
    for (uint64_t seen = UINT64_MAX; wait_for_work(db, &seen) && !atomic_load(&db->has_failed);) {
        struct error err;
        int rc = WIDECOL_OK;
        if (atomic_exchange(&db->wants_retry, false) || steady_us(db) >= retry_us) {
            retry_us = INT64_MAX;
            compact_retry(db);
            rc = ddl_resume_views(db, db->last_unfinished_view, &err);
        }
        /* A step that does something wakes the workers, and so leads to the next. */
        if (rc == WIDECOL_OK)
            rc = compact_step(db, is_quiet(db) && !is_flush_ahead(db), &err);
        if (rc != WIDECOL_OK && rc != WIDECOL_DONE) {
            report(db, "compacting", &err);
            retry_us = MIN(retry_us, steady_us(db) + RETRY_US);
            workers_wake(db);
        }
    }
    return NULL;
}

static void *run_syncer(void *argument)
{
    struct database *db = argument;
    while (!atomic_load(&db->has_failed)) {
        mutex_lock(&db->sync_lock);
        const bool waits = !atomic_load(&db->closing);
        if (waits && !db->durable)
            condition_wait_for(&db->sync_wanted, &db->sync_lock,
                               db->config.sync_interval_ms * 1000);
        else if (waits && db->submitted_sequence <= atomic_load(&db->synced_sequence))
            condition_wait(&db->sync_wanted, &db->sync_lock);
        mutex_unlock(&db->sync_lock);
        if (atomic_load(&db->closing))
            break;
        /* A failure stops the database, which tells everyone who needs to know. */
        struct error ignored;
        (void)commit_sync(db, atomic_load(&db->applied_sequence), &ignored);
    }
    return NULL;
}

int workers_start(struct database *db, struct error *err)
{
    db->quiet_since_us = steady_us(db);
    db->last_unfinished_view = ddl_last_unfinished_view(db);
    int rc = thread_start(&db->workers[0], "widecol-flush", run_flusher, db, err);
    if (rc == WIDECOL_OK)
        rc = thread_start(&db->workers[1], "widecol-compact", run_compactor, db, err);
    if (rc == WIDECOL_OK && db->env->persistent)
        rc = thread_start(&db->workers[2], "widecol-sync", run_syncer, db, err);
    return rc;
}

void workers_stop(struct database *db)
{
    atomic_store(&db->closing, true);
    workers_wake(db);
    mutex_lock(&db->sync_lock);
    condition_wake_all(&db->sync_wanted);
    mutex_unlock(&db->sync_lock);
    for (size_t i = 0; i < COUNT_OF(db->workers); i++)
        thread_join(&db->workers[i]);
}

int workers_settle(struct database *db, struct error *err)
{
    mutex_lock(&db->worker_lock);
    const uint64_t failure_count = db->worker_failure_count;

    mutex_unlock(&db->worker_lock);

    atomic_store(&db->wants_retry, true);
    int rc;
    while ((rc = database_check(db, err)) == WIDECOL_OK &&
           (is_flush_ahead(db) || ddl_last_unfinished_view(db) != 0 ||
            (rc = compact_check_due(db, err)) == WIDECOL_OK)) {
        workers_wake(db);
        thread_sleep(SETTLE_POLL_US);
        mutex_lock(&db->worker_lock);
        if (db->worker_failure_count != failure_count)
            rc = error_copy(err, &db->worker_failure);
        mutex_unlock(&db->worker_lock);
        if (rc != WIDECOL_OK)
            return rc;
    }
    /* The last job may still be removing files. */
    mutex_lock(&db->manifest_lock);
    mutex_unlock(&db->manifest_lock);
    shrink(db);
    return rc == WIDECOL_DONE ? WIDECOL_OK : rc;
}
