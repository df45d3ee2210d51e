/* ref_write.c - applies writes to the reference model. */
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

static size_t row_bytes(const struct ref_schema *schema)
{
    size_t cell_count = schema->column_count - schema->key_count;
    return sizeof(struct ref_row) + (cell_count * sizeof(struct ref_cell));
}

void ref_truncate(struct ref_table *table)
{
    table->partitions = (struct ref_array){0};
    table->first_explicit_s = REF_NEVER;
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
                         ref_copy(original->rows.items[r], row_bytes(&table->schema)));
        array_insert(&copy.partitions, p, partition);
    }
    return copy;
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

static int compare_stamps(const struct ref_cell *a, const struct ref_cell *b)
{
    if (a->timestamp_us != b->timestamp_us)
        return REF_ORDER(a->timestamp_us, b->timestamp_us);
    return REF_ORDER(a->counter, b->counter);
}

static bool shadows(const struct ref_cell *deletion, const struct ref_cell *cell)
{
    return deletion->value.kind != WIDECOL_UNSET && compare_stamps(deletion, cell) >= 0;
}

bool ref_is_live(const struct ref_row *row, const struct ref_cell *cell, int64_t now_s)
{
    return cell->value.kind > WIDECOL_NULL && now_s < cell->expires_s &&
           !shadows(&row->deletion, cell);
}

/* Equal stamps are both tombstones or both values, as the counter tells the two apart.
 * `type` is NULL for markers and deletions. */
static bool beats(const struct ref_type *type, const struct ref_cell *a, const struct ref_cell *b)
{
    if (b->value.kind == WIDECOL_UNSET)
        return true;
    if (compare_stamps(a, b) != 0)
        return compare_stamps(a, b) > 0;
    if (a->expires_s != b->expires_s)
        return b->expires_s == REF_NEVER ||
               (a->expires_s != REF_NEVER && a->expires_s > b->expires_s);
    if (type == NULL || a->value.kind == WIDECOL_NULL)
        return false;
    widecol_value a_bytes = ref_serialize(type, &a->value);
    widecol_value b_bytes = ref_serialize(type, &b->value);
    return ref_compare_bytes(&a_bytes, &b_bytes) > 0;
}

static void merge(const struct ref_type *type, struct ref_cell *held, struct ref_cell offered)
{
    if (beats(type, &offered, held))
        *held = offered;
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

static struct ref_partition *find_or_add_partition(struct ref_table *table,
                                                   const widecol_value *key)
{
    struct ref_partition wanted = ref_locate(&table->schema, key);
    size_t low = 0;
    for (size_t high = table->partitions.count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = ref_compare_partitions(table->partitions.items[middle], &wanted);
        if (order == 0)
            return table->partitions.items[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct ref_partition *partition = ref_copy(&wanted, sizeof wanted);
    array_insert(&table->partitions, low, partition);
    return partition;
}

static struct ref_row *find_or_add_row(struct ref_table *table, const widecol_value *key)
{
    const struct ref_schema *schema = &table->schema;
    struct ref_partition *partition = find_or_add_partition(table, key);
    size_t low = 0;
    for (size_t high = partition->rows.count; low < high;) {
        size_t middle = (low + high) / 2;
        struct ref_row *row = partition->rows.items[middle];
        int order = ref_compare_clustering(schema, row->key, key, schema->key_count);
        if (order == 0)
            return row;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct ref_row *row = ref_alloc(row_bytes(schema));
    memcpy(row->key, key, schema->key_count * sizeof *key);
    for (size_t i = 0; i < partition->deletes.count; i++) {
        const struct kept_delete *kept = partition->deletes.items[i];
        if (covers(schema, &kept->write, key))
            merge(NULL, &row->deletion, kept->tombstone);
    }
    array_insert(&partition->rows, low, row);
    return row;
}

static struct ref_cell make_cell(const struct ref_table *table, const struct ref_write *write,
                                 const struct ref_clock *clock, widecol_value value)
{
    struct ref_cell cell = {value, clock->now_us, clock->counter + 1, clock->now_us / SECOND_US,
                            REF_NEVER};
    if (write->with.timestamp_us.kind == WIDECOL_INT) {
        cell.timestamp_us = write->with.timestamp_us.integer;
        cell.counter = value.kind == WIDECOL_NULL ? UINT32_MAX : 0;
    }
    int64_t ttl_s = write->with.ttl_s.kind == WIDECOL_INT ? write->with.ttl_s.integer
                                                          : table->schema.default_ttl_s;
    if (ttl_s > 0 && value.kind != WIDECOL_NULL)
        cell.expires_s = cell.written_s + ttl_s;
    return cell;
}

/* As in Cassandra, the grace of an expired cell counts from when it was written. */
static bool may_be_purged(const struct ref_table *table, const struct ref_cell *cell, int64_t now_s)
{
    bool grace_is_over = now_s >= cell->written_s + table->schema.gc_grace_s;
    if (cell->value.kind == WIDECOL_NULL)
        return grace_is_over;
    return now_s >= cell->expires_s &&
           (grace_is_over || cell->expires_s <= table->first_explicit_s);
}

static bool loses_to_the_purged(const struct ref_table *table, const struct ref_row *row,
                                const struct ref_type *type, const struct ref_cell *held,
                                struct ref_cell offered)
{
    if (offered.value.kind <= WIDECOL_NULL)
        return false;
    if (shadows(&row->deletion, &offered))
        return may_be_purged(table, &row->deletion, offered.written_s);
    return !beats(type, &offered, held) && may_be_purged(table, held, offered.written_s);
}

bool ref_is_ambiguous(struct ref_table *table, const struct ref_write *write,
                      const struct ref_clock *clock)
{
    if (write->verb != REF_INSERT && write->verb != REF_UPDATE)
        return false;
    const struct ref_schema *schema = &table->schema;
    const struct ref_row *row = find_or_add_row(table, write->values);
    for (size_t i = schema->key_count; i < write->count; i++) {
        if (loses_to_the_purged(table, row, schema->columns[i].type,
                                &row->cells[i - schema->key_count],
                                make_cell(table, write, clock, write->values[i])))
            return true;
    }
    return write->verb == REF_INSERT &&
           loses_to_the_purged(table, row, NULL, &row->marker,
                               make_cell(table, write, clock, widecol_int(0)));
}

/* Returns whether anything was written. */
static bool apply_upsert(struct ref_table *table, const struct ref_write *write,
                         const struct ref_clock *clock)
{
    const struct ref_schema *schema = &table->schema;
    struct ref_row *row = find_or_add_row(table, write->values);
    bool written = write->verb == REF_INSERT;
    if (written)
        merge(NULL, &row->marker, make_cell(table, write, clock, widecol_int(0)));
    for (size_t i = schema->key_count; i < write->count; i++) {
        if (write->values[i].kind == WIDECOL_UNSET)
            continue;
        merge(schema->columns[i].type, &row->cells[i - schema->key_count],
              make_cell(table, write, clock, write->values[i]));
        written = true;
    }
    return written;
}

/* Returns whether the delete is sure to have been stored, which an empty range is not. */
static bool apply_delete(struct ref_table *table, const struct ref_write *write,
                         const struct ref_clock *clock)
{
    struct ref_partition *partition = find_or_add_partition(table, write->values);
    struct kept_delete kept = {*write, make_cell(table, write, clock, widecol_null())};
    array_insert(&partition->deletes, partition->deletes.count, ref_copy(&kept, sizeof kept));
    bool stored = write->verb == REF_DELETE;
    for (size_t i = 0; i < partition->rows.count; i++) {
        struct ref_row *row = partition->rows.items[i];
        if (covers(&table->schema, write, row->key)) {
            merge(NULL, &row->deletion, kept.tombstone);
            stored = true;
        }
    }
    return stored;
}

void ref_apply(struct ref_table *table, const struct ref_write *write, struct ref_clock *clock)
{
    bool is_upsert = write->verb == REF_INSERT || write->verb == REF_UPDATE;
    bool stored = is_upsert ? apply_upsert(table, write, clock) : apply_delete(table, write, clock);
    if (stored && write->with.timestamp_us.kind == WIDECOL_INT &&
        table->first_explicit_s == REF_NEVER)
        table->first_explicit_s = clock->now_us / SECOND_US;
    clock->counter++;
}
