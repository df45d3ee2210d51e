/* harvest.h - reads the stops of a route into a page, and counts the rows of each partition. */
#ifndef DB_HARVEST_H
#define DB_HARVEST_H

#include "db/route.h"
#include "model/page.h"

/* Zeroed, it is ready to start. It keeps its memory from one run to the next. */
struct harvest {
    struct route *route;
    int64_t now_s;
    bool detaches; /* Whether rows must outlast the files that they come from. */
    size_t work;   /* Roughly, the rows that have been passed over. */

    bool is_in_stop; /* Whether the present stop may have more rows. */
    bool is_in_slice;
    uint32_t next_slice;
    struct step step; /* The last one in the present stop. */

    struct buffer group; /* The key of the partition whose rows are counted. */
    uint64_t group_rows;
    struct arena scratch;
};

/* The route has been started. `mark` is where it resumes, or NULL. */
int harvest_start(struct harvest *harvest, struct route *route, int64_t now_s,
                  const struct mark *mark, struct error *err);

/* Adds up to `wanted` rows with one step of the reader, or returns WIDECOL_DONE. */
int harvest_step(struct harvest *harvest, size_t wanted, struct page *page, struct error *err);

/* Sets the place in a mark to that of the last step. The mark's values lie in `arena`. */
int harvest_mark(struct harvest *harvest, struct arena *arena, struct mark *mark,
                 struct error *err);

void harvest_free(struct harvest *harvest);

#endif
