/* gen_table.c - random schemas, with the values that each column draws on. */
#include <stdio.h>

#include "gen.h"
#include "support/fixture.h"

enum { MANY_VALUES = 4000 };

static const struct ref_type *pick_type(struct dice *dice, bool is_key, bool needs_many_values)
{
    static const char *const common[] = {"text", "text", "bigint", "int", "double"};
    const char *wanted = dice_percent(dice, 40) ? common[dice_below(dice, COUNT_OF(common))] : NULL;
    for (;;) {
        const struct ref_type *type = &ref_types[dice_below(dice, REF_TYPE_COUNT)];
        if ((is_key && type->family == REF_DURATION) || (needs_many_values && type->width == 1))
            continue;
        if (wanted == NULL || strcmp(type->name, wanted) == 0)
            return type;
    }
}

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

static void make_column(struct dice *dice, struct gen_table *table, size_t at, size_t pool_count)
{
    struct ref_schema *schema = &table->ref.schema;
    struct ref_column *column = &schema->columns[at];
    (void)snprintf(column->name, sizeof column->name, "%c", (char)('a' + at));
    column->type = pick_type(dice, at < schema->key_count, pool_count == MANY_VALUES);
    if (at < schema->partition_count)
        column->role = WIDECOL_PARTITION_KEY;
    else if (at < schema->key_count)
        column->role = dice_percent(dice, 50) ? WIDECOL_CLUSTERING_ASC : WIDECOL_CLUSTERING_DESC;

    struct gen_column *source = &table->columns[at];
    source->flavour = (enum gen_flavour)dice_below(dice, GEN_LONG + 1);
    if (column->type->width == 0)
        source->base = dice_between(dice, 0, 3);
    else if (dice_percent(dice, 60))
        source->base = dice_between(dice, column->type->min, column->type->max);
    source->unique = at >= schema->key_count && dice_percent(dice, 50);
    source->pool_count = pool_count;
    source->pool = ref_alloc(pool_count * sizeof *source->pool);
    for (size_t i = 0; i < pool_count; i++)
        source->pool[i] = gen_value(dice, schema, at, source);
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

void gen_table(struct dice *dice, const char *name, enum gen_shape shape, struct gen_table *table)
{
    *table = (struct gen_table){.shape = shape, .habits = gen_habits(dice)};
    ref_truncate(&table->ref);
    struct ref_schema *schema = &table->ref.schema;
    (void)snprintf(schema->name, sizeof schema->name, "%s", name);
    schema->partition_count = dice_percent(dice, 60) ? 1 : 2 + dice_below(dice, 2);
    size_t clustering_count = (size_t)dice_between(dice, shape == GEN_WIDE_PARTITIONS ? 1 : 0, 3);
    schema->key_count = schema->partition_count + clustering_count;
    schema->column_count = schema->key_count + dice_below(dice, 7);
    schema->default_ttl_s = dice_percent(dice, 20) ? dice_between(dice, 1, 300) : 0;
    schema->gc_grace_s = dice_percent(dice, 50) ? 0 : 10 * DAY_S;

    size_t large_column = dice_below(dice, schema->key_count);
    if (shape == GEN_WIDE_PARTITIONS)
        large_column = schema->partition_count + dice_below(dice, clustering_count);
    else if (shape == GEN_MANY_PARTITIONS)
        large_column = dice_below(dice, schema->partition_count);
    for (size_t i = 0; i < schema->column_count; i++)
        make_column(dice, table, i, pool_size(dice, table, i, large_column));
}

widecol_value gen_probe(struct dice *dice, const struct gen_table *table, size_t column)
{
    const struct gen_column *source = &table->columns[column];
    if (dice_percent(dice, 5))
        return gen_value(dice, &table->ref.schema, column, source);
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
