/* query.h - what a caller asks of a table or view, checked and in stored form. */
#ifndef MODEL_QUERY_H
#define MODEL_QUERY_H

#include "model/restriction.h"

/* The parts of a query that are plain numbers. */
struct query_bounds {
    int64_t first_token;
    int64_t last_token;
    const struct column *order_by;
    bool descending;
    bool distinct;
    uint64_t limit;
    uint64_t partition_limit;
    uint64_t page_size;
};

#define QUERY_UNBOUNDED                                                                            \
    ((struct query_bounds){INT64_MIN, INT64_MAX, NULL, false, false, UINT64_MAX, UINT64_MAX,       \
                           UINT64_MAX})

struct query {
    struct schema *schema;
    bool has_key;
    struct key key;
    struct buffer restrictions; /* Of struct restriction. */
    struct buffer selectors;    /* Of struct selector. None stands for every column. */
    struct query_bounds bounds;
    struct buffer paging_state;
    struct arena key_arena;
    struct arena arena;
};

void query_init(struct query *query, struct schema *schema);
void query_reset(struct query *query);
void query_free(struct query *query);

/* These are the functions of widecol.h. They copy what they are given. `element` may be NULL. */
int query_key(struct query *query, const widecol_value *key, size_t count, struct error *err);
int query_where(struct query *query, const char *column_name, const widecol_value *element,
                enum restriction_use use, int comparison, const widecol_value *value,
                struct error *err);
int query_select(struct query *query, const char *column_name, const widecol_value *element,
                 int what, struct error *err);
int query_order_by(struct query *query, const char *column_name, int direction, struct error *err);
int query_resume(struct query *query, const void *state, size_t size, struct error *err);

bool query_has_only_restrictions(const struct query *query);

#endif
