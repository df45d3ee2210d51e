/* memtable_order.h - a memtable's partitions in token order, and its rows in an index's order.
 * An order is built when someone first needs it, and from then on catches up with the journal. So
 * writers pay nothing for orders that nobody reads, and sorting happens in bulk. An order may hold
 * more than a reader's snapshot. */
#ifndef ENGINE_MEMTABLE_ORDER_H
#define ENGINE_MEMTABLE_ORDER_H

#include "engine/memtable.h"

/* Moves to the first partition whose token is at least `token`. The items are partitions. */
int memtable_seek_token(struct memtable_part *part, int64_t token, struct tree_cursor *cursor,
                        struct error *err);

/* A row or a partition that an index names. */
struct hit {
    const widecol_value *term; /* May be NULL where hits are not in the index's order. */
    struct partition_key partition;
    const widecol_value *clustering; /* NULL if the index names partitions. */
};

/* Orders hits by term if `by_term`, and then as the table does. */
int hit_compare(const struct schema *schema, const struct index *index, bool by_term,
                const struct hit *a, const struct hit *b);

/* Says that a row or partition has had this term. The row is the first version that had it. */
struct index_entry {
    widecol_value term;
    struct journal_entry place;
};

/* `clustering` is room for the hit's. */
struct hit hit_of_entry(const struct schema *schema, const struct index *index,
                        const struct index_entry *entry, widecol_value *clustering);

static inline bool memtable_can_index(const struct memtable_part *part)
{
    return atomic_load(&part->new_partitions.count) == 0 || atomic_load(&part->is_indexed);
}

/* Where a search of an index starts: at a position that has one term or none or, unless it is NULL,
 * at a hit, which is included. */
struct index_start {
    const struct position *position;
    const struct hit *hit;
    bool reverse;
    uint64_t sequence; /* The last commit that the reader sees. */
};

/* The items are entries, in the order of their hits. */
int memtable_seek_index(struct memtable_part *part, const struct schema *schema,
                        const struct index *index, struct index_start start,
                        struct tree_cursor *cursor, struct error *err);

#endif
