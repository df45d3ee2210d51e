#include "db/stamper.h"

int find_written_table(struct database *db, uint32_t id, uint64_t sequence, struct error *err)
{
    /* The schema outlives this view, since only the holder of the commit lock can replace it. */
    mutex_lock(&db->view_lock);
    const struct table *table = catalog_table(db->view.catalog, id);
    struct schema *schema = table == NULL ? NULL : table->schema;
    const uint64_t since_sequence = table == NULL ? UINT64_MAX : table->since_sequence;
    mutex_unlock(&db->view_lock);
    if (sequence <= since_sequence)
        return WIDECOL_DONE;
    db->last_schema = schema;
    db->last_part = memtable_part_for(db->memtable, schema, since_sequence);
    return db->last_part == NULL ? error_nomem(err) : WIDECOL_OK;
}

int stamper_place_cells(struct stamper *stamper, const struct mutation *mutation, struct error *err)
{
    const struct schema *schema = stamper->db->last_schema;
    struct arena *scratch = &stamper->db->memtable->scratch;
    arena_reset(scratch);
    struct row row;
    if (!body_row(schema, &schema->layouts[mutation->section], mutation->body, mutation->body_size,
                  scratch, &row))
        return error_nomem(err);
    place_cells(schema, &row, &stamper->placer);
    return WIDECOL_OK;
}
