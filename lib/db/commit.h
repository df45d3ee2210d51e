/* commit.h - the write path. Under the commit lock a batch gets its sequence number and stamps, is
 * appended to the log and goes into the memtable. Then, without the lock, it waits for a sync that
 * one of the waiting threads does for all. Log order is the order in which readers see commits. */
#ifndef DB_COMMIT_H
#define DB_COMMIT_H

#include "db/database.h"
#include "model/batch.h"

/* Empties a batch, and leaves room in it for the log record's header. */
void commit_prepare(const struct database *db, struct batch *batch);

/* Commits a batch, and waits until it has finished. */
int commit_run(struct database *db, struct batch *batch, struct error *err);

/* Commits a batch, and leaves the sync to a worker. */
int commit_submit(struct database *db, struct batch *batch, uint64_t *sequence, struct error *err);

/* Returns WIDECOL_PENDING if the commit has not finished within the time, which may be negative. */
int commit_await(struct database *db, uint64_t sequence, int64_t timeout_ms, struct error *err);

/* Makes the commits up to `sequence` durable, whichever way the database syncs. */
int commit_sync(struct database *db, uint64_t sequence, struct error *err);

/* Puts a batch from the log into the memtable again. The caller has the database to itself. */
int commit_replay(struct database *db, uint64_t sequence, struct input batch, struct error *err);

#endif
