/* connection.c - options, opening and closing, errors and maintenance. */
#include <stdlib.h>

#include "api/handles.h"
#include "db/compaction.h"
#include "db/flush.h"
#include "db/workers.h"

#define DEFAULT_CONFIG ((struct config){.memory_bytes = 256 * MIB, .create = true})

const char *widecol_version(void)
{
    return WIDECOL_VERSION;
}

const char *widecol_status_name(int status)
{
    static const char *const names[] = {
        "WIDECOL_OK",      "WIDECOL_DONE",      "WIDECOL_INVALID",     "WIDECOL_NOT_FOUND",
        "WIDECOL_EXISTS",  "WIDECOL_TOO_BIG",   "WIDECOL_NOMEM",       "WIDECOL_IO",
        "WIDECOL_FULL",    "WIDECOL_CORRUPT",   "WIDECOL_UNSUPPORTED", "WIDECOL_LOCKED",
        "WIDECOL_PENDING", "WIDECOL_CANCELLED", "WIDECOL_EVICTED",     "WIDECOL_CONFLICT"};
    return status >= 0 && (size_t)status < COUNT_OF(names) ? names[status] : "unknown status";
}

int widecol_options_new(widecol_options **options)
{
    if (options == NULL)
        return WIDECOL_INVALID;
    *options = calloc(1, sizeof **options);
    if (*options == NULL)
        return WIDECOL_NOMEM;
    (*options)->config = DEFAULT_CONFIG;
    return WIDECOL_OK;
}

void widecol_options_free(widecol_options *options)
{
    free(options);
}

static int check_range(widecol_options *options, const char *what, int64_t value, int64_t least,
                       int64_t most)
{
    if (value >= least && value <= most)
        return WIDECOL_OK;
    return error_set(&options->failure, WIDECOL_INVALID,
                     "the option for %s is %lld, but must be from %lld to %lld", what,
                     (long long)value, (long long)least, (long long)most);
}

int widecol_options_set(widecol_options *options, int option, int64_t value)
{
    if (options == NULL)
        return WIDECOL_INVALID;
    switch (option) {
    case WIDECOL_OPTION_MEMORY_BYTES:
        options->config.memory_bytes = (size_t)value;
        return check_range(options, "the memory budget", value, 8 * MIB, INT64_C(1) << 46);
    case WIDECOL_OPTION_SYNC_INTERVAL_MS:
        options->config.sync_interval_ms = value;
        return check_range(options, "the sync interval", value, 0, INT32_MAX);
    case WIDECOL_OPTION_CREATE:
        options->config.create = value != 0;
        return check_range(options, "creating", value, 0, 1);
    default:
        return error_set(&options->failure, WIDECOL_INVALID, "there is no option %d", option);
    }
}

void widecol_options_set_clock(widecol_options *options, widecol_clock_fn clock, void *context)
{
    if (options == NULL)
        return;
    options->config.clock = clock;
    options->config.clock_context = context;
}

void widecol_options_set_logger(widecol_options *options, widecol_log_fn logger, void *context)
{
    if (options == NULL)
        return;
    options->config.logger = logger;
    options->config.logger_context = context;
}

void widecol_options_set_commit_callback(widecol_options *options, widecol_commit_fn callback,
                                         void *context)
{
    if (options == NULL)
        return;
    options->config.commit_callback = callback;
    options->config.commit_context = context;
}

static void attach(widecol_db *db, struct database *database)
{
    db->database = database;
    cursor_init(&db->getter, database, &db->interrupts);
}

int widecol_open(const char *path, const widecol_options *options, widecol_db **db)
{
    if (db == NULL)
        return WIDECOL_INVALID;
    *db = calloc(1, sizeof **db);
    if (*db == NULL)
        return WIDECOL_NOMEM;
    struct error *err = &(*db)->error;
    if (path == NULL)
        return error_set(err, WIDECOL_INVALID, "the path is NULL");
    if (options != NULL && options->failure.status != WIDECOL_OK)
        return error_copy(err, &options->failure);

    const struct config config = options == NULL ? DEFAULT_CONFIG : options->config;
    struct env *env;
    int rc = strcmp(path, ":memory:") == 0 ? env_open_memory(&env, err)
                                           : env_open_directory(path, config.create, &env, err);
    struct database *database;
    if (rc == WIDECOL_OK)
        rc = database_open(env, &config, &database, err);
    if (rc != WIDECOL_OK)
        return rc;
    attach(*db, database);
    err->message[0] = '\0';
    return WIDECOL_OK;
}

int widecol_connect(widecol_db *db, widecol_db **connection)
{
    CLEAR_OUTPUT(connection);
    if (db == NULL || db->database == NULL || db_is_inherited(db) || connection == NULL)
        return WIDECOL_INVALID;
    *connection = calloc(1, sizeof **connection);
    if (*connection == NULL)
        return WIDECOL_NOMEM;
    refs_add(&db->database->connections);
    attach(*connection, db->database);
    return WIDECOL_OK;
}

void *child_new(widecol_db *db, size_t size, void (*destroy)(struct child *child))
{
    struct child *child = calloc(1, size);
    if (child == NULL)
        return NULL;
    *child = (struct child){db, db->children, &db->children, destroy};
    if (child->next != NULL)
        child->next->link = &child->next;
    db->children = child;
    return child;
}

void child_free(void *handle)
{
    struct child *child = handle;
    if (child == NULL || db_is_inherited(child->db))
        return;
    *child->link = child->next;
    if (child->next != NULL)
        child->next->link = child->link;
    child->destroy(child);
    free(child);
}

int widecol_close(widecol_db *db)
{
    int rc = WIDECOL_OK;
    if (db != NULL && db->database != NULL) {
        if (db_is_inherited(db))
            return db_check(db);
        for (struct child *child = db->children, *next; child != NULL; child = next) {
            next = child->next;
            child_free(child);
        }
        cursor_destroy(&db->getter);
        page_free(&db->got[0]);
        page_free(&db->got[1]);
        batch_free(&db->batch);
        arena_free(&db->listed);
        if (refs_drop(&db->database->connections))
            rc = database_close(db->database, &db->error);
    }
    free(db);
    return rc;
}

const char *widecol_errmsg(const widecol_db *db)
{
    return db == NULL ? "out of memory, or the connection is NULL" : db->error.message;
}

void widecol_interrupt(widecol_db *db)
{
    if (db != NULL)
        atomic_fetch_add(&db->interrupts, 1);
}

int widecol_flush(widecol_db *db)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : flush_all(db->database, &db->error);
}

int widecol_compact(widecol_db *db)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : compact_all(db->database, &db->error);
}

int widecol_settle(widecol_db *db)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : workers_settle(db->database, &db->error);
}
