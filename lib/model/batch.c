#include "model/batch.h"

#include "model/terms.h"

void batch_drop_reads(struct batch *batch)
{
    for (size_t i = 0; i < BUFFER_COUNT(&batch->schemas, void *); i++)
        schema_release(BUFFER_ITEMS(&batch->schemas, struct schema *)[i]);
    buffer_clear(&batch->schemas);
    buffer_trim(&batch->edits, 256 * KIB);
    buffer_trim(&batch->conditions, 256 * KIB);
    arena_reset(&batch->kept);
    batch->has_conflict = false;
}

void batch_free(struct batch *batch)
{
    batch_drop_reads(batch);
    struct buffer *buffers[] = {&batch->bytes, &batch->edits, &batch->conditions, &batch->schemas,
                                &batch->cells};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    arena_free(&batch->kept);
    arena_free(&batch->found);
    arena_free(&batch->scratch);
}

int batch_too_big(const struct batch *batch, struct error *err)
{
    return error_set(err, WIDECOL_TOO_BIG,
                     "a batch, and so a row or a value, may take at most %zu bytes, an eighth of "
                     "the memory budget, and twice that with what its rows, ranges and indexed "
                     "elements need in memory",
                     batch->max_bytes);
}

int batch_put_cells(struct batch *batch, const struct subject *subject, const struct using *using,
                    struct error *err)
{
    if (unlikely(batch->cells.failed))
        return error_nomem(err);
    const size_t start = batch->bytes.size;
    subject_put_cells(subject, &batch->cells, using, &batch->bytes);
    size_t overhead_bytes = batch->cells.size > 0 ? ROW_OVERHEAD_BYTES : 0;
    if (subject->schema->has_multi_cell)
        overhead_bytes += index_entry_bytes(
            subject->schema, BUFFER_COUNT(&batch->cells, struct cell), batch->bytes.size - start);
    return batch_check(batch, overhead_bytes, err);
}

int batch_add_read(struct batch *batch, struct buffer *list, const void *item, size_t size,
                   struct subject *subject, struct restriction *restriction, struct error *err)
{
    struct schema *schema = (struct schema *)subject->schema;
    const size_t count = BUFFER_COUNT(&batch->schemas, void *);
    if (count == 0 || BUFFER_ITEMS(&batch->schemas, struct schema *)[count - 1] != schema) {
        buffer_put(&batch->schemas, &schema, sizeof(void *));
        if (batch->schemas.failed)
            return error_nomem(err);
        schema_retain(schema);
    }
    if (!key_keep(&subject->key, &batch->kept) || !restriction_keep(restriction, &batch->kept))
        return error_nomem(err);
    buffer_put(list, item, size);
    if (list->failed)
        return error_nomem(err);
    const size_t bytes =
        batch->bytes.size + batch->edits.size + batch->conditions.size + batch->kept.held_bytes;
    return bytes > batch->max_bytes ? batch_too_big(batch, err) : WIDECOL_OK;
}

int subject_import(const struct schema *schema, const widecol_value *key, size_t count,
                   bool takes_head, struct arena *arena, struct subject *subject, struct error *err)
{
    const bool is_head =
        takes_head && count == schema->partition.count && count < schema->key_count;
    if (count < schema->key_count && !is_head)
        return error_set(err, WIDECOL_INVALID, "the key lacks primary key column \"%s\"",
                         schema->columns[count].name);
    subject->schema = schema;
    subject->section = is_head ? SECTION_HEADS : SECTION_ROWS;
    return schema_import_key(schema, key, count, arena, &subject->key, err);
}
