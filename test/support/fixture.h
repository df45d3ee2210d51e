/* fixture.h - a database in a temporary directory, on a clock that only the test moves.
 * Each test starts with `fx.db` open and holding the empty keyspace "ks". */
#ifndef TEST_FIXTURE_H
#define TEST_FIXTURE_H

#include <check.h>
#include <stdbool.h>

#include "widecol.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SECOND_US INT64_C(1000000)
#define DAY_S INT64_C(86400)
#define START_US (INT64_C(1700000000) * SECOND_US)
#define SMALL_BUDGET_BYTES (INT64_C(8) << 20)

/* What the next open uses. All zero means a directory and the library's defaults. */
struct fixture_config {
    bool in_memory;
    int64_t memory_bytes;
    int64_t sync_interval_ms;
    widecol_commit_fn on_commit;
    void *on_commit_context;
};

struct fixture {
    char dir[512];
    struct fixture_config config;
    widecol_db *db;
    int stage;
};

extern struct fixture fx;

/* Adds a case whose tests run in the fixture. Its files are removed even if a test fails. */
TCase *fixture_case(Suite *suite, const char *name);

/* Replaces the database with an empty one, and sets the clock to START_US. */
void fixture_restart(struct fixture_config config);

/* Sets `fx.db` even on failure, as widecol_open() does. */
int fixture_try_open(void);
void fixture_open(void);
void fixture_close(void);
void fixture_reopen(void);

/* Opens a table of "ks". The handle lasts until the connection closes. */
widecol_table *fixture_table(const char *name);
widecol_table *fixture_table_on(widecol_db *db, const char *name);
widecol_db *fixture_connect(void);

void fixture_set_clock(int64_t now_us);
void fixture_advance(int64_t seconds);

/* `while (fixture_next_stage())` runs its body on the data as it is, then after a flush, a
 * compaction and a reopen. The reopen ends all handles. */
bool fixture_next_stage(void);
const char *fixture_stage_name(void);

/* These cost no system call when they pass, so they suit hot loops and other threads. */
#define OK(call) OK_ON(fx.db, call)
#define OK_ON(db, call) fixture_check(__FILE__, __LINE__, #call, db, call, WIDECOL_OK, NULL)
#define RETURNS(status, call) fixture_check(__FILE__, __LINE__, #call, fx.db, call, status, NULL)
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : fixture_fail(__FILE__, __LINE__, "%s", #condition))

/* Also wants a message, and one that contains `cause`. */
#define FAILS(status, cause, call)                                                                 \
    fixture_check(__FILE__, __LINE__, #call, fx.db, call, status, cause)

_Noreturn void fixture_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void fixture_check(const char *file, int line, const char *what, const widecol_db *db, int status,
                   int expected, const char *cause);

#endif
