/* task.h - one change to a table's files: a merge, a drop or a new index file.
 * The caller holds the compaction lock, so nothing else removes files but a drop or a truncation.
 */
#ifndef DB_TASK_H
#define DB_TASK_H

#include "db/database.h"
#include "engine/policy.h"

struct task {
    struct table *table; /* As it was when the task was chosen. */
    struct purge purge;  /* What its memtables then allowed. */
    bool drops;
    bool takes_all;
    struct sstable *inputs[POLICY_MAX_INPUTS];
    size_t input_count;
    const struct index *index; /* If set, the task is to index the one input. */
};

/* What may be purged from one of the view's tables, as far as its memtables are concerned. */
struct purge task_purge(struct database *db, const struct view *view, const struct table *table);

/* `stop` may be NULL. */
int task_run(struct database *db, const struct task *task, const atomic_bool *stop,
             struct error *err);

#endif
