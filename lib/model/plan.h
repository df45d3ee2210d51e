/* plan.h - decides how a query is answered: what to seek, and what is left to filter. */
#ifndef MODEL_PLAN_H
#define MODEL_PLAN_H

#include "model/query.h"

enum access { ACCESS_PARTITION, ACCESS_SCAN, ACCESS_INDEX };

struct filter {
    struct restriction restriction;
    uint32_t slot; /* Of its column among the selectors. */
};

struct plan {
    const struct schema *schema;
    enum access access;
    struct partition_key partition;
    int64_t first_token;
    int64_t last_token;
    struct slice slice; /* Of each partition or, with an index, of its values. */
    bool reverse;
    const struct index *index;
    bool by_value;    /* Whether an index's rows come in its order, and not the table's. */
    bool is_equality; /* Whether the two orders are the same. */
    uint64_t limit;

    /* The first `width` are the result. The others are read only to be filtered. */
    const struct selector *selectors;
    uint32_t selector_count;
    uint32_t width;
    bool needs_cells; /* Whether it selects more of a cell than its value. */
    bool needs_export;
    const struct filter *filters;
    uint32_t filter_count;
};

/* The indexes that may be used. One that is still being built is not `ready`. */
struct index_choice {
    const struct schema *schema;
    bool (*ready)(const void *context, const struct index *index);
    const void *context;
};

/* The plan lies in `arena`, and needs nothing of the query but its schema. */
int plan_query(const struct query *query, const struct index_choice *indexes, struct arena *arena,
               struct plan *plan, struct error *err);

/* Plans to read all columns of the row with a caller's key, whose bytes it borrows. */
int plan_get(const struct schema *schema, const widecol_value *key, size_t count,
             struct arena *arena, struct plan *plan, struct error *err);

#endif
