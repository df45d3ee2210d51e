/* model_test.c - random operations must read back as they do from a simple reference model.
 * WIDECOL_SEED is the first seed, WIDECOL_RUNS the number of seeds, and WIDECOL_TRACE=1 prints each
 * operation. To cover a new feature, teach it to ref_*.c and gen_*.c, or add a step below. */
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

static struct trial_table *any_table(struct trial *trial)
{
    return &trial->tables[dice_below(&trial->dice, trial->table_count)];
}

static void open_handles(struct trial *trial, struct trial_table *table)
{
    TRIAL_OK(trial, widecol_table_open(fx.db, "ks", table->gen.ref.schema.name, &table->handle));
    TRIAL_OK(trial, widecol_query_new(table->handle, &table->query));
}

static void toggle_index(struct trial *trial, struct trial_table *table)
{
    struct ref_schema *schema = &table->gen.ref.schema;
    size_t regular_count = schema->column_count - schema->key_count;
    if (regular_count == 0)
        return;
    struct ref_column *column =
        &schema->columns[schema->key_count + dice_below(&trial->dice, regular_count)];
    char name[32];
    (void)snprintf(name, sizeof name, "%s_%s", schema->name, column->name);
    if (column->index_id != 0) {
        trial_trace(trial, "drop index %s", name);
        TRIAL_OK(trial, widecol_index_drop(fx.db, "ks", name));
        column->index_id = 0;
    } else if (column->type->family != REF_DURATION) {
        trial_trace(trial, "index %s %s %s", schema->name, name, column->name);
        TRIAL_OK(trial, widecol_index_create(fx.db, "ks", schema->name, name, column->name));
        column->index_id = ++trial->last_index_id;
    }
}

/* Only the first table can be large. */
static void create_table(struct trial *trial, struct trial_table *table)
{
    const char name[] = {'t', (char)('0' + (table - trial->tables)), '\0'};
    size_t shape = table == trial->tables ? trial->seed % 4 : dice_below(&trial->dice, 2);
    gen_table(&trial->dice, name, (enum gen_shape)shape, &table->gen);
    const struct ref_schema *schema = &table->gen.ref.schema;
    widecol_column columns[REF_MAX_COLUMNS];
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct ref_column *column = &schema->columns[i];
        columns[i] = (widecol_column){column->name, column->type->name, column->role};
    }
    const widecol_setting settings[] = {
        {"default_time_to_live", widecol_int(schema->default_ttl_s)},
        {"gc_grace_seconds", widecol_int(schema->gc_grace_s)}};
    trial_trace_schema(trial, schema);
    TRIAL_OK(trial, widecol_table_create(fx.db, "ks", name, columns, schema->column_count, settings,
                                         COUNT_OF(settings)));
    open_handles(trial, table);
    if (dice_percent(&trial->dice, 40))
        toggle_index(trial, table);
    if (shape != GEN_FEW_ROWS)
        trial_load(trial, table);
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

static void close_snapshot(struct trial *trial, struct trial_snapshot *snapshot)
{
    if (snapshot->handle == NULL)
        return;
    for (size_t i = 0; i < trial->table_count; i++) {
        if (!snapshot->dropped[i])
            trial_compare_all(trial, &trial->tables[i], snapshot);
    }
    trial_trace(trial, "close snapshot %td", snapshot - trial->snapshots);
    widecol_snapshot_close(snapshot->handle);
    snapshot->handle = NULL;
}

static void close_snapshots(struct trial *trial)
{
    for (size_t i = 0; i < TRIAL_MAX_SNAPSHOTS; i++)
        close_snapshot(trial, &trial->snapshots[i]);
}

static void step_snapshot(struct trial *trial)
{
    struct trial_snapshot *snapshot =
        &trial->snapshots[dice_below(&trial->dice, TRIAL_MAX_SNAPSHOTS)];
    close_snapshot(trial, snapshot);
    if (dice_percent(&trial->dice, 30))
        return;
    trial_trace(trial, "open snapshot %td", snapshot - trial->snapshots);
    *snapshot = (struct trial_snapshot){.now_us = trial->clock.now_us};
    TRIAL_OK(trial, widecol_snapshot_open(fx.db, &snapshot->handle));
    for (size_t i = 0; i < trial->table_count; i++)
        snapshot->tables[i] = ref_snapshot(&trial->tables[i].gen.ref);
    for (size_t i = 0; i < TRIAL_MAX_SNAPSHOTS; i++) {
        if (&trial->snapshots[i] != snapshot && fx.config.memory_bytes == SMALL_BUDGET_BYTES)
            trial->snapshots[i].may_be_evicted = true;
    }
}

static void step_get(struct trial *trial)
{
    for (int i = 0; i < 4; i++)
        trial_compare_get(trial, any_table(trial));
}

static void step_query(struct trial *trial)
{
    struct trial_table *table = any_table(trial);
    struct trial_snapshot *snapshot =
        &trial->snapshots[dice_below(&trial->dice, TRIAL_MAX_SNAPSHOTS)];
    trial_compare_query(trial, table, NULL);
    if (snapshot->handle != NULL && !snapshot->dropped[table - trial->tables])
        trial_compare_query(trial, table, snapshot);
}

static void step_load(struct trial *trial)
{
    trial_load(trial, any_table(trial));
}

static void step_habits(struct trial *trial)
{
    struct trial_table *table = any_table(trial);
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
    close_snapshots(trial);
    trial_trace(trial, "reopen");
    fixture_close();
    TRIAL_OK(trial, fixture_try_open());
    for (size_t i = 0; i < trial->table_count; i++)
        open_handles(trial, &trial->tables[i]);
    compare_tables(trial);
}

static void step_index(struct trial *trial)
{
    toggle_index(trial, any_table(trial));
}

static void step_truncate(struct trial *trial)
{
    struct trial_table *table = any_table(trial);
    trial_trace(trial, "truncate %s", table->gen.ref.schema.name);
    TRIAL_OK(trial, widecol_table_truncate(fx.db, "ks", table->gen.ref.schema.name));
    ref_truncate(&table->gen.ref);
}

static void step_recreate(struct trial *trial)
{
    struct trial_table *table = any_table(trial);
    trial_trace(trial, "drop %s", table->gen.ref.schema.name);
    TRIAL_OK(trial, widecol_table_drop(fx.db, "ks", table->gen.ref.schema.name));
    widecol_query_free(table->query);
    widecol_table_close(table->handle);
    for (size_t i = 0; i < TRIAL_MAX_SNAPSHOTS; i++)
        trial->snapshots[i].dropped[table - trial->tables] = true;
    create_table(trial, table);
}

static const struct {
    void (*take)(struct trial *trial);
    size_t weight;
} steps[] = {
    {trial_write, 280}, {trial_batch, 110}, {step_load, 10},     {step_habits, 8},
    {step_get, 100},    {step_query, 330},  {step_clock, 80},    {step_snapshot, 14},
    {step_flush, 30},   {step_compact, 6},  {step_reopen, 6},    {step_index, 14},
    {step_truncate, 2}, {step_recreate, 2}, {compare_tables, 8},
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
    trial->table_count = 1 + dice_below(&trial->dice, TRIAL_MAX_TABLES);
    for (size_t i = 0; i < trial->table_count; i++)
        create_table(trial, &trial->tables[i]);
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
    close_snapshots(&trial);
    ref_free_all();
}
END_TEST

Suite *model_suite(void)
{
    const uint64_t seed_limit = 1000000000; /* Check counts in an int. */
    int first = (int)(setting("WIDECOL_SEED", 1) % seed_limit);
    int runs = (int)(setting("WIDECOL_RUNS", DEFAULT_RUNS) % seed_limit);
    Suite *suite = suite_create("model");
    tcase_add_loop_test(fixture_case(suite, "model"), random_operations_match_the_model, first,
                        first + runs);
    return suite;
}
