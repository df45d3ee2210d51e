/* type_import.h - the refusals that scalars and composites share. */
#ifndef MODEL_TYPE_IMPORT_H
#define MODEL_TYPE_IMPORT_H

#include <inttypes.h>

#include "model/type.h"

static inline const char *import_kind_name(uint32_t kind)
{
    static const char *const names[] = {
        [WIDECOL_UNSET] = "an unset value", [WIDECOL_NULL] = "null", [WIDECOL_INT] = "an integer",
        [WIDECOL_DOUBLE] = "a double",      [WIDECOL_TEXT] = "text", [WIDECOL_BYTES] = "bytes",
        [WIDECOL_LIST] = "a list",          [WIDECOL_MAP] = "a map",
    };
    return kind < COUNT_OF(names) ? names[kind] : "a value of unknown kind";
}

static inline int import_wrong_kind(const struct type *type, const char *expected,
                                    const widecol_value *given, struct error *err)
{
    return error_set(err, WIDECOL_INVALID, "expected %s for type %.100s, got %s", expected,
                     type->name, import_kind_name(given->kind));
}

/* For TEXT, BYTES, LIST and MAP, before their content is read. */
static inline int import_check_content(const widecol_value *given, struct error *err)
{
    if (unlikely(given->bytes == NULL && given->size > 0))
        return error_set(err, WIDECOL_INVALID, "got %s of size %" PRIu32 " with a NULL pointer",
                         import_kind_name(given->kind), given->size);
    /* This also catches a size that saturated in widecol_bytes(). */
    if (unlikely(given->size > INT32_MAX))
        return error_set(err, WIDECOL_TOO_BIG, "got a value of 2 GiB or more");
    return WIDECOL_OK;
}

#endif
