/* database.h - one open database, which all of its connections and its workers share.
 *
 * Locks are taken in this order:
 *   compaction_lock  one compaction or index build at a time
 *   commit_lock      the log's end, the active memtable's writer, and the schema
 *   flush_lock       one flush at a time
 *   manifest_lock    one change of the catalog at a time
 *   pins_lock, then a pin
 *   view_lock, sync_lock and worker_lock, which are held briefly and never together
 *
 * The memory budget is shared out so: three quarters to memtables (active, being flushed, or kept
 * by readers), a sixteenth each to a flush and a compaction, and an eighth to a batch. */
#ifndef DB_DATABASE_H
#define DB_DATABASE_H

#include "db/timekeeper.h"
#include "engine/log_writer.h"
#include "engine/manifest.h"
#include "engine/reader.h"
#include "os/process.h"

struct config {
    size_t memory_bytes;
    int64_t sync_interval_ms;
    bool create;
    widecol_clock_fn clock;
    void *clock_context;
    widecol_log_fn logger;
    void *logger_context;
    widecol_commit_fn commit_callback;
    void *commit_context;
};

enum { ACTIVE, SEALED, MAX_MEMTABLES };

/* All that holds data at one moment. It has a reference to each. */
struct view {
    struct catalog *catalog;
    struct memtable *memtables[MAX_MEMTABLES]; /* The active one, and the sealed one or NULL. */
    uint64_t generation;
};

/* A cursor that has outlived fewer flushes may be a short read whose thread was put aside. */
enum { PASSING_READ_FLUSHES = 8 };

struct database {
    struct config config;
    struct env *env;
    bool durable; /* Whether a commit finishes only when it is synced. */
    struct process_mark opener;
    struct refs connections;
    struct memtable_memory memory;
    atomic_uint_least64_t next_file_number;
    atomic_bool closing;
    atomic_bool has_failed;
    atomic_int_least64_t throttle_us; /* How long writers pause, while compaction is far behind. */

    struct mutex view_lock;
    struct view view;
    atomic_uint_least64_t generation;        /* The view's, for readers to notice a change. */
    atomic_uint_least64_t schema_generation; /* Likewise, for writers. */

    /* Every commit writes from here on, so it is kept apart from what every read reads. */
    _Alignas(CACHE_LINE_BYTES) struct mutex commit_lock;
    struct memtable *memtable; /* The view's active one. */
    size_t memtable_limit;
    struct stamp last_stamp;
    struct memtable_part *last_part; /* Of the table that was written last, or NULL. */
    struct schema *last_schema;
    struct resolver *resolver;
    size_t unthrottled_bytes;
    atomic_uint_least64_t applied_sequence; /* Commits up to this one are in a memtable. */
    struct timekeeper time;
    struct log log;

    struct mutex sync_lock;
    struct condition synced;
    struct condition sync_wanted;
    atomic_uint_least64_t synced_sequence;
    uint64_t submitted_sequence; /* The last commit that nobody may be waiting to sync. */
    bool is_syncing;
    struct error failure; /* Why the database takes no more writes. */

    struct mutex flush_lock;
    struct mutex compaction_lock;

    struct mutex manifest_lock;
    struct manifest manifest; /* As last saved. */

    struct mutex pins_lock;
    struct pin *pins;
    uint64_t flushed_generations[PASSING_READ_FLUSHES]; /* The view's at the last flushes, latest
                                                           first. */

    struct mutex worker_lock;
    struct condition worker_wakes;
    uint64_t wake_count;

    uint64_t quiet_sequence; /* The last commit that the workers saw, and when they first did. */
    int64_t quiet_since_us;
    uint64_t worker_failure_count;
    struct error worker_failure;
    atomic_bool wants_retry; /* Whoever waits for the workers wants a fresh try at what failed. */
    uint32_t last_unfinished_view; /* At opening. */
    struct thread workers[3];
};

/* Takes over `env`, even if it fails. */
int database_open(struct env *env, const struct config *config, struct database **out,
                  struct error *err);

/* Frees the database whatever the result. */
int database_close(struct database *db, struct error *err);

void database_log(const struct database *db, int level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Stops all writing, because it is no longer known what the files hold. Reads go on. */
void database_fail(struct database *db, const struct error *cause);

/* Returns the failure that stopped writing, if there was one. */
int database_check(struct database *db, struct error *err);

static inline size_t database_batch_limit(const struct database *db)
{
    return MIN(db->config.memory_bytes / 8, 1024 * MIB);
}

static inline size_t database_work_bytes(const struct database *db)
{
    return db->config.memory_bytes / 16;
}

/* Readers see the commits up to this one. */
static inline uint64_t database_visible_sequence(struct database *db)
{
    return atomic_load(db->durable ? &db->synced_sequence : &db->applied_sequence);
}

#endif
