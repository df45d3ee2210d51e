/* flush.h - moves memtables into table files. All tables flush together, so that one number in the
 * manifest says what the log is still needed for. */
#ifndef DB_FLUSH_H
#define DB_FLUSH_H

#include "db/database.h"

/* Starts a new memtable, unless the active one is empty. If the last is still sealed, it first
 * flushes that or waits for whoever does. The caller holds the commit lock. */
int flush_seal(struct database *db, struct error *err);

/* Flushes the sealed memtable, if there is one. */
int flush_sealed(struct database *db, struct error *err);

/* Flushes all that has been committed. */
int flush_all(struct database *db, struct error *err);

/* Whether the active memtable is worth flushing when writes pause. */
bool flush_is_due_when_quiet(struct database *db);

#endif
