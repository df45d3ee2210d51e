/* batch.h - writes that commit together.
 * Most are mutations from the start. An edit that depends on what is there, and a condition, wait
 * here until the commit can read that. */
#ifndef MODEL_BATCH_H
#define MODEL_BATCH_H

#include "model/mutation.h"
#include "model/restriction.h"

/* What widecol_using says, checked and with the table's defaults. */
struct using
{
    struct stamp stamp;
    int64_t ttl_s;
};

/* A row, or a partition's static values. */
struct subject {
    const struct schema *schema;
    enum section section;
    struct key key;
};

enum edit_kind { EDIT_INCREMENT, EDIT_REMOVE_VALUES, EDIT_POSITION };

struct edit {
    size_t offset; /* Its place among the mutations' bytes. */
    enum edit_kind kind;
    struct subject subject;
    struct restriction change; /* The column or position, and the amount, values or new item. */
    struct using using;
};

enum condition_kind { IF_ABSENT, IF_PRESENT, IF_UNCHANGED, IF_COLUMN };

struct precondition {
    enum condition_kind kind;
    struct subject subject;
    int64_t version;
    struct restriction restriction;
};

/* After a failed write it must be cleared. */
struct batch {
    struct buffer bytes;
    size_t max_bytes;
    size_t overhead_bytes; /* Roughly, what a memtable needs for it beside its bytes. */
    bool has_explicit;     /* Whether a write brings its own timestamp. */
    struct buffer edits;
    struct buffer conditions;
    struct buffer schemas; /* Those that edits and conditions point into, with a reference each. */
    struct arena kept;     /* Their values. */

    bool has_conflict;
    size_t failed_condition;
    const widecol_value *found_row;
    struct arena found; /* It outlasts the batch, so that the next try can be built from the row. */

    /* For the write at hand. */
    struct arena scratch;
    struct buffer cells;
};

void batch_drop_reads(struct batch *batch);

static inline void batch_clear(struct batch *batch, size_t keep_bytes)
{
    buffer_trim(&batch->bytes, keep_bytes);
    buffer_trim(&batch->cells, keep_bytes);
    batch->has_explicit = false;
    batch->overhead_bytes = 0;
    if (unlikely(batch->schemas.size > 0))
        batch_drop_reads(batch);
}

void batch_free(struct batch *batch);

int batch_too_big(const struct batch *batch, struct error *err);

/* A range delete's bounds are kept once for each time that their list is merged. */
enum { ROW_OVERHEAD_BYTES = 160, RANGE_OVERHEAD_BYTES = 1024 };

static inline size_t batch_memtable_bytes(const struct batch *batch)
{
    return batch->bytes.size + batch->edits.size + batch->overhead_bytes;
}

/* Counts a write, and checks that memory and the limits have held. */
static inline int batch_check(struct batch *batch, size_t overhead_bytes, struct error *err)
{
    if (unlikely(batch->bytes.failed))
        return error_nomem(err);
    batch->overhead_bytes += overhead_bytes;
    if (unlikely(batch->bytes.size > batch->max_bytes ||
                 batch_memtable_bytes(batch) > 2 * batch->max_bytes))
        return batch_too_big(batch, err);
    return WIDECOL_OK;
}

/* Appends the batch's `cells`, if it has any, as a mutation, and checks the limits. */
int batch_put_cells(struct batch *batch, const struct subject *subject, const struct using *using,
                    struct error *err);

/* Likewise for any cells, to any buffer, with no check. */
static inline void subject_put_cells(const struct subject *subject, const struct buffer *cells,
                                     const struct using *using, struct buffer *out)
{
    const struct row row = {subject->key.clustering, BUFFER_ITEMS(cells, struct cell),
                            (uint32_t)BUFFER_COUNT(cells, struct cell)};
    if (row.cell_count > 0)
        mutation_put_row(out, subject->schema, subject->section, &subject->key.partition, &row,
                         using->stamp, using->ttl_s);
}

/* Adds an edit or a condition to its list, after keeping the subject and restriction inside it. */
int batch_add_read(struct batch *batch, struct buffer *list, const void *item, size_t size,
                   struct subject *subject, struct restriction *restriction, struct error *err);

/* Checks a caller's key for a row or, if `takes_head` and it is a partition key, for the head. */
int subject_import(const struct schema *schema, const widecol_value *key, size_t count,
                   bool takes_head, struct arena *arena, struct subject *subject,
                   struct error *err);

#endif
