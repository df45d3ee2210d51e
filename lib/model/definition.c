#include "model/definition.h"

#include "model/terms.h"

static const char DEFAULT_TTL[] = "default_time_to_live";
static const char GC_GRACE[] = "gc_grace_seconds";

static int check_name_is_new(const struct schema *schema, const char *name, struct error *err)
{
    const struct column *column;
    if (schema_find_column(schema, name, &column, err) != WIDECOL_OK)
        return WIDECOL_OK;
    return error_set(err, WIDECOL_EXISTS, "table %s.%s already has a column \"%s\"",
                     schema->keyspace, schema->name, name);
}

int draft_add_columns(struct schema *draft, const widecol_column *columns, size_t count,
                      struct arena *arena, struct error *err)
{
    if (columns == NULL && count > 0)
        return error_set(err, WIDECOL_INVALID, "the columns are NULL");
    if (count > WIDECOL_MAX_COLUMNS - draft->column_count)
        return error_set(err, WIDECOL_TOO_BIG, "a table may have at most %d columns",
                         WIDECOL_MAX_COLUMNS);
    struct column *all = arena_alloc(arena, (draft->column_count + count) * sizeof *all);
    if (all == NULL)
        return error_nomem(err);
    store_bytes((uint8_t *)all, draft->columns, draft->column_count * sizeof *all);
    draft->columns = all;
    for (size_t i = 0; i < count; i++) {
        const widecol_column *given = &columns[i];
        if (given->name == NULL || given->type == NULL)
            return error_set(err, WIDECOL_INVALID, "the name or the type of column %zu is NULL",
                             i + 1);
        struct column *column = &all[draft->column_count++];
        *column =
            (struct column){.name = given->name, .type_text = given->type, .role = given->role};
        if (draft->next_column_id == MAX_COLUMN_ID)
            return error_set(err, WIDECOL_TOO_BIG,
                             "the table has had as many columns as it ever can");
        if (!column_is_key(column))
            column->id = draft->next_column_id++;
    }
    return WIDECOL_OK;
}

int draft_add_column(struct schema *draft, const struct schema *schema,
                     const widecol_column *column, struct arena *arena, struct error *err)
{
    int rc = draft_add_columns(draft, column, 1, arena, err);
    if (rc == WIDECOL_OK && column_is_key(&draft->columns[draft->column_count - 1]))
        rc = error_set(err, WIDECOL_INVALID, "column \"%s\" cannot be added to the primary key",
                       column->name);
    return rc != WIDECOL_OK ? rc : check_name_is_new(schema, column->name, err);
}

/* Gives the draft a copy of its columns, and finds one of them in that. */
static int copy_columns(struct schema *draft, const struct schema *schema, const char *name,
                        struct arena *arena, struct column **column, struct error *err)
{
    const struct column *found;
    const int rc = schema_find_column(schema, name, &found, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct column *all = arena_copy(arena, schema->columns, schema->column_count * sizeof *all);
    if (all == NULL)
        return error_nomem(err);
    draft->columns = all;
    *column = all + (found - schema->columns);
    return WIDECOL_OK;
}

int draft_drop_column(struct schema *draft, const struct schema *schema, const char *name,
                      struct arena *arena, struct error *err)
{
    struct column *column;
    const int rc = copy_columns(draft, schema, name, arena, &column, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (column_is_key(column))
        return error_set(err, WIDECOL_INVALID, "key column \"%s\" cannot be dropped", name);
    for (uint32_t i = 0; i < schema->index_count; i++)
        if (index_has_column(&schema->indexes[i], column->id))
            return error_set(err, WIDECOL_INVALID,
                             "column \"%s\" cannot be dropped while %s has it", name,
                             schema->indexes[i].name);
    draft->column_count--;
    memmove(column, column + 1,
            (size_t)(draft->columns + draft->column_count - column) * sizeof *column);
    return WIDECOL_OK;
}

int draft_rename_column(struct schema *draft, const struct schema *schema, const char *from,
                        const char *to, struct arena *arena, struct error *err)
{
    struct column *column;
    const int rc = copy_columns(draft, schema, from, arena, &column, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (!column_is_key(column))
        return error_set(err, WIDECOL_INVALID,
                         "column \"%s\" is not in the primary key, so it cannot be renamed", from);
    column->name = to;
    return check_name_is_new(schema, to, err);
}

int draft_apply_settings(struct schema *draft, const widecol_setting *settings, size_t count,
                         struct error *err)
{
    if (settings == NULL && count > 0)
        return error_set(err, WIDECOL_INVALID, "the settings are NULL");
    for (size_t i = 0; i < count; i++) {
        const char *name = settings[i].name == NULL ? "" : settings[i].name;
        const bool is_ttl = strcmp(name, DEFAULT_TTL) == 0;
        if (!is_ttl && strcmp(name, GC_GRACE) != 0)
            return error_set(err, WIDECOL_INVALID, "there is no setting \"%s\": use %s or %s", name,
                             DEFAULT_TTL, GC_GRACE);
        if (settings[i].value.kind != WIDECOL_INT)
            return error_set(err, WIDECOL_INVALID, "%s must be an INT", name);
        *(is_ttl ? &draft->default_ttl_s : &draft->gc_grace_s) = settings[i].value.integer;
    }
    return WIDECOL_OK;
}

void describe_columns(const struct schema *schema, widecol_column *columns)
{
    for (uint32_t i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        columns[i] = (widecol_column){column->name, column->type->name, column->role};
    }
}

void describe_settings(const struct schema *schema, widecol_setting *settings)
{
    settings[0] = (widecol_setting){DEFAULT_TTL, widecol_int(schema->default_ttl_s)};
    settings[1] = (widecol_setting){GC_GRACE, widecol_int(schema->gc_grace_s)};
}

size_t describe_indexes(const struct schema *schema, widecol_index *indexes)
{
    size_t count = 0;
    for (uint32_t i = 0; i < schema->index_count; i++) {
        const struct index *index = &schema->indexes[i];
        if (index->kind != INDEX_VIEW)
            indexes[count++] = (widecol_index){
                index->name, schema_column(schema, index->column_id)->name, index->kind};
    }
    return count;
}
