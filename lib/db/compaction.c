#include "db/compaction.h"

#include "db/flush.h"
#include "db/task.h"
#include "db/view.h"

/* A merge this small does not hold up a close for long. */
enum { CLOSING_MERGE_BYTES = 4 * 1024 * 1024 };

/* The search for the most urgent task. */
struct choice {
    struct task task; /* It has a reference to its table, if there is one. */
    enum job_kind kind;
    size_t shard_file_count;
    struct buffer facts;
};

static void choice_free(struct choice *choice)
{
    table_release(choice->task.table);
    buffer_free(&choice->facts);
}

static void choose(struct choice *choice, struct task task, enum job_kind kind, size_t file_count)
{
    table_release(choice->task.table);
    table_retain(task.table);
    choice->task = task;
    choice->kind = kind;
    choice->shard_file_count = file_count;
}

static bool find_missing_index(struct table *table, struct task *task)
{
    const struct schema *schema = table->schema;
    for (size_t i = 0; i < table->file_count; i++)
        for (uint32_t j = 0; table->files[i]->id.kind == FILE_TABLE && j < schema->index_count; j++)
            if (table_file(table, table->files[i]->id.number, schema->indexes[j].id) == NULL) {
                *task = (struct task){.table = table,
                                      .inputs = {table->files[i]},
                                      .input_count = 1,
                                      .index = &schema->indexes[j]};
                return true;
            }
    return false;
}

static void consider_shard(struct choice *choice, struct table *table, const struct shard *shard,
                           const struct situation *situation)
{
    struct file_facts *facts =
        (void *)buffer_reserve(&choice->facts, shard->file_count * sizeof *facts);
    if (facts == NULL)
        return;
    for (size_t i = 0; i < shard->file_count; i++) {
        struct sstable *file = shard->files[i];
        const struct run *rows = file->sections[SECTION_ROWS];
        facts[i] = (struct file_facts){&file->summary,
                                       file->mapping.size,
                                       rows == NULL ? 0 : rows->row_count,
                                       rows == NULL ? 0 : rows->partition_count,
                                       atomic_load(&file->detours),
                                       shard_of(table->shard_bits, file->first_token) !=
                                           shard_of(table->shard_bits, file->last_token),
                                       file};
    }
    const struct job job = policy_choose(facts, shard->file_count, situation);
    if (job.kind == JOB_NONE || job.kind < choice->kind ||
        (job.kind == choice->kind && shard->file_count <= choice->shard_file_count))
        return;
    struct task task = {.table = table,
                        .purge = situation->purge,
                        .drops = job.kind == JOB_DROP,
                        .takes_all = job.count == shard->file_count,
                        .input_count = job.count};
    for (size_t i = 0; i < job.count; i++)
        task.inputs[i] = facts[job.first + i].file;
    choose(choice, task, job.kind, shard->file_count);
}

/* Returns WIDECOL_DONE if there is no task. */
static int find_task(struct database *db, bool quiet, bool takes_stuck, struct choice *choice,
                     struct error *err)
{
    *choice = (struct choice){0};
    struct view view = view_acquire(db);
    for (size_t i = 0; i < view.catalog->table_count; i++) {
        struct table *table = view.catalog->tables[i];
        if (table->file_count == 0)
            continue;
        const struct situation situation = {task_purge(db, &view, table), table->bytes,
                                            table->schema->dropped_count, quiet};
        for (size_t j = 0; j < (size_t)1 << table->shard_bits; j++)
            if (takes_stuck || !shard_is_stuck(&table->shards[j]))
                consider_shard(choice, table, &table->shards[j], &situation);
        /* This resumes the building of an index after a crash. */
        struct task task;
        if (choice->kind == JOB_NONE && find_missing_index(table, &task) &&
            (takes_stuck || !atomic_load(&task.inputs[0]->is_stuck)))
            choose(choice, task, JOB_TIDY, 0);
    }
    view_release(&view);
    if (choice->facts.failed)
        return error_nomem(err);
    return choice->kind == JOB_NONE ? WIDECOL_DONE : WIDECOL_OK;
}

static int run_or_stick(struct database *db, const struct task *task, const atomic_bool *stop,
                        struct error *err)
{
    const int rc = task_run(db, task, stop, err);
    for (size_t i = 0; rc != WIDECOL_OK && rc != WIDECOL_CANCELLED && i < task->input_count; i++)
        atomic_store(&task->inputs[i]->is_stuck, true);
    return rc;
}

int compact_step(struct database *db, bool quiet, struct error *err)
{
    mutex_lock(&db->compaction_lock);
    struct choice choice;
    int rc = find_task(db, quiet, false, &choice, err);
    if (rc == WIDECOL_OK)
        rc = run_or_stick(db, &choice.task, &db->closing, err);
    choice_free(&choice);
    mutex_unlock(&db->compaction_lock);
    return rc;
}

void compact_retry(struct database *db)
{
    struct view view = view_acquire(db);
    for (size_t i = 0; i < view.catalog->table_count; i++)
        for (size_t j = 0; j < view.catalog->tables[i]->file_count; j++)
            atomic_store(&view.catalog->tables[i]->files[j]->is_stuck, false);
    view_release(&view);
}

int compact_check_due(struct database *db, struct error *err)
{
    struct choice choice;
    const int rc = find_task(db, true, true, &choice, err);
    choice_free(&choice);
    return rc;
}

static bool cannot_wait(const struct choice *choice)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < choice->task.input_count; i++)
        bytes += choice->task.inputs[i]->mapping.size;
    return choice->kind == JOB_DROP ||
           (choice->kind == JOB_TIER &&
            (bytes <= CLOSING_MERGE_BYTES || choice->shard_file_count >= POLICY_CROWDED_FILES));
}

void compact_before_close(struct database *db)
{
    for (bool goes_on = true; goes_on;) {
        struct choice choice;
        struct error err;
        goes_on = find_task(db, false, false, &choice, &err) == WIDECOL_OK && cannot_wait(&choice);
        if (goes_on && run_or_stick(db, &choice.task, NULL, &err) != WIDECOL_OK)
            database_log(db, WIDECOL_LOG_WARNING, "compacting: %s", err.message);
        choice_free(&choice);
    }
}

/* How far work on a table has got. */
struct progress {
    int64_t next_token;
    bool has_ended;
};

/* Finds the next task in a table, or returns false. */
typedef bool (*finder_fn)(struct table *table, struct progress *progress, struct task *task);

/* Runs tasks on a table until there are no more, or the table is gone. */
static int work_on(struct database *db, uint32_t table_id, finder_fn find, const atomic_bool *stop,
                   struct error *err)
{
    mutex_lock(&db->compaction_lock);
    struct progress progress = {INT64_MIN, false};
    int rc = WIDECOL_OK;
    while (rc == WIDECOL_OK) {
        struct view view = view_acquire(db);
        struct table *table = catalog_table(view.catalog, table_id);
        struct task task;
        if (table == NULL || !find(table, &progress, &task)) {
            view_release(&view);
            break;
        }
        task.purge = task_purge(db, &view, table);
        table_retain(table);
        view_release(&view);
        rc = task_run(db, &task, stop, err);
        table_release(table);
    }
    mutex_unlock(&db->compaction_lock);
    return rc;
}

static bool find_unindexed(struct table *table, struct progress *progress, struct task *task)
{
    (void)progress;
    return find_missing_index(table, task);
}

int compact_build_indexes(struct database *db, uint32_t table_id, const atomic_bool *stop,
                          struct error *err)
{
    return work_on(db, table_id, find_unindexed, stop, err);
}

/* Goes by token, since merging one shard can split a file that reaches into later ones. */
static bool find_unmerged(struct table *table, struct progress *progress, struct task *task)
{
    while (!progress->has_ended) {
        const struct shard *shard = table_shard(table, progress->next_token);
        *task = (struct task){.table = table,
                              .takes_all = shard->file_count <= POLICY_MAX_INPUTS,
                              .input_count = MIN(shard->file_count, POLICY_MAX_INPUTS)};
        if (task->takes_all) {
            const int64_t last_token = shard_last_token(table->shard_bits, progress->next_token);
            progress->has_ended = last_token == INT64_MAX;
            progress->next_token = last_token + !progress->has_ended;
        }
        if (task->input_count > 0) {
            memcpy(task->inputs, shard->files, task->input_count * sizeof(void *));
            return true;
        }
    }
    return false;
}

int compact_table(struct database *db, uint32_t table_id, const atomic_bool *stop,
                  struct error *err)
{
    return work_on(db, table_id, find_unmerged, stop, err);
}

int compact_all(struct database *db, struct error *err)
{
    int rc = flush_all(db, err);
    log_drop_spare(&db->log);
    for (uint32_t id = 0; rc == WIDECOL_OK;) {
        struct view view = view_acquire(db);
        const struct table *next = catalog_table_after(view.catalog, id);
        id = next == NULL ? 0 : next->schema->id;
        view_release(&view);
        if (id == 0)
            break;
        rc = compact_table(db, id, NULL, err);
    }
    return rc;
}
