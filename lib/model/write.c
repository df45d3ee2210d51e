#include "model/write.h"

int using_resolve(const struct schema *schema, const widecol_using *with, bool deletes,
                  struct using *using, struct error *err)
{
    *using = (struct using){STAMP_AUTOMATIC, deletes ? 0 : schema->default_ttl_s};
    if (with == NULL)
        return WIDECOL_OK;
    if (with->timestamp_us.kind != WIDECOL_UNSET) {
        if (with->timestamp_us.kind != WIDECOL_INT || with->timestamp_us.integer == INT64_MIN)
            return error_set(err, WIDECOL_INVALID, "a timestamp must be an INT above INT64_MIN");
        using->stamp = (struct stamp){with->timestamp_us.integer, COUNTER_EXPLICIT_WRITE};
    }
    if (with->ttl_s.kind != WIDECOL_UNSET) {
        if (deletes)
            return error_set(err, WIDECOL_INVALID, "a delete takes no TTL");
        if (with->ttl_s.kind != WIDECOL_INT || with->ttl_s.integer < 0 ||
            with->ttl_s.integer > WIDECOL_MAX_TTL_S)
            return error_set(err, WIDECOL_INVALID, "a TTL must be an INT from 0 to %d seconds",
                             WIDECOL_MAX_TTL_S);
        using->ttl_s = with->ttl_s.integer;
    }
    return WIDECOL_OK;
}

static int too_big(const struct batch *batch, struct error *err)
{
    return error_set(err, WIDECOL_TOO_BIG,
                     "a batch, and so a row or a value, may take at most %zu bytes, an eighth of "
                     "the memory budget",
                     batch->max_bytes);
}

static int check_batch(const struct batch *batch, struct error *err)
{
    if (unlikely(batch->bytes.failed))
        return error_nomem(err);
    return unlikely(batch->bytes.size > batch->max_bytes) ? too_big(batch, err) : WIDECOL_OK;
}

/* Refuses values that cannot fit before any of their bytes are read. */
static int start_write(struct batch *batch, const widecol_value *values, size_t count,
                       struct error *err)
{
    if (values == NULL)
        return error_set(err, WIDECOL_INVALID, "the values are NULL");
    size_t size = batch->bytes.size;
    for (size_t i = 0; i < count; i++)
        size += kind_has_bytes(values[i].kind) ? values[i].size : 0;
    arena_reset(&batch->scratch);
    return unlikely(size > batch->max_bytes) ? too_big(batch, err) : WIDECOL_OK;
}

static int import_cells(struct batch *batch, const struct schema *schema,
                        const widecol_value *values, size_t count, struct row *row,
                        struct error *err)
{
    for (size_t i = schema->key_count; i < count; i++) {
        if (values[i].kind == WIDECOL_UNSET)
            continue;
        struct cell *cell = &row->cells[row->cell_count++];
        cell->column = schema->columns[i].id;
        if (values[i].kind == WIDECOL_NULL) {
            cell->value = widecol_null();
            continue;
        }
        const int rc =
            column_import(&schema->columns[i], &values[i], &batch->scratch, &cell->value, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
    return WIDECOL_OK;
}

int write_row(struct batch *batch, const struct schema *schema, const widecol_value *values,
              size_t count, bool inserts, const struct using *using, struct error *err)
{
    if (count < schema->key_count)
        return error_set(err, WIDECOL_INVALID, "the row lacks primary key column \"%s\"",
                         schema->columns[count].name);
    if (count > schema->column_count)
        return error_set(err, WIDECOL_INVALID, "the row has %zu values, but %s.%s has %u columns",
                         count, schema->keyspace, schema->name, schema->column_count);
    struct key key;
    int rc = start_write(batch, values, count, err);
    if (rc == WIDECOL_OK)
        rc = schema_import_key(schema, values, schema->key_count, &batch->scratch, &key, err);
    if (rc != WIDECOL_OK)
        return rc;

    struct row row = {key.clustering, arena_alloc(&batch->scratch, count * sizeof *row.cells), 0};
    if (row.cells == NULL)
        return error_nomem(err);
    if (inserts)
        row.cells[row.cell_count++] = (struct cell){widecol_int(0), .column = COLUMN_MARKER};
    rc = import_cells(batch, schema, values, count, &row, err);
    if (rc != WIDECOL_OK || row.cell_count == 0)
        return rc;
    mutation_put_row(&batch->bytes, schema, SECTION_ROWS, &key.partition, &row, using->stamp,
                     using->ttl_s);
    return check_batch(batch, err);
}

static int start_delete(struct batch *batch, const struct schema *schema,
                        const widecol_value *values, size_t count, struct key *key,
                        struct error *err)
{
    const int rc = start_write(batch, values, MIN(count, schema->key_count), err);
    return rc != WIDECOL_OK ? rc
                            : schema_import_key(schema, values, count, &batch->scratch, key, err);
}

int write_delete(struct batch *batch, const struct schema *schema, const widecol_value *values,
                 size_t count, const struct using *using, struct error *err)
{
    struct key key;
    const int rc = start_delete(batch, schema, values, count, &key, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (count == schema->key_count || key.clustering_count == 0) {
        struct cell deletion = cell_of_deletion(LIFE_NONE);
        const struct row row = {key.clustering, &deletion, 1};
        const enum section section = count == schema->key_count ? SECTION_ROWS : SECTION_HEADS;
        mutation_put_row(&batch->bytes, schema, section, &key.partition, &row, using->stamp, 0);
    } else {
        const struct slice slice = slice_of_prefix(key.clustering, key.clustering_count);
        mutation_put_range(&batch->bytes, schema, &key.partition, &slice, using->stamp);
    }
    return check_batch(batch, err);
}

static int import_end(struct batch *batch, const struct column *column, struct range_end *end,
                      widecol_value *stored, struct error *err)
{
    const widecol_value *given = end->value;
    if (given == NULL)
        return WIDECOL_OK;
    if (kind_has_bytes(given->kind) && given->size > WIDECOL_MAX_KEY_BYTES)
        return error_set(err, WIDECOL_TOO_BIG, "column \"%s\": a bound may have at most %d bytes",
                         column->name, WIDECOL_MAX_KEY_BYTES);
    end->value = stored;
    return column_import(column, given, &batch->scratch, stored, err);
}

int write_range_delete(struct batch *batch, const struct schema *schema,
                       const widecol_value *values, size_t count, struct range_end low,
                       struct range_end high, const struct using *using, struct error *err)
{
    struct key key;
    int rc = start_delete(batch, schema, values, count, &key, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (count == schema->key_count)
        return error_set(err, WIDECOL_INVALID,
                         "the key leaves no clustering column for the range to be over");
    widecol_value stored[2];
    rc = import_end(batch, &schema->columns[count], &low, &stored[0], err);
    if (rc == WIDECOL_OK)
        rc = import_end(batch, &schema->columns[count], &high, &stored[1], err);
    if (rc != WIDECOL_OK)
        return rc;

    const struct layout *layout = schema_clustering(schema);
    struct slice slice;
    if (!slice_of_range(layout, key.clustering, key.clustering_count, low, high, &batch->scratch,
                        &slice))
        return error_nomem(err);
    if (!slice_is_empty(layout, &slice))
        mutation_put_range(&batch->bytes, schema, &key.partition, &slice, using->stamp);
    return check_batch(batch, err);
}

void batch_free(struct batch *batch)
{
    buffer_free(&batch->bytes);
    arena_free(&batch->scratch);
}
