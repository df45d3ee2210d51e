/* restriction.h - one comparison, as queries, views and conditional writes have them. */
#ifndef MODEL_RESTRICTION_H
#define MODEL_RESTRICTION_H

#include "model/select.h"

struct restriction {
    struct operand operand; /* Of a tuple, its first column. */
    int comparison;
    uint32_t width; /* How many columns it compares. */
    uint32_t count; /* How many choices of that many values it has. Only WIDECOL_IN has not 1. */
    const widecol_value *values; /* The choices are sorted, and distinct. */
};

enum restriction_use {
    RESTRICTS_COLUMN,
    RESTRICTS_TUPLE,
    RESTRICTS_WRITE /* As a column, but null is a value. */
};

/* Checks a caller's value and copies it into `arena`. */
int restriction_import(const struct schema *schema, const struct operand *operand, int comparison,
                       const widecol_value *value, enum restriction_use use, struct arena *arena,
                       struct restriction *restriction, struct error *err);

/* Moves its values into `arena`. Returns false if memory runs out. */
bool restriction_keep(struct restriction *restriction, struct arena *arena);

/* Whether it holds for the stored values of its columns. Null is a value only if `takes_null`. */
bool restriction_holds(const struct restriction *restriction, const widecol_value *values,
                       bool takes_null);

/* Likewise for the values in a row. */
int restriction_check(const struct restriction *restriction, const struct whole_row *whole,
                      bool takes_null, struct arena *arena, bool *holds, struct error *err);

/* The operand of one of its columns. */
static inline struct operand restriction_operand(const struct restriction *restriction, uint32_t i)
{
    return i == 0 ? restriction->operand : operand_of(restriction->operand.column + i);
}

/* Whether it is on the whole of this column, or of a tuple that starts with it. */
static inline bool restriction_is_on(const struct restriction *restriction,
                                     const struct column *column)
{
    return restriction->operand.column == column && !operand_has_element(&restriction->operand);
}

static inline bool comparison_is_range(int comparison)
{
    return comparison >= WIDECOL_LT && comparison <= WIDECOL_GE;
}

void restriction_encode(const struct restriction *restriction, struct buffer *out);

/* The values point into the input. Fails with WIDECOL_CORRUPT or WIDECOL_NOMEM. */
int restriction_decode(const struct schema *schema, struct input *in, struct arena *arena,
                       struct restriction *restriction, struct error *err);

#endif
