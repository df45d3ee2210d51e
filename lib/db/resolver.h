/* resolver.h - the part of a commit that reads: it checks conditions, turns edits into mutations,
 * places new cells, and makes writes carry the cells that views need. It runs under the commit lock
 * and sees all earlier commits, synced or not, so such a commit is serializable. */
#ifndef DB_RESOLVER_H
#define DB_RESOLVER_H

#include "db/stamper.h"
#include "model/batch.h"

/* Sets *record to the batch's log record with its mutations stamped. That lasts until the next
 * call. */
int resolve(struct database *db, uint64_t sequence, struct batch *batch, struct buffer **record,
            struct error *err);

void resolver_free(struct resolver *resolver);

#endif
