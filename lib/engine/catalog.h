/* catalog.h - all keyspaces and tables at one moment. Immutable, and shared by counting
 * references. */
#ifndef ENGINE_CATALOG_H
#define ENGINE_CATALOG_H

#include "engine/table.h"

struct catalog {
    struct refs refs;
    struct arena arena;
    struct keyspace **keyspaces;
    size_t keyspace_count;
    struct table **tables; /* By id. */
    size_t table_count;
};

/* Makes a copy that has room for so many more. Until it is shared, the functions below may change
 * it. `from` may be NULL. Returns NULL if memory runs out. */
struct catalog *catalog_copy(const struct catalog *from, size_t more_keyspaces, size_t more_tables);

/* Takes over the keyspace, in place of the one with its name or else as the last. */
void catalog_put_keyspace(struct catalog *catalog, struct keyspace *keyspace);

/* Removes its tables too. */
void catalog_remove_keyspace(struct catalog *catalog, const char *name);

/* Takes over the table, in place of the one with its id or else as the last. */
void catalog_put_table(struct catalog *catalog, struct table *table);
void catalog_remove_table(struct catalog *catalog, uint32_t id);

struct catalog *catalog_retain(struct catalog *catalog);
void catalog_release(struct catalog *catalog);

/* These return NULL if there is none. */
struct keyspace *catalog_keyspace(const struct catalog *catalog, const char *name);
struct table *catalog_table(const struct catalog *catalog, uint32_t id);
struct table *catalog_table_after(const struct catalog *catalog, uint32_t id);
struct schema *catalog_schema_named(const struct catalog *catalog, const char *keyspace,
                                    const char *name); /* Of a table or a view. */

#endif
