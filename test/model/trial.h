/* trial.h - one seeded run of the model test: the library and the reference side by side. */
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H

#include <stdio.h>

#include "gen.h"

enum { TRIAL_MAX_TABLES = 3, TRIAL_MAX_SNAPSHOTS = 2 };

struct trial_table {
    struct gen_table gen;
    widecol_table *handle;
    widecol_query *query; /* Reused, to show that a reset leaves nothing behind. */
};

struct trial_snapshot {
    widecol_snapshot *handle; /* NULL while the slot is free. */
    int64_t now_us;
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
    unsigned last_index_id;
    size_t table_count;
    struct trial_table tables[TRIAL_MAX_TABLES];
    struct trial_snapshot snapshots[TRIAL_MAX_SNAPSHOTS];
};

/* trial_write.c: each changes both sides alike. */
void trial_write(struct trial *trial);
void trial_batch(struct trial *trial);
void trial_load(struct trial *trial, struct trial_table *table);

/* trial_compare.c: each fails the test if the sides differ. `snapshot` may be NULL. */
void trial_compare_get(struct trial *trial, struct trial_table *table);
void trial_compare_query(struct trial *trial, struct trial_table *table,
                         struct trial_snapshot *snapshot);
void trial_compare_all(struct trial *trial, struct trial_table *table,
                       struct trial_snapshot *snapshot);

/* trial_report.c: prints to standard error, in the notation of support/script.h. */
void trial_trace(const struct trial *trial, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void trial_trace_schema(const struct trial *trial, const struct ref_schema *schema);
void trial_trace_write(const struct trial *trial, const struct ref_schema *schema,
                       const struct ref_write *write);
void trial_print_schema(const struct ref_schema *schema);
void trial_print_query(const struct ref_schema *schema, const struct ref_query *query);
void trial_print_row(const char *label, const widecol_value *row, size_t width);
_Noreturn void trial_fail(const struct trial *trial, const char *what);

#define TRIAL_OK(trial, call) trial_check(trial, #call, call)
void trial_check(const struct trial *trial, const char *call, int status);

#endif
