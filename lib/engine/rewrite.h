/* rewrite.h - merges a memtable or some files into new files. A flush and a compaction are both
 * this. */
#ifndef ENGINE_REWRITE_H
#define ENGINE_REWRITE_H

#include "engine/index_writer.h"
#include "engine/reader.h"

struct rewrite {
    struct env *env;
    struct reading inputs;
    unsigned shard_bits; /* Where the new files end. */
    atomic_uint_least64_t *next_file_number;
    struct allowance allowance;

    /* Dead values are always dropped. Tombstones go only if their grace is over and they are older
     * than `purge.below`, and than all that is live in the partition in `outside`. */
    struct purge purge;
    struct sstable *const *outside;
    size_t outside_count;
    bool takes_all; /* Whether the inputs are all the files of a shard. */

    struct buffer outputs; /* Of struct sstable *: table files, and their index files. */
};

/* The outputs are synced, but not their names. After a failure there are none. */
int rewrite_run(struct rewrite *rewrite, struct error *err);

#endif
