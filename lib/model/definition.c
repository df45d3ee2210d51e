#include "model/definition.h"

static const char DEFAULT_TTL[] = "default_time_to_live";
static const char GC_GRACE[] = "gc_grace_seconds";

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
        *column = (struct column){given->name, type_named(given->type), given->role, 0, 0};
        if (column->type == NULL)
            return error_set(err, WIDECOL_INVALID, "column \"%s\" has the unknown type \"%s\"",
                             given->name, given->type);
        if (!column_is_key(column))
            column->id = draft->next_column_id++;
    }
    return WIDECOL_OK;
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

void describe_indexes(const struct schema *schema, widecol_index *indexes)
{
    for (uint32_t i = 0; i < schema->index_count; i++) {
        const struct index *index = &schema->indexes[i];
        indexes[i] = (widecol_index){index->name, schema_column(schema, index->column_id)->name};
    }
}
