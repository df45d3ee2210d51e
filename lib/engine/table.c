#include "engine/table.h"

#include <stdlib.h>

enum { MAX_SHARD_BITS = 10 };

static int compare_ids(struct file_id a, struct file_id b)
{
    return a.number != b.number ? COMPARE(a.number, b.number) : COMPARE(a.part, b.part);
}

static int compare_files(const void *a, const void *b)
{
    return compare_ids((*(struct sstable *const *)a)->id, (*(struct sstable *const *)b)->id);
}

static int compare_id_to_file(const void *id, const void *file)
{
    return compare_ids(*(const struct file_id *)id, (*(struct sstable *const *)file)->id);
}

struct layout index_layout(const struct index *index)
{
    return (struct layout){2, {{index->term_type, false}, {type_of(TYPE_BIGINT), false}}};
}

static int check_file(const struct schema *schema, const struct sstable *file, struct error *err)
{
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < file->run_count; i++) {
        const struct run *run = &file->runs[i];
        if (file->id.kind == FILE_TABLE) {
            rc = run_check_layout(run, &schema->layouts[run->section], err);
        } else {
            const struct layout layout = index_layout(schema_index(schema, file->id.part));
            rc = run_check_layout(run, &layout, err);
        }
    }
    return rc;
}

static int adopt_files(struct table *table, const struct table *draft, struct error *err)
{
    struct sstable **files =
        arena_copy(&table->arena, draft->files, draft->file_count * sizeof(void *));
    table->files = files;
    if (files == NULL)
        return error_nomem(err);
    qsort(files, draft->file_count, sizeof(void *), compare_files);
    for (size_t i = 0; i < draft->file_count; i++) {
        struct sstable *file = files[i];
        const size_t kept = table->file_count;
        if (file->id.kind == FILE_TABLE) {
            table->bytes += file->mapping.size;
            table->expires |= file->summary.first_expiry_s != 0;
        } else if (kept == 0 || files[kept - 1]->id.number != file->id.number ||
                   schema_index(table->schema, file->id.part) == NULL) {
            continue;
        }
        files[table->file_count++] = sstable_retain(file);
        const int rc = check_file(table->schema, file, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
    return WIDECOL_OK;
}

/* Counts each shard's files or, once the shards have room, lists them. */
static void deal_files(struct table *table)
{
    for (size_t i = 0; i < table->file_count; i++) {
        struct sstable *file = table->files[i];
        for (size_t number = shard_of(table->shard_bits, file->first_token);
             file->id.kind == FILE_TABLE && number <= shard_of(table->shard_bits, file->last_token);
             number++) {
            struct shard *shard = &table->shards[number];
            if (shard->files != NULL)
                shard->files[shard->file_count] = file;
            shard->file_count++;
        }
    }
}

static bool make_shards(struct table *table)
{
    /* Both the number of shards and their size grow as the root of the table's size. */
    table->shard_bits = MIN((bit_width(table->bytes / table->shard_unit) + 1) / 2, MAX_SHARD_BITS);
    const size_t shard_count = (size_t)1 << table->shard_bits;
    table->shards = arena_zalloc(&table->arena, shard_count * sizeof *table->shards);
    if (table->shards == NULL)
        return false;
    deal_files(table);
    for (size_t i = 0; i < shard_count; i++) {
        struct shard *shard = &table->shards[i];
        *shard = (struct shard){arena_alloc(&table->arena, shard->file_count * sizeof(void *)), 0};
        if (shard->files == NULL)
            return false;
    }
    deal_files(table);
    return true;
}

int table_make(const struct table *draft, struct table **out, struct error *err)
{
    *out = NULL;
    struct table *table = calloc(1, sizeof *table);
    if (table == NULL)
        return error_nomem(err);
    refs_init(&table->refs);
    table->schema = schema_retain(draft->schema);
    table->since_sequence = draft->since_sequence;
    table->took_explicit = draft->took_explicit;
    table->shard_unit = draft->shard_unit;
    int rc = adopt_files(table, draft, err);
    if (rc == WIDECOL_OK && !make_shards(table))
        rc = error_nomem(err);
    if (rc == WIDECOL_OK)
        *out = table;
    else
        table_release(table);
    return rc;
}

int table_edit(const struct table *table, struct sstable *const *removed, size_t removed_count,
               struct sstable *const *added, size_t added_count, struct table **out,
               struct error *err)
{
    *out = NULL;
    struct buffer files = {0};
    for (size_t i = 0; i < table->file_count; i++) {
        if (!files_include(removed, removed_count, table->files[i]))
            buffer_put(&files, &table->files[i], sizeof(void *));
    }
    buffer_put(&files, added, added_count * sizeof(void *));
    struct table draft = table_draft(table);
    draft.files = BUFFER_ITEMS(&files, struct sstable *);
    draft.file_count = BUFFER_COUNT(&files, void *);
    const int rc = files.failed ? error_nomem(err) : table_make(&draft, out, err);
    buffer_free(&files);
    return rc;
}

struct table *table_retain(struct table *table)
{
    refs_add(&table->refs);
    return table;
}

void table_release(struct table *table)
{
    if (table == NULL || !refs_drop(&table->refs))
        return;
    for (size_t i = 0; i < table->file_count; i++)
        sstable_release(table->files[i]);
    schema_release(table->schema);
    arena_free(&table->arena);
    free(table);
}

struct sstable *table_file(const struct table *table, uint64_t number, uint32_t index_id)
{
    const struct file_id id = file_id_of_sstable(number, index_id);
    struct sstable **found =
        bsearch(&id, table->files, table->file_count, sizeof(void *), compare_id_to_file);
    return found == NULL ? NULL : *found;
}

bool table_has_index(const struct table *table, uint32_t index_id)
{
    size_t lacking = 0;
    for (size_t i = 0; i < table->file_count; i++) {
        lacking += table->files[i]->id.kind == FILE_TABLE;
        lacking -= table->files[i]->id.part == index_id;
    }
    return lacking == 0;
}
