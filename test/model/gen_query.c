/* gen_query.c - random queries, all of which the library must accept. */
#include "gen.h"
#include "support/fixture.h"

static void add_condition(struct ref_query *query, struct ref_condition condition)
{
    REQUIRE(query->condition_count < REF_MAX_CONDITIONS);
    query->conditions[query->condition_count++] = condition;
}

static void add(struct ref_query *query, size_t column, int comparison, widecol_value value)
{
    add_condition(query, (struct ref_condition){column, comparison, .value = value});
}

/* Adds an equality, one bound or two. */
static void add_bounds(struct dice *dice, const struct gen_table *table, size_t column,
                       struct ref_query *query)
{
    widecol_value low = gen_probe(dice, table, column);
    widecol_value high = gen_probe(dice, table, column);
    size_t form = dice_below(dice, 5);
    if (form == 0 || (form == 1 && column >= table->ref.schema.key_count)) {
        add(query, column, WIDECOL_EQ, low);
        return;
    }
    const struct ref_type *type = table->ref.schema.columns[column].type;
    bool swap = ref_compare(type, &low, &high) > 0 && dice_percent(dice, 90);
    if (form != 2)
        add(query, column, dice_percent(dice, 50) ? WIDECOL_GT : WIDECOL_GE, swap ? high : low);
    if (form != 3)
        add(query, column, dice_percent(dice, 50) ? WIDECOL_LT : WIDECOL_LE, swap ? low : high);
}

/* A distinct query has only the columns that are the same throughout a partition. */
static size_t pick_column(struct dice *dice, const struct ref_schema *schema,
                          const struct ref_query *query)
{
    for (;;) {
        size_t column = dice_below(dice, schema->column_count);
        if (!query->distinct || ref_is_per_partition(schema, column))
            return column;
    }
}

/* Adds a filter that the row at the query's key may well pass. */
static void add_filter(struct dice *dice, const struct gen_table *table, int64_t now_us,
                       struct ref_query *query)
{
    const struct ref_schema *schema = &table->ref.schema;
    size_t column = pick_column(dice, schema, query);
    if (column < schema->key_count && dice_percent(dice, 60))
        column = pick_column(dice, schema, query);
    if (column < schema->key_count && dice_percent(dice, 25)) {
        size_t end = column < schema->partition_count ? schema->partition_count : schema->key_count;
        size_t size = 1 + dice_below(dice, end - column);
        int comparison = (int)dice_between(dice, WIDECOL_EQ, WIDECOL_IN);
        add_condition(query, gen_tuple_filter(dice, table, column, size, comparison, query->key));
        return;
    }
    struct ref_place place = ref_find(&table->ref, query->key, schema->key_count, now_us);
    widecol_value sample = dice_percent(dice, 60) ? ref_value(&place, column) : widecol_null();
    add_condition(query, gen_filter(dice, table, column, sample));
}

static void set_order(struct dice *dice, size_t column, struct ref_query *query)
{
    query->has_order = true;
    query->order_column = column;
    query->descending = dice_percent(dice, 50);
}

static void name_partitions(struct dice *dice, const struct gen_table *table,
                            struct ref_query *query)
{
    size_t count = table->ref.schema.partition_count;
    size_t roll = dice_below(dice, 100);
    if (roll < 55) {
        query->key_count = count;
        return;
    }
    if (roll < 67) {
        int comparison = dice_percent(dice, 80) ? WIDECOL_IN : WIDECOL_EQ;
        add_condition(query, gen_tuple_filter(dice, table, 0, count, comparison, query->key));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (roll < 80 || dice_percent(dice, 25))
            add(query, i, WIDECOL_EQ, query->key[i]);
        else
            add_condition(query, gen_choices(dice, table, i, query->key[i]));
    }
}

static void add_tuple_bounds(struct dice *dice, const struct gen_table *table, size_t column,
                             struct ref_query *query)
{
    static const int comparisons[][2] = {
        {WIDECOL_GT, 0},          {WIDECOL_GE, 0},          {WIDECOL_LT, 0},
        {WIDECOL_LE, 0},          {WIDECOL_GE, WIDECOL_LT}, {WIDECOL_GT, WIDECOL_LE},
        {WIDECOL_GE, WIDECOL_LE}, {WIDECOL_EQ, 0},          {WIDECOL_IN, 0}};
    const int *chosen = comparisons[dice_below(dice, COUNT_OF(comparisons))];
    for (size_t i = 0; i < 2 && chosen[i] != 0; i++) {
        size_t size = table->ref.schema.key_count - column;
        if (dice_percent(dice, 40))
            size -= dice_below(dice, size);
        add_condition(query, gen_tuple_filter(dice, table, column, size, chosen[i], query->key));
    }
}

/* The prefix is given as a key, as equalities, or partly as each. INs and bounds may follow. */
static void make_slice(struct dice *dice, const struct gen_table *table, struct ref_query *query)
{
    const struct ref_schema *schema = &table->ref.schema;
    size_t first = schema->partition_count;
    size_t next = first;
    bool extends_key = query->key_count > 0 && dice_percent(dice, 75);
    for (; next < schema->key_count && dice_percent(dice, 35); next++) {
        if (extends_key)
            query->key_count++;
        else
            add(query, next, WIDECOL_EQ, query->key[next]);
    }
    if (first < schema->key_count && dice_percent(dice, 70)) {
        size_t last = next < schema->key_count ? next : next - 1;
        set_order(dice, first + dice_below(dice, last - first + 1), query);
    }
    for (; next < schema->key_count && dice_percent(dice, 22); next++)
        add_condition(query, gen_choices(dice, table, next, query->key[next]));
    if (next < schema->key_count && dice_percent(dice, 30))
        add_tuple_bounds(dice, table, next, query);
    else if (next < schema->key_count && dice_percent(dice, 55))
        add_bounds(dice, table, next, query);
}

/* Adds conditions for up to three indexes. Returns false if there is none to use. */
static bool make_lookup(struct dice *dice, const struct gen_table *table,
                        const struct ref_schema *usable, struct ref_query *query)
{
    size_t wanted = dice_percent(dice, 60) ? 1 : 2 + dice_below(dice, 2);
    size_t choices = usable->column_count * REF_INDEX_KINDS;
    size_t start = dice_below(dice, choices);
    size_t used = 0;
    for (size_t i = 0; i < choices && used < wanted; i++) {
        size_t column = (start + i) % choices / REF_INDEX_KINDS;
        int kind = (int)((start + i) % REF_INDEX_KINDS);
        if (usable->columns[column].index_ids[kind] == 0 ||
            (query->distinct && !ref_is_per_partition(usable, column)))
            continue;
        used++;
        if (usable->columns[column].is_multi_cell) {
            add_condition(query, gen_item_filter(dice, table, column, kind));
        } else if (dice_percent(dice, 15)) {
            widecol_value value = gen_probe(dice, table, column);
            add_condition(query, gen_choices(dice, table, column, value));
        } else {
            add_bounds(dice, table, column, query);
            if (!query->distinct && dice_percent(dice, 45))
                set_order(dice, column, query);
        }
    }
    return used > 0;
}

/* Mostly at or next to the token of a partition. */
static int64_t pick_token(struct dice *dice, const struct gen_table *table)
{
    if (dice_percent(dice, 20))
        return dice_percent(dice, 50) ? INT64_MIN : INT64_MAX;
    widecol_value key[REF_MAX_COLUMNS];
    gen_key(dice, table, key);
    uint64_t token = (uint64_t)ref_locate(&table->ref.schema, key).token;
    return (int64_t)(token + (uint64_t)dice_between(dice, -1, 1));
}

static void set_tokens(struct dice *dice, const struct gen_table *table, struct ref_query *query)
{
    int64_t a = pick_token(dice, table);
    int64_t b = pick_token(dice, table);
    bool swap = a > b && dice_percent(dice, 90);
    query->has_tokens = true;
    query->first_token = swap ? b : a;
    query->last_token = swap ? a : b;
}

static void set_selection(struct dice *dice, const struct gen_table *table, struct ref_query *query)
{
    const struct ref_schema *schema = &table->ref.schema;
    query->selected_count = 1 + dice_below(dice, REF_MAX_SELECTED);
    for (size_t i = 0; i < query->selected_count; i++) {
        struct ref_selector *selector = &query->selected[i];
        size_t column = pick_column(dice, schema, query);
        const struct ref_type *type = schema->columns[column].type;
        selector->column = column;
        if (dice_percent(dice, 10)) {
            selector->what = WIDECOL_SELECT_TOKEN;
            continue;
        }
        if (column >= schema->key_count && !schema->has_counters)
            selector->what = (int)dice_between(dice, WIDECOL_SELECT_VALUE, WIDECOL_SELECT_TTL);
        if (ref_has_elements(type) && dice_percent(dice, 40)) {
            widecol_value sample = gen_probe(dice, table, column);
            selector->element = gen_element(dice, type, &table->columns[column], &sample);
        }
    }
}

struct ref_query gen_query(struct dice *dice, const struct gen_table *table,
                           const struct ref_schema *usable, int64_t now_us)
{
    struct ref_query query = {.distinct = dice_percent(dice, 8)};
    gen_key(dice, table, query.key);
    size_t roll = dice_below(dice, 100);
    bool is_scan = roll < 20;
    bool is_lookup = roll >= 60 && make_lookup(dice, table, usable, &query);
    if (!is_scan && !is_lookup) {
        name_partitions(dice, table, &query);
        if (!query.distinct)
            make_slice(dice, table, &query);
    }
    if (dice_percent(dice, is_scan ? 35 : 5))
        set_tokens(dice, table, &query);
    for (int i = 0; i < 2; i++) {
        if (dice_percent(dice, is_scan ? 45 : 20))
            add_filter(dice, table, now_us, &query);
    }
    /* The conditions of a lookup can happen to name partitions, which rules out its order. */
    if (is_lookup && ref_names_partitions(usable, &query))
        query.has_order = false;
    if (dice_percent(dice, 45))
        set_selection(dice, table, &query);
    if (dice_percent(dice, 40))
        query.limit = 1 + dice_below(dice, dice_percent(dice, 70) ? 5 : 200);
    if (!query.distinct && !(is_lookup && query.has_order) && dice_percent(dice, 15))
        query.partition_limit = 1 + dice_below(dice, dice_percent(dice, 80) ? 3 : 100);
    return query;
}
