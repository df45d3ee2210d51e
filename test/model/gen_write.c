/* gen_write.c - random writes. */
#include <stdlib.h>

#include "gen.h"
#include "support/fixture.h"

/* Draws on few values, so that timestamps tie with each other and with automatic ones. */
static int64_t pick_timestamp(struct dice *dice, int64_t now_us)
{
    size_t roll = dice_below(dice, 200);
    if (roll == 0)
        return dice_percent(dice, 50) ? INT64_MIN + 1 : INT64_MAX;
    if (roll < 70)
        return dice_between(dice, -2, 5);
    if (roll < 150)
        return now_us + dice_between(dice, -1, 1);
    if (roll < 170)
        return (now_us / SECOND_US + dice_between(dice, -3, 3)) * SECOND_US;
    return dice_between(dice, START_US - SECOND_US, now_us);
}

widecol_using gen_using(struct dice *dice, const struct gen_table *table, int64_t now_us)
{
    static const int64_t ttls_s[] = {0, 1, 2, 3, 10, 60, 3600, 20 * DAY_S, WIDECOL_MAX_TTL_S};
    widecol_using with = {0};
    if (table->ref.schema.has_counters)
        return with;
    if (dice_percent(dice, table->habits.timestamps)) {
        int64_t timestamp_us = pick_timestamp(dice, now_us);
        bool is_too_late = table->takes_conditions && timestamp_us >= now_us;
        with.timestamp_us = widecol_int(is_too_late ? now_us - 1 : timestamp_us);
    }
    if (dice_percent(dice, table->habits.ttls))
        with.ttl_s = widecol_int(ttls_s[dice_below(dice, COUNT_OF(ttls_s))]);
    return with;
}

static widecol_value pick_value(struct dice *dice, struct gen_table *table, size_t column)
{
    struct gen_column *source = &table->columns[column];
    size_t slot = dice_below(dice, source->pool_count);
    if (source->unique)
        source->pool[slot] = gen_value(dice, &table->ref.schema.columns[column], source);
    return source->pool[slot];
}

/* Most writes leave static columns alone, so that their values get to be old. */
static void fill_cells(struct dice *dice, struct gen_table *table, unsigned gap_percent,
                       struct ref_write *write)
{
    const struct ref_schema *schema = &table->ref.schema;
    for (size_t i = schema->key_count; i < write->count; i++) {
        if (ref_is_static(schema, i) && dice_percent(dice, 60))
            continue;
        if (schema->has_counters || dice_percent(dice, gap_percent))
            write->values[i] = dice_percent(dice, 50) ? widecol_null() : (widecol_value){0};
        else
            write->values[i] = pick_value(dice, table, i);
    }
}

/* Keeps only the static values, of which `column` is then one, and perhaps no clustering key. */
static void keep_statics(struct dice *dice, struct gen_table *table, size_t column,
                         struct ref_write *write)
{
    const struct ref_schema *schema = &table->ref.schema;
    size_t first = dice_percent(dice, 75) ? schema->partition_count : schema->key_count;
    for (size_t i = first; i < write->count; i++) {
        if (!ref_is_static(schema, i))
            write->values[i] = (widecol_value){0};
    }
    if (write->values[column].kind == WIDECOL_UNSET)
        write->values[column] =
            schema->has_counters ? widecol_null() : pick_value(dice, table, column);
}

static void make_element_edit(struct dice *dice, const struct gen_table *table,
                              const widecol_value *present, struct ref_write *write)
{
    const struct ref_type *type = table->ref.schema.columns[write->column].type;
    const struct gen_column *source = &table->columns[write->column];
    write->verb = REF_EDIT_ELEMENT;
    write->element = gen_element(dice, type, source, present);
    if (dice_percent(dice, 35))
        write->operand = widecol_null();
    else if (type->family == REF_USER)
        write->operand = gen_inner(dice, ref_element_type(type, &write->element), source);
    else
        write->operand = source->items[type->part_count - 1][dice_below(dice, GEN_ITEM_COUNT)];
}

static widecol_value pick_removals(struct dice *dice, const struct ref_type *type,
                                   const struct gen_column *source, const widecol_value *present)
{
    size_t count = dice_below(dice, 4);
    widecol_value *items = ref_alloc(count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        if (present->size > 0 && dice_percent(dice, 60))
            items[i] = present->items[type->part_count * dice_below(dice, present->size)];
        else
            items[i] = source->items[0][dice_below(dice, GEN_ITEM_COUNT)];
    }
    return widecol_list(items, count);
}

static void make_addition(struct dice *dice, struct gen_table *table, size_t column,
                          struct ref_write *write)
{
    const struct ref_schema *schema = &table->ref.schema;
    write->verb = REF_EDIT;
    write->edit = WIDECOL_ADD;
    write->column = column;
    write->operand = pick_value(dice, table, column);
    bool is_short = ref_is_static(schema, column) && dice_percent(dice, 60);
    write->count = is_short ? schema->partition_count : schema->key_count;
}

static void make_edit(struct dice *dice, struct gen_table *table, size_t column, int64_t now_us,
                      struct ref_write *write)
{
    const struct ref_type *type = table->ref.schema.columns[column].type;
    make_addition(dice, table, column, write);
    if (type == &ref_counter)
        return;
    struct ref_place place = ref_find(&table->ref, write->values, write->count, now_us);
    widecol_value present = ref_value(&place, column);
    if (type->family == REF_USER || (type->family != REF_SET && dice_percent(dice, 35))) {
        make_element_edit(dice, table, &present, write);
    } else if (dice_percent(dice, 35)) {
        write->edit = WIDECOL_REMOVE;
        write->operand = pick_removals(dice, type, &table->columns[column], &present);
    } else if (type->family == REF_LIST && dice_percent(dice, 50)) {
        write->edit = WIDECOL_PREPEND;
    }
    if (write->edit == WIDECOL_REMOVE || write->operand.kind == WIDECOL_NULL)
        write->with.ttl_s = (widecol_value){0};
}

static size_t pick_cell_column(struct dice *dice, const struct ref_schema *schema)
{
    return schema->key_count + dice_below(dice, schema->column_count - schema->key_count);
}

/* One range in ten stays backwards, and so empty. */
static void make_range(struct dice *dice, const struct gen_table *table, struct ref_write *write)
{
    const struct ref_schema *schema = &table->ref.schema;
    write->verb = REF_DELETE_RANGE;
    write->count =
        schema->partition_count + dice_below(dice, schema->key_count - schema->partition_count);
    const struct ref_type *type = schema->columns[write->count].type;
    widecol_value first = write->values[write->count];
    widecol_value second = gen_probe(dice, table, write->count);
    /* Narrow ranges let many of them pile up before a wide partition is gone. */
    for (size_t i = table->shape == GEN_WIDE_PARTITIONS ? dice_below(dice, 200) : 0; i > 0; i--) {
        widecol_value other = gen_probe(dice, table, write->count);
        if (ref_compare(type, &first, &other) == ref_compare(type, &other, &second))
            second = other;
    }
    bool swap = ref_compare(type, &first, &second) > 0 && dice_percent(dice, 90);
    unsigned closed_percent = table->shape == GEN_WIDE_PARTITIONS ? 97 : 75;
    if (dice_percent(dice, closed_percent))
        write->low = swap ? second : first;
    if (dice_percent(dice, closed_percent))
        write->high = swap ? first : second;
    if (write->low.kind != WIDECOL_UNSET && dice_percent(dice, 50))
        write->flags |= WIDECOL_EXCLUDE_LOW;
    if (write->high.kind != WIDECOL_UNSET && dice_percent(dice, 50))
        write->flags |= WIDECOL_EXCLUDE_HIGH;
}

static void make_delete(struct dice *dice, const struct gen_table *table, struct ref_write *write)
{
    const struct ref_schema *schema = &table->ref.schema;
    size_t clustering_count = schema->key_count - schema->partition_count;
    write->with.ttl_s = (widecol_value){0};
    if (clustering_count > 0 && dice_percent(dice, 40)) {
        make_range(dice, table, write);
        return;
    }
    write->verb = REF_DELETE;
    write->count = schema->key_count;
    if (dice_percent(dice, table->shape == GEN_WIDE_PARTITIONS ? 5 : 40))
        write->count -= dice_below(dice, clustering_count + 1);
}

struct ref_write gen_write(struct dice *dice, struct gen_table *table, const widecol_value *key,
                           int64_t now_us)
{
    const struct ref_schema *schema = &table->ref.schema;
    struct ref_write write = {.verb = REF_INSERT, .count = schema->column_count};
    write.with = gen_using(dice, table, now_us);
    if (key == NULL)
        gen_key(dice, table, write.values);
    else
        memcpy(write.values, key, schema->key_count * sizeof *key);
    if (dice_percent(dice, table->habits.deletes)) {
        make_delete(dice, table, &write);
        return write;
    }
    size_t column = pick_cell_column(dice, schema);
    bool has_cells = column < schema->column_count;
    if (has_cells && (schema->has_counters || schema->columns[column].is_multi_cell) &&
        dice_percent(dice, 80)) {
        make_edit(dice, table, column, now_us, &write);
        return write;
    }
    if (schema->has_counters || dice_percent(dice, table->habits.gaps))
        write.verb = REF_UPDATE;
    bool only_statics = has_cells && ref_is_static(schema, column) && dice_percent(dice, 70);
    if (!only_statics && dice_percent(dice, table->habits.gaps))
        write.count -= dice_below(dice, schema->column_count - schema->key_count + 1);
    fill_cells(dice, table, table->habits.gaps, &write);
    if (only_statics)
        keep_statics(dice, table, column, &write);
    return write;
}

struct placed_key {
    const struct ref_schema *schema;
    struct ref_partition partition;
    widecol_value key[REF_MAX_COLUMNS];
};

static int compare_keys(const void *left, const void *right)
{
    const struct placed_key *a = left;
    const struct placed_key *b = right;
    int order = ref_compare_partitions(&a->partition, &b->partition);
    if (order != 0)
        return order;
    return ref_compare_clustering(a->schema, a->key, b->key, a->schema->key_count);
}

static size_t make_sorted_keys(struct dice *dice, const struct gen_table *table,
                               struct placed_key *keys, size_t count)
{
    const struct ref_schema *schema = &table->ref.schema;
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < schema->key_count; i++)
            keys[k].key[i] = table->columns[i].pool[dice_below(dice, table->columns[i].pool_count)];
        keys[k].schema = schema;
        keys[k].partition = ref_locate(schema, keys[k].key);
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    size_t distinct = 0;
    for (size_t k = 0; k < count; k++) {
        if (distinct == 0 || compare_keys(&keys[distinct - 1], &keys[k]) != 0)
            keys[distinct++] = keys[k];
    }
    return distinct;
}

size_t gen_load(struct dice *dice, struct gen_table *table, struct ref_write *writes, size_t count)
{
    enum { ASCENDING, DESCENDING, SHUFFLED, ORDER_COUNT };
    struct placed_key *keys = calloc(count, sizeof *keys);
    REQUIRE(keys != NULL);
    count = make_sorted_keys(dice, table, keys, count);
    size_t order = dice_below(dice, ORDER_COUNT);
    unsigned gap_percent = dice_percent(dice, 30) ? table->habits.gaps : 0;
    for (size_t k = 0; k < count; k++) {
        size_t at = order == DESCENDING ? count - 1 - k : k;
        if (order == SHUFFLED) {
            at = dice_below(dice, k + 1);
            writes[k] = writes[at];
        }
        writes[at] =
            (struct ref_write){.verb = REF_INSERT, .count = table->ref.schema.column_count};
        memcpy(writes[at].values, keys[k].key, sizeof keys[k].key);
        if (table->ref.schema.has_counters)
            make_addition(dice, table, pick_cell_column(dice, &table->ref.schema), &writes[at]);
        else
            fill_cells(dice, table, gap_percent, &writes[at]);
    }
    free(keys);
    return count;
}
