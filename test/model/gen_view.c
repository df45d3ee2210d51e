/* gen_view.c - random views of a table. */
#include <stdio.h>

#include "gen.h"

static bool has_source(const struct ref_view *view, const struct ref_selector *source)
{
    for (size_t i = 0; i < view->schema.column_count; i++) {
        if (view->sources[i].column == source->column &&
            ref_identical(&view->sources[i].element, &source->element))
            return true;
    }
    return false;
}

/* Adds a regular column, or an entry of a map, if it can be part of a key. */
static void try_extra_key(struct dice *dice, const struct gen_table *base, size_t column,
                          struct ref_view *view)
{
    const struct ref_column *described = &base->ref.schema.columns[column];
    const struct gen_column *values = &base->columns[column];
    struct ref_selector source = {.column = column};
    if (described->type->family == REF_MAP && (described->is_multi_cell || dice_percent(dice, 50)))
        source.element = values->items[0][dice_below(dice, GEN_ITEM_COUNT)];
    else if (described->is_multi_cell || values->may_be_huge)
        return;
    if (described->role == WIDECOL_REGULAR && !has_source(view, &source) &&
        ref_has_order(ref_element_type(described->type, &source.element)))
        view->sources[view->schema.column_count++] = source;
}

/* A user type can gain a field, unless the table's own partition key has it. */
static bool suits_partition_key(const struct gen_table *base, const struct ref_selector *source)
{
    const struct ref_schema *schema = &base->ref.schema;
    return source->column < schema->partition_count ||
           (base->columns[source->column].is_exact &&
            !ref_has_family(schema->columns[source->column].type, REF_USER));
}

static void swap(struct ref_selector *a, struct ref_selector *b)
{
    struct ref_selector held = *a;
    *a = *b;
    *b = held;
}

static void choose_key(struct dice *dice, const struct gen_table *base, struct ref_view *view)
{
    const struct ref_schema *from = &base->ref.schema;
    struct ref_schema *schema = &view->schema;
    for (; schema->column_count < from->key_count; schema->column_count++)
        view->sources[schema->column_count].column = schema->column_count;
    size_t wanted = from->key_count + dice_below(dice, GEN_MAX_VIEW_EXTRAS + 1);
    for (int i = 0; i < 5 && schema->column_count < wanted && from->column_count > from->key_count;
         i++)
        try_extra_key(dice, base,
                      from->key_count + dice_below(dice, from->column_count - from->key_count),
                      view);
    schema->key_count = schema->column_count;
    for (size_t i = 1; i < schema->key_count; i++)
        swap(&view->sources[i], &view->sources[dice_below(dice, i + 1)]);

    wanted = dice_percent(dice, 70) ? 1 : 2 + dice_below(dice, 2);
    for (size_t i = 0; i < schema->key_count && schema->partition_count < wanted; i++) {
        if (!suits_partition_key(base, &view->sources[i]))
            continue;
        if (wanted == 1 && !base->columns[view->sources[i].column].is_never_empty)
            wanted++;
        swap(&view->sources[i], &view->sources[schema->partition_count++]);
    }
}

static void describe_column(struct dice *dice, const struct gen_table *base, size_t at,
                            struct ref_view *view, struct gen_column *values)
{
    const struct ref_selector *source = &view->sources[at];
    const struct ref_column *from = &base->ref.schema.columns[source->column];
    struct ref_column *column = &view->schema.columns[at];
    bool is_entry = source->element.kind != WIDECOL_UNSET;
    column->type = ref_element_type(from->type, &source->element);
    column->is_multi_cell = from->is_multi_cell && !is_entry;
    if (is_entry || dice_percent(dice, 15))
        (void)snprintf(column->name, sizeof column->name, "as_%c", (char)('a' + at));
    else
        memcpy(column->name, from->name, sizeof column->name);
    if (at < view->schema.partition_count)
        column->role = WIDECOL_PARTITION_KEY;
    else if (at < view->schema.key_count)
        column->role = dice_percent(dice, 50) ? WIDECOL_CLUSTERING_ASC : WIDECOL_CLUSTERING_DESC;

    *values = base->columns[source->column];
    if (is_entry) {
        gen_fill_pools(dice, column, GEN_ITEM_COUNT, values);
        memcpy(values->pool, base->columns[source->column].items[1], sizeof values->items[1]);
    }
}

void gen_view(struct dice *dice, const struct gen_table *base, const char *name,
              struct ref_view *view, struct gen_table *table)
{
    const struct ref_schema *from = &base->ref.schema;
    *view = (struct ref_view){.base_key_count = from->key_count};
    *table = (struct gen_table){0};
    (void)snprintf(view->schema.name, sizeof view->schema.name, "%s", name);
    choose_key(dice, base, view);
    unsigned kept_percent = dice_percent(dice, 40) ? 100 : 50;
    for (size_t i = from->key_count; i < from->column_count; i++) {
        struct ref_selector source = {.column = i};
        if (ref_is_static(from, i) || has_source(view, &source))
            continue;
        if (dice_percent(dice, kept_percent))
            view->sources[view->schema.column_count++] = source;
        else
            view->is_partial = true;
    }
    for (size_t i = 0; i < view->schema.column_count; i++)
        describe_column(dice, base, i, view, &table->columns[i]);
    table->ref.schema = view->schema;

    for (int i = 0; i < 2; i++) {
        size_t column = dice_below(dice, from->column_count);
        if (!ref_is_static(from, column) && dice_percent(dice, 25))
            view->filter.conditions[view->filter.condition_count++] =
                gen_filter(dice, base, column, widecol_null());
    }
}
