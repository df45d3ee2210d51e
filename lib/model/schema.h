/* schema.h - the definition of one table. Immutable, and shared by counting references.
 * To change one, edit a draft of it and seal that. */
#ifndef MODEL_SCHEMA_H
#define MODEL_SCHEMA_H

#include "base/refs.h"
#include "model/key.h"
#include "model/keyspace.h"

/* Cells name their column by an id that is never used again. Two ids stand for the row itself. */
enum {
    COLUMN_DELETION = 0, /* The tombstone of a row, a range or a partition. */
    COLUMN_MARKER = 1,   /* Written by an insert: the row exists while this cell is live. */
    COLUMN_FIRST_ID = 2,
    MAX_COLUMN_ID = 1 << 24,
    COLUMN_FIRST_KEY_ID = 1 << 28 /* Key columns have no cells, and ids apart. */
};

enum { DEFAULT_GC_GRACE_S = 864000 };

struct column {
    const char *name;
    const char *type_text;
    int32_t role;
    uint32_t id; /* In a table, ids rise with the place. In a view's cells they are the table's. */
    uint32_t source_id; /* In a view, the table's column that it shows. */

    /* Derived by schema_seal. */
    const struct type *type;
    const struct type *path_type; /* What tells its cells apart, or NULL if it has just one. */
    const struct type *cell_type; /* What they hold. */
    uint32_t place;               /* Of a key column, in its key. */
};

/* A column, or one element of it. */
struct operand {
    const struct column *column;
    const struct type *type;
    widecol_value element; /* A map's key, a list's position, a field's number, or unset. */
};

/* WIDECOL_SELECT_VERSION, for a distinct partition: of its static values alone. */
enum { SELECT_HEAD_VERSION = WIDECOL_SELECT_VERSION + 1 };

/* One value of a result row. */
struct selector {
    struct operand operand; /* Without a column for the token and the version. */
    int what;
};

enum { INDEX_VIEW = 3, MAX_VIEW_CLUSTERING_COLUMNS = WIDECOL_MAX_KEY_COLUMNS - 2 };

/* An index lists rows by the terms that terms.h derives from them. A view is an index whose term is
 * a row's key in the view. */
struct index {
    const char *name;
    uint32_t id;
    int32_t kind; /* A WIDECOL_INDEX_, or INDEX_VIEW. */
    uint32_t column_id;
    struct input definition; /* A view's columns and filter, as view_define encodes them. */
    bool is_building;        /* Whether rows from before the view may lie in pieces. */

    /* Derived by schema_seal. */
    const struct type *term_type;
    bool names_partitions; /* Whether a term is of a whole partition. */
    struct schema *view;
    const struct operand *sources; /* For each column of the view's key. */
    uint32_t cell_count;           /* How many of those lie outside the table's key. */
    const struct restriction *filters;
    uint32_t filter_count;
};

/* A table's data is three sorted collections, each by partition and then by its own layout. */
enum section {
    SECTION_ROWS,
    SECTION_HEADS,  /* One row without clustering: what belongs to the partition as a whole. */
    SECTION_RANGES, /* A row for each bound at which the range delete in force changes. */
    SECTION_COUNT
};

struct schema {
    uint32_t id;
    uint32_t view_id; /* Not 0 if this describes a view, and `id` is that of its table. */
    const char *keyspace;
    const char *name;
    const struct column *columns; /* The partition key, the clustering key, then the rest. */
    uint32_t column_count;
    uint32_t next_column_id;
    const struct index *indexes;
    uint32_t index_count;
    int64_t default_ttl_s;
    int64_t gc_grace_s;

    /* Derived by schema_seal. */
    struct refs refs;
    struct arena arena;
    uint32_t key_count;
    const struct column **by_id;
    const struct column **by_name; /* Sorted. */
    struct selector *all_columns;
    bool needs_export; /* Whether any column's type does. */
    bool has_statics;
    bool has_multi_cell;
    bool has_counters;
    bool has_spread_views; /* Whether a view's key spans several cells. */
    uint32_t dropped_count;
    struct layout partition;
    struct layout layouts[SECTION_COUNT];
    struct bound_type bound_type;
};

/* A plain copy would read the count of references while other threads change it. */
static inline struct schema schema_draft(const struct schema *schema)
{
    struct schema draft = {0};
    memcpy(&draft, schema, offsetof(struct schema, refs));
    return draft;
}

/* Checks a draft and makes a schema of a deep copy. */
int schema_seal(const struct schema *draft, const struct keyspace *keyspace, struct schema **out,
                struct error *err);
struct schema *schema_retain(struct schema *schema);
void schema_release(struct schema *schema);

/* Checks the name of a keyspace, table or index; `what` says which. */
int name_check(const char *what, const char *name, struct error *err);

/* Fails with WIDECOL_NOT_FOUND. */
int schema_find_column(const struct schema *schema, const char *name, const struct column **column,
                       struct error *err);

/* Returns NULL for the row's own ids, and for a column that is gone. */
static inline const struct column *schema_column(const struct schema *schema, uint32_t id)
{
    if (likely(id < schema->next_column_id))
        return schema->by_id[id];
    return id - COLUMN_FIRST_KEY_ID < schema->key_count ? &schema->columns[id - COLUMN_FIRST_KEY_ID]
                                                        : NULL;
}

/* Returns the kind of the values in a column's cells, or WIDECOL_UNSET if there is no such column.
 */
static inline uint32_t schema_cell_kind(const struct schema *schema, uint32_t id)
{
    if (id < COLUMN_FIRST_ID)
        return WIDECOL_INT;
    const struct column *column = id < schema->next_column_id ? schema->by_id[id] : NULL;
    return column == NULL ? WIDECOL_UNSET : column->cell_type->stored_kind;
}

static inline const struct layout *schema_clustering(const struct schema *schema)
{
    return &schema->layouts[SECTION_ROWS];
}

static inline bool column_is_key(const struct column *column)
{
    return column->role >= WIDECOL_PARTITION_KEY && column->role <= WIDECOL_CLUSTERING_DESC;
}

/* Whether a column's value is the same in all rows of a partition. */
static inline bool column_is_shared(const struct column *column)
{
    return column->role == WIDECOL_PARTITION_KEY || column->role == WIDECOL_STATIC;
}

static inline struct operand operand_of(const struct column *column)
{
    return (struct operand){.column = column, .type = column->type};
}

/* These return NULL if there is none. Views have names apart from those of other indexes. */
const struct index *schema_index_on(const struct schema *schema, uint32_t column_id, int kind);
const struct index *schema_index_named(const struct schema *schema, const char *name, bool is_view);
const struct index *schema_index(const struct schema *schema, uint32_t id);

/* As type_import, with a message that names the column. */
static inline int column_import(const struct column *column, const widecol_value *given,
                                struct arena *arena, widecol_value *stored, struct error *err)
{
    const int rc = type_import(column->type, given, arena, stored, err);
    if (unlikely(rc != WIDECOL_OK))
        error_prefix(err, "column \"%s\"", column->name);
    return rc;
}

/* A partition key and a clustering prefix, in stored form. */
struct key {
    struct partition_key partition;
    const widecol_value *clustering;
    uint32_t clustering_count;
};

/* Checks a caller's first `count` key columns, which must cover the partition key. The key may
 * point into the caller's bytes and `arena`. */
int schema_import_key(const struct schema *schema, const widecol_value *given, size_t count,
                      struct arena *arena, struct key *key, struct error *err);

/* As partition_key_make. A view's key is whatever its table's row has, so no size is refused. */
static inline int schema_make_partition_key(const struct schema *schema,
                                            const widecol_value *values, struct arena *arena,
                                            struct partition_key *key, struct error *err)
{
    if (likely(schema->view_id == 0))
        return partition_key_make(&schema->partition, values, arena, key, err);
    return partition_key_encode(&schema->partition, values, arena, key) ? WIDECOL_OK
                                                                        : error_nomem(err);
}

/* As partition_key_split, for a stored key. Fails with WIDECOL_CORRUPT. */
static inline int schema_split_key(const struct schema *schema, const struct partition_key *key,
                                   widecol_value *values, struct error *err)
{
    if (likely(partition_key_split(&schema->partition, key, values)))
        return WIDECOL_OK;
    return error_set(err, WIDECOL_CORRUPT, "a partition key of %s.%s is malformed",
                     schema->keyspace, schema->name);
}

/* Moves a key's values into `arena`. Returns false if memory runs out. */
bool key_keep(struct key *key, struct arena *arena);

/* The keyspace is not among the bytes. */
void schema_encode(const struct schema *schema, struct buffer *out);

/* Fails with WIDECOL_CORRUPT or WIDECOL_NOMEM. */
int schema_decode(struct input *in, const struct keyspace *keyspace, struct schema **out,
                  struct error *err);

#endif
