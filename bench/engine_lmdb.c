/* engine_lmdb.c - LMDB, with one read transaction and cursor per session, renewed for each read.
 * An index is a database of its own, in which a value's duplicates are the ids of its rows. */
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
    MDB_dbi indexes[SHAPE_MAX_INDEXES];
};

struct session {
    const struct store *store;
    const struct shape *shape;
    MDB_txn *reader; /* Reset between reads, so that it holds no pages back. */
    MDB_cursor *cursor;
    MDB_cursor *index_cursors[SHAPE_MAX_INDEXES];
    char *value;
};

static void check(int status)
{
    if (status != MDB_SUCCESS)
        fail("lmdb: %s", mdb_strerror(status));
}

/* Ids compare as native integers, which is faster. No workload needs their order. */
static void open_databases(struct store *store)
{
    const struct shape *shape = store->config->data->shape;
    const unsigned flags = MDB_CREATE | MDB_INTEGERKEY;
    MDB_txn *txn;
    check(mdb_txn_begin(store->env, NULL, 0, &txn));
    /* The unnamed database spares each commit a page, but is where named ones are listed. */
    check(mdb_dbi_open(txn, shape->index_count > 0 ? shape->name : NULL,
                       shape->keyed_by_id ? flags : 0, &store->dbi));
    for (size_t i = 0; i < shape->index_count; i++)
        check(mdb_dbi_open(txn, shape->columns[shape->indexed[i]].name,
                           flags | MDB_DUPSORT | MDB_DUPFIXED | MDB_INTEGERDUP,
                           &store->indexes[i]));
    check(mdb_txn_commit(txn));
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
    if (config->data->shape->index_count > 0)
        check(mdb_env_set_maxdbs(store->env, 1 + SHAPE_MAX_INDEXES));
    check(mdb_env_open(store->env, store->path, flags | MDB_NOSUBDIR | MDB_NOTLS | MDB_NOMEMINIT,
                       0600));
    open_databases(store);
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
    for (size_t i = 0; i < session->shape->index_count; i++)
        check(mdb_cursor_open(session->reader, store->indexes[i], &session->index_cursors[i]));
    mdb_txn_reset(session->reader);
    return session;
}

static void disconnect_session(void *handle)
{
    struct session *session = handle;
    mdb_cursor_close(session->cursor);
    for (size_t i = 0; i < session->shape->index_count; i++)
        mdb_cursor_close(session->index_cursors[i]);
    mdb_txn_abort(session->reader);
    free(session->value);
    free(session);
}

/* The transaction's end closes the cursor. */
static MDB_cursor *begin_write(const struct session *session, MDB_txn **txn)
{
    MDB_cursor *cursor;
    check(mdb_txn_begin(session->store->env, NULL, 0, txn));
    check(mdb_cursor_open(*txn, session->store->dbi, &cursor));
    return cursor;
}

static void write_rows(void *handle, const widecol_value *rows, size_t count)
{
    struct session *session = handle;
    const struct shape *shape = session->shape;
    MDB_txn *txn;
    /* A cursor skips the descent when a key falls on the same page as the one before. */
    MDB_cursor *cursor = begin_write(session, &txn);
    for (; count > 0; count--, rows += shape->column_count) {
        _Alignas(uint64_t) char encoded[SHAPE_MAX_KEY_BYTES];
        MDB_val key = {shape->encode_key(rows, encoded), encoded};
        MDB_val value = {shape->encode_value(rows, session->value), session->value};
        check(mdb_cursor_put(cursor, &key, &value, 0));
        for (size_t i = 0; i < shape->index_count; i++) {
            uint32_t number = (uint32_t)rows[shape->indexed[i]].integer;
            MDB_val entry = {sizeof number, &number};
            check(mdb_put(txn, session->store->indexes[i], &entry, &key, 0));
        }
    }
    check(mdb_txn_commit(txn));
}

/* Moves the cursor to a row and sets *number to its first column after the key, if it is there. */
static bool find_number(const struct shape *shape, MDB_cursor *cursor, MDB_val key, int64_t *number)
{
    MDB_val value;
    int status = mdb_cursor_get(cursor, &key, &value, MDB_SET);
    if (status == MDB_NOTFOUND)
        return false;
    check(status);
    widecol_value row[SHAPE_MAX_COLUMNS];
    shape->decode(key.mv_data, value.mv_data, value.mv_size, row);
    *number = row[shape->key_count].integer;
    return true;
}

static void add(void *handle, const widecol_value *rows, size_t count)
{
    struct session *session = handle;
    const struct shape *shape = session->shape;
    MDB_txn *txn;
    MDB_cursor *cursor = begin_write(session, &txn);
    for (; count > 0; count--, rows += shape->column_count) {
        _Alignas(uint64_t) char encoded[SHAPE_MAX_KEY_BYTES];
        MDB_val key = {shape->encode_key(rows, encoded), encoded};
        int64_t before = 0;
        bool found = find_number(shape, cursor, key, &before);
        widecol_value sum[SHAPE_MAX_COLUMNS];
        memcpy(sum, rows, shape->key_count * sizeof *sum);
        sum[shape->key_count] = widecol_int(before + rows[shape->key_count].integer);
        MDB_val value = {shape->encode_value(sum, session->value), session->value};
        check(mdb_cursor_put(cursor, &key, &value, found ? MDB_CURRENT : 0));
    }
    check(mdb_txn_commit(txn));
}

static bool swap(void *handle, const widecol_value *row, int64_t expected)
{
    struct session *session = handle;
    _Alignas(uint64_t) char encoded[SHAPE_MAX_KEY_BYTES];
    MDB_val key = {session->shape->encode_key(row, encoded), encoded};
    MDB_val value = {session->shape->encode_value(row, session->value), session->value};
    MDB_txn *txn;
    MDB_cursor *cursor = begin_write(session, &txn);
    int64_t number;
    if (!find_number(session->shape, cursor, key, &number) || number != expected) {
        mdb_txn_abort(txn);
        return false;
    }
    check(mdb_cursor_put(cursor, &key, &value, MDB_CURRENT));
    check(mdb_txn_commit(txn));
    return true;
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

static void lookup(void *handle, size_t index, uint32_t low, uint32_t high, struct tally *tally)
{
    struct session *session = handle;
    MDB_cursor *cursor = session->index_cursors[index];
    uint32_t number = low;
    MDB_val entry = {sizeof number, &number};
    MDB_val found;
    check(mdb_txn_renew(session->reader));
    check(mdb_cursor_renew(session->reader, cursor));
    int status = mdb_cursor_get(cursor, &entry, &found, MDB_SET_RANGE);
    while (status == MDB_SUCCESS) {
        memcpy(&number, entry.mv_data, sizeof number);
        if (number > high)
            break;
        uint64_t id; /* An integer key must be aligned, and what lies in a page is not. */
        memcpy(&id, found.mv_data, sizeof id);
        MDB_val key = {sizeof id, &id};
        MDB_val value;
        check(mdb_get(session->reader, session->store->dbi, &key, &value));
        tally_encoded(tally, session->shape, key.mv_data, value.mv_data, value.mv_size);
        status = mdb_cursor_get(cursor, &entry, &found, number < high ? MDB_NEXT : MDB_NEXT_DUP);
    }
    end_read(session, status);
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
    .add = add,
    .swap = swap,
    .get = get,
    .newest = newest,
    .partition = partition,
    .scan = scan,
    .lookup = lookup,
};
