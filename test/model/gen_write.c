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
    if (dice_percent(dice, table->habits.timestamps))
        with.timestamp_us = widecol_int(pick_timestamp(dice, now_us));
    if (dice_percent(dice, table->habits.ttls))
        with.ttl_s = widecol_int(ttls_s[dice_below(dice, COUNT_OF(ttls_s))]);
    return with;
}

static void fill_cells(struct dice *dice, struct gen_table *table, unsigned gap_percent,
                       struct ref_write *write)
{
    const struct ref_schema *schema = &table->ref.schema;
    for (size_t i = schema->key_count; i < write->count; i++) {
        struct gen_column *source = &table->columns[i];
        if (dice_percent(dice, gap_percent)) {
            write->values[i] = dice_percent(dice, 50) ? widecol_null() : (widecol_value){0};
            continue;
        }
        size_t slot = dice_below(dice, source->pool_count);
        if (source->unique)
            source->pool[slot] = gen_value(dice, schema, i, source);
        write->values[i] = source->pool[slot];
    }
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

struct ref_write gen_write(struct dice *dice, struct gen_table *table, int64_t now_us)
{
    const struct ref_schema *schema = &table->ref.schema;
    struct ref_write write = {.verb = REF_INSERT, .count = schema->column_count};
    write.with = gen_using(dice, table, now_us);
    gen_key(dice, table, write.values);
    if (dice_percent(dice, table->habits.deletes)) {
        make_delete(dice, table, &write);
        return write;
    }
    if (dice_percent(dice, table->habits.gaps))
        write.verb = REF_UPDATE;
    if (dice_percent(dice, table->habits.gaps))
        write.count -= dice_below(dice, schema->column_count - schema->key_count + 1);
    fill_cells(dice, table, table->habits.gaps, &write);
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
        fill_cells(dice, table, gap_percent, &writes[at]);
    }
    free(keys);
    return count;
}
