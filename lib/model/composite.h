/* composite.h - takes apart and puts together the stored form of a collection, tuple, user type or
 * vector, which is Cassandra's serialized form. Items are in stored form too. A map's items are its
 * keys and values in turn. */
#ifndef MODEL_COMPOSITE_H
#define MODEL_COMPOSITE_H

#include "base/input.h"
#include "model/type.h"

struct items {
    const struct type *type;
    struct input in; /* It fails if the bytes are malformed. */
    uint32_t count;  /* A tuple or user type has one for each field, whatever the bytes have. */
    uint32_t next;
};

struct items items_of(const struct type *type, const widecol_value *value);

/* Returns false after the last item, or on failure. The item points into the value, and only a
 * field can be null. */
bool items_next(struct items *items, widecol_value *item);

/* The type of the item with this index. */
const struct type *item_type(const struct type *type, size_t index);

/* Serializes items that are already in order into `arena`. Fails with WIDECOL_NOMEM or _TOO_BIG. */
int composite_make(const struct type *type, const widecol_value *items, size_t count,
                   struct arena *arena, widecol_value *value, struct error *err);

#endif
