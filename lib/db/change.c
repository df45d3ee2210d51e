#include "db/change.h"

#include "db/commit.h"
#include "db/view.h"

int change_begin(struct database *db, struct change *change, struct error *err)
{
    mutex_lock(&db->commit_lock);
    const int rc = commit_sync(db, atomic_load(&db->applied_sequence), err);
    mutex_lock(&db->manifest_lock);
    *change = (struct change){db, catalog_copy(view_catalog_locked(db), 1, 1), {0}};
    return rc == WIDECOL_OK && change->catalog == NULL ? error_nomem(err) : rc;
}

int change_begin_keyspace(struct database *db, const char *name, struct change *change,
                          struct keyspace **keyspace, struct error *err)
{
    const int rc = change_begin(db, change, err);
    return rc != WIDECOL_OK ? rc : ddl_find_keyspace(change->catalog, name, keyspace, err);
}

int change_begin_table(struct database *db, struct table_name name, struct change *change,
                       struct table **table, struct error *err)
{
    struct schema *schema;
    int rc = change_begin(db, change, err);
    if (rc == WIDECOL_OK)
        rc = ddl_find_schema(change->catalog, name, &schema, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (schema->view_id != 0)
        return error_set(err, WIDECOL_INVALID, "%s.%s is a view, not a table", name.keyspace,
                         name.table);
    *table = catalog_table(change->catalog, schema->id);
    return WIDECOL_OK;
}

int change_end(struct change *change, int rc, struct error *err)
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

int change_put_table(struct change *change, const struct table *draft, struct error *err)
{
    struct table *table;
    const int rc = table_make(draft, &table, err);
    if (rc == WIDECOL_OK)
        catalog_put_table(change->catalog, table);
    return rc;
}

int change_put_schema(struct change *change, struct table table, const struct schema *draft,
                      struct error *err)
{
    int rc =
        schema_seal(draft, catalog_keyspace(change->catalog, draft->keyspace), &table.schema, err);
    if (rc == WIDECOL_OK)
        rc = change_put_table(change, &table, err);
    schema_release(table.schema);
    return rc;
}

int change_check_name(const struct change *change, const char *what, struct table_name name,
                      struct error *err)
{
    const int rc = name_check(what, name.table, err);
    if (rc == WIDECOL_OK &&
        catalog_schema_named(change->catalog, name.keyspace, name.table) != NULL)
        return error_set(err, WIDECOL_EXISTS, "%s.%s already exists", name.keyspace, name.table);
    return rc;
}
