/* plan.h - decides how a query is answered: what to seek, and what is left to filter. */
#ifndef MODEL_PLAN_H
#define MODEL_PLAN_H

#include "model/query.h"

struct filter {
    const struct restriction *restriction;
    uint32_t slot; /* Of its first column among the selectors. Any others follow. */
};

/* A range of one index's terms. */
struct lookup {
    const struct index *index;
    struct slice terms;
    bool is_equality;
    const struct restriction *choices; /* An IN that narrows the range to its terms, or NULL. */
};

struct plan {
    const struct schema *schema;
    struct query_bounds bounds;

    /* Which partitions: those named, else those that all lookups find, else all. */
    bool names_partitions;
    const struct partition_key *partitions;
    uint32_t partition_count;
    const struct lookup *lookups;
    uint32_t lookup_count;
    bool by_value; /* Whether rows come in the one lookup's order, and not the table's. */

    /* Which rows of each. The slices are in clustering order, and do not overlap. */
    const struct slice *slices;
    uint32_t slice_count;
    bool reverse;
    bool gives_lone_statics;

    /* The first `width` are the result. The others are read only to be filtered. */
    const struct selector *selectors;
    uint32_t selector_count;
    uint32_t width;
    bool needs_cells; /* Whether it selects more than the one value of a row's cell. */
    bool needs_head;  /* Whether it selects what must be worked out for each partition. */
    bool needs_version;
    bool needs_export;
    const struct filter *filters;
    uint32_t filter_count;

    /* The query as it was asked, by which a paging state knows it. */
    const struct key *key;
    const struct restriction *restrictions;
    uint32_t restriction_count;
    bool has_selection;

    /* Room for the commonest case, so that it allocates nothing. */
    struct key own_key;
    struct slice own_slice;
};

/* The indexes that may be used. One that is still being built is not `ready`. */
struct index_choice {
    const struct schema *schema;
    bool (*ready)(const void *context, const struct index *index);
    const void *context;
};

/* The plan lies in `arena`, needs nothing of the query but its schema, and must not be moved. */
int plan_query(const struct query *query, const struct index_choice *indexes, struct arena *arena,
               struct plan *plan, struct error *err);

/* Plans to read all columns of the row with a caller's key, whose bytes it borrows. */
int plan_get(const struct schema *schema, const widecol_value *key, size_t count,
             struct arena *arena, struct plan *plan, struct error *err);

/* Whether a selector's value is the same in all rows of a partition. */
static inline bool selector_is_shared(const struct selector *selector)
{
    const struct column *column = selector->operand.column;
    return column == NULL ? selector->what != WIDECOL_SELECT_VERSION : column_is_shared(column);
}

#endif
