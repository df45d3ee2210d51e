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
    REF_DURATION
};

struct ref_type {
    const char *name;
    enum ref_family family;
    size_t width; /* Serialized bytes, and the range, of the kinds that are an INT. */
    int64_t min;
    int64_t max;
};

enum { REF_TYPE_COUNT = 20 };
extern const struct ref_type ref_types[REF_TYPE_COUNT];

#define REF_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns zeroed memory that lasts until ref_free_all(), so that values can be shared freely. */
void *ref_alloc(size_t size);
void *ref_copy(const void *bytes, size_t size);
void ref_free_all(void);

/* Returns Cassandra's serialized form, as BYTES. */
widecol_value ref_serialize(const struct ref_type *type, const widecol_value *value);
int ref_compare_bytes(const widecol_value *a, const widecol_value *b);
int ref_compare(const struct ref_type *type, const widecol_value *a, const widecol_value *b);

/* Tells whether two values have the same kind and the same bits. */
bool ref_identical(const widecol_value *a, const widecol_value *b);

/* Spells a varint of these bytes as the library reads it back. */
widecol_value ref_varint(const uint8_t *bytes, size_t size);
int64_t ref_token(const widecol_value *serialized_key);

#endif
