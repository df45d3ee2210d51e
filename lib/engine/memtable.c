#include "engine/memtable.h"

#include <stdlib.h>

#include "base/checksum.h"
#include "model/terms.h"

enum {
    DELTA_SHARE = 8,
    JOURNAL_FIRST_CAPACITY = 4,
    JOURNAL_MAX_CAPACITY = 512,
    SORTED_PARTITION_BYTES = 52
};

struct memtable *memtable_new(struct memtable_memory *memory)
{
    struct memtable *memtable = calloc(1, sizeof *memtable);
    if (memtable == NULL)
        return NULL;
    refs_init(&memtable->refs);
    memtable->memory = memory;
    memtable->arena.source = &memory->pool.source;
    memtable->order_arena.source = &memory->pool.source;
    mutex_init(&memtable->order_lock);
    return memtable;
}

struct memtable *memtable_retain(struct memtable *memtable)
{
    if (memtable != NULL)
        refs_add(&memtable->refs);
    return memtable;
}

void memtable_release(struct memtable *memtable)
{
    if (memtable == NULL || !refs_drop(&memtable->refs))
        return;

    arena_free(&memtable->arena);
    arena_free(&memtable->order_arena);
    arena_free(&memtable->scratch);
    buffer_free(&memtable->merged);
    mutex_destroy(&memtable->order_lock);
    atomic_fetch_sub(&memtable->memory->retired_bytes, atomic_load(&memtable->retired_bytes));
    free(memtable);
}

void memtable_retire(struct memtable *memtable)
{
    const size_t bytes = sizeof *memtable + memtable_bytes(memtable);
    atomic_store(&memtable->retired_bytes, bytes);
    atomic_fetch_add(&memtable->memory->retired_bytes, bytes);
}

struct part_key {
    uint32_t table_id;
    uint64_t since_sequence;
};

static bool part_matches(const void *item, const void *key)
{
    const struct memtable_part *part = item;
    const struct part_key *wanted = key;
    return part->table_id == wanted->table_id && part->since_sequence == wanted->since_sequence;
}

static uint64_t part_hash(uint32_t table_id, uint64_t since_sequence)
{
    return table_id + (salt_of_number(since_sequence) >> 32);
}

struct memtable_part *memtable_find_part(const struct memtable *memtable, uint32_t table_id,
                                         uint64_t since_sequence)
{
    return hash_map_find(&memtable->parts_by_id, part_hash(table_id, since_sequence), part_matches,
                         &(struct part_key){table_id, since_sequence});
}

struct memtable_part *memtable_part_for(struct memtable *memtable, const struct schema *schema,
                                        uint64_t since_sequence)
{
    struct memtable_part *part = memtable_find_part(memtable, schema->id, since_sequence);
    if (part != NULL)
        return part;
    part = arena_zalloc(&memtable->arena, sizeof *part);
    if (part == NULL)
        return NULL;
    part->memtable = memtable;
    part->table_id = schema->id;
    part->since_sequence = since_sequence;
    part->oldest = STAMP_MAX;
    if (!hash_map_add(&memtable->parts_by_id, part_hash(schema->id, since_sequence), part,
                      &memtable->arena))
        return NULL;

    part->next = memtable->parts;
    memtable->parts = part;
    return part;
}

static bool journal_add(struct journal *journal, struct journal_entry entry, struct arena *arena)
{
    struct journal_chunk *last = journal->last;
    if (last == NULL || journal->last_count == last->capacity) {
        const size_t capacity =
            last == NULL ? JOURNAL_FIRST_CAPACITY : MIN(2 * last->capacity, JOURNAL_MAX_CAPACITY);
        struct journal_chunk *chunk = arena_alloc(arena, sizeof *chunk + capacity * sizeof entry);
        if (chunk == NULL)
            return false;
        chunk->capacity = capacity;
        *(last == NULL ? &journal->first : &last->next) = chunk;
        journal->last = chunk;
        journal->last_count = 0;
    }
    journal->last->entries[journal->last_count++] = entry;
    const size_t count = atomic_load_explicit(&journal->count, memory_order_relaxed);
    atomic_store_explicit(&journal->count, count + 1, memory_order_release);
    return true;
}

static bool partition_matches(const void *item, const void *key)
{
    const struct memtable_partition *partition = item;
    const struct partition_key *wanted = key;
    return partition->key_size == wanted->size &&
           memcmp(partition->key, wanted->bytes, wanted->size) == 0;
}

const struct memtable_partition *memtable_find(const struct memtable_part *part,
                                               const struct partition_key *key)
{
    return hash_map_find(&part->partitions, (uint64_t)key->token, partition_matches, key);
}

static struct memtable_partition *partition_for(struct memtable_part *part,
                                                const struct partition_key *key)
{
    struct memtable_partition *partition = (struct memtable_partition *)memtable_find(part, key);
    if (likely(partition != NULL))
        return partition;
    struct arena *arena = &part->memtable->arena;
    partition = arena_alloc(arena, offsetof(struct memtable_partition, key) + key->size);
    if (partition == NULL)
        return NULL;
    memset(partition, 0, offsetof(struct memtable_partition, key));
    partition->token = key->token;
    partition->key_size = key->size;
    memcpy(partition->key, key->bytes, key->size);
    part->memtable->reserved_bytes += SORTED_PARTITION_BYTES;
    const bool added =
        hash_map_add(&part->partitions, (uint64_t)key->token, partition, arena) &&
        journal_add(&part->new_partitions, (struct journal_entry){partition, NULL}, arena);
    return added ? partition : NULL;
}

static int compare_row(const struct tree_key *key, const void *item)
{
    const struct row_search *search = (const struct row_search *)key;
    const struct row_version *version = item;
    widecol_value clustering[WIDECOL_MAX_KEY_COLUMNS];
    body_clustering(version->body, version->size, search->position->count, clustering);
    return row_compare(search->layout, clustering, search->position);
}

struct row_search row_search_for(const struct layout *layout, const struct position *position)
{
    return (struct row_search){
        {position_abbreviate(layout, position), compare_row}, layout, position};
}

bool row_version_read(const struct row_version *version, const struct schema *schema,
                      const struct layout *layout, struct row_pile *pile, struct arena *arena)
{
    for (;; version = version->older) {
        struct row row;
        if (!body_row(schema, layout, version->body, version->size, arena, &row) ||
            !row_pile_add(pile, schema, &row, arena))
            return false;
        if (!version->is_delta)
            return true;
    }
}

/* Leaves the body of the merged row in the memtable's buffer. */
static bool merge_body(struct memtable *memtable, const struct schema *schema,
                       const struct mutation *mutation, const struct row_version *older)
{
    const struct layout *layout = &schema->layouts[mutation->section];
    struct arena *scratch = &memtable->scratch;
    arena_reset(scratch);
    buffer_trim(&memtable->merged, 64 * KIB);
    struct row_pile pile;
    row_pile_start(&pile);
    struct row row;
    if (!row_version_read(older, schema, layout, &pile, scratch) ||
        !body_row(schema, layout, mutation->body, mutation->body_size, scratch, &row) ||
        !row_pile_add(&pile, schema, &row, scratch) ||
        !row_pile_finish(&pile, schema, scratch, &row))
        return false;
    body_put(&memtable->merged, layout, &row);
    return !memtable->merged.failed;
}

static struct row_version *make_version(struct memtable *memtable, const struct schema *schema,
                                        const struct mutation *mutation,
                                        const struct row_version *older, uint64_t sequence)
{
    const uint8_t *body = mutation->body;
    size_t size = mutation->body_size;
    /* A row that has outgrown one body stays in pieces. */
    const bool is_delta =
        older != NULL && (size <= older->delta_room || (size_t)older->size + size > INT32_MAX);
    if (older != NULL && !is_delta) {
        if (!merge_body(memtable, schema, mutation, older))
            return NULL;
        body = memtable->merged.data;
        size = memtable->merged.size;
    }
    struct row_version *version = arena_alloc(&memtable->arena, sizeof *version + size);
    if (version == NULL)
        return NULL;
    const size_t room =
        is_delta ? older->delta_room - MIN(size, older->delta_room) : size / DELTA_SHARE;
    *version = (struct row_version){older,          sequence, (uint32_t)size,
                                    (uint32_t)room, is_delta, mutation->section == SECTION_HEADS};
    memcpy(version->body, body, size);
    return version;
}

static inline bool note_version(struct memtable_part *part, const struct schema *schema,
                                const struct mutation *mutation,
                                const struct memtable_partition *partition,
                                const struct row_version *version)
{
    if (!atomic_load_explicit(&part->is_indexed, memory_order_relaxed))
        return true;
    const uint32_t cell_count = body_cell_count(mutation->body, mutation->body_size,
                                                schema->layouts[mutation->section].count);
    part->memtable->reserved_bytes += index_entry_bytes(
        schema, cell_count, (size_t)mutation->partition.size + mutation->body_size);
    return journal_add(&part->new_rows, (struct journal_entry){partition, version},
                       &part->memtable->arena);
}

static bool apply_row(struct memtable_part *part, struct memtable_partition *partition,
                      const struct schema *schema, const struct mutation *mutation,
                      uint64_t sequence)
{
    struct memtable *memtable = part->memtable;
    const struct layout *layout = schema_clustering(schema);
    widecol_value clustering[WIDECOL_MAX_KEY_COLUMNS];
    body_clustering(mutation->body, mutation->body_size, layout->count, clustering);
    const struct position position = position_of_row(layout, clustering);
    const struct row_search search = row_search_for(layout, &position);
    const int64_t time_us = origin_load(mutation->body).stamp.time_us;

    struct tree_cursor cursor;
    const struct row_version *older = tree_prepare(&partition->rows, &search.key, time_us, &cursor);
    struct row_version *version = make_version(memtable, schema, mutation, older, sequence);
    if (version == NULL)
        return false;
    if (older != NULL)
        tree_replace(&cursor, version);
    else if (!tree_insert(&partition->rows, &cursor, search.key.abbreviation, version, time_us,
                          &memtable->arena))
        return false;
    return note_version(part, schema, mutation, partition, version);
}

static bool apply_head(struct memtable_part *part, struct memtable_partition *partition,
                       const struct schema *schema, const struct mutation *mutation,
                       uint64_t sequence)
{
    const struct row_version *version =
        make_version(part->memtable, schema, mutation, atomic_load(&partition->head), sequence);
    if (version == NULL)
        return false;
    atomic_store_explicit(&partition->head, version, memory_order_release);
    return note_version(part, schema, mutation, partition, version);
}

static int collect_boundary(void *context, const struct boundary *boundary, struct error *err)
{
    struct buffer *boundaries = context;
    buffer_put(boundaries, boundary, sizeof *boundary);
    return boundaries->failed ? error_nomem(err) : WIDECOL_OK;
}

static bool apply_range(struct memtable *memtable, struct memtable_partition *partition,
                        const struct schema *schema, const struct mutation *mutation,
                        uint64_t sequence)
{
    const uint8_t *body = arena_copy(&memtable->arena, mutation->body, mutation->body_size);
    if (body == NULL)
        return false;
    widecol_value bounds[2];
    const struct life life = body_range(body, mutation->body_size, bounds);
    const struct boundary added[] = {{bounds[0], life}, {bounds[1], LIFE_NONE}};

    struct boundary_list lists[64];
    boundary_list_init(&lists[0], schema, added, COUNT_OF(added));
    const struct range_version *older = atomic_load(&partition->ranges);
    const struct range_version *below = older;
    for (size_t i = 1, total = COUNT_OF(added);
         below != NULL && below->count <= 2 * total && i < COUNT_OF(lists); i++) {
        boundary_list_init(&lists[i], schema, below->boundaries, below->count);
        lists[i - 1].source.next = &lists[i].source;
        total += below->count;
        below = below->below;
    }
    struct buffer *united = &memtable->merged;
    buffer_trim(united, 64 * KIB);
    struct error err;
    if (deletes_unite(schema, &lists[0].source, NULL, collect_boundary, united, &err) != WIDECOL_OK)
        return false;

    struct range_version *version = arena_alloc(&memtable->arena, sizeof *version + united->size);
    if (version == NULL)
        return false;
    *version =
        (struct range_version){older, below, sequence, BUFFER_COUNT(united, struct boundary)};
    store_bytes((uint8_t *)version->boundaries, united->data, united->size);
    atomic_store_explicit(&partition->ranges, version, memory_order_release);
    return true;
}

static bool matches_any(const void *item, const void *key)
{
    (void)item;
    (void)key;
    return true;
}

/* Returns the partition with this token that a search meets first, or NULL. */
static const struct memtable_partition *likely_partition(const struct memtable_part *part,
                                                         int64_t token)
{
    return hash_map_find(&part->partitions, (uint64_t)token, matches_any, NULL);
}

void memtable_prefetch(const struct memtable_part *part, const struct mutation *mutations,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(
            hash_map_home(&part->partitions, (uint64_t)mutations[i].partition.token));
    for (size_t i = 0; i < count; i++) {
        const struct memtable_partition *partition =
            likely_partition(part, mutations[i].partition.token);
        if (partition != NULL) {
            __builtin_prefetch(partition);
            __builtin_prefetch(partition->key + mutations[i].partition.size);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct memtable_partition *partition =
            likely_partition(part, mutations[i].partition.token);
        if (partition != NULL)
            tree_prefetch_root(&partition->rows);
    }
}

static void note_traits(struct memtable_part *part, const struct mutation *mutation)
{
    struct memtable *memtable = part->memtable;
    const struct origin origin = origin_load(mutation->body);
    part->oldest = stamp_min(part->oldest, origin.stamp);
    part->took_explicit |= stamp_is_explicit(origin.stamp) || (mutation->traits & MUTATION_RAISED);
    memtable->deletes_rows |= (mutation->traits & MUTATION_DELETES_ROWS) != 0;
    if (mutation->traits & MUTATION_EXPIRES)
        atomic_store_explicit(&memtable->expires, true, memory_order_relaxed);
}

int memtable_apply(struct memtable_part *part, const struct schema *schema,
                   const struct mutation *mutation, uint64_t sequence, struct error *err)
{
    struct memtable *memtable = part->memtable;
    note_traits(part, mutation);
    if (unlikely(part->partitions.count == 0))
        atomic_store(&part->is_indexed, schema->index_count > 0);
    struct memtable_partition *partition = partition_for(part, &mutation->partition);
    bool applied = partition != NULL;
    if (applied && mutation->section == SECTION_ROWS)
        applied = apply_row(part, partition, schema, mutation, sequence);
    else if (applied && mutation->section == SECTION_HEADS)
        applied = apply_head(part, partition, schema, mutation, sequence);
    else if (applied)
        applied = apply_range(memtable, partition, schema, mutation, sequence);
    return applied ? WIDECOL_OK : error_nomem(err);
}
