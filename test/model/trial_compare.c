/* trial_compare.c - asks the library and the reference the same question. */
#include "support/fixture.h"
#include "trial.h"

struct comparison {
    struct trial *trial;
    const struct trial_subject *subject;
    const struct ref_schema *schema;
    const struct ref_query *query;
    const char *method;
    size_t fetch_rows; /* 0 reads row by row. */
    size_t page_rows;  /* 0 reads all in one run. */
    widecol_value paging_state;
    struct ref_result expected;
    size_t position;
};

static int64_t time_of(const struct trial *trial, const struct trial_snapshot *snapshot)
{
    return snapshot == NULL ? trial->clock.now_us : snapshot->now_us;
}

static const widecol_value *expected_row(const struct comparison *c)
{
    if (c->position == c->expected.row_count)
        return NULL;
    return c->expected.values + (c->position * c->expected.width);
}

static void print_question(const struct comparison *c)
{
    (void)fprintf(stderr, "%zu: by %s, fetch size %zu, page size %zu", c->trial->step, c->method,
                  c->fetch_rows, c->page_rows);
    if (c->subject->snapshot != NULL)
        (void)fprintf(stderr, ", in snapshot %td", c->subject->snapshot - c->trial->snapshots);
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

static void require(const struct comparison *c, bool holds, const char *otherwise)
{
    if (holds)
        return;
    print_context(c);
    trial_fail(c->trial, otherwise);
}

/* A number in a clustering key may come back in any spelling that was written. */
bool trial_same_value(const struct ref_schema *schema, const struct ref_selector *selector,
                      const widecol_value *expected, const widecol_value *actual)
{
    if (ref_identical(expected, actual))
        return true;
    const struct ref_type *type = schema->columns[selector->column].type;
    return selector->what == WIDECOL_SELECT_VALUE && selector->column >= schema->partition_count &&
           selector->column < schema->key_count &&
           (type->family == REF_VARINT || type->family == REF_DECIMAL) &&
           expected->kind > WIDECOL_NULL && actual->kind > WIDECOL_NULL &&
           ref_compare(type, expected, actual) == 0;
}

/* NULL stands for the end of the result. */
static void take_row(struct comparison *c, const widecol_value *actual)
{
    const widecol_value *expected = expected_row(c);
    if (expected == NULL && actual == NULL)
        return;
    bool same = expected != NULL && actual != NULL;
    for (size_t i = 0; same && i < c->expected.width; i++)
        same = trial_same_value(c->schema, &c->expected.selected[i], &expected[i], &actual[i]);
    if (!same) {
        print_context(c);
        trial_print_row("actual:   ", actual, c->expected.width);
        trial_fail(c->trial, "the library and the model differ");
    }
    c->position++;
}

static void take_end(struct comparison *c, int status)
{
    const struct trial_snapshot *snapshot = c->subject->snapshot;
    if (status == WIDECOL_DONE) {
        take_row(c, NULL);
    } else if (status != WIDECOL_EVICTED || snapshot == NULL || !snapshot->may_be_evicted) {
        print_context(c);
        trial_check(c->trial, "the read", status);
    }
}

static void build_condition(widecol_query *built, const char *column,
                            const struct ref_condition *condition)
{
    if (condition->tuple_size > 0)
        widecol_query_where_tuple(built, column, condition->comparison, &condition->value);
    else if (condition->element.kind != WIDECOL_UNSET)
        widecol_query_where_element(built, column, &condition->element, condition->comparison,
                                    &condition->value);
    else
        widecol_query_where(built, column, condition->comparison, &condition->value);
}

void trial_build_query(widecol_query *built, const struct ref_schema *schema,
                       const struct ref_query *query)
{
    widecol_query_reset(built);
    if (query->key_count > 0)
        widecol_query_key(built, query->key, query->key_count);
    for (size_t i = 0; i < query->condition_count; i++)
        build_condition(built, schema->columns[query->conditions[i].column].name,
                        &query->conditions[i]);
    for (size_t i = 0; i < query->selected_count; i++) {
        const struct ref_selector *selector = &query->selected[i];
        const char *name = schema->columns[selector->column].name;
        if (selector->element.kind != WIDECOL_UNSET)
            widecol_query_select_element(built, name, &selector->element, selector->what);
        else
            widecol_query_select(built, selector->what == WIDECOL_SELECT_TOKEN ? NULL : name,
                                 selector->what);
    }
    if (query->has_tokens)
        widecol_query_tokens(built, query->first_token, query->last_token);
    if (query->has_order)
        widecol_query_order_by(built, schema->columns[query->order_column].name,
                               query->descending ? WIDECOL_DESCENDING : WIDECOL_ASCENDING);
    if (query->distinct)
        widecol_query_distinct(built);
    if (query->limit > 0)
        widecol_query_limit(built, query->limit);
    if (query->partition_limit > 0)
        widecol_query_partition_limit(built, query->partition_limit);
}

/* Returns the status that ended the reading. */
static int take_rows(struct comparison *c, widecol_cursor *cursor)
{
    require(c, widecol_cursor_width(cursor) == c->expected.width, "the cursor has the wrong width");
    for (;;) {
        const widecol_value *rows;
        size_t count = 1;
        int status = c->fetch_rows == 0
                         ? widecol_cursor_next(cursor, &rows)
                         : widecol_cursor_fetch(cursor, c->fetch_rows, &rows, &count);
        if (status != WIDECOL_OK)
            return status;
        require(c, c->fetch_rows == 0 || count <= c->fetch_rows, "a fetch gave too many rows");
        for (size_t i = 0; i < count; i++)
            take_row(c, rows + (i * c->expected.width));
    }
}

/* Returns WIDECOL_OK if there may be another page. */
static int end_page(struct comparison *c, widecol_cursor *cursor, size_t row_count)
{
    require(c, row_count <= c->page_rows, "a page has too many rows");
    if (row_count < c->page_rows)
        return WIDECOL_DONE;
    const void *state;
    size_t size;
    int status = widecol_cursor_paging_state(cursor, &state, &size);
    if (status == WIDECOL_OK)
        c->paging_state = widecol_bytes(ref_copy(state, size), size);
    return status;
}

static int take_page(struct comparison *c)
{
    const struct trial_snapshot *snapshot = c->subject->snapshot;
    widecol_query *built = c->subject->handles->query;
    trial_build_query(built, c->schema, c->query);
    if (c->page_rows > 0) {
        widecol_query_page_size(built, c->page_rows);
        widecol_query_resume(built, c->paging_state.bytes, c->paging_state.size);
    }
    size_t start = c->position;
    widecol_cursor *cursor;
    int status = widecol_query_run(built, snapshot == NULL ? NULL : snapshot->handle, &cursor);
    if (status == WIDECOL_OK)
        status = take_rows(c, cursor);
    if (status == WIDECOL_DONE && c->page_rows > 0)
        status = end_page(c, cursor, c->position - start);
    widecol_cursor_close(cursor);
    return status;
}

/* A long result takes a few dozen pages at most. */
static size_t pick_page_size(struct dice *dice, size_t row_count)
{
    return 1 + (row_count / 30) + dice_below(dice, dice_percent(dice, 70) ? 3 : row_count + 1);
}

void trial_compare(struct trial *trial, const struct trial_subject *subject,
                   const struct ref_query *query)
{
    static const size_t fetch_sizes[] = {0, 0, 0, 1, 2, 7, 64, 65, 5000};
    const void *mark = ref_mark();
    struct comparison c = {trial, subject, &subject->ref->schema, query, .method = "cursor"};
    c.expected = ref_evaluate(subject->ref, query, time_of(trial, subject->snapshot));
    c.fetch_rows = fetch_sizes[dice_below(&trial->dice, COUNT_OF(fetch_sizes))];
    if (dice_percent(&trial->dice, 30))
        c.page_rows = pick_page_size(&trial->dice, c.expected.row_count);
    bool reopens =
        subject->snapshot == NULL && !fx.config.in_memory && dice_percent(&trial->dice, 4);
    if (trial->tracing)
        print_question(&c);
    trial_cover_query(subject, query, &c.expected);

    int status;
    while ((status = take_page(&c)) == WIDECOL_OK) {
        trial_cover("paging", expected_row(&c) != NULL);
        if (reopens && dice_percent(&trial->dice, 50)) {
            trial_cover("paging across a reopen", expected_row(&c) != NULL);
            trial_reopen(trial);
            reopens = false;
        }
    }
    take_end(&c, status);
    ref_release(mark);
}

void trial_compare_get(struct trial *trial, const struct trial_subject *subject,
                       const struct gen_table *keys)
{
    const void *mark = ref_mark();
    const struct ref_schema *schema = &subject->ref->schema;
    struct ref_query query = {.key_count = schema->key_count};
    gen_key(&trial->dice, keys, query.key);
    struct comparison c = {trial, subject, schema, &query, .method = "get"};
    c.expected = ref_evaluate(subject->ref, &query, trial->clock.now_us);
    if (trial->tracing)
        print_question(&c);

    const widecol_value *row;
    int status = widecol_get(subject->handles->table, query.key, query.key_count, &row);
    if (status == WIDECOL_OK)
        take_row(&c, row);
    else
        take_end(&c, status);
    ref_release(mark);
}

static struct trial_subject table_subject(const struct trial *trial,
                                          const struct trial_table *table,
                                          const struct trial_snapshot *snapshot)
{
    const struct ref_table *ref =
        snapshot == NULL ? &table->gen.ref : &snapshot->tables[table - trial->tables];
    return (struct trial_subject){ref, &table->handles, snapshot, NULL};
}

/* A snapshot can order only by the indexes that it saw and that are still there. */
static struct ref_schema usable_schema(const struct ref_schema *now, const struct ref_schema *then)
{
    struct ref_schema usable = *now;
    for (size_t i = 0; i < usable.column_count; i++) {
        for (size_t kind = 0; kind < REF_INDEX_KINDS; kind++) {
            if (then->columns[i].index_ids[kind] != now->columns[i].index_ids[kind])
                usable.columns[i].index_ids[kind] = 0;
        }
    }
    return usable;
}

void trial_compare_query(struct trial *trial, struct trial_table *table,
                         const struct trial_snapshot *snapshot)
{
    struct trial_subject subject = table_subject(trial, table, snapshot);
    struct ref_schema usable = usable_schema(&table->gen.ref.schema, &subject.ref->schema);
    struct ref_query query = gen_query(&trial->dice, &table->gen, &usable, trial->clock.now_us);
    trial_compare(trial, &subject, &query);
}

/* Reads every entry on either side of some value, or those for a few items of a collection. */
static void compare_index(struct trial *trial, const struct trial_subject *subject,
                          const struct gen_table *table, size_t column, int kind)
{
    struct ref_query query = {.condition_count = 1};
    if (table->ref.schema.columns[column].is_multi_cell) {
        for (int i = 0; i < 3; i++) {
            query.conditions[0] = gen_item_filter(&trial->dice, table, column, kind);
            trial_compare(trial, subject, &query);
        }
        return;
    }
    query.conditions[0] =
        (struct ref_condition){column, WIDECOL_LT, .value = gen_probe(&trial->dice, table, column)};
    trial_compare(trial, subject, &query);
    query.conditions[0].comparison = WIDECOL_GE;
    trial_compare(trial, subject, &query);
}

void trial_compare_all(struct trial *trial, struct trial_table *table,
                       const struct trial_snapshot *snapshot)
{
    struct trial_subject subject = table_subject(trial, table, snapshot);
    const struct ref_query everything = {0};
    trial_compare(trial, &subject, &everything);
    const struct ref_schema *schema = &table->gen.ref.schema;
    for (size_t i = 0; i < schema->column_count; i++) {
        for (int kind = 0; kind < REF_INDEX_KINDS; kind++) {
            if (schema->columns[i].index_ids[kind] != 0)
                compare_index(trial, &subject, &table->gen, i, kind);
        }
    }
    trial_compare_views(trial, table, snapshot, 0);
}
