/* ref_table.h - the reference model: a table as sorted arrays that never forget a tombstone. */
#ifndef TEST_REF_TABLE_H
#define TEST_REF_TABLE_H

#include "ref_types.h"

enum { REF_MAX_COLUMNS = 12, REF_MAX_CONDITIONS = 12, REF_MAX_SELECTED = 6 };

#define REF_NEVER INT64_MAX

struct ref_column {
    char name[8];
    const struct ref_type *type;
    int32_t role;
    unsigned index_id; /* 0 without an index, and different for each index ever created. */
};

struct ref_schema {
    char name[8];
    size_t partition_count;
    size_t key_count; /* Partition and clustering columns together. */
    size_t column_count;
    struct ref_column columns[REF_MAX_COLUMNS];
    int64_t default_ttl_s;
    int64_t gc_grace_s;
};

/* The database's time, and how many automatic timestamps it has given out at that time. */
struct ref_clock {
    int64_t now_us;
    uint32_t counter;
};

/* A value, a row marker (an INT) or a tombstone (null). It is absent while its value is unset. */
struct ref_cell {
    widecol_value value;
    int64_t timestamp_us;
    uint32_t counter;
    int64_t written_s;
    int64_t expires_s;
};

struct ref_row {
    widecol_value key[REF_MAX_COLUMNS];
    struct ref_cell deletion; /* The newest of all deletes that cover the row. */
    struct ref_cell marker;
    struct ref_cell cells[]; /* One for each column after the key. */
};

/* Pointers in order. */
struct ref_array {
    void **items;
    size_t count;
    size_t capacity;
};

struct ref_partition {
    int64_t token;
    widecol_value serialized_key;
    struct ref_array rows;
    struct ref_array deletes; /* Kept for the rows that are written later. */
};

struct ref_table {
    struct ref_schema schema;
    struct ref_array partitions;
    int64_t first_explicit_s; /* When it first took an explicit timestamp. */
};

enum ref_verb { REF_INSERT, REF_UPDATE, REF_DELETE, REF_DELETE_RANGE };

struct ref_write {
    enum ref_verb verb;
    widecol_value values[REF_MAX_COLUMNS];
    size_t count;
    widecol_value low; /* Unset for an open side. */
    widecol_value high;
    uint32_t flags;
    widecol_using with;
};

struct ref_condition {
    size_t column;
    int comparison;
    widecol_value value;
};

struct ref_selector {
    size_t column;
    int what;
};

struct ref_query {
    widecol_value key[REF_MAX_COLUMNS];
    size_t key_count;
    struct ref_condition conditions[REF_MAX_CONDITIONS];
    size_t condition_count;
    struct ref_selector selected[REF_MAX_SELECTED];
    size_t selected_count;
    bool has_tokens;
    int64_t first_token;
    int64_t last_token;
    bool has_order;
    size_t order_column;
    bool descending;
    size_t limit; /* 0 for none. */
};

struct ref_result {
    widecol_value *values; /* The caller frees it. */
    size_t row_count;
    size_t width;
};

void ref_truncate(struct ref_table *table);

/* Returns a copy for reading, which later writes do not change. */
struct ref_table ref_snapshot(const struct ref_table *table);

/* Returns a partition that is empty apart from its token and key. */
struct ref_partition ref_locate(const struct ref_schema *schema, const widecol_value *key);
int ref_compare_partitions(const struct ref_partition *a, const struct ref_partition *b);

/* Compares the clustering columns among the first `count` values of two keys, in stored order. */
int ref_compare_clustering(const struct ref_schema *schema, const widecol_value *a,
                           const widecol_value *b, size_t count);

/* Tells whether the write's outcome depends on whether something dead has been purged yet. */
bool ref_is_ambiguous(struct ref_table *table, const struct ref_write *write,
                      const struct ref_clock *clock);
void ref_apply(struct ref_table *table, const struct ref_write *write, struct ref_clock *clock);

bool ref_is_live(const struct ref_row *row, const struct ref_cell *cell, int64_t now_s);
struct ref_selector ref_selector_at(const struct ref_query *query, size_t position);
struct ref_result ref_evaluate(const struct ref_table *table, const struct ref_query *query,
                               int64_t now_us);

#endif
