#include "db/commit.h"

#include "db/flush.h"
#include "db/resolver.h"

enum {
    KEPT_BATCH_BYTES = 1024 * 1024,
    APPLY_GROUP_SIZE = 16,
    THROTTLE_UNIT_BYTES = 256 * 1024,
    LONGEST_WAIT_MS = 1000 * 1000 * 1000
};

void commit_prepare(const struct database *db, struct batch *batch)
{
    batch->max_bytes = database_batch_limit(db);
    batch_clear(batch, MIN(KEPT_BATCH_BYTES, batch->max_bytes / 4));
    (void)buffer_extend(&batch->bytes, RECORD_HEADER_BYTES);
}

/* Stamps a batch where it lies or, if that takes reading, makes another record of it. */
static int stamp_batch(struct database *db, struct batch *batch, uint64_t sequence,
                       struct buffer **record, struct error *err)
{
    if (unlikely(batch->schemas.size > 0))
        return resolve(db, sequence, batch, record, err);
    struct stamper stamper = stamper_start(db, sequence);
    const struct stamp first_stamp = db->last_stamp;
    struct input in = batch_of_record(&batch->bytes);
    *record = &batch->bytes;
    for (struct mutation mutation; mutation_take(&in, &mutation);) {
        int rc = stamper_choose_table(&stamper, mutation.table_id, err);
        if (unlikely(rc == WIDECOL_OK && (db->last_schema->has_spread_views ||
                                          (mutation.traits & MUTATION_NEW_PATHS)))) {
            /* Stamps can be given again, but places cannot, so those wait for the resolver too. */
            db->last_stamp = first_stamp;
            return resolve(db, sequence, batch, record, err);
        }
        if (unlikely(rc != WIDECOL_OK))
            return rc;
        stamper_stamp(&stamper, &mutation, &db->last_stamp);
    }
    return WIDECOL_OK;
}

static int apply_batch(struct database *db, struct input batch, uint64_t sequence,
                       struct error *err)
{
    db->memtable->last_sequence = sequence;
    while (input_left(&batch) > 0) {
        struct mutation group[APPLY_GROUP_SIZE];
        size_t count = 0;
        while (count < APPLY_GROUP_SIZE && mutation_take(&batch, &group[count]))
            count++;
        if (count > 2 && db->last_part != NULL)
            memtable_prefetch(db->last_part, group, count);
        for (size_t i = 0; i < count; i++) {
            int rc = choose_table(db, group[i].table_id, sequence, err);
            if (likely(rc == WIDECOL_OK))
                rc = memtable_apply(db->last_part, db->last_schema, &group[i], sequence, err);
            if (unlikely(rc != WIDECOL_OK && rc != WIDECOL_DONE))
                return rc;
        }
    }
    atomic_store_explicit(&db->applied_sequence, sequence, memory_order_release);
    return WIDECOL_OK;
}

static int make_room(struct database *db, size_t batch_bytes, struct error *err)
{
    if (likely(memtable_bytes(db->memtable) + batch_bytes <= db->memtable_limit))
        return WIDECOL_OK;
    return flush_seal(db, err);
}

/* Sets *sequence to the commit's number or, if it writes nothing, to that of the last one. */
static int commit_locked(struct database *db, struct batch *batch, uint64_t *sequence,
                         struct error *err)
{
    *sequence = atomic_load_explicit(&db->applied_sequence, memory_order_relaxed);
    struct buffer *record;
    int rc = database_check(db, err);
    if (rc == WIDECOL_OK)
        rc = make_room(db, batch_memtable_bytes(batch), err);
    if (rc == WIDECOL_OK)
        rc = stamp_batch(db, batch, *sequence + 1, &record, err);
    if (rc != WIDECOL_OK || record->size == RECORD_HEADER_BYTES)
        return rc;
    rc = log_append(&db->log, record, *sequence + 1, atomic_load(&db->synced_sequence), err);
    if (rc != WIDECOL_OK)
        return rc;
    rc = apply_batch(db, batch_of_record(record), ++*sequence, err);
    /* Half a batch cannot be taken out of a memtable, so no later one may become visible. */
    if (unlikely(rc != WIDECOL_OK)) {
        struct error ignored;
        (void)commit_sync(db, *sequence - 1, &ignored);
        database_fail(db, err);
    }
    return rc;
}

static int commit(struct database *db, struct batch *batch, uint64_t *sequence, struct error *err)
{
    if (unlikely(batch->bytes.failed))
        return error_nomem(err);
    mutex_lock(&db->commit_lock);
    const int rc = commit_locked(db, batch, sequence, err);
    db->unthrottled_bytes += batch->bytes.size;
    const int64_t units = (int64_t)(db->unthrottled_bytes / THROTTLE_UNIT_BYTES);
    db->unthrottled_bytes %= THROTTLE_UNIT_BYTES;
    mutex_unlock(&db->commit_lock);

    const int64_t pause_us = units == 0 ? 0 : units * atomic_load(&db->throttle_us);
    if (unlikely(pause_us > 0))
        thread_sleep(pause_us);
    /* A refusal tells what the batch read, which must not be what a crash could still undo. */
    if (unlikely(rc != WIDECOL_OK) && batch->schemas.size > 0 && db->durable) {
        struct error failure;
        if (commit_sync(db, *sequence, &failure) != WIDECOL_OK)
            return error_copy(err, &failure);
    }
    return rc;
}

int commit_run(struct database *db, struct batch *batch, struct error *err)
{
    uint64_t sequence;
    const int rc = commit(db, batch, &sequence, err);
    return rc != WIDECOL_OK || !db->durable ? rc : commit_sync(db, sequence, err);
}

static void notify_host(const struct database *db)
{
    if (db->config.commit_callback != NULL)
        db->config.commit_callback(db->config.commit_context);
}

int commit_submit(struct database *db, struct batch *batch, uint64_t *sequence, struct error *err)
{
    const int rc = commit(db, batch, sequence, err);
    if (rc != WIDECOL_OK)
        return rc;
    bool has_finished = !db->durable;
    if (db->durable) {
        mutex_lock(&db->sync_lock);
        has_finished = *sequence <= atomic_load(&db->synced_sequence);
        db->submitted_sequence = MAX(db->submitted_sequence, *sequence);
        condition_wake_all(&db->sync_wanted);
        mutex_unlock(&db->sync_lock);
    }
    if (has_finished)
        notify_host(db);
    return WIDECOL_OK;
}

static bool is_pending(struct database *db, uint64_t sequence)
{
    return atomic_load(&db->synced_sequence) < sequence && !atomic_load(&db->has_failed);
}

static int sync_result(struct database *db, uint64_t sequence, struct error *err)
{
    return atomic_load(&db->synced_sequence) >= sequence ? WIDECOL_OK : database_check(db, err);
}

int commit_sync(struct database *db, uint64_t sequence, struct error *err)
{
    mutex_lock(&db->sync_lock);
    while (db->is_syncing && is_pending(db, sequence))
        condition_wait(&db->synced, &db->sync_lock);
    const bool leads = is_pending(db, sequence);
    db->is_syncing |= leads;
    mutex_unlock(&db->sync_lock);
    if (!leads)
        return sync_result(db, sequence, err);

    const uint64_t reached = atomic_load(&db->applied_sequence);
    /* After a failed sync, one that succeeds would prove nothing. */
    if (log_sync(&db->log, err) != WIDECOL_OK) {
        database_fail(db, err);
        return database_check(db, err);
    }
    mutex_lock(&db->sync_lock);
    const bool had_submitted = db->submitted_sequence > atomic_load(&db->synced_sequence);
    atomic_store(&db->synced_sequence, reached);
    db->is_syncing = false;
    mutex_unlock(&db->sync_lock);
    condition_wake_all(&db->synced);
    if (had_submitted)
        notify_host(db);
    return WIDECOL_OK;
}

int commit_await(struct database *db, uint64_t sequence, int64_t timeout_ms, struct error *err)
{
    if (sequence > atomic_load(&db->applied_sequence))
        return error_set(err, WIDECOL_INVALID, "no commit has the ticket %llu",
                         (unsigned long long)sequence);
    if (!db->durable)
        return WIDECOL_OK;
    if (timeout_ms < 0)
        return commit_sync(db, sequence, err);

    struct env *env = db->env;
    const int64_t deadline_us = env->ops->steady_us(env) + MIN(timeout_ms, LONGEST_WAIT_MS) * 1000;
    mutex_lock(&db->sync_lock);
    for (int64_t left_us;
         is_pending(db, sequence) && (left_us = deadline_us - env->ops->steady_us(env)) > 0;)
        condition_wait_for(&db->synced, &db->sync_lock, left_us);
    mutex_unlock(&db->sync_lock);
    if (is_pending(db, sequence))
        return error_set(err, WIDECOL_PENDING, "the commit is not durable yet");
    return sync_result(db, sequence, err);
}

/* Checks a batch, and moves the time and the stamps past it. */
static int review_batch(struct database *db, struct input batch, uint64_t sequence,
                        struct error *err)
{
    int rc = WIDECOL_OK;
    for (struct mutation mutation; rc == WIDECOL_OK && mutation_take(&batch, &mutation);) {
        const struct origin origin = origin_load(mutation.body);
        timekeeper_resume(&db->time, MIN(origin.second, INT64_MAX / US_PER_S) * US_PER_S);
        if (!stamp_is_explicit(origin.stamp) && !(mutation.traits & MUTATION_RAISED)) {
            db->last_stamp = stamp_max(db->last_stamp, origin.stamp);
            timekeeper_resume(&db->time, origin.stamp.time_us);
        }
        arena_reset(&db->memtable->scratch);
        rc = choose_table(db, mutation.table_id, sequence, err);
        if (rc == WIDECOL_OK)
            rc = mutation_check(db->last_schema, &mutation, &db->memtable->scratch, err);
        else if (rc == WIDECOL_DONE)
            rc = WIDECOL_OK;
    }
    if (batch.failed)
        return error_set(err, WIDECOL_CORRUPT, "commit %llu in the log of %s is malformed",
                         (unsigned long long)sequence, db->env->path);
    return rc;
}

int commit_replay(struct database *db, uint64_t sequence, struct input batch, struct error *err)
{
    int rc = make_room(db, 2 * input_left(&batch), err);
    if (rc == WIDECOL_OK)
        rc = review_batch(db, batch, sequence, err);
    if (rc == WIDECOL_OK)
        rc = apply_batch(db, batch, sequence, err);
    return rc;
}
