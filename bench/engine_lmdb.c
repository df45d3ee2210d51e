/* engine_lmdb.c - LMDB, with one read transaction and cursor per session, renewed for each read. */
#include <errno.h>
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine.h"
#include "support.h"

struct store {
    const struct store_config *config;
    char path[PATH_BYTES];
    MDB_env *env;
    MDB_dbi dbi;
};

struct session {
    const struct store *store;
    const struct shape *shape;
    MDB_txn *reader; /* Reset between reads, so that it holds no pages back. */
    MDB_cursor *cursor;
    char *value;
};

static void check(int status)
{
    if (status != MDB_SUCCESS)
        fail("lmdb: %s", mdb_strerror(status));
}

static void open_environment(struct store *store)
{
    const struct store_config *config = store->config;
    /* Only address space, with room for half-empty pages and for their old copies. */
    size_t map_bytes = (size_t)16384 * MIB + 8 * config->data->rows * config->data->row_bytes;
    /* Writing through the map spares a system call for each page, but makes a sync dearer. */
    unsigned flags = config->durable ? 0 : MDB_NOSYNC | MDB_WRITEMAP;

    check(mdb_env_create(&store->env));
    check(mdb_env_set_mapsize(store->env, map_bytes / MIB * MIB));
    check(mdb_env_set_maxreaders(store->env, config->threads + 1));
    check(mdb_env_open(store->env, store->path, flags | MDB_NOSUBDIR | MDB_NOTLS | MDB_NOMEMINIT,
                       0600));

    MDB_txn *txn;
    check(mdb_txn_begin(store->env, NULL, 0, &txn));
    check(mdb_dbi_open(txn, NULL, 0, &store->dbi));
    check(mdb_txn_commit(txn));
}

static void *open_store(const struct store_config *config)
{
    struct store *store = allocate(1, sizeof *store);
    store->config = config;
    path_join(config->directory, "data.mdb", store->path);
    open_environment(store);
    return store;
}

static void close_store(void *handle)
{
    struct store *store = handle;
    mdb_env_close(store->env);
    free(store);
}

/* Replaces the file by a copy that has no free pages. */
static void compact(void *handle)
{
    struct store *store = handle;
    char copy[PATH_BYTES];
    path_join(store->config->directory, "copy.mdb", copy);
    check(mdb_env_copy2(store->env, copy, MDB_CP_COMPACT));
    mdb_env_close(store->env);
    if (rename(copy, store->path) != 0)
        fail("lmdb: renaming %s: %s", copy, strerror(errno));
    open_environment(store);
}

static void *connect_session(void *handle)
{
    struct store *store = handle;
    struct session *session = allocate(1, sizeof *session);
    session->store = store;
    session->shape = store->config->data->shape;
    session->value = allocate(1, store->config->data->row_bytes);
    check(mdb_txn_begin(store->env, NULL, MDB_RDONLY, &session->reader));
    check(mdb_cursor_open(session->reader, store->dbi, &session->cursor));
    mdb_txn_reset(session->reader);
    return session;
}

static void disconnect_session(void *handle)
{
    struct session *session = handle;
    mdb_cursor_close(session->cursor);
    mdb_txn_abort(session->reader);
    free(session->value);
    free(session);
}

static void write_rows(void *handle, const widecol_value *rows, size_t count)
{
    struct session *session = handle;
    const struct shape *shape = session->shape;
    MDB_txn *txn;
    MDB_cursor *cursor;
    check(mdb_txn_begin(session->store->env, NULL, 0, &txn));
    /* A cursor skips the descent when a key falls on the same page as the one before. */
    check(mdb_cursor_open(txn, session->store->dbi, &cursor));
    for (; count > 0; count--, rows += shape->column_count) {
        char encoded[SHAPE_MAX_KEY_BYTES];
        MDB_val key = {shape->encode_key(rows, encoded), encoded};
        MDB_val value = {shape->encode_value(rows, session->value), session->value};
        check(mdb_cursor_put(cursor, &key, &value, 0));
    }
    check(mdb_txn_commit(txn));
}

static void end_read(struct session *session, int status)
{
    if (status != MDB_NOTFOUND)
        check(status);
    mdb_txn_reset(session->reader);
}

static void get(void *handle, const widecol_value *key, struct tally *tally)
{
    struct session *session = handle;
    char encoded[SHAPE_MAX_KEY_BYTES];
    MDB_val wanted = {session->shape->encode_key(key, encoded), encoded};
    MDB_val value;
    check(mdb_txn_renew(session->reader));
    int status = mdb_get(session->reader, session->store->dbi, &wanted, &value);
    if (status == MDB_SUCCESS)
        tally_encoded(tally, session->shape, encoded, value.mv_data, value.mv_size);
    end_read(session, status);
}

/* Reads the first rows whose keys start with the prefix, which may be empty. */
static void read_prefix(struct session *session, void *prefix, size_t prefix_bytes, size_t limit,
                        struct tally *tally)
{
    MDB_val key = {prefix_bytes, prefix};
    MDB_val value;
    check(mdb_txn_renew(session->reader));
    check(mdb_cursor_renew(session->reader, session->cursor));
    int status =
        mdb_cursor_get(session->cursor, &key, &value, prefix_bytes ? MDB_SET_RANGE : MDB_FIRST);
    while (status == MDB_SUCCESS) {
        if (prefix_bytes > 0 && memcmp(key.mv_data, prefix, prefix_bytes) != 0)
            break;
        tally_encoded(tally, session->shape, key.mv_data, value.mv_data, value.mv_size);
        if (--limit == 0)
            break;
        status = mdb_cursor_get(session->cursor, &key, &value, MDB_NEXT);
    }
    end_read(session, status);
}

static void newest(void *handle, const widecol_value *key, size_t limit, struct tally *tally)
{
    struct session *session = handle;
    char prefix[SHAPE_MAX_KEY_BYTES];
    session->shape->encode_prefix(key, prefix);
    read_prefix(session, prefix, session->shape->prefix_bytes, limit, tally);
}

static void partition(void *handle, const widecol_value *key, struct tally *tally)
{
    newest(handle, key, SIZE_MAX, tally);
}

static void scan(void *handle, struct tally *tally)
{
    read_prefix(handle, NULL, 0, SIZE_MAX, tally);
}

static const char *version(void)
{
    static char text[40];
    int major;
    int minor;
    int patch;
    mdb_version(&major, &minor, &patch);
    snprintf(text, sizeof text, "%d.%d.%d", major, minor, patch);
    return text;
}

const struct engine engine_lmdb = {
    .name = "lmdb",
    .version = version,
    .load_batch_rows = 250000,
    .open = open_store,
    .close = close_store,
    .compact = compact,
    .connect = connect_session,
    .disconnect = disconnect_session,
    .write = write_rows,
    .get = get,
    .newest = newest,
    .partition = partition,
    .scan = scan,
};
