/* precondition.h - the conditions of a batch. */
#ifndef MODEL_PRECONDITION_H
#define MODEL_PRECONDITION_H

#include "model/batch.h"

/* What one of the widecol_if_ functions was given. */
struct condition_request {
    enum condition_kind kind;
    const widecol_value *key;
    size_t count;
    int64_t version;
    const char *column;
    const widecol_value *element;
    int comparison;
    const widecol_value *value;
};

/* `present` is the table's schema now, which may have lost the column. */
int write_condition(struct batch *batch, const struct schema *schema, const struct schema *present,
                    const struct condition_request *request, struct error *err);

/* Checks one of the batch's conditions against a head and a row, which may have no cells. If it
 * does not hold, it notes in the batch what was found, and fails with WIDECOL_CONFLICT. */
int condition_check(struct batch *batch, size_t number, const struct row *head,
                    const struct row *row, int64_t now_s, struct error *err);

#endif
