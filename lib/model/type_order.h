/* type_order.h - the `compare` and `abbreviate` functions that the table of types points to. */
#ifndef MODEL_TYPE_ORDER_H
#define MODEL_TYPE_ORDER_H

#include "model/type.h"

typedef int type_compare_fn(const struct type *type, const widecol_value *a,
                            const widecol_value *b);
typedef uint64_t type_abbreviate_fn(const struct type *type, const widecol_value *value);

type_compare_fn type_compare_bytes;
type_compare_fn type_compare_real;
type_compare_fn type_compare_uuid;
type_compare_fn type_compare_varint;
type_compare_fn type_compare_decimal;
type_compare_fn type_compare_composite;

type_abbreviate_fn type_abbreviate_bytes;
type_abbreviate_fn type_abbreviate_real;
type_abbreviate_fn type_abbreviate_uuid;
type_abbreviate_fn type_abbreviate_varint;
type_abbreviate_fn type_abbreviate_decimal;
type_abbreviate_fn type_abbreviate_composite;

#endif
