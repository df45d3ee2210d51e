/* log_reader.h - replays the commit log after a crash. */
#ifndef ENGINE_LOG_READER_H
#define ENGINE_LOG_READER_H

#include "base/input.h"
#include "engine/files.h"

struct replay {
    struct env *env;
    uint64_t salt;
    uint64_t next_sequence; /* The first commit wanted. It moves on with each one replayed. */
    int (*apply)(void *context, uint64_t sequence, struct input batch, struct error *err);
    void *context;
    bool has_gap; /* Whether there were records beyond a missing one, which are left out. */
};

/* Replays the segments with these numbers, which are sorted. Fails with WIDECOL_CORRUPT if a commit
 * that was synced is missing. */
int log_replay(struct replay *replay, const uint64_t *segments, size_t count, struct error *err);

#endif
