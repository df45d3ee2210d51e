#include "model/schema.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "model/terms.h"

static int check_name_size(const char *what, const char *name, struct error *err)
{
    if (name == NULL || name[0] == '\0')
        return error_set(err, WIDECOL_INVALID, "the %s name is missing or empty", what);
    if (strnlen(name, WIDECOL_MAX_NAME_BYTES + 1) > WIDECOL_MAX_NAME_BYTES)
        return error_set(err, WIDECOL_TOO_BIG, "the %s name is longer than %d bytes", what,
                         WIDECOL_MAX_NAME_BYTES);
    if (!utf8_valid((const uint8_t *)name, strlen(name)))
        return error_set(err, WIDECOL_INVALID, "the %s name is not UTF-8", what);
    return WIDECOL_OK;
}

int name_check(const char *what, const char *name, struct error *err)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    const int rc = check_name_size(what, name, err);
    if (rc == WIDECOL_OK && name[strspn(name, allowed)] != '\0')
        return error_set(err, WIDECOL_INVALID,
                         "the %s name \"%s\" may hold only ASCII letters, digits and '_'", what,
                         name);
    return rc;
}

/* The groups that columns come in, in order. */
static int role_rank(int32_t role)
{
    switch (role) {
    case WIDECOL_PARTITION_KEY:
        return 0;
    case WIDECOL_CLUSTERING_ASC:
    case WIDECOL_CLUSTERING_DESC:
        return 1;
    case WIDECOL_REGULAR:
    case WIDECOL_STATIC:
        return 2;
    default:
        return -1;
    }
}

static int check_column(const struct column *column, const struct column *previous,
                        struct error *err)
{
    const int rc = check_name_size("column", column->name, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (role_rank(column->role) < 0)
        return error_set(err, WIDECOL_INVALID, "column \"%s\" has the unknown role %d",
                         column->name, column->role);
    if (previous == NULL ? column->role != WIDECOL_PARTITION_KEY
                         : role_rank(column->role) < role_rank(previous->role))
        return error_set(err, WIDECOL_INVALID,
                         "column \"%s\" is out of place: the partition key comes first, then the "
                         "clustering key, then the rest",
                         column->name);
    return WIDECOL_OK;
}

static void derive_cell_types(struct column *column)
{
    const struct type *type = column->type;
    column->path_type = NULL;
    column->cell_type = type;
    if (!type->multi_cell)
        return;
    column->path_type = column->cell_type = type_of(TYPE_BLOB);
    if (type->code == TYPE_LIST || type->code == TYPE_MAP)
        column->cell_type = type->children[type->child_count - 1];
    if (type->code == TYPE_SET || type->code == TYPE_MAP)
        column->path_type = type->children[0];
    if (type->code == TYPE_SET)
        column->cell_type = type_of(TYPE_INT);
    if (type->code == TYPE_USER)
        column->path_type = type_of(TYPE_INT);
}

static int type_column(struct schema *schema, const struct keyspace *keyspace,
                       struct column *column, struct error *err)
{
    const int rc = type_parse(keyspace, column->type_text, &schema->arena, &column->type, err);
    if (rc != WIDECOL_OK) {
        error_prefix(err, "column \"%s\"", column->name);
        return rc;
    }
    const struct type *type = column->type;
    column->type_text = type->name;
    derive_cell_types(column);
    if (column_is_key(column) && (!type->ordered || type->multi_cell))
        return error_set(err, WIDECOL_INVALID, "column \"%s\": a %s cannot be part of a key%s",
                         column->name, type->name,
                         type->ordered && type->code != TYPE_COUNTER ? " unless it is frozen" : "");
    return WIDECOL_OK;
}

static int place_cell_column(struct schema *schema, struct column *column, struct error *err)
{
    const bool follows_cells = column > schema->columns + schema->key_count;
    const bool must_rise = follows_cells && schema->view_id == 0;
    if (column->id < (must_rise ? column[-1].id + 1 : COLUMN_FIRST_ID) ||
        column->id >= schema->next_column_id)
        return error_set(err, WIDECOL_INVALID, "column \"%s\" has a bad id", column->name);
    if (column->role == WIDECOL_STATIC && schema_clustering(schema)->count == 0)
        return error_set(err, WIDECOL_INVALID,
                         "column \"%s\" can be static only in a table with a clustering key",
                         column->name);
    const bool is_counter = column->type->code == TYPE_COUNTER;
    if (follows_cells && is_counter != schema->has_counters)
        return error_set(err, WIDECOL_INVALID,
                         "column \"%s\": outside the key, all columns or none must be counters",
                         column->name);
    if (is_counter && schema->default_ttl_s != 0)
        return error_set(err, WIDECOL_INVALID, "counter \"%s\" cannot have a default_time_to_live",
                         column->name);
    schema->by_id[column->id] = column;
    schema->has_counters = is_counter;
    schema->has_statics |= column->role == WIDECOL_STATIC;
    schema->has_multi_cell |= column->type->multi_cell;
    return WIDECOL_OK;
}

static int place_key_column(struct schema *schema, struct column *column, struct error *err)
{
    const bool partitions = column->role == WIDECOL_PARTITION_KEY;
    struct layout *layout = partitions ? &schema->partition : &schema->layouts[SECTION_ROWS];
    if (layout->count == WIDECOL_MAX_KEY_COLUMNS)
        return error_set(err, WIDECOL_TOO_BIG, "the %s key has more than %d columns",
                         partitions ? "partition" : "clustering", WIDECOL_MAX_KEY_COLUMNS);
    column->place = layout->count++;
    layout->parts[column->place] =
        (struct layout_part){column->type, column->role == WIDECOL_CLUSTERING_DESC};
    column->id = COLUMN_FIRST_KEY_ID + schema->key_count++;
    return WIDECOL_OK;
}

static int compare_column_names(const void *a, const void *b)
{
    return strcmp((*(const struct column *const *)a)->name,
                  (*(const struct column *const *)b)->name);
}

static const char *keep_name(struct schema *schema, const char *name)
{
    return arena_string(&schema->arena, name, strlen(name));
}

static int seal_columns(struct schema *schema, const struct schema *draft,
                        const struct keyspace *keyspace, struct error *err)
{
    const size_t count = draft->column_count;
    struct column *columns = arena_copy(&schema->arena, draft->columns, count * sizeof *columns);
    schema->columns = columns;
    schema->by_name = arena_alloc(&schema->arena, count * sizeof(void *));
    schema->by_id = arena_zalloc(&schema->arena, draft->next_column_id * sizeof(void *));
    schema->all_columns = arena_alloc(&schema->arena, count * sizeof *schema->all_columns);
    if (columns == NULL || schema->by_name == NULL || schema->by_id == NULL ||
        schema->all_columns == NULL)
        return error_nomem(err);
    for (size_t i = 0; i < count; i++) {
        int rc = check_column(&columns[i], i == 0 ? NULL : &columns[i - 1], err);
        if (rc == WIDECOL_OK)
            rc = type_column(schema, keyspace, &columns[i], err);
        if (rc == WIDECOL_OK)
            rc = column_is_key(&columns[i]) ? place_key_column(schema, &columns[i], err)
                                            : place_cell_column(schema, &columns[i], err);
        if (rc != WIDECOL_OK)
            return rc;
        columns[i].name = keep_name(schema, columns[i].name);
        if (columns[i].name == NULL)
            return error_nomem(err);
        schema->by_name[i] = &columns[i];
        schema->all_columns[i] = (struct selector){operand_of(&columns[i]), WIDECOL_SELECT_VALUE};
        schema->needs_export |= columns[i].type->needs_export;
    }
    schema->dropped_count =
        schema->next_column_id - COLUMN_FIRST_ID - ((uint32_t)count - schema->key_count);
    qsort(schema->by_name, count, sizeof(void *), compare_column_names);
    for (size_t i = 1; i < count; i++)
        if (compare_column_names(&schema->by_name[i - 1], &schema->by_name[i]) == 0)
            return error_set(err, WIDECOL_INVALID, "two columns are named \"%s\"",
                             schema->by_name[i]->name);
    return WIDECOL_OK;
}

static int seal_indexes(struct schema *schema, const struct schema *draft,
                        const struct keyspace *keyspace, struct error *err)
{
    struct index *indexes = arena_zalloc(&schema->arena, draft->index_count * sizeof *indexes);
    schema->indexes = indexes;
    if (indexes == NULL)
        return error_nomem(err);
    for (; schema->index_count < draft->index_count; schema->index_count++) {
        const struct index *given = &draft->indexes[schema->index_count];
        int rc = name_check(given->kind == INDEX_VIEW ? "view" : "index", given->name, err);
        if (rc != WIDECOL_OK)
            return rc;
        const size_t size = input_left(&given->definition);
        const uint8_t *definition = arena_copy(&schema->arena, given->definition.next, size);
        struct index *index = &indexes[schema->index_count];
        *index = (struct index){.name = keep_name(schema, given->name),
                                .id = given->id,
                                .kind = given->kind,
                                .column_id = given->column_id,
                                .is_building = given->is_building};
        if (index->name == NULL || definition == NULL)
            return error_nomem(err);
        index->definition = input_of(definition, size);
        rc = index_seal(schema, keyspace, index, err);
        if (rc != WIDECOL_OK)
            return rc;
        schema->has_spread_views |= index->cell_count > 1;
    }
    return WIDECOL_OK;
}

static int check_draft(const struct schema *draft, struct error *err)
{
    const int rc = name_check("table", draft->name, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (draft->column_count == 0)
        return error_set(err, WIDECOL_INVALID, "a table needs a partition key column");
    if (draft->default_ttl_s < 0 || draft->default_ttl_s > WIDECOL_MAX_TTL_S)
        return error_set(err, WIDECOL_INVALID, "default_time_to_live must be from 0 to %d",
                         WIDECOL_MAX_TTL_S);
    if (draft->gc_grace_s < 0 || draft->gc_grace_s > INT32_MAX)
        return error_set(err, WIDECOL_INVALID, "gc_grace_seconds must be from 0 to %d", INT32_MAX);
    return WIDECOL_OK;
}

int schema_seal(const struct schema *draft, const struct keyspace *keyspace, struct schema **out,
                struct error *err)
{
    *out = NULL;
    int rc = check_draft(draft, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct schema *schema = calloc(1, sizeof *schema);
    if (schema == NULL)
        return error_nomem(err);
    refs_init(&schema->refs);
    schema->id = draft->id;
    schema->view_id = draft->view_id;
    schema->keyspace = keep_name(schema, keyspace->name);
    schema->name = keep_name(schema, draft->name);
    schema->column_count = draft->column_count;
    schema->next_column_id = draft->next_column_id;
    schema->default_ttl_s = draft->default_ttl_s;
    schema->gc_grace_s = draft->gc_grace_s;
    bound_type_init(&schema->bound_type, schema_clustering(schema));
    schema->layouts[SECTION_RANGES] = (struct layout){1, {{&schema->bound_type.type, false}}};

    rc = schema->keyspace == NULL || schema->name == NULL
             ? error_nomem(err)
             : seal_columns(schema, draft, keyspace, err);
    if (rc == WIDECOL_OK)
        rc = seal_indexes(schema, draft, keyspace, err);
    if (rc == WIDECOL_OK)
        *out = schema;
    else
        schema_release(schema);
    return rc;
}

struct schema *schema_retain(struct schema *schema)
{
    refs_add(&schema->refs);
    return schema;
}

void schema_release(struct schema *schema)
{
    if (schema == NULL || !refs_drop(&schema->refs))
        return;
    for (uint32_t i = 0; i < schema->index_count; i++)
        schema_release(schema->indexes[i].view);
    arena_free(&schema->arena);
    free(schema);
}

int schema_find_column(const struct schema *schema, const char *name, const struct column **column,
                       struct error *err)
{
    if (name == NULL)
        return error_set(err, WIDECOL_INVALID, "the column name is NULL");
    const struct column *wanted = &(struct column){.name = name};
    const struct column **found = bsearch(&wanted, schema->by_name, schema->column_count,
                                          sizeof(void *), compare_column_names);
    if (found == NULL)
        return error_set(err, WIDECOL_NOT_FOUND, "table %s.%s has no column \"%s\"",
                         schema->keyspace, schema->name, name);
    *column = *found;
    return WIDECOL_OK;
}

const struct index *schema_index_on(const struct schema *schema, uint32_t column_id, int kind)
{
    for (uint32_t i = 0; i < schema->index_count; i++)
        if (schema->indexes[i].column_id == column_id && schema->indexes[i].kind == kind)
            return &schema->indexes[i];
    return NULL;
}

const struct index *schema_index_named(const struct schema *schema, const char *name, bool is_view)
{
    for (uint32_t i = 0; i < schema->index_count; i++)
        if ((schema->indexes[i].kind == INDEX_VIEW) == is_view &&
            strcmp(schema->indexes[i].name, name) == 0)
            return &schema->indexes[i];
    return NULL;
}

const struct index *schema_index(const struct schema *schema, uint32_t id)
{
    for (uint32_t i = 0; i < schema->index_count; i++)
        if (schema->indexes[i].id == id)
            return &schema->indexes[i];
    return NULL;
}

int schema_import_key(const struct schema *schema, const widecol_value *given, size_t count,
                      struct arena *arena, struct key *key, struct error *err)
{
    const uint32_t partition_count = schema->partition.count;
    if (given == NULL)
        return error_set(err, WIDECOL_INVALID, "the key is NULL");
    if (count < partition_count)
        return error_set(err, WIDECOL_INVALID, "the key lacks partition key column \"%s\"",
                         schema->columns[count].name);
    if (count > schema->key_count)
        return error_set(err, WIDECOL_INVALID,
                         "the key has %zu values, but the primary key of %s.%s has %u columns",
                         count, schema->keyspace, schema->name, schema->key_count);
    widecol_value *values = arena_alloc(arena, count * sizeof *values);
    if (values == NULL)
        return error_nomem(err);
    size_t clustering_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const int rc = column_import(&schema->columns[i], &given[i], arena, &values[i], err);
        if (rc != WIDECOL_OK)
            return rc;
        if (i >= partition_count)
            clustering_bytes += (size_t)values[i].size + schema->columns[i].type->number_bytes;
    }
    if (clustering_bytes > WIDECOL_MAX_KEY_BYTES && schema->view_id == 0)
        return error_set(err, WIDECOL_TOO_BIG, "the clustering key has %zu bytes; the limit is %d",
                         clustering_bytes, WIDECOL_MAX_KEY_BYTES);
    key->clustering = values + partition_count;
    key->clustering_count = (uint32_t)count - partition_count;
    return schema_make_partition_key(schema, values, arena, &key->partition, err);
}

bool key_keep(struct key *key, struct arena *arena)
{
    key->partition.bytes = arena_copy(arena, key->partition.bytes, key->partition.size);
    key->clustering = values_keep(key->clustering, key->clustering_count, arena);
    return key->partition.bytes != NULL && key->clustering != NULL;
}
