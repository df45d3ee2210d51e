/* type_composite.h - what the files that handle composite types share. */
#ifndef MODEL_TYPE_COMPOSITE_H
#define MODEL_TYPE_COMPOSITE_H

#include "model/type.h"

#define COMPOSITE_MAX_BYTES (1024 * MIB)

enum { COMPOSITE_SIZE_BYTES = 4 }; /* Of a count or an item's size, except in a vector. */

static inline int composite_too_big(struct error *err)
{
    return error_set(err, WIDECOL_TOO_BIG, "got a value of more than 1 GiB");
}

/* As type_import. */
int composite_import(const struct type *type, const widecol_value *given, struct arena *arena,
                     widecol_value *stored, struct error *err);

#endif
