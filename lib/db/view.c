#include "db/view.h"

#include "db/pin.h"
#include "db/workers.h"
#include "engine/policy.h"

enum { THROTTLE_STEP_US = 500, THROTTLE_MAX_US = 100000 };

struct view view_retain(const struct view *view)
{
    catalog_retain(view->catalog);
    for (size_t i = 0; i < MAX_MEMTABLES; i++)
        memtable_retain(view->memtables[i]);
    return *view;
}

struct view view_acquire(struct database *db)
{
    mutex_lock(&db->view_lock);
    const struct view view = view_retain(&db->view);
    mutex_unlock(&db->view_lock);
    return view;
}

void view_release(struct view *view)
{
    catalog_release(view->catalog);
    for (size_t i = 0; i < MAX_MEMTABLES; i++)
        memtable_release(view->memtables[i]);
    *view = (struct view){0};
}

struct reading view_reading(const struct view *view, const struct table *table, uint64_t sequence)
{
    struct reading reading = {.table = table, .sequence = sequence};
    for (size_t i = 0; i < MAX_MEMTABLES && view->memtables[i] != NULL; i++) {
        reading.parts[reading.part_count] =
            memtable_find_part(view->memtables[i], table->schema->id, table->since_sequence);
        reading.part_count += reading.parts[reading.part_count] != NULL;
    }
    return reading;
}

void view_rotate(struct database *db, struct memtable *memtable)
{
    mutex_lock(&db->view_lock);
    db->view.memtables[SEALED] = db->view.memtables[ACTIVE];
    db->view.memtables[ACTIVE] = memtable;
    atomic_store(&db->generation, ++db->view.generation);
    mutex_unlock(&db->view_lock);
    db->memtable = memtable;
    db->last_part = NULL;
}

static void discard_unless_kept(struct database *db, const struct table *keeper,
                                struct sstable *const *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (keeper == NULL || table_file(keeper, files[i]->id.number, files[i]->id.part) == NULL)
            file_discard(db->env, files[i]->id);
}

void view_settle_files(struct database *db, uint32_t table_id, struct buffer *files)
{
    /* After a failure, the manifest that survives may be the one that names them. */
    if (!atomic_load(&db->has_failed))
        discard_unless_kept(db, catalog_table(db->view.catalog, table_id),
                            BUFFER_ITEMS(files, struct sstable *), BUFFER_COUNT(files, void *));
    files_release(files);
}

/* Slowing writers helps only where compaction can catch up. */
static void update_throttle(struct database *db, const struct catalog *catalog)
{
    size_t most_files = POLICY_CROWDED_FILES;
    for (size_t i = 0; i < catalog->table_count; i++)
        for (size_t j = 0; j < (size_t)1 << catalog->tables[i]->shard_bits; j++)
            if (!shard_is_stuck(&catalog->tables[i]->shards[j]))
                most_files = MAX(most_files, catalog->tables[i]->shards[j].file_count);
    const int64_t excess = (int64_t)most_files - POLICY_CROWDED_FILES;
    atomic_store(&db->throttle_us, MIN(excess * THROTTLE_STEP_US, THROTTLE_MAX_US));
}

static int save(struct database *db, const struct catalog *catalog, const struct memtable *flushed,
                struct error *err)
{
    struct manifest manifest = db->manifest;
    if (flushed != NULL) {
        manifest.flushed_sequence = flushed->last_sequence;
        manifest.last_stamp = flushed->last_stamp;
    }
    manifest.synced_sequence = atomic_load(&db->synced_sequence);
    manifest.next_file_number = atomic_load(&db->next_file_number);
    manifest.time_us = timekeeper_now_us(&db->time);
    bool in_doubt = false;
    int rc = database_check(db, err);
    if (rc == WIDECOL_OK)
        rc = manifest_save(db->env, &manifest, catalog, &in_doubt, err);
    if (rc == WIDECOL_OK)
        db->manifest = manifest;
    if (in_doubt)
        database_fail(db, err);
    return rc;
}

int view_install(struct database *db, struct catalog *catalog, struct memtable *flushed,
                 struct error *err)
{
    const int rc = catalog == NULL ? error_nomem(err) : save(db, catalog, flushed, err);
    if (rc != WIDECOL_OK) {
        catalog_release(catalog);
        return rc;
    }
    if (flushed != NULL) {
        log_retire(&db->log);
        memtable_retire(flushed);
    }
    mutex_lock(&db->view_lock);
    struct view old = {db->view.catalog, {flushed}, 0};
    db->view.catalog = catalog;
    if (flushed != NULL)
        db->view.memtables[SEALED] = NULL;
    atomic_store(&db->generation, ++db->view.generation);
    mutex_unlock(&db->view_lock);

    for (size_t i = 0; i < old.catalog->table_count; i++) {
        const struct table *table = old.catalog->tables[i];
        const struct table *successor = catalog_table(catalog, table->schema->id);
        if (successor != table)
            discard_unless_kept(db, successor, table->files, table->file_count);
    }
    view_release(&old);
    update_throttle(db, catalog);
    pins_sweep(db, false);
    workers_wake(db);
    return WIDECOL_OK;
}

int view_save_time(struct database *db, struct error *err)
{
    mutex_lock(&db->manifest_lock);
    const bool has_moved = timekeeper_now_us(&db->time) > db->manifest.time_us;
    const int rc = has_moved ? save(db, db->view.catalog, NULL, err) : WIDECOL_OK;
    mutex_unlock(&db->manifest_lock);
    return rc;
}
