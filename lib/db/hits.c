#include "db/hits.h"

#include "base/sort.h"
#include "engine/index_writer.h"
#include "engine/memtable_order.h"

/* Past this many, a file's ordinals are marked in a bitmap, which bounds their memory. */
enum { MAX_SORTED_ORDINALS = 4096 };

void hits_free(struct hits *hits)
{
    buffer_free(&hits->sorted);
    run_cursor_free(&hits->entries);
    run_cursor_free(&hits->rows);
}

static bool is_streamed(const struct plan *plan)
{
    return plan->by_value || plan->is_equality;
}

static const struct position *range_entry(const struct plan *plan)
{
    return plan->reverse ? &plan->slice.end : &plan->slice.start;
}

static bool is_in_range(const struct lookup *lookup, const widecol_value *value)
{
    const struct plan *plan = lookup->plan;
    return plan->reverse ? row_compare(&lookup->layout, value, &plan->slice.start) > 0
                         : row_compare(&lookup->layout, value, &plan->slice.end) < 0;
}

static int sort_gathered(struct hits *hits, keyed_order_fn order, struct error *err)
{
    struct keyed *spare = (void *)buffer_reserve(&hits->sorted, hits->sorted.size);
    if (hits->sorted.failed)
        return error_nomem(err);
    sort_keyed(BUFFER_ITEMS(&hits->sorted, struct keyed), spare,
               BUFFER_COUNT(&hits->sorted, struct keyed), order, hits->lookup->schema);
    return WIDECOL_OK;
}

static const struct keyed *take_sorted(struct hits *hits)
{
    if (hits->next == BUFFER_COUNT(&hits->sorted, struct keyed))
        return NULL;
    return &BUFFER_ITEMS(&hits->sorted, struct keyed)[hits->next++];
}

static void start(struct hits *hits, const struct lookup *lookup, const struct sstable *base)
{
    hits->lookup = lookup;
    hits->base = base;
    hits->has_hit = false;
    hits->next = 0;
    hits->is_bitmap = false;
    buffer_trim(&hits->sorted, 64 * KIB);
}

/* Returns the memtable's next entry in the range, or NULL. */
static const struct index_entry *take_entry(struct hits *hits)
{
    const struct index_entry *entry = hits->tree.depth == 0 ? NULL : tree_item(&hits->tree);
    if (entry == NULL || !is_in_range(hits->lookup, &entry->value))
        return NULL;
    tree_step(&hits->tree, hits->lookup->plan->reverse);
    return entry;
}

static void step_memtable(struct hits *hits)
{
    const struct index_entry *entry;
    if (is_streamed(hits->lookup->plan)) {
        entry = take_entry(hits);
    } else {
        const struct keyed *item = take_sorted(hits);
        entry = item == NULL ? NULL : item->pointer;
    }
    hits->has_hit = entry != NULL;
    if (entry == NULL)
        return;
    const struct row_version *row = entry->place.row;
    body_clustering(row->body, row->size, schema_clustering(hits->lookup->schema)->count,
                    hits->clustering);
    hits->hit = (struct hit){&entry->value, memtable_key(entry->place.partition), hits->clustering};
}

static int compare_places(const void *schema, const struct keyed *a, const struct keyed *b)
{
    return journal_entry_compare(schema, &((const struct index_entry *)a->pointer)->place,
                                 &((const struct index_entry *)b->pointer)->place);
}

int hits_start_memtable(struct hits *hits, const struct lookup *lookup, struct memtable_part *part,
                        struct error *err)
{
    const struct plan *plan = lookup->plan;
    start(hits, lookup, NULL);
    int rc = memtable_seek_index(part, lookup->schema, plan->index, range_entry(plan),
                                 plan->reverse, &hits->tree, err);
    if (rc == WIDECOL_OK && !is_streamed(plan)) {
        for (const struct index_entry *entry; (entry = take_entry(hits)) != NULL;) {
            const struct keyed item = {unsigned_order(entry->place.partition->token),
                                       .pointer = (void *)entry};
            buffer_put(&hits->sorted, &item, sizeof item);
        }
        rc = sort_gathered(hits, compare_places, err);
    }
    if (rc == WIDECOL_OK)
        step_memtable(hits);
    return rc;
}

static int seek_entries(struct hits *hits, struct error *err)
{
    const struct plan *plan = hits->lookup->plan;
    const struct partition_key partition = index_partition();
    return run_find(&hits->entries, &partition, range_entry(plan), plan->reverse, err);
}

/* Gives the present entry of the index file, or NULL if the range has ended. */
static int read_entry(struct hits *hits, const widecol_value **entry, struct error *err)
{
    *entry = NULL;
    const int rc = hits->entries.on_row ? run_clustering(&hits->entries, entry, err) : WIDECOL_OK;
    if (rc != WIDECOL_OK || (*entry != NULL && !is_in_range(hits->lookup, *entry)))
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

/* Goes through the whole range. Returns WIDECOL_DONE if it is too large for the array. */
static int gather_ordinals(struct hits *hits, struct error *err)
{
    struct run_cursor *entries = &hits->entries;
    const widecol_value *entry = NULL;
    int rc = seek_entries(hits, err);
    while (rc == WIDECOL_OK && (rc = read_entry(hits, &entry, err)) == WIDECOL_OK &&
           entry != NULL) {
        unsigned count = run_rows_at_hand(entries, false);
        rc = run_count_until(entries, &hits->lookup->plan->slice.end, false, &count, err);
        const struct ints *ordinals = &entries->block.clustering[1].ints;
        for (unsigned i = 0; i < count; i++)
            if (!note_ordinal(hits, (uint64_t)ints_get(ordinals, entries->row + i)))
                return rc != WIDECOL_OK ? rc : WIDECOL_DONE;
        if (rc == WIDECOL_OK)
            rc = run_step(entries, count, false, err);
    }
    return rc;
}

/* Marks the hits from this ordinal on, as far as the bitmap reaches. */
static int fill_window(struct hits *hits, uint64_t first_ordinal, struct error *err)
{
    const uint64_t end = hits->rows.run->entries.count * BLOCK_MAX_ROWS;
    const size_t size = MIN(hits->lookup->bitmap_bytes, (end - first_ordinal) / 8);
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
    const struct plan *plan = hits->lookup->plan;
    if (hits->is_bitmap)
        return take_marked(hits, ordinal, err);
    if (!is_streamed(plan)) {
        const struct keyed *item = take_sorted(hits);
        *ordinal = item == NULL ? 0 : item->key;
        return item == NULL ? WIDECOL_DONE : WIDECOL_OK;
    }
    int rc = hits->has_hit ? run_step(&hits->entries, 1, plan->reverse, err) : WIDECOL_OK;
    if (rc == WIDECOL_OK)
        rc = read_entry(hits, &hits->hit.value, err);
    if (rc != WIDECOL_OK || hits->hit.value == NULL)
        return rc != WIDECOL_OK ? rc : WIDECOL_DONE;
    *ordinal = (uint64_t)hits->hit.value[1].integer;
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
        rc = run_clustering(&hits->rows, &hits->hit.clustering, err);
    }
    hits->has_hit = rc == WIDECOL_OK;
    return rc == WIDECOL_DONE ? WIDECOL_OK : rc;
}

int hits_start_file(struct hits *hits, const struct lookup *lookup, const struct sstable *base,
                    const struct run *entries, struct error *err)
{
    start(hits, lookup, base);
    run_cursor_start(&hits->entries, entries, &lookup->layout, lookup->decompressor);
    run_cursor_start(&hits->rows, base->sections[SECTION_ROWS], schema_clustering(lookup->schema),
                     lookup->decompressor);
    int rc;
    if (is_streamed(lookup->plan)) {
        rc = seek_entries(hits, err);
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
    if (hits->base != NULL)
        return step_file(hits, err);
    step_memtable(hits);
    return WIDECOL_OK;
}
