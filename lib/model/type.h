/* type.h - Cassandra's column types: their names, valid values, order and bytes.
 *
 * A value has three forms.
 * - Public: what widecol.h describes.
 * - Stored: a widecol_value of the type's one `stored_kind`. INT and DOUBLE types keep their number
 *   (a float as the double of equal value); all others hold Cassandra's serialized bytes.
 * - Serialized: Cassandra's bytes, from which tokens are computed and by which ties are broken.
 * A composite is a type with children: a collection, tuple, user type or vector.
 * Except in type_import, values are in stored form and not null. Bytes that came from a damaged
 * file may give any order or an error, but are never read out of bounds. */
#ifndef MODEL_TYPE_H
#define MODEL_TYPE_H

#include "base/arena.h"
#include "base/error.h"

enum type_code {
    TYPE_ASCII,
    TYPE_BIGINT,
    TYPE_BLOB,
    TYPE_BOOLEAN,
    TYPE_DATE,
    TYPE_DECIMAL,
    TYPE_DOUBLE,
    TYPE_DURATION,
    TYPE_FLOAT,
    TYPE_INET,
    TYPE_INT,
    TYPE_SMALLINT,
    TYPE_TEXT,
    TYPE_TIME,
    TYPE_TIMESTAMP,
    TYPE_TIMEUUID,
    TYPE_TINYINT,
    TYPE_UUID,
    TYPE_VARINT,
    TYPE_COUNTER, /* As a value, it is a bigint. */
    TYPE_LIST,
    TYPE_SET,
    TYPE_MAP,
    TYPE_TUPLE,
    TYPE_USER,
    TYPE_VECTOR
};

struct type {
    const char *name; /* In its usual spelling, which parses to an equal type. */
    enum type_code code;
    uint32_t stored_kind;
    uint32_t number_bytes; /* The serialized size of an INT or DOUBLE type, otherwise 0. */
    bool needs_export;     /* Whether the public form differs from the stored one. */
    bool ordered;          /* Whether it can be in a key or a range. Not if it has a duration. */
    int64_t min, max;      /* The range of an INT type. */
    /* The order of a type that is not stored as INT. */
    int (*compare)(const struct type *type, const widecol_value *a, const widecol_value *b);
    uint64_t (*abbreviate)(const struct type *type, const widecol_value *value);

    /* Whether a column keeps it as several cells: a counter, or what is not frozen. Its stored form
     * is that of the frozen type, and it compares so. */
    bool multi_cell;
    uint32_t child_count; /* The element; a map's key and value; or the fields. */
    const struct type *const *children;
    const char *const *field_names; /* Of a user type. */
    const char *user_name;
    uint32_t user_number; /* Tells apart the user types within one parsed type. */
    uint32_t dimension;   /* Of a vector. */
    uint32_t depth;       /* 0 without children, otherwise one more than the deepest child's. */
    /* The size that Cassandra takes for granted in a vector, or 0 if it writes one there. It does
     * write one for a tinyint, smallint, date and time. */
    uint32_t fixed_bytes;
};

/* Whether its children are fields, which can be null. */
static inline bool type_has_fields(const struct type *type)
{
    return type->code == TYPE_TUPLE || type->code == TYPE_USER;
}

/* Finds a type without children by its CQL name, in any case and with any space around it, or
 * returns NULL. */
const struct type *type_named(const char *name);

/* For the codes up to TYPE_COUNTER. The others come from type_parse. */
const struct type *type_of(enum type_code code);

/* Values can be equal and differ in their bytes, as the decimals 2.5 and 2.50 do. */
static inline int type_compare(const struct type *type, const widecol_value *a,
                               const widecol_value *b)
{
    if (type->stored_kind == WIDECOL_INT)
        return COMPARE(a->integer, b->integer);
    return type->compare(type, a, b);
}

/* Returns a number that settles most comparisons: equal values give equal numbers, and a lesser
 * value never gives a greater one. Files store these, so they are part of the format. */
static inline uint64_t type_abbreviate(const struct type *type, const widecol_value *value)
{
    if (type->stored_kind == WIDECOL_INT)
        return unsigned_order(value->integer);
    return type->abbreviate(type, value);
}

int type_import_any(const struct type *type, const widecol_value *given, struct arena *arena,
                    widecol_value *stored, struct error *err);

/* Checks a caller's value, which may be of any kind, and gives its stored form. That may point into
 * the caller's bytes or `arena`. Null and unset are WIDECOL_INVALID. The message says what was
 * expected and what came, and leaves naming the column to the caller. */
static inline int type_import(const struct type *type, const widecol_value *given,
                              struct arena *arena, widecol_value *stored, struct error *err)
{
    if (given->kind == WIDECOL_INT && type->stored_kind == WIDECOL_INT &&
        given->integer >= type->min && given->integer <= type->max) {
        *stored = widecol_int(given->integer);
        return WIDECOL_OK;
    }
    if (given->kind == WIDECOL_DOUBLE && type->code == TYPE_DOUBLE) {
        *stored = widecol_double(given->real);
        return WIDECOL_OK;
    }
    return type_import_any(type, given, arena, stored, err);
}

/* Turns a stored value of a type that `needs_export` into its public form, in place. The result
 * may point into the old bytes or `arena`. Fails with WIDECOL_NOMEM or WIDECOL_CORRUPT. */
int type_export(const struct type *type, widecol_value *value, struct arena *arena,
                struct error *err);

/* Returns the serialized form as BYTES: a number's lies in `scratch`, any other is the value's. */
widecol_value type_serialize(const struct type *type, const widecol_value *value,
                             uint8_t scratch[8]);

/* The reverse. Bytes are not copied. Returns false if a number has the wrong size. */
bool type_deserialize(const struct type *type, const uint8_t *bytes, size_t size,
                      widecol_value *value);

#endif
