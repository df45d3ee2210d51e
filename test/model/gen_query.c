/* gen_query.c - random queries, all of which the library must accept. */
#include "gen.h"
#include "support/fixture.h"

static void add(struct ref_query *query, size_t column, int comparison, widecol_value value)
{
    REQUIRE(query->condition_count < REF_MAX_CONDITIONS);
    query->conditions[query->condition_count++] = (struct ref_condition){column, comparison, value};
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

static void add_filter(struct dice *dice, const struct gen_table *table, size_t first_column,
                       struct ref_query *query)
{
    const struct ref_schema *schema = &table->ref.schema;
    if (first_column == schema->column_count)
        return;
    size_t column = first_column + dice_below(dice, schema->column_count - first_column);
    bool has_order = schema->columns[column].type->family != REF_DURATION;
    int comparison = (int)dice_between(dice, WIDECOL_EQ, has_order ? WIDECOL_GE : WIDECOL_NE);
    add(query, column, comparison, gen_probe(dice, table, column));
}

static void set_order(struct dice *dice, size_t column, struct ref_query *query)
{
    query->has_order = true;
    query->order_column = column;
    query->descending = dice_percent(dice, 50);
}

/* The prefix is given as a key, as equalities, or partly as each. */
static void make_slice(struct dice *dice, const struct gen_table *table, struct ref_query *query)
{
    const struct ref_schema *schema = &table->ref.schema;
    size_t first = schema->partition_count;
    gen_key(dice, table, query->key);
    size_t prefix = first;
    while (prefix < schema->key_count && dice_percent(dice, 40))
        prefix++;
    query->key_count = prefix;
    if (dice_percent(dice, 30))
        query->key_count = dice_percent(dice, 50) ? 0 : first;
    for (size_t i = query->key_count; i < prefix; i++)
        add(query, i, WIDECOL_EQ, query->key[i]);
    if (prefix < schema->key_count && dice_percent(dice, 60))
        add_bounds(dice, table, prefix, query);
    if (first < schema->key_count && dice_percent(dice, 70)) {
        size_t last = prefix < schema->key_count ? prefix : prefix - 1;
        set_order(dice, first + dice_below(dice, last - first + 1), query);
    }
}

/* Returns false if the table has no index. */
static bool make_lookup(struct dice *dice, const struct gen_table *table,
                        const struct ref_schema *usable, struct ref_query *query)
{
    size_t start = dice_below(dice, usable->column_count);
    for (size_t i = 0; i < usable->column_count; i++) {
        size_t column = (start + i) % usable->column_count;
        if (usable->columns[column].index_id == 0)
            continue;
        add_bounds(dice, table, column, query);
        if (dice_percent(dice, 50))
            set_order(dice, column, query);
        return true;
    }
    return false;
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

static void set_selection(struct dice *dice, const struct ref_schema *schema,
                          struct ref_query *query)
{
    query->selected_count = 1 + dice_below(dice, REF_MAX_SELECTED);
    for (size_t i = 0; i < query->selected_count; i++) {
        struct ref_selector *selector = &query->selected[i];
        selector->column = dice_below(dice, schema->column_count);
        if (dice_percent(dice, 10))
            selector->what = WIDECOL_SELECT_TOKEN;
        else if (selector->column >= schema->key_count)
            selector->what = (int)dice_between(dice, WIDECOL_SELECT_VALUE, WIDECOL_SELECT_TTL);
    }
}

struct ref_query gen_query(struct dice *dice, const struct gen_table *table,
                           const struct ref_schema *usable)
{
    struct ref_query query = {0};
    size_t roll = dice_below(dice, 100);
    bool is_scan = roll < 20;
    if (!is_scan && (roll < 60 || !make_lookup(dice, table, usable, &query)))
        make_slice(dice, table, &query);
    if (dice_percent(dice, is_scan ? 50 : 5))
        set_tokens(dice, table, &query);
    for (int i = 0; i < 2; i++) {
        if (dice_percent(dice, 20))
            add_filter(dice, table, is_scan ? 0 : usable->partition_count, &query);
    }
    if (dice_percent(dice, 45))
        set_selection(dice, usable, &query);
    if (dice_percent(dice, 40))
        query.limit = 1 + dice_below(dice, dice_percent(dice, 70) ? 5 : 200);
    return query;
}
