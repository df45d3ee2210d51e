/* shape.h - a table and its data, described so that engines need not know which table it is.
 * Rows are arrays of widecol_value for every engine. Each is a pure function of the seed and its
 * place in arrival order, so no data set is held in memory, and any row can be made again. */
#ifndef BENCH_SHAPE_H
#define BENCH_SHAPE_H

#include <stdbool.h>
#include <widecol.h>

enum { SHAPE_MAX_COLUMNS = 32, SHAPE_MAX_KEY_BYTES = 128, SHAPE_MAX_INDEXES = 2 };

struct dataset {
    const struct shape *shape;
    uint64_t rows; /* The shape's prepare() may lower it. */
    uint64_t seed;
    size_t value_bytes;

    /* Set by the shape's prepare(). */
    uint64_t sources; /* How many partitions take rows in turn. */
    size_t row_bytes; /* Enough for a row's text, and for its encoded value. */
};

struct shape {
    const char *name;
    const widecol_column *columns;
    size_t column_count;
    size_t partition_key_count;
    size_t key_count;
    bool keyed_by_id; /* The key is one bigint, for which peers have faster layouts. */
    bool has_counter; /* The only other column is a counter: one more than the row's version. */

    /* The indexed columns. Their values are integers that fit in 32 bits without a sign. */
    size_t index_count;
    size_t indexed[SHAPE_MAX_INDEXES];

    void (*prepare)(struct dataset *data);

    /* These put their text in `text`, which has row_bytes. A row's versions differ in all but the
     * key. An absent key lies among those present, so that a check of bounds cannot rule it out.
     * The last two, and encode_prefix, are NULL in a shape that no workload reads by key. */
    void (*make_row)(const struct dataset *data, uint64_t index, uint64_t version, char *text,
                     widecol_value *row);
    void (*make_key)(const struct dataset *data, uint64_t index, char *text, widecol_value *key);
    void (*make_absent_key)(const struct dataset *data, uint64_t index, char *text,
                            widecol_value *key);

    /* Returns the sum of the digests of rows laid end to end. */
    uint64_t (*digest)(const widecol_value *rows, size_t count);

    /* The layout for key-value stores, written by hand for each shape as their users would. A key
     * is a prefix of fixed size that names the partition, then bytes that sort newest first. The
     * encoders return the size of what they wrote. A decoded row points into the bytes given. */
    size_t prefix_bytes;
    void (*encode_prefix)(const widecol_value *key, char *out);
    size_t (*encode_key)(const widecol_value *key, char *out);
    size_t (*encode_value)(const widecol_value *row, char *out);
    void (*decode)(const char *key, const char *value, size_t value_bytes, widecol_value *row);
};

extern const struct shape shape_readings;
extern const struct shape shape_orders;
extern const struct shape shape_accounts;
extern const struct shape shape_pages;

enum { ORDERS_BY_CUSTOMER, ORDERS_BY_CENTS };

/* What has been read so far. */
struct tally {
    uint64_t rows;
    uint64_t checksum;
};

static inline void tally_rows(struct tally *tally, const struct shape *shape,
                              const widecol_value *rows, size_t count)
{
    tally->rows += count;
    tally->checksum += shape->digest(rows, count);
}

static inline void tally_encoded(struct tally *tally, const struct shape *shape, const char *key,
                                 const char *value, size_t value_bytes)
{
    widecol_value row[SHAPE_MAX_COLUMNS];
    shape->decode(key, value, value_bytes, row);
    tally_rows(tally, shape, row, 1);
}

#endif
