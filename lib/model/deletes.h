/* deletes.h - the range deletes of a partition, as a step function.
 * A source is a sorted list of boundaries, each with the delete in force up to the next one. So one
 * search finds the delete over any row, however far back it began, from either direction. */
#ifndef MODEL_DELETES_H
#define MODEL_DELETES_H

#include "model/row.h"

struct boundary {
    widecol_value bound;
    struct life life; /* LIFE_NONE where a gap starts, as the last boundary always does. */
};

/* A stretch with one delete in force, or none. An unset bound leaves that side open. */
struct stretch {
    widecol_value from;
    widecol_value until;
    struct life life;
};

struct delete_source {
    /* Finds the stretch with from <= bound < until. It lasts until the next call. */
    int (*locate)(struct delete_source *source, const widecol_value *bound, struct stretch *stretch,
                  struct error *err);
    struct delete_source *next;
};

/* A source over boundaries in memory. */
struct boundary_list {
    struct delete_source source;
    const struct type *type;
    const struct boundary *boundaries;
    size_t count;
    size_t passed; /* How many lay at or before the last bound sought; walks go on from there. */
};

void boundary_list_init(struct boundary_list *list, const struct schema *schema,
                        const struct boundary *boundaries, size_t count);

/* Finds the stretch around `bound` over a chain of sources. Its bounds last until they are next
 * used, and `bound` must not be one of them. */
int deletes_locate(const struct schema *schema, struct delete_source *sources,
                   const widecol_value *bound, struct stretch *stretch, struct error *err);

typedef int (*boundary_fn)(void *context, const struct boundary *boundary, struct error *err);

/* May turn a delete into LIFE_NONE. */
typedef void (*delete_filter_fn)(void *context, struct life *life);

/* Gives the fewest boundaries that describe the union of a chain of sources. `filter` may be NULL.
 * A bound is one that a source gave, and lasts as long. */
int deletes_unite(const struct schema *schema, struct delete_source *sources,
                  delete_filter_fn filter, boundary_fn emit, void *context, struct error *err);

#endif
