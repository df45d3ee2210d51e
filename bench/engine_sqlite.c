/* engine_sqlite.c - SQLite in WAL mode, with prepared statements.
 * An id is the rowid. A table with any other key is WITHOUT ROWID. */
#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine.h"
#include "support.h"

/* Ten times the default, so that a page which changes often is copied back less often. */
enum { CHECKPOINT_PAGES = 10000 };

struct store {
    const struct store_config *config;
    char path[PATH_BYTES];
    uint32_t kinds[SHAPE_MAX_COLUMNS];
    sqlite3 *db;
    pthread_mutex_t writer; /* Hands over at once, where the busy handler would sleep. */
};

struct session {
    struct store *store;
    const struct shape *shape;
    sqlite3 *db;
    sqlite3_stmt *begin;
    sqlite3_stmt *commit;
    sqlite3_stmt *insert;
    sqlite3_stmt *get;
    sqlite3_stmt *newest;
    sqlite3_stmt *partition;
    sqlite3_stmt *scan;
    sqlite3_stmt *swap;
    sqlite3_stmt *equal[SHAPE_MAX_INDEXES];
    sqlite3_stmt *between[SHAPE_MAX_INDEXES];
};

static void check(sqlite3 *db, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE)
        fail("sqlite: %s", sqlite3_errmsg(db));
}

/* Both take over the text, which is NULL if building it ran out of memory. */
static sqlite3_stmt *prepare(sqlite3 *db, char *sql)
{
    if (sql == NULL)
        fail("out of memory");
    sqlite3_stmt *statement;
    check(db, sqlite3_prepare_v3(db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL));
    sqlite3_free(sql);
    return statement;
}

static void execute(sqlite3 *db, char *sql)
{
    if (sql == NULL)
        fail("out of memory");
    check(db, sqlite3_exec(db, sql, NULL, NULL, NULL));
    sqlite3_free(sql);
}

static uint32_t kind_of(const char *type)
{
    if (strcmp(type, "text") == 0)
        return WIDECOL_TEXT;
    if (strcmp(type, "blob") == 0)
        return WIDECOL_BYTES;
    return strcmp(type, "double") == 0 ? WIDECOL_DOUBLE : WIDECOL_INT;
}

/* Appends the names of the columns from `first` up to `end`, each followed by `suffix`. */
static void append_names(sqlite3_str *sql, const struct shape *shape, size_t first, size_t end,
                         const char *suffix, const char *separator)
{
    for (size_t i = first; i < end; i++)
        sqlite3_str_appendf(sql, "%s\"%w\"%s", i > first ? separator : "", shape->columns[i].name,
                            suffix);
}

/* CQL's names for types give the right affinities as they are, but only a key that is declared
 * INTEGER becomes the rowid. */
static char *create_sql(const struct shape *shape)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "CREATE TABLE IF NOT EXISTS %s (", shape->name);
    for (size_t i = 0; i < shape->column_count; i++)
        sqlite3_str_appendf(sql, "\"%w\" %s, ", shape->columns[i].name,
                            i == 0 && shape->keyed_by_id ? "INTEGER" : shape->columns[i].type);
    sqlite3_str_appendall(sql, "PRIMARY KEY (");
    append_names(sql, shape, 0, shape->key_count, "", ", ");
    sqlite3_str_appendall(sql, shape->keyed_by_id ? "))" : ")) WITHOUT ROWID");
    for (size_t i = 0; i < shape->index_count; i++)
        sqlite3_str_appendf(sql, "; CREATE INDEX IF NOT EXISTS index_%d ON %s (\"%w\")", (int)i,
                            shape->name, shape->columns[shape->indexed[i]].name);
    return sqlite3_str_finish(sql);
}

static char *insert_sql(const struct shape *shape)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "INSERT %sINTO %s VALUES (?", shape->has_counter ? "" : "OR REPLACE ",
                        shape->name);
    for (size_t i = 1; i < shape->column_count; i++)
        sqlite3_str_appendall(sql, ", ?");
    sqlite3_str_appendall(sql, ")");
    if (shape->has_counter) {
        const char *name = shape->columns[shape->key_count].name;
        sqlite3_str_appendf(sql, " ON CONFLICT DO UPDATE SET \"%w\" = \"%w\" + excluded.\"%w\"",
                            name, name, name);
    }
    return sqlite3_str_finish(sql);
}

/* Its parameters are the columns after the key, then the key, then the value expected. */
static char *swap_sql(const struct shape *shape)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "UPDATE %s SET ", shape->name);
    append_names(sql, shape, shape->key_count, shape->column_count, " = ?", ", ");
    sqlite3_str_appendall(sql, " WHERE ");
    append_names(sql, shape, 0, shape->key_count + 1, " = ?", " AND ");
    return sqlite3_str_finish(sql);
}

static char *lookup_sql(const struct shape *shape, size_t index, const char *condition)
{
    return sqlite3_mprintf("SELECT * FROM %s INDEXED BY index_%d WHERE \"%w\" %s", shape->name,
                           (int)index, shape->columns[shape->indexed[index]].name, condition);
}

/* The first `given` columns are the condition, and are not fetched: the caller has them. */
static char *select_sql(const struct shape *shape, size_t given, bool newest_first)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT ");
    append_names(sql, shape, given, shape->column_count, "", ", ");
    sqlite3_str_appendf(sql, " FROM %s%s", shape->name, given > 0 ? " WHERE " : "");
    append_names(sql, shape, 0, given, " = ?", " AND ");
    if (newest_first && given < shape->key_count) {
        sqlite3_str_appendall(sql, " ORDER BY ");
        append_names(sql, shape, given, shape->key_count, " DESC", ", ");
    }
    return sqlite3_str_finish(sql);
}

static sqlite3 *open_connection(const struct store *store)
{
    const struct store_config *config = store->config;
    sqlite3 *db;
    /* This VFS locks the file once for the process, and not by system calls in each transaction. */
    int status = sqlite3_open_v2(store->path, &db,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                 "unix-excl");
    check(db, status);
    sqlite3_busy_timeout(db, 60000);
    execute(db,
            sqlite3_mprintf("PRAGMA journal_mode = WAL; PRAGMA synchronous = %s;"
                            "PRAGMA wal_autocheckpoint = %d; PRAGMA cache_size = -%lld;"
                            "PRAGMA mmap_size = %lld; PRAGMA secure_delete = OFF",
                            config->durable ? "FULL" : "OFF", CHECKPOINT_PAGES,
                            (long long)(config->memory_bytes / 1024 / config->threads), 1LL << 40));
    return db;
}

static void *open_store(const struct store_config *config)
{
    const struct shape *shape = config->data->shape;
    /* The statistics take a global lock on each allocation. A second call is refused, harmlessly.
     */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

    struct store *store = allocate(1, sizeof *store);
    store->config = config;
    path_join(config->directory, "data.sqlite", store->path);
    for (size_t i = 0; i < shape->column_count; i++)
        store->kinds[i] = kind_of(shape->columns[i].type);
    pthread_mutex_init(&store->writer, NULL);
    store->db = open_connection(store);
    execute(store->db, create_sql(shape));
    return store;
}

static void close_store(void *handle)
{
    struct store *store = handle;
    check(store->db, sqlite3_close(store->db));
    pthread_mutex_destroy(&store->writer);
    free(store);
}

/* A plain VACUUM would use a temporary file outside the directory, and copy everything twice. */
static void compact(void *handle)
{
    struct store *store = handle;
    char copy[PATH_BYTES];
    path_join(store->config->directory, "copy.sqlite", copy);
    execute(store->db, sqlite3_mprintf("VACUUM INTO %Q", copy));
    check(store->db, sqlite3_close(store->db));
    if (rename(copy, store->path) != 0)
        fail("sqlite: renaming %s: %s", copy, strerror(errno));
    store->db = open_connection(store);
}

static void *connect_session(void *handle)
{
    struct store *store = handle;
    const struct shape *shape = store->config->data->shape;
    sqlite3 *db = open_connection(store);
    struct session *session = allocate(1, sizeof *session);
    session->store = store;
    session->shape = shape;
    session->db = db;
    session->begin = prepare(db, sqlite3_mprintf("BEGIN IMMEDIATE"));
    session->commit = prepare(db, sqlite3_mprintf("COMMIT"));
    session->insert = prepare(db, insert_sql(shape));
    session->get = prepare(db, select_sql(shape, shape->key_count, false));
    session->newest = prepare(db, select_sql(shape, shape->partition_key_count, true));
    session->partition = prepare(db, select_sql(shape, shape->partition_key_count, false));
    session->scan = prepare(db, select_sql(shape, 0, false));
    session->swap = prepare(db, swap_sql(shape));
    for (size_t i = 0; i < shape->index_count; i++) {
        session->equal[i] = prepare(db, lookup_sql(shape, i, "= ?"));
        session->between[i] = prepare(db, lookup_sql(shape, i, "BETWEEN ? AND ?"));
    }
    return session;
}

static void disconnect_session(void *handle)
{
    struct session *session = handle;
    sqlite3_stmt *statement;
    while ((statement = sqlite3_next_stmt(session->db, NULL)) != NULL)
        sqlite3_finalize(statement);
    check(session->db, sqlite3_close(session->db));
    free(session);
}

static int bind_value(sqlite3_stmt *statement, int place, const widecol_value *value)
{
    switch (value->kind) {
    case WIDECOL_INT:
        return sqlite3_bind_int64(statement, place, value->integer);
    case WIDECOL_DOUBLE:
        return sqlite3_bind_double(statement, place, value->real);
    case WIDECOL_TEXT:
        return sqlite3_bind_text(statement, place, value->text, (int)value->size, SQLITE_STATIC);
    case WIDECOL_BYTES:
        return sqlite3_bind_blob(statement, place, value->bytes, (int)value->size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

static void bind_values(struct session *session, sqlite3_stmt *statement,
                        const widecol_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(session->db, bind_value(statement, (int)i + 1, &values[i]));
}

static void run(struct session *session, sqlite3_stmt *statement)
{
    check(session->db, sqlite3_step(statement));
    sqlite3_reset(statement);
}

static void write_rows(void *handle, const widecol_value *rows, size_t count)
{
    struct session *session = handle;
    size_t width = session->shape->column_count;
    pthread_mutex_lock(&session->store->writer);
    if (count > 1)
        run(session, session->begin);
    for (size_t i = 0; i < count; i++) {
        bind_values(session, session->insert, rows + i * width, width);
        run(session, session->insert);
    }
    if (count > 1)
        run(session, session->commit);
    pthread_mutex_unlock(&session->store->writer);
}

static bool swap(void *handle, const widecol_value *row, int64_t expected)
{
    struct session *session = handle;
    const size_t width = session->shape->column_count;
    const size_t key_count = session->shape->key_count;
    bind_values(session, session->swap, row + key_count, width - key_count);
    for (size_t i = 0; i < key_count; i++)
        check(session->db, bind_value(session->swap, (int)(width - key_count + i) + 1, &row[i]));
    check(session->db, sqlite3_bind_int64(session->swap, (int)width + 1, expected));
    pthread_mutex_lock(&session->store->writer);
    run(session, session->swap);
    pthread_mutex_unlock(&session->store->writer);
    return sqlite3_changes(session->db) > 0;
}

static widecol_value column_value(sqlite3_stmt *statement, int place, uint32_t kind)
{
    if (kind == WIDECOL_INT)
        return widecol_int(sqlite3_column_int64(statement, place));
    if (kind == WIDECOL_DOUBLE)
        return widecol_double(sqlite3_column_double(statement, place));
    /* Text is taken as a blob, which spares SQLite from terminating it. */
    const void *bytes = sqlite3_column_blob(statement, place);
    return widecol_bytes(bytes, (size_t)sqlite3_column_bytes(statement, place));
}

static void select_rows(struct session *session, sqlite3_stmt *statement, const widecol_value *key,
                        size_t given, size_t limit, struct tally *tally)
{
    widecol_value row[SHAPE_MAX_COLUMNS];
    for (size_t i = 0; i < given; i++)
        row[i] = key[i];
    bind_values(session, statement, key, given);
    for (; limit > 0 && sqlite3_step(statement) == SQLITE_ROW; limit--) {
        for (size_t i = given; i < session->shape->column_count; i++)
            row[i] = column_value(statement, (int)(i - given), session->store->kinds[i]);
        tally_rows(tally, session->shape, row, 1);
    }
    check(session->db, sqlite3_reset(statement)); /* Repeats the error of a failed step. */
}

static void get(void *handle, const widecol_value *key, struct tally *tally)
{
    struct session *session = handle;
    select_rows(session, session->get, key, session->shape->key_count, 1, tally);
}

static void newest(void *handle, const widecol_value *key, size_t limit, struct tally *tally)
{
    struct session *session = handle;
    select_rows(session, session->newest, key, session->shape->partition_key_count, limit, tally);
}

static void partition(void *handle, const widecol_value *key, struct tally *tally)
{
    struct session *session = handle;
    select_rows(session, session->partition, key, session->shape->partition_key_count, SIZE_MAX,
                tally);
}

static void scan(void *handle, struct tally *tally)
{
    struct session *session = handle;
    select_rows(session, session->scan, NULL, 0, SIZE_MAX, tally);
}

static void lookup(void *handle, size_t index, uint32_t low, uint32_t high, struct tally *tally)
{
    struct session *session = handle;
    const widecol_value bounds[] = {widecol_int(low), widecol_int(high)};
    sqlite3_stmt *statement = low == high ? session->equal[index] : session->between[index];
    bind_values(session, statement, bounds, low == high ? 1 : 2);
    select_rows(session, statement, NULL, 0, SIZE_MAX, tally);
}

const struct engine engine_sqlite = {
    .name = "sqlite",
    .version = sqlite3_libversion,
    .load_batch_rows = 250000,
    .open = open_store,
    .close = close_store,
    .compact = compact,
    .connect = connect_session,
    .disconnect = disconnect_session,
    .write = write_rows,
    .add = write_rows, /* A counter table's insert is an upsert that adds. */
    .swap = swap,
    .get = get,
    .newest = newest,
    .partition = partition,
    .scan = scan,
    .lookup = lookup,
};
