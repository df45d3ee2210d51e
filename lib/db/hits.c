#include "db/hits.h"

#include "base/sort.h"
#include "engine/index_writer.h"

/* Past this many, a file's ordinals are marked in a bitmap, which bounds their memory. */
enum { MAX_SORTED_ORDINALS = 4096 };

void hits_free(struct hits *hits)
{
    buffer_free(&hits->sorted);
    run_cursor_free(&hits->entries);
    run_cursor_free(&hits->rows);
}

static bool is_streamed(const struct search *search)
{
    return search->by_term || search->lookup.is_equality;
}

static const struct position *range_entry(const struct hits *hits)
{
    return hits->search->reverse ? &hits->range.end : &hits->range.start;
}

static bool is_in_range(const struct hits *hits, const widecol_value *term)
{
    const struct search *search = hits->search;
    return search->reverse ? row_compare(&search->layout, term, &hits->range.start) > 0
                           : row_compare(&search->layout, term, &hits->range.end) < 0;
}

/* Moves to the range with this number among those to gather, if there is one. */
static bool choose_range(struct hits *hits, size_t number)
{
    const struct restriction *choices = hits->search->lookup.choices;
    if (choices == NULL || number == choices->count)
        return number == 0;
    hits->range = slice_of_prefix(&choices->values[number], 1);
    return true;
}

static int spend(struct hits *hits, uint64_t effort)
{
    uint64_t *left = hits->search->effort_left;
    if (left == NULL)
        return WIDECOL_OK;
    *left -= MIN(effort, *left);
    return *left == 0 ? WIDECOL_PENDING : WIDECOL_OK;
}

static int sort_gathered(struct hits *hits, keyed_order_fn order, struct error *err)
{
    struct keyed *spare = (void *)buffer_reserve(&hits->sorted, hits->sorted.size);
    if (hits->sorted.failed)
        return error_nomem(err);
    sort_keyed(BUFFER_ITEMS(&hits->sorted, struct keyed), spare,
               BUFFER_COUNT(&hits->sorted, struct keyed), order, hits->search);
    return WIDECOL_OK;
}

static const struct keyed *take_sorted(struct hits *hits)
{
    if (hits->next == BUFFER_COUNT(&hits->sorted, struct keyed))
        return NULL;
    return &BUFFER_ITEMS(&hits->sorted, struct keyed)[hits->next++];
}

static void start(struct hits *hits, const struct search *search, struct memtable_part *part)
{
    hits->search = search;
    hits->part = part;
    hits->range = search->lookup.terms;
    hits->has_hit = false;
    hits->next = 0;
    hits->is_bitmap = false;
    buffer_trim(&hits->sorted, 64 * KIB);
}

/* Returns the memtable's next entry in the range and in the snapshot, or NULL. */
static const struct index_entry *take_entry(struct hits *hits)
{
    while (hits->tree.depth > 0) {
        const struct index_entry *entry = tree_item(&hits->tree);
        if (!is_in_range(hits, &entry->term))
            break;
        tree_step(&hits->tree, hits->search->reverse);
        if (entry->place.row == NULL || entry->place.row->sequence <= hits->search->sequence)
            return entry;
    }
    return NULL;
}

static void step_memtable(struct hits *hits)
{
    const struct search *search = hits->search;
    const struct index_entry *entry;
    if (is_streamed(search)) {
        entry = take_entry(hits);
    } else {
        const struct keyed *item = take_sorted(hits);
        entry = item == NULL ? NULL : item->pointer;
    }
    hits->has_hit = entry != NULL;
    if (entry != NULL)
        hits->hit = hit_of_entry(search->schema, search->lookup.index, entry, hits->clustering);
}

static int compare_places(const void *context, const struct keyed *a, const struct keyed *b)
{
    const struct search *search = context;
    const struct index *index = search->lookup.index;
    widecol_value clusterings[2][WIDECOL_MAX_KEY_COLUMNS];
    const struct hit a_hit = hit_of_entry(search->schema, index, a->pointer, clusterings[0]);
    const struct hit b_hit = hit_of_entry(search->schema, index, b->pointer, clusterings[1]);
    return hit_compare(search->schema, index, false, &a_hit, &b_hit);
}

static int seek_memtable(struct hits *hits, const struct hit *target, struct error *err)
{
    const struct search *search = hits->search;
    const struct index_start from = {range_entry(hits), target, search->reverse, search->sequence};
    return memtable_seek_index(hits->part, search->schema, search->lookup.index, from, &hits->tree,
                               err);
}

static int gather_entries(struct hits *hits, struct error *err)
{
    int rc = WIDECOL_OK;
    for (size_t number = 0; rc == WIDECOL_OK && choose_range(hits, number); number++) {
        rc = seek_memtable(hits, NULL, err);
        for (const struct index_entry *entry;
             rc == WIDECOL_OK && (entry = take_entry(hits)) != NULL;) {
            const struct keyed item = {unsigned_order(entry->place.partition->token),
                                       .pointer = (void *)entry};
            buffer_put(&hits->sorted, &item, sizeof item);
            rc = spend(hits, MEMTABLE_EFFORT);
        }
    }
    return rc != WIDECOL_OK ? rc : sort_gathered(hits, compare_places, err);
}

int hits_start_memtable(struct hits *hits, const struct search *search, struct memtable_part *part,
                        struct error *err)
{
    start(hits, search, part);
    const int rc = is_streamed(search) ? seek_memtable(hits, NULL, err) : gather_entries(hits, err);
    if (rc == WIDECOL_OK)
        step_memtable(hits);
    return rc;
}

static int seek_entries(struct hits *hits, const struct position *position, struct error *err)
{
    const struct partition_key partition = index_partition();
    return run_find(&hits->entries, &partition, position, hits->search->reverse, err);
}

/* Gives the present entry of the index file, or NULL if the range has ended. */
static int read_entry(struct hits *hits, const widecol_value **entry, struct error *err)
{
    *entry = NULL;
    const int rc = hits->entries.on_row ? run_clustering(&hits->entries, entry, err) : WIDECOL_OK;
    if (rc != WIDECOL_OK || (*entry != NULL && !is_in_range(hits, *entry)))
        *entry = NULL;
    return rc;
}

/* Returns false once the array is too full. */
static bool note_ordinal(struct hits *hits, uint64_t ordinal)
{
    if (!hits->is_bitmap) {
        buffer_put(&hits->sorted, &(struct keyed){.key = ordinal}, sizeof(struct keyed));
        return BUFFER_COUNT(&hits->sorted, struct keyed) <= MAX_SORTED_ORDINALS;
    }
    const uint64_t bit = ordinal - hits->window_start;
    if (bit < 8 * hits->sorted.size)
        BUFFER_ITEMS(&hits->sorted, uint64_t)[bit / 64] |= (uint64_t)1 << (bit % 64);
    return true;
}

static int gather_range(struct hits *hits, struct error *err)
{
    struct run_cursor *entries = &hits->entries;
    const widecol_value *entry = NULL;
    int rc = seek_entries(hits, range_entry(hits), err);
    while (rc == WIDECOL_OK && (rc = read_entry(hits, &entry, err)) == WIDECOL_OK &&
           entry != NULL) {
        unsigned count = run_rows_at_hand(entries, false);
        rc = run_count_until(entries, &hits->range.end, false, &count, err);
        const struct ints *ordinals = &entries->block.clustering[1].ints;
        for (unsigned i = 0; i < count; i++)
            if (!note_ordinal(hits, (uint64_t)ints_get(ordinals, entries->row + i)))
                return rc != WIDECOL_OK ? rc : WIDECOL_DONE;
        if (rc == WIDECOL_OK)
            rc = spend(hits, count);
        if (rc == WIDECOL_OK)
            rc = run_step(entries, count, false, err);
    }
    return rc;
}

/* Goes through all the terms. Returns WIDECOL_DONE if they have too many rows for the array. */
static int gather_ordinals(struct hits *hits, struct error *err)
{
    int rc = WIDECOL_OK;
    for (size_t number = 0; rc == WIDECOL_OK && choose_range(hits, number); number++)
        rc = gather_range(hits, err);
    return rc;
}

/* Marks the hits from this ordinal on, as far as the bitmap reaches. */
static int fill_window(struct hits *hits, uint64_t first_ordinal, struct error *err)
{
    const uint64_t end = hits->rows.run->entries.count * BLOCK_MAX_ROWS;
    const size_t size = MIN(hits->search->bitmap_bytes, (end - first_ordinal) / 8);
    hits->is_bitmap = true;
    hits->window_start = first_ordinal;
    hits->next = 0;
    buffer_clear(&hits->sorted);
    void *bitmap = buffer_extend(&hits->sorted, size);
    if (bitmap == NULL)
        return error_nomem(err);
    memset(bitmap, 0, size);
    return size == 0 ? WIDECOL_DONE : gather_ordinals(hits, err);
}

/* Returns WIDECOL_DONE after the last. */
static int take_marked(struct hits *hits, uint64_t *ordinal, struct error *err)
{
    for (;;) {
        const uint64_t *words = BUFFER_ITEMS(&hits->sorted, uint64_t);
        for (; hits->next < 8 * hits->sorted.size; hits->next += 64 - hits->next % 64) {
            const uint64_t ahead = words[hits->next / 64] >> (hits->next % 64);
            if (ahead != 0) {
                hits->next += lowest_bit(ahead);
                *ordinal = hits->window_start + hits->next++;
                return WIDECOL_OK;
            }
        }
        const int rc = fill_window(hits, hits->window_start + 8 * hits->sorted.size, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
}

/* Returns WIDECOL_DONE after the last. */
static int take_ordinal(struct hits *hits, uint64_t *ordinal, struct error *err)
{
    if (hits->is_bitmap)
        return take_marked(hits, ordinal, err);
    if (!is_streamed(hits->search)) {
        const struct keyed *item = take_sorted(hits);
        *ordinal = item == NULL ? 0 : item->key;
        return item == NULL ? WIDECOL_DONE : WIDECOL_OK;
    }
    int rc = hits->has_hit ? run_step(&hits->entries, 1, hits->search->reverse, err) : WIDECOL_OK;
    if (rc == WIDECOL_OK)
        rc = read_entry(hits, &hits->hit.term, err);
    if (rc != WIDECOL_OK || hits->hit.term == NULL)
        return rc != WIDECOL_OK ? rc : WIDECOL_DONE;
    *ordinal = (uint64_t)hits->hit.term[1].integer;
    return WIDECOL_OK;
}

static int step_file(struct hits *hits, struct error *err)
{
    uint64_t ordinal = 0;
    int rc = take_ordinal(hits, &ordinal, err);
    if (rc == WIDECOL_OK)
        rc = run_seek_ordinal(&hits->rows, ordinal, err);
    if (rc == WIDECOL_OK) {
        hits->hit.partition = *run_partition(&hits->rows);
        hits->hit.clustering = NULL;
        if (!hits->search->lookup.index->names_partitions)
            rc = run_clustering(&hits->rows, &hits->hit.clustering, err);
    }
    hits->has_hit = rc == WIDECOL_OK;
    return rc == WIDECOL_DONE ? WIDECOL_OK : rc;
}

int hits_start_file(struct hits *hits, const struct search *search, const struct run *base,
                    const struct run *entries, struct error *err)
{
    start(hits, search, NULL);
    run_cursor_start(&hits->entries, entries, &search->layout, search->decompressor);
    run_cursor_start(&hits->rows, base, &search->schema->layouts[base->section],
                     search->decompressor);
    int rc;
    if (is_streamed(search)) {
        rc = seek_entries(hits, range_entry(hits), err);
    } else {
        rc = gather_ordinals(hits, err);
        if (rc == WIDECOL_OK)
            rc = sort_gathered(hits, NULL, err);
        else if (rc == WIDECOL_DONE)
            rc = fill_window(hits, 0, err);
    }
    return rc != WIDECOL_OK ? rc : step_file(hits, err);
}

int hits_step(struct hits *hits, struct error *err)
{
    if (hits->part == NULL)
        return step_file(hits, err);
    step_memtable(hits);
    return WIDECOL_OK;
}

/* Finds an ordinal such that no row from the target on, along the way, lies before it. */
static int ordinal_near(struct hits *hits, const struct hit *target, uint64_t *ordinal,
                        struct error *err)
{
    struct run_cursor *rows = &hits->rows;
    const struct position position = {
        target->clustering, target->clustering == NULL ? 0 : rows->layout->count, SIDE_BEFORE};
    int rc = run_find(rows, &target->partition, &position, false, err);
    const bool has_partition = rows->in_partition;
    const int64_t token = target->partition.token;
    if (rc == WIDECOL_OK && !has_partition && !(hits->search->reverse && token == INT64_MAX))
        rc = run_seek_token(rows, token + hits->search->reverse, err);
    *ordinal = rows->run->entries.count * BLOCK_MAX_ROWS;
    if (rows->on_row)
        *ordinal = run_ordinal(rows);
    else if (rows->in_partition)
        *ordinal =
            rows->block_number * BLOCK_MAX_ROWS + (has_partition ? rows->end - 1 : rows->start);
    return rc;
}

static int jump_file(struct hits *hits, const struct hit *target, struct error *err)
{
    const struct search *search = hits->search;
    uint64_t ordinal;
    int rc = ordinal_near(hits, target, &ordinal, err);
    if (rc == WIDECOL_OK && is_streamed(search)) {
        const widecol_value key[] = {*target->term, widecol_int((int64_t)ordinal)};
        hits->has_hit = false;
        rc = seek_entries(
            hits,
            &(struct position){key, COUNT_OF(key), search->reverse ? SIDE_AFTER : SIDE_BEFORE},
            err);
    } else if (rc == WIDECOL_OK && hits->is_bitmap) {
        if (ordinal >= hits->window_start + 8 * hits->sorted.size)
            rc = fill_window(hits, ordinal - ordinal % BLOCK_MAX_ROWS, err);
        if (ordinal > hits->window_start + hits->next)
            hits->next = ordinal - hits->window_start;
    } else {
        const struct keyed *items = BUFFER_ITEMS(&hits->sorted, struct keyed);
        while (hits->next < BUFFER_COUNT(&hits->sorted, struct keyed) &&
               items[hits->next].key < ordinal)
            hits->next++;
    }
    return rc == WIDECOL_OK || rc == WIDECOL_DONE ? step_file(hits, err) : rc;
}

int hits_jump(struct hits *hits, const struct hit *target, struct error *err)
{
    struct hit aim = *target;
    if (!hits->search->by_term)
        aim.term = hits->search->lookup.terms.start.values;
    if (hits->part == NULL)
        return jump_file(hits, &aim, err);
    const int rc = is_streamed(hits->search) ? seek_memtable(hits, &aim, err) : WIDECOL_OK;
    if (rc == WIDECOL_OK)
        step_memtable(hits);
    return rc;
}
