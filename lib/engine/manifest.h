/* manifest.h - the one file that says what the database is: its schema, and which files hold it.
 * It is small, so each change writes it whole under another name and renames it into place. */
#ifndef ENGINE_MANIFEST_H
#define ENGINE_MANIFEST_H

#include "engine/catalog.h"

/* What the manifest holds beside the catalog. */
struct manifest {
    uint64_t log_salt;         /* Keeps another database's log from passing as this one's. */
    uint64_t flushed_sequence; /* Commits up to this one are in table files. */
    uint64_t synced_sequence;  /* And those up to this one are in the log, if not there. */
    uint64_t next_file_number;
    uint32_t next_id;        /* For tables and indexes. */
    int64_t time_us;         /* Database time. */
    struct stamp last_stamp; /* The latest automatic one. */
};

/* Makes the catalog and the names of its files durable. Sets *in_doubt if it fails at a point where
 * either the old manifest or the new one may be the one that survives. */
int manifest_save(struct env *env, const struct manifest *manifest, const struct catalog *catalog,
                  bool *in_doubt, struct error *err);

/* Opens all files. Fails with WIDECOL_NOT_FOUND only if there is no manifest. */
int manifest_load(struct env *env, uint64_t shard_unit, struct manifest *manifest,
                  struct catalog **catalog, struct error *err);

#endif
