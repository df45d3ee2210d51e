/* planner.h - what the steps of making a plan share. */
#ifndef MODEL_PLANNER_H
#define MODEL_PLANNER_H

#include "model/plan.h"

struct planner {
    struct plan *plan;
    bool *is_sought; /* For each restriction: whether the seek already ensures it. */
    struct arena *arena;
};

/* Names the partitions, if the key or the restrictions do. */
int plan_partitions(struct planner *planner, struct error *err);

/* Sets the slices, and the direction if the query is ordered. */
int plan_slices(struct planner *planner, struct error *err);

/* Chooses the indexes that serve, if any. */
int plan_lookups(struct planner *planner, const struct index_choice *indexes, struct error *err);

static inline int cannot_order(const struct column *column, struct error *err)
{
    return error_set(err, WIDECOL_INVALID,
                     "cannot order by \"%s\": it must be the next clustering column of named "
                     "partitions, or else an indexed column with a condition",
                     column->name);
}

#endif
