/* database.c - opening, closing and failing. */
#include "db/database.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "db/commit.h"
#include "db/compaction.h"
#include "db/flush.h"
#include "db/recovery.h"
#include "db/resolver.h"
#include "db/view.h"
#include "db/workers.h"

void database_log(const struct database *db, int level, const char *format, ...)
{
    if (db->config.logger == NULL)
        return;
    char message[2 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    db->config.logger(db->config.logger_context, level, message);
}

void database_fail(struct database *db, const struct error *cause)
{
    mutex_lock(&db->sync_lock);
    const bool is_first = !atomic_load(&db->has_failed);
    if (is_first) {
        db->failure = *cause;
        error_prefix(&db->failure, "the database takes no more writes until it is reopened");
        atomic_store(&db->has_failed, true);
    }
    condition_wake_all(&db->synced);
    mutex_unlock(&db->sync_lock);
    if (!is_first)
        return;
    database_log(db, WIDECOL_LOG_ERROR, "%s", db->failure.message);
    if (db->config.commit_callback != NULL)
        db->config.commit_callback(db->config.commit_context);
}

int database_check(struct database *db, struct error *err)
{
    return unlikely(atomic_load(&db->has_failed)) ? error_copy(err, &db->failure) : WIDECOL_OK;
}

static void for_each_lock(struct database *db, void (*on_mutex)(struct mutex *),
                          void (*on_condition)(struct condition *))
{
    struct mutex *mutexes[] = {&db->view_lock,       &db->commit_lock,   &db->sync_lock,
                               &db->flush_lock,      &db->manifest_lock, &db->pins_lock,
                               &db->compaction_lock, &db->worker_lock};
    struct condition *conditions[] = {&db->synced, &db->sync_wanted, &db->worker_wakes};
    for (size_t i = 0; i < COUNT_OF(mutexes); i++)
        on_mutex(mutexes[i]);
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        on_condition(conditions[i]);
}

static void destroy(struct database *db)
{
    view_release(&db->view);
    resolver_free(db->resolver);
    log_destroy(&db->log);
    process_mark_destroy(&db->opener);
    timekeeper_destroy(&db->time);
    chunk_pool_destroy(&db->memory.pool);
    for_each_lock(db, mutex_destroy, condition_destroy);
    db->env->ops->close(db->env);
    free(db);
}

int database_open(struct env *env, const struct config *config, struct database **out,
                  struct error *err)
{
    *out = NULL;
    struct database *db = aligned_alloc(_Alignof(struct database), sizeof *db);
    if (db == NULL) {
        env->ops->close(env);
        return error_nomem(err);
    }
    memset(db, 0, sizeof *db);
    db->config = *config;
    db->env = env;

    process_mark_init(&db->opener);
    refs_init(&db->connections);
    for_each_lock(db, mutex_init, condition_init);
    const size_t chunk_bytes = MIN((size_t)1 << bit_width(config->memory_bytes / 128), 2 * MIB);
    chunk_pool_init(&db->memory.pool, chunk_bytes, config->memory_bytes / 2 + 4 * chunk_bytes);
    timekeeper_init(&db->time, env, config->clock, config->clock_context);
    const bool durable = env->persistent && config->sync_interval_ms == 0;
    log_init(&db->log, env, durable);

    /* Until it is durable, a flush does not count the log as synced, which a replayed one is not.
     */
    int rc = recover(db, err);
    db->durable = durable;
    if (rc == WIDECOL_OK)
        rc = workers_start(db, err);
    if (rc != WIDECOL_OK) {
        workers_stop(db);
        destroy(db);
        return rc;
    }
    *out = db;
    return WIDECOL_OK;
}

/* With all in table files the next open is instant. If that fails, the log still has it all. */
static int leave_tidy(struct database *db, struct error *err)
{
    if (flush_all(db, err) != WIDECOL_OK) {
        database_log(db, WIDECOL_LOG_WARNING, "closing without a flush: %s", err->message);
        return commit_sync(db, atomic_load(&db->applied_sequence), err);
    }
    struct error ignored;
    compact_before_close(db);
    (void)view_save_time(db, &ignored);
    return WIDECOL_OK;
}

int database_close(struct database *db, struct error *err)
{
    workers_stop(db);
    const int rc = db->env->persistent ? leave_tidy(db, err) : WIDECOL_OK;
    if (rc != WIDECOL_OK)
        database_log(db, WIDECOL_LOG_ERROR, "closing: %s", err->message);
    destroy(db);
    return rc;
}
