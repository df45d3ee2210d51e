#include "model/view_rows.h"

enum { TERM_PREFIX_COUNT = 2 };

static int define_column(const struct schema *schema, const widecol_view_column *column,
                         struct arena *arena, struct buffer *out, struct error *err)
{
    if (column->name == NULL)
        return error_set(err, WIDECOL_INVALID, "the name of a view's column is NULL");
    struct operand source;
    const int rc = operand_import(schema, column->source != NULL ? column->source : column->name,
                                  column->element.kind != WIDECOL_UNSET ? &column->element : NULL,
                                  arena, &source, err);
    if (rc != WIDECOL_OK)
        return rc;
    buffer_put_string(out, column->name);
    buffer_put_signed(out, column->role);
    operand_encode(&source, out);
    return WIDECOL_OK;
}

int view_define(const struct query *filter, const widecol_view_column *columns, size_t count,
                struct buffer *out, struct error *err)
{
    if (filter->schema->view_id != 0)
        return error_set(err, WIDECOL_INVALID, "%s is a view, and cannot have one",
                         filter->schema->name);
    if (!query_has_only_restrictions(filter))
        return error_set(err, WIDECOL_INVALID, "a view's filter can have only conditions");
    if (columns == NULL || count > WIDECOL_MAX_COLUMNS)
        return error_set(err, columns == NULL ? WIDECOL_INVALID : WIDECOL_TOO_BIG,
                         "a view needs columns, and at most %d", WIDECOL_MAX_COLUMNS);
    struct arena arena = {0};
    int rc = WIDECOL_OK;
    buffer_put_varint(out, count);
    for (size_t i = 0; rc == WIDECOL_OK && i < count; i++)
        rc = define_column(filter->schema, &columns[i], &arena, out, err);
    arena_free(&arena);
    const size_t filter_count = BUFFER_COUNT(&filter->restrictions, struct restriction);
    buffer_put_varint(out, filter_count);
    for (size_t i = 0; i < filter_count; i++)
        restriction_encode(&BUFFER_ITEMS(&filter->restrictions, struct restriction)[i], out);
    return out->failed ? error_nomem(err) : rc;
}

static const char *why_not_shown(const struct column *column, const struct operand *source)
{
    if (source->column->role == WIDECOL_STATIC || column->role == WIDECOL_STATIC)
        return "a view has no static columns";
    if (operand_has_element(source) && source->column->type->code != TYPE_MAP)
        return "only a map's element can be a column of a view";
    if (!column_is_key(column) && (operand_has_element(source) || column_is_key(source->column)))
        return "an element, or a key column of the table, can only be in the view's key";
    return NULL;
}

static int take_columns(const struct schema *schema, struct input *in, struct column *columns,
                        struct operand *sources, size_t count, struct error *err)
{
    uint64_t key_columns = 0;
    for (size_t i = 0; i < count; i++) {
        struct column *column = &columns[i];
        column->name = input_string(in);
        column->role = (int32_t)input_signed(in);
        if (!operand_decode(schema, in, &sources[i]))
            return error_set(err, WIDECOL_NOT_FOUND, "the source of column \"%s\" has been dropped",
                             column->name);
        const char *reason = why_not_shown(column, &sources[i]);
        if (reason != NULL)
            return error_set(err, WIDECOL_INVALID, "column \"%s\": %s", column->name, reason);
        column->type_text = sources[i].type->name;
        column->id = column->source_id = sources[i].column->id;
        if (column_is_key(sources[i].column) && !operand_has_element(&sources[i]))
            key_columns |= (uint64_t)1 << (column->id - COLUMN_FIRST_KEY_ID);
    }
    if (key_columns != low_bits(schema->key_count))
        return error_set(err, WIDECOL_INVALID,
                         "a view's key must have the table's key column \"%s\"",
                         schema->columns[lowest_bit(~key_columns)].name);
    return WIDECOL_OK;
}

static int take_filters(struct schema *schema, struct input *in, struct index *index,
                        struct error *err)
{
    const uint32_t count = input_bounded(in, input_left(in));
    struct restriction *filters = arena_alloc(&schema->arena, count * sizeof *filters);
    index->filters = filters;
    if (filters == NULL)
        return error_nomem(err);
    for (; index->filter_count < count; index->filter_count++) {
        struct restriction *filter = &filters[index->filter_count];
        const int rc = restriction_decode(schema, in, &schema->arena, filter, err);
        if (rc == WIDECOL_CORRUPT)
            return error_set(err, WIDECOL_NOT_FOUND, "a column of the filter has been dropped");
        if (rc != WIDECOL_OK)
            return rc;
        if (filter->operand.column->role == WIDECOL_STATIC)
            return error_set(err, WIDECOL_INVALID, "a view cannot filter on static column \"%s\"",
                             filter->operand.column->name);
    }
    return WIDECOL_OK;
}

int view_seal(struct schema *schema, const struct keyspace *keyspace, struct index *index,
              struct error *err)
{
    if (schema->has_counters)
        return error_set(err, WIDECOL_INVALID, "table %s has counters, and cannot have a view",
                         schema->name);
    struct input in = index->definition;
    const uint32_t count = input_bounded(&in, WIDECOL_MAX_COLUMNS);
    struct column *columns = arena_zalloc(&schema->arena, count * sizeof *columns);
    struct operand *sources = arena_alloc(&schema->arena, count * sizeof *sources);
    if (columns == NULL || sources == NULL)
        return error_nomem(err);
    index->sources = sources;
    int rc = take_columns(schema, &in, columns, sources, count, err);
    if (rc == WIDECOL_OK)
        rc = take_filters(schema, &in, index, err);
    if (rc != WIDECOL_OK)
        return rc;

    size_t clustering_count = 0;
    for (size_t i = 0; i < count && column_is_key(&columns[i]); i++) {
        index->cell_count += !column_is_key(sources[i].column);
        clustering_count += columns[i].role != WIDECOL_PARTITION_KEY;
    }
    index->is_building &= index->cell_count > 1;
    if (clustering_count > MAX_VIEW_CLUSTERING_COLUMNS)
        return error_set(err, WIDECOL_TOO_BIG, "view %s has more than %d clustering columns",
                         index->name, MAX_VIEW_CLUSTERING_COLUMNS);
    struct schema draft = schema_draft(schema);
    draft.view_id = index->id;
    draft.name = index->name;
    draft.columns = columns;
    draft.column_count = count;
    draft.index_count = 0;
    return schema_seal(&draft, keyspace, &index->view, err);
}

struct layout view_term_layout(const struct schema *view)
{
    const struct layout *clustering = schema_clustering(view);
    struct layout layout = {TERM_PREFIX_COUNT + clustering->count,
                            {{type_of(TYPE_BIGINT), false}, {type_of(TYPE_BLOB), false}}};
    memcpy(layout.parts + TERM_PREFIX_COUNT, clustering->parts,
           clustering->count * sizeof *layout.parts);
    return layout;
}

static bool make_term(const struct partition_key *partition, const struct position *position,
                      struct arena *arena, widecol_value *term)
{
    widecol_value values[WIDECOL_MAX_KEY_COLUMNS];
    values[0] = widecol_int(partition->token);
    values[1] = value_of_bytes(WIDECOL_BYTES, partition->bytes, partition->size);
    store_bytes((uint8_t *)(values + TERM_PREFIX_COUNT), position->values,
                position->count * sizeof *values);
    const uint32_t count = partition->bytes == NULL ? 1 : TERM_PREFIX_COUNT + position->count;
    return bound_make(&(struct position){values, count, position->side}, arena, term);
}

int view_key_of(const struct index *index, const struct whole_row *whole, struct arena *arena,
                struct view_key *key, struct error *err)
{
    const struct schema *view = index->view;
    widecol_value *values = arena_alloc(arena, view->key_count * sizeof *values);
    key->term = widecol_null();
    key->values = values;
    if (values == NULL)
        return error_nomem(err);
    for (uint32_t i = 0; i < view->key_count; i++) {
        const int rc = select_operand(&index->sources[i], whole, arena, &values[i], err);
        if (rc != WIDECOL_OK || values[i].kind == WIDECOL_NULL)
            return rc;
    }
    const struct position position =
        position_of_row(schema_clustering(view), values + view->partition.count);
    const bool made = partition_key_encode(&view->partition, values, arena, &key->partition) &&
                      make_term(&key->partition, &position, arena, &key->term);
    return made ? WIDECOL_OK : error_nomem(err);
}

bool view_term_slice(const struct partition_key *partition, const struct slice *slice,
                     int64_t first_token, int64_t last_token, struct arena *arena,
                     struct slice *terms)
{
    widecol_value *bounds = arena_alloc(arena, 2 * sizeof *bounds);
    if (bounds == NULL)
        return false;
    *terms = (struct slice){{&bounds[0], 1, SIDE_BEFORE}, {&bounds[1], 1, SIDE_AFTER}};
    const struct partition_key first = {.token = first_token};
    const struct partition_key last = {.token = last_token};
    const struct slice all = slice_of_prefix(NULL, 0);
    if (partition == NULL)
        slice = &all;
    return make_term(partition == NULL ? &first : partition, &slice->start, arena, &bounds[0]) &&
           make_term(partition == NULL ? &last : partition, &slice->end, arena, &bounds[1]);
}

static bool is_key_cell(const struct schema *schema, const struct cell *cell)
{
    for (uint32_t i = 0; i < schema->index_count; i++) {
        const struct index *index = &schema->indexes[i];
        for (uint32_t j = 0; index->cell_count > 1 && j < index->view->key_count; j++) {
            const struct operand *source = &index->sources[j];
            if (source->column->id == cell->column &&
                (!cell_has_path(cell) ||
                 type_compare(source->column->path_type, &cell->path, &source->element) == 0))
                return true;
        }
    }
    return false;
}

bool view_key_cells(const struct schema *schema, const struct row *row, int64_t now_s,
                    struct arena *arena, struct row *kept)
{
    *kept =
        (struct row){row->clustering, arena_alloc(arena, row->cell_count * sizeof *row->cells), 0};
    for (uint32_t i = 0; kept->cells != NULL && i < row->cell_count; i++)
        if (cell_is_live(&row->cells[i], now_s) && is_key_cell(schema, &row->cells[i]))
            kept->cells[kept->cell_count++] = row->cells[i];
    return kept->cells != NULL;
}
