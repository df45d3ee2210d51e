/* engine_widecol.c - libwidecol through its public API, on default table options. */
#include <stdlib.h>

#include "engine.h"
#include "support.h"

#define KEYSPACE "bench"

enum { RELAXED_SYNC_INTERVAL_MS = 1000, FETCH_ROWS = 128 };

struct store {
    const struct shape *shape;
    widecol_db *db;
};

struct session {
    const struct shape *shape;
    widecol_db *db;
    widecol_table *table;
    widecol_query *newest;
    size_t newest_limit; /* What `newest` is set up for; 0 before its first use. */
    widecol_query *partition;
    widecol_query *scan;
    widecol_query *lookup;
};

static void check(const widecol_db *db, int status)
{
    if (status != WIDECOL_OK)
        fail("widecol: %s: %s", widecol_status_name(status), db ? widecol_errmsg(db) : "no detail");
}

static void *open_store(const struct store_config *config)
{
    const struct shape *shape = config->data->shape;
    widecol_options *options;
    check(NULL, widecol_options_new(&options));
    /* A refused option makes the open fail, with a message. */
    widecol_options_set(options, WIDECOL_OPTION_MEMORY_BYTES, (int64_t)config->memory_bytes);
    widecol_options_set(options, WIDECOL_OPTION_SYNC_INTERVAL_MS,
                        config->durable ? 0 : RELAXED_SYNC_INTERVAL_MS);
    widecol_db *db;
    int status = widecol_open(config->directory, options, &db);
    widecol_options_free(options);
    check(db, status);

    status = widecol_keyspace_create(db, KEYSPACE);
    if (status != WIDECOL_EXISTS) {
        check(db, status);
        check(db, widecol_table_create(db, KEYSPACE, shape->name, shape->columns,
                                       shape->column_count, NULL, 0));
        for (size_t i = 0; i < shape->index_count; i++) {
            const char *column = shape->columns[shape->indexed[i]].name;
            check(db, widecol_index_create(db, KEYSPACE, shape->name, column, column,
                                           WIDECOL_INDEX_VALUES));
        }
    }

    struct store *store = allocate(1, sizeof *store);
    store->shape = shape;
    store->db = db;
    return store;
}

static void close_store(void *handle)
{
    struct store *store = handle;
    check(NULL, widecol_close(store->db));
    free(store);
}

static void settle(void *handle)
{
    struct store *store = handle;
    check(store->db, widecol_settle(store->db));
}

static void *connect_session(void *handle)
{
    struct store *store = handle;
    struct session *session = allocate(1, sizeof *session);
    session->shape = store->shape;
    check(NULL, widecol_connect(store->db, &session->db));

    widecol_db *db = session->db;
    check(db, widecol_table_open(db, KEYSPACE, store->shape->name, &session->table));
    check(db, widecol_query_new(session->table, &session->newest));
    check(db, widecol_query_new(session->table, &session->partition));
    check(db, widecol_query_new(session->table, &session->scan));
    check(db, widecol_query_new(session->table, &session->lookup));
    return session;
}

static void disconnect_session(void *handle)
{
    struct session *session = handle;
    check(NULL, widecol_close(session->db));
    free(session);
}

static void write_rows(void *handle, const widecol_value *rows, size_t count)
{
    struct session *session = handle;
    size_t width = session->shape->column_count;
    check(session->db, count == 1 ? widecol_insert(session->table, rows, width, NULL)
                                  : widecol_insert_rows(session->table, rows, width, count, NULL));
}

static void add(void *handle, const widecol_value *rows, size_t count)
{
    struct session *session = handle;
    const size_t key_count = session->shape->key_count;
    const char *column = session->shape->columns[key_count].name;
    if (count > 1)
        check(session->db, widecol_batch_begin(session->db));
    for (size_t i = 0; i < count; i++, rows += key_count + 1)
        check(session->db, widecol_edit(session->table, rows, key_count, column, WIDECOL_ADD,
                                        &rows[key_count], NULL));
    if (count > 1)
        check(session->db, widecol_batch_commit(session->db));
}

static bool swap(void *handle, const widecol_value *row, int64_t expected)
{
    struct session *session = handle;
    const struct shape *shape = session->shape;
    const widecol_value value = widecol_int(expected);
    check(session->db, widecol_batch_begin(session->db));
    widecol_if_column(session->table, row, shape->key_count, shape->columns[shape->key_count].name,
                      NULL, WIDECOL_EQ, &value);
    widecol_update(session->table, row, shape->column_count, NULL);
    int status = widecol_batch_commit(session->db);
    if (status != WIDECOL_CONFLICT)
        check(session->db, status);
    return status == WIDECOL_OK;
}

static void get(void *handle, const widecol_value *key, struct tally *tally)
{
    struct session *session = handle;
    const widecol_value *row;
    int status = widecol_get(session->table, key, session->shape->key_count, &row);
    if (status == WIDECOL_DONE)
        return;
    check(session->db, status);
    tally_rows(tally, session->shape, row, 1);
}

static void run_query(struct session *session, widecol_query *query, struct tally *tally)
{
    widecol_cursor *cursor;
    check(session->db, widecol_query_run(query, NULL, &cursor));

    const widecol_value *rows;
    size_t count;
    int status;
    while ((status = widecol_cursor_fetch(cursor, FETCH_ROWS, &rows, &count)) == WIDECOL_OK)
        tally_rows(tally, session->shape, rows, count);
    if (status != WIDECOL_DONE)
        check(session->db, status);
    widecol_cursor_close(cursor);
}

static void newest(void *handle, const widecol_value *key, size_t limit, struct tally *tally)
{
    struct session *session = handle;
    size_t key_count = session->shape->partition_key_count;
    if (session->newest_limit != limit) {
        widecol_query_reset(session->newest);
        widecol_query_order_by(session->newest, session->shape->columns[key_count].name,
                               WIDECOL_DESCENDING);
        widecol_query_limit(session->newest, limit);
        session->newest_limit = limit;
    }
    widecol_query_key(session->newest, key, key_count);
    run_query(session, session->newest, tally);
}

static void partition(void *handle, const widecol_value *key, struct tally *tally)
{
    struct session *session = handle;
    widecol_query_key(session->partition, key, session->shape->partition_key_count);
    run_query(session, session->partition, tally);
}

static void scan(void *handle, struct tally *tally)
{
    struct session *session = handle;
    run_query(session, session->scan, tally);
}

static void lookup(void *handle, size_t index, uint32_t low, uint32_t high, struct tally *tally)
{
    struct session *session = handle;
    const char *column = session->shape->columns[session->shape->indexed[index]].name;
    const widecol_value bounds[] = {widecol_int(low), widecol_int(high)};
    widecol_query_reset(session->lookup);
    if (low == high) {
        widecol_query_where(session->lookup, column, WIDECOL_EQ, &bounds[0]);
    } else {
        widecol_query_where(session->lookup, column, WIDECOL_GE, &bounds[0]);
        widecol_query_where(session->lookup, column, WIDECOL_LE, &bounds[1]);
    }
    run_query(session, session->lookup, tally);
}

const struct engine engine_widecol = {
    .name = "widecol",
    .version = widecol_version,
    .open = open_store,
    .close = close_store,
    .settle = settle,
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
