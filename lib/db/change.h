/* change.h - one change of the schema. It takes its place among the commits: all earlier ones are
 * synced first, and no later one starts until it is in the manifest. */
#ifndef DB_CHANGE_H
#define DB_CHANGE_H

#include "db/ddl.h"

struct change {
    struct database *db;
    struct catalog *catalog; /* The copy being edited. */
    struct arena arena;
};

/* Whatever these give, change_end must follow. */
int change_begin(struct database *db, struct change *change, struct error *err);
int change_begin_keyspace(struct database *db, const char *name, struct change *change,
                          struct keyspace **keyspace, struct error *err);
int change_begin_table(struct database *db, struct table_name name, struct change *change,
                       struct table **table, struct error *err);

/* Installs the change if `rc` is WIDECOL_OK. */
int change_end(struct change *change, int rc, struct error *err);

/* These put a table in place of the one with its id, which may then be gone. */
int change_put_table(struct change *change, const struct table *draft, struct error *err);
int change_put_schema(struct change *change, struct table table, const struct schema *draft,
                      struct error *err);

/* Checks that no table or view of the keyspace has the name; `what` says which is to be made. */
int change_check_name(const struct change *change, const char *what, struct table_name name,
                      struct error *err);

#endif
