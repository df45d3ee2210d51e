/* ddl.h - changes the schema. These are the functions of widecol.h. */
#ifndef DB_DDL_H
#define DB_DDL_H

#include "db/database.h"
#include "model/query.h"

struct table_name {
    const char *keyspace;
    const char *table;
};

/* These fail with WIDECOL_NOT_FOUND, or WIDECOL_INVALID for what cannot be a name. */
int ddl_find_keyspace(const struct catalog *catalog, const char *name, struct keyspace **keyspace,
                      struct error *err);
int ddl_find_schema(const struct catalog *catalog, struct table_name name, struct schema **schema,
                    struct error *err);

int ddl_create_keyspace(struct database *db, const char *name, struct error *err);
int ddl_drop_keyspace(struct database *db, const char *name, struct error *err);

int ddl_create_table(struct database *db, struct table_name name, const widecol_column *columns,
                     size_t column_count, const widecol_setting *settings, size_t setting_count,
                     struct error *err);
int ddl_drop_table(struct database *db, struct table_name name, struct error *err);
int ddl_truncate_table(struct database *db, struct table_name name, struct error *err);

struct alteration {
    enum { ALTER_ADD, ALTER_DROP, ALTER_RENAME, ALTER_SETTINGS } kind;
    const widecol_column *column;
    const char *from; /* Or the column to drop. */
    const char *to;
    const widecol_setting *settings;
    size_t setting_count;
};

int ddl_alter_table(struct database *db, struct table_name name,
                    const struct alteration *alteration, struct error *err);

struct type_change {
    enum { TYPE_CREATE, TYPE_ADD_FIELD, TYPE_RENAME_FIELD, TYPE_DROP } kind;
    const char *type;
    const widecol_field *fields;
    size_t field_count;
    const char *from;
    const char *to;
};

int ddl_change_type(struct database *db, const char *keyspace_name,
                    const struct type_change *request, struct error *err);

int ddl_create_index(struct database *db, struct table_name name, const char *index_name,
                     const char *column_name, int kind, struct error *err);
int ddl_create_view(struct database *db, const struct query *filter, const char *view_name,
                    const widecol_view_column *columns, size_t count, struct error *err);
int ddl_drop_index(struct database *db, const char *keyspace_name, const char *name, bool is_view,
                   struct error *err);

/* Returns the highest id of a view that is still being built, or 0. */
uint32_t ddl_last_unfinished_view(struct database *db);

/* Finishes building the views up to that id, which a crash or a close interrupted. */
int ddl_resume_views(struct database *db, uint32_t last_id, struct error *err);

#endif
