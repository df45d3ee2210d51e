/* write.h - turns a caller's write into a mutation, checking it on the way. */
#ifndef MODEL_WRITE_H
#define MODEL_WRITE_H

#include "model/batch.h"

int using_resolve(const struct schema *schema, const widecol_using *with, bool deletes,
                  struct using *using, struct error *err);

/* Writes a row's first `count` columns, with a row marker if `inserts`. */
int write_row(struct batch *batch, const struct schema *schema, const struct schema *present,
              const widecol_value *values, size_t count, bool inserts, const struct using *using,
              struct error *err);

/* Deletes the partition, prefix or row that the key names. */
int write_delete(struct batch *batch, const struct schema *schema, const widecol_value *values,
                 size_t count, const struct using *using, struct error *err);

/* The range is of the caller's values of the clustering column after the key. */
int write_range_delete(struct batch *batch, const struct schema *schema,
                       const widecol_value *values, size_t count, struct range_end low,
                       struct range_end high, const struct using *using, struct error *err);

/* Starts a write of these values. It refuses those that cannot fit before reading their bytes. */
int write_begin(struct batch *batch, const widecol_value *values, size_t count,
                const struct using *using, struct error *err);

/* Fails with WIDECOL_NOT_FOUND if a handle's column is no longer in the table's `present` schema.
 */
int write_check_column(const struct schema *present, const struct column *column,
                       struct error *err);

#endif
