/* trial_compare.c - asks the library and the reference the same question. */
#include <stdlib.h>

#include "support/fixture.h"
#include "trial.h"

struct comparison {
    struct trial *trial;
    const struct ref_schema *schema;
    const struct ref_query *query;
    const struct trial_snapshot *snapshot;
    const char *method;
    size_t page_rows; /* 0 reads row by row. */
    struct ref_result expected;
    size_t position;
};

static const widecol_value *expected_row(const struct comparison *c)
{
    if (c->position == c->expected.row_count)
        return NULL;
    return c->expected.values + (c->position * c->expected.width);
}

static void print_question(const struct comparison *c)
{
    (void)fprintf(stderr, "%zu: by %s, page size %zu", c->trial->step, c->method, c->page_rows);
    if (c->snapshot != NULL)
        (void)fprintf(stderr, ", in snapshot %td", c->snapshot - c->trial->snapshots);
    (void)fputs(": ", stderr);
    trial_print_query(c->schema, c->query);
}

static void print_context(const struct comparison *c)
{
    trial_print_schema(c->schema);
    print_question(c);
    (void)fprintf(stderr, "after %zu of %zu rows\n", c->position, c->expected.row_count);
    trial_print_row("expected: ", expected_row(c), c->expected.width);
}

static bool same_row(const struct comparison *c, const widecol_value *expected,
                     const widecol_value *actual)
{
    for (size_t i = 0; i < c->expected.width; i++) {
        if (ref_identical(&expected[i], &actual[i]))
            continue;
        /* A number in a clustering key may come back in any spelling that was written. */
        struct ref_selector selector = ref_selector_at(c->query, i);
        const struct ref_column *column = &c->schema->columns[selector.column];
        enum ref_family family = column->type->family;
        if (selector.what != WIDECOL_SELECT_VALUE || column->role < WIDECOL_CLUSTERING_ASC ||
            (family != REF_VARINT && family != REF_DECIMAL) || actual[i].kind <= WIDECOL_NULL ||
            ref_compare(column->type, &expected[i], &actual[i]) != 0)
            return false;
    }
    return true;
}

/* NULL stands for the end of the result. */
static void take_row(struct comparison *c, const widecol_value *actual)
{
    const widecol_value *expected = expected_row(c);
    if (expected == NULL && actual == NULL)
        return;
    if (expected == NULL || actual == NULL || !same_row(c, expected, actual)) {
        print_context(c);
        trial_print_row("actual:   ", actual, c->expected.width);
        trial_fail(c->trial, "the library and the model differ");
    }
    c->position++;
}

static void take_end(struct comparison *c, int status)
{
    if (status == WIDECOL_DONE) {
        take_row(c, NULL);
    } else if (status != WIDECOL_EVICTED || c->snapshot == NULL || !c->snapshot->may_be_evicted) {
        print_context(c);
        trial_check(c->trial, "the read", status);
    }
}

/* The run repeats any failure of these calls. */
static void build(widecol_query *built, const struct ref_schema *schema,
                  const struct ref_query *query)
{
    widecol_query_reset(built);
    if (query->key_count > 0)
        widecol_query_key(built, query->key, query->key_count);
    for (size_t i = 0; i < query->condition_count; i++) {
        const struct ref_condition *condition = &query->conditions[i];
        widecol_query_where(built, schema->columns[condition->column].name, condition->comparison,
                            &condition->value);
    }
    for (size_t i = 0; i < query->selected_count; i++) {
        struct ref_selector selector = query->selected[i];
        const char *name = schema->columns[selector.column].name;
        widecol_query_select(built, selector.what == WIDECOL_SELECT_TOKEN ? NULL : name,
                             selector.what);
    }
    if (query->has_tokens)
        widecol_query_tokens(built, query->first_token, query->last_token);
    if (query->has_order)
        widecol_query_order_by(built, schema->columns[query->order_column].name,
                               query->descending ? WIDECOL_DESCENDING : WIDECOL_ASCENDING);
    if (query->limit > 0)
        widecol_query_limit(built, query->limit);
}

/* Returns the status that ended the reading. */
static int take_rows(struct comparison *c, widecol_cursor *cursor)
{
    if (widecol_cursor_width(cursor) != c->expected.width)
        trial_fail(c->trial, "the cursor has the wrong width");
    for (;;) {
        const widecol_value *rows;
        size_t count = 1;
        int status = c->page_rows == 0 ? widecol_cursor_next(cursor, &rows)
                                       : widecol_cursor_fetch(cursor, c->page_rows, &rows, &count);
        if (status != WIDECOL_OK)
            return status;
        if (c->page_rows > 0 && count > c->page_rows)
            trial_fail(c->trial, "a fetch gave more rows than were asked for");
        for (size_t i = 0; i < count; i++)
            take_row(c, rows + (i * c->expected.width));
    }
}

static void compare(struct trial *trial, struct trial_table *table, struct trial_snapshot *snapshot,
                    const struct ref_query *query)
{
    static const size_t page_sizes[] = {0, 0, 0, 1, 2, 7, 64, 65, 5000};
    struct comparison c = {.trial = trial,
                           .schema = &table->gen.ref.schema,
                           .query = query,
                           .snapshot = snapshot,
                           .method = "cursor"};
    c.page_rows = page_sizes[dice_below(&trial->dice, COUNT_OF(page_sizes))];
    if (snapshot == NULL)
        c.expected = ref_evaluate(&table->gen.ref, query, trial->clock.now_us);
    else
        c.expected =
            ref_evaluate(&snapshot->tables[table - trial->tables], query, snapshot->now_us);
    if (trial->tracing)
        print_question(&c);

    build(table->query, c.schema, query);
    widecol_cursor *cursor;
    int status =
        widecol_query_run(table->query, snapshot == NULL ? NULL : snapshot->handle, &cursor);
    take_end(&c, status == WIDECOL_OK ? take_rows(&c, cursor) : status);
    widecol_cursor_close(cursor);
    free(c.expected.values);
}

void trial_compare_get(struct trial *trial, struct trial_table *table)
{
    const struct ref_schema *schema = &table->gen.ref.schema;
    struct ref_query query = {.key_count = schema->key_count};
    gen_key(&trial->dice, &table->gen, query.key);
    struct comparison c = {.trial = trial, .schema = schema, .query = &query, .method = "get"};
    c.expected = ref_evaluate(&table->gen.ref, &query, trial->clock.now_us);
    if (trial->tracing)
        print_question(&c);

    const widecol_value *row;
    int status = widecol_get(table->handle, query.key, query.key_count, &row);
    if (status == WIDECOL_OK)
        take_row(&c, row);
    else
        take_end(&c, status);
    free(c.expected.values);
}

/* A snapshot can order only by the indexes that it saw and that are still there. */
static struct ref_schema usable_schema(const struct trial *trial, const struct trial_table *table,
                                       const struct trial_snapshot *snapshot)
{
    struct ref_schema usable = table->gen.ref.schema;
    for (size_t i = 0; snapshot != NULL && i < usable.column_count; i++) {
        const struct ref_schema *then = &snapshot->tables[table - trial->tables].schema;
        if (then->columns[i].index_id != usable.columns[i].index_id)
            usable.columns[i].index_id = 0;
    }
    return usable;
}

void trial_compare_query(struct trial *trial, struct trial_table *table,
                         struct trial_snapshot *snapshot)
{
    struct ref_schema usable = usable_schema(trial, table, snapshot);
    struct ref_query query = gen_query(&trial->dice, &table->gen, &usable);
    compare(trial, table, snapshot, &query);
}

/* Reads every row, and every entry of each index on either side of some value. */
void trial_compare_all(struct trial *trial, struct trial_table *table,
                       struct trial_snapshot *snapshot)
{
    struct ref_query query = {0};
    compare(trial, table, snapshot, &query);
    const struct ref_schema *schema = &table->gen.ref.schema;
    for (size_t i = 0; i < schema->column_count; i++) {
        if (schema->columns[i].index_id == 0)
            continue;
        query.condition_count = 1;
        query.conditions[0] =
            (struct ref_condition){i, WIDECOL_LT, gen_probe(&trial->dice, &table->gen, i)};
        compare(trial, table, snapshot, &query);
        query.conditions[0].comparison = WIDECOL_GE;
        compare(trial, table, snapshot, &query);
    }
}
