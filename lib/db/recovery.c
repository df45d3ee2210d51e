#include "db/recovery.h"

#include <stdlib.h>

#include "db/commit.h"
#include "db/flush.h"
#include "db/view.h"
#include "engine/log_reader.h"

static int note_file(void *context, const char *name, struct error *err)
{
    struct buffer *ids = context;
    const struct file_id id = file_id_of(name);
    if (id.kind != FILE_FOREIGN)
        buffer_put(ids, &id, sizeof id);
    return ids->failed ? error_nomem(err) : WIDECOL_OK;
}

static int create(struct database *db, bool has_files, struct error *err)
{
    if (has_files)
        return error_set(err, WIDECOL_CORRUPT, "%s/" MANIFEST_NAME " is missing", db->env->path);
    if (!db->config.create && db->env->persistent)
        return error_set(err, WIDECOL_NOT_FOUND, "there is no database in %s", db->env->path);
    const struct env_ops *ops = db->env->ops;
    const int64_t moment[] = {ops->wall_us(db->env), ops->steady_us(db->env)};
    db->manifest = (struct manifest){
        .log_salt = hash_bytes(moment, sizeof moment), .next_file_number = 1, .next_id = 1};
    db->view.catalog = catalog_copy(NULL, 0, 0);
    if (db->view.catalog == NULL)
        return error_nomem(err);
    bool in_doubt;
    return manifest_save(db->env, &db->manifest, db->view.catalog, &in_doubt, err);
}

static int load(struct database *db, bool has_files, struct error *err)
{
    int rc = manifest_load(db->env, db->config.memory_bytes, &db->manifest, &db->view.catalog, err);
    if (rc == WIDECOL_NOT_FOUND)
        rc = create(db, has_files, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct manifest *manifest = &db->manifest;
    timekeeper_resume(&db->time, manifest->time_us);
    db->last_stamp = manifest->last_stamp;
    db->log.salt = manifest->log_salt;
    atomic_store(&db->next_file_number, manifest->next_file_number);
    atomic_store(&db->applied_sequence, manifest->flushed_sequence);
    atomic_store(&db->synced_sequence, MAX(manifest->synced_sequence, manifest->flushed_sequence));

    struct memtable *memtable = memtable_new(&db->memory);
    if (memtable == NULL)
        return error_nomem(err);
    view_rotate(db, memtable);
    db->memtable_limit = db->config.memory_bytes / 4;
    return WIDECOL_OK;
}

static int apply(void *db, uint64_t sequence, struct input batch, struct error *err)
{
    return commit_replay(db, sequence, batch, err);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int replay_log(struct database *db, const struct file_id *ids, size_t count,
                      struct error *err)
{
    struct buffer segments = {0};
    for (size_t i = 0; i < count; i++)
        if (ids[i].kind == FILE_LOG)
            buffer_put_u64(&segments, ids[i].number);
    const size_t segment_count = BUFFER_COUNT(&segments, uint64_t);
    if (segment_count > 1)
        qsort(segments.data, segment_count, sizeof(uint64_t), compare_numbers);

    const uint64_t first = db->manifest.flushed_sequence + 1;
    const uint64_t promised = db->manifest.synced_sequence;
    struct replay replay = {db->env, db->manifest.log_salt, first, apply, db, false};
    const int rc = segments.failed
                       ? error_nomem(err)
                       : log_replay(&replay, BUFFER_ITEMS(&segments, uint64_t), segment_count, err);
    buffer_free(&segments);
    if (rc != WIDECOL_OK)
        return rc;
    if (replay.next_sequence <= promised)
        return error_set(err, WIDECOL_CORRUPT,
                         "a .log file in %s is damaged or missing: commit %llu was synced, but is "
                         "not there",
                         db->env->path, (unsigned long long)replay.next_sequence);
    if (replay.next_sequence > first)
        database_log(db, WIDECOL_LOG_INFO, "recovered %llu commits from the log",
                     (unsigned long long)(replay.next_sequence - first));
    return WIDECOL_OK;
}

static bool is_in_use(const struct catalog *catalog, struct file_id id)
{
    for (size_t i = 0; id.kind != FILE_LOG && id.kind != FILE_SCRATCH && i < catalog->table_count;
         i++)
        if (table_file(catalog->tables[i], id.number, id.part) != NULL)
            return true;
    return false;
}

/* Removes the log's segments, or the other files that are not in use. Segments must be gone for
 * good, since new commits may take the numbers of their torn tail. */
static int sweep(struct database *db, const struct file_id *ids, size_t count, bool takes_log,
                 struct error *err)
{
    struct env *env = db->env;
    bool has_removed = false;
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < count; i++) {
        if ((ids[i].kind == FILE_LOG) != takes_log || is_in_use(db->view.catalog, ids[i]))
            continue;
        /* The manifest that lets them go may itself not be durable yet. */
        if (!has_removed)
            rc = env->ops->sync_names(env, err);
        has_removed = true;
        if (rc == WIDECOL_OK)
            rc = env->ops->remove(env, file_name_of(ids[i]).text, err);
        if (rc == WIDECOL_NOT_FOUND)
            rc = WIDECOL_OK;
    }
    return rc == WIDECOL_OK && has_removed ? env->ops->sync_names(env, err) : rc;
}

int recover(struct database *db, struct error *err)
{
    struct buffer files = {0};
    int rc = db->env->ops->list(db->env, note_file, &files, err);
    const struct file_id *ids = BUFFER_ITEMS(&files, struct file_id);
    const size_t count = BUFFER_COUNT(&files, struct file_id);
    if (rc == WIDECOL_OK)
        rc = load(db, count > 0, err);
    /* What a crash left half written may be what fills the disk. */
    if (rc == WIDECOL_OK)
        rc = sweep(db, ids, count, false, err);
    if (rc == WIDECOL_OK)
        rc = replay_log(db, ids, count, err);
    if (rc == WIDECOL_OK)
        rc = flush_all(db, err);
    if (rc == WIDECOL_OK) {
        atomic_store(&db->synced_sequence, atomic_load(&db->applied_sequence));
        rc = sweep(db, ids, count, true, err);
    }
    buffer_free(&files);
    return rc;
}
