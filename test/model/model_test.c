/* model_test.c - random operations must read back as they do from a simple reference model.
 * WIDECOL_SEED is the first seed, WIDECOL_RUNS the number of seeds, and WIDECOL_TRACE=1 prints each
 * operation. To cover a new feature, teach it to ref_*.c and gen_*.c, or add a step below, and
 * list it in trial_coverage.c. */
#include <inttypes.h>
#include <stdlib.h>

#include "suites.h"
#include "support/fixture.h"
#include "trial.h"

enum { DEFAULT_RUNS = 40, STEP_COUNT = 400 };

/* Well short of the number of writes that one microsecond can tell apart. */
enum { MAX_WRITES_AT_ONE_TIME = 40000 };

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text != NULL && text[0] != '\0' ? strtoull(text, NULL, 10) : otherwise;
}

/* The database's time is the latest that it has seen, so it is shown each move. */
static void set_clock(struct trial *trial, int64_t host_us)
{
    trial_trace(trial, "clock %" PRId64, host_us);
    fixture_set_clock(host_us);
    widecol_snapshot *glance;
    TRIAL_OK(trial, widecol_snapshot_open(fx.db, &glance));
    widecol_snapshot_close(glance);
    if (host_us > trial->clock.now_us)
        trial->clock = (struct ref_clock){host_us, 0};
}

static void step_clock(struct trial *trial)
{
    static const int64_t spans_us[] = {1,         1000,          SECOND_US,
                                       SECOND_US, 3 * SECOND_US, 40 * SECOND_US};
    int64_t now_us = trial->clock.now_us;
    int64_t span_us = spans_us[dice_below(&trial->dice, COUNT_OF(spans_us))];
    if (dice_percent(&trial->dice, 4))
        span_us = 20 * DAY_S * SECOND_US;
    int64_t host_us = now_us + dice_between(&trial->dice, 1, span_us);
    size_t roll = dice_below(&trial->dice, 10);
    if (roll < 2)
        host_us = now_us - span_us;
    else if (roll < 4) /* The first or the last microsecond of a second. */
        host_us = ((host_us / SECOND_US + 1) * SECOND_US) - dice_between(&trial->dice, 0, 1);
    set_clock(trial, host_us);
}

static void compare_tables(struct trial *trial)
{
    for (size_t i = 0; i < trial->table_count; i++)
        trial_compare_all(trial, &trial->tables[i], NULL);
}

static void step_get(struct trial *trial)
{
    for (int i = 0; i < 4; i++) {
        struct trial_table *table = trial_any_table(trial);
        struct trial_subject subject = {.ref = &table->gen.ref, .handles = &table->handles};
        trial_compare_get(trial, &subject, &table->gen);
    }
}

static void step_query(struct trial *trial)
{
    struct trial_table *table = trial_any_table(trial);
    struct trial_snapshot *snapshot =
        &trial->snapshots[dice_below(&trial->dice, TRIAL_MAX_SNAPSHOTS)];
    trial_compare_query(trial, table, NULL);
    if (snapshot->handle != NULL && !snapshot->dropped[table - trial->tables])
        trial_compare_query(trial, table, snapshot);
}

static void step_load(struct trial *trial)
{
    trial_load(trial, trial_any_table(trial));
}

static void step_habits(struct trial *trial)
{
    struct trial_table *table = trial_any_table(trial);
    table->gen.habits = gen_habits(&trial->dice);
}

static void step_flush(struct trial *trial)
{
    trial_trace(trial, "flush");
    TRIAL_OK(trial, widecol_flush(fx.db));
}

static void step_compact(struct trial *trial)
{
    trial_trace(trial, "compact");
    TRIAL_OK(trial, widecol_compact(fx.db));
    compare_tables(trial);
}

static void step_reopen(struct trial *trial)
{
    if (fx.config.in_memory)
        return;
    trial_reopen(trial);
    compare_tables(trial);
}

static void step_view(struct trial *trial)
{
    trial_toggle_view(trial, trial_any_table(trial));
}

static void step_view_queries(struct trial *trial)
{
    trial_compare_views(trial, trial_any_table(trial), NULL, 5);
}

static const struct {
    void (*take)(struct trial *trial);
    size_t weight;
} steps[] = {
    {trial_write, 260},
    {trial_batch, 110},
    {trial_conditional_batch, 80},
    {trial_compare_version, 50},
    {step_load, 10},
    {step_habits, 8},
    {step_get, 80},
    {step_query, 350},
    {step_view_queries, 25},
    {step_clock, 80},
    {trial_snapshot, 16},
    {step_flush, 30},
    {step_compact, 6},
    {step_reopen, 6},
    {trial_index, 24},
    {step_view, 8},
    {trial_alter, 10},
    {trial_add_field, 3},
    {trial_truncate, 2},
    {trial_recreate, 2},
    {compare_tables, 8},
};

static void take_step(struct trial *trial)
{
    if (trial->clock.counter > MAX_WRITES_AT_ONE_TIME)
        set_clock(trial, trial->clock.now_us + 1);
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        total += steps[i].weight;
    size_t chosen = 0;
    for (size_t roll = dice_below(&trial->dice, total); roll >= steps[chosen].weight; chosen++)
        roll -= steps[chosen].weight;
    steps[chosen].take(trial);
}

static void start(struct trial *trial)
{
    struct fixture_config config = {0};
    config.in_memory = dice_percent(&trial->dice, 30);
    config.memory_bytes = dice_percent(&trial->dice, 50) ? SMALL_BUDGET_BYTES : 0;
    config.sync_interval_ms = dice_percent(&trial->dice, 70) ? 50 : 0;
    trial_trace(trial, "seed %" PRIu64 ", %s, %s budget, %s sync", trial->seed,
                config.in_memory ? "in memory" : "on disk",
                config.memory_bytes != 0 ? "small" : "default",
                config.sync_interval_ms != 0 ? "relaxed" : "durable");
    fixture_restart(config);
    set_clock(trial, START_US);
    trial->types.is_plain = trial->seed % 5 == 0;
    trial_create_types(trial);
    trial->table_count = 1 + dice_below(&trial->dice, TRIAL_MAX_TABLES);
    for (size_t i = 0; i < trial->table_count; i++)
        trial_create_table(trial, &trial->tables[i]);
}

/* The loop index is the seed, so that Check names it even after a crash or a timeout. */
START_TEST(random_operations_match_the_model)
{
    struct trial trial = {
        .seed = (uint64_t)_i, .dice = {(uint64_t)_i}, .tracing = setting("WIDECOL_TRACE", 0) != 0};
    start(&trial);
    for (trial.step = 1; trial.step <= STEP_COUNT; trial.step++)
        take_step(&trial);
    compare_tables(&trial);
    step_reopen(&trial);
    step_compact(&trial);
    trial_close_snapshots(&trial);
    ref_free_all();
}
END_TEST

START_TEST(the_default_seeds_exercise_every_feature)
{
    trial_coverage_check();
}
END_TEST

Suite *model_suite(void)
{
    const uint64_t seed_limit = 1000000000; /* Check counts in an int. */
    int first = (int)(setting("WIDECOL_SEED", 1) % seed_limit);
    int runs = (int)(setting("WIDECOL_RUNS", DEFAULT_RUNS) % seed_limit);
    Suite *suite = suite_create("model");
    TCase *tests = fixture_case(suite, "model");
    trial_coverage_start();
    tcase_add_loop_test(tests, random_operations_match_the_model, first, first + runs);
    if (first == 1 && runs >= DEFAULT_RUNS)
        tcase_add_test(tests, the_default_seeds_exercise_every_feature);
    return suite;
}
