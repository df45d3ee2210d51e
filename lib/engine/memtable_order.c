#include "engine/memtable_order.h"

#include "base/sort.h"

struct memtable_order {
    struct memtable_order *next;
    uint32_t index_id; /* 0 for the partitions. */
    struct tree tree;
    atomic_size_t covered;       /* How many journal entries it has. */
    struct journal_chunk *chunk; /* Where the last of those is. */
    size_t chunk_count;
};

/* What an order is of. */
struct subject {
    struct memtable_part *part;
    const struct schema *schema;
    const struct column *column; /* NULL for the partitions. */
};

struct item_search {
    struct tree_key key;
    const struct subject *subject;
    const void *item;
};

static int compare_partitions(const struct memtable_partition *a,
                              const struct memtable_partition *b)
{
    const struct partition_key a_key = memtable_key(a);
    const struct partition_key b_key = memtable_key(b);
    return a == b ? 0 : partition_compare(&a_key, &b_key);
}

int journal_entry_compare(const struct schema *schema, const struct journal_entry *a,
                          const struct journal_entry *b)
{
    const int order = compare_partitions(a->partition, b->partition);
    if (order != 0)
        return order;
    const struct layout *layout = schema_clustering(schema);
    widecol_value a_clustering[WIDECOL_MAX_KEY_COLUMNS];
    widecol_value b_clustering[WIDECOL_MAX_KEY_COLUMNS];
    body_clustering(a->row->body, a->row->size, layout->count, a_clustering);
    body_clustering(b->row->body, b->row->size, layout->count, b_clustering);
    return clustering_compare(layout, a_clustering, b_clustering);
}

static int compare_items(const struct subject *subject, const void *a_item, const void *b_item)
{
    if (subject->column == NULL)
        return compare_partitions(a_item, b_item);
    const struct index_entry *a = a_item;
    const struct index_entry *b = b_item;
    const int order = type_compare(subject->column->type, &a->value, &b->value);
    return order != 0 ? order : journal_entry_compare(subject->schema, &a->place, &b->place);
}

static int compare_keyed(const void *subject, const struct keyed *a, const struct keyed *b)
{
    return compare_items(subject, a->pointer, b->pointer);
}

static int compare_to_item(const struct tree_key *key, const void *item)
{
    const struct item_search *search = (const struct item_search *)key;
    return compare_items(search->subject, item, search->item);
}

/* Adds the item for a journal entry, if it has one. Returns false if memory runs out. */
static bool add_item(const struct subject *subject, const struct journal_entry *entry,
                     struct arena *scratch, struct buffer *items)
{
    struct keyed item = {unsigned_order(entry->partition->token), {.pointer = NULL}};
    item.pointer = (void *)entry->partition;
    if (subject->column != NULL) {
        struct row row;
        arena_reset(scratch);
        if (!body_row(subject->schema, schema_clustering(subject->schema), entry->row->body,
                      entry->row->size, scratch, &row))
            return false;
        const struct cell *cell = row_cell(&row, subject->column->id);
        if (cell == NULL || cell->value.kind == WIDECOL_NULL)
            return true;
        item.key = type_abbreviate(subject->column->type, &cell->value);
        item.pointer =
            arena_copy(&subject->part->memtable->order_arena,
                       &(struct index_entry){cell->value, *entry}, sizeof(struct index_entry));
    }
    buffer_put(items, &item, sizeof item);
    return item.pointer != NULL && !items->failed;
}

static bool insert_items(const struct subject *subject, struct tree *tree, struct buffer *items)
{
    const size_t count = BUFFER_COUNT(items, struct keyed);
    struct keyed *spare = (void *)buffer_reserve(items, items->size);
    if (spare == NULL)
        return false;
    struct keyed *sorted = BUFFER_ITEMS(items, struct keyed);
    sort_keyed(sorted, spare, count, compare_keyed, subject);
    for (size_t i = 0; i < count; i++) {
        const struct item_search search = {
            {sorted[i].key, compare_to_item}, subject, sorted[i].pointer};
        struct tree_cursor cursor;
        if (tree_prepare(tree, &search.key, 0, &cursor) == NULL &&
            !tree_insert(tree, &cursor, sorted[i].key, sorted[i].pointer, 0,
                         &subject->part->memtable->order_arena))
            return false;
    }
    return true;
}

/* The caller holds the order lock. After a failure, the same entries are tried again next time. */
static bool catch_up(const struct subject *subject, const struct journal *journal,
                     struct memtable_order *order)
{
    const size_t count = atomic_load_explicit(&journal->count, memory_order_acquire);
    size_t covered = atomic_load(&order->covered);
    struct journal_chunk *chunk = order->chunk;
    size_t chunk_count = order->chunk_count;
    struct buffer items = {0};
    struct arena scratch = {0};
    bool done = buffer_reserve(&items, 2 * (count - covered) * sizeof(struct keyed)) != NULL;
    for (; done && covered < count; covered++) {
        if (chunk == NULL || chunk_count == chunk->capacity) {
            chunk = chunk == NULL ? journal->first : chunk->next;
            chunk_count = 0;
        }
        done = add_item(subject, &chunk->entries[chunk_count++], &scratch, &items);
    }
    done = done && insert_items(subject, &order->tree, &items);
    buffer_free(&items);
    arena_free(&scratch);
    if (done) {
        order->chunk = chunk;
        order->chunk_count = chunk_count;
        atomic_store(&order->covered, count);
    }
    return done;
}

static struct memtable_order *find_order(const struct memtable_part *part, uint32_t index_id)
{
    struct memtable_order *order = atomic_load(&part->orders);
    while (order != NULL && order->index_id != index_id)
        order = order->next;
    return order;
}

static int seek(const struct subject *subject, uint32_t index_id, const struct tree_key *key,
                bool reverse, struct tree_cursor *cursor, struct error *err)
{
    struct memtable_part *part = subject->part;
    struct memtable *memtable = part->memtable;
    const struct journal *journal = index_id == 0 ? &part->new_partitions : &part->new_rows;
    struct memtable_order *order = find_order(part, index_id);
    if (order == NULL || atomic_load(&order->covered) < atomic_load(&journal->count)) {
        mutex_lock(&memtable->order_lock);
        order = find_order(part, index_id);
        if (order == NULL) {
            order = arena_zalloc(&memtable->order_arena, sizeof *order);
            if (order != NULL) {
                order->index_id = index_id;
                order->next = atomic_load(&part->orders);
                atomic_store(&part->orders, order);
            }
        }
        const bool current = order != NULL && catch_up(subject, journal, order);
        atomic_store(&memtable->order_bytes, arena_used_bytes(&memtable->order_arena));
        mutex_unlock(&memtable->order_lock);
        if (!current)
            return error_nomem(err);
    }
    tree_seek(&order->tree, key, reverse, cursor);
    return WIDECOL_OK;
}

static int lies_after(const struct tree_key *key, const void *item)
{
    (void)key;
    (void)item;
    return 1;
}

int memtable_seek_token(struct memtable_part *part, int64_t token, struct tree_cursor *cursor,
                        struct error *err)
{
    const struct tree_key key = {unsigned_order(token), lies_after};
    return seek(&(struct subject){.part = part}, 0, &key, false, cursor, err);
}

static int compare_to_value(const struct tree_key *key, const void *item)
{
    const struct row_search *search = (const struct row_search *)key;
    return row_compare(search->layout, &((const struct index_entry *)item)->value,
                       search->position);
}

int memtable_seek_index(struct memtable_part *part, const struct schema *schema,
                        const struct index *index, const struct position *position, bool reverse,
                        struct tree_cursor *cursor, struct error *err)
{
    const struct subject subject = {part, schema, schema_column(schema, index->column_id)};
    const struct layout layout = {1, {{subject.column->type, false}}};
    struct row_search search = row_search_for(&layout, position);
    search.key.compare = compare_to_value;
    return seek(&subject, index->id, &search.key, reverse, cursor, err);
}
