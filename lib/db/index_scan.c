#include "db/index_scan.h"

#include <stdlib.h>

enum {
    MIN_BITMAP_BYTES = 16 * 1024,
    GATHERS_PER_SCANNED_ROW = 8,
    SCANNED_ROWS_PER_LOOKUP = 4,
    ALWAYS_GATHERED = 16384
};

bool index_is_ready(const struct reading *reading, const struct index *index)
{
    for (size_t i = 0; i < reading->part_count; i++)
        if (!memtable_can_index(reading->parts[i]))
            return false;
    return !index->is_building && table_has_index(reading->table, index->id);
}

void index_scan_free(struct index_scan *scan)
{
    for (size_t i = 0; i < BUFFER_COUNT(&scan->sources, void *); i++) {
        hits_free(BUFFER_ITEMS(&scan->sources, struct hits *)[i]);
        free(BUFFER_ITEMS(&scan->sources, struct hits *)[i]);
    }
    buffer_free(&scan->sources);
    buffer_free(&scan->heap_items);
    arena_free(&scan->hit_arena);
}

int index_scan_compare(const struct index_scan *scan, const struct hit *a, const struct hit *b)
{
    const struct search *search = &scan->search;
    return hit_compare(search->schema, search->lookup.index, search->by_term,
                       search->reverse ? b : a, search->reverse ? a : b);
}

static int compare_sources(const void *scan, const void *a, const void *b)
{
    return index_scan_compare(scan, &((const struct hits *)a)->hit, &((const struct hits *)b)->hit);
}

/* Starts on a memtable's part or else a file. A source without hits leaves its memory to the next.
 */
static int add_source(struct index_scan *scan, struct memtable_part *part, const struct run *base,
                      const struct run *entries, struct error *err)
{
    struct hits *hits =
        buffer_object(&scan->sources, BUFFER_COUNT(&scan->heap_items, void *), sizeof(struct hits));
    if (hits == NULL)
        return error_nomem(err);
    const int rc = part != NULL ? hits_start_memtable(hits, &scan->search, part, err)
                                : hits_start_file(hits, &scan->search, base, entries, err);
    if (rc == WIDECOL_OK && hits->has_hit)
        buffer_put(&scan->heap_items, &hits, sizeof(void *));
    return scan->heap_items.failed ? error_nomem(err) : rc;
}

static int add_files(struct index_scan *scan, const struct table *table, const struct plan *plan,
                     struct error *err)
{
    const struct index *index = scan->search.lookup.index;
    const struct sstable *base = NULL;
    int rc = WIDECOL_OK;
    for (size_t i = 0; i < table->file_count; i++) {
        const struct sstable *file = table->files[i];
        if (file->id.kind == FILE_TABLE)
            base = file;
        /* A view's tokens are not the table's. */
        if (base == NULL || file->id.part != index->id ||
            (index->view == NULL && (base->first_token > plan->bounds.last_token ||
                                     base->last_token < plan->bounds.first_token)))
            continue;
        for (size_t j = 0; rc == WIDECOL_OK && j < file->run_count; j++) {
            const struct run *rows = base->sections[file->runs[j].section];
            if (rows != NULL)
                rc = add_source(scan, NULL, rows, &file->runs[j], err);
        }
    }
    return rc;
}

/* A range must be gathered whole before its first row, on every page, while a scan meets a match
 * sooner the more there are. Returns the number of hits at which the two cost the same. */
static uint64_t most_worth_gathering(const struct reading *reading, const struct plan *plan)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < reading->table->file_count; i++) {
        const struct sstable *file = reading->table->files[i];
        if (file->id.kind == FILE_TABLE && file->sections[SECTION_ROWS] != NULL)
            rows += file->sections[SECTION_ROWS]->row_count;
    }
    for (size_t i = 0; i < reading->part_count; i++)
        rows += MEMTABLE_EFFORT * atomic_load(&reading->parts[i]->new_rows.count);
    const uint64_t wanted = MIN(MIN(plan->bounds.limit, plan->bounds.page_size), rows);
    const uint64_t root = (uint64_t)1
                          << (bit_width(GATHERS_PER_SCANNED_ROW * wanted) + bit_width(rows)) / 2;
    return MAX(MIN(root, rows / SCANNED_ROWS_PER_LOOKUP), ALWAYS_GATHERED);
}

int index_scan_start(struct index_scan *scan, struct reader *reader, const struct plan *plan,
                     const struct lookup *lookup, size_t memory_bytes, struct error *err)
{
    const struct reading *reading = &reader->reading;
    struct search *search = &scan->search;
    search->schema = reading->table->schema;
    search->lookup = *lookup;
    search->by_term = plan->by_value || lookup->index->view != NULL;
    search->reverse = plan->reverse;
    search->sequence = reading->sequence;
    search->layout = index_layout(lookup->index);
    search->decompressor = &reader->decompressor;
    search->bitmap_bytes =
        round_up(MAX(memory_bytes / (reading->table->file_count + 1), MIN_BITMAP_BYTES), 8);

    uint64_t effort_left =
        search->by_term || lookup->is_equality ? 0 : most_worth_gathering(reading, plan);
    search->effort_left = &effort_left;
    buffer_clear(&scan->heap_items);
    int rc = add_files(scan, reading->table, plan, err);
    for (size_t i = 0; rc == WIDECOL_OK && i < reading->part_count; i++)
        rc = add_source(scan, reading->parts[i], NULL, NULL, err);
    search->effort_left = NULL;
    scan->heap = (struct heap){BUFFER_ITEMS(&scan->heap_items, void *),
                               BUFFER_COUNT(&scan->heap_items, void *), compare_sources, scan};
    heap_arrange(&scan->heap);
    return rc;
}

int index_scan_skip_to(struct index_scan *scan, const struct hit *target, struct error *err)
{
    while (scan->heap.count > 0 && index_scan_compare(scan, index_scan_peek(scan), target) < 0) {
        struct hits *first = scan->heap.items[0];
        int rc = hits_jump(first, target, err);
        while (rc == WIDECOL_OK && first->has_hit &&
               index_scan_compare(scan, &first->hit, target) < 0)
            rc = hits_step(first, err);
        if (rc != WIDECOL_OK)
            return rc;
        heap_advance(&scan->heap, first->has_hit);
    }
    return WIDECOL_OK;
}

static bool keep_hit(struct index_scan *scan, const struct hit *hit)
{
    struct arena *arena = &scan->hit_arena;
    arena_reset(arena);
    scan->hit =
        (struct hit){values_keep(hit->term, scan->search.by_term, arena), hit->partition, NULL};
    if (hit->clustering == NULL)
        return scan->hit.term != NULL;
    scan->hit.clustering =
        values_keep(hit->clustering, schema_clustering(scan->search.schema)->count, arena);
    return scan->hit.term != NULL && scan->hit.clustering != NULL;
}

int index_scan_next(struct index_scan *scan, struct error *err)
{
    struct heap *heap = &scan->heap;
    if (heap->count == 0)
        return WIDECOL_DONE;
    if (!keep_hit(scan, index_scan_peek(scan)))
        return error_nomem(err);
    do {
        struct hits *first = heap->items[0];
        const int rc = hits_step(first, err);
        if (rc != WIDECOL_OK)
            return rc;
        heap_advance(heap, first->has_hit);
    } while (heap->count > 0 && index_scan_compare(scan, index_scan_peek(scan), &scan->hit) == 0);
    return WIDECOL_OK;
}
