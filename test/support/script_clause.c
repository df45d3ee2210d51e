/* script_clause.c - turns the clauses of script.h into calls that narrow a query.
 * Their statuses are ignored, because widecol_query_run() repeats a failure. */
#include "support/script_clause.h"

#include "support/fixture.h"

int script_comparison(struct notation *in)
{
    static const struct {
        const char *sign;
        int comparison;
    } signs[] = {{"=", WIDECOL_EQ}, {"!=", WIDECOL_NE}, {"<=", WIDECOL_LE}, {">=", WIDECOL_GE},
                 {"<", WIDECOL_LT}, {">", WIDECOL_GT},  {"in", WIDECOL_IN}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (notation_accept(in, signs[i].sign))
            return signs[i].comparison;
    }
    if (!notation_accept(in, "contains"))
        fixture_fail(__FILE__, __LINE__, "no comparison at \"%s\"", in->at);
    return notation_accept(in, "key") ? WIDECOL_CONTAINS_KEY : WIDECOL_CONTAINS;
}

static void add_condition(struct notation *in, widecol_query *query)
{
    bool is_tuple = notation_accept(in, "tuple");
    const char *column = notation_word(in);
    const widecol_value *element = notation_element(in);
    int comparison = script_comparison(in);
    widecol_value value = notation_value(in);
    if (is_tuple)
        widecol_query_where_tuple(query, column, comparison, &value);
    else if (element != NULL)
        widecol_query_where_element(query, column, element, comparison, &value);
    else
        widecol_query_where(query, column, comparison, &value);
}

static void select_column(struct notation *in, widecol_query *query, int what)
{
    const char *column = notation_word(in);
    const widecol_value *element = notation_element(in);
    if (element != NULL)
        widecol_query_select_element(query, column, element, what);
    else
        widecol_query_select(query, column, what);
}

static void add_selection(struct notation *in, widecol_query *query)
{
    do {
        if (notation_accept(in, "token"))
            widecol_query_select(query, NULL, WIDECOL_SELECT_TOKEN);
        else if (notation_accept(in, "row-version"))
            widecol_query_select(query, NULL, WIDECOL_SELECT_VERSION);
        else if (notation_accept(in, "writetime"))
            select_column(in, query, WIDECOL_SELECT_WRITETIME);
        else if (notation_accept(in, "ttl"))
            select_column(in, query, WIDECOL_SELECT_TTL);
        else
            select_column(in, query, WIDECOL_SELECT_VALUE);
    } while (notation_accept(in, ","));
}

static void add_clause(struct notation *in, widecol_query *query)
{
    if (notation_accept(in, "key")) {
        widecol_value key[NOTATION_MAX_VALUES];
        size_t count = notation_values(in, key);
        widecol_query_key(query, key, count);
    } else if (notation_accept(in, "where")) {
        add_condition(in, query);
    } else if (notation_accept(in, "select")) {
        add_selection(in, query);
    } else if (notation_accept(in, "tokens")) {
        int64_t first = notation_value(in).integer;
        widecol_query_tokens(query, first, notation_value(in).integer);
    } else if (notation_accept(in, "order")) {
        const char *column = notation_word(in);
        bool descending = notation_accept(in, "desc");
        REQUIRE(descending || notation_accept(in, "asc"));
        widecol_query_order_by(query, column, descending ? WIDECOL_DESCENDING : WIDECOL_ASCENDING);
    } else if (notation_accept(in, "limit")) {
        widecol_query_limit(query, (uint64_t)notation_value(in).integer);
    } else if (notation_accept(in, "per-partition")) {
        widecol_query_partition_limit(query, (uint64_t)notation_value(in).integer);
    } else if (notation_accept(in, "distinct")) {
        widecol_query_distinct(query);
    } else {
        fixture_fail(__FILE__, __LINE__, "no clause at \"%s\"", in->at);
    }
}

widecol_query *script_clauses(struct notation *in, widecol_table *table)
{
    widecol_query *query;
    OK_ON(NULL, widecol_query_new(table, &query));
    while (!notation_at_end(in))
        add_clause(in, query);
    return query;
}
