/* trial_state.c - the handles and snapshots that a trial has open. */
#include "support/fixture.h"
#include "trial.h"

struct trial_table *trial_any_table(struct trial *trial)
{
    return &trial->tables[dice_below(&trial->dice, trial->table_count)];
}

void trial_open(struct trial *trial, const char *name, struct trial_handles *handles)
{
    TRIAL_OK(trial, widecol_table_open(fx.db, "ks", name, &handles->table));
    TRIAL_OK(trial, widecol_query_new(handles->table, &handles->query));
}

void trial_close(struct trial_handles *handles)
{
    widecol_query_free(handles->query);
    widecol_table_close(handles->table);
    *handles = (struct trial_handles){0};
}

static void open_handles(struct trial *trial, struct trial_table *table)
{
    trial_open(trial, table->gen.ref.schema.name, &table->handles);
    for (size_t i = 0; i < TRIAL_MAX_VIEWS; i++) {
        struct trial_view *view = &table->views[i];
        if (view->id != 0)
            trial_open(trial, view->ref.schema.name, &view->handles);
    }
}

void trial_renew_handles(struct trial *trial, struct trial_table *table)
{
    trial_close(&table->handles);
    for (size_t i = 0; i < TRIAL_MAX_VIEWS; i++)
        trial_close(&table->views[i].handles);
    open_handles(trial, table);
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

void trial_close_snapshots(struct trial *trial)
{
    for (size_t i = 0; i < TRIAL_MAX_SNAPSHOTS; i++)
        close_snapshot(trial, &trial->snapshots[i]);
}

void trial_snapshot(struct trial *trial)
{
    struct trial_snapshot *snapshot =
        &trial->snapshots[dice_below(&trial->dice, TRIAL_MAX_SNAPSHOTS)];
    close_snapshot(trial, snapshot);
    if (dice_percent(&trial->dice, 30))
        return;
    trial_trace(trial, "open snapshot %td", snapshot - trial->snapshots);
    *snapshot = (struct trial_snapshot){.now_us = trial->clock.now_us, .last_id = trial->last_id};
    TRIAL_OK(trial, widecol_snapshot_open(fx.db, &snapshot->handle));
    for (size_t i = 0; i < trial->table_count; i++)
        snapshot->tables[i] = ref_snapshot(&trial->tables[i].gen.ref);
    for (size_t i = 0; i < TRIAL_MAX_SNAPSHOTS; i++) {
        if (&trial->snapshots[i] != snapshot && fx.config.memory_bytes == SMALL_BUDGET_BYTES)
            trial->snapshots[i].may_be_evicted = true;
    }
}

void trial_reopen(struct trial *trial)
{
    trial_close_snapshots(trial);
    trial_trace(trial, "reopen");
    fixture_close();
    TRIAL_OK(trial, fixture_try_open());
    for (size_t i = 0; i < trial->table_count; i++)
        open_handles(trial, &trial->tables[i]);
}
