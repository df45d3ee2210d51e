/* query.h - what a caller asks of a table, checked and in stored form. */
#ifndef MODEL_QUERY_H
#define MODEL_QUERY_H

#include "model/schema.h"

struct restriction {
    const struct column *column;
    int comparison;
    widecol_value value;
};

struct query {
    struct schema *schema;
    bool has_key;
    struct key key;
    struct buffer restrictions; /* Of struct restriction. */
    struct buffer selectors;    /* Of struct selector. None stands for every column. */
    int64_t first_token;
    int64_t last_token;
    const struct column *order_by;
    bool descending;
    uint64_t limit;
    struct arena key_arena;
    struct arena arena;
};

void query_init(struct query *query, struct schema *schema);
void query_reset(struct query *query);
void query_free(struct query *query);

/* These are the functions of widecol.h. They copy what they are given. */
int query_key(struct query *query, const widecol_value *key, size_t count, struct error *err);
int query_where(struct query *query, const char *column_name, int comparison,
                const widecol_value *value, struct error *err);
int query_select(struct query *query, const char *column_name, int what, struct error *err);
int query_order_by(struct query *query, const char *column_name, int direction, struct error *err);

/* Whether a stored value, which may be null, meets a restriction. */
bool restriction_holds(const struct restriction *restriction, const widecol_value *value);

#endif
