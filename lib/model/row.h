/* row.h - cells and rows as sources hold them, tombstones included, and how they merge.
 * Merging is commutative, associative and idempotent, so the order of sources never matters. */
#ifndef MODEL_ROW_H
#define MODEL_ROW_H

#include "model/schema.h"

#define US_PER_S INT64_C(1000000)

/* The counter orders automatic timestamps within a microsecond. It makes an explicit write lose
 * to them, and an explicit delete win, as a tie would go in Cassandra. */
enum {
    COUNTER_EXPLICIT_WRITE = 0,
    COUNTER_FIRST = 1,
    COUNTER_LAST = 0xfffe,
    COUNTER_EXPLICIT_DELETE = 0xffff
};

struct stamp {
    int64_t time_us;
    uint32_t counter;
};

/* Below and above the stamp of any write. */
#define STAMP_MIN ((struct stamp){INT64_MIN, 0})
#define STAMP_MAX ((struct stamp){INT64_MAX, UINT32_MAX})

static inline bool stamp_before(struct stamp a, struct stamp b)
{
    return a.time_us < b.time_us || (a.time_us == b.time_us && a.counter < b.counter);
}

static inline struct stamp stamp_min(struct stamp a, struct stamp b)
{
    return stamp_before(b, a) ? b : a;
}

static inline struct stamp stamp_max(struct stamp a, struct stamp b)
{
    return stamp_before(a, b) ? b : a;
}

static inline bool stamp_is_explicit(struct stamp stamp)
{
    return stamp.counter < COUNTER_FIRST || stamp.counter > COUNTER_LAST;
}

/* When a cell was written, and when it ends. */
struct life {
    struct stamp stamp;
    /* 0: never. Positive: it is dead from that second of database time. Negative: it is a
     * tombstone, made in the second -expiry_s. */
    int64_t expiry_s;
};

#define LIFE_NONE ((struct life){STAMP_MIN, 0})

static inline bool life_is_none(const struct life *life)
{
    return life->stamp.time_us == INT64_MIN;
}

static inline bool life_equal(const struct life *a, const struct life *b)
{
    return a->stamp.time_us == b->stamp.time_us && a->stamp.counter == b->stamp.counter &&
           a->expiry_s == b->expiry_s;
}

/* Positive if `a` wins over `b`, and 0 if they are equal. */
int life_compare(const struct life *a, const struct life *b);

/* How a cell that is being written gets its life. */
enum cell_form {
    FORM_SHARED,   /* From the write. */
    FORM_OWN,      /* It has its own. */
    FORM_PRECEDES, /* It is a tombstone just older than the write, which replaces a collection. */
    FORM_NEW_PATH  /* From the write, and the commit gives it a path too. */
};

/* A column with several cells has a path in each, and before them may have a tombstone without. */
struct cell {
    widecol_value value; /* Null in a tombstone, and once an expired value has been dropped. */
    struct life life;
    uint32_t column;
    enum cell_form form;
    widecol_value path; /* Unset if it has none. */
};

static inline bool cell_has_path(const struct cell *cell)
{
    return cell->path.kind != WIDECOL_UNSET;
}

/* The order of cells in a row. */
int cell_compare(const struct schema *schema, const struct cell *a, const struct cell *b);

static inline bool cell_is_live(const struct cell *cell, int64_t now_s)
{
    return cell->value.kind != WIDECOL_NULL &&
           (cell->life.expiry_s == 0 || cell->life.expiry_s > now_s);
}

static inline struct cell cell_of_deletion(struct life life)
{
    return (struct cell){.value = widecol_null(), .life = life, .column = COLUMN_DELETION};
}

/* A row holds no cell that its own deletion, or that of a collection, shadows. */
struct row {
    const widecol_value *clustering;
    struct cell *cells; /* By column id, and then by path. */
    uint32_t cell_count;
};

/* Returns the row's own deletion, or LIFE_NONE. */
static inline struct life row_deletion(const struct row *row)
{
    const bool deleted = row->cell_count > 0 && row->cells[0].column == COLUMN_DELETION;
    return deleted ? row->cells[0].life : LIFE_NONE;
}

bool row_is_live(const struct row *row, int64_t now_s);

const struct cell *row_find_cell(const struct row *row, uint32_t column_id);

/* Returns the column's first cell, or NULL. */
static inline const struct cell *row_cell(const struct row *row, uint32_t column_id)
{
    /* In a full row without a deletion, the id gives the place. */
    const uint32_t guess = column_id - COLUMN_MARKER;
    if (guess < row->cell_count && row->cells[guess].column == column_id &&
        !cell_has_path(&row->cells[guess]))
        return &row->cells[guess];
    return row_find_cell(row, column_id);
}

/* Returns the row with only the column's cells. */
struct row row_column(const struct row *row, uint32_t column_id);

/* Returns the cell with this path among those of one column, or NULL. */
const struct cell *row_element(const struct row *cells, const struct column *column,
                               const widecol_value *path);

/* Merges `other`, which has an equal key, into `row`. The new cells lie in `arena` and borrow the
 * values of both. Returns false if memory runs out. */
bool row_merge(const struct schema *schema, struct row *row, const struct row *other,
               struct arena *arena);

/* Merges any number of rows in n log n time, as a binary counter adds ones. */
struct row_pile {
    size_t count;
    unsigned height;
    struct row rows[64];
};

static inline void row_pile_start(struct row_pile *pile)
{
    pile->count = 0;
    pile->height = 0;
}

bool row_pile_merge_top(struct row_pile *pile, const struct schema *schema, struct arena *arena);

/* These return false if memory runs out. The result of no rows has no cells. */

static inline bool row_pile_add(struct row_pile *pile, const struct schema *schema,
                                const struct row *row, struct arena *arena)
{
    pile->rows[pile->height++] = *row;
    for (size_t carry = pile->count++; carry & 1; carry >>= 1)
        if (!row_pile_merge_top(pile, schema, arena))
            return false;
    return true;
}

static inline bool row_pile_finish(struct row_pile *pile, const struct schema *schema,
                                   struct arena *arena, struct row *row)
{
    while (pile->height > 1)
        if (!row_pile_merge_top(pile, schema, arena))
            return false;
    *row = pile->height == 0 ? (struct row){0} : pile->rows[0];
    return true;
}

/* Removes the cells that a range or partition delete with this stamp shadows. */
void row_shadow(struct row *row, struct stamp deletion);

/* What a rewrite may forget. */
struct purge {
    int64_t now_s;
    int64_t tombstone_grace_s;
    int64_t expired_grace_s;
    struct stamp below;  /* All that lies outside the rewrite, and could be live, is this new. */
    struct stamp newest; /* The result: the newest stamp that was forgotten. */
};

/* Whether a life may be forgotten. If so, the caller must forget it. */
bool purge_take(struct purge *purge, const struct life *life);

/* Drops the values of expired cells, and the dead cells that may be forgotten. */
void row_purge(struct row *row, struct purge *purge);

#endif
