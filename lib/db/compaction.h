/* compaction.h - runs what the policy chooses, and builds the index files that are missing. */
#ifndef DB_COMPACTION_H
#define DB_COMPACTION_H

#include "db/database.h"

/* Does the most urgent job, or returns WIDECOL_DONE if there is none. It passes over the table
 * *avoided_id, and after a failure sets that to the table that failed. */
int compact_step(struct database *db, bool quiet, uint32_t *avoided_id, struct error *err);

/* Returns WIDECOL_DONE if no job would be due even when writes pause. */
int compact_check_due(struct database *db, struct error *err);

/* Merges all files of each shard of each table. */
int compact_all(struct database *db, struct error *err);

/* Does what cannot wait, for programs that never stay open long enough for the worker. */
int compact_before_close(struct database *db, struct error *err);

/* Builds all index files that a table lacks. */
int compact_build_indexes(struct database *db, uint32_t table_id, struct error *err);

#endif
