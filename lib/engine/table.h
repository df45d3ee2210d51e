/* table.h - one table's definition and files at one moment. Immutable, and shared by counting
 * references.
 *
 * The token space is cut into equal shards, more of them as the table grows, and new files end at
 * their borders. A read looks only at its shard's files, and a compaction needs room only for them.
 * Files have no order or level: merging gives the same result for any. */
#ifndef ENGINE_TABLE_H
#define ENGINE_TABLE_H

#include "engine/sstable.h"

struct shard {
    struct sstable **files; /* The table files that reach into it. */
    size_t file_count;
};

struct table {
    struct schema *schema;
    uint64_t since_sequence; /* Commits up to this one came before a truncation. */
    bool took_explicit;      /* Whether a write with its own timestamp was ever flushed. */
    uint64_t shard_unit;     /* The size at which it first splits. */
    struct sstable **files;  /* Table and index files, by number and then index id. */
    size_t file_count;

    /* Derived by table_make. */
    struct refs refs;
    struct arena arena;
    uint64_t bytes;
    bool expires; /* Whether a file has a value that does. */
    unsigned shard_bits;
    struct shard *shards;
};

static inline struct table table_draft(const struct table *table)
{
    return (struct table){.schema = table->schema,
                          .since_sequence = table->since_sequence,
                          .took_explicit = table->took_explicit,
                          .shard_unit = table->shard_unit,
                          .files = table->files,
                          .file_count = table->file_count};
}

static inline bool files_include(struct sstable *const *files, size_t count,
                                 const struct sstable *file)
{
    for (size_t i = 0; i < count; i++)
        if (files[i] == file)
            return true;
    return false;
}

/* Makes a table of the draft's first fields. Its files may be in any order. Index files whose
 * index or table file is gone are left out. */
int table_make(const struct table *draft, struct table **out, struct error *err);

/* Makes a copy without the table files `removed`, and with the files `added`. */
int table_edit(const struct table *table, struct sstable *const *removed, size_t removed_count,
               struct sstable *const *added, size_t added_count, struct table **out,
               struct error *err);

struct table *table_retain(struct table *table);
void table_release(struct table *table);

/* Index id 0 stands for the table file itself. Returns NULL if there is none. */
struct sstable *table_file(const struct table *table, uint64_t number, uint32_t index_id);

/* Whether every table file has its file of this index. */
bool table_has_index(const struct table *table, uint32_t index_id);

/* An index file's keys: a term, and the ordinal of a row that has it. */
struct layout index_layout(const struct index *index);

static inline size_t shard_of(unsigned shard_bits, int64_t token)
{
    return shard_bits == 0 ? 0 : unsigned_order(token) >> (64 - shard_bits);
}

static inline int64_t shard_last_token(unsigned shard_bits, int64_t token)
{
    return (int64_t)((unsigned_order(token) | UINT64_MAX >> shard_bits) ^ (uint64_t)1 << 63);
}

static inline bool shard_is_stuck(const struct shard *shard)
{
    for (size_t i = 0; i < shard->file_count; i++)
        if (atomic_load(&shard->files[i]->is_stuck))
            return true;
    return false;
}

static inline const struct shard *table_shard(const struct table *table, int64_t token)
{
    return &table->shards[shard_of(table->shard_bits, token)];
}

#endif
