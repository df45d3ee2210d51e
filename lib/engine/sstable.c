#include "engine/sstable.h"

#include <stdlib.h>
#include <zstd.h>

#include "base/checksum.h"
#include "engine/symbols.h"

int sstable_chunk(const struct sstable *file, uint64_t offset, struct input *payload,
                  struct error *err)
{
    const uint64_t end = file->mapping.size - TRAILER_BYTES;
    if (unlikely(offset > end || end - offset < CHUNK_HEADER_BYTES))
        return sstable_damaged(file, offset, "a chunk lies outside the file", err);
    const uint8_t *chunk = file->mapping.bytes + offset;
    const size_t size = load_u32(chunk + 8);
    if (unlikely(size > end - offset - CHUNK_HEADER_BYTES ||
                 checksum(chunk + 8, size + 4, file->salt + offset) != load_u64(chunk)))
        return sstable_damaged(file, offset, "the checksum does not match", err);
    *payload = (struct input){chunk + CHUNK_HEADER_BYTES, chunk + CHUNK_HEADER_BYTES + size, false};
    return WIDECOL_OK;
}

int sstable_check_page(const struct sstable *file, const struct paged_array *array, uint64_t page,
                       size_t item_bytes, struct error *err)
{
    const uint64_t offset = array->offset + page * PAGE_BYTES;
    struct input payload;
    const int rc = sstable_chunk(file, offset, &payload, err);
    if (rc != WIDECOL_OK)
        return rc;
    const uint64_t rest_bytes = array->count * item_bytes - page * PAGE_PAYLOAD_BYTES;
    if (input_left(&payload) != MIN(rest_bytes, PAGE_PAYLOAD_BYTES))
        return sstable_damaged(file, offset, "a page has the wrong size", err);
    atomic_store_explicit(&array->checked[page], true, memory_order_relaxed);
    return WIDECOL_OK;
}

/* A count, where each string starts and the last one ends (from the count), then the strings. */
static bool dictionary_valid(struct input in)
{
    const size_t size = input_left(&in);
    const uint64_t count = input_u32(&in);
    uint32_t previous = 0;
    for (uint64_t i = 0; i <= count && !in.failed; i++) {
        const uint32_t start = input_u32(&in);
        if (start < previous || start > size)
            return false;
        previous = start;
    }
    return !in.failed;
}

int sstable_load_coder(const struct sstable *file, struct coder *coder, struct error *err)
{
    struct input payload;
    const int rc = sstable_chunk(file, coder->offset, &payload, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (coder->encoding == ENCODING_ZSTD) {
        ZSTD_DDict *digested = ZSTD_createDDict(payload.next, input_left(&payload));
        if (digested == NULL)
            return error_nomem(err);
        void *none = NULL;
        if (!atomic_compare_exchange_strong(&coder->loaded, &none, digested))
            ZSTD_freeDDict(digested);
        return WIDECOL_OK;
    }
    const bool valid = coder->encoding == ENCODING_SYMBOLS
                           ? input_left(&payload) == sizeof(struct symbol_table) &&
                                 symbol_table_valid((const struct symbol_table *)payload.next)
                           : dictionary_valid(payload);
    if (!valid)
        return sstable_damaged(file, coder->offset, "a dictionary is malformed", err);
    atomic_store(&coder->loaded, (void *)payload.next);
    return WIDECOL_OK;
}

static bool take_array(struct sstable *file, struct input *in, size_t item_bytes, uint64_t least,
                       struct paged_array *array)
{
    array->offset = input_bounded_u64(in, file->mapping.size);
    array->count = input_bounded_u64(in, file->mapping.size / item_bytes);
    if (array->count < least)
        input_fail(in);
    const size_t page_count = array->count * item_bytes / PAGE_PAYLOAD_BYTES + 1;
    array->checked = arena_zalloc(&file->arena, page_count * sizeof *array->checked);
    return array->checked != NULL;
}

static const widecol_value *take_values(struct sstable *file, struct input *in, uint32_t count)
{
    widecol_value *values = arena_alloc(&file->arena, count * sizeof *values);
    for (uint32_t i = 0; values != NULL && i < count; i++)
        values[i] = value_take(in);
    return values;
}

/* Returns false if memory runs out. */
static bool take_run(struct sstable *file, struct input *in, struct run *run)
{
    run->file = file;
    run->section = input_bounded(in, SECTION_COUNT - 1);
    run->row_count = input_varint(in);
    run->partition_count = input_varint(in);
    run->first_token = (int64_t)input_u64(in);
    run->last_token = (int64_t)input_u64(in);
    run->has_collisions = input_u8(in) != 0;
    run->clustering_count = input_bounded(in, WIDECOL_MAX_KEY_COLUMNS);
    run->lowest = take_values(file, in, run->clustering_count);
    run->highest = take_values(file, in, run->clustering_count);
    if (run->lowest == NULL || run->highest == NULL ||
        !take_array(file, in, sizeof(struct block_entry), 1, &run->entries) ||
        !take_array(file, in, sizeof(uint32_t), 2, &run->directory) ||
        !take_array(file, in, sizeof(uint64_t), 1, &run->filter))
        return false;
    if (run->first_token > run->last_token)
        input_fail(in);
    if (in->failed)
        return true;
    run->directory_scale =
        token_scale_of(run->first_token, run->last_token, run->directory.count - 1);
    run->filter_scale = token_scale_of(run->first_token, run->last_token, run->filter.count);
    file->sections[run->section] = run;
    file->first_token = MIN(file->first_token, run->first_token);
    file->last_token = MAX(file->last_token, run->last_token);
    return true;
}

static int load_footer(struct sstable *file, uint64_t offset, struct error *err)
{
    struct input in;
    const int rc = sstable_chunk(file, offset, &in, err);
    if (rc != WIDECOL_OK)
        return rc;
    file->fingerprint = load_u64(file->mapping.bytes + offset);
    summary_decode(&in, &file->summary);

    const size_t coder_count = input_bounded(&in, input_left(&in));
    file->coders = arena_zalloc(&file->arena, coder_count * sizeof *file->coders);
    if (file->coders == NULL)
        return error_nomem(err);
    for (; file->coder_count < coder_count; file->coder_count++) {
        file->coders[file->coder_count].encoding = input_u8(&in);
        file->coders[file->coder_count].offset = input_varint(&in);
    }

    file->run_count = input_bounded(&in, input_left(&in));
    file->runs = arena_zalloc(&file->arena, file->run_count * sizeof *file->runs);
    if (file->runs == NULL)
        return error_nomem(err);
    for (size_t i = 0; i < file->run_count && !in.failed; i++)
        if (!take_run(file, &in, &file->runs[i]))
            return error_nomem(err);
    return in.failed ? sstable_damaged(file, offset, "the footer is malformed", err) : WIDECOL_OK;
}

static int load_trailer(struct sstable *file, struct error *err)
{
    if (file->mapping.size < TRAILER_BYTES)
        return sstable_damaged(file, 0, "the file is cut short", err);
    const size_t offset = file->mapping.size - TRAILER_BYTES;
    const uint8_t *trailer = file->mapping.bytes + offset;
    struct input in = input_of(trailer, TRAILER_BYTES);
    const uint64_t footer_offset = input_u64(&in);
    file->salt = input_u64(&in);
    const uint32_t version = input_u32(&in);
    if (input_u64(&in) != SSTABLE_MAGIC ||
        input_u64(&in) != checksum(trailer, TRAILER_BYTES - sizeof(uint64_t), offset))
        return sstable_damaged(file, offset, "the trailer is wrong, or the file is cut short", err);
    const int rc = file_check_version(file->env, file_name_of(file->id).text, version, err);
    return rc != WIDECOL_OK ? rc : load_footer(file, footer_offset, err);
}

int sstable_open(struct env *env, struct file_id id, struct sstable **out, struct error *err)
{
    *out = NULL;
    struct sstable *file = calloc(1, sizeof *file);
    if (file == NULL)
        return error_nomem(err);
    refs_init(&file->refs);
    file->env = env;
    file->id = id;
    file->first_token = INT64_MAX;
    file->last_token = INT64_MIN;
    int rc = env->ops->map(env, file_name_of(id).text, &file->mapping, err);
    if (rc == WIDECOL_NOT_FOUND)
        rc = error_set(err, WIDECOL_CORRUPT, "%s/%s is missing", env->path, file_name_of(id).text);
    if (rc == WIDECOL_OK)
        rc = load_trailer(file, err);
    if (rc == WIDECOL_OK)
        *out = file;
    else
        sstable_release(file);
    return rc;
}

struct sstable *sstable_retain(struct sstable *file)
{
    refs_add(&file->refs);
    return file;
}

void sstable_release(struct sstable *file)
{
    if (file == NULL || !refs_drop(&file->refs))
        return;
    for (size_t i = 0; i < file->coder_count; i++)
        if (file->coders[i].encoding == ENCODING_ZSTD)
            ZSTD_freeDDict(atomic_load(&file->coders[i].loaded));
    file->env->ops->unmap(file->env, &file->mapping);
    arena_free(&file->arena);
    free(file);
}

void sstable_discard(struct sstable *file)
{
    if (file != NULL)
        file_discard(file->env, file->id);
    sstable_release(file);
}

void files_release(struct buffer *files)
{
    for (size_t i = 0; i < BUFFER_COUNT(files, void *); i++)
        sstable_release(BUFFER_ITEMS(files, struct sstable *)[i]);
    buffer_free(files);
}

void files_discard(struct buffer *files)
{
    for (size_t i = 0; i < BUFFER_COUNT(files, void *); i++)
        sstable_discard(BUFFER_ITEMS(files, struct sstable *)[i]);
    buffer_free(files);
}

int run_check_layout(const struct run *run, const struct layout *layout, struct error *err)
{
    bool fits = run->clustering_count == layout->count;
    for (uint32_t i = 0; fits && i < layout->count; i++)
        fits = run->lowest[i].kind == layout->parts[i].type->stored_kind &&
               run->highest[i].kind == run->lowest[i].kind;
    return fits ? WIDECOL_OK : sstable_damaged(run->file, 0, "its keys are not the table's", err);
}
