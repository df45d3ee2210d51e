#include "support/fixture.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/disk.h"

enum { STAGE_NONE, STAGE_WRITTEN, STAGE_FLUSHED, STAGE_COMPACTED, STAGE_REOPENED };

struct fixture fx;

static char root[400];
static _Atomic int64_t clock_us;

void fixture_fail(const char *file, int line, const char *format, ...)
{
    char message[3000]; /* Check refuses messages of 4 KiB. */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ck_abort_msg("%s:%d: %s", file, line, message);
    abort();
}

void fixture_check(const char *file, int line, const char *what, const widecol_db *db, int status,
                   int expected, const char *cause)
{
    if (status != expected)
        fixture_fail(file, line, "%s gave %s (%s), expected %s", what, widecol_status_name(status),
                     widecol_errmsg(db), widecol_status_name(expected));
    if (cause == NULL)
        return;
    const char *message = widecol_errmsg(db);
    if (message[0] == '\0' || strstr(message, cause) == NULL)
        fixture_fail(file, line, "%s: the message \"%s\" does not name \"%s\"", what, message,
                     cause);
}

static int64_t read_clock(void *context)
{
    (void)context;
    return atomic_load(&clock_us);
}

void fixture_set_clock(int64_t now_us)
{
    atomic_store(&clock_us, now_us);
}

void fixture_advance(int64_t seconds)
{
    atomic_fetch_add(&clock_us, seconds * SECOND_US);
}

int fixture_try_open(void)
{
    const struct fixture_config *config = &fx.config;
    widecol_options *options;
    OK(widecol_options_new(&options));
    widecol_options_set_clock(options, read_clock, NULL);
    if (config->memory_bytes != 0)
        OK(widecol_options_set(options, WIDECOL_OPTION_MEMORY_BYTES, config->memory_bytes));
    if (config->sync_interval_ms != 0)
        OK(widecol_options_set(options, WIDECOL_OPTION_SYNC_INTERVAL_MS, config->sync_interval_ms));
    if (config->on_commit != NULL)
        widecol_options_set_commit_callback(options, config->on_commit, config->on_commit_context);
    int status = widecol_open(config->in_memory ? ":memory:" : fx.dir, options, &fx.db);
    widecol_options_free(options);
    return status;
}

void fixture_open(void)
{
    int status = fixture_try_open();
    OK(status);
}

void fixture_close(void)
{
    widecol_db *db = fx.db;
    fx.db = NULL;
    OK(widecol_close(db));
}

void fixture_reopen(void)
{
    fixture_close();
    fixture_open();
}

void fixture_restart(struct fixture_config config)
{
    fixture_close();
    disk_remove(fx.dir);
    fx.config = config;
    fx.stage = STAGE_NONE;
    fixture_set_clock(START_US);
    fixture_open();
    OK(widecol_keyspace_create(fx.db, "ks"));
}

widecol_table *fixture_table_on(widecol_db *db, const char *name)
{
    widecol_table *table;
    OK_ON(db, widecol_table_open(db, "ks", name, &table));
    return table;
}

widecol_table *fixture_table(const char *name)
{
    return fixture_table_on(fx.db, name);
}

widecol_db *fixture_connect(void)
{
    widecol_db *connection;
    OK(widecol_connect(fx.db, &connection));
    return connection;
}

bool fixture_next_stage(void)
{
    switch (++fx.stage) {
    case STAGE_WRITTEN:
        return true;
    case STAGE_FLUSHED:
        OK(widecol_flush(fx.db));
        return true;
    case STAGE_COMPACTED:
        OK(widecol_compact(fx.db));
        return true;
    case STAGE_REOPENED:
        if (!fx.config.in_memory)
            fixture_reopen();
        return true;
    default:
        fx.stage = STAGE_NONE;
        return false;
    }
}

const char *fixture_stage_name(void)
{
    static const char *const names[] = {"", " as written", " after a flush", " after a compaction",
                                        " after a reopen"};
    return names[fx.stage];
}

static void make_root(void)
{
    const char *parent = getenv("TMPDIR");
    (void)snprintf(root, sizeof root, "%s/widecol-test-XXXXXX", parent != NULL ? parent : "/tmp");
    REQUIRE(mkdtemp(root) != NULL);
}

static void remove_root(void)
{
    disk_remove(root);
}

static void set_up(void)
{
    fx = (struct fixture){0};
    (void)snprintf(fx.dir, sizeof fx.dir, "%s/db", root);
    fixture_restart(fx.config);
}

TCase *fixture_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_unchecked_fixture(tests, make_root, remove_root);
    tcase_add_checked_fixture(tests, set_up, fixture_close);
    suite_add_tcase(suite, tests);
    return tests;
}
