/* gen_table.c - random schemas, with the values that each column draws on. */
#include <stdio.h>

#include "gen.h"
#include "support/fixture.h"

enum { MANY_VALUES = 4000 };

/* One key column gives the table its size, and the others take few values. */
static size_t pool_size(struct dice *dice, const struct gen_table *table, size_t column,
                        size_t large_column)
{
    if (column >= table->ref.schema.key_count)
        return 2 + dice_below(dice, dice_percent(dice, 70) ? 8 : 400);
    if (table->shape == GEN_FEW_ROWS)
        return 1 + dice_below(dice, 4);
    if (column != large_column)
        return 1 + dice_below(dice, table->shape == GEN_SOME_ROWS ? 6 : 2);
    return table->shape == GEN_SOME_ROWS ? 100 : MANY_VALUES;
}

void gen_fill_pools(struct dice *dice, const struct ref_column *column, size_t pool_count,
                    struct gen_column *source)
{
    const struct ref_type *type = column->type;
    for (size_t part = 0; ref_is_collection(type) && part < type->part_count; part++) {
        for (size_t i = 0; i < GEN_ITEM_COUNT; i++)
            source->items[part][i] = gen_inner(dice, type->parts[part], source);
    }
    source->pool_count = pool_count;
    source->pool = ref_alloc(pool_count * sizeof *source->pool);
    for (size_t i = 0; i < pool_count; i++)
        source->pool[i] = gen_value(dice, column, source);
}

static int32_t pick_role(struct dice *dice, const struct gen_types *types,
                         const struct ref_schema *schema, size_t at)
{
    if (at < schema->partition_count)
        return WIDECOL_PARTITION_KEY;
    if (at < schema->key_count)
        return dice_percent(dice, 50) ? WIDECOL_CLUSTERING_ASC : WIDECOL_CLUSTERING_DESC;
    bool may_be_static = !types->is_plain && schema->key_count > schema->partition_count;
    return may_be_static && dice_percent(dice, 25) ? WIDECOL_STATIC : WIDECOL_REGULAR;
}

static const struct ref_type *pick_type(struct dice *dice, const struct gen_types *types,
                                        const struct ref_schema *schema, size_t at,
                                        size_t pool_count)
{
    bool is_key = at < schema->key_count;
    if (!is_key && schema->has_counters)
        return &ref_counter;
    if (!types->is_plain && pool_count < MANY_VALUES && dice_percent(dice, is_key ? 20 : 60))
        return gen_composite_type(dice, types, is_key);
    return gen_scalar_type(dice, is_key, pool_count == MANY_VALUES);
}

static void make_column(struct dice *dice, const struct gen_types *types, const char *name,
                        size_t pool_count, struct gen_table *table)
{
    struct ref_schema *schema = &table->ref.schema;
    size_t at = schema->column_count++;
    bool is_key = at < schema->key_count;
    struct ref_column *column = &schema->columns[at];
    *column = (struct ref_column){.role = pick_role(dice, types, schema, at)};
    (void)snprintf(column->name, sizeof column->name, "%s", name);
    column->type = pick_type(dice, types, schema, at, pool_count);
    column->is_multi_cell =
        !is_key && ref_can_be_multi_cell(column->type) && dice_percent(dice, 75);

    struct gen_column *source = &table->columns[at];
    *source = (struct gen_column){.flavour = (enum gen_flavour)dice_below(dice, GEN_LONG + 1)};
    if (column->type->width == 0)
        source->base = dice_between(dice, 0, 3);
    else if (dice_percent(dice, 60))
        source->base = dice_between(dice, column->type->min, column->type->max);
    source->unique = !is_key && dice_percent(dice, 50);
    if (at < schema->partition_count) {
        source->is_exact = true;
        source->is_never_empty = schema->partition_count == 1;
    } else {
        source->is_exact = dice_percent(dice, 50);
        source->is_never_empty = source->is_exact && dice_percent(dice, 70);
    }
    source->may_be_huge = !is_key && !source->is_exact && source->flavour == GEN_LONG;
    gen_fill_pools(dice, column, pool_count, source);
}

void gen_add_column(struct dice *dice, const struct gen_types *types, const char *name,
                    struct gen_table *table)
{
    make_column(dice, types, name, pool_size(dice, table, table->ref.schema.column_count, 0),
                table);
}

void gen_settings(struct dice *dice, struct ref_schema *schema)
{
    bool expires = !schema->has_counters && dice_percent(dice, 20);
    schema->default_ttl_s = expires ? dice_between(dice, 1, 300) : 0;
    schema->gc_grace_s = dice_percent(dice, 50) ? 0 : 10 * DAY_S;
}

struct gen_habits gen_habits(struct dice *dice)
{
    static const unsigned rates[] = {0, 0, 5, 30, 90};
    struct gen_habits habits = {0};
    if (dice_percent(dice, 20))
        return habits;
    habits.deletes = (unsigned)dice_below(dice, 35);
    habits.gaps = (unsigned)dice_below(dice, 50);
    habits.timestamps = rates[dice_below(dice, COUNT_OF(rates))];
    habits.ttls = rates[dice_below(dice, COUNT_OF(rates))];
    return habits;
}

void gen_table(struct dice *dice, const struct gen_types *types, const char *name,
               enum gen_shape shape, struct gen_table *table)
{
    *table = (struct gen_table){.shape = shape, .habits = gen_habits(dice)};
    struct ref_schema *schema = &table->ref.schema;
    (void)snprintf(schema->name, sizeof schema->name, "%s", name);
    schema->partition_count = dice_percent(dice, 60) ? 1 : 2 + dice_below(dice, 2);
    size_t clustering_count = (size_t)dice_between(dice, shape == GEN_WIDE_PARTITIONS ? 1 : 0, 3);
    schema->key_count = schema->partition_count + clustering_count;
    schema->has_counters = !types->is_plain && dice_percent(dice, 14);
    table->takes_conditions = !schema->has_counters && dice_percent(dice, 50);
    size_t column_count =
        schema->key_count + (schema->has_counters ? 1 + dice_below(dice, 4) : dice_below(dice, 7));
    gen_settings(dice, schema);
    ref_truncate(&table->ref);

    size_t large_column = dice_below(dice, schema->key_count);
    if (shape == GEN_WIDE_PARTITIONS)
        large_column = schema->partition_count + dice_below(dice, clustering_count);
    else if (shape == GEN_MANY_PARTITIONS)
        large_column = dice_below(dice, schema->partition_count);
    for (size_t i = 0; i < column_count; i++) {
        const char column[] = {(char)('a' + i), '\0'};
        make_column(dice, types, column, pool_size(dice, table, i, large_column), table);
    }
}

widecol_value gen_probe(struct dice *dice, const struct gen_table *table, size_t column)
{
    const struct gen_column *source = &table->columns[column];
    if (dice_percent(dice, 5))
        return gen_value(dice, &table->ref.schema.columns[column], source);
    return source->pool[dice_below(dice, source->pool_count)];
}

void gen_key(struct dice *dice, const struct gen_table *table, widecol_value *key)
{
    const struct ref_array *partitions = &table->ref.partitions;
    size_t key_count = table->ref.schema.key_count;
    if (partitions->count > 0 && dice_percent(dice, 60)) {
        const struct ref_partition *partition =
            partitions->items[dice_below(dice, partitions->count)];
        if (partition->rows.count > 0) {
            const struct ref_row *row =
                partition->rows.items[dice_below(dice, partition->rows.count)];
            memcpy(key, row->key, key_count * sizeof *key);
            return;
        }
    }
    for (size_t i = 0; i < key_count; i++)
        key[i] = gen_probe(dice, table, i);
}
