/* recovery.h - brings a directory to the state of a clean close, whatever happened to it. */
#ifndef DB_RECOVERY_H
#define DB_RECOVERY_H

#include "db/database.h"

/* Loads or creates the manifest, replays the log into table files, and removes what is left over.
 * If a file is damaged, nothing that holds data is removed. */
int recover(struct database *db, struct error *err);

#endif
