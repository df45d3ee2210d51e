#include "model/write.h"

#include "model/cells.h"

int using_resolve(const struct schema *schema, const widecol_using *with, bool deletes,
                  struct using *using, struct error *err)
{
    *using = (struct using){STAMP_AUTOMATIC, deletes ? 0 : schema->default_ttl_s};
    if (with == NULL)
        return WIDECOL_OK;
    if (schema->has_counters &&
        (with->timestamp_us.kind != WIDECOL_UNSET || with->ttl_s.kind != WIDECOL_UNSET))
        return error_set(err, WIDECOL_INVALID,
                         "table %s has counters, which take no timestamp or TTL", schema->name);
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

int write_begin(struct batch *batch, const widecol_value *values, size_t count,
                const struct using *using, struct error *err)
{
    if (values == NULL)
        return error_set(err, WIDECOL_INVALID, "the values are NULL");
    size_t size = batch->bytes.size;
    for (size_t i = 0; i < count; i++)
        size += values[i].kind >= WIDECOL_TEXT ? values[i].size : 0;
    arena_reset(&batch->scratch);
    batch->has_explicit |= using->stamp.counter == COUNTER_EXPLICIT_WRITE;
    return unlikely(size > batch->max_bytes) ? batch_too_big(batch, err) : WIDECOL_OK;
}

int write_check_column(const struct schema *present, const struct column *column, struct error *err)
{
    if (schema_column(present, column->id) != NULL)
        return WIDECOL_OK;
    return error_set(err, WIDECOL_NOT_FOUND, "column \"%s\" has been dropped", column->name);
}

/* Appends the cells that replace a collection. */
static int import_collection(struct batch *batch, const struct column *column,
                             const widecol_value *given, struct error *err)
{
    if (column->type->code == TYPE_COUNTER)
        return error_set(err, WIDECOL_INVALID,
                         "counter \"%s\" can be added to or deleted, but not set", column->name);
    widecol_value value;
    const int rc = column_import(column, given, &batch->scratch, &value, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct cell old = {.value = widecol_null(), .column = column->id, .form = FORM_PRECEDES};
    buffer_put(&batch->cells, &old, sizeof old);
    return cells_put_value(&batch->cells, column, &value, false, &batch->scratch)
               ? WIDECOL_OK
               : error_nomem(err);
}

/* What is written to a row or a head. */
struct row_write {
    const struct schema *schema;
    const widecol_value *values;
    size_t count;
    const struct using *using;
    struct subject subject; /* With the table's present schema. */
};

ALWAYS_INLINE int write_section(struct batch *batch, struct row_write *write, enum section section,
                                bool has_marker, struct error *err)
{
    const struct schema *schema = write->schema;
    struct buffer *cells = &batch->cells;
    buffer_clear(cells);
    if (has_marker)
        buffer_put(cells, &(struct cell){widecol_int(0), .column = COLUMN_MARKER},
                   sizeof(struct cell));
    const int32_t role = section == SECTION_HEADS ? WIDECOL_STATIC : WIDECOL_REGULAR;
    for (size_t i = schema->key_count; i < write->count; i++) {
        const struct column *column = &schema->columns[i];
        const widecol_value *given = &write->values[i];
        if (given->kind == WIDECOL_UNSET || column->role != role)
            continue;
        int rc = WIDECOL_OK;
        if (unlikely(column->path_type != NULL) && given->kind != WIDECOL_NULL) {
            rc = import_collection(batch, column, given, err);
        } else {
            struct cell *cell = buffer_extend(cells, sizeof *cell);
            if (unlikely(cell == NULL))
                break;
            cell->column = column->id;
            cell->form = FORM_SHARED;
            cell->path = (widecol_value){0};
            if (given->kind == WIDECOL_NULL)
                cell->value = widecol_null();
            else
                rc = column_import(column, given, &batch->scratch, &cell->value, err);
        }
        if (unlikely(rc != WIDECOL_OK))
            return rc;
    }
    write->subject.section = section;
    return batch_put_cells(batch, &write->subject, write->using, err);
}

/* Whether a write sets static columns, and neither the clustering key nor any other. */
static bool is_static_only(const struct schema *schema, const widecol_value *values, size_t count)
{
    bool has_static = false;
    for (size_t i = schema->partition.count; i < count; i++) {
        if (values[i].kind != WIDECOL_UNSET && schema->columns[i].role != WIDECOL_STATIC)
            return false;
        has_static |= values[i].kind != WIDECOL_UNSET;
    }
    return has_static;
}

static int check_row(const struct row_write *write, const struct schema *present, bool inserts,
                     struct error *err)
{
    const struct schema *schema = write->schema;
    if (write->count < schema->key_count)
        return error_set(err, WIDECOL_INVALID, "the row lacks primary key column \"%s\"",
                         schema->columns[write->count].name);
    if (write->count > schema->column_count)
        return error_set(err, WIDECOL_INVALID, "the row has %zu values, but %s.%s has %u columns",
                         write->count, schema->keyspace, schema->name, schema->column_count);
    if (inserts && present->has_counters)
        return error_set(err, WIDECOL_INVALID, "table %s has counters, and takes no inserts",
                         schema->name);
    int rc = WIDECOL_OK;
    if (unlikely(schema->dropped_count != present->dropped_count) && write->values != NULL)
        for (size_t i = schema->key_count; rc == WIDECOL_OK && i < write->count; i++)
            if (write->values[i].kind != WIDECOL_UNSET)
                rc = write_check_column(present, &schema->columns[i], err);
    return rc;
}

int write_row(struct batch *batch, const struct schema *schema, const struct schema *present,
              const widecol_value *values, size_t count, bool inserts, const struct using *using,
              struct error *err)
{
    struct row_write write = {schema, values, count, using, {.schema = present}};
    int rc = check_row(&write, present, inserts, err);
    if (rc == WIDECOL_OK)
        rc = write_begin(batch, values, count, using, err);
    if (rc != WIDECOL_OK)
        return rc;
    const bool has_row = !schema->has_statics || !is_static_only(schema, values, count);
    rc = schema_import_key(schema, values, has_row ? schema->key_count : schema->partition.count,
                           &batch->scratch, &write.subject.key, err);
    if (rc == WIDECOL_OK && schema->has_statics)
        rc = write_section(batch, &write, SECTION_HEADS, false, err);
    if (rc == WIDECOL_OK && has_row)
        rc = write_section(batch, &write, SECTION_ROWS, inserts, err);
    return rc;
}

static int start_delete(struct batch *batch, const struct schema *schema,
                        const widecol_value *values, size_t count, const struct using *using,
                        struct key *key, struct error *err)
{
    const int rc = write_begin(batch, values, MIN(count, schema->key_count), using, err);
    return rc != WIDECOL_OK ? rc
                            : schema_import_key(schema, values, count, &batch->scratch, key, err);
}

int write_delete(struct batch *batch, const struct schema *schema, const widecol_value *values,
                 size_t count, const struct using *using, struct error *err)
{
    struct key key;
    const int rc = start_delete(batch, schema, values, count, using, &key, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (count == schema->key_count || key.clustering_count == 0) {
        struct cell deletion = cell_of_deletion(LIFE_NONE);
        const struct row row = {key.clustering, &deletion, 1};
        const enum section section = count == schema->key_count ? SECTION_ROWS : SECTION_HEADS;
        mutation_put_row(&batch->bytes, schema, section, &key.partition, &row, using->stamp, 0);
        return batch_check(batch, ROW_OVERHEAD_BYTES, err);
    }
    const struct slice slice = slice_of_prefix(key.clustering, key.clustering_count);
    mutation_put_range(&batch->bytes, schema, &key.partition, &slice, using->stamp);
    return batch_check(batch, RANGE_OVERHEAD_BYTES, err);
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
    int rc = start_delete(batch, schema, values, count, using, &key, err);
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
    return batch_check(batch, RANGE_OVERHEAD_BYTES, err);
}
