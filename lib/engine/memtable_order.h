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

/* Orders two rows by their primary keys. */
int journal_entry_compare(const struct schema *schema, const struct journal_entry *a,
                          const struct journal_entry *b);

/* Says that a row had this value at some time. */
struct index_entry {
    widecol_value value;
    struct journal_entry place;
};

static inline bool memtable_can_index(const struct memtable_part *part)
{
    return part->schema->index_count > 0;
}

/* Moves to the first entry after `position` or, in reverse, the last before. The position has one
 * value or none. Entries go by value and then by primary key. */
int memtable_seek_index(struct memtable_part *part, const struct schema *schema,
                        const struct index *index, const struct position *position, bool reverse,
                        struct tree_cursor *cursor, struct error *err);

#endif
