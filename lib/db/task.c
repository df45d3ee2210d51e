#include "db/task.h"

#include "db/view.h"
#include "engine/rewrite.h"

/* The caller holds the commit lock. */
static struct stamp oldest_in_memory(const struct reading *reading)
{
    struct stamp oldest = STAMP_MAX;
    for (size_t i = 0; i < reading->part_count; i++)
        oldest = stamp_min(oldest, reading->parts[i]->oldest);
    return oldest;
}

struct purge task_purge(struct database *db, const struct view *view, const struct table *table)
{
    const struct reading reading = view_reading(view, table, 0);
    bool took_explicit = table->took_explicit;
    struct stamp below = STAMP_MAX;
    if (reading.part_count > 0) {
        mutex_lock(&db->commit_lock);
        below = oldest_in_memory(&reading);
        for (size_t i = 0; i < reading.part_count; i++)
            took_explicit |= reading.parts[i]->took_explicit;
        mutex_unlock(&db->commit_lock);
    }
    /* Only a write with its own timestamp could arrive later and be older than an expired cell. */
    const int64_t grace_s = table->schema->gc_grace_s;
    return (struct purge){timekeeper_now_s(&db->time), grace_s, took_explicit ? grace_s : 0, below,
                          STAMP_MIN};
}

/* Whether something that was written during the task may be shadowed by what it purged. Readers
 * have seen that as deleted, so it must not come back. */
static bool is_overtaken(struct database *db, const struct task *task, const struct table *present,
                         struct stamp newest_purged)
{
    struct view view = view_acquire(db);
    const struct reading reading = view_reading(&view, present, 0);
    struct stamp oldest = oldest_in_memory(&reading);
    view_release(&view);
    for (size_t i = 0; i < present->file_count; i++)
        if (table_file(task->table, present->files[i]->id.number, 0) == NULL)
            oldest = stamp_min(oldest, present->files[i]->summary.oldest);
    return !stamp_before(newest_purged, oldest);
}

static int replace_files(struct database *db, const struct task *task, const struct table *present,
                         const struct buffer *outputs, struct error *err)
{
    struct table *edited;
    const int rc = table_edit(present, task->inputs, task->index != NULL ? 0 : task->input_count,
                              BUFFER_ITEMS(outputs, struct sstable *),
                              BUFFER_COUNT(outputs, void *), &edited, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct catalog *catalog = catalog_copy(view_catalog_locked(db), 0, 0);
    if (catalog != NULL)
        catalog_put_table(catalog, edited);
    else
        table_release(edited);
    return view_install(db, catalog, NULL, err);
}

/* Takes over the outputs. Returns WIDECOL_PENDING if they purged too much, and are not used. */
static int install(struct database *db, const struct task *task, struct stamp newest_purged,
                   struct buffer *outputs, struct error *err)
{
    const uint32_t table_id = task->table->schema->id;
    const bool has_purged = newest_purged.time_us != INT64_MIN;
    if (has_purged)
        mutex_lock(&db->commit_lock);
    mutex_lock(&db->manifest_lock);
    const struct table *present = catalog_table(view_catalog_locked(db), table_id);
    int rc = WIDECOL_OK;
    if (present != NULL && present->since_sequence == task->table->since_sequence)
        rc = has_purged && is_overtaken(db, task, present, newest_purged)
                 ? WIDECOL_PENDING
                 : replace_files(db, task, present, outputs, err);
    if (has_purged)
        mutex_unlock(&db->commit_lock);
    view_settle_files(db, table_id, outputs);
    mutex_unlock(&db->manifest_lock);
    return rc;
}

static bool has_dead(const struct summary *summary, int64_t now_s)
{
    return summary->tombstones.weight > 0 || summary->expired.weight > 0 ||
           (summary->first_expiry_s != 0 && summary->first_expiry_s <= now_s);
}

static int merge(struct database *db, const struct task *task, const struct allowance *allowance,
                 bool may_purge, struct error *err)
{
    const struct table *table = task->table;
    bool inputs_have_dead = false;
    for (size_t i = 0; i < task->input_count; i++)
        inputs_have_dead |= has_dead(&task->inputs[i]->summary, task->purge.now_s);
    struct buffer outside = {0};
    for (size_t i = 0; inputs_have_dead && i < table->file_count; i++)
        if (!files_include(task->inputs, task->input_count, table->files[i]))
            buffer_put(&outside, &table->files[i], sizeof(void *));

    struct table draft = table_draft(table);
    draft.files = (struct sstable **)task->inputs;
    draft.file_count = task->input_count;
    draft.shard_unit = UINT64_MAX;
    struct table *inputs = NULL;
    int rc = outside.failed ? error_nomem(err) : table_make(&draft, &inputs, err);
    struct rewrite rewrite = {.env = db->env,
                              .inputs = {.table = inputs},
                              .shard_bits = table->shard_bits,
                              .next_file_number = &db->next_file_number,
                              .allowance = *allowance,
                              .purge = task->purge,
                              .outside = BUFFER_ITEMS(&outside, struct sstable *),
                              .outside_count = BUFFER_COUNT(&outside, void *),
                              .takes_all = task->takes_all && may_purge};
    if (!may_purge)
        rewrite.purge.below = STAMP_MIN;
    if (rc == WIDECOL_OK)
        rc = rewrite_run(&rewrite, err);
    table_release(inputs);
    buffer_free(&outside);
    return rc != WIDECOL_OK ? rc : install(db, task, rewrite.purge.newest, &rewrite.outputs, err);
}

int task_run(struct database *db, const struct task *task, const atomic_bool *stop,
             struct error *err)
{
    const struct allowance allowance = {database_work_bytes(db), stop};
    struct buffer outputs = {0};
    int rc = database_check(db, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (task->index != NULL) {
        rc = index_write(task->table->schema, task->index, task->inputs[0], &allowance, &outputs,
                         err);
        if (rc == WIDECOL_OK)
            return install(db, task, STAMP_MIN, &outputs, err);
        buffer_free(&outputs);
        return rc;
    }
    rc = task->drops ? install(db, task, task->inputs[0]->summary.newest, &outputs, err)
                     : merge(db, task, &allowance, true, err);
    return rc == WIDECOL_PENDING ? merge(db, task, &allowance, false, err) : rc;
}
