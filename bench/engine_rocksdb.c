/* engine_rocksdb.c - RocksDB, set up in two ways: compressed as it is deployed, and "raw", which
 * gives up compression and checksums for speed.
 * An index is a column family of keys alone: the value, big-endian | the row's id. */
#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <rocksdb/c.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine.h"
#include "support.h"

enum {
    BLOOM_BITS_PER_KEY = 10,
    DICTIONARY_BYTES = 16 * 1024,
    WRITE_BUFFERS = 4,
    PRIMED_LOG_MIB = 16,
    SETTLE_POLL_NS = 2000000,
    MAX_FAMILIES = 1 + SHAPE_MAX_INDEXES,
    ID_BYTES = sizeof(uint64_t),
    ENTRY_BYTES = sizeof(uint32_t) + ID_BYTES,
    FETCH_ROWS = 128,
    ROW_LOCKS = 1024,
    COMPACT_BOTTOMMOST_ONCE = 3 /* BottommostLevelCompaction::kForceOptimized */
};

struct store {
    const struct store_config *config;
    bool raw;
    rocksdb_cache_t *cache; /* NULL if raw. */
    rocksdb_options_t *options;
    rocksdb_options_t *index_options;
    rocksdb_writeoptions_t *write_options;
    rocksdb_t *db;
    size_t family_count;
    rocksdb_column_family_handle_t *families[MAX_FAMILIES]; /* The table, then its indexes. */
    pthread_mutex_t row_locks[ROW_LOCKS]; /* Cheaper than a transaction, within one process. */
};

struct session {
    struct store *store;
    const struct shape *shape;
    rocksdb_writebatch_t *batch;
    rocksdb_readoptions_t *get_options;
    rocksdb_readoptions_t *partition_options;
    rocksdb_readoptions_t *scan_options;
    rocksdb_iterator_t *iterator;        /* Kept between partition reads, until a write. */
    char bound[SHAPE_MAX_KEY_BYTES + 1]; /* The iterator's upper bound: a prefix, then 0xff. */
    rocksdb_iterator_t *index_iterators[SHAPE_MAX_INDEXES]; /* Also kept until a write. */
    char *value;
};

static void check(const char *error)
{
    if (error != NULL)
        fail("rocksdb: %s", error);
}

static rocksdb_cache_t *make_cache(uint64_t memory_bytes)
{
#if BENCH_ROCKSDB_MAJOR >= 10
    return rocksdb_cache_create_hyper_clock(memory_bytes, 0);
#else
    return rocksdb_cache_create_lru(memory_bytes);
#endif
}

/* An index is only ever iterated, so filters and hashes would be built for nothing. */
static void set_table_options(rocksdb_options_t *options, const struct store *store, bool is_index)
{
    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    if (!is_index)
        rocksdb_block_based_options_set_filter_policy(
            table, rocksdb_filterpolicy_create_bloom_full(BLOOM_BITS_PER_KEY));
    if (store->raw) {
        /* Uncompressed blocks are read in place through the mapping. */
        rocksdb_options_set_allow_mmap_reads(options, 1);
        rocksdb_block_based_options_set_no_block_cache(table, 1);
        if (!is_index)
            rocksdb_block_based_options_set_data_block_index_type(
                table, rocksdb_block_based_table_data_block_index_type_binary_search_and_hash);
    } else {
        rocksdb_block_based_options_set_block_cache(table, store->cache);
    }
    rocksdb_options_set_block_based_table_factory(options, table);
    rocksdb_block_based_options_destroy(table);
}

static void set_compression(rocksdb_options_t *options)
{
    const int window_bits = -14; /* These three are the defaults. */
    const int level = 3;
    const int strategy = 0;
    rocksdb_options_set_compression(options, rocksdb_lz4_compression);
    rocksdb_options_set_bottommost_compression(options, rocksdb_zstd_compression);
    rocksdb_options_set_bottommost_compression_options(options, window_bits, level, strategy,
                                                       DICTIONARY_BYTES, 1);
    rocksdb_options_set_bottommost_compression_options_zstd_max_train_bytes(
        options, 100 * DICTIONARY_BYTES, 1);
}

static rocksdb_options_t *make_family_options(size_t write_buffer_bytes)
{
    rocksdb_options_t *options = rocksdb_options_create();
    rocksdb_options_set_write_buffer_size(options, write_buffer_bytes);
    rocksdb_options_set_max_write_buffer_number(options, WRITE_BUFFERS);
    rocksdb_options_set_level_compaction_dynamic_level_bytes(options, 1);
    rocksdb_options_set_compression(options, rocksdb_no_compression);
    return options;
}

static rocksdb_options_t *make_options(const struct store *store)
{
    const struct shape *shape = store->config->data->shape;
    const size_t write_buffer_bytes = store->config->memory_bytes / WRITE_BUFFERS;
    rocksdb_options_t *options = make_family_options(write_buffer_bytes);
    rocksdb_options_set_create_if_missing(options, 1);
    rocksdb_options_set_create_missing_column_families(options, 1);
    rocksdb_options_set_max_background_jobs(options, 4);
    /* An id is its own prefix, which only the hashed memtable has a use for. */
    if (store->raw || !shape->keyed_by_id)
        rocksdb_options_set_prefix_extractor(
            options, rocksdb_slicetransform_create_fixed_prefix(shape->prefix_bytes));
    rocksdb_options_set_memtable_prefix_bloom_size_ratio(options, 0.02);
    rocksdb_options_set_memtable_whole_key_filtering(options, 1);
    /* With recycled logs, 7.8 crashes on flushing one column family of several. */
    if (BENCH_ROCKSDB_MAJOR >= 10 || shape->index_count == 0)
        rocksdb_options_set_recycle_log_file_num(options, WRITE_BUFFERS);
    if (shape->has_counter)
        rocksdb_options_set_uint64add_merge_operator(options);
    set_table_options(options, store, false);

    if (store->raw) {
        rocksdb_options_set_hash_skip_list_rep(options, write_buffer_bytes / 256, 4, 4);
        rocksdb_options_set_allow_concurrent_memtable_write(options, 0);
    } else {
        set_compression(options);
    }
    return options;
}

/* Entries are mostly random ids, which do not compress. */
static rocksdb_options_t *make_index_options(const struct store *store)
{
    rocksdb_options_t *options =
        make_family_options(store->config->memory_bytes / WRITE_BUFFERS / SHAPE_MAX_INDEXES);
    set_table_options(options, store, true);
    return options;
}

static void open_in_mode(struct store *store, int recovery_mode)
{
    const struct shape *shape = store->config->data->shape;
    const char *names[MAX_FAMILIES] = {"default"};
    const rocksdb_options_t *options[MAX_FAMILIES] = {store->options};
    for (size_t i = 0; i < shape->index_count; i++) {
        names[1 + i] = shape->columns[shape->indexed[i]].name;
        options[1 + i] = store->index_options;
    }
    char *error = NULL;
    rocksdb_options_set_wal_recovery_mode(store->options, recovery_mode);
    store->db = rocksdb_open_column_families(store->options, store->config->directory,
                                             (int)store->family_count, names, options,
                                             store->families, &error);
    check(error);
}

static void close_database(struct store *store)
{
    for (size_t i = 0; i < store->family_count; i++)
        rocksdb_column_family_handle_destroy(store->families[i]);
    rocksdb_close(store->db);
}

static void open_database(struct store *store)
{
    open_in_mode(store, rocksdb_point_in_time_recovery);
#if BENCH_ROCKSDB_MAJOR < 10
    /* Older versions recycle logs only in this other mode, in which 7.8 can loop for ever on
     * replaying one. The first open has dealt with any such log. */
    close_database(store);
    open_in_mode(store, rocksdb_skip_any_corrupted_records_recovery);
#endif
}

static void flush(struct store *store)
{
    char *error = NULL;
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    for (size_t i = 0; i < store->family_count && error == NULL; i++)
        rocksdb_flush_cf(store->db, options, store->families[i], &error);
    rocksdb_flushoptions_destroy(options);
    check(error);
}

/* A sync is cheaper on a recycled log, but a new database has none, and a short run would never
 * get one. This fills a log with padding and retires it, twice, so that the first is in use. */
static void prime_logs(struct store *store)
{
    char *padding = allocate(1, MIB);
    rocksdb_writebatch_t *batch = rocksdb_writebatch_create();
    rocksdb_writebatch_put_log_data(batch, padding, MIB);
    /* An empty memtable is not flushed. No row has this key. */
    rocksdb_writebatch_delete(batch, padding, SHAPE_MAX_KEY_BYTES);
    for (int log = 0; log < 2; log++) {
        for (int i = 0; i < PRIMED_LOG_MIB; i++) {
            char *error = NULL;
            rocksdb_write(store->db, store->write_options, batch, &error);
            check(error);
        }
        flush(store);
    }
    rocksdb_writebatch_destroy(batch);
    free(padding);
    rocksdb_compact_range(store->db, "", 0, "\1", 1);
}

static void *open_store(const struct store_config *config, bool raw)
{
    struct store *store = allocate(1, sizeof *store);
    store->config = config;
    store->raw = raw;
    store->cache = raw ? NULL : make_cache(config->memory_bytes);
    store->options = make_options(store);
    store->index_options = make_index_options(store);
    store->family_count = 1 + config->data->shape->index_count;
    for (size_t i = 0; i < ROW_LOCKS; i++)
        pthread_mutex_init(&store->row_locks[i], NULL);
    store->write_options = rocksdb_writeoptions_create();
    rocksdb_writeoptions_set_sync(store->write_options, config->durable);
    open_database(store);
    if (config->durable)
        prime_logs(store);
    return store;
}

static void *open_compressed(const struct store_config *config)
{
    return open_store(config, false);
}

static void *open_raw(const struct store_config *config)
{
    return open_store(config, true);
}

static void close_store(void *handle)
{
    struct store *store = handle;
    close_database(store);
    for (size_t i = 0; i < ROW_LOCKS; i++)
        pthread_mutex_destroy(&store->row_locks[i]);
    rocksdb_writeoptions_destroy(store->write_options);
    rocksdb_options_destroy(store->index_options);
    rocksdb_options_destroy(store->options);
    if (store->cache != NULL)
        rocksdb_cache_destroy(store->cache);
    free(store);
}

static bool has(const struct store *store, const char *property)
{
    uint64_t count = 0;
    for (size_t i = 0; i < store->family_count && count == 0; i++) {
        if (rocksdb_property_int_cf(store->db, store->families[i], property, &count) != 0)
            fail("rocksdb: no property %s", property);
    }
    return count > 0;
}

static void settle(void *handle)
{
    struct store *store = handle;
    while (has(store, "rocksdb.num-immutable-mem-table") ||
           has(store, "rocksdb.num-running-flushes") || has(store, "rocksdb.compaction-pending") ||
           has(store, "rocksdb.num-running-compactions")) {
        if (has(store, "rocksdb.background-errors"))
            fail("rocksdb: a flush or compaction failed");
        sleep_ns(SETTLE_POLL_NS);
    }
}

static void remove_logs(const char *path)
{
    DIR *directory = opendir(path);
    if (directory == NULL)
        fail("rocksdb: reading %s: %s", path, strerror(errno));
    const struct dirent *entry;
    while ((entry = readdir(directory)) != NULL) {
        const char *suffix = strrchr(entry->d_name, '.');
        if (suffix != NULL && strcmp(suffix, ".log") == 0)
            unlinkat(dirfd(directory), entry->d_name, 0);
    }
    closedir(directory);
}

static void compact(void *handle)
{
    struct store *store = handle;
    flush(store);
    rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
    rocksdb_compactoptions_set_bottommost_level_compaction(options, COMPACT_BOTTOMMOST_ONCE);
    for (size_t i = 0; i < store->family_count; i++)
        rocksdb_compact_range_cf_opt(store->db, store->families[i], options, NULL, 0, NULL, 0);
    rocksdb_compactoptions_destroy(options);
    settle(store);

    /* All is flushed, so the logs are kept only for recycling, and should not count as data. */
    close_database(store);
    remove_logs(store->config->directory);
    open_database(store);
}

static rocksdb_readoptions_t *make_read_options(const struct store *store)
{
    rocksdb_readoptions_t *options = rocksdb_readoptions_create();
    rocksdb_readoptions_set_verify_checksums(options, !store->raw);
    return options;
}

static void *connect_session(void *handle)
{
    struct store *store = handle;
    struct session *session = allocate(1, sizeof *session);
    session->store = store;
    session->shape = store->config->data->shape;
    session->value = allocate(1, store->config->data->row_bytes);
    session->batch = rocksdb_writebatch_create();
    session->get_options = make_read_options(store);

    session->partition_options = make_read_options(store);
    rocksdb_readoptions_set_prefix_same_as_start(session->partition_options, 1);
    memset(session->bound, 0xff, sizeof session->bound);
    rocksdb_readoptions_set_iterate_upper_bound(session->partition_options, session->bound,
                                                sizeof session->bound);

    session->scan_options = make_read_options(store);
    rocksdb_readoptions_set_total_order_seek(session->scan_options, 1);
    rocksdb_readoptions_set_fill_cache(session->scan_options, 0);

    /* The setting is per thread, and its counters are on by default in older versions. */
    rocksdb_set_perf_level(rocksdb_disable);
    return session;
}

static void drop_iterators(struct session *session)
{
    if (session->iterator != NULL)
        rocksdb_iter_destroy(session->iterator);
    session->iterator = NULL;
    for (size_t i = 0; i < session->shape->index_count; i++) {
        if (session->index_iterators[i] != NULL)
            rocksdb_iter_destroy(session->index_iterators[i]);
        session->index_iterators[i] = NULL;
    }
}

static void disconnect_session(void *handle)
{
    struct session *session = handle;
    drop_iterators(session);
    rocksdb_readoptions_destroy(session->scan_options);
    rocksdb_readoptions_destroy(session->partition_options);
    rocksdb_readoptions_destroy(session->get_options);
    rocksdb_writebatch_destroy(session->batch);
    free(session->value);
    free(session);
}

static void put_entry(struct session *session, size_t index, const widecol_value *row,
                      const char *id)
{
    uint32_t number = htobe32((uint32_t)row[session->shape->indexed[index]].integer);
    char entry[ENTRY_BYTES];
    memcpy(entry, &number, sizeof number);
    memcpy(entry + sizeof number, id, ID_BYTES);
    rocksdb_writebatch_put_cf(session->batch, session->store->families[1 + index], entry,
                              sizeof entry, "", 0);
}

/* A counter's row is merged, which adds it without a read. */
static void write_rows(void *handle, const widecol_value *rows, size_t count)
{
    struct session *session = handle;
    const struct shape *shape = session->shape;
    drop_iterators(session);
    rocksdb_writebatch_clear(session->batch);
    for (; count > 0; count--, rows += shape->column_count) {
        char key[SHAPE_MAX_KEY_BYTES];
        size_t key_bytes = shape->encode_key(rows, key);
        size_t value_bytes = shape->encode_value(rows, session->value);
        if (shape->has_counter)
            rocksdb_writebatch_merge(session->batch, key, key_bytes, session->value, value_bytes);
        else
            rocksdb_writebatch_put(session->batch, key, key_bytes, session->value, value_bytes);
        for (size_t i = 0; i < shape->index_count; i++)
            put_entry(session, i, rows, key);
    }
    char *error = NULL;
    rocksdb_write(session->store->db, session->store->write_options, session->batch, &error);
    check(error);
}

static bool holds(struct session *session, const widecol_value *key, int64_t expected)
{
    char encoded[SHAPE_MAX_KEY_BYTES];
    size_t key_bytes = session->shape->encode_key(key, encoded);
    char *error = NULL;
    rocksdb_pinnableslice_t *slice =
        rocksdb_get_pinned(session->store->db, session->get_options, encoded, key_bytes, &error);
    check(error);
    if (slice == NULL)
        return false;
    size_t value_bytes;
    const char *value = rocksdb_pinnableslice_value(slice, &value_bytes);
    widecol_value row[SHAPE_MAX_COLUMNS];
    session->shape->decode(encoded, value, value_bytes, row);
    rocksdb_pinnableslice_destroy(slice);
    return row[session->shape->key_count].integer == expected;
}

static bool swap(void *handle, const widecol_value *row, int64_t expected)
{
    struct session *session = handle;
    pthread_mutex_t *lock = &session->store->row_locks[(uint64_t)row[0].integer % ROW_LOCKS];
    pthread_mutex_lock(lock);
    bool applies = holds(session, row, expected);
    if (applies)
        write_rows(session, row, 1);
    pthread_mutex_unlock(lock);
    return applies;
}

static void get(void *handle, const widecol_value *key, struct tally *tally)
{
    struct session *session = handle;
    char encoded[SHAPE_MAX_KEY_BYTES];
    size_t key_bytes = session->shape->encode_key(key, encoded);
    char *error = NULL;
    rocksdb_pinnableslice_t *slice =
        rocksdb_get_pinned(session->store->db, session->get_options, encoded, key_bytes, &error);
    check(error);
    if (slice == NULL)
        return;
    size_t value_bytes;
    const char *value = rocksdb_pinnableslice_value(slice, &value_bytes);
    tally_encoded(tally, session->shape, encoded, value, value_bytes);
    rocksdb_pinnableslice_destroy(slice);
}

static void read_on(rocksdb_iterator_t *iterator, const struct shape *shape, size_t limit,
                    struct tally *tally)
{
    for (; rocksdb_iter_valid(iterator); rocksdb_iter_next(iterator)) {
        size_t key_bytes;
        size_t value_bytes;
        const char *key = rocksdb_iter_key(iterator, &key_bytes);
        const char *value = rocksdb_iter_value(iterator, &value_bytes);
        tally_encoded(tally, shape, key, value, value_bytes);
        if (--limit == 0)
            return;
    }
    char *error = NULL;
    rocksdb_iter_get_error(iterator, &error);
    check(error);
}

static void newest(void *handle, const widecol_value *key, size_t limit, struct tally *tally)
{
    struct session *session = handle;
    session->shape->encode_prefix(key, session->bound);
    if (session->iterator == NULL)
        session->iterator = rocksdb_create_iterator(session->store->db, session->partition_options);
    rocksdb_iter_seek(session->iterator, session->bound, session->shape->prefix_bytes);
    read_on(session->iterator, session->shape, limit, tally);
}

static void partition(void *handle, const widecol_value *key, struct tally *tally)
{
    newest(handle, key, SIZE_MAX, tally);
}

static void scan(void *handle, struct tally *tally)
{
    struct session *session = handle;
    rocksdb_iterator_t *iterator =
        rocksdb_create_iterator(session->store->db, session->scan_options);
    rocksdb_iter_seek_to_first(iterator);
    read_on(iterator, session->shape, SIZE_MAX, tally);
    rocksdb_iter_destroy(iterator);
}

/* The rows that index entries have named so far. */
struct wanted {
    size_t count;
    char ids[FETCH_ROWS][ID_BYTES];
    const char *keys[FETCH_ROWS];
    size_t sizes[FETCH_ROWS];
};

static void fetch(struct session *session, struct wanted *wanted, struct tally *tally)
{
    const size_t count = wanted->count;
    rocksdb_pinnableslice_t *slices[FETCH_ROWS];
    char *errors[FETCH_ROWS];
    rocksdb_batched_multi_get_cf(session->store->db, session->get_options,
                                 session->store->families[0], count, wanted->keys, wanted->sizes,
                                 slices, errors, false);
    wanted->count = 0;
    for (size_t i = 0; i < count; i++) {
        check(errors[i]);
        if (slices[i] == NULL)
            fail("rocksdb: an index entry has no row");
        size_t value_bytes;
        const char *value = rocksdb_pinnableslice_value(slices[i], &value_bytes);
        tally_encoded(tally, session->shape, wanted->keys[i], value, value_bytes);
        rocksdb_pinnableslice_destroy(slices[i]);
    }
}

static void lookup(void *handle, size_t index, uint32_t low, uint32_t high, struct tally *tally)
{
    struct session *session = handle;
    if (session->index_iterators[index] == NULL)
        session->index_iterators[index] = rocksdb_create_iterator_cf(
            session->store->db, session->get_options, session->store->families[1 + index]);
    rocksdb_iterator_t *iterator = session->index_iterators[index];

    struct wanted wanted;
    wanted.count = 0;
    uint32_t number = htobe32(low);
    rocksdb_iter_seek(iterator, (const char *)&number, sizeof number);
    for (; rocksdb_iter_valid(iterator); rocksdb_iter_next(iterator)) {
        size_t entry_bytes;
        const char *entry = rocksdb_iter_key(iterator, &entry_bytes);
        memcpy(&number, entry, sizeof number);
        if (be32toh(number) > high)
            break;
        const size_t i = wanted.count++;
        wanted.keys[i] = memcpy(wanted.ids[i], entry + sizeof number, ID_BYTES);
        wanted.sizes[i] = ID_BYTES;
        if (wanted.count == FETCH_ROWS)
            fetch(session, &wanted, tally);
    }
    char *error = NULL;
    rocksdb_iter_get_error(iterator, &error);
    check(error);
    if (wanted.count > 0)
        fetch(session, &wanted, tally);
}

#define TEXT(tokens) #tokens
#define EXPANDED_TEXT(tokens) TEXT(tokens)

/* The C API cannot tell its version, so the build reads it from the C++ header. */
static const char *version(void)
{
    return EXPANDED_TEXT(BENCH_ROCKSDB_VERSION);
}

#define SHARED_FUNCTIONS                                                                           \
    .version = version, .close = close_store, .settle = settle, .compact = compact,                \
    .connect = connect_session, .disconnect = disconnect_session, .write = write_rows,             \
    .add = write_rows, .swap = swap, .get = get, .newest = newest, .partition = partition,         \
    .scan = scan, .lookup = lookup

const struct engine engine_rocksdb = {.name = "rocksdb", .open = open_compressed, SHARED_FUNCTIONS};
const struct engine engine_rocksdb_raw = {
    .name = "rocksdb-raw", .open = open_raw, SHARED_FUNCTIONS};
