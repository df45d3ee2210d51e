/* memtable.h - recent commits in memory, for all tables.
 *
 * Each table has a part: a hash of partitions, each with a tree of rows. One thread at a time
 * writes, under the commit lock. Readers take no lock, and ignore versions past their sequence
 * number. Nothing is freed before the whole memtable is.
 *
 * Writes keep no order across partitions, and no index. They only note what is new in a journal,
 * from which memtable_order.h sorts for whoever needs it. */
#ifndef ENGINE_MEMTABLE_H
#define ENGINE_MEMTABLE_H

#include "engine/hash_map.h"
#include "engine/tree.h"
#include "model/deletes.h"
#include "model/mutation.h"
#include "os/chunk_pool.h"

/* An overwrite is merged with the row at once, so that reads find one version. Only when it is
 * small beside the row does it wait as a delta, which keeps small updates of large rows cheap. */
struct row_version {
    const struct row_version *older;
    uint64_t sequence;
    uint32_t size;
    uint32_t delta_room : 30; /* How many more bytes of deltas may lie on top. */
    uint32_t is_delta : 1;    /* Whether the row also includes `older`. */
    uint32_t is_head : 1;
    uint8_t body[];
};

/* A partition's range deletes are a stack of sorted lists, each over twice as long as the one on
 * top of it. A new delete replaces the top of the stack, and older readers keep theirs. */
struct range_version {
    const struct range_version *older;
    const struct range_version *below;
    uint64_t sequence;
    size_t count;
    struct boundary boundaries[];
};

struct memtable_partition {
    struct tree rows; /* Of struct row_version, with their stamps' times. */
    _Atomic(const struct row_version *) head;
    _Atomic(const struct range_version *) ranges;
    int64_t token;
    uint32_t key_size;
    uint8_t key[];
};

struct journal_entry {
    const struct memtable_partition *partition;
    const struct row_version *row; /* NULL in the journal of partitions. */
};

struct journal_chunk {
    struct journal_chunk *next;
    size_t capacity;
    struct journal_entry entries[];
};

struct journal {
    struct journal_chunk *first;
    struct journal_chunk *last;
    size_t last_count;
    atomic_size_t count;
};

struct memtable_part {
    struct memtable *memtable;
    struct memtable_part *next;
    uint32_t table_id;
    atomic_bool is_indexed; /* Whether the table had an index by its first write. */
    uint64_t since_sequence;
    struct hash_map partitions;
    struct journal new_partitions;
    struct journal new_rows; /* Heads too. Kept only if it `is_indexed`. */
    _Atomic(struct memtable_order *) orders;

    /* Guarded by the commit lock until the memtable is sealed. */
    struct stamp oldest;
    bool took_explicit;
};

/* What all memtables of a database share. */
struct memtable_memory {
    struct chunk_pool pool;
    atomic_size_t retired_bytes; /* Held by memtables that were flushed, but are still read. */
};

struct memtable {
    struct refs refs;
    struct memtable_memory *memory;
    struct hash_map parts_by_id;
    atomic_bool expires;         /* Whether anything in it has a TTL. */
    atomic_size_t retired_bytes; /* Not 0 once it has been flushed. */

    /* Guarded by the commit lock until the memtable is sealed. */
    struct arena arena;
    struct memtable_part *parts;
    uint64_t last_sequence;  /* 0 while it is empty. */
    struct stamp last_stamp; /* The latest automatic one, once it is sealed. */
    size_t reserved_bytes;   /* What sorting the journals will take. */
    bool deletes_rows;
    struct arena scratch;
    struct buffer merged;

    struct mutex order_lock; /* Guards the next field, and adding to an order. */
    struct arena order_arena;
    atomic_size_t order_bytes;
};

/* Returns NULL if memory runs out. */
struct memtable *memtable_new(struct memtable_memory *memory);
struct memtable *memtable_retain(struct memtable *memtable);
void memtable_release(struct memtable *memtable);

static inline size_t memtable_bytes(const struct memtable *memtable)
{
    const size_t order_bytes = atomic_load_explicit(&memtable->order_bytes, memory_order_relaxed);
    return arena_used_bytes(&memtable->arena) + MAX(memtable->reserved_bytes, order_bytes);
}

/* Counts a flushed memtable as retired until it is freed. */
void memtable_retire(struct memtable *memtable);

/* A truncation changes a table's `since_sequence`, and so hides its old part. */
struct memtable_part *memtable_find_part(const struct memtable *memtable, uint32_t table_id,
                                         uint64_t since_sequence);

/* Finds or adds the part. Returns NULL if memory runs out. */
struct memtable_part *memtable_part_for(struct memtable *memtable, const struct schema *schema,
                                        uint64_t since_sequence);

/* Asks the processor for what applying these mutations will read. One at a time, each would wait
 * for three cache misses in a row. */
void memtable_prefetch(const struct memtable_part *part, const struct mutation *mutations,
                       size_t count);

/* `schema` is the table's present one. If this fails, the memtable may hold some of the change. */
int memtable_apply(struct memtable_part *part, const struct schema *schema,
                   const struct mutation *mutation, uint64_t sequence, struct error *err);

const struct memtable_partition *memtable_find(const struct memtable_part *part,
                                               const struct partition_key *key);

static inline struct partition_key memtable_key(const struct memtable_partition *partition)
{
    return (struct partition_key){partition->token, partition->key, partition->key_size};
}

/* A search for a position among a partition's rows. */
struct row_search {
    struct tree_key key;
    const struct layout *layout;
    const struct position *position;
};

struct row_search row_search_for(const struct layout *layout, const struct position *position);

/* Returns the version that a reader at `sequence` sees, or NULL. */
static inline const struct row_version *row_version_at(const struct row_version *version,
                                                       uint64_t sequence)
{
    while (version != NULL && version->sequence > sequence)
        version = version->older;
    return version;
}

/* Adds a version, and those it is a delta of, to a pile. Returns false if memory runs out. */
bool row_version_read(const struct row_version *version, const struct schema *schema,
                      const struct layout *layout, struct row_pile *pile, struct arena *arena);

#endif
