#include "db/flush.h"

#include "db/commit.h"
#include "db/pin.h"
#include "db/view.h"
#include "db/workers.h"
#include "engine/rewrite.h"

enum { QUIET_FLUSH_BYTES = 1024 * 1024 };

/* What one table's part of the memtable became. */
struct flushed {
    const struct memtable_part *part;
    struct buffer files;
};

/* Returns the part's table, unless it has been dropped or truncated since. */
static struct table *table_of(const struct catalog *catalog, const struct memtable_part *part)
{
    struct table *table = catalog_table(catalog, part->table_id);
    return table != NULL && table->since_sequence == part->since_sequence ? table : NULL;
}

static int write_part(struct database *db, const struct table *table, struct memtable_part *part,
                      struct buffer *files, struct error *err)
{
    struct table draft = table_draft(table);
    draft.file_count = 0;
    struct table *no_files;
    int rc = table_make(&draft, &no_files, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct rewrite rewrite = {
        .env = db->env,
        .inputs = {no_files, {part}, 1, UINT64_MAX},
        .shard_bits = table->shard_bits,
        .next_file_number = &db->next_file_number,
        .allowance = {database_work_bytes(db), db->env->persistent ? NULL : &db->closing},
        .purge = {.now_s = timekeeper_now_s(&db->time), .below = STAMP_MIN}};
    rc = rewrite_run(&rewrite, err);
    *files = rewrite.outputs;
    table_release(no_files);
    return rc;
}

static int install(struct database *db, struct memtable *memtable, const struct flushed *results,
                   size_t count, struct error *err)
{
    struct catalog *catalog = catalog_copy(view_catalog_locked(db), 0, 0);
    for (size_t i = 0; catalog != NULL && i < count; i++) {
        const struct table *table = table_of(catalog, results[i].part);
        if (table == NULL)
            continue;
        struct table *edited;
        const int rc = table_edit(table, NULL, 0, BUFFER_ITEMS(&results[i].files, struct sstable *),
                                  BUFFER_COUNT(&results[i].files, void *), &edited, err);
        if (rc != WIDECOL_OK) {
            catalog_release(catalog);
            return rc;
        }
        edited->took_explicit |= results[i].part->took_explicit;
        catalog_put_table(catalog, edited);
    }
    return view_install(db, catalog, memtable, err);
}

static int flush_memtable(struct database *db, const struct view *view, struct error *err)
{
    struct memtable *memtable = view->memtables[SEALED];
    /* Readers see all that is in a file, so it must hold nothing that they may not see yet. */
    int rc = db->durable ? commit_sync(db, memtable->last_sequence, err) : database_check(db, err);
    struct buffer results = {0};
    for (struct memtable_part *part = memtable->parts; rc == WIDECOL_OK && part != NULL;
         part = part->next) {
        const struct table *table = table_of(view->catalog, part);
        if (table == NULL)
            continue;
        struct flushed *result = buffer_extend(&results, sizeof *result);
        if (result != NULL)
            *result = (struct flushed){.part = part};
        rc = result == NULL ? error_nomem(err) : write_part(db, table, part, &result->files, err);
    }

    struct flushed *items = BUFFER_ITEMS(&results, struct flushed);
    const size_t count = BUFFER_COUNT(&results, struct flushed);
    mutex_lock(&db->manifest_lock);
    if (rc == WIDECOL_OK)
        rc = install(db, memtable, items, count, err);
    for (size_t i = 0; i < count; i++)
        view_settle_files(db, items[i].part->table_id, &items[i].files);
    mutex_unlock(&db->manifest_lock);
    buffer_free(&results);
    return rc;
}

int flush_sealed(struct database *db, struct error *err)
{
    mutex_lock(&db->flush_lock);
    struct view view = view_acquire(db);
    const bool has_work = view.memtables[SEALED] != NULL;
    const int rc = has_work ? flush_memtable(db, &view, err) : WIDECOL_OK;
    view_release(&view);
    /* Only now is the memtable's memory held by readers alone. */
    if (has_work)
        pins_sweep(db, true);
    mutex_unlock(&db->flush_lock);
    return rc;
}

int flush_seal(struct database *db, struct error *err)
{
    if (db->memtable->last_sequence == 0)
        return WIDECOL_OK;
    const int rc = flush_sealed(db, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct memtable *memtable = memtable_new(&db->memory);
    if (memtable == NULL)
        return error_nomem(err);
    db->memtable->last_stamp = db->last_stamp;
    log_seal(&db->log);
    view_rotate(db, memtable);

    /* Two memtables share what readers of older ones have left. */
    const size_t budget = db->config.memory_bytes;
    const size_t retired_bytes = MIN(atomic_load(&db->memory.retired_bytes), budget / 2);
    db->memtable_limit = MIN(budget / 4, (budget / 4 * 3 - retired_bytes) / 2);
    workers_wake(db);
    return WIDECOL_OK;
}

int flush_all(struct database *db, struct error *err)
{
    /* Writers need not wait while the memtable that is already sealed goes out. */
    int rc = flush_sealed(db, err);
    if (rc != WIDECOL_OK)
        return rc;
    mutex_lock(&db->commit_lock);
    rc = flush_seal(db, err);
    mutex_unlock(&db->commit_lock);
    return rc != WIDECOL_OK ? rc : flush_sealed(db, err);
}

bool flush_is_due_when_quiet(struct database *db)
{
    mutex_lock(&db->commit_lock);
    struct view view = view_acquire(db);
    const struct memtable *memtable = db->memtable;
    /* Deletes and drops free no space until they are flushed. */
    bool is_due = memtable->deletes_rows || memtable_bytes(memtable) >= QUIET_FLUSH_BYTES;
    for (const struct memtable_part *part = memtable->parts; part != NULL; part = part->next)
        is_due |= table_of(view.catalog, part) == NULL;
    is_due &= memtable->last_sequence != 0;
    mutex_unlock(&db->commit_lock);
    view_release(&view);
    return is_due;
}
