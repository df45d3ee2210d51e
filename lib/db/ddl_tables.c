/* ddl_tables.c - keyspaces, user types and tables. */
#include "db/change.h"
#include "model/definition.h"

int ddl_find_keyspace(const struct catalog *catalog, const char *name, struct keyspace **keyspace,
                      struct error *err)
{
    const int rc = name_check("keyspace", name, err);
    if (rc != WIDECOL_OK)
        return rc;
    *keyspace = catalog_keyspace(catalog, name);
    return *keyspace != NULL ? WIDECOL_OK
                             : error_set(err, WIDECOL_NOT_FOUND, "there is no keyspace %s", name);
}

int ddl_find_schema(const struct catalog *catalog, struct table_name name, struct schema **schema,
                    struct error *err)
{
    struct keyspace *keyspace;
    int rc = ddl_find_keyspace(catalog, name.keyspace, &keyspace, err);
    if (rc == WIDECOL_OK)
        rc = name_check("table", name.table, err);
    if (rc != WIDECOL_OK)
        return rc;
    *schema = catalog_schema_named(catalog, name.keyspace, name.table);
    if (*schema == NULL)
        return error_set(err, WIDECOL_NOT_FOUND, "there is no table %s.%s", name.keyspace,
                         name.table);
    return WIDECOL_OK;
}

int ddl_create_keyspace(struct database *db, const char *name, struct error *err)
{
    struct change change;
    struct keyspace *keyspace;
    int rc = change_begin(db, &change, err);
    if (rc == WIDECOL_OK)
        rc = name_check("keyspace", name, err);
    if (rc == WIDECOL_OK && catalog_keyspace(change.catalog, name) != NULL)
        rc = error_set(err, WIDECOL_EXISTS, "keyspace %s already exists", name);
    if (rc == WIDECOL_OK)
        rc = keyspace_make(name, &keyspace, err);
    if (rc == WIDECOL_OK)
        catalog_put_keyspace(change.catalog, keyspace);
    return change_end(&change, rc, err);
}

int ddl_drop_keyspace(struct database *db, const char *name, struct error *err)
{
    struct change change;
    struct keyspace *keyspace;
    const int rc = change_begin_keyspace(db, name, &change, &keyspace, err);
    if (rc == WIDECOL_OK)
        catalog_remove_keyspace(change.catalog, name);
    return change_end(&change, rc, err);
}

/* Whether any of the first `count` columns has the user type. */
static bool columns_have_type(const struct schema *schema, uint32_t count, const char *type)
{
    for (uint32_t i = 0; i < count; i++)
        if (type_has_user_type(schema->columns[i].type, type))
            return true;
    return false;
}

/* A value's bytes grow with its fields, and would then have another token. */
static bool is_partitioned_by(const struct schema *schema, const char *type)
{
    bool is_partitioned = columns_have_type(schema, schema->partition.count, type);
    for (uint32_t i = 0; i < schema->index_count; i++) {
        const struct schema *view = schema->indexes[i].view;
        is_partitioned |= view != NULL && columns_have_type(view, view->partition.count, type);
    }
    return is_partitioned;
}

/* Gives the changed type to the tables that have it. */
static int reseal_tables(struct change *change, const char *keyspace,
                         const struct type_change *request, struct error *err)
{
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < change->catalog->table_count; i++) {
        const struct table *table = change->catalog->tables[i];
        const struct schema *schema = table->schema;
        if (strcmp(schema->keyspace, keyspace) != 0 ||
            !columns_have_type(schema, schema->column_count, request->type))
            continue;
        if (request->kind == TYPE_DROP)
            return error_set(err, WIDECOL_INVALID,
                             "type %s cannot be dropped while table %s has it", request->type,
                             schema->name);
        if (request->kind == TYPE_ADD_FIELD && is_partitioned_by(schema, request->type))
            return error_set(err, WIDECOL_INVALID,
                             "type %s takes no more fields: it is in a partition key of %s",
                             request->type, schema->name);
        const struct schema draft = schema_draft(schema);
        rc = change_put_schema(change, table_draft(table), &draft, err);
    }
    return rc;
}

static int change_type(const struct keyspace *keyspace, const struct type_change *request,
                       struct keyspace **out, struct error *err)
{
    switch (request->kind) {
    case TYPE_CREATE:
        return keyspace_create_type(keyspace, request->type, request->fields, request->field_count,
                                    out, err);
    case TYPE_ADD_FIELD:
        return keyspace_add_field(keyspace, request->type, request->fields, out, err);
    case TYPE_RENAME_FIELD:
        return keyspace_rename_field(keyspace, request->type, request->from, request->to, out, err);
    default:
        return keyspace_drop_type(keyspace, request->type, out, err);
    }
}

int ddl_change_type(struct database *db, const char *keyspace_name,
                    const struct type_change *request, struct error *err)
{
    struct change change;
    struct keyspace *keyspace;
    struct keyspace *changed;
    int rc = change_begin_keyspace(db, keyspace_name, &change, &keyspace, err);
    if (rc == WIDECOL_OK)
        rc = change_type(keyspace, request, &changed, err);
    if (rc == WIDECOL_OK) {
        catalog_put_keyspace(change.catalog, changed);
        rc = reseal_tables(&change, keyspace_name, request, err);
    }
    return change_end(&change, rc, err);
}

int ddl_create_table(struct database *db, struct table_name name, const widecol_column *columns,
                     size_t column_count, const widecol_setting *settings, size_t setting_count,
                     struct error *err)
{
    struct change change;
    struct keyspace *keyspace;
    int rc = change_begin_keyspace(db, name.keyspace, &change, &keyspace, err);
    struct schema draft = {.id = db->manifest.next_id++,
                           .keyspace = name.keyspace,
                           .name = name.table,
                           .next_column_id = COLUMN_FIRST_ID,
                           .gc_grace_s = DEFAULT_GC_GRACE_S};
    if (rc == WIDECOL_OK)
        rc = change_check_name(&change, "table", name, err);
    if (rc == WIDECOL_OK)
        rc = draft_add_columns(&draft, columns, column_count, &change.arena, err);
    if (rc == WIDECOL_OK)
        rc = draft_apply_settings(&draft, settings, setting_count, err);
    if (rc == WIDECOL_OK)
        rc = change_put_schema(&change, (struct table){.shard_unit = db->config.memory_bytes},
                               &draft, err);
    return change_end(&change, rc, err);
}

int ddl_drop_table(struct database *db, struct table_name name, struct error *err)
{
    struct change change;
    struct table *table;
    int rc = change_begin_table(db, name, &change, &table, err);
    for (uint32_t i = 0; rc == WIDECOL_OK && i < table->schema->index_count; i++)
        if (table->schema->indexes[i].view != NULL)
            rc = error_set(err, WIDECOL_INVALID, "table %s cannot be dropped while it has view %s",
                           name.table, table->schema->indexes[i].name);
    if (rc == WIDECOL_OK)
        catalog_remove_table(change.catalog, table->schema->id);
    return change_end(&change, rc, err);
}

int ddl_truncate_table(struct database *db, struct table_name name, struct error *err)
{
    struct change change;
    struct table *table;
    int rc = change_begin_table(db, name, &change, &table, err);
    if (rc == WIDECOL_OK) {
        struct table draft = table_draft(table);
        draft.since_sequence = atomic_load(&db->applied_sequence);
        draft.file_count = 0;
        rc = change_put_table(&change, &draft, err);
    }
    return change_end(&change, rc, err);
}

static int alter_draft(struct schema *draft, const struct schema *schema,
                       const struct alteration *alteration, struct arena *arena, struct error *err)
{
    switch (alteration->kind) {
    case ALTER_ADD:
        return draft_add_column(draft, schema, alteration->column, arena, err);
    case ALTER_DROP:
        return draft_drop_column(draft, schema, alteration->from, arena, err);
    case ALTER_RENAME:
        return draft_rename_column(draft, schema, alteration->from, alteration->to, arena, err);
    default:
        return draft_apply_settings(draft, alteration->settings, alteration->setting_count, err);
    }
}

int ddl_alter_table(struct database *db, struct table_name name,
                    const struct alteration *alteration, struct error *err)
{
    struct change change;
    struct table *table;
    int rc = change_begin_table(db, name, &change, &table, err);
    if (rc == WIDECOL_OK) {
        struct schema draft = schema_draft(table->schema);
        rc = alter_draft(&draft, table->schema, alteration, &change.arena, err);
        if (rc == WIDECOL_OK)
            rc = change_put_schema(&change, table_draft(table), &draft, err);
    }
    return change_end(&change, rc, err);
}
