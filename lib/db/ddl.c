#include "db/ddl.h"

#include "db/commit.h"
#include "db/compaction.h"
#include "db/flush.h"
#include "db/view.h"
#include "model/definition.h"

/* One change of the schema, with the locks that it needs. */
struct change {
    struct database *db;
    struct catalog *catalog; /* The copy being edited. */
    struct arena arena;
};

/* Whatever the result, change_end must follow. */
static int change_begin(struct database *db, struct change *change, struct error *err)
{
    mutex_lock(&db->commit_lock);
    const int rc = commit_sync(db, atomic_load(&db->applied_sequence), err);
    mutex_lock(&db->manifest_lock);
    *change = (struct change){db, catalog_copy(view_catalog_locked(db), 1, 1), {0}};
    return rc == WIDECOL_OK && change->catalog == NULL ? error_nomem(err) : rc;
}

/* Installs the change if `rc` is WIDECOL_OK. */
static int change_end(struct change *change, int rc, struct error *err)
{
    struct database *db = change->db;
    db->last_part = NULL;
    if (rc == WIDECOL_OK)
        rc = view_install(db, change->catalog, NULL, err);
    else
        catalog_release(change->catalog);
    atomic_fetch_add(&db->schema_generation, 1);
    mutex_unlock(&db->manifest_lock);
    mutex_unlock(&db->commit_lock);
    arena_free(&change->arena);
    return rc;
}

static int put_table(struct change *change, const struct table *draft, struct error *err)
{
    struct table *table;
    const int rc = table_make(draft, &table, err);
    if (rc == WIDECOL_OK)
        catalog_put_table(change->catalog, table);
    return rc;
}

static int put_schema(struct change *change, struct table table, const struct schema *draft,
                      struct error *err)
{
    int rc = schema_seal(draft, &table.schema, err);
    if (rc == WIDECOL_OK)
        rc = put_table(change, &table, err);
    schema_release(table.schema);
    return rc;
}

int ddl_find_keyspace(const struct catalog *catalog, const char *keyspace, struct error *err)
{
    const int rc = name_check("keyspace", keyspace, err);
    if (rc == WIDECOL_OK && !catalog_has_keyspace(catalog, keyspace))
        return error_set(err, WIDECOL_NOT_FOUND, "there is no keyspace %s", keyspace);
    return rc;
}

int ddl_find_table(const struct catalog *catalog, struct table_name name, struct table **table,
                   struct error *err)
{
    int rc = ddl_find_keyspace(catalog, name.keyspace, err);
    if (rc == WIDECOL_OK)
        rc = name_check("table", name.table, err);
    if (rc != WIDECOL_OK)
        return rc;
    *table = catalog_table_named(catalog, name.keyspace, name.table);
    if (*table == NULL)
        return error_set(err, WIDECOL_NOT_FOUND, "there is no table %s.%s", name.keyspace,
                         name.table);
    return WIDECOL_OK;
}

int ddl_create_keyspace(struct database *db, const char *keyspace, struct error *err)
{
    struct change change;
    int rc = change_begin(db, &change, err);
    if (rc == WIDECOL_OK)
        rc = name_check("keyspace", keyspace, err);
    if (rc == WIDECOL_OK && catalog_has_keyspace(change.catalog, keyspace))
        rc = error_set(err, WIDECOL_EXISTS, "keyspace %s already exists", keyspace);
    if (rc == WIDECOL_OK && !catalog_add_keyspace(change.catalog, keyspace))
        rc = error_nomem(err);
    return change_end(&change, rc, err);
}

int ddl_drop_keyspace(struct database *db, const char *keyspace, struct error *err)
{
    struct change change;
    int rc = change_begin(db, &change, err);
    if (rc == WIDECOL_OK)
        rc = ddl_find_keyspace(change.catalog, keyspace, err);
    if (rc == WIDECOL_OK)
        catalog_remove_keyspace(change.catalog, keyspace);
    return change_end(&change, rc, err);
}

static int check_table_is_new(const struct catalog *catalog, struct table_name name,
                              struct error *err)
{
    int rc = ddl_find_keyspace(catalog, name.keyspace, err);
    if (rc == WIDECOL_OK)
        rc = name_check("table", name.table, err);
    if (rc == WIDECOL_OK && catalog_table_named(catalog, name.keyspace, name.table) != NULL)
        return error_set(err, WIDECOL_EXISTS, "table %s.%s already exists", name.keyspace,
                         name.table);
    return rc;
}

int ddl_create_table(struct database *db, struct table_name name, const widecol_column *columns,
                     size_t column_count, const widecol_setting *settings, size_t setting_count,
                     struct error *err)
{
    struct change change;
    int rc = change_begin(db, &change, err);
    struct schema draft = {.id = db->manifest.next_id++,
                           .keyspace = name.keyspace,
                           .name = name.table,
                           .next_column_id = COLUMN_FIRST_ID,
                           .gc_grace_s = DEFAULT_GC_GRACE_S};
    if (rc == WIDECOL_OK)
        rc = check_table_is_new(change.catalog, name, err);
    if (rc == WIDECOL_OK)
        rc = draft_add_columns(&draft, columns, column_count, &change.arena, err);
    if (rc == WIDECOL_OK)
        rc = draft_apply_settings(&draft, settings, setting_count, err);
    if (rc == WIDECOL_OK)
        rc =
            put_schema(&change, (struct table){.shard_unit = db->config.memory_bytes}, &draft, err);
    return change_end(&change, rc, err);
}

static int begin_on_table(struct database *db, struct table_name name, struct change *change,
                          struct table **table, struct error *err)
{
    const int rc = change_begin(db, change, err);
    return rc != WIDECOL_OK ? rc : ddl_find_table(change->catalog, name, table, err);
}

int ddl_drop_table(struct database *db, struct table_name name, struct error *err)
{
    struct change change;
    struct table *table;
    const int rc = begin_on_table(db, name, &change, &table, err);
    if (rc == WIDECOL_OK)
        catalog_remove_table(change.catalog, table->schema->id);
    return change_end(&change, rc, err);
}

int ddl_truncate_table(struct database *db, struct table_name name, struct error *err)
{
    struct change change;
    struct table *table;
    int rc = begin_on_table(db, name, &change, &table, err);
    if (rc == WIDECOL_OK) {
        struct table draft = table_draft(table);
        draft.since_sequence = atomic_load(&db->applied_sequence);
        draft.file_count = 0;
        rc = put_table(&change, &draft, err);
    }
    return change_end(&change, rc, err);
}

/* Returns the table that has the index, or NULL. */
static struct table *find_index(const struct catalog *catalog, const char *keyspace,
                                const char *name)
{
    for (size_t i = 0; i < catalog->table_count; i++) {
        const struct schema *schema = catalog->tables[i]->schema;
        if (strcmp(schema->keyspace, keyspace) == 0 && schema_index_named(schema, name) != NULL)
            return catalog->tables[i];
    }
    return NULL;
}

/* Replaces a table's indexes by those other than `removed`, and `added`. Either may be NULL. */
static int edit_indexes(struct change *change, const struct table *table,
                        const struct index *removed, const struct index *added, struct error *err)
{
    const struct schema *schema = table->schema;
    struct index *indexes =
        arena_alloc(&change->arena, (schema->index_count + 1) * sizeof *indexes);
    if (indexes == NULL)
        return error_nomem(err);
    struct schema draft = schema_draft(schema);
    draft.indexes = indexes;
    draft.index_count = 0;
    for (uint32_t i = 0; i < schema->index_count; i++)
        if (&schema->indexes[i] != removed)
            indexes[draft.index_count++] = schema->indexes[i];
    if (added != NULL)
        indexes[draft.index_count++] = *added;
    return put_schema(change, table_draft(table), &draft, err);
}

static int add_index(struct change *change, const struct table *table, const char *index_name,
                     const char *column_name, struct error *err)
{
    const struct schema *schema = table->schema;
    const struct column *column;
    int rc = name_check("index", index_name, err);
    if (rc == WIDECOL_OK)
        rc = schema_find_column(schema, column_name, &column, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (find_index(change->catalog, schema->keyspace, index_name) != NULL)
        return error_set(err, WIDECOL_EXISTS, "index %s.%s already exists", schema->keyspace,
                         index_name);
    if (column_is_key(column))
        return error_set(err, WIDECOL_INVALID, "key column \"%s\" cannot be indexed", column->name);
    const struct index index = {index_name, change->db->manifest.next_id++, column->id};
    return edit_indexes(change, table, NULL, &index, err);
}

int ddl_create_index(struct database *db, struct table_name name, const char *index_name,
                     const char *column_name, struct error *err)
{
    struct change change;
    struct table *table;
    int rc = begin_on_table(db, name, &change, &table, err);
    const uint32_t table_id = rc == WIDECOL_OK ? table->schema->id : 0;
    if (rc == WIDECOL_OK)
        rc = add_index(&change, table, index_name, column_name, err);
    rc = change_end(&change, rc, err);
    if (rc != WIDECOL_OK)
        return rc;

    /* From here on, new memtables and files are indexed as they are made. */
    rc = flush_all(db, err);
    if (rc == WIDECOL_OK)
        rc = compact_build_indexes(db, table_id, err);
    struct error ignored;
    if (rc != WIDECOL_OK)
        (void)ddl_drop_index(db, name.keyspace, index_name, &ignored);
    return rc;
}

int ddl_drop_index(struct database *db, const char *keyspace, const char *index_name,
                   struct error *err)
{
    struct change change;
    int rc = change_begin(db, &change, err);
    if (rc == WIDECOL_OK)
        rc = ddl_find_keyspace(change.catalog, keyspace, err);
    if (rc == WIDECOL_OK)
        rc = name_check("index", index_name, err);
    if (rc == WIDECOL_OK) {
        const struct table *table = find_index(change.catalog, keyspace, index_name);
        rc = table == NULL ? error_set(err, WIDECOL_NOT_FOUND, "there is no index %s.%s", keyspace,
                                       index_name)
                           : edit_indexes(&change, table,
                                          schema_index_named(table->schema, index_name), NULL, err);
    }
    return change_end(&change, rc, err);
}
