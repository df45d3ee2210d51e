/* compaction.h - runs what the policy chooses, and builds the index files that are missing. */
#ifndef DB_COMPACTION_H
#define DB_COMPACTION_H

#include "db/database.h"

/* Does the most urgent job, or returns WIDECOL_DONE if there is none. After a failure the job's
 * shard is stuck, and is passed over so that it holds up no other. */
int compact_step(struct database *db, bool quiet, struct error *err);

/* Lets stuck shards be tried again. */
void compact_retry(struct database *db);

/* Returns WIDECOL_DONE if no job would be due even when writes pause. */
int compact_check_due(struct database *db, struct error *err);

/* Merges all files of each shard of each table. */
int compact_all(struct database *db, struct error *err);

/* Does what cannot wait, for programs that never stay open long enough for the worker. */
void compact_before_close(struct database *db);

/* Merges all files of each of a table's shards, or builds all index files that it lacks. `stop` may
 * be NULL. */
int compact_table(struct database *db, uint32_t table_id, const atomic_bool *stop,
                  struct error *err);
int compact_build_indexes(struct database *db, uint32_t table_id, const atomic_bool *stop,
                          struct error *err);

#endif
