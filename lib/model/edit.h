/* edit.h - writes that change part of a collection, or a counter. */
#ifndef MODEL_EDIT_H
#define MODEL_EDIT_H

#include "model/batch.h"

/* What widecol_edit or widecol_edit_element was given. */
struct edit_request {
    const widecol_value *key;
    size_t count;
    const char *column;
    int edit; /* Ignored if it is of an element. */
    bool of_element;
    const widecol_value *element;
    const widecol_value *value;
};

/* `present` is the table's schema now, which may have lost the column. */
int write_edit(struct batch *batch, const struct schema *schema, const struct schema *present,
               const struct edit_request *request, const struct using *using, struct error *err);

/* Appends the mutation, if any, that an edit makes of the row or head as it now is. */
int edit_resolve(const struct edit *edit, const struct row *row, int64_t now_s,
                 struct buffer *cells, struct arena *arena, struct buffer *out, struct error *err);

#endif
