/* workers.h - the three background threads: one syncs the log, one flushes and one compacts.
 * They only decide when. Each calls a function that any other thread may call too. */
#ifndef DB_WORKERS_H
#define DB_WORKERS_H

#include "db/database.h"

int workers_start(struct database *db, struct error *err);

/* Abandons a compaction that is under way. Accepts workers that never started. */
void workers_stop(struct database *db);

/* Tells the workers that there may be something to do. */
void workers_wake(struct database *db);

/* Waits until they have nothing left to do, or fail. */
int workers_settle(struct database *db, struct error *err);

#endif
