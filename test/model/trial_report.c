/* trial_report.c - traces operations and describes failures. */
#include <inttypes.h>
#include <stdarg.h>

#include "support/fixture.h"
#include "support/notation.h"
#include "trial.h"

#define SAY(...) ((void)fprintf(stderr, __VA_ARGS__))

static void say_value(const char *prefix, const widecol_value *value)
{
    if (value->kind == WIDECOL_UNSET)
        return;
    SAY("%s", prefix);
    notation_print(stderr, value, 1);
}

void trial_trace(const struct trial *trial, const char *format, ...)
{
    if (!trial->tracing)
        return;
    SAY("%zu: ", trial->step);
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    SAY("\n");
}

void trial_print_schema(const struct ref_schema *schema)
{
    static const char *const roles[] = {"", " key", " asc", " desc", " static"};
    static const char *const indexes[] = {" (indexed)", " (keys indexed)", " (entries indexed)"};
    SAY("create %s", schema->name);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct ref_column *column = &schema->columns[i];
        SAY(" %s %s%s", column->name,
            column->is_multi_cell ? column->type->name : ref_frozen_name(column->type),
            roles[column->role]);
        for (size_t kind = 0; kind < REF_INDEX_KINDS; kind++)
            SAY("%s", column->index_ids[kind] != 0 ? indexes[kind] : "");
        SAY(",");
    }
    SAY(" default_time_to_live %" PRId64 ", gc_grace_seconds %" PRId64 "\n", schema->default_ttl_s,
        schema->gc_grace_s);
}

void trial_trace_schema(const struct trial *trial, const struct ref_schema *schema)
{
    if (!trial->tracing)
        return;
    SAY("%zu: ", trial->step);
    trial_print_schema(schema);
}

void trial_trace_write(const struct trial *trial, const struct ref_schema *schema,
                       const struct ref_write *write)
{
    static const char *const verbs[] = {"insert", "update", "delete", "delete", "edit", "edit"};
    static const char *const edits[] = {"", " add ", " prepend ", " remove "};
    if (!trial->tracing)
        return;
    SAY("%zu: %s %s ", trial->step, verbs[write->verb], schema->name);
    notation_print(stderr, write->values, write->count);
    if (write->verb == REF_EDIT || write->verb == REF_EDIT_ELEMENT) {
        SAY(" %s", schema->columns[write->column].name);
        say_value(" at ", &write->element);
        say_value(write->verb == REF_EDIT ? edits[write->edit] : " = ", &write->operand);
    }
    say_value((write->flags & WIDECOL_EXCLUDE_LOW) != 0 ? " > " : " >= ", &write->low);
    say_value((write->flags & WIDECOL_EXCLUDE_HIGH) != 0 ? " < " : " <= ", &write->high);
    say_value(" @", &write->with.timestamp_us);
    say_value(" ttl ", &write->with.ttl_s);
    SAY("\n");
}

void trial_print_condition(const struct ref_schema *schema, const struct ref_condition *condition)
{
    static const char *const signs[] = {
        "", " = ", " != ", " < ", " <= ", " > ", " >= ", " in ", " contains ", " contains key "};
    SAY(" where %s%s", condition->tuple_size > 0 ? "tuple " : "",
        schema->columns[condition->column].name);
    say_value(" at ", &condition->element);
    say_value(signs[condition->comparison], &condition->value);
}

void trial_print_view(const struct ref_schema *base, const struct ref_view *view)
{
    trial_print_schema(&view->schema);
    SAY("    as a view of %s:", base->name);
    for (size_t i = 0; i < view->schema.column_count; i++) {
        SAY(" %s", base->columns[view->sources[i].column].name);
        say_value(" at ", &view->sources[i].element);
        SAY(",");
    }
    for (size_t i = 0; i < view->filter.condition_count; i++)
        trial_print_condition(base, &view->filter.conditions[i]);
    SAY("\n");
}

void trial_print_query(const struct ref_schema *schema, const struct ref_query *query)
{
    static const char *const selectors[] = {"", "writetime ", "ttl ", "token"};
    SAY("query %s%s", schema->name, query->key_count > 0 ? " key " : "");
    notation_print(stderr, query->key, query->key_count);
    for (size_t i = 0; i < query->condition_count; i++)
        trial_print_condition(schema, &query->conditions[i]);
    if (query->distinct)
        SAY(" distinct");
    if (query->partition_limit > 0)
        SAY(" partition limit %zu", query->partition_limit);
    if (query->has_tokens)
        SAY(" tokens %" PRId64 " %" PRId64, query->first_token, query->last_token);
    if (query->has_order)
        SAY(" order %s %s", schema->columns[query->order_column].name,
            query->descending ? "desc" : "asc");
    if (query->limit > 0)
        SAY(" limit %zu", query->limit);
    for (size_t i = 0; i < query->selected_count; i++) {
        struct ref_selector selector = query->selected[i];
        SAY("%s%s%s", i == 0 ? " select " : ", ", selectors[selector.what],
            selector.what == WIDECOL_SELECT_TOKEN ? "" : schema->columns[selector.column].name);
        say_value(" at ", &selector.element);
    }
    SAY("\n");
}

void trial_print_row(const char *label, const widecol_value *row, size_t width)
{
    SAY("%s%s", label, row == NULL ? "no row" : "");
    if (row != NULL)
        notation_print(stderr, row, width);
    SAY("\n");
}

void trial_fail(const struct trial *trial, const char *what)
{
    fixture_fail(__FILE__, __LINE__,
                 "seed %" PRIu64 ", step %zu, time %" PRId64 ": %s\n"
                 "Repeat with WIDECOL_SEED=%" PRIu64 " WIDECOL_RUNS=1 WIDECOL_TRACE=1",
                 trial->seed, trial->step, trial->clock.now_us, what, trial->seed);
}

void trial_expect(const struct trial *trial, const char *call, int status, int expected)
{
    if (status == expected)
        return;
    char what[1024];
    (void)snprintf(what, sizeof what, "%s gave %s, not %s: %s", call, widecol_status_name(status),
                   widecol_status_name(expected), widecol_errmsg(fx.db));
    trial_fail(trial, what);
}

void trial_check(const struct trial *trial, const char *call, int status)
{
    trial_expect(trial, call, status, WIDECOL_OK);
}
