#include "engine/index_writer.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/sort.h"
#include "engine/run_cursor.h"
#include "engine/run_writer.h"
#include "model/terms.h"

/* A row of the index file. */
struct entry {
    widecol_value key[2];
};

struct builder {
    const struct allowance *allowance;
    const struct schema *schema;
    const struct index *index;
    enum section section;
    struct layout layout;
    struct partition_key partition;
    struct decompressor decompressor;
    struct buffer entries; /* Those gathered since the last run was written. */
    struct arena bytes;
    struct buffer terms; /* Of one row. */
    struct arena term_bytes;
    struct sstable_writer spill; /* Takes sorted runs, when not all entries fit in memory. */
};

static size_t gathered_bytes(const struct builder *builder)
{
    return 2 * builder->entries.size + builder->bytes.held_bytes;
}

static int gather_row(struct builder *builder, struct run_cursor *cursor, struct error *err)
{
    struct row row;
    int rc = run_row(cursor, builder->schema, false, &row, err);
    buffer_clear(&builder->terms);
    arena_reset(&builder->term_bytes);
    if (rc == WIDECOL_OK)
        rc = index_terms(builder->schema, builder->index, run_partition(cursor), &row,
                         &builder->term_bytes, &builder->terms, err);
    for (size_t i = 0; rc == WIDECOL_OK && i < BUFFER_COUNT(&builder->terms, widecol_value); i++) {
        struct entry entry = {{BUFFER_ITEMS(&builder->terms, widecol_value)[i],
                               widecol_int((int64_t)run_ordinal(cursor))}};
        if (!value_keep(entry.key, &builder->bytes))
            return error_nomem(err);
        buffer_put(&builder->entries, &entry, sizeof entry);
    }
    return builder->entries.failed ? error_nomem(err) : rc;
}

static int compare_values(const void *type, const struct keyed *a, const struct keyed *b)
{
    return type_compare(type, a->pointer, b->pointer);
}

/* Writes the gathered entries as one run. The sort is stable, so ordinals stay in order. */
static int write_gathered(struct builder *builder, struct sstable_writer *file, struct error *err)
{
    struct entry *entries = BUFFER_ITEMS(&builder->entries, struct entry);
    const size_t count = BUFFER_COUNT(&builder->entries, struct entry);
    struct keyed *sorted = malloc((2 * count + 1) * sizeof *sorted);
    if (sorted == NULL)
        return error_nomem(err);
    const struct type *type = builder->index->term_type;
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct keyed){type_abbreviate(type, entries[i].key), .pointer = &entries[i]};
    sort_keyed(sorted, sorted + count, count,
               type->stored_kind == WIDECOL_INT ? NULL : compare_values, type);

    struct run_writer *run =
        run_writer_new(file, builder->schema, builder->section, &builder->layout);
    for (size_t i = 0; i < count && !sstable_writer_failed(file); i++) {
        /* A list may have a value twice. */
        if (i == 0 || sorted[i].key != sorted[i - 1].key ||
            clustering_compare(&builder->layout, sorted[i].pointer, sorted[i - 1].pointer) != 0)
            run_writer_add(run, &builder->partition, i == 0,
                           &(struct row){.clustering = sorted[i].pointer});
    }
    run_writer_finish(run);
    free(sorted);
    buffer_clear(&builder->entries);
    arena_reset(&builder->bytes);
    return sstable_writer_status(file, err);
}

static int gather_partition(struct builder *builder, struct run_cursor *cursor, struct error *err)
{
    const struct partition_key key = *run_partition(cursor);
    int rc = run_find(cursor, &key, &(struct position){.side = SIDE_BEFORE}, false, err);
    while (rc == WIDECOL_OK && cursor->on_row) {
        rc = allowance_check(builder->allowance, err);
        if (rc == WIDECOL_OK && gathered_bytes(builder) > builder->allowance->memory_bytes / 4 * 3)
            rc = write_gathered(builder, &builder->spill, err);
        if (rc == WIDECOL_OK)
            rc = gather_row(builder, cursor, err);
        if (builder->index->names_partitions)
            break;
        if (rc == WIDECOL_OK)
            rc = run_step(cursor, 1, false, err);
    }
    return rc;
}

static int gather(struct builder *builder, const struct run *rows, struct error *err)
{
    struct run_cursor cursor = {0};
    run_cursor_start(&cursor, rows, &builder->schema->layouts[rows->section],
                     &builder->decompressor);
    int rc = run_seek_token(&cursor, INT64_MIN, err);
    while (rc == WIDECOL_OK && cursor.in_partition) {
        rc = gather_partition(builder, &cursor, err);
        if (rc == WIDECOL_OK)
            rc = run_next_partition(&cursor, err);
    }
    run_cursor_free(&cursor);
    return rc;
}

struct spilled_run {
    const widecol_value *head;
    struct run_cursor cursor;
};

static int compare_spilled(const void *layout, const void *a, const void *b)
{
    return clustering_compare(layout, ((const struct spilled_run *)a)->head,
                              ((const struct spilled_run *)b)->head);
}

static int merge_runs(struct builder *builder, struct heap *heap, struct sstable_writer *file,
                      struct error *err)
{
    heap_arrange(heap);
    struct run_writer *run =
        run_writer_new(file, builder->schema, builder->section, &builder->layout);
    int rc = sstable_writer_status(file, err);
    for (bool first = true; rc == WIDECOL_OK && heap->count > 0; first = false) {
        struct spilled_run *least = heap->items[0];
        run_writer_add(run, &builder->partition, first, &(struct row){.clustering = least->head});
        rc = sstable_writer_failed(file) ? sstable_writer_status(file, err)
                                         : allowance_check(builder->allowance, err);
        if (rc == WIDECOL_OK)
            rc = run_step(&least->cursor, 1, false, err);
        if (rc == WIDECOL_OK && least->cursor.on_row)
            rc = run_clustering(&least->cursor, &least->head, err);
        if (rc == WIDECOL_OK)
            heap_advance(heap, least->cursor.on_row);
    }
    run_writer_finish(run);
    return rc;
}

static int merge_spill(struct builder *builder, struct sstable_writer *file, struct error *err)
{
    struct sstable *spill = NULL;
    int rc = write_gathered(builder, &builder->spill, err);
    buffer_free(&builder->entries);
    if (rc == WIDECOL_OK)
        rc = sstable_writer_finish(&builder->spill, &spill, err);
    if (rc != WIDECOL_OK)
        return rc;

    struct spilled_run *runs = calloc(spill->run_count, sizeof *runs);
    struct heap heap = {calloc(spill->run_count, sizeof(void *)), 0, compare_spilled,
                        &builder->layout};
    if (runs == NULL || heap.items == NULL)
        rc = error_nomem(err);
    for (size_t i = 0; rc == WIDECOL_OK && i < spill->run_count; i++) {
        run_cursor_start(&runs[i].cursor, &spill->runs[i], &builder->layout,
                         &builder->decompressor);
        heap.items[heap.count++] = &runs[i];
        rc = run_seek_ordinal(&runs[i].cursor, 0, err);
        if (rc == WIDECOL_OK)
            rc = run_clustering(&runs[i].cursor, &runs[i].head, err);
    }
    if (rc == WIDECOL_OK)
        rc = merge_runs(builder, &heap, file, err);
    for (size_t i = 0; runs != NULL && i < spill->run_count; i++)
        run_cursor_free(&runs[i].cursor);
    free(runs);
    free(heap.items);
    sstable_discard(spill);
    return rc;
}

static int write_section(struct builder *builder, const struct run *rows,
                         struct sstable_writer *file, struct error *err)
{
    builder->section = rows->section;
    sstable_writer_init(&builder->spill, file->out.env,
                        (struct file_id){FILE_SCRATCH, file->out.id.number, 0},
                        builder->allowance->memory_bytes / 4, file->summary);
    int rc = gather(builder, rows, err);
    if (rc == WIDECOL_OK)
        rc = builder->spill.run_count == 0 ? write_gathered(builder, file, err)
                                           : merge_spill(builder, file, err);
    sstable_writer_free(&builder->spill);
    return rc;
}

int index_write(const struct schema *schema, const struct index *index, const struct sstable *base,
                const struct allowance *allowance, struct buffer *files, struct error *err)
{
    struct builder builder = {.allowance = allowance,
                              .schema = schema,
                              .index = index,
                              .layout = index_layout(index),
                              .partition = index_partition()};
    struct sstable_writer file;
    sstable_writer_init(&file, base->env, file_id_of_sstable(base->id.number, index->id),
                        allowance->memory_bytes / 4, summary_start(base->summary.written_s, false));
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < base->run_count; i++)
        if (index_covers(schema, index, base->runs[i].section))
            rc = write_section(&builder, &base->runs[i], &file, err);
    if (rc == WIDECOL_OK)
        rc = sstable_writer_finish_into(&file, files, err);
    sstable_writer_free(&file);
    buffer_free(&builder.entries);
    buffer_free(&builder.terms);
    arena_free(&builder.bytes);
    arena_free(&builder.term_bytes);
    decompressor_free(&builder.decompressor);
    return rc;
}
