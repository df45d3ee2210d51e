/* schema.c - creating, changing and dropping keyspaces, types, tables, indexes and views. */
#include "api/handles.h"
#include "db/ddl.h"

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
                         const char *column, int kind)
{
    const struct table_name name = {keyspace, table};
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc
                            : ddl_create_index(db->database, name, index, column, kind, &db->error);
}

int widecol_index_drop(widecol_db *db, const char *keyspace, const char *index)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_drop_index(db->database, keyspace, index, false, &db->error);
}

int widecol_view_create(widecol_query *filter, const char *view, const widecol_view_column *columns,
                        size_t column_count)
{
    widecol_db *db = db_of(filter);
    const int rc = db_check(db);
    if (rc != WIDECOL_OK)
        return rc;
    if (filter->failure.status != WIDECOL_OK)
        return error_copy(&db->error, &filter->failure);
    return ddl_create_view(db->database, &filter->query, view, columns, column_count, &db->error);
}

int widecol_view_drop(widecol_db *db, const char *keyspace, const char *view)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_drop_index(db->database, keyspace, view, true, &db->error);
}

static int alter(widecol_db *db, const char *keyspace, const char *table,
                 struct alteration alteration)
{
    const struct table_name name = {keyspace, table};
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_alter_table(db->database, name, &alteration, &db->error);
}

int widecol_column_add(widecol_db *db, const char *keyspace, const char *table,
                       const widecol_column *column)
{
    return alter(db, keyspace, table, (struct alteration){ALTER_ADD, .column = column});
}

int widecol_column_drop(widecol_db *db, const char *keyspace, const char *table, const char *column)
{
    return alter(db, keyspace, table, (struct alteration){ALTER_DROP, .from = column});
}

int widecol_column_rename(widecol_db *db, const char *keyspace, const char *table, const char *from,
                          const char *to)
{
    return alter(db, keyspace, table, (struct alteration){ALTER_RENAME, .from = from, .to = to});
}

int widecol_table_configure(widecol_db *db, const char *keyspace, const char *table,
                            const widecol_setting *settings, size_t setting_count)
{
    return alter(
        db, keyspace, table,
        (struct alteration){ALTER_SETTINGS, .settings = settings, .setting_count = setting_count});
}

static int change_type(widecol_db *db, const char *keyspace, struct type_change request)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : ddl_change_type(db->database, keyspace, &request, &db->error);
}

int widecol_type_create(widecol_db *db, const char *keyspace, const char *type,
                        const widecol_field *fields, size_t field_count)
{
    return change_type(
        db, keyspace,
        (struct type_change){TYPE_CREATE, type, .fields = fields, .field_count = field_count});
}

int widecol_type_add_field(widecol_db *db, const char *keyspace, const char *type,
                           const widecol_field *field)
{
    return change_type(db, keyspace, (struct type_change){TYPE_ADD_FIELD, type, .fields = field});
}

int widecol_type_rename_field(widecol_db *db, const char *keyspace, const char *type,
                              const char *from, const char *to)
{
    return change_type(db, keyspace,
                       (struct type_change){TYPE_RENAME_FIELD, type, .from = from, .to = to});
}

int widecol_type_drop(widecol_db *db, const char *keyspace, const char *type)
{
    return change_type(db, keyspace, (struct type_change){TYPE_DROP, .type = type});
}
