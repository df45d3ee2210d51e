#include "model/terms.h"

#include "model/view_rows.h"

enum { ENTRY_BYTES = 112 };

size_t index_entry_bytes(const struct schema *schema, size_t cell_count, size_t write_bytes)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < schema->index_count; i++) {
        const struct index *index = &schema->indexes[i];
        const struct column *column = schema_column(schema, index->column_id);
        bytes += ENTRY_BYTES * (column != NULL && column->type->multi_cell ? cell_count : 1);
        if (index_makes_terms(index))
            bytes += write_bytes;
    }
    return bytes;
}

bool entry_term(const widecol_value *key, const widecol_value *value, struct arena *arena,
                widecol_value *term)
{
    const widecol_value pair[] = {*key, *value};
    return bound_make(&(struct position){pair, COUNT_OF(pair), SIDE_AT}, arena, term);
}

/* Returns a type of bounds that lies in the arena with its layout, or NULL. */
static const struct type *keep_bound_type(const struct layout *layout, struct arena *arena)
{
    const struct layout *kept = arena_copy(arena, layout, sizeof *layout);
    struct bound_type *bound_type = arena_alloc(arena, sizeof *bound_type);
    if (kept == NULL || bound_type == NULL)
        return NULL;
    bound_type_init(bound_type, kept);
    return &bound_type->type;
}

static const char *why_not_indexed(const struct schema *schema, const struct column *column,
                                   int kind)
{
    const struct type *type = column->type;

    if (kind != WIDECOL_INDEX_VALUES && !(type->code == TYPE_MAP && type->multi_cell))
        return "only a map that is not frozen has keys and entries to index";
    if (schema->has_counters)
        return "a table with counters takes no index";
    if (!type->ordered && kind != WIDECOL_INDEX_KEYS)
        return "a duration cannot be indexed";
    if (type->code == TYPE_USER && type->multi_cell)
        return "a user type can be indexed only if it is frozen";
    if (column->role == WIDECOL_PARTITION_KEY && schema->partition.count == 1)
        return "a lone partition key needs no index";
    return NULL;
}

int index_seal(struct schema *schema, const struct keyspace *keyspace, struct index *index,
               struct error *err)
{
    if (index->kind == INDEX_VIEW) {
        const int rc = view_seal(schema, keyspace, index, err);
        if (rc != WIDECOL_OK)
            return rc;
        const struct layout layout = view_term_layout(index->view);
        index->term_type = keep_bound_type(&layout, &schema->arena);
        if (index->term_type == NULL)
            schema_release(index->view);
        return index->term_type == NULL ? error_nomem(err) : WIDECOL_OK;
    }
    const struct column *column = schema_column(schema, index->column_id);
    if (column == NULL)
        return error_set(err, WIDECOL_INVALID, "index %s has no column", index->name);
    const char *reason = why_not_indexed(schema, column, index->kind);
    if (reason != NULL)
        return error_set(err, WIDECOL_INVALID, "column \"%s\": %s", column->name, reason);
    const struct index *earlier = schema_index_on(schema, column->id, index->kind);
    if (earlier != NULL)
        return error_set(err, WIDECOL_EXISTS, "column \"%s\" already has the index %s",
                         column->name, earlier->name);

    index->names_partitions = column_is_shared(column);
    const bool takes_paths = index->kind == WIDECOL_INDEX_KEYS ||
                             (column->type->multi_cell && column->type->code == TYPE_SET);
    index->term_type = takes_paths ? column->path_type : column->cell_type;
    if (index->kind == WIDECOL_INDEX_ENTRIES)
        index->term_type = keep_bound_type(
            &(struct layout){2, {{column->path_type, false}, {column->cell_type, false}}},
            &schema->arena);
    return index->term_type == NULL ? error_nomem(err) : WIDECOL_OK;
}

bool index_has_column(const struct index *index, uint32_t column_id)
{
    bool has = index->column_id == column_id;
    for (uint32_t i = 0; index->view != NULL && i < index->view->column_count; i++)
        has |= index->view->columns[i].source_id == column_id;
    for (uint32_t i = 0; i < index->filter_count; i++)
        has |= index->filters[i].operand.column->id == column_id;
    return has;
}

static int add_cell_terms(const struct index *index, const struct column *column,
                          const struct row *row, struct arena *arena, struct buffer *terms,
                          struct error *err)
{
    const struct row cells = row_column(row, column->id);
    for (uint32_t i = 0; i < cells.cell_count; i++) {
        const struct cell *cell = &cells.cells[i];
        if (cell->value.kind == WIDECOL_NULL)
            continue;
        widecol_value term = cell->value;
        if (index->kind == WIDECOL_INDEX_ENTRIES) {
            if (!entry_term(&cell->path, &cell->value, arena, &term))
                return error_nomem(err);
        } else if (cell_has_path(cell) &&
                   (index->kind == WIDECOL_INDEX_KEYS || column->type->code == TYPE_SET)) {
            term = cell->path;
        }
        buffer_put(terms, &term, sizeof term);
    }
    return terms->failed ? error_nomem(err) : WIDECOL_OK;
}

int index_terms(const struct schema *schema, const struct index *index,
                const struct partition_key *partition, const struct row *row, struct arena *arena,
                struct buffer *terms, struct error *err)
{
    const struct column *column = schema_column(schema, index->column_id);
    if (column != NULL && !column_is_key(column))
        return add_cell_terms(index, column, row, arena, terms, err);
    if (!index->names_partitions && !row_is_live(row, 0))
        return WIDECOL_OK;

    widecol_value values[WIDECOL_MAX_KEY_COLUMNS];
    int rc = schema_split_key(schema, partition, values, err);
    const struct whole_row whole = {partition->token, values, NULL, row, 0};
    struct view_key key = {.term = widecol_null()};
    if (rc == WIDECOL_OK && column == NULL) {
        rc = view_key_of(index, &whole, arena, &key, err);
    } else if (rc == WIDECOL_OK) {
        const struct operand operand = operand_of(column);
        rc = select_operand(&operand, &whole, arena, &key.term, err);
    }
    if (rc == WIDECOL_OK && key.term.kind != WIDECOL_NULL)
        buffer_put(terms, &key.term, sizeof key.term);
    return terms->failed ? error_nomem(err) : rc;
}
