/* lists.c - lists of names, and of a type's fields. */
#include <stdlib.h>

#include "api/handles.h"
#include "db/ddl.h"
#include "db/view.h"

enum listed { KEYSPACES, TABLES, VIEWS, TYPES, FIELDS };

static void put_name(struct buffer *names, const char *name)
{
    buffer_put(names, &name, sizeof(void *));
}

static void put_tables(const struct catalog *catalog, const char *keyspace, enum listed what,
                       struct buffer *names)
{
    for (size_t i = 0; i < catalog->table_count; i++) {
        const struct schema *schema = catalog->tables[i]->schema;
        if (strcmp(schema->keyspace, keyspace) != 0)
            continue;
        if (what == TABLES)
            put_name(names, schema->name);
        for (uint32_t j = 0; what == VIEWS && j < schema->index_count; j++)
            if (schema->indexes[j].view != NULL)
                put_name(names, schema->indexes[j].name);
    }
}

/* A field counts as two strings: its name and its type. */
static int find_names(const struct catalog *catalog, enum listed what, const char *keyspace_name,
                      const char *type_name, struct buffer *names, struct error *err)
{
    if (what == KEYSPACES) {
        for (size_t i = 0; i < catalog->keyspace_count; i++)
            put_name(names, catalog->keyspaces[i]->name);
        return WIDECOL_OK;
    }
    struct keyspace *keyspace;
    int rc = ddl_find_keyspace(catalog, keyspace_name, &keyspace, err);
    if (rc == WIDECOL_OK && what == FIELDS) {
        const struct user_type *type;
        rc = keyspace_find_type(keyspace, type_name, &type, err);
        for (uint32_t i = 0; rc == WIDECOL_OK && i < type->field_count; i++) {
            put_name(names, type->fields[i].name);
            put_name(names, type->fields[i].type);
        }
    } else if (rc == WIDECOL_OK && what == TYPES) {
        for (uint32_t i = 0; i < keyspace->type_count; i++)
            put_name(names, keyspace->types[i].name);
    } else if (rc == WIDECOL_OK) {
        put_tables(catalog, keyspace_name, what, names);
    }
    return rc;
}

/* Makes the strings the connection's list. An argument may be from the last, which ends only now.
 */
static const char **keep_names(widecol_db *db, const struct buffer *found)
{
    struct arena arena = {0};
    const char **names = found->failed ? NULL : arena_copy(&arena, found->data, found->size);
    for (size_t i = 0; names != NULL && i < BUFFER_COUNT(found, void *); i++) {
        names[i] = arena_string(&arena, names[i], strlen(names[i]));
        if (names[i] == NULL)
            names = NULL;
    }
    arena_free(&db->listed);
    db->listed = arena;
    return names;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int list(widecol_db *db, enum listed what, const char *keyspace, const char *type,
                const char *const **names, size_t *count)
{
    CLEAR_OUTPUT(names);
    CLEAR_OUTPUT(count);
    int rc = db_check_outputs(db, names != NULL && count != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    struct view view = view_acquire(db->database);
    struct buffer found = {0};
    rc = find_names(view.catalog, what, keyspace, type, &found, &db->error);
    const char **kept = rc == WIDECOL_OK ? keep_names(db, &found) : NULL;
    if (kept != NULL) {
        *names = kept;
        *count = BUFFER_COUNT(&found, void *);
        if (what != FIELDS)
            qsort(kept, *count, sizeof(void *), compare_names);
    }
    buffer_free(&found);
    view_release(&view);
    return rc == WIDECOL_OK && kept == NULL ? error_nomem(&db->error) : rc;
}

int widecol_keyspace_list(widecol_db *db, const char *const **names, size_t *count)
{
    return list(db, KEYSPACES, NULL, NULL, names, count);
}

int widecol_table_list(widecol_db *db, const char *keyspace, const char *const **names,
                       size_t *count)
{
    return list(db, TABLES, keyspace, NULL, names, count);
}

int widecol_view_list(widecol_db *db, const char *keyspace, const char *const **names,
                      size_t *count)
{
    return list(db, VIEWS, keyspace, NULL, names, count);
}

int widecol_type_list(widecol_db *db, const char *keyspace, const char *const **names,
                      size_t *count)
{
    return list(db, TYPES, keyspace, NULL, names, count);
}

int widecol_type_fields(widecol_db *db, const char *keyspace, const char *type,
                        const widecol_field **fields, size_t *count)
{
    _Static_assert(sizeof(widecol_field) == 2 * sizeof(char *), "a field is two strings");
    CLEAR_OUTPUT(fields);
    const char *const *strings;
    const int rc = list(db, FIELDS, keyspace, type, fields == NULL ? NULL : &strings, count);
    if (rc == WIDECOL_OK) {
        *fields = (const widecol_field *)(const void *)strings;
        *count /= 2;
    }
    return rc;
}
