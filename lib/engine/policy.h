/* policy.h - decides what to compact in one shard. A pure function of the files' summaries.
 *
 * While writes go on, files of like size are merged eight at a time, which rewrites each row
 * rarely. The whole shard is merged when that pays for itself: reads have wasted as much work as it
 * costs, much of it is dead, or the database has fallen quiet. */
#ifndef ENGINE_POLICY_H
#define ENGINE_POLICY_H

#include "engine/summary.h"

enum {
    POLICY_MAX_INPUTS = 32,
    POLICY_CROWDED_FILES = 24 /* Past this many in a shard, writers are slowed. */
};

struct file_facts {
    const struct summary *summary;
    uint64_t bytes;
    uint64_t row_count;
    uint64_t partition_count;
    uint64_t detours;
    bool
        leaves_shard; /* Whether it reaches into others, where it may shadow files not seen here. */
    void *file;       /* The caller's own. */
};

struct situation {
    struct purge purge;   /* Its `below` is the oldest stamp in the memtables. */
    uint64_t table_bytes; /* Of all shards. */
    uint32_t dropped_columns;
    bool quiet; /* Whether writes have paused. */
};

/* In order of urgency. */
enum job_kind { JOB_NONE, JOB_TIDY, JOB_TIER, JOB_DROP };

struct job {
    enum job_kind kind; /* The file of a JOB_DROP holds nothing that is needed, and goes unread. */
    size_t first;
    size_t count;
};

/* Sorts the files by size, and chooses some that are then next to each other. */
struct job policy_choose(struct file_facts *files, size_t count, const struct situation *situation);

#endif
