/* view.h - takes and replaces the database's view. */
#ifndef DB_VIEW_H
#define DB_VIEW_H

#include "db/database.h"

struct view view_acquire(struct database *db);
struct view view_retain(const struct view *view);

/* Leaves it zeroed, and accepts that. */
void view_release(struct view *view);

/* What a reader of one of the view's tables reads. */
struct reading view_reading(const struct view *view, const struct table *table, uint64_t sequence);

/* Makes `memtable` the active one, and seals the old. The caller holds the commit lock. */
void view_rotate(struct database *db, struct memtable *memtable);

/* A change of the catalog goes: take the manifest lock, copy this catalog, edit, install. */
static inline const struct catalog *view_catalog_locked(const struct database *db)
{
    return db->view.catalog;
}

/* Saves a catalog, shows it to readers, and removes the files that it no longer has. It takes over
 * `catalog`, which is NULL if memory ran out. If `flushed` is not NULL, the catalog has all of that
 * sealed memtable, which goes. The caller holds the manifest lock. */
int view_install(struct database *db, struct catalog *catalog, struct memtable *flushed,
                 struct error *err);

/* Frees a buffer of new files, and removes those that the table with this id did not get. The
 * caller holds the manifest lock. */
void view_settle_files(struct database *db, uint32_t table_id, struct buffer *files);

/* Saves the database time, if it has moved on. */
int view_save_time(struct database *db, struct error *err);

static inline int table_dropped(const struct schema *schema, struct error *err)
{
    return error_set(err, WIDECOL_NOT_FOUND, "%s %s.%s has been dropped",
                     schema->view_id != 0 ? "view" : "table", schema->keyspace, schema->name);
}

#endif
