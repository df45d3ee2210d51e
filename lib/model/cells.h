/* cells.h - between the value of a column that has several cells, and those cells.
 *
 *   type       path                    cell's value
 *   list       a place                 the item
 *   set        the item                0
 *   map        the key                 the value
 *   user type  the field's number      the field, serialized
 *   counter    a place: the shard      its version and total, each a big-endian u64
 *
 * A place says where in the order of commits a cell was first written. A counter's shard keeps the
 * stamp of its first increment, so a delete removes the shards begun before it, and of two versions
 * of a shard the later has the greater bytes and wins. */
#ifndef MODEL_CELLS_H
#define MODEL_CELLS_H

#include "model/row.h"

enum { PLACE_BYTES = 19, SHARD_BYTES = 16 };

/* The places that one commit gives. */
struct placer {
    int64_t second;
    uint64_t sequence;
    uint32_t count;
};

/* Overwrites the stand-ins among a row's paths, which point into a mutation. */
void place_cells(const struct schema *schema, const struct row *row, struct placer *placer);

/* Appends a cell for one element, which is a tombstone if the item is null. Returns false if memory
 * runs out. */
bool cells_put_element(struct buffer *cells, const struct column *column, const widecol_value *path,
                       const widecol_value *item, struct arena *arena);

/* Appends a cell for each element of a stored value. Returns false if memory runs out. */
bool cells_put_value(struct buffer *cells, const struct column *column, const widecol_value *value,
                     bool at_start, struct arena *arena);

/* Gives the stored value of a column's live cells, which is null if there are none. */
int cells_value(const struct column *column, const struct row *cells, int64_t now_s,
                struct arena *arena, widecol_value *value, struct error *err);

/* Returns the live cell of an operand's element, or NULL. */
const struct cell *cells_element(const struct operand *operand, const struct row *cells,
                                 int64_t now_s);

/* Gives the stored value of an element's live cell. */
int cell_item(const struct column *column, const struct cell *cell, widecol_value *item,
              struct error *err);

/* Makes the cell that adds to a counter with these cells. `bytes` holds its value. */
struct cell counter_add(const struct column *column, const struct row *cells, int64_t amount,
                        uint8_t bytes[SHARD_BYTES]);

#endif
