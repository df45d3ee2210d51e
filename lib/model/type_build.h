/* type_build.h - makes composite types from their children, and refuses what cannot nest. */
#ifndef MODEL_TYPE_BUILD_H
#define MODEL_TYPE_BUILD_H

#include "model/type.h"

/* The word before the '<' of a collection, tuple or vector. */
const char *type_keyword(enum type_code code);

/* `draft` has the code, the children, and what is particular to a vector or user type. All that it
 * points to must last as long as `arena`. The result is multi-cell if its code allows. */
int type_build(const struct type *draft, struct arena *arena, const struct type **out,
               struct error *err);

/* Replaces a multi-cell composite by its frozen form, and leaves any other type as it is. */
int type_freeze(const struct type **type, struct arena *arena, struct error *err);

static inline int type_too_deep(struct error *err)
{
    return error_set(err, WIDECOL_TOO_BIG, "types are nested more than %d deep",
                     WIDECOL_MAX_NESTING);
}

#endif
