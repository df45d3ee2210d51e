/* gen.h - random values, tables, writes and queries for the model test.
 * No expression rolls the dice twice in an unspecified order, so a seed means the same run under
 * every compiler. */
#ifndef TEST_GEN_H
#define TEST_GEN_H

#include "ref_table.h"
#include "support/dice.h"

/* How a column's values are spread, which decides the encodings that they reach. */
enum gen_flavour {
    GEN_REGULAR, /* Close integers, short decimals, text like a log's. */
    GEN_MOSTLY_REGULAR,
    GEN_WILD, /* Extremes, any bits, text of few and awkward characters. */
    GEN_LONG  /* Text of over 1 KiB in part. */
};

enum { GEN_ITEM_COUNT = 8, GEN_USER_TYPES = 3, GEN_MAX_VIEW_EXTRAS = 3 };

/* The types that tables may have. */
struct gen_types {
    bool is_plain; /* Only scalars, and no static columns or counters. */
    size_t user_count;
    struct ref_type *users[GEN_USER_TYPES];
};

struct gen_column {
    enum gen_flavour flavour;
    int64_t base;  /* What regular integers are close to, or a real's choice of decimals. */
    bool unique;   /* Writes take fresh values, and the pool holds some recent ones. */
    bool is_exact; /* Equal values have equal bytes, as a partition key needs. */
    bool is_never_empty;
    bool may_be_huge; /* Too long for a key. */
    widecol_value *pool;
    size_t pool_count;
    widecol_value items[2][GEN_ITEM_COUNT]; /* What a collection is mostly made of, by part. */
};

enum gen_shape { GEN_FEW_ROWS, GEN_SOME_ROWS, GEN_WIDE_PARTITIONS, GEN_MANY_PARTITIONS };

/* How often, in percent, a table's writes do each thing. */
struct gen_habits {
    unsigned deletes;
    unsigned gaps; /* Updates, and cells that are null or unset. */
    unsigned timestamps;
    unsigned ttls;
};

struct gen_table {
    struct ref_table ref;
    enum gen_shape shape;
    struct gen_habits habits;
    bool takes_conditions; /* Its explicit timestamps then lie in the past. */
    struct gen_column columns[REF_MAX_COLUMNS];
};

/* ---- gen_type.c ---- */

const struct ref_type *gen_scalar_type(struct dice *dice, bool needs_order, bool needs_many_values);
const struct ref_type *gen_composite_type(struct dice *dice, const struct gen_types *types,
                                          bool needs_order);

/* Returns a type to lie inside another. */
const struct ref_type *gen_inner_type(struct dice *dice, const struct gen_types *types,
                                      bool needs_order);
struct ref_type *gen_user_type(struct dice *dice, const struct gen_types *types);

/* ---- gen_value.c and gen_composite.c: fresh values, in the form in which they are read ---- */

widecol_value gen_scalar(struct dice *dice, const struct ref_type *type,
                         const struct gen_column *source);
widecol_value gen_value(struct dice *dice, const struct ref_column *column,
                        const struct gen_column *source);

/* Returns a value of a type that lies inside the column's. */
widecol_value gen_inner(struct dice *dice, const struct ref_type *type,
                        const struct gen_column *source);

/* Names an element of the column that `sample`, which may be null, is likely to have. */
widecol_value gen_element(struct dice *dice, const struct ref_type *type,
                          const struct gen_column *source, const widecol_value *sample);

/* Writes the same value in another way: out of order, with repeats, or without its last nulls. */
widecol_value gen_disguise(struct dice *dice, const struct ref_type *type,
                           const widecol_value *value);

/* ---- gen_table.c ---- */

void gen_table(struct dice *dice, const struct gen_types *types, const char *name,
               enum gen_shape shape, struct gen_table *table);
struct gen_habits gen_habits(struct dice *dice);
void gen_settings(struct dice *dice, struct ref_schema *schema);
void gen_add_column(struct dice *dice, const struct gen_types *types, const char *name,
                    struct gen_table *table);
void gen_fill_pools(struct dice *dice, const struct ref_column *column, size_t pool_count,
                    struct gen_column *source);

/* Returns a value to look for: mostly one that is in use. */
widecol_value gen_probe(struct dice *dice, const struct gen_table *table, size_t column);

/* Fills in a primary key: often that of a row that has been written. */
void gen_key(struct dice *dice, const struct gen_table *table, widecol_value *key);

/* ---- gen_write.c ---- */

widecol_using gen_using(struct dice *dice, const struct gen_table *table, int64_t now_us);

/* Writes at or around the primary key `key`, or anywhere if that is NULL. */
struct ref_write gen_write(struct dice *dice, struct gen_table *table, const widecol_value *key,
                           int64_t now_us);

/* Makes up to `count` inserts (or increments) of distinct rows, in ascending, descending or random
 * order. Returns their number. */
size_t gen_load(struct dice *dice, struct gen_table *table, struct ref_write *writes, size_t count);

/* ---- gen_filter.c: conditions that `sample`, a value of the column or null, may well meet ---- */

struct ref_condition gen_filter(struct dice *dice, const struct gen_table *table, size_t column,
                                widecol_value sample);

/* Likewise for a batch, where null is a value. */
struct ref_condition gen_condition(struct dice *dice, const struct gen_table *table, size_t column,
                                   widecol_value sample);

/* Returns a condition that an index of this kind on a multi-cell column serves. */
struct ref_condition gen_item_filter(struct dice *dice, const struct gen_table *table,
                                     size_t column, int kind);

/* Returns an IN with `value` among a few others, or rarely with no choices at all. */
struct ref_condition gen_choices(struct dice *dice, const struct gen_table *table, size_t column,
                                 widecol_value value);

/* Returns a relation on `size` key columns, near the primary key `key`. */
struct ref_condition gen_tuple_filter(struct dice *dice, const struct gen_table *table,
                                      size_t column, size_t size, int comparison,
                                      const widecol_value *key);

/* ---- gen_query.c and gen_view.c ---- */

/* `usable` is the schema with only those indexes that the query may order by. */
struct ref_query gen_query(struct dice *dice, const struct gen_table *table,
                           const struct ref_schema *usable, int64_t now_us);

/* Also makes `table`, which has no rows, as the source of queries on the view. */
void gen_view(struct dice *dice, const struct gen_table *base, const char *name,
              struct ref_view *view, struct gen_table *table);

#endif
