/* tables.c - opening and describing tables and views. */
#include "api/handles.h"
#include "db/ddl.h"
#include "db/view.h"
#include "model/definition.h"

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
    struct schema *found;
    rc = ddl_find_schema(view.catalog, (struct table_name){keyspace, name}, &found, &db->error);
    if (rc == WIDECOL_OK) {
        *table = child_new(db, sizeof **table, destroy_table);
        if (*table == NULL)
            rc = error_nomem(&db->error);
        else
            (*table)->schema = schema_retain(found);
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
    struct schema *schema = present == NULL ? NULL : present->schema;
    if (schema != NULL && table->schema->view_id != 0) {
        const struct index *index = schema_index(schema, table->schema->view_id);
        schema = index == NULL ? NULL : index->view;
    }
    schema_release(table->present);
    table->present = schema == NULL ? NULL : schema_retain(schema);
    view_release(&view);
    return table->present == NULL ? table_dropped(table->schema, &db->error) : WIDECOL_OK;
}

/* Gives the description the table's present schema, and room for any list of items. */
static int start_description(widecol_table *table, struct description *description,
                             size_t item_bytes)
{
    widecol_db *db = table->child.db;
    const int rc = table_check(table);
    if (rc != WIDECOL_OK)
        return rc;
    schema_release(description->schema);
    description->schema = schema_retain(table->present);
    const size_t count = table->schema->column_count + table->present->index_count + SETTING_COUNT;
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
    describe_columns(table->schema, BUFFER_ITEMS(&table->columns.items, widecol_column));
    *columns = BUFFER_ITEMS(&table->columns.items, widecol_column);
    *count = table->schema->column_count;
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
    *count =
        describe_indexes(table->indexes.schema, BUFFER_ITEMS(&table->indexes.items, widecol_index));
    *indexes = BUFFER_ITEMS(&table->indexes.items, widecol_index);

    return WIDECOL_OK;
}
