#include "model/type_build.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "model/type_composite.h"
#include "model/type_order.h"

const char *type_keyword(enum type_code code)
{
    switch (code) {
    case TYPE_LIST:
        return "list";
    case TYPE_SET:
        return "set";
    case TYPE_MAP:
        return "map";
    case TYPE_TUPLE:
        return "tuple";
    case TYPE_VECTOR:
        return "vector";
    default:
        return "user type";
    }
}

static void put_text(struct buffer *out, const char *text)
{
    buffer_put(out, text, strlen(text));
}

/* Frees the buffer. Returns NULL if memory ran out. */
static const char *keep_text(struct buffer *text, struct arena *arena)
{
    const char *kept = text->failed ? NULL : arena_string(arena, text->data, text->size);
    buffer_free(text);
    return kept;
}

static const char *spell(const struct type *type, struct arena *arena)
{
    if (type->code == TYPE_USER)
        return type->user_name;
    struct buffer text = {0};
    put_text(&text, type_keyword(type->code));
    for (uint32_t i = 0; i < type->child_count; i++) {
        put_text(&text, i == 0 ? "<" : ", ");
        put_text(&text, type->children[i]->name);
    }
    if (type->code == TYPE_VECTOR) {
        char dimension[sizeof ", 4294967295"];
        snprintf(dimension, sizeof dimension, ", %" PRIu32, type->dimension);
        put_text(&text, dimension);
    }
    put_text(&text, ">");
    return keep_text(&text, arena);
}

static int check_children(const struct type *type, struct error *err)
{
    for (uint32_t i = 0; i < type->child_count; i++) {
        const struct type *child = type->children[i];
        if (child->code == TYPE_COUNTER)
            return error_set(err, WIDECOL_INVALID, "a %s cannot hold a counter",
                             type_keyword(type->code));
        if (child->multi_cell)
            return error_set(err, WIDECOL_INVALID, "a type inside a %s must be frozen: frozen<%s>",
                             type_keyword(type->code), child->name);
        if (child->depth >= WIDECOL_MAX_NESTING)
            return type_too_deep(err);
    }
    if ((type->code == TYPE_SET || type->code == TYPE_MAP) && !type->children[0]->ordered)
        return error_set(err, WIDECOL_INVALID, "a %s cannot be or hold a duration",
                         type->code == TYPE_SET ? "set's item" : "map's key");
    if ((uint64_t)type->dimension * MAX(type->children[0]->fixed_bytes, 1) > COMPOSITE_MAX_BYTES)
        return error_set(err, WIDECOL_TOO_BIG, "the vector's values would take more than 1 GiB");
    return WIDECOL_OK;
}

int type_build(const struct type *draft, struct arena *arena, const struct type **out,
               struct error *err)
{
    const int rc = check_children(draft, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct type *type = arena_copy(arena, draft, sizeof *draft);
    if (type == NULL || (type->name = spell(draft, arena)) == NULL)
        return error_nomem(err);
    type->stored_kind = WIDECOL_BYTES;
    type->needs_export = true;
    type->compare = type_compare_composite;
    type->abbreviate = type_abbreviate_composite;
    type->multi_cell = type->code != TYPE_TUPLE && type->code != TYPE_VECTOR;
    type->fixed_bytes = type->dimension * type->children[0]->fixed_bytes;
    type->ordered = true;
    for (uint32_t i = 0; i < type->child_count; i++) {
        type->ordered &= type->children[i]->ordered;
        type->depth = MAX(type->depth, type->children[i]->depth + 1);
    }
    *out = type;
    return WIDECOL_OK;
}

int type_freeze(const struct type **type, struct arena *arena, struct error *err)
{
    if (!(*type)->multi_cell || (*type)->child_count == 0)
        return WIDECOL_OK;
    struct buffer text = {0};
    put_text(&text, "frozen<");
    put_text(&text, (*type)->name);
    put_text(&text, ">");
    const char *name = keep_text(&text, arena);
    struct type *frozen = arena_copy(arena, *type, sizeof **type);
    if (name == NULL || frozen == NULL)
        return error_nomem(err);
    frozen->name = name;
    frozen->multi_cell = false;
    *type = frozen;
    return WIDECOL_OK;
}
