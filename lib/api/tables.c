/* tables.c - keyspaces, tables and indexes: defining, listing, opening and describing them. */
#include <stdlib.h>

#include "api/handles.h"
#include "db/ddl.h"
#include "db/view.h"
#include "model/definition.h"

int widecol_keyspace_create(widecol_db *db, const char *keyspace)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_create_keyspace(db->database, keyspace, &db->error);
}

int widecol_keyspace_drop(widecol_db *db, const char *keyspace)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_drop_keyspace(db->database, keyspace, &db->error);
}

int widecol_table_create(widecol_db *db, const char *keyspace, const char *table,
                         const widecol_column *columns, size_t column_count,
                         const widecol_setting *settings, size_t setting_count)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK
               ? rc
               : ddl_create_table(db->database, (struct table_name){keyspace, table}, columns,
                                  column_count, settings, setting_count, &db->error);
}

int widecol_table_drop(widecol_db *db, const char *keyspace, const char *table)
{
    const struct table_name name = {keyspace, table};
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_drop_table(db->database, name, &db->error);
}

int widecol_table_truncate(widecol_db *db, const char *keyspace, const char *table)
{
    const struct table_name name = {keyspace, table};
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_truncate_table(db->database, name, &db->error);
}

int widecol_index_create(widecol_db *db, const char *keyspace, const char *table, const char *index,
                         const char *column)
{
    const struct table_name name = {keyspace, table};
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_create_index(db->database, name, index, column, &db->error);
}

int widecol_index_drop(widecol_db *db, const char *keyspace, const char *index)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_drop_index(db->database, keyspace, index, &db->error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Copies the names of a keyspace's tables or, if that is NULL, of the keyspaces. */
static const char **copy_names(const struct catalog *catalog, const char *keyspace,
                               struct arena *arena, size_t *count)
{
    const size_t most = keyspace == NULL ? catalog->keyspace_count : catalog->table_count;
    const char **names = arena_alloc(arena, most * sizeof(void *));
    for (size_t i = 0; names != NULL && i < most; i++) {
        if (keyspace != NULL && strcmp(catalog->tables[i]->schema->keyspace, keyspace) != 0)
            continue;
        const char *name =
            keyspace == NULL ? catalog->keyspaces[i] : catalog->tables[i]->schema->name;
        names[*count] = arena_string(arena, name, strlen(name));
        if (names[(*count)++] == NULL)
            return NULL;
    }
    if (names != NULL)
        qsort(names, *count, sizeof(void *), compare_names);
    return names;
}

static int list(widecol_db *db, bool lists_tables, const char *keyspace, const char *const **names,
                size_t *count)
{
    CLEAR_OUTPUT(names);
    CLEAR_OUTPUT(count);
    int rc = db_check_outputs(db, names != NULL && count != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    struct view view = view_acquire(db->database);
    if (lists_tables)
        rc = ddl_find_keyspace(view.catalog, keyspace, &db->error);
    if (rc == WIDECOL_OK) {
        /* The keyspace may be a name from the last list, so that ends only afterwards. */
        struct arena arena = {0};
        size_t found = 0;
        *names = copy_names(view.catalog, keyspace, &arena, &found);
        arena_free(&db->names);
        db->names = arena;
        if (*names == NULL)
            rc = error_nomem(&db->error);
        else
            *count = found;
    }
    view_release(&view);
    return rc;
}

int widecol_keyspace_list(widecol_db *db, const char *const **names, size_t *count)
{
    return list(db, false, NULL, names, count);
}

int widecol_table_list(widecol_db *db, const char *keyspace, const char *const **names,
                       size_t *count)
{
    return list(db, true, keyspace, names, count);
}

static void destroy_table(struct child *child)
{
    widecol_table *table = (widecol_table *)child;
    struct description *descriptions[] = {&table->columns, &table->settings, &table->indexes};
    for (size_t i = 0; i < COUNT_OF(descriptions); i++) {
        schema_release(descriptions[i]->schema);
        buffer_free(&descriptions[i]->items);
    }
    schema_release(table->schema);
    schema_release(table->present);
}

int widecol_table_open(widecol_db *db, const char *keyspace, const char *name,
                       widecol_table **table)
{
    CLEAR_OUTPUT(table);
    int rc = db_check_outputs(db, table != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    struct view view = view_acquire(db->database);
    struct table *found;
    rc = ddl_find_table(view.catalog, (struct table_name){keyspace, name}, &found, &db->error);
    if (rc == WIDECOL_OK) {
        *table = child_new(db, sizeof **table, destroy_table);
        if (*table == NULL)
            rc = error_nomem(&db->error);
        else
            (*table)->schema = schema_retain(found->schema);
    }
    view_release(&view);
    return rc;
}

void widecol_table_close(widecol_table *table)
{
    child_free(table);
}

int table_refresh(widecol_table *table)
{
    widecol_db *db = table->child.db;
    table->schema_generation = atomic_load(&db->database->schema_generation);
    struct view view = view_acquire(db->database);
    const struct table *present = catalog_table(view.catalog, table->schema->id);
    schema_release(table->present);
    table->present = present == NULL ? NULL : schema_retain(present->schema);
    view_release(&view);
    return table->present == NULL ? table_dropped(table->schema, &db->error) : WIDECOL_OK;
}

/* Gives the description the table's present schema, and room for an item of each of its columns. */
static int start_description(widecol_table *table, struct description *description,
                             size_t item_bytes)
{
    widecol_db *db = table->child.db;
    const int rc = table_check(table);
    if (rc != WIDECOL_OK)
        return rc;
    schema_release(description->schema);
    description->schema = schema_retain(table->present);
    const size_t count = MAX(description->schema->column_count, SETTING_COUNT);
    buffer_clear(&description->items);
    return buffer_reserve(&description->items, count * item_bytes) == NULL ? error_nomem(&db->error)
                                                                           : WIDECOL_OK;
}

int widecol_table_columns(widecol_table *table, const widecol_column **columns, size_t *count)
{
    CLEAR_OUTPUT(columns);
    CLEAR_OUTPUT(count);
    int rc = db_check_outputs(db_of(table), columns != NULL && count != NULL);
    if (rc == WIDECOL_OK)
        rc = start_description(table, &table->columns, sizeof **columns);
    if (rc != WIDECOL_OK)
        return rc;
    describe_columns(table->columns.schema, BUFFER_ITEMS(&table->columns.items, widecol_column));
    *columns = BUFFER_ITEMS(&table->columns.items, widecol_column);
    *count = table->columns.schema->column_count;
    return WIDECOL_OK;
}

int widecol_table_settings(widecol_table *table, const widecol_setting **settings, size_t *count)
{
    CLEAR_OUTPUT(settings);
    CLEAR_OUTPUT(count);
    int rc = db_check_outputs(db_of(table), settings != NULL && count != NULL);
    if (rc == WIDECOL_OK)
        rc = start_description(table, &table->settings, sizeof **settings);
    if (rc != WIDECOL_OK)
        return rc;
    describe_settings(table->settings.schema,
                      BUFFER_ITEMS(&table->settings.items, widecol_setting));
    *settings = BUFFER_ITEMS(&table->settings.items, widecol_setting);
    *count = SETTING_COUNT;
    return WIDECOL_OK;
}

int widecol_table_indexes(widecol_table *table, const widecol_index **indexes, size_t *count)
{
    CLEAR_OUTPUT(indexes);
    CLEAR_OUTPUT(count);
    int rc = db_check_outputs(db_of(table), indexes != NULL && count != NULL);
    if (rc == WIDECOL_OK)
        rc = start_description(table, &table->indexes, sizeof **indexes);
    if (rc != WIDECOL_OK)
        return rc;
    describe_indexes(table->indexes.schema, BUFFER_ITEMS(&table->indexes.items, widecol_index));
    *indexes = BUFFER_ITEMS(&table->indexes.items, widecol_index);
    *count = table->indexes.schema->index_count;
    return WIDECOL_OK;
}
