/* stamper.h - gives the mutations of one commit their origins, and their new cells their places. */
#ifndef DB_STAMPER_H
#define DB_STAMPER_H

#include "db/database.h"
#include "model/cells.h"

/* All of it needs the commit lock. */
struct stamper {
    struct database *db;
    int64_t now_us;
    struct placer placer;
};

static inline struct stamper stamper_start(struct database *db, uint64_t sequence)
{
    const int64_t now_us = timekeeper_now_us(&db->time);
    return (struct stamper){db, now_us, {now_us / US_PER_S, sequence, 0}};
}

int find_written_table(struct database *db, uint32_t id, uint64_t sequence, struct error *err);

/* Sets `last_part` and `last_schema` to the table's. Returns WIDECOL_DONE if the table is gone, or
 * was truncated after the commit with this number. */
static inline int choose_table(struct database *db, uint32_t id, uint64_t sequence,
                               struct error *err)
{
    if (likely(db->last_part != NULL && db->last_schema->id == id))
        return WIDECOL_OK;
    return find_written_table(db, id, sequence, err);
}

/* As choose_table, but a table that is gone is WIDECOL_NOT_FOUND. */
static inline int stamper_choose_table(struct stamper *stamper, uint32_t id, struct error *err)
{
    const int rc = choose_table(stamper->db, id, stamper->placer.sequence, err);
    if (unlikely(rc == WIDECOL_DONE))
        return error_set(err, WIDECOL_NOT_FOUND, "a table of the batch has been dropped");
    return rc;
}

/* Fills in a mutation's origin. An automatic stamp follows *last, and becomes that. */
static inline void stamper_stamp(const struct stamper *stamper, const struct mutation *mutation,
                                 struct stamp *last)
{
    struct origin origin = {origin_load(mutation->body).stamp, stamper->placer.second};
    if (!stamp_is_explicit(origin.stamp))
        origin.stamp = *last = stamp_after(*last, stamper->now_us);
    origin_store((uint8_t *)mutation->body, origin);
}

/* Fills in the new paths of a mutation of the chosen table. */
int stamper_place_cells(struct stamper *stamper, const struct mutation *mutation,
                        struct error *err);

#endif
