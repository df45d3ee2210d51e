/* cursor.h - the read path: runs a plan on a snapshot, a page of rows at a time. */
#ifndef DB_CURSOR_H
#define DB_CURSOR_H

#include "db/harvest.h"
#include "db/pin.h"

/* It keeps its memory from one run to the next, and must not be moved. */
struct cursor {
    struct pin pin;
    struct schema *schema;       /* The plan's. */
    struct schema *table_schema; /* That of the table being read. */
    struct plan plan;
    struct arena arena;
    const atomic_uint *interrupts;
    unsigned interrupts_at_start;
    uint64_t page_rows_left;
    bool has_ended; /* Whether the result has, and not just the run. */
    bool had_large_rows;
    struct mark resumed;
    struct mark mark; /* After the last page. */
    struct arena mark_arena;
    struct buffer paging_state;
    struct reader reader;
    struct route route;
    struct harvest harvest;
};

/* A run is cancelled when `interrupts` changes. */
void cursor_init(struct cursor *cursor, struct database *db, const atomic_uint *interrupts);
void cursor_destroy(struct cursor *cursor);

/* `snapshot` may be NULL. */
int cursor_start(struct cursor *cursor, const struct query *query, struct pin *snapshot,
                 struct error *err);

/* Replaces the page's rows by up to `max_rows` more, with a bounded amount of work. They last until
 * the cursor is stopped. Returns WIDECOL_DONE, and stops, if there are none and will be none. */
int cursor_fill(struct cursor *cursor, size_t max_rows, struct page *page, struct error *err);

/* Encodes the place after the last page into `paging_state`, or returns WIDECOL_DONE. */
int cursor_save_place(struct cursor *cursor, struct error *err);

void cursor_stop(struct cursor *cursor);

/* Reads one row into the page, where it needs nothing else. Returns WIDECOL_DONE if there is none.
 */
int cursor_get(struct cursor *cursor, const struct schema *schema, const widecol_value *key,
               size_t count, struct page *page, struct error *err);

static inline int cursor_check_interrupt(const struct cursor *cursor, struct error *err)
{
    if (unlikely(atomic_load_explicit(cursor->interrupts, memory_order_relaxed) !=
                 cursor->interrupts_at_start))
        return error_set(err, WIDECOL_CANCELLED, "the read was interrupted");
    return WIDECOL_OK;
}

#endif
