/* keyspace.h - a keyspace and its user types. Immutable, and shared by counting references.
 * Types name each other by text, so a change to one reaches all that have it when they are next
 * parsed. */
#ifndef MODEL_KEYSPACE_H
#define MODEL_KEYSPACE_H

#include "base/buffer.h"
#include "base/input.h"
#include "base/refs.h"
#include "model/type.h"

struct user_type {
    const char *name;
    const widecol_field *fields; /* Their types are in the usual spelling. */
    uint32_t field_count;
};

struct keyspace {
    struct refs refs;
    struct arena arena;
    const char *name;
    const struct user_type *types; /* Sorted by name. */
    uint32_t type_count;
};

int keyspace_make(const char *name, struct keyspace **out, struct error *err);
struct keyspace *keyspace_retain(struct keyspace *keyspace);
void keyspace_release(struct keyspace *keyspace);

/* Fails with WIDECOL_NOT_FOUND, or WIDECOL_INVALID for what cannot be a name. */
int keyspace_find_type(const struct keyspace *keyspace, const char *name,
                       const struct user_type **type, struct error *err);

/* These check a caller's arguments as widecol.h says, all but what tables have to do with it, and
 * make a changed copy. */
int keyspace_create_type(const struct keyspace *keyspace, const char *name,
                         const widecol_field *fields, size_t count, struct keyspace **out,
                         struct error *err);
int keyspace_add_field(const struct keyspace *keyspace, const char *name,
                       const widecol_field *field, struct keyspace **out, struct error *err);
int keyspace_rename_field(const struct keyspace *keyspace, const char *name, const char *from,
                          const char *to, struct keyspace **out, struct error *err);
int keyspace_drop_type(const struct keyspace *keyspace, const char *name, struct keyspace **out,
                       struct error *err);

void keyspace_encode(const struct keyspace *keyspace, struct buffer *out);

/* Fails with WIDECOL_CORRUPT or WIDECOL_NOMEM. */
int keyspace_decode(struct input *in, struct keyspace **out, struct error *err);

/* Parses a column's type. The result is static or lies wholly in `arena`. Fails with
 * WIDECOL_INVALID (an unknown name too), _TOO_BIG or _NOMEM, and leaves naming the column to the
 * caller. */
int type_parse(const struct keyspace *keyspace, const char *text, struct arena *arena,
               const struct type **type, struct error *err);

/* Whether a type is, or anywhere has, the user type of this name. */
bool type_has_user_type(const struct type *type, const char *name);

#endif
