#include "engine/policy.h"

#include <stdlib.h>

enum {
    FAN_IN = 8,
    TIER_SPREAD = 3,              /* Files within this factor of each other are of like size. */
    SMALL_FILE_BYTES = 64 * 1024, /* And so are all below this. */
    MAX_SPACE_FACTOR = 4,         /* Of the largest file, since all the rest could be overwrites. */
    QUIET_SHARE = 8,
    ROWS_PER_DETOUR = 2, /* Rewriting so many rows costs what a read pays for one more file. */
    MERGE_COST_ROWS = 20000,
    CELLS_PER_ROW = 8,
    /* Rewrites that only reclaim space use no more than this, on average. */
    RECLAIM_BYTES_PER_S = 16 * 1024 * 1024,
    /* Dead data that the estimates miss, or that is too little to count, waits this long. */
    MAX_DEAD_AGE_S = 24 * 60 * 60
};

static const double QUIET_DEAD_SHARE = 0.2;
static const double BUSY_DEAD_SHARE = 0.5;

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(((const struct file_facts *)a)->bytes, ((const struct file_facts *)b)->bytes);
}

static bool can_drop(const struct file_facts *files, size_t count, size_t index,
                     const struct purge *purge)
{
    const struct summary *summary = files[index].summary;
    if (files[index].leaves_shard || summary->live_until_s > purge->now_s ||
        MAX(summary->live_until_s, summary->expired.last_s) >
            purge->now_s - purge->expired_grace_s ||
        (summary->tombstones.weight > 0 &&
         summary->tombstones.last_s > purge->now_s - purge->tombstone_grace_s))
        return false;
    struct stamp below = purge->below;
    for (size_t i = 0; i < count; i++)
        if (files[i].summary->live_until_s > purge->now_s)
            below = stamp_min(below, files[i].summary->oldest);
    return stamp_before(summary->newest, below);
}

/* Returns how many of the smallest files to merge, or 0. */
static size_t choose_tier(const struct file_facts *files, size_t count, uint64_t total_bytes)
{
    if (count >= FAN_IN && total_bytes >= MAX_SPACE_FACTOR * files[count - 1].bytes)
        return count;
    for (size_t first = 0, end = 0; first < count; first++) {
        while (end < count &&
               files[end].bytes <= MAX(TIER_SPREAD * files[first].bytes, SMALL_FILE_BYTES))
            end++;
        if (end - first >= FAN_IN)
            return end;
    }
    return count >= POLICY_CROWDED_FILES ? FAN_IN : 0;
}

/* The weight whose grace began by `second`, if they are spread evenly in time. */
static double weight_by(const struct dead_cells *dead, int64_t second)
{
    if (dead->weight == 0 || second < dead->first_s)
        return 0;
    if (second >= dead->last_s)
        return (double)dead->weight;
    return (double)dead->weight * (double)(second - dead->first_s + 1) /
           (double)(dead->last_s - dead->first_s + 1);
}

static double purgeable_weight(const struct summary *summary, const struct purge *purge,
                               int64_t second)
{
    return weight_by(&summary->tombstones, second - purge->tombstone_grace_s) +
           weight_by(&summary->expired, second - purge->expired_grace_s);
}

/* What merging the whole shard would free. */
struct waste {
    double share;
    bool any;
    bool has_spans; /* Whether ranges, partitions or columns have gone, whose size is unknown. */
};

static struct waste estimate_waste(const struct file_facts *files, size_t count,
                                   const struct situation *situation)
{
    const struct purge *purge = &situation->purge;
    struct waste waste = {0};
    double weight = 1;
    double dead_weight = 0;
    double rows = 1;
    double partitions = 1;
    double deleted_rows = 0;
    double deleted_spans = 0;
    for (size_t i = 0; i < count; i++) {
        const struct summary *summary = files[i].summary;
        weight += (double)summary->weight;
        rows += (double)(files[i].row_count - MIN(summary->deleted_rows, files[i].row_count));
        partitions = MAX(partitions, (double)files[i].partition_count);
        for (size_t j = 0; j < EXPIRY_BUCKETS; j++)
            if (summary->expiring[j].last_s <= purge->now_s)
                dead_weight += (double)summary->expiring[j].weight;
        const double purgeable = purgeable_weight(summary, purge, purge->now_s);
        /* What the last full merge had to keep, the next one may have to keep too. */
        dead_weight += purgeable;
        if (summary->purged)
            dead_weight -= purgeable_weight(summary, purge, summary->written_s);
        if (!summary->purged && count > 1) {
            deleted_rows +=
                (double)summary->deleted_rows + (double)summary->deleted_cells / CELLS_PER_ROW;
            deleted_spans += (double)summary->deleted_spans;
        }
        waste.has_spans |= summary->dropped_columns != situation->dropped_columns;
        waste.any |= count > 1 || waste.has_spans || purgeable > 0 ||
                     (summary->first_expiry_s != 0 && summary->first_expiry_s <= purge->now_s);
    }
    waste.share = dead_weight / weight + deleted_rows / rows + deleted_spans / partitions;
    waste.has_spans |= deleted_spans > 0;
    return waste;
}

static bool merging_all_pays(const struct file_facts *files, size_t count, uint64_t total_bytes,
                             const struct situation *situation)
{
    const struct file_facts *largest = &files[count - 1];
    uint64_t rows = MERGE_COST_ROWS;
    uint64_t detours = 0;
    for (size_t i = 0; i < count; i++) {
        rows += files[i].row_count;
        detours += files[i].detours;
    }
    if (count > 1 && detours >= rows / ROWS_PER_DETOUR)
        return true;
    if (count > 1 && situation->quiet &&
        total_bytes - largest->bytes >= largest->bytes / QUIET_SHARE)
        return true;

    const int64_t age_s = situation->purge.now_s - largest->summary->written_s;
    if (age_s < (int64_t)(situation->table_bytes / RECLAIM_BYTES_PER_S))
        return false;
    const struct waste waste = estimate_waste(files, count, situation);
    if (situation->quiet && (waste.share >= QUIET_DEAD_SHARE || waste.has_spans))
        return true;
    return waste.share >= BUSY_DEAD_SHARE || (waste.any && age_s >= MAX_DEAD_AGE_S);
}

struct job policy_choose(struct file_facts *files, size_t count, const struct situation *situation)
{
    if (count == 0)
        return (struct job){JOB_NONE, 0, 0};
    qsort(files, count, sizeof *files, compare_sizes);
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (can_drop(files, count, i, &situation->purge))
            return (struct job){JOB_DROP, i, 1};
        total_bytes += files[i].bytes;
    }
    /* Once all is quiet, merging some files first would only rewrite them twice. */
    const bool merges_all = merging_all_pays(files, count, total_bytes, situation);
    const size_t tier_count = choose_tier(files, count, total_bytes);
    const enum job_kind kind = tier_count > 0 ? JOB_TIER : (merges_all ? JOB_TIDY : JOB_NONE);
    return (struct job){kind, 0, MIN(merges_all ? count : tier_count, POLICY_MAX_INPUTS)};
}
