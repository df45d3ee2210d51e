/* engine.h - what workloads ask of a storage engine. An engine ends the process on any error.
 * A store is an open database with one table. A session is one thread's way into it. */
#ifndef BENCH_ENGINE_H
#define BENCH_ENGINE_H

#include <stdbool.h>

#include "shape.h"

enum { MAX_ENGINES = 8 };

/* It outlives the store. */
struct store_config {
    const char *directory;
    const struct dataset *data;
    uint64_t memory_bytes;
    unsigned threads; /* The most sessions that will be open at once. */
    bool durable;     /* A commit survives power loss, and not just a kill of the process. */
};

struct engine {
    const char *name;
    const char *(*version)(void);

    /* The batch size for untimed loading, where it should be larger than the usual one. */
    size_t load_batch_rows;

    /* Makes the database and its table and indexes unless the directory has them already. */
    void *(*open)(const struct store_config *config);
    void (*close)(void *store);

    /* Waits until background work has ended by itself. NULL if there is no such work. */
    void (*settle)(void *store);

    /* Compacts by hand, with no session open. Only peers may. */
    void (*compact)(void *store);

    void *(*connect)(void *store);
    void (*disconnect)(void *session);

    /* Inserts or replaces whole rows, in one commit. Rows of an indexed table are always new. */
    void (*write)(void *session, const widecol_value *rows, size_t count);

    /* Adds each row's last value to its counter, which starts at 0, in one commit. */
    void (*add)(void *session, const widecol_value *rows, size_t count);

    /* Atomically replaces a row that is there, if its first column after the key is `expected`.
     * Returns whether it did. */
    bool (*swap)(void *session, const widecol_value *row, int64_t expected);

    /* Reads add all columns of the rows they find to the tally, in any order. */
    void (*get)(void *session, const widecol_value *key, struct tally *tally);
    void (*newest)(void *session, const widecol_value *key, size_t limit, struct tally *tally);
    void (*partition)(void *session, const widecol_value *key, struct tally *tally);
    void (*scan)(void *session, struct tally *tally);

    /* Reads the rows whose value in an index is from `low` to `high`, both included. */
    void (*lookup)(void *session, size_t index, uint32_t low, uint32_t high, struct tally *tally);
};

extern const struct engine engine_widecol;
extern const struct engine engine_rocksdb;
extern const struct engine engine_rocksdb_raw;
extern const struct engine engine_lmdb;
extern const struct engine engine_sqlite;

/* No database, but the least that a durable write can cost. It cannot read. */
extern const struct engine engine_floor;

/* Every engine that the tool knows, up to an entry without a name. */
struct engine_entry {
    const char *name;
    const struct engine *engine; /* NULL if it was left out of this build. */
};

extern const struct engine_entry engine_catalog[];

#endif
