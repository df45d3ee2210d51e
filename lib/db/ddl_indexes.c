/* ddl_indexes.c - indexes and views, and building them while writes go on.
 *
 * Once an index is in the schema, new memtables and files are indexed as they are made, so building
 * is a flush and then an index file for each older table file. A view whose key spans several cells
 * also needs each older row in one piece, so the table is merged first. Until that is done the view
 * is marked in the manifest, and a reopen goes on with it. */
#include "db/change.h"
#include "db/compaction.h"
#include "db/flush.h"
#include "db/view.h"
#include "model/view_rows.h"

/* Gives a draft a copy of its indexes, with room for one more. Returns NULL if memory runs out. */
static struct index *copy_indexes(struct change *change, struct schema *draft)
{
    const size_t size = draft->index_count * sizeof *draft->indexes;
    struct index *indexes = arena_alloc(&change->arena, size + sizeof *indexes);
    if (indexes != NULL)
        store_bytes((uint8_t *)indexes, draft->indexes, size);
    draft->indexes = indexes;
    return indexes;
}

static int add_index(struct change *change, const struct table *table, struct index *index,
                     struct error *err)
{
    struct schema draft = schema_draft(table->schema);
    struct index *indexes = copy_indexes(change, &draft);
    if (indexes == NULL)
        return error_nomem(err);
    index->id = change->db->manifest.next_id++;
    indexes[draft.index_count++] = *index;
    return change_put_schema(change, table_draft(table), &draft, err);
}

/* Returns the table that has the index or view, or NULL. */
static struct table *find_index(const struct catalog *catalog, const char *keyspace,
                                const char *name, bool is_view)
{
    for (size_t i = 0; i < catalog->table_count; i++) {
        const struct schema *schema = catalog->tables[i]->schema;
        if (strcmp(schema->keyspace, keyspace) == 0 &&
            schema_index_named(schema, name, is_view) != NULL)
            return catalog->tables[i];
    }
    return NULL;
}

static int remove_index(struct change *change, const struct table *table, const struct index *index,
                        struct error *err)
{
    struct schema draft = schema_draft(table->schema);
    struct index *indexes = copy_indexes(change, &draft);
    if (indexes == NULL)
        return error_nomem(err);
    const size_t place = (size_t)(index - table->schema->indexes);
    memmove(indexes + place, indexes + place + 1, (--draft.index_count - place) * sizeof *indexes);
    return change_put_schema(change, table_draft(table), &draft, err);
}

int ddl_drop_index(struct database *db, const char *keyspace_name, const char *name, bool is_view,
                   struct error *err)
{
    const char *what = is_view ? "view" : "index";
    struct change change;
    struct keyspace *keyspace;
    int rc = change_begin_keyspace(db, keyspace_name, &change, &keyspace, err);
    if (rc == WIDECOL_OK)
        rc = name_check(what, name, err);
    if (rc == WIDECOL_OK) {
        const struct table *table = find_index(change.catalog, keyspace_name, name, is_view);
        rc = table == NULL ? error_set(err, WIDECOL_NOT_FOUND, "there is no %s %s.%s", what,
                                       keyspace_name, name)
                           : remove_index(&change, table,
                                          schema_index_named(table->schema, name, is_view), err);
    }
    return change_end(&change, rc, err);
}

/* Marks a table's views up to this id as built. */
static int mark_built(struct database *db, uint32_t table_id, uint32_t last_id, struct error *err)
{
    struct change change;
    int rc = change_begin(db, &change, err);
    const struct table *table = rc == WIDECOL_OK ? catalog_table(change.catalog, table_id) : NULL;
    if (table != NULL) {
        struct schema draft = schema_draft(table->schema);
        struct index *indexes = copy_indexes(&change, &draft);
        for (uint32_t i = 0; indexes != NULL && i < draft.index_count; i++)
            indexes[i].is_building &= indexes[i].id > last_id;
        rc = indexes == NULL ? error_nomem(err)
                             : change_put_schema(&change, table_draft(table), &draft, err);
    }
    return change_end(&change, rc, err);
}

/* Returns the id of the first table after `table_id` that has an unfinished view up to *last_id,
 * and lowers that to the table's highest. Returns 0 if there is none. */
static uint32_t next_unfinished(struct database *db, uint32_t table_id, uint32_t *last_id)
{
    struct view view = view_acquire(db);
    uint32_t found_id = 0;
    for (const struct table *table;
         found_id == 0 && (table = catalog_table_after(view.catalog, table_id)) != NULL;) {
        table_id = table->schema->id;
        for (uint32_t i = 0; i < table->schema->index_count; i++) {
            const struct index *index = &table->schema->indexes[i];
            if (index->is_building && index->id <= *last_id)
                found_id = MAX(found_id, index->id);
        }
    }
    view_release(&view);
    if (found_id != 0)
        *last_id = found_id;
    return found_id == 0 ? 0 : table_id;
}

/* Builds a table's indexes and views up to this id. */
static int build(struct database *db, uint32_t table_id, uint32_t last_id, const atomic_bool *stop,
                 struct error *err)
{
    const bool merges = next_unfinished(db, table_id - 1, &(uint32_t){last_id}) == table_id;
    int rc = flush_all(db, err);
    if (rc == WIDECOL_OK && merges)
        rc = compact_table(db, table_id, stop, err);
    if (rc == WIDECOL_OK)
        rc = compact_build_indexes(db, table_id, stop, err);
    return rc == WIDECOL_OK && merges ? mark_built(db, table_id, last_id, err) : rc;
}

uint32_t ddl_last_unfinished_view(struct database *db)
{
    uint32_t highest_id = 0;
    for (uint32_t table_id = 0, last_id = UINT32_MAX;
         (table_id = next_unfinished(db, table_id, &last_id)) != 0; last_id = UINT32_MAX)
        highest_id = MAX(highest_id, last_id);
    return highest_id;
}

int ddl_resume_views(struct database *db, uint32_t last_id, struct error *err)
{
    int rc = WIDECOL_OK;
    for (uint32_t table_id = 0;
         rc == WIDECOL_OK && (table_id = next_unfinished(db, table_id, &(uint32_t){last_id})) != 0;)
        rc = build(db, table_id, last_id, &db->closing, err);
    return rc;
}

/* Installs a change that adds an index and builds that, or takes it back if that fails. */
static int end_and_build(struct change *change, int rc, const char *keyspace, uint32_t table_id,
                         const struct index *index, struct error *err)
{
    rc = change_end(change, rc, err);
    if (rc != WIDECOL_OK)
        return rc;
    rc = build(change->db, table_id, index->id, NULL, err);
    struct error ignored;
    if (rc != WIDECOL_OK)
        (void)ddl_drop_index(change->db, keyspace, index->name, index->kind == INDEX_VIEW,
                             &ignored);
    return rc;
}

int ddl_create_index(struct database *db, struct table_name name, const char *index_name,
                     const char *column_name, int kind, struct error *err)
{
    struct change change;
    struct table *table;
    const struct column *column;
    int rc = change_begin_table(db, name, &change, &table, err);
    if (rc == WIDECOL_OK)
        rc = name_check("index", index_name, err);
    if (rc == WIDECOL_OK)
        rc = schema_find_column(table->schema, column_name, &column, err);
    if (rc == WIDECOL_OK && (kind < WIDECOL_INDEX_VALUES || kind > WIDECOL_INDEX_ENTRIES))
        rc = error_set(err, WIDECOL_INVALID, "column \"%s\": %d is not a kind of index",
                       column_name, kind);
    if (rc == WIDECOL_OK && find_index(change.catalog, name.keyspace, index_name, false) != NULL)
        rc =
            error_set(err, WIDECOL_EXISTS, "index %s.%s already exists", name.keyspace, index_name);
    if (rc != WIDECOL_OK)
        return change_end(&change, rc, err);
    const uint32_t table_id = table->schema->id;
    struct index index = {.name = index_name, .kind = kind, .column_id = column->id};
    rc = add_index(&change, table, &index, err);
    return end_and_build(&change, rc, name.keyspace, table_id, &index, err);
}

int ddl_create_view(struct database *db, const struct query *filter, const char *view_name,
                    const widecol_view_column *columns, size_t count, struct error *err)
{
    const struct schema *schema = filter->schema;
    struct buffer definition = {0};
    struct change change;
    int rc = change_begin(db, &change, err);
    if (rc == WIDECOL_OK)
        rc = view_define(filter, columns, count, &definition, err);
    const struct table *table = rc == WIDECOL_OK ? catalog_table(change.catalog, schema->id) : NULL;
    if (rc == WIDECOL_OK)
        rc = table == NULL
                 ? table_dropped(schema, err)
                 : change_check_name(&change, "view",
                                     (struct table_name){schema->keyspace, view_name}, err);
    struct index index = {.name = view_name,
                          .kind = INDEX_VIEW,
                          .is_building = true,
                          .definition = input_of(definition.data, definition.size)};
    if (rc == WIDECOL_OK)
        rc = add_index(&change, table, &index, err);
    buffer_free(&definition);
    return end_and_build(&change, rc, schema->keyspace, schema->id, &index, err);
}
