/* trial_view.c - creates and drops views, and compares each with what its table implies. */
#include "support/fixture.h"
#include "trial.h"

static void create_view(struct trial *trial, struct trial_table *table, struct trial_view *view)
{
    const struct ref_schema *base = &table->gen.ref.schema;
    const char name[] = {'v', base->name[1], (char)('a' + (view - table->views)), '\0'};
    gen_view(&trial->dice, &table->gen, name, &view->ref, &view->gen);
    const struct ref_schema *schema = &view->ref.schema;
    widecol_view_column columns[REF_MAX_COLUMNS];
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct ref_column *column = &schema->columns[i];
        const struct ref_selector *source = &view->ref.sources[i];
        const char *from = base->columns[source->column].name;
        columns[i] =
            (widecol_view_column){column->name, column->role,
                                  strcmp(from, column->name) == 0 ? NULL : from, source->element};
    }
    if (trial->tracing)
        trial_print_view(base, &view->ref);
    trial_build_query(table->handles.query, base, &view->ref.filter);
    TRIAL_OK(trial, widecol_view_create(table->handles.query, name, columns, schema->column_count));
    view->id = ++trial->last_id;
    trial_open(trial, name, &view->handles);
    trial_cover("view of a filled table", table->gen.ref.partitions.count > 0);
}

static void drop_view(struct trial *trial, struct trial_view *view)
{
    trial_trace(trial, "drop view %s", view->ref.schema.name);
    TRIAL_OK(trial, widecol_view_drop(fx.db, "ks", view->ref.schema.name));
    trial_close(&view->handles);
    view->id = 0;
    trial_cover("drop view", true);
}

void trial_toggle_view(struct trial *trial, struct trial_table *table)
{
    struct trial_view *view = &table->views[dice_below(&trial->dice, TRIAL_MAX_VIEWS)];
    if (view->id != 0)
        drop_view(trial, view);
    else if (!table->gen.ref.schema.has_counters)
        create_view(trial, table, view);
}

void trial_drop_views(struct trial *trial, struct trial_table *table)
{
    for (size_t i = 0; i < TRIAL_MAX_VIEWS; i++) {
        if (table->views[i].id != 0)
            drop_view(trial, &table->views[i]);
    }
}

static void expect_no_view(struct trial *trial, const struct trial_view *view,
                           const struct trial_snapshot *snapshot)
{
    widecol_cursor *cursor;
    widecol_query_reset(view->handles.query);
    int status = widecol_query_run(view->handles.query, snapshot->handle, &cursor);
    if (status != WIDECOL_EVICTED || !snapshot->may_be_evicted)
        trial_expect(trial, "reading a view in an older snapshot", status, WIDECOL_NOT_FOUND);
}

static void compare_view(struct trial *trial, const struct trial_view *view,
                         const struct ref_table *base, const struct trial_snapshot *snapshot,
                         size_t query_count)
{
    const void *mark = ref_mark();
    int64_t now_us = snapshot == NULL ? trial->clock.now_us : snapshot->now_us;
    struct gen_table rows = view->gen;
    rows.ref = ref_materialize(&view->ref, base, now_us);
    struct trial_subject subject = {&rows.ref, &view->handles, snapshot, &view->ref};
    struct ref_query query = {0};
    if (query_count == 0)
        trial_compare(trial, &subject, &query);
    for (size_t i = 0; i < query_count; i++) {
        query = gen_query(&trial->dice, &rows, &rows.ref.schema, now_us);
        trial_compare(trial, &subject, &query);
    }
    if (snapshot == NULL)
        trial_compare_get(trial, &subject, &rows);
    ref_release(mark);
}

/* Reads each view whole if `query_count` is 0. */
void trial_compare_views(struct trial *trial, struct trial_table *table,
                         const struct trial_snapshot *snapshot, size_t query_count)
{
    const struct ref_table *base =
        snapshot == NULL ? &table->gen.ref : &snapshot->tables[table - trial->tables];
    for (size_t i = 0; i < TRIAL_MAX_VIEWS; i++) {
        const struct trial_view *view = &table->views[i];
        if (snapshot != NULL && view->id > snapshot->last_id)
            expect_no_view(trial, view, snapshot);
        else if (view->id != 0)
            compare_view(trial, view, base, snapshot, query_count);
    }
}
