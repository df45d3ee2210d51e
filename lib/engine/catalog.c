#include "engine/catalog.h"

#include <stdlib.h>

struct catalog *catalog_copy(const struct catalog *from, size_t more_keyspaces, size_t more_tables)
{
    struct catalog *catalog = calloc(1, sizeof *catalog);
    if (catalog == NULL)
        return NULL;
    refs_init(&catalog->refs);
    const size_t keyspace_count = from == NULL ? 0 : from->keyspace_count;
    const size_t table_count = from == NULL ? 0 : from->table_count;
    catalog->keyspaces =
        arena_alloc(&catalog->arena, (keyspace_count + more_keyspaces) * sizeof(void *));
    catalog->tables = arena_alloc(&catalog->arena, (table_count + more_tables) * sizeof(void *));
    const bool copied = catalog->keyspaces != NULL && catalog->tables != NULL;
    for (size_t i = 0; copied && i < keyspace_count; i++)
        catalog->keyspaces[catalog->keyspace_count++] = keyspace_retain(from->keyspaces[i]);
    for (size_t i = 0; copied && i < table_count; i++)
        catalog->tables[catalog->table_count++] = table_retain(from->tables[i]);
    if (copied)
        return catalog;
    catalog_release(catalog);
    return NULL;
}

/* Returns the count if there is none of that name. */
static size_t keyspace_place(const struct catalog *catalog, const char *name)
{
    size_t place = 0;
    while (place < catalog->keyspace_count && strcmp(catalog->keyspaces[place]->name, name) != 0)
        place++;
    return place;
}

void catalog_put_keyspace(struct catalog *catalog, struct keyspace *keyspace)
{
    const size_t place = keyspace_place(catalog, keyspace->name);
    if (place == catalog->keyspace_count)
        catalog->keyspace_count++;
    else
        keyspace_release(catalog->keyspaces[place]);
    catalog->keyspaces[place] = keyspace;
}

/* Removes the tables of a keyspace or, if that is NULL, the one with this id. */
static void remove_tables(struct catalog *catalog, const char *keyspace, uint32_t id)
{
    size_t kept = 0;
    for (size_t i = 0; i < catalog->table_count; i++) {
        const struct schema *schema = catalog->tables[i]->schema;
        if (keyspace != NULL ? strcmp(schema->keyspace, keyspace) == 0 : schema->id == id)
            table_release(catalog->tables[i]);
        else
            catalog->tables[kept++] = catalog->tables[i];
    }
    catalog->table_count = kept;
}

void catalog_remove_keyspace(struct catalog *catalog, const char *name)
{
    remove_tables(catalog, name, 0);
    const size_t place = keyspace_place(catalog, name);
    keyspace_release(catalog->keyspaces[place]);
    catalog->keyspaces[place] = catalog->keyspaces[--catalog->keyspace_count];
}

void catalog_remove_table(struct catalog *catalog, uint32_t id)
{
    remove_tables(catalog, NULL, id);
}

/* The place of the first table whose id is not lower. */
static size_t place_of(const struct catalog *catalog, uint32_t id)
{
    size_t low = 0;
    for (size_t high = catalog->table_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (catalog->tables[middle]->schema->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void catalog_put_table(struct catalog *catalog, struct table *table)
{
    const size_t place = place_of(catalog, table->schema->id);
    if (place == catalog->table_count)
        catalog->table_count++;
    else
        table_release(catalog->tables[place]);
    catalog->tables[place] = table;
}

struct catalog *catalog_retain(struct catalog *catalog)
{
    refs_add(&catalog->refs);
    return catalog;
}

void catalog_release(struct catalog *catalog)
{
    if (catalog == NULL || !refs_drop(&catalog->refs))
        return;
    for (size_t i = 0; i < catalog->table_count; i++)
        table_release(catalog->tables[i]);
    for (size_t i = 0; i < catalog->keyspace_count; i++)
        keyspace_release(catalog->keyspaces[i]);
    arena_free(&catalog->arena);
    free(catalog);
}

struct keyspace *catalog_keyspace(const struct catalog *catalog, const char *name)
{
    const size_t place = keyspace_place(catalog, name);
    return place < catalog->keyspace_count ? catalog->keyspaces[place] : NULL;
}

struct table *catalog_table(const struct catalog *catalog, uint32_t id)
{
    const size_t place = place_of(catalog, id);
    const bool found = place < catalog->table_count && catalog->tables[place]->schema->id == id;
    return found ? catalog->tables[place] : NULL;
}

struct table *catalog_table_after(const struct catalog *catalog, uint32_t id)
{
    const size_t place = place_of(catalog, id + 1);
    return place < catalog->table_count ? catalog->tables[place] : NULL;
}

struct schema *catalog_schema_named(const struct catalog *catalog, const char *keyspace,
                                    const char *name)
{
    for (size_t i = 0; i < catalog->table_count; i++) {
        struct schema *schema = catalog->tables[i]->schema;
        if (strcmp(schema->keyspace, keyspace) != 0)
            continue;
        const struct index *view = schema_index_named(schema, name, true);
        if (view != NULL || strcmp(schema->name, name) == 0)
            return view != NULL ? view->view : schema;
    }
    return NULL;
}
