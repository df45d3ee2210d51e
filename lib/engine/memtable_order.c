#include "engine/memtable_order.h"

#include "base/sort.h"
#include "model/terms.h"

/* An index's entries are sorted this many at a time, since one row can have any number. */
enum { MAX_SORTED_ENTRIES = 16384 };

struct memtable_order {
    struct memtable_order *next;
    uint32_t index_id; /* 0 for the partitions. */
    struct tree tree;
    atomic_size_t covered;       /* How many journal entries it has. */
    struct journal_chunk *chunk; /* Where the last of those is. */
    size_t chunk_count;
};

/* What an order is of. */
struct ordering {
    struct memtable_part *part;
    const struct schema *schema;
    const struct index *index; /* NULL for the partitions. */
    uint64_t
        sequence; /* The reader's. Later rows wait, as they may have fields that its types lack. */
};

/* Items on their way into an order. */
struct arrivals {
    struct buffer items; /* Of struct keyed. */
    struct arena entries;
    struct buffer terms;
    struct arena scratch;
};

struct item_search {
    struct tree_key key;
    const struct ordering *ordering;
    const void *item;
};

int hit_compare(const struct schema *schema, const struct index *index, bool by_term,
                const struct hit *a, const struct hit *b)
{
    int order = by_term ? type_compare(index->term_type, a->term, b->term) : 0;
    if (order == 0)
        order = partition_compare(&a->partition, &b->partition);
    if (order == 0 && a->clustering != NULL && b->clustering != NULL)
        order = clustering_compare(schema_clustering(schema), a->clustering, b->clustering);
    return order;
}

struct hit hit_of_entry(const struct schema *schema, const struct index *index,
                        const struct index_entry *entry, widecol_value *clustering)
{
    const struct row_version *row = entry->place.row;
    if (!index->names_partitions)
        body_clustering(row->body, row->size, schema_clustering(schema)->count, clustering);
    return (struct hit){&entry->term, memtable_key(entry->place.partition),
                        index->names_partitions ? NULL : clustering};
}

static int compare_items(const struct ordering *ordering, const void *a_item, const void *b_item)
{
    if (ordering->index == NULL) {
        const struct partition_key a = memtable_key(a_item);
        const struct partition_key b = memtable_key(b_item);
        return partition_compare(&a, &b);
    }
    const struct index_entry *a = a_item;
    const struct index_entry *b = b_item;
    /* Tokens settle most ties, without a look at the rows. */
    int order = type_compare(ordering->index->term_type, &a->term, &b->term);
    if (order == 0)
        order = COMPARE(a->place.partition->token, b->place.partition->token);
    if (order != 0)
        return order;
    widecol_value clusterings[2][WIDECOL_MAX_KEY_COLUMNS];
    const struct hit a_hit = hit_of_entry(ordering->schema, ordering->index, a, clusterings[0]);
    const struct hit b_hit = hit_of_entry(ordering->schema, ordering->index, b, clusterings[1]);
    return hit_compare(ordering->schema, ordering->index, false, &a_hit, &b_hit);
}

static int compare_keyed(const void *ordering, const struct keyed *a, const struct keyed *b)
{
    return compare_items(ordering, a->pointer, b->pointer);
}

static int compare_to_item(const struct tree_key *key, const void *item)
{
    const struct item_search *search = (const struct item_search *)key;
    return compare_items(search->ordering, item, search->item);
}

static int add_entries(const struct ordering *ordering, const struct journal_entry *place,
                       struct arrivals *arrivals, struct error *err)
{
    const struct schema *schema = ordering->schema;
    const struct row_version *version = place->row;
    const enum section section = version != NULL && version->is_head ? SECTION_HEADS : SECTION_ROWS;
    if (!index_covers(schema, ordering->index, section))
        return WIDECOL_OK;
    struct row row = {0};
    arena_reset(&arrivals->scratch);
    if (version != NULL && !body_row(schema, &schema->layouts[section], version->body,
                                     version->size, &arrivals->scratch, &row))
        return error_nomem(err);
    const struct partition_key partition = memtable_key(place->partition);
    buffer_clear(&arrivals->terms);
    const int rc = index_terms(schema, ordering->index, &partition, &row, &arrivals->entries,
                               &arrivals->terms, err);
    for (size_t i = 0; rc == WIDECOL_OK && i < BUFFER_COUNT(&arrivals->terms, widecol_value); i++) {
        const struct index_entry entry = {BUFFER_ITEMS(&arrivals->terms, widecol_value)[i], *place};
        const struct keyed item = {type_abbreviate(ordering->index->term_type, &entry.term),
                                   .pointer = arena_copy(&arrivals->entries, &entry, sizeof entry)};
        if (item.pointer == NULL)
            return error_nomem(err);
        buffer_put(&arrivals->items, &item, sizeof item);
    }
    return rc;
}

/* Returns the item as it goes into the order, or NULL if memory runs out. */
static void *keep_item(const struct ordering *ordering, void *item, struct arena *arena)
{
    if (ordering->index == NULL)
        return item;

    struct index_entry *entry = arena_copy(arena, item, sizeof *entry);

    return entry != NULL && (!index_makes_terms(ordering->index) || value_keep(&entry->term, arena))
               ? entry
               : NULL;
}

static int insert_items(const struct ordering *ordering, struct tree *tree,
                        struct arrivals *arrivals, struct error *err)
{
    struct arena *arena = &ordering->part->memtable->order_arena;
    const size_t count = BUFFER_COUNT(&arrivals->items, struct keyed);
    struct keyed *spare = (void *)buffer_reserve(&arrivals->items, arrivals->items.size);
    if (arrivals->items.failed)
        return error_nomem(err);
    struct keyed *sorted = BUFFER_ITEMS(&arrivals->items, struct keyed);
    sort_keyed(sorted, spare, count, compare_keyed, ordering);
    for (size_t i = 0; i < count; i++) {
        const struct item_search search = {
            {sorted[i].key, compare_to_item}, ordering, sorted[i].pointer};
        struct tree_cursor cursor;
        if (tree_prepare(tree, &search.key, 0, &cursor) != NULL)
            continue;
        void *item = keep_item(ordering, sorted[i].pointer, arena);
        if (item == NULL || !tree_insert(tree, &cursor, sorted[i].key, item, 0, arena))
            return error_nomem(err);
    }
    buffer_clear(&arrivals->items);
    arena_reset(&arrivals->entries);
    return WIDECOL_OK;
}

static int add_items(const struct ordering *ordering, const struct journal_entry *entry,
                     struct tree *tree, struct arrivals *arrivals, struct error *err)
{
    if (ordering->index == NULL) {
        const struct keyed item = {unsigned_order(entry->partition->token),
                                   .pointer = (void *)entry->partition};
        buffer_put(&arrivals->items, &item, sizeof item);
        return WIDECOL_OK;
    }
    const int rc = add_entries(ordering, entry, arrivals, err);
    if (rc != WIDECOL_OK || BUFFER_COUNT(&arrivals->items, struct keyed) < MAX_SORTED_ENTRIES)
        return rc;
    return insert_items(ordering, tree, arrivals, err);
}

/* The caller holds the order lock. After a failure, the same entries are tried again next time. */
static int catch_up(const struct ordering *ordering, const struct journal *journal,
                    struct memtable_order *order, struct error *err)
{
    const size_t count = atomic_load_explicit(&journal->count, memory_order_acquire);
    size_t covered = atomic_load(&order->covered);
    struct journal_chunk *chunk = order->chunk;
    size_t chunk_count = order->chunk_count;
    struct arrivals arrivals = {0};
    if (ordering->index == NULL)
        (void)buffer_reserve(&arrivals.items, 2 * (count - covered) * sizeof(struct keyed));
    int rc = WIDECOL_OK;
    for (; rc == WIDECOL_OK && covered < count; covered++) {
        if (chunk == NULL || chunk_count == chunk->capacity) {
            chunk = chunk == NULL ? journal->first : chunk->next;
            chunk_count = 0;
        }
        const struct journal_entry *entry = &chunk->entries[chunk_count];
        if (entry->row != NULL && entry->row->sequence > ordering->sequence)
            break;
        chunk_count++;
        rc = add_items(ordering, entry, &order->tree, &arrivals, err);
    }
    if (rc == WIDECOL_OK)
        rc = insert_items(ordering, &order->tree, &arrivals, err);
    buffer_free(&arrivals.items);
    buffer_free(&arrivals.terms);
    arena_free(&arrivals.entries);
    arena_free(&arrivals.scratch);
    if (rc == WIDECOL_OK) {
        order->chunk = chunk;
        order->chunk_count = chunk_count;
        atomic_store(&order->covered, covered);
    }
    return rc;
}

static struct memtable_order *find_order(const struct memtable_part *part, uint32_t index_id)
{
    struct memtable_order *order = atomic_load(&part->orders);
    while (order != NULL && order->index_id != index_id)
        order = order->next;
    return order;
}

/* The caller holds the order lock. Returns NULL if memory runs out. */
static struct memtable_order *order_for(struct memtable_part *part, uint32_t index_id)
{
    struct memtable_order *order = find_order(part, index_id);
    if (order != NULL)
        return order;
    order = arena_zalloc(&part->memtable->order_arena, sizeof *order);
    if (order != NULL) {
        order->index_id = index_id;
        order->next = atomic_load(&part->orders);
        atomic_store(&part->orders, order);
    }
    return order;
}

static int seek(const struct ordering *ordering, const struct tree_key *key, bool reverse,
                struct tree_cursor *cursor, struct error *err)
{
    struct memtable_part *part = ordering->part;
    struct memtable *memtable = part->memtable;
    const struct index *index = ordering->index;
    const bool of_keys =
        index == NULL || (index->names_partitions && index->column_id >= COLUMN_FIRST_KEY_ID);
    const struct journal *journal = of_keys ? &part->new_partitions : &part->new_rows;
    struct memtable_order *order = find_order(part, index == NULL ? 0 : index->id);
    if (order == NULL || atomic_load(&order->covered) < atomic_load(&journal->count)) {
        mutex_lock(&memtable->order_lock);
        order = order_for(part, index == NULL ? 0 : index->id);
        const int rc = order == NULL ? error_nomem(err) : catch_up(ordering, journal, order, err);
        atomic_store(&memtable->order_bytes, arena_used_bytes(&memtable->order_arena));
        mutex_unlock(&memtable->order_lock);
        if (rc != WIDECOL_OK)
            return rc;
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
    return seek(&(struct ordering){.part = part}, &key, false, cursor, err);
}

static int compare_to_start(const struct tree_key *key, const void *item)
{
    const struct item_search *search = (const struct item_search *)key;
    const struct ordering *ordering = search->ordering;
    const struct index_start *start = search->item;
    const struct index_entry *entry = item;
    if (start->hit == NULL) {
        const struct position *position = start->position;
        const int order = position->count == 0 ? 0
                                               : type_compare(ordering->index->term_type,
                                                              &entry->term, position->values);
        return order != 0 ? order : -position->side;
    }
    widecol_value clustering[WIDECOL_MAX_KEY_COLUMNS];
    const struct hit hit = hit_of_entry(ordering->schema, ordering->index, entry, clustering);
    const int order = hit_compare(ordering->schema, ordering->index, true, &hit, start->hit);
    return order != 0 ? order : 1 - 2 * start->reverse;
}

int memtable_seek_index(struct memtable_part *part, const struct schema *schema,
                        const struct index *index, struct index_start start,
                        struct tree_cursor *cursor, struct error *err)
{
    const struct ordering ordering = {part, schema, index, start.sequence};
    const widecol_value *term = start.hit != NULL ? start.hit->term : start.position->values;
    const uint64_t abbreviation = start.hit != NULL || start.position->count > 0
                                      ? type_abbreviate(index->term_type, term)
                                      : 0 - (uint64_t)(start.position->side == SIDE_AFTER);
    const struct item_search search = {{abbreviation, compare_to_start}, &ordering, &start};
    return seek(&ordering, &search.key, start.reverse, cursor, err);
}
