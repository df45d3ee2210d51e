/* key.h - the order of partitions, and of rows within one. */
#ifndef MODEL_KEY_H
#define MODEL_KEY_H

#include "model/type.h"
#include "model/value.h"

/* The bytes are Cassandra's: one column's serialized value, or for each of several a big-endian
 * u16 size, the value and a zero. */
struct partition_key {
    int64_t token;
    const uint8_t *bytes;
    uint32_t size;
};

static inline int partition_compare(const struct partition_key *a, const struct partition_key *b)
{
    if (a->token != b->token)
        return a->token < b->token ? -1 : 1;
    return bytes_compare(a->bytes, a->size, b->bytes, b->size);
}

/* The columns of a key, and how they order it. */
struct layout {
    uint32_t count;
    struct layout_part {
        const struct type *type;
        bool descending;
    } parts[WIDECOL_MAX_KEY_COLUMNS];
};

/* Serializes stored values into `arena`, and computes the token. Returns false if memory runs out.
 */
bool partition_key_encode(const struct layout *layout, const widecol_value *values,
                          struct arena *arena, struct partition_key *key);

/* Likewise for a caller's key, which is refused if it is empty or too large. */
int partition_key_make(const struct layout *layout, const widecol_value *values,
                       struct arena *arena, struct partition_key *key, struct error *err);

/* The reverse. The values point into the key. Returns false if the key does not fit the layout. */
bool partition_key_split(const struct layout *layout, const struct partition_key *key,
                         widecol_value *values);

enum side { SIDE_BEFORE = -1, SIDE_AT = 0, SIDE_AFTER = 1 };

/* A row, or the place before or after all rows that start with a clustering prefix. */
struct position {
    const widecol_value *values;
    uint32_t count;
    enum side side;
};

/* The rows between two places, in clustering order. */
struct slice {
    struct position start;
    struct position end;
};

static inline struct position position_of_row(const struct layout *layout,
                                              const widecol_value *clustering)
{
    return (struct position){clustering, layout->count, SIDE_AT};
}

static inline struct slice slice_of_prefix(const widecol_value *values, uint32_t count)
{
    return (struct slice){{values, count, SIDE_BEFORE}, {values, count, SIDE_AFTER}};
}

static inline int part_compare(const struct layout_part *part, const widecol_value *a,
                               const widecol_value *b)
{
    return part->descending ? type_compare(part->type, b, a) : type_compare(part->type, a, b);
}

/* Compares the first `count` columns. */
static inline int prefix_compare(const struct layout *layout, const widecol_value *a,
                                 const widecol_value *b, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const int order = part_compare(&layout->parts[i], &a[i], &b[i]);
        if (order != 0)
            return order;
    }
    return 0;
}

static inline int clustering_compare(const struct layout *layout, const widecol_value *a,
                                     const widecol_value *b)
{
    return prefix_compare(layout, a, b, layout->count);
}

/* Where a row lies, as seen from a position. */
static inline int row_compare(const struct layout *layout, const widecol_value *clustering,
                              const struct position *position)
{
    const int order = prefix_compare(layout, clustering, position->values, position->count);
    return order != 0 ? order : -position->side;
}

int position_compare(const struct layout *layout, const struct position *a,
                     const struct position *b);

/* As type_abbreviate, for positions. */
static inline uint64_t position_abbreviate(const struct layout *layout,
                                           const struct position *position)
{
    if (position->count == 0)
        return position->side == SIDE_AFTER ? UINT64_MAX : 0;
    const uint64_t number = type_abbreviate(layout->parts[0].type, &position->values[0]);
    return layout->parts[0].descending ? ~number : number;
}

/* One end of a range of a column's values. A NULL value leaves it open. */
struct range_end {
    const widecol_value *value;
    bool excluded;
};

/* Makes the slice of rows that start with `prefix` and whose next column lies from `low` to `high`.
 * The slice borrows the values' bytes. Returns false if memory runs out. */
bool slice_of_range(const struct layout *layout, const widecol_value *prefix, uint32_t count,
                    struct range_end low, struct range_end high, struct arena *arena,
                    struct slice *slice);

/* Whether it is the slice of a whole clustering key, as slice_of_prefix makes it. */
static inline bool slice_is_one_row(const struct layout *layout, const struct slice *slice)
{
    return slice->start.count == layout->count && slice->end.count == layout->count &&
           slice->start.values == slice->end.values;
}

static inline bool slice_is_empty(const struct layout *layout, const struct slice *slice)
{
    return position_compare(layout, &slice->start, &slice->end) >= 0;
}

/* A bound is a position as one value of bytes: its side plus one, then its values. That lets the
 * ends of range deletes be stored, sorted and searched as any other key. */
struct bound_type {
    struct type type;
    const struct layout *layout;
};

void bound_type_init(struct bound_type *bound_type, const struct layout *layout);
void bound_put(struct buffer *out, const struct position *position);

/* Likewise in an arena. Returns false if memory runs out. */
bool bound_make(const struct position *position, struct arena *arena, widecol_value *bound);

/* `values` has room for the layout's columns. Values that do not fit it end the prefix. */
struct position bound_position(const struct layout *layout, const widecol_value *bound,
                               widecol_value *values);

#endif
