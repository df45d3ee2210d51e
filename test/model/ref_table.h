/* ref_table.h - the reference model: a table as sorted arrays that never forget a tombstone. */
#ifndef TEST_REF_TABLE_H
#define TEST_REF_TABLE_H

#include "ref_types.h"

enum { REF_MAX_COLUMNS = 16, REF_MAX_CONDITIONS = 16, REF_MAX_SELECTED = 6, REF_INDEX_KINDS = 3 };

#define REF_NEVER INT64_MAX

struct ref_column {
    char name[16];
    const struct ref_type *type;
    int32_t role;
    bool is_multi_cell;
    unsigned index_ids[REF_INDEX_KINDS]; /* 0 without an index, else never used before. */
};

struct ref_schema {
    char name[16];
    bool has_counters;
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

struct ref_element {
    widecol_value path; /* A set's item or a map's key; for a list or user type, an INT. */
    struct ref_cell cell;
};

/* What a row holds of one column. Snapshots share slots, so a write makes a new one. */
struct ref_slot {
    struct ref_cell cell; /* For a multi-cell column, the tombstone over all of it. */
    size_t count;
    struct ref_element elements[]; /* In order of path. */
};

struct ref_row {
    widecol_value key[REF_MAX_COLUMNS];
    struct ref_cell deletion; /* The newest of all deletes that cover the row. */
    struct ref_cell marker;
    const struct ref_slot *slots[REF_MAX_COLUMNS]; /* By column; NULL until written. */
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
    struct ref_row statics;
    struct ref_array rows;
    struct ref_array deletes; /* Kept for the rows that are written later. */
};

struct ref_table {
    struct ref_schema schema;
    struct ref_array partitions;
    int64_t first_explicit_s; /* When it first took an explicit timestamp. */
    int64_t least_grace_s;    /* The shortest that it has had. */
    int64_t list_items;       /* How many it has taken, which gives each its place. */
};

enum ref_verb { REF_INSERT, REF_UPDATE, REF_DELETE, REF_DELETE_RANGE, REF_EDIT, REF_EDIT_ELEMENT };

struct ref_write {
    enum ref_verb verb;
    widecol_value values[REF_MAX_COLUMNS];
    size_t count;
    widecol_value low; /* Unset for an open side. */
    widecol_value high;
    uint32_t flags;
    size_t column; /* This and the next three are for edits. */
    int edit;
    widecol_value element;
    widecol_value operand;
    widecol_using with;
};

struct ref_condition {
    size_t column;
    int comparison;
    widecol_value value;
    widecol_value element; /* Unset for the whole column. */
    size_t tuple_size;     /* 0 unless it is on a tuple of columns. */
};

struct ref_selector {
    size_t column;
    int what;
    widecol_value element;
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
    bool distinct;
    size_t limit; /* 0 for none, as for the next. */
    size_t partition_limit;
};

struct ref_result {
    widecol_value *values;
    size_t row_count;
    size_t width;
    size_t partition_count; /* How often the partition changes, the first included. */
    size_t static_row_count;
    struct ref_selector selected[REF_MAX_COLUMNS];
};

/* A row as a reader sees it at one time. */
struct ref_place {
    const struct ref_schema *schema;
    const struct ref_partition *partition; /* NULL if it was never written. */
    const struct ref_row *row;             /* A live row, or NULL for the static values alone. */
    int64_t now_s;
};

/* Hashes of a row's live cells, or zeros if there is no row. The version must change when
 * `certain` does, and may change only when `possible` does. */
struct ref_fingerprint {
    uint64_t certain;
    uint64_t possible;
};

struct ref_view {
    struct ref_schema schema;
    struct ref_selector sources[REF_MAX_COLUMNS];
    struct ref_query filter;
    size_t base_key_count;
    bool is_partial; /* It was made without some regular column. */
};

/* ---- ref_table.c ---- */

bool ref_is_static(const struct ref_schema *schema, size_t column);
bool ref_is_per_partition(const struct ref_schema *schema, size_t column);
void ref_truncate(struct ref_table *table);
void ref_drop_column(struct ref_table *table, size_t column);

/* Returns a copy for reading, which later writes do not change. */
struct ref_table ref_snapshot(const struct ref_table *table);

/* Returns a partition that is empty apart from its token and key. */
struct ref_partition ref_locate(const struct ref_schema *schema, const widecol_value *key);
int ref_compare_partitions(const struct ref_partition *a, const struct ref_partition *b);

/* Compares the clustering columns among the first `count` values of two keys, in stored order. */
int ref_compare_clustering(const struct ref_schema *schema, const widecol_value *a,
                           const widecol_value *b, size_t count);

/* `key` is a partition key or a primary key. */
struct ref_place ref_find(const struct ref_table *table, const widecol_value *key, size_t count,
                          int64_t now_us);

/* Each returns the one that is already there, if any. */
struct ref_partition *ref_add_partition(struct ref_table *table, const widecol_value *key);
struct ref_row *ref_add_row(const struct ref_schema *schema, struct ref_partition *partition,
                            const widecol_value *key);

/* Returns whether the delete is sure to have been stored, which an empty range is not. */
bool ref_delete(struct ref_table *table, const struct ref_write *write, struct ref_cell tombstone);

/* ---- ref_write.c ---- */

enum ref_outcome {
    REF_APPLIED,
    REF_AMBIGUOUS,   /* It has no single right outcome, as when it loses to what may be purged. */
    REF_PAST_THE_END /* It names a position that the list does not have. */
};

/* Changes nothing unless the outcome is REF_APPLIED. */
enum ref_outcome ref_apply(struct ref_table *table, const struct ref_write *write,
                           struct ref_clock *clock);

/* ---- ref_row.c ---- */

int ref_compare_stamps(const struct ref_cell *a, const struct ref_cell *b);
bool ref_shadows(const struct ref_cell *deletion, const struct ref_cell *cell);
bool ref_element_is_live(const struct ref_row *row, const struct ref_slot *slot, size_t at,
                         int64_t now_s);
bool ref_row_is_live(const struct ref_schema *schema, const struct ref_row *row, int64_t now_s);
bool ref_has_static_value(const struct ref_place *place);
widecol_value ref_value(const struct ref_place *place, size_t column);
widecol_value ref_project(const struct ref_place *place, const struct ref_selector *selector);
struct ref_fingerprint ref_fingerprint(const struct ref_place *place);

/* ---- ref_filter.c ---- */

/* Tells whether a value for a multi-cell column has no cell, and so stands for null. */
bool ref_is_hollow(const struct ref_type *type, const widecol_value *value);

/* Tests the key prefix's clustering columns and the conditions. */
bool ref_matches(const struct ref_place *place, const struct ref_query *query);

/* Tests the condition of a batch, where null is a value. */
bool ref_holds(const struct ref_place *place, const struct ref_condition *condition);

/* ---- ref_read.c ---- */

bool ref_names_partitions(const struct ref_schema *schema, const struct ref_query *query);
struct ref_result ref_evaluate(const struct ref_table *table, const struct ref_query *query,
                               int64_t now_us);

/* Returns the view's rows at that time, as a table. */
struct ref_table ref_materialize(const struct ref_view *view, const struct ref_table *base,
                                 int64_t now_us);

#endif
