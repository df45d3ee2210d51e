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

struct gen_column {
    enum gen_flavour flavour;
    int64_t base; /* What regular integers are close to, or a real's choice of decimals. */
    bool unique;  /* Writes take fresh values, and the pool holds some recent ones. */
    widecol_value *pool;
    size_t pool_count;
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
    struct gen_column columns[REF_MAX_COLUMNS];
};

/* Returns a fresh value. Partition keys spell each number in one way only. */
widecol_value gen_value(struct dice *dice, const struct ref_schema *schema, size_t column,
                        const struct gen_column *source);

void gen_table(struct dice *dice, const char *name, enum gen_shape shape, struct gen_table *table);
struct gen_habits gen_habits(struct dice *dice);

/* Returns a value to look for: mostly one that is in use. */
widecol_value gen_probe(struct dice *dice, const struct gen_table *table, size_t column);

/* Fills in a primary key: often that of a row that has been written. */
void gen_key(struct dice *dice, const struct gen_table *table, widecol_value *key);
widecol_using gen_using(struct dice *dice, const struct gen_table *table, int64_t now_us);
struct ref_write gen_write(struct dice *dice, struct gen_table *table, int64_t now_us);

/* Makes up to `count` inserts of whole and distinct rows, in ascending, descending or random order.
 * Returns their number. */
size_t gen_load(struct dice *dice, struct gen_table *table, struct ref_write *writes, size_t count);

/* `usable` is the schema with only those indexes that the query may order by. */
struct ref_query gen_query(struct dice *dice, const struct gen_table *table,
                           const struct ref_schema *usable);

#endif
