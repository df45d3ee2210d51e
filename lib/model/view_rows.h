/* view_rows.h - a view's definition, and where a table's row lies in it.
 * A view's term is a bound of its token, its partition key and its clustering, so terms sort as the
 * view's rows do. */
#ifndef MODEL_VIEW_ROWS_H
#define MODEL_VIEW_ROWS_H

#include "model/query.h"

/* Encodes a caller's definition, for an index's draft. */
int view_define(const struct query *filter, const widecol_view_column *columns, size_t count,
                struct buffer *out, struct error *err);

/* Decodes and checks the definition of a view of a schema that is being sealed. */
int view_seal(struct schema *schema, const struct keyspace *keyspace, struct index *index,
              struct error *err);

struct layout view_term_layout(const struct schema *view);

struct view_key {
    widecol_value term; /* Null if the row is not in the view. */
    struct partition_key partition;
    const widecol_value *values; /* Of the partition key, and then the clustering key. */
};

/* The key points into the row or `arena`. It does not look at the view's filter. */
int view_key_of(const struct index *index, const struct whole_row *whole, struct arena *arena,
                struct view_key *key, struct error *err);

/* Makes the slice of terms for a slice of a partition or, if that is NULL, for a range of tokens.
 * Returns false if memory runs out. */
bool view_term_slice(const struct partition_key *partition, const struct slice *slice,
                     int64_t first_token, int64_t last_token, struct arena *arena,
                     struct slice *terms);

/* Keeps the live cells that are in the key of a view whose key spans several cells. A write to one
 * of those carries the others, so that some one source has the whole key. The result lies in
 * `arena`. Returns false if memory runs out. */
bool view_key_cells(const struct schema *schema, const struct row *row, int64_t now_s,
                    struct arena *arena, struct row *kept);

#endif
