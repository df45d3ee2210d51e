/* ddl.h - changes and describes the schema. These are the functions of widecol.h.
 * A change takes its place among the commits: all earlier ones are synced first, and no later one
 * starts until it is in the manifest. */
#ifndef DB_DDL_H
#define DB_DDL_H

#include "db/database.h"

struct table_name {
    const char *keyspace;
    const char *table;
};

int ddl_create_keyspace(struct database *db, const char *keyspace, struct error *err);
int ddl_drop_keyspace(struct database *db, const char *keyspace, struct error *err);
int ddl_create_table(struct database *db, struct table_name name, const widecol_column *columns,
                     size_t column_count, const widecol_setting *settings, size_t setting_count,
                     struct error *err);
int ddl_drop_table(struct database *db, struct table_name name, struct error *err);
int ddl_truncate_table(struct database *db, struct table_name name, struct error *err);
int ddl_create_index(struct database *db, struct table_name name, const char *index_name,
                     const char *column_name, struct error *err);
int ddl_drop_index(struct database *db, const char *keyspace, const char *index_name,
                   struct error *err);

/* These fail with WIDECOL_NOT_FOUND, or WIDECOL_INVALID for what cannot be a name. */
int ddl_find_keyspace(const struct catalog *catalog, const char *keyspace, struct error *err);
int ddl_find_table(const struct catalog *catalog, struct table_name name, struct table **table,
                   struct error *err);

#endif
