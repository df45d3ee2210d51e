/* ref_table.c - keeps the reference model's partitions and rows in order. */
#include "ref_table.h"

#include "support/fixture.h"

struct kept_delete {
    struct ref_write write;
    struct ref_cell tombstone;
};

static void array_insert(struct ref_array *array, size_t at, void *item)
{
    if (array->count == array->capacity) {
        array->capacity = (2 * array->capacity) + 1;
        void **grown = (void **)ref_alloc(array->capacity * sizeof *grown);
        for (size_t i = 0; i < array->count; i++)
            grown[i] = array->items[i];
        array->items = grown;
    }
    memmove((void *)&array->items[at + 1], (void *)&array->items[at],
            (array->count - at) * sizeof item);
    array->items[at] = item;
    array->count++;
}

bool ref_is_static(const struct ref_schema *schema, size_t column)
{
    return schema->columns[column].role == WIDECOL_STATIC;
}

bool ref_is_per_partition(const struct ref_schema *schema, size_t column)
{
    return column < schema->partition_count || ref_is_static(schema, column);
}

void ref_truncate(struct ref_table *table)
{
    table->partitions = (struct ref_array){0};
    table->first_explicit_s = REF_NEVER;
    table->least_grace_s = table->schema.gc_grace_s;
}

struct ref_table ref_snapshot(const struct ref_table *table)
{
    struct ref_table copy = {.schema = table->schema};
    for (size_t p = 0; p < table->partitions.count; p++) {
        const struct ref_partition *original = table->partitions.items[p];
        struct ref_partition *partition = ref_copy(original, sizeof *original);
        partition->rows = (struct ref_array){0};
        for (size_t r = 0; r < original->rows.count; r++)
            array_insert(&partition->rows, r,
                         ref_copy(original->rows.items[r], sizeof(struct ref_row)));
        array_insert(&copy.partitions, p, partition);
    }
    return copy;
}

static void drop_slot(struct ref_row *row, size_t column)
{
    for (size_t i = column; i < REF_MAX_COLUMNS; i++)
        row->slots[i] = i + 1 < REF_MAX_COLUMNS ? row->slots[i + 1] : NULL;
}

void ref_drop_column(struct ref_table *table, size_t column)
{
    struct ref_schema *schema = &table->schema;
    schema->column_count--;
    for (size_t i = column; i < schema->column_count; i++)
        schema->columns[i] = schema->columns[i + 1];
    for (size_t p = 0; p < table->partitions.count; p++) {
        struct ref_partition *partition = table->partitions.items[p];
        drop_slot(&partition->statics, column);
        for (size_t r = 0; r < partition->rows.count; r++)
            drop_slot(partition->rows.items[r], column);
    }
}

/* Each part of a composite key is its size in two bytes, its bytes, and a zero. */
static widecol_value serialize_key(const struct ref_schema *schema, const widecol_value *key)
{
    if (schema->partition_count == 1)
        return ref_serialize(schema->columns[0].type, key);
    widecol_value parts[REF_MAX_COLUMNS];
    size_t size = 0;
    for (size_t i = 0; i < schema->partition_count; i++) {
        parts[i] = ref_serialize(schema->columns[i].type, &key[i]);
        size += parts[i].size + 3;
    }
    uint8_t *bytes = ref_alloc(size);
    uint8_t *out = bytes;
    for (size_t i = 0; i < schema->partition_count; i++) {
        out[0] = (uint8_t)(parts[i].size >> 8);
        out[1] = (uint8_t)parts[i].size;
        memcpy(out + 2, parts[i].bytes, parts[i].size);
        out += parts[i].size + 3;
    }
    return widecol_bytes(bytes, size);
}

struct ref_partition ref_locate(const struct ref_schema *schema, const widecol_value *key)
{
    struct ref_partition partition = {.serialized_key = serialize_key(schema, key)};
    partition.token = ref_token(&partition.serialized_key);
    return partition;
}

int ref_compare_partitions(const struct ref_partition *a, const struct ref_partition *b)
{
    if (a->token != b->token)
        return REF_ORDER(a->token, b->token);
    return ref_compare_bytes(&a->serialized_key, &b->serialized_key);
}

int ref_compare_clustering(const struct ref_schema *schema, const widecol_value *a,
                           const widecol_value *b, size_t count)
{
    for (size_t i = schema->partition_count; i < count; i++) {
        int order = ref_compare(schema->columns[i].type, &a[i], &b[i]);
        if (order != 0)
            return schema->columns[i].role == WIDECOL_CLUSTERING_DESC ? -order : order;
    }
    return 0;
}

static bool covers(const struct ref_schema *schema, const struct ref_write *write,
                   const widecol_value *key)
{
    size_t next = write->count;
    if (ref_compare_clustering(schema, write->values, key, next) != 0)
        return false;
    if (write->low.kind != WIDECOL_UNSET) {
        int order = ref_compare(schema->columns[next].type, &key[next], &write->low);
        if (order < 0 || (order == 0 && (write->flags & WIDECOL_EXCLUDE_LOW) != 0))
            return false;
    }
    if (write->high.kind != WIDECOL_UNSET) {
        int order = ref_compare(schema->columns[next].type, &key[next], &write->high);
        if (order > 0 || (order == 0 && (write->flags & WIDECOL_EXCLUDE_HIGH) != 0))
            return false;
    }
    return true;
}

/* Each search returns NULL if there is no match, and sets *at to where one would go. */
static struct ref_partition *search_partitions(const struct ref_table *table,
                                               const struct ref_partition *wanted, size_t *at)
{
    *at = 0;
    for (size_t high = table->partitions.count; *at < high;) {
        size_t middle = (*at + high) / 2;
        int order = ref_compare_partitions(table->partitions.items[middle], wanted);
        if (order == 0)
            return table->partitions.items[middle];
        if (order < 0)
            *at = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static struct ref_row *search_rows(const struct ref_schema *schema,
                                   const struct ref_partition *partition, const widecol_value *key,
                                   size_t *at)
{
    *at = 0;
    for (size_t high = partition->rows.count; *at < high;) {
        size_t middle = (*at + high) / 2;
        struct ref_row *row = partition->rows.items[middle];
        int order = ref_compare_clustering(schema, row->key, key, schema->key_count);
        if (order == 0)
            return row;
        if (order < 0)
            *at = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

struct ref_place ref_find(const struct ref_table *table, const widecol_value *key, size_t count,
                          int64_t now_us)
{
    struct ref_place place = {.schema = &table->schema, .now_s = now_us / SECOND_US};
    struct ref_partition wanted = ref_locate(&table->schema, key);
    size_t at;
    place.partition = search_partitions(table, &wanted, &at);
    if (place.partition != NULL && count == table->schema.key_count)
        place.row = search_rows(&table->schema, place.partition, key, &at);
    if (place.row != NULL && !ref_row_is_live(&table->schema, place.row, place.now_s))
        place.row = NULL;
    return place;
}

struct ref_partition *ref_add_partition(struct ref_table *table, const widecol_value *key)
{
    struct ref_partition wanted = ref_locate(&table->schema, key);
    size_t at;
    struct ref_partition *partition = search_partitions(table, &wanted, &at);
    if (partition != NULL)
        return partition;
    partition = ref_copy(&wanted, sizeof wanted);
    memcpy(partition->statics.key, key, table->schema.partition_count * sizeof *key);
    array_insert(&table->partitions, at, partition);
    return partition;
}

static void keep_newest(struct ref_cell *deletion, const struct ref_cell *tombstone)
{
    if (!ref_shadows(deletion, tombstone))
        *deletion = *tombstone;
}

struct ref_row *ref_add_row(const struct ref_schema *schema, struct ref_partition *partition,
                            const widecol_value *key)
{
    size_t at;
    struct ref_row *row = search_rows(schema, partition, key, &at);
    if (row != NULL)
        return row;
    row = ref_alloc(sizeof *row);
    memcpy(row->key, key, schema->key_count * sizeof *key);
    for (size_t i = 0; i < partition->deletes.count; i++) {
        const struct kept_delete *kept = partition->deletes.items[i];
        if (covers(schema, &kept->write, key))
            keep_newest(&row->deletion, &kept->tombstone);
    }
    array_insert(&partition->rows, at, row);
    return row;
}

bool ref_delete(struct ref_table *table, const struct ref_write *write, struct ref_cell tombstone)
{
    struct ref_partition *partition = ref_add_partition(table, write->values);
    struct kept_delete kept = {*write, tombstone};
    array_insert(&partition->deletes, partition->deletes.count, ref_copy(&kept, sizeof kept));
    bool stored = write->verb == REF_DELETE;
    if (stored && write->count == table->schema.partition_count)
        keep_newest(&partition->statics.deletion, &tombstone);
    for (size_t i = 0; i < partition->rows.count; i++) {
        struct ref_row *row = partition->rows.items[i];
        if (covers(&table->schema, write, row->key)) {
            keep_newest(&row->deletion, &tombstone);
            stored = true;
        }
    }
    return stored;
}
