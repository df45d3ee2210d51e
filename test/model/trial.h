/* trial.h - one seeded run of the model test: the library and the reference side by side. */
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H

#include <stdio.h>

#include "gen.h"

enum { TRIAL_MAX_TABLES = 3, TRIAL_MAX_SNAPSHOTS = 2, TRIAL_MAX_VIEWS = 2, TRIAL_MAX_VERSIONS = 4 };

struct trial_handles {
    widecol_table *table;
    widecol_query *query; /* Reused, to show that a reset leaves nothing behind. */
};

struct trial_view {
    unsigned id; /* 0 while the slot is free. */
    struct ref_view ref;
    struct gen_table gen;
    struct trial_handles handles;
};

/* A version that the library gave, and what the row was then. */
struct trial_version {
    widecol_value key[REF_MAX_COLUMNS];
    size_t key_count; /* 0 while the slot is free. */
    int64_t version;
    struct ref_fingerprint fingerprint;
};

struct trial_table {
    struct gen_table gen;
    struct trial_handles handles;
    struct trial_view views[TRIAL_MAX_VIEWS];
    struct trial_version versions[TRIAL_MAX_VERSIONS];
    struct ref_column dropped; /* The latest, until its name is used again. */
};

struct trial_snapshot {
    widecol_snapshot *handle; /* NULL while the slot is free. */
    int64_t now_us;
    unsigned last_id;
    bool may_be_evicted;
    bool dropped[TRIAL_MAX_TABLES];
    struct ref_table tables[TRIAL_MAX_TABLES];
};

struct trial {
    uint64_t seed;
    size_t step;
    bool tracing;
    struct dice dice;
    struct ref_clock clock;
    unsigned last_id; /* Of indexes, views and added columns. */
    struct gen_types types;
    size_t table_count;
    struct trial_table tables[TRIAL_MAX_TABLES];
    struct trial_snapshot snapshots[TRIAL_MAX_SNAPSHOTS];
};

/* A table or view to read, and what the reference has in it. */
struct trial_subject {
    const struct ref_table *ref;
    const struct trial_handles *handles;
    const struct trial_snapshot *snapshot; /* NULL for the present. */
    const struct ref_view *view;           /* NULL for a table. */
};

/* trial_state.c: handles, snapshots and reopening. */
struct trial_table *trial_any_table(struct trial *trial);
void trial_open(struct trial *trial, const char *name, struct trial_handles *handles);
void trial_close(struct trial_handles *handles);
void trial_renew_handles(struct trial *trial, struct trial_table *table);
void trial_snapshot(struct trial *trial);
void trial_close_snapshots(struct trial *trial);
void trial_reopen(struct trial *trial);

/* trial_schema.c, trial_view.c, trial_write.c, trial_condition.c: each changes both sides alike. */
void trial_create_types(struct trial *trial);
void trial_create_table(struct trial *trial, struct trial_table *table);
void trial_recreate(struct trial *trial);
void trial_truncate(struct trial *trial);
void trial_index(struct trial *trial);
void trial_alter(struct trial *trial);
void trial_add_field(struct trial *trial);
void trial_toggle_view(struct trial *trial, struct trial_table *table);
void trial_drop_views(struct trial *trial, struct trial_table *table);
void trial_write(struct trial *trial);
void trial_batch(struct trial *trial);
void trial_load(struct trial *trial, struct trial_table *table);
void trial_conditional_batch(struct trial *trial);

/* Adds a write to the open batch, and to the reference if that is to commit. Returns its size. */
size_t trial_add_write(struct trial *trial, struct trial_table *table,
                       const struct ref_write *write, bool will_commit);
void trial_begin(struct trial *trial);
void trial_commit(struct trial *trial);

/* trial_compare.c, trial_view.c, trial_condition.c: each fails the test if the sides differ.
 * `snapshot` may be NULL. */
void trial_compare(struct trial *trial, const struct trial_subject *subject,
                   const struct ref_query *query);
void trial_compare_get(struct trial *trial, const struct trial_subject *subject,
                       const struct gen_table *keys);
void trial_compare_query(struct trial *trial, struct trial_table *table,
                         const struct trial_snapshot *snapshot);
void trial_compare_all(struct trial *trial, struct trial_table *table,
                       const struct trial_snapshot *snapshot);
void trial_compare_views(struct trial *trial, struct trial_table *table,
                         const struct trial_snapshot *snapshot, size_t query_count);
void trial_compare_version(struct trial *trial);
bool trial_same_value(const struct ref_schema *schema, const struct ref_selector *selector,
                      const widecol_value *expected, const widecol_value *actual);

/* The run repeats any failure of the calls that this makes. */
void trial_build_query(widecol_query *built, const struct ref_schema *schema,
                       const struct ref_query *query);

/* trial_coverage.c: which features have had an effect, over all the processes of a run. */
void trial_coverage_start(void);
void trial_cover(const char *feature, bool happened);
void trial_cover_write(const struct ref_schema *schema, const struct ref_write *write);
void trial_cover_query(const struct trial_subject *subject, const struct ref_query *query,
                       const struct ref_result *result);
void trial_coverage_check(void);

/* trial_report.c: prints to standard error, much in the notation of support/script.h. */
void trial_trace(const struct trial *trial, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void trial_trace_schema(const struct trial *trial, const struct ref_schema *schema);
void trial_trace_write(const struct trial *trial, const struct ref_schema *schema,
                       const struct ref_write *write);
void trial_print_view(const struct ref_schema *base, const struct ref_view *view);
void trial_print_condition(const struct ref_schema *schema, const struct ref_condition *condition);
void trial_print_schema(const struct ref_schema *schema);
void trial_print_query(const struct ref_schema *schema, const struct ref_query *query);
void trial_print_row(const char *label, const widecol_value *row, size_t width);
_Noreturn void trial_fail(const struct trial *trial, const char *what);

#define TRIAL_OK(trial, call) trial_check(trial, #call, call)
void trial_check(const struct trial *trial, const char *call, int status);
void trial_expect(const struct trial *trial, const char *call, int status, int expected);

#endif
