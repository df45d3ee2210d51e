/* sstable.h - an open table or index file: immutable, mapped, and shared by counting references.
 * A block or large value is checked each time it is read. Pages and coders, which nearly every read
 * touches, are checked when first used. */
#ifndef ENGINE_SSTABLE_H
#define ENGINE_SSTABLE_H

#include "engine/files.h"
#include "engine/format.h"
#include "engine/summary.h"

struct paged_array {
    uint64_t offset;
    uint64_t count;
    atomic_bool *checked; /* For each page. */
};

struct run {
    struct sstable *file;
    uint32_t section;
    uint32_t clustering_count;
    uint64_t row_count;
    uint64_t partition_count;
    int64_t first_token;
    int64_t last_token;
    bool has_collisions;          /* Whether two partitions share a token. */
    const widecol_value *lowest;  /* The least clustering in any partition. */
    const widecol_value *highest; /* And the greatest. */
    struct paged_array entries;
    struct paged_array directory; /* For each slot, the first block at or after it; then the end. */
    struct paged_array filter;
    struct token_scale directory_scale;
    struct token_scale filter_scale;
};

/* A dictionary, symbol table or zstd dictionary that blocks refer to by number. */
struct coder {
    enum encoding encoding;
    uint64_t offset;
    _Atomic(void *) loaded; /* The checked payload, or for zstd its digested form. */
};

struct sstable {
    struct refs refs;
    struct env *env;
    struct file_id id;
    struct mapping mapping;
    uint64_t salt;
    uint64_t fingerprint; /* The footer's checksum, by which the manifest knows the file. */
    int64_t first_token;
    int64_t last_token;
    const struct run *sections[SECTION_COUNT]; /* NULL where empty. */
    struct run *runs;
    size_t run_count;
    struct coder *coders;
    size_t coder_count;
    struct summary summary;
    struct arena arena;
    atomic_uint_least64_t detours; /* Roughly, the reads that would not open it after a merge. */
    atomic_bool is_stuck;          /* Whether the last try to compact it failed. */
};

int sstable_open(struct env *env, struct file_id id, struct sstable **out, struct error *err);
struct sstable *sstable_retain(struct sstable *file);
void sstable_release(struct sstable *file);

/* Removes the file's name and releases it. Accepts NULL. */
void sstable_discard(struct sstable *file);

/* These free a buffer of struct sstable *, after releasing or discarding each. */
void files_release(struct buffer *files);
void files_discard(struct buffer *files);

/* Reports damage, with the file and offset. Returns WIDECOL_CORRUPT. */
static inline int sstable_damaged(const struct sstable *file, uint64_t offset, const char *what,
                                  struct error *err)
{
    return error_set(err, WIDECOL_CORRUPT, "%s/%s is damaged at offset %llu: %s", file->env->path,
                     file_name_of(file->id).text, (unsigned long long)offset, what);
}

/* Checks the chunk at `offset` and gives its payload. */
int sstable_chunk(const struct sstable *file, uint64_t offset, struct input *payload,
                  struct error *err);

int sstable_load_coder(const struct sstable *file, struct coder *coder, struct error *err);
int sstable_check_page(const struct sstable *file, const struct paged_array *array, uint64_t page,
                       size_t item_bytes, struct error *err);

/* Returns an item that the array has, or NULL with WIDECOL_CORRUPT in `err`. */
static inline const uint8_t *paged_item(const struct sstable *file, const struct paged_array *array,
                                        uint64_t index, size_t item_bytes, struct error *err)
{
    const uint64_t per_page = PAGE_PAYLOAD_BYTES / item_bytes;
    const uint64_t page = index / per_page;
    if (unlikely(!atomic_load_explicit(&array->checked[page], memory_order_relaxed)) &&
        sstable_check_page(file, array, page, item_bytes, err) != WIDECOL_OK)
        return NULL;
    return file->mapping.bytes + array->offset + (page + 1) * CHUNK_HEADER_BYTES +
           index * item_bytes;
}

/* Sets *maybe to false if the run has no partition with this token. */
static inline int run_may_hold(const struct run *run, int64_t token, bool *maybe, struct error *err)
{
    *maybe = false;
    if (token < run->first_token || token > run->last_token)
        return WIDECOL_OK;
    const uint8_t *word = paged_item(run->file, &run->filter, token_slot(&run->filter_scale, token),
                                     sizeof(uint64_t), err);
    if (unlikely(word == NULL))
        return WIDECOL_CORRUPT;
    *maybe = (filter_bits(token) & ~load_u64(word)) == 0;
    return WIDECOL_OK;
}

/* Checks that a run's keys have the shape of `layout`, which searching it relies on. */
int run_check_layout(const struct run *run, const struct layout *layout, struct error *err);

#endif
