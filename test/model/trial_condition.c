/* trial_condition.c - row versions, and batches with conditions. */
#include "support/fixture.h"
#include "support/notation.h"
#include "trial.h"

enum { MAX_GUARDS = 3 };

enum guard_kind { IF_ABSENT, IF_PRESENT, IF_UNCHANGED, IF_COLUMN };

static const char *const guard_names[] = {"if absent", "if present", "if unchanged", "if column"};

/* One condition of a batch. */
struct guard {
    enum guard_kind kind;
    struct trial_table *table;
    widecol_value key[REF_MAX_COLUMNS]; /* A whole primary key, even if less of it counts. */
    size_t key_count;
    int64_t version;
    struct ref_condition condition;
    struct ref_place place;
    bool holds;
};

static bool is_present(const struct ref_place *place, size_t key_count)
{
    return key_count == place->schema->key_count ? place->row != NULL : ref_has_static_value(place);
}

static struct ref_fingerprint fingerprint(const struct ref_place *place, size_t key_count)
{
    return is_present(place, key_count) ? ref_fingerprint(place) : (struct ref_fingerprint){0};
}

/* Returns false if the row has changed only in ways that the version is free to miss. */
static bool is_decided(const struct ref_fingerprint *then, const struct ref_fingerprint *now)
{
    return then->certain != now->certain || then->possible == now->possible;
}

static bool has_only_statics(const struct ref_place *place)
{
    if (!ref_has_static_value(place))
        return false;
    for (size_t i = 0; i < place->partition->rows.count; i++) {
        if (ref_row_is_live(place->schema, place->partition->rows.items[i], place->now_s))
            return false;
    }
    return true;
}

static int64_t read_version(struct trial *trial, const struct trial_table *table,
                            const struct trial_version *at)
{
    widecol_query *query = table->handles.query;
    widecol_query_reset(query);
    widecol_query_key(query, at->key, at->key_count);
    widecol_query_select(query, NULL, WIDECOL_SELECT_VERSION);
    widecol_cursor *cursor;
    TRIAL_OK(trial, widecol_query_run(query, NULL, &cursor));
    const widecol_value *row;
    int status = widecol_cursor_next(cursor, &row);
    trial_expect(trial, "reading a version", status,
                 at->fingerprint.certain != 0 ? WIDECOL_OK : WIDECOL_DONE);
    int64_t version = status == WIDECOL_OK ? row[0].integer : 0;
    if (status == WIDECOL_OK && (row[0].kind != WIDECOL_INT || version == 0))
        trial_fail(trial, "a row's version is 0, or is not an INT");
    widecol_cursor_close(cursor);
    return version;
}

static void trace_key(const struct trial *trial, const char *what, const struct trial_table *table,
                      const widecol_value *key, size_t count)
{
    (void)fprintf(stderr, "%zu: %s %s ", trial->step, what, table->gen.ref.schema.name);
    notation_print(stderr, key, count);
}

/* A partition's static values have a version of their own to read while it has no rows. */
void trial_compare_version(struct trial *trial)
{
    struct trial_table *table = trial_any_table(trial);
    const struct ref_schema *schema = &table->gen.ref.schema;
    if (schema->has_counters)
        return;
    struct trial_version *then = &table->versions[dice_below(&trial->dice, TRIAL_MAX_VERSIONS)];
    struct trial_version now = *then;
    bool is_again = then->key_count > 0 && dice_percent(&trial->dice, 60);
    if (!is_again)
        gen_key(&trial->dice, &table->gen, now.key);
    struct ref_place place =
        ref_find(&table->gen.ref, now.key, schema->key_count, trial->clock.now_us);
    now.key_count = has_only_statics(&place) ? schema->partition_count : schema->key_count;
    now.fingerprint = fingerprint(&place, now.key_count);
    if (trial->tracing) {
        trace_key(trial, "version of", table, now.key, now.key_count);
        (void)fputs("\n", stderr);
    }
    now.version = read_version(trial, table, &now);
    if (is_again && now.key_count == then->key_count &&
        is_decided(&then->fingerprint, &now.fingerprint)) {
        bool is_same = now.fingerprint.certain == then->fingerprint.certain;
        if (is_same != (now.version == then->version))
            trial_fail(trial, is_same ? "the version changed, but not the row"
                                      : "the row changed, but not its version");
        trial_cover(is_same ? "same version" : "new version",
                    now.version != 0 && then->version != 0);
    }
    *then = now;
}

static void locate(const struct trial *trial, struct guard *guard)
{
    guard->place =
        ref_find(&guard->table->gen.ref, guard->key, guard->key_count, trial->clock.now_us);
}

static bool make_version_guard(struct trial *trial, struct guard *guard)
{
    const struct trial_version *then =
        &guard->table->versions[dice_below(&trial->dice, TRIAL_MAX_VERSIONS)];
    if (then->key_count == 0)
        return false;
    guard->kind = IF_UNCHANGED;
    memcpy(guard->key, then->key, sizeof guard->key);
    guard->key_count = then->key_count;
    guard->version = then->version;
    locate(trial, guard);
    struct ref_fingerprint now = fingerprint(&guard->place, guard->key_count);
    guard->holds = now.certain == then->fingerprint.certain;
    return is_decided(&then->fingerprint, &now);
}

static struct guard make_guard(struct trial *trial, struct trial_table *table)
{
    struct dice *dice = &trial->dice;
    const struct ref_schema *schema = &table->gen.ref.schema;
    struct guard guard = {.table = table};
    if (dice_percent(dice, 25) && make_version_guard(trial, &guard))
        return guard;
    gen_key(dice, &table->gen, guard.key);
    size_t column = schema->key_count + dice_below(dice, schema->column_count - schema->key_count);
    bool has_cells = column < schema->column_count;
    bool is_short = has_cells && ref_is_static(schema, column) && dice_percent(dice, 60);
    guard.key_count = is_short ? schema->partition_count : schema->key_count;
    locate(trial, &guard);
    if (has_cells && dice_percent(dice, 65)) {
        guard.kind = IF_COLUMN;
        guard.condition = gen_condition(dice, &table->gen, column, ref_value(&guard.place, column));
        guard.holds = ref_holds(&guard.place, &guard.condition);
    } else {
        guard.kind = dice_percent(dice, 50) ? IF_ABSENT : IF_PRESENT;
        guard.holds = is_present(&guard.place, guard.key_count) == (guard.kind == IF_PRESENT);
    }
    return guard;
}

/* Returns how many there are. Most of them hold, so that batches often commit. */
static size_t make_guards(struct trial *trial, struct guard *guards)
{
    size_t count = 0;
    for (size_t tries = 1 + dice_below(&trial->dice, 8); tries > 0 && count < MAX_GUARDS; tries--) {
        struct trial_table *table = trial_any_table(trial);
        if (!table->gen.takes_conditions)
            continue;
        guards[count] = make_guard(trial, table);
        count += guards[count].holds || dice_percent(&trial->dice, 35);
    }
    return count;
}

static int send_guard(const struct trial *trial, const struct guard *guard)
{
    const struct ref_schema *schema = &guard->table->gen.ref.schema;
    const struct ref_condition *condition = &guard->condition;
    widecol_table *handle = guard->table->handles.table;
    if (trial->tracing) {
        trace_key(trial, guard_names[guard->kind], guard->table, guard->key, guard->key_count);
        if (guard->kind == IF_COLUMN)
            trial_print_condition(schema, condition);
        (void)fprintf(stderr, " (%s)\n", guard->holds ? "holds" : "fails");
    }
    switch (guard->kind) {
    case IF_ABSENT:
        return widecol_if_absent(handle, guard->key, guard->key_count);
    case IF_PRESENT:
        return widecol_if_present(handle, guard->key, guard->key_count);
    case IF_UNCHANGED:
        return widecol_if_unchanged(handle, guard->key, guard->key_count, guard->version);
    default:
        return widecol_if_column(
            handle, guard->key, guard->key_count, schema->columns[condition->column].name,
            condition->element.kind == WIDECOL_UNSET ? NULL : &condition->element,
            condition->comparison, &condition->value);
    }
}

static void cover_guard(const struct guard *guard)
{
    char feature[32];
    (void)snprintf(feature, sizeof feature, "%s %s", guard_names[guard->kind],
                   guard->holds ? "holds" : "fails");
    trial_cover(feature, true);
    if (!guard->holds || !is_present(&guard->place, guard->key_count))
        return;
    trial_cover("if on static values", guard->key_count < guard->place.schema->key_count);
    trial_cover("if on an element",
                guard->kind == IF_COLUMN && guard->condition.element.kind != WIDECOL_UNSET);
}

/* Half go to the rows that the conditions look at. */
static void add_writes(struct trial *trial, const struct guard *guards, size_t count,
                       bool will_commit)
{
    for (size_t i = dice_below(&trial->dice, 3); i > 0; i--) {
        const struct guard *guard = &guards[dice_below(&trial->dice, count)];
        bool is_near = dice_percent(&trial->dice, 50);
        struct trial_table *table = is_near ? guard->table : trial_any_table(trial);
        struct ref_write write =
            gen_write(&trial->dice, &table->gen, is_near ? guard->key : NULL, trial->clock.now_us);
        write.with.timestamp_us = (widecol_value){0};
        trial_add_write(trial, table, &write, will_commit);
    }
}

static void compare_conflict(struct trial *trial, const struct guard *guard, size_t position)
{
    size_t failed;
    const widecol_value *actual;
    TRIAL_OK(trial, widecol_batch_conflict(fx.db, &failed, &actual));
    if (failed != position)
        trial_fail(trial, "the conflict names the wrong condition");
    const struct ref_schema *schema = guard->place.schema;
    bool is_found = guard->place.row != NULL || ref_has_static_value(&guard->place);
    bool same = is_found == (actual != NULL);
    widecol_value expected[REF_MAX_COLUMNS];
    for (size_t i = 0; is_found && i < schema->column_count; i++) {
        const struct ref_selector selector = {.column = i};
        expected[i] = ref_project(&guard->place, &selector);
        same = same && trial_same_value(schema, &selector, &expected[i], &actual[i]);
    }
    trial_cover("conflict with a row", is_found);
    if (same)
        return;
    trial_print_schema(schema);
    trial_print_row("expected: ", is_found ? expected : NULL, schema->column_count);
    trial_print_row("actual:   ", actual, schema->column_count);
    trial_fail(trial, "the conflict gives the wrong row");
}

/* Conditions see the state before the batch, wherever they stand among its writes. */
void trial_conditional_batch(struct trial *trial)
{
    struct guard guards[MAX_GUARDS];
    size_t count = make_guards(trial, guards);
    if (count == 0)
        return;
    size_t failed = 0;
    while (failed < count && guards[failed].holds)
        failed++;
    for (size_t i = 0; i < count && i <= failed; i++)
        cover_guard(&guards[i]);
    trial_begin(trial);
    for (size_t i = 0; i < count; i++) {
        TRIAL_OK(trial, send_guard(trial, &guards[i]));
        add_writes(trial, guards, count, failed == count);
    }
    if (failed == count) {
        trial_cover("if on several tables", guards[0].table != guards[count - 1].table);
        trial_commit(trial);
        return;
    }
    bool submits = dice_percent(&trial->dice, 30);
    trial_trace(trial, "%s (conflict)", submits ? "submit" : "commit");
    uint64_t ticket;
    int status = submits ? widecol_batch_submit(fx.db, &ticket) : widecol_batch_commit(fx.db);
    trial_expect(trial, "a batch whose condition fails", status, WIDECOL_CONFLICT);
    compare_conflict(trial, &guards[failed], failed);
}
