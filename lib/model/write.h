/* write.h - turns a caller's write into a mutation, checking it on the way. */
#ifndef MODEL_WRITE_H
#define MODEL_WRITE_H

#include "model/mutation.h"

/* Mutations that commit together. After a failed write it must be cleared. */
struct batch {
    struct buffer bytes;
    size_t max_bytes;
    struct arena scratch;
};

/* What widecol_using says, checked and with the table's defaults. */
struct using
{
    struct stamp stamp;
    int64_t ttl_s;
};

int using_resolve(const struct schema *schema, const widecol_using *with, bool deletes,
                  struct using *using, struct error *err);

/* Writes a row's first `count` columns, with a row marker if `inserts`. */
int write_row(struct batch *batch, const struct schema *schema, const widecol_value *values,
              size_t count, bool inserts, const struct using *using, struct error *err);

/* Deletes the partition, prefix or row that the key names. */
int write_delete(struct batch *batch, const struct schema *schema, const widecol_value *values,
                 size_t count, const struct using *using, struct error *err);

/* The range is of the caller's values of the clustering column after the key. */
int write_range_delete(struct batch *batch, const struct schema *schema,
                       const widecol_value *values, size_t count, struct range_end low,
                       struct range_end high, const struct using *using, struct error *err);

void batch_free(struct batch *batch);

#endif
