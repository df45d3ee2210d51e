/* select.h - reads a column, an element, or something about them, from a merged row. */
#ifndef MODEL_SELECT_H
#define MODEL_SELECT_H

#include "model/row.h"

/* All that a result row is made from. */
struct whole_row {
    int64_t token;
    const widecol_value *partition;
    const struct row *head;
    const struct row *row; /* NULL if the partition's static values stand alone. */
    int64_t now_s;
};

/* Names a column and, unless `element` is NULL, a caller's element of it, which it copies. */
int operand_import(const struct schema *schema, const char *column_name,
                   const widecol_value *element, struct arena *arena, struct operand *operand,
                   struct error *err);

void operand_encode(const struct operand *operand, struct buffer *out);
/* Returns false if the bytes do not fit the schema. */
bool operand_decode(const struct schema *schema, struct input *in, struct operand *operand);

static inline bool operand_has_element(const struct operand *operand)
{
    return operand->element.kind != WIDECOL_UNSET;
}

/* Gives a stored value or null. It points into the row or `arena`. */
int select_operand(const struct operand *operand, const struct whole_row *whole,
                   struct arena *arena, widecol_value *value, struct error *err);

/* Likewise for any selector. A list of write times or TTLs is already in public form. */
int select_value(const struct selector *selector, const struct whole_row *whole,
                 struct arena *arena, widecol_value *value, struct error *err);

/* Turns what a selector gave into its public form. */
static inline int select_export(const struct selector *selector, widecol_value *value,
                                struct arena *arena, struct error *err)
{
    if (selector->what != WIDECOL_SELECT_VALUE || !selector->operand.type->needs_export ||
        value->kind == WIDECOL_NULL)
        return WIDECOL_OK;
    return type_export(selector->operand.type, value, arena, err);
}

/* A hash of the live cells, which is 0 only if there are none. Compaction does not change it. */
int64_t select_version(const struct whole_row *whole);

#endif
