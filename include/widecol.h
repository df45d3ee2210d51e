/* widecol.h - Cassandra's data model as an embeddable library. This is the whole public API.
 *
 * Read this first.
 *
 * Threads.   A widecol_db is a connection. It and the handles made from it are for one thread at a
 *            time, and may move between threads. Give each thread its own with widecol_connect().
 *            In a forked child, calls fail with WIDECOL_INVALID and closing does nothing.
 * Errors.    A function that can fail returns a status. widecol_errmsg() of the connection then
 *            names the cause. Outputs come last, and are NULL or 0 unless the status is WIDECOL_OK.
 * Ownership. Inputs are borrowed for the call only. Outputs belong to the library, for as long as
 *            each function says. Every close and free accepts NULL, and widecol_close() releases
 *            all handles of the connection that are still open.
 * Names.     Names are NUL-terminated, compared exactly, and never folded to lower case.
 * Rows.      A row is an array of values in the table's column order, which starts with the
 *            primary key. A row is therefore also its own key. */
#ifndef WIDECOL_H
#define WIDECOL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define WIDECOL_API __attribute__((visibility("default")))
#else
#define WIDECOL_API
#endif

#define WIDECOL_VERSION "0.1.0"

/* Returns the version of the library that is running, such as "0.1.0". */
WIDECOL_API const char *widecol_version(void);

/* ---- Statuses and limits ---- */

enum {
    WIDECOL_OK = 0,
    WIDECOL_DONE = 1,      /* There is no row, or no further row. Not a failure. */
    WIDECOL_INVALID = 2,   /* A bad argument or value, or a call out of order. */
    WIDECOL_NOT_FOUND = 3, /* No such database, keyspace, type, table, view, column or index. */
    WIDECOL_EXISTS = 4,    /* What was to be created is already there. */
    WIDECOL_TOO_BIG = 5,   /* Past a stated limit. */
    WIDECOL_NOMEM = 6,
    WIDECOL_IO = 7,
    WIDECOL_FULL = 8,         /* The disk or a quota is full. */
    WIDECOL_CORRUPT = 9,      /* A file is damaged or missing. */
    WIDECOL_UNSUPPORTED = 10, /* A file has a newer format than this library reads. */
    WIDECOL_LOCKED = 11,      /* The database is already open, in this or another process. */
    WIDECOL_PENDING = 12,     /* The commit, index or view is not ready yet. Try again. */
    WIDECOL_CANCELLED = 13,   /* Stopped by widecol_interrupt(). */
    WIDECOL_EVICTED = 14,     /* The snapshot was given up to stay within the memory budget. */
    WIDECOL_CONFLICT = 15     /* A condition of the batch did not hold, so nothing was written. */
};

/* Returns a status's name, such as "WIDECOL_CORRUPT". The string is static. */
WIDECOL_API const char *widecol_status_name(int status);

/* A batch, and so a row or a value, may take up to an eighth of the memory budget, and up to a
 * quarter when each row counts 160 bytes more, each range delete 1024, and each cell 112 for each
 * index on a collection. */
enum {
    WIDECOL_MAX_NAME_BYTES = 255,
    WIDECOL_MAX_KEY_BYTES = 65535, /* For the partition key, and again for the clustering key. */
    WIDECOL_MAX_KEY_COLUMNS = 32,  /* Likewise for each of the two. */
    WIDECOL_MAX_COLUMNS = 4096,    /* And fields of a user type or tuple. */
    WIDECOL_MAX_NESTING = 32,      /* Of types within types. */
    WIDECOL_MAX_CHOICES = 65536,   /* The keys that all of a query's INs multiply out to. */
    WIDECOL_MAX_TTL_S = 630720000
};

/* ---- Values ----
 *
 *   column type                     kind     content
 *   tinyint smallint int bigint     INT      checked against the type's range
 *   boolean                         INT      0 or 1
 *   timestamp                       INT      milliseconds since 1970-01-01 UTC
 *   date                            INT      days since 1970-01-01
 *   time                            INT      nanoseconds since midnight
 *   float double                    DOUBLE   a float is rounded; an INT is taken if it is exact
 *   text varchar ascii              TEXT     checked to be UTF-8 or ASCII
 *   blob                            BYTES
 *   uuid timeuuid                   BYTES    16 bytes; a timeuuid is of version 1
 *   inet                            BYTES    4 or 16 bytes in network order
 *   varint                          INT or BYTES   big-endian two's complement; read as an INT
 *                                            if it is in its shortest form and fits
 *   decimal                         LIST     {varint unscaled, INT scale}: unscaled * 10^-scale
 *   duration                        LIST     {INT months, INT days, INT nanoseconds}
 *   counter                         INT      changed only by WIDECOL_ADD; wraps around
 *   list<T>  vector<T, N>           LIST     no item is null; a vector has exactly N
 *   set<T>                          LIST     in any order; read sorted, and each item once
 *   map<K, V>                       MAP      {key, value, key, value...}; read sorted by key; of
 *                                            equal keys the last counts
 *   tuple<A, B...>, a user type     LIST     the fields in order; any may be null, as are those
 *                                            left out at the end
 *
 * Text and blob columns take both TEXT and BYTES. Text that is read is not NUL-terminated.
 *
 * A list, set, map or user type has a cell for each element, with its own timestamp and TTL, and is
 * null when it has none. As frozen<...> it is one value, and only so can it be a key or lie inside
 * another. All that lies inside a frozen type, a tuple or a vector is frozen. */

enum {
    WIDECOL_UNSET = 0, /* In a write, leaves the column as it is. Never read. */
    WIDECOL_NULL = 1,  /* In a write, deletes the cell. */
    WIDECOL_INT = 2,
    WIDECOL_DOUBLE = 3,
    WIDECOL_TEXT = 4,
    WIDECOL_BYTES = 5,
    WIDECOL_LIST = 6,
    WIDECOL_MAP = 7
};

/* 16 bytes, and never more. A zeroed value is unset. */
typedef struct widecol_value {
    uint32_t kind;
    uint32_t size; /* Bytes of TEXT or BYTES, items of a LIST, pairs of a MAP, otherwise 0. */
    union {
        int64_t integer;
        double real;
        const char *text;
        const uint8_t *bytes;
        const struct widecol_value *items;
    };
} widecol_value;

/* Shorthands for C and C++. Other languages fill in the struct. None of them copies its data. */

static inline widecol_value widecol_null(void)
{
    widecol_value value = {WIDECOL_NULL, 0, {0}};
    return value;
}

static inline widecol_value widecol_int(int64_t integer)
{
    widecol_value value = {WIDECOL_INT, 0, {integer}};
    return value;
}

static inline widecol_value widecol_double(double real)
{
    widecol_value value = {WIDECOL_DOUBLE, 0, {0}};
    value.real = real;
    return value;
}

/* A size that does not fit saturates, so that a write refuses the value and does not cut it. */
static inline widecol_value widecol_bytes(const void *bytes, size_t size)
{
    widecol_value value = {WIDECOL_BYTES, size > UINT32_MAX ? UINT32_MAX : (uint32_t)size, {0}};
    value.bytes = (const uint8_t *)bytes;
    return value;
}

/* Takes a NUL-terminated string. NULL gives a null value. */
static inline widecol_value widecol_text(const char *text)
{
    if (text == NULL)
        return widecol_null();
    widecol_value value = widecol_bytes(text, strlen(text));
    value.kind = WIDECOL_TEXT;
    return value;
}

static inline widecol_value widecol_list(const widecol_value *items, size_t count)
{
    widecol_value value = widecol_bytes(items, count);
    value.kind = WIDECOL_LIST;
    return value;
}

static inline widecol_value widecol_map(const widecol_value *keys_and_values, size_t pair_count)
{
    widecol_value value = widecol_bytes(keys_and_values, pair_count);
    value.kind = WIDECOL_MAP;
    return value;
}

/* ---- Opening and closing ---- */

typedef struct widecol_options widecol_options;
typedef struct widecol_db widecol_db;

enum {
    /* The memory budget: 256 MiB by default, 8 MiB at least. Mapped files and the data of a
     * ":memory:" database lie outside it. */
    WIDECOL_OPTION_MEMORY_BYTES = 1,
    /* 0, the default: a commit returns once it would survive a power loss. N > 0: it returns once
     * it would survive a kill of the process, and the log is synced every N milliseconds. */
    WIDECOL_OPTION_SYNC_INTERVAL_MS = 2,
    /* 1, the default: a missing database is created. 0: it is WIDECOL_NOT_FOUND. */
    WIDECOL_OPTION_CREATE = 3
};

enum { WIDECOL_LOG_ERROR = 1, WIDECOL_LOG_WARNING = 2, WIDECOL_LOG_INFO = 3 };

/* Callbacks run on any thread, the library's own included, and perhaps on several at once. They
 * must not call the library. */
typedef int64_t (*widecol_clock_fn)(void *context); /* Microseconds since 1970-01-01 UTC. */
typedef void (*widecol_log_fn)(void *context, int level, const char *message);
typedef void (*widecol_commit_fn)(void *context);

/* Makes a set of options that holds the defaults. The caller frees it, at any time after
 * widecol_open(). Fails with WIDECOL_NOMEM. */
WIDECOL_API int widecol_options_new(widecol_options **options);
WIDECOL_API void widecol_options_free(widecol_options *options);

/* Sets a WIDECOL_OPTION_. An unknown option or a value out of range is WIDECOL_INVALID, and makes
 * widecol_open() fail too, with a message. */
WIDECOL_API int widecol_options_set(widecol_options *options, int option, int64_t value);

/* Replaces the system's clock for timestamps and expiry. The database's time follows this clock
 * forward at once, and stands still while it is behind. */
WIDECOL_API void widecol_options_set_clock(widecol_options *options, widecol_clock_fn clock,
                                           void *context);

/* Receives messages about recovery and background work. Without a logger they are dropped. */
WIDECOL_API void widecol_options_set_logger(widecol_options *options, widecol_log_fn logger,
                                            void *context);

/* Is called whenever submitted commits may have finished, so that it can wake an event loop. */
WIDECOL_API void widecol_options_set_commit_callback(widecol_options *options,
                                                     widecol_commit_fn callback, void *context);

/* Opens the database in the directory `path`, or a new private one in memory if that is
 * ":memory:". `options` may be NULL. Unlike other outputs, *db is set on failure too (unless memory
 * ran out), so that widecol_errmsg() can tell why; close it either way.
 * Fails with WIDECOL_LOCKED, _NOT_FOUND, _CORRUPT, _UNSUPPORTED, _IO, _FULL or _INVALID. */
WIDECOL_API int widecol_open(const char *path, const widecol_options *options, widecol_db **db);

/* Makes another connection to the same database, for use by another thread. Any thread may call
 * this while `db` is open, even while another uses it; a failure leaves no message. */
WIDECOL_API int widecol_connect(widecol_db *db, widecol_db **connection);

/* Closes a connection with its tables, queries, cursors and snapshots, and discards its open
 * batch. The last one also closes the database. The handle is gone whatever the result; a failure
 * (told to the logger) means that commits not yet synced may be lost. */
WIDECOL_API int widecol_close(widecol_db *db);

/* Returns the cause of the connection's latest failure. It lasts until the next call on the
 * connection or its handles. Never NULL, even if `db` is. */
WIDECOL_API const char *widecol_errmsg(const widecol_db *db);

/* ---- Keyspaces, tables and indexes ----
 *
 * Schema changes are durable when they return, and are not part of a batch. Names of keyspaces,
 * tables and indexes consist of ASCII letters, digits and '_'; those of columns are any UTF-8. */

typedef struct widecol_table widecol_table;

enum {
    WIDECOL_REGULAR = 0,
    WIDECOL_PARTITION_KEY = 1,
    WIDECOL_CLUSTERING_ASC = 2,
    WIDECOL_CLUSTERING_DESC = 3,
    WIDECOL_STATIC = 4 /* One value for the whole partition. The table needs a clustering key. */
};

typedef struct widecol_column {
    const char *name;
    const char *type; /* As in CQL, such as "bigint" or "map<text, frozen<address>>". */
    int32_t role;
} widecol_column;

/* A table's settings are "default_time_to_live" (seconds; 0, the default, for none) and
 * "gc_grace_seconds" (how long a delete is remembered; 864000 by default). */
typedef struct widecol_setting {
    const char *name;
    widecol_value value;
} widecol_setting;

enum {
    WIDECOL_INDEX_VALUES =
        0,                  /* The column's value or, unless it is frozen, a collection's values. */
    WIDECOL_INDEX_KEYS = 1, /* A map's keys. */
    WIDECOL_INDEX_ENTRIES = 2 /* A map's pairs, for an equality on one element. */
};

typedef struct widecol_index {
    const char *name;
    const char *column;
    int32_t kind;
} widecol_index;

typedef struct widecol_field {
    const char *name;
    const char *type;
} widecol_field;

/* Fails with WIDECOL_EXISTS if the keyspace is there. */
WIDECOL_API int widecol_keyspace_create(widecol_db *db, const char *keyspace);

/* Drops a keyspace and all that is in it. */
WIDECOL_API int widecol_keyspace_drop(widecol_db *db, const char *keyspace);

/* Creates a user type, which the keyspace's tables and later types can name. */
WIDECOL_API int widecol_type_create(widecol_db *db, const char *keyspace, const char *type,
                                    const widecol_field *fields, size_t field_count);

/* Adds a last field, which is null in existing values. Refused if a partition key has the type. */
WIDECOL_API int widecol_type_add_field(widecol_db *db, const char *keyspace, const char *type,
                                       const widecol_field *field);
WIDECOL_API int widecol_type_rename_field(widecol_db *db, const char *keyspace, const char *type,
                                          const char *from, const char *to);

/* Refused while a table or another type has it. */
WIDECOL_API int widecol_type_drop(widecol_db *db, const char *keyspace, const char *type);

/* Creates a table. `columns` lists the partition key, then the clustering key if there is one,
 * then the rest, of which all or none are counters. `settings` may be NULL. Fails with
 * WIDECOL_EXISTS if a table or view has the name. */
WIDECOL_API int widecol_table_create(widecol_db *db, const char *keyspace, const char *table,
                                     const widecol_column *columns, size_t column_count,
                                     const widecol_setting *settings, size_t setting_count);

/* Drops a table and its indexes. Its handles then fail with WIDECOL_NOT_FOUND, even if the name is
 * used again. Open cursors and snapshots still read what they saw. Refused while it has views. */
WIDECOL_API int widecol_table_drop(widecol_db *db, const char *keyspace, const char *table);

/* Removes all rows of a table, whatever their timestamps. Its handles and indexes stay valid. */
WIDECOL_API int widecol_table_truncate(widecol_db *db, const char *keyspace, const char *table);

/* These change a table in constant time, while it is in use. A new column comes last and is null,
 * even if one of its name was dropped before. Only a column outside the primary key, and in no
 * index or view, can be dropped; only a key column can be renamed. Settings not given stay as they
 * are. */
WIDECOL_API int widecol_column_add(widecol_db *db, const char *keyspace, const char *table,
                                   const widecol_column *column);
WIDECOL_API int widecol_column_drop(widecol_db *db, const char *keyspace, const char *table,
                                    const char *column);
WIDECOL_API int widecol_column_rename(widecol_db *db, const char *keyspace, const char *table,
                                      const char *from, const char *to);
WIDECOL_API int widecol_table_configure(widecol_db *db, const char *keyspace, const char *table,
                                        const widecol_setting *settings, size_t setting_count);

/* Indexes a column, and returns once the rows already there are indexed. Other connections go on
 * reading and writing meanwhile: their queries scan, or get WIDECOL_PENDING if they order by the
 * column. An index's name is unique in its keyspace, and a column has at most one of each kind.
 * Counters, durations, user types that are not frozen and a lone partition key take none. */
WIDECOL_API int widecol_index_create(widecol_db *db, const char *keyspace, const char *table,
                                     const char *index, const char *column, int kind);
WIDECOL_API int widecol_index_drop(widecol_db *db, const char *keyspace, const char *index);

/* List names in byte order, or a type's fields in theirs. A list lasts until the connection's next
 * one, or its close. */
WIDECOL_API int widecol_keyspace_list(widecol_db *db, const char *const **names, size_t *count);
WIDECOL_API int widecol_table_list(widecol_db *db, const char *keyspace, const char *const **names,
                                   size_t *count);

WIDECOL_API int widecol_view_list(widecol_db *db, const char *keyspace, const char *const **names,
                                  size_t *count);
WIDECOL_API int widecol_type_list(widecol_db *db, const char *keyspace, const char *const **names,
                                  size_t *count);
WIDECOL_API int widecol_type_fields(widecol_db *db, const char *keyspace, const char *type,
                                    const widecol_field **fields, size_t *count);

/* Opens a handle through which a table is read and written, or a view is read. Closing it is
 * optional, and its queries and cursors outlive it. It keeps the columns, names and fields that the
 * table had when it was opened, so rows never change shape under a program: one that has been
 * dropped since reads as null, and writing it is WIDECOL_NOT_FOUND. */
WIDECOL_API int widecol_table_open(widecol_db *db, const char *keyspace, const char *name,
                                   widecol_table **table);
WIDECOL_API void widecol_table_close(widecol_table *table);

/* Describe the handle's columns, and the table's present settings and indexes. Each array lasts
 * until the same function is next called on the handle, or the handle is closed. */
WIDECOL_API int widecol_table_columns(widecol_table *table, const widecol_column **columns,
                                      size_t *count);
WIDECOL_API int widecol_table_settings(widecol_table *table, const widecol_setting **settings,
                                       size_t *count);
WIDECOL_API int widecol_table_indexes(widecol_table *table, const widecol_index **indexes,
                                      size_t *count);

/* ---- Writing ----
 *
 * Outside a batch each call is one atomic commit. Inside, it joins the connection's batch. */

/* CQL's USING clause. A field that is left unset, like a NULL widecol_using, takes its default. */
typedef struct widecol_using {
    /* An INT above INT64_MIN; the highest wins. The default is later than all earlier defaults. */
    widecol_value timestamp_us;
    /* An INT up to WIDECOL_MAX_TTL_S, or 0 for none. The default is the table's. Not for deletes.
     */
    widecol_value ttl_s;
} widecol_using;

/* Writes the first `count` columns of a row: its whole primary key, and any number of others.
 * After an insert the row exists even if all of its other columns are null, until it is deleted or
 * the insert's TTL runs out. A row that only had updates exists while it has a value. A collection
 * is replaced whole. To write only static columns, the clustering key may be left unset. */
WIDECOL_API int widecol_insert(widecol_table *table, const widecol_value *row, size_t count,
                               const widecol_using *with);
WIDECOL_API int widecol_update(widecol_table *table, const widecol_value *row, size_t count,
                               const widecol_using *with);

/* Inserts `row_count` rows of `width` values each, laid end to end: all of them or none. */
WIDECOL_API int widecol_insert_rows(widecol_table *table, const widecol_value *rows, size_t width,
                                    size_t row_count, const widecol_using *with);

enum {
    WIDECOL_ADD = 1,     /* An INT to a counter, a LIST to a set or a list's end, a MAP to a map. */
    WIDECOL_PREPEND = 2, /* A LIST to a list's start. */
    WIDECOL_REMOVE =
        3 /* A LIST of a set's items, a map's keys, or values wherever a list has them. */
};

/* Changes a counter, or part of a collection that is not frozen, and leaves the rest as it is.
 * `key` is a primary key; for a static column a partition key will do. Counters take no `with`. */
WIDECOL_API int widecol_edit(widecol_table *table, const widecol_value *key, size_t count,
                             const char *column, int edit, const widecol_value *value,
                             const widecol_using *with);

/* Likewise sets one element, or deletes it if the value is null. An `element`, here and below, is a
 * map's key, a list's INT position from 0, or a user type's field name as TEXT. A position past the
 * list's end fails the commit with WIDECOL_INVALID. */
WIDECOL_API int widecol_edit_element(widecol_table *table, const widecol_value *key, size_t count,
                                     const char *column, const widecol_value *element,
                                     const widecol_value *value, const widecol_using *with);

/* Deletes all that starts with `key`: a partition key gives the partition, a primary key the row,
 * and anything between them the rows with that clustering prefix. */
WIDECOL_API int widecol_delete(widecol_table *table, const widecol_value *key, size_t count,
                               const widecol_using *with);

enum { WIDECOL_EXCLUDE_LOW = 1, WIDECOL_EXCLUDE_HIGH = 2 };

/* Deletes the rows that start with `key` and whose next clustering column is from `low` to `high`
 * by value, whichever way the column is ordered. A NULL bound leaves that side open; the others are
 * included unless `flags` excludes them. The cost does not depend on the number of rows. */
WIDECOL_API int widecol_delete_range(widecol_table *table, const widecol_value *key, size_t count,
                                     const widecol_value *low, const widecol_value *high,
                                     uint32_t flags, const widecol_using *with);

/* Starts a batch. The connection's writes, to any tables, are then held back (from its own reads
 * too) and take effect together, in the order given. Once one of them has failed, the later ones
 * and the commit fail likewise, so it is enough to check the commit. */
WIDECOL_API int widecol_batch_begin(widecol_db *db);

/* Commits the batch, and ends it whatever the result. After WIDECOL_IO or WIDECOL_NOMEM it may
 * still appear, whole, once the database is reopened. */
WIDECOL_API int widecol_batch_commit(widecol_db *db);

/* Like widecol_batch_commit(), but does not wait for the disk. The batch has its place in the
 * commit order at once, and becomes visible when it is durable. Tickets rise in commit order. The
 * call still waits while writes outrun flushing, while the manifest is saved for a schema change or
 * a purge, and before it reports WIDECOL_CONFLICT. */
WIDECOL_API int widecol_batch_submit(widecol_db *db, uint64_t *ticket);

/* Waits until the commit with this ticket, from any connection, and all before it have finished.
 * Returns WIDECOL_PENDING after `timeout_ms`; 0 polls, and a negative one waits for ever. */
WIDECOL_API int widecol_batch_await(widecol_db *db, uint64_t ticket, int64_t timeout_ms);

/* Discards the open batch, if there is one. */
WIDECOL_API void widecol_batch_abort(widecol_db *db);

/* ---- Conditions ----
 *
 * A batch commits only if all of its conditions hold, on any rows of any tables, just before it. It
 * is then serializable with all writes that have automatic timestamps, takes no timestamps itself,
 * and its writes win over all that its conditions saw, even if that is stamped in the future.
 * Otherwise the commit gives WIDECOL_CONFLICT. The functions below need an open batch, and a table
 * without counters. `key` is a primary key, or a partition key for the static columns, which are
 * then present if one has a value. */

/* Values compare in the order of their type. */
enum {
    WIDECOL_EQ = 1,
    WIDECOL_NE = 2,
    WIDECOL_LT = 3,
    WIDECOL_LE = 4,
    WIDECOL_GT = 5,
    WIDECOL_GE = 6,
    WIDECOL_IN = 7,          /* It equals an item of a LIST. */
    WIDECOL_CONTAINS = 8,    /* A list or set has the item, or a map the value. */
    WIDECOL_CONTAINS_KEY = 9 /* A map has the key. */
};

WIDECOL_API int widecol_if_absent(widecol_table *table, const widecol_value *key, size_t count);
WIDECOL_API int widecol_if_present(widecol_table *table, const widecol_value *key, size_t count);

/* The row must be as it was when WIDECOL_SELECT_VERSION gave `version`. An absent row's is 0. */
WIDECOL_API int widecol_if_unchanged(widecol_table *table, const widecol_value *key, size_t count,
                                     int64_t version);

/* A column outside the primary key, or its element unless that is NULL, must compare so. Unlike in
 * a query, WIDECOL_EQ, _NE and _IN take null as a value like any other. An absent row's columns are
 * null, and an empty collection that is not frozen equals null. */
WIDECOL_API int widecol_if_column(widecol_table *table, const widecol_value *key, size_t count,
                                  const char *column, const widecol_value *element, int comparison,
                                  const widecol_value *value);

/* After WIDECOL_CONFLICT, tells the first condition that failed, counting from 0, and the row that
 * it found, in the columns of its handle. *row is NULL if there was none, nor any static value. The
 * row lasts until the connection's next conflict, so a new batch can use it. */
WIDECOL_API int widecol_batch_conflict(widecol_db *db, size_t *condition,
                                       const widecol_value **row);

/* ---- Reading ---- */

typedef struct widecol_query widecol_query;
typedef struct widecol_cursor widecol_cursor;
typedef struct widecol_snapshot widecol_snapshot;

/* Reads all columns of the row with this primary key, or returns WIDECOL_DONE if there is none.
 * The row lasts until the connection's next get has returned, so it can be that call's key. */
WIDECOL_API int widecol_get(widecol_table *table, const widecol_value *key, size_t count,
                            const widecol_value **row);

/* Computes a partition key's token, as Cassandra's Murmur3Partitioner does. */
WIDECOL_API int widecol_token(widecol_table *table, const widecol_value *key, size_t count,
                              int64_t *token);

/* Makes a query for every row and column of a table: partitions in token order, and rows in
 * clustering order. A partition with static values and no rows gives one row that is otherwise
 * null, unless a condition is on a clustering or regular column. The calls below narrow the query.
 * Once one has failed, so does widecol_query_run() until a reset, so it is enough to check that. */
WIDECOL_API int widecol_query_new(widecol_table *table, widecol_query **query);
WIDECOL_API void widecol_query_free(widecol_query *query);

/* Makes the query as good as new, but keeps its memory: a loop that reuses it allocates nothing. */
WIDECOL_API void widecol_query_reset(widecol_query *query);

/* Keeps the rows that start with `key`: a partition key and any number of clustering columns.
 * Replaces the key given before, so a query can be run for one key after another. */
WIDECOL_API int widecol_query_key(widecol_query *query, const widecol_value *key, size_t count);

/* Keeps the rows whose column compares so with `value`. A null cell matches nothing. Conditions on
 * a partition key, and on the clustering columns in order, become seeks; without a partition key,
 * those on indexed columns use the indexes; any others filter what is read. Several partitions that
 * are named by WIDECOL_IN come in the order of their keys' values. */
WIDECOL_API int widecol_query_where(widecol_query *query, const char *column, int comparison,
                                    const widecol_value *value);

/* Likewise for one element of a map, list or user type, frozen or not. */
WIDECOL_API int widecol_query_where_element(widecol_query *query, const char *column,
                                            const widecol_value *element, int comparison,
                                            const widecol_value *value);

/* Likewise for `column` and those after it in the partition or the clustering key, compared as a
 * tuple by their values, whichever way each is ordered. The value is a LIST with an item for each
 * column, or for WIDECOL_IN a LIST of those, all of one size. */
WIDECOL_API int widecol_query_where_tuple(widecol_query *query, const char *column, int comparison,
                                          const widecol_value *value);

/* Keeps the partitions whose token is from `first` to `last`, both included. */
WIDECOL_API int widecol_query_tokens(widecol_query *query, int64_t first, int64_t last);

/* For a column with a cell for each element, a write time or TTL is a LIST of theirs. */
enum {
    WIDECOL_SELECT_VALUE = 0,
    WIDECOL_SELECT_WRITETIME = 1, /* The cell's timestamp in microseconds; null if it is null. */
    WIDECOL_SELECT_TTL = 2,       /* The seconds it has left; null if it does not expire. */
    WIDECOL_SELECT_TOKEN = 3,     /* The partition's token. The column must be NULL. */
    WIDECOL_SELECT_VERSION =
        4 /* An INT that changes with the row and its static values. Likewise. */
};

/* Adds a value to each row of the result. Without any, rows hold all of the table's columns. */
WIDECOL_API int widecol_query_select(widecol_query *query, const char *column, int what);

/* Likewise for one element, which is null if it is not there. */
WIDECOL_API int widecol_query_select_element(widecol_query *query, const char *column,
                                             const widecol_value *element, int what);

/* Gives one row for each partition. Only the partition key and static columns can then be selected
 * or have conditions, and without a selection rows hold those. The version is of the static values.
 */
WIDECOL_API int widecol_query_distinct(widecol_query *query);

enum { WIDECOL_ASCENDING = 0, WIDECOL_DESCENDING = 1 };

/* Orders by a column's value. If the partitions are named, that is within each, by a clustering
 * column with an equality on each one before it; the later ones follow in their order or its
 * reverse. Otherwise it is the whole result, by an indexed column that has an equality or a range;
 * ties are in the usual order or its reverse. Anything else is refused when the query is run. */
WIDECOL_API int widecol_query_order_by(widecol_query *query, const char *column, int direction);

/* Ends the result after `row_count` rows. */
WIDECOL_API int widecol_query_limit(widecol_query *query, uint64_t row_count);

/* Takes at most `row_count` rows of each partition. Not for a result in an index's order. */
WIDECOL_API int widecol_query_partition_limit(widecol_query *query, uint64_t row_count);

/* Ends each run after `row_count` rows, at least 1. Unlike the limit, it starts afresh on resuming.
 */
WIDECOL_API int widecol_query_page_size(widecol_query *query, uint64_t row_count);

/* Makes runs go on after a paging state, or from the start again if `size` is 0. A state that is
 * damaged, or is of a query that differs in more than page size, makes the run WIDECOL_INVALID. */
WIDECOL_API int widecol_query_resume(widecol_query *query, const void *state, size_t size);

/* Starts reading, from `snapshot` or, if that is NULL, from the database as it is now. The cursor
 * sees no later write and no later expiry. It does not need the query or the snapshot again. */
WIDECOL_API int widecol_query_run(widecol_query *query, widecol_snapshot *snapshot,
                                  widecol_cursor **cursor);

/* Moves to the next row, or returns WIDECOL_DONE after the last. The row lasts until the cursor
 * moves or closes. Fails with WIDECOL_CORRUPT, _IO, _NOMEM, _CANCELLED or _EVICTED, and then goes
 * on failing. */
WIDECOL_API int widecol_cursor_next(widecol_cursor *cursor, const widecol_value **row);

/* Like widecol_cursor_next(), for up to `max_rows` rows laid end to end. One call does a bounded
 * amount of work, so among many deleted or filtered rows *row_count can be 0 before the end. */
WIDECOL_API int widecol_cursor_fetch(widecol_cursor *cursor, size_t max_rows,
                                     const widecol_value **rows, size_t *row_count);

/* Gives bytes from which the same query can resume, even after a reopen, or WIDECOL_DONE if the
 * result is known to have ended. Call it before the first row, after a fetch, or after WIDECOL_DONE
 * or WIDECOL_EVICTED; between two widecol_cursor_next() it may be WIDECOL_INVALID. The bytes show
 * the last row's key, and last until the cursor moves or closes. */
WIDECOL_API int widecol_cursor_paging_state(widecol_cursor *cursor, const void **state,
                                            size_t *size);

/* Returns the number of values in each row. */
WIDECOL_API size_t widecol_cursor_width(const widecol_cursor *cursor);
WIDECOL_API void widecol_cursor_close(widecol_cursor *cursor);

/* Fixes the data of all tables, and the time, for any number of queries. Other connections may
 * run queries on it too, even at the same moment. It holds on to disk space and memory until it is
 * closed. If several old snapshots or cursors would break the memory budget, the oldest fail with
 * WIDECOL_EVICTED; a single one never does. */
WIDECOL_API int widecol_snapshot_open(widecol_db *db, widecol_snapshot **snapshot);
WIDECOL_API void widecol_snapshot_close(widecol_snapshot *snapshot);

/* Makes the connection's open cursors fail soon with WIDECOL_CANCELLED, even in the middle of a
 * call. Later cursors are not affected. Any thread, or a signal handler, may call this. */
WIDECOL_API void widecol_interrupt(widecol_db *db);

/* ---- Views ----
 *
 * A view shows a table's rows under another primary key. It is opened and queried like a table. Its
 * rows are read from the table, so it cannot differ from it. */

typedef struct widecol_view_column {
    const char *name;
    int32_t role;
    const char *source;    /* The table's column, or NULL if it has the same name. */
    widecol_value element; /* Unless unset, a key column is this element of a map. */
} widecol_view_column;

/* Creates a view of the rows that meet the conditions of `filter`, a query on the table that has
 * nothing else, and that have a value in each column of the view's key. `columns` are in the order
 * that a table's would be. The key must have all of the table's key columns, may have any others,
 * and has at most 30 clustering columns. Static columns and counters cannot be used. The call
 * returns once the view is built; until then, or until a reopen has resumed and finished that,
 * reading it gives WIDECOL_PENDING. Writes go on meanwhile. */
WIDECOL_API int widecol_view_create(widecol_query *filter, const char *view,
                                    const widecol_view_column *columns, size_t column_count);
WIDECOL_API int widecol_view_drop(widecol_db *db, const char *keyspace, const char *view);

/* ---- Maintenance ----
 *
 * None of this is needed: flushing and compaction happen by themselves. */

/* Writes all that is committed from memory to table files, and waits for it. */
WIDECOL_API int widecol_flush(widecol_db *db);

/* Flushes, then merges each table's files and drops what is dead, and waits for it. */
WIDECOL_API int widecol_compact(widecol_db *db);

/* Waits until the background work that is due, or would be after a short quiet, has ended by
 * itself. It starts none. Returns the error if that work has failed. */
WIDECOL_API int widecol_settle(widecol_db *db);

#ifdef __cplusplus
}
#endif

#endif
