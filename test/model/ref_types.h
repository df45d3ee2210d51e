/* ref_types.h - Cassandra's types for the reference model: their bytes, order and tokens.
 * Values have the form in which the library returns them. */
#ifndef TEST_REF_TYPES_H
#define TEST_REF_TYPES_H

#include <stdbool.h>

#include "widecol.h"

enum ref_family {
    REF_INTEGER,
    REF_DATE,
    REF_FLOAT,
    REF_DOUBLE,
    REF_ASCII,
    REF_TEXT,
    REF_BLOB,
    REF_UUID,
    REF_TIMEUUID,
    REF_INET,
    REF_VARINT,
    REF_DECIMAL,
    REF_DURATION,
    REF_LIST, /* This and the rest are composite. */
    REF_SET,
    REF_MAP,
    REF_USER,
    REF_TUPLE,
    REF_VECTOR
};

enum { REF_MAX_PARTS = 6 };

struct ref_type {
    const char *name;
    enum ref_family family;
    size_t width; /* Serialized bytes, and the range, of the kinds that are an INT. */
    int64_t min;
    int64_t max;
    size_t part_count; /* The fields, or the types of a collection's keys and values. */
    const struct ref_type *parts[REF_MAX_PARTS];
    size_t dimension;
};

enum { REF_TYPE_COUNT = 20 };
extern const struct ref_type ref_types[REF_TYPE_COUNT];
extern const struct ref_type ref_counter;
extern const char *const ref_field_names[REF_MAX_PARTS];

#define REF_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns zeroed memory that lasts until ref_free_all(), so that values can be shared freely. */
void *ref_alloc(size_t size);
void *ref_copy(const void *bytes, size_t size);
void ref_free_all(void);

/* A release frees all that was allocated since the mark. */
const void *ref_mark(void);
void ref_release(const void *mark);

/* Returns Cassandra's serialized form, as BYTES. */
widecol_value ref_serialize(const struct ref_type *type, const widecol_value *value);
int ref_compare_bytes(const widecol_value *a, const widecol_value *b);
int ref_compare(const struct ref_type *type, const widecol_value *a, const widecol_value *b);

/* Tells whether two values have the same kind and the same bits. */
bool ref_identical(const widecol_value *a, const widecol_value *b);

/* Spells a varint of these bytes as the library reads it back. */
widecol_value ref_varint(const uint8_t *bytes, size_t size);
int64_t ref_token(const widecol_value *serialized_key);

/* ---- ref_composite.c ---- */

bool ref_is_composite(const struct ref_type *type);
bool ref_is_collection(const struct ref_type *type);
bool ref_has_fields(const struct ref_type *type);
bool ref_has_elements(const struct ref_type *type);
bool ref_can_be_multi_cell(const struct ref_type *type);

/* These look at the type itself and at all that lies inside it. */
bool ref_has_family(const struct ref_type *type, enum ref_family family);
bool ref_has_type(const struct ref_type *type, const struct ref_type *wanted);
bool ref_has_order(const struct ref_type *type);
const char *ref_frozen_name(const struct ref_type *type);

/* A map's keys and values each count as an item. */
size_t ref_item_count(const widecol_value *value);
const struct ref_type *ref_item_type(const struct ref_type *type, size_t position);
widecol_value ref_composite(const struct ref_type *type, const widecol_value *items, size_t count);

/* Like ref_composite(), but first sorts a set or map in place and drops its repeats. */
widecol_value ref_sorted(const struct ref_type *type, widecol_value *items, size_t count);

/* Adds the fields that user types have gained since the value was made. */
widecol_value ref_widen(const struct ref_type *type, const widecol_value *value);

/* Tells whether some last field is null. Such a value has more than one serialized form. */
bool ref_has_open_end(const struct ref_type *type, const widecol_value *value);

/* An element is named as in widecol.h, and is null if it is not there. */
size_t ref_field_position(const widecol_value *name);
const struct ref_type *ref_element_type(const struct ref_type *type, const widecol_value *element);
widecol_value ref_element(const struct ref_type *type, const widecol_value *value,
                          const widecol_value *element);

widecol_value ref_serialize_composite(const struct ref_type *type, const widecol_value *value);
int ref_compare_composite(const struct ref_type *type, const widecol_value *a,
                          const widecol_value *b);

#endif
