#include "db/index_scan.h"

#include <stdlib.h>

#include "engine/memtable_order.h"

enum { MIN_BITMAP_BYTES = 16 * 1024 };

bool index_is_ready(const struct reading *reading, const struct index *index)
{
    for (size_t i = 0; i < reading->part_count; i++)
        if (!memtable_can_index(reading->parts[i]))
            return false;
    return table_has_index(reading->table, index->id);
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

static int compare_hits(const struct lookup *lookup, const struct hit *a, const struct hit *b)
{
    int order = lookup->plan->by_value ? prefix_compare(&lookup->layout, a->value, b->value, 1) : 0;
    if (order == 0)
        order = partition_compare(&a->partition, &b->partition);
    if (order == 0)
        order = clustering_compare(schema_clustering(lookup->schema), a->clustering, b->clustering);
    return order;
}

static int compare_sources(const void *context, const void *a, const void *b)
{
    const struct lookup *lookup = context;
    const struct hits *first = lookup->plan->reverse ? b : a;
    const struct hits *second = lookup->plan->reverse ? a : b;
    return compare_hits(lookup, &first->hit, &second->hit);
}

/* Starts on a memtable's part or else a file. A source without hits leaves its memory to the next.
 */
static int add_source(struct index_scan *scan, struct memtable_part *part,
                      const struct sstable *base, const struct run *entries, struct error *err)
{
    struct hits *hits =
        buffer_object(&scan->sources, BUFFER_COUNT(&scan->heap_items, void *), sizeof(struct hits));
    if (hits == NULL)
        return error_nomem(err);
    const int rc = part != NULL ? hits_start_memtable(hits, &scan->lookup, part, err)
                                : hits_start_file(hits, &scan->lookup, base, entries, err);
    if (rc == WIDECOL_OK && hits->has_hit)
        buffer_put(&scan->heap_items, &hits, sizeof(void *));
    return scan->heap_items.failed ? error_nomem(err) : rc;
}

int index_scan_start(struct index_scan *scan, const struct reading *reading,
                     const struct plan *plan, struct decompressor *decompressor,
                     size_t memory_bytes, struct error *err)
{
    const struct table *table = reading->table;
    const size_t share_bytes = memory_bytes / (table->file_count + 1);
    scan->lookup = (struct lookup){plan, table->schema, index_layout(table->schema, plan->index),
                                   decompressor, round_up(MAX(share_bytes, MIN_BITMAP_BYTES), 8)};
    buffer_clear(&scan->heap_items);
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < reading->part_count; i++)
        rc = add_source(scan, reading->parts[i], NULL, NULL, err);
    const struct sstable *base = NULL;
    for (size_t i = 0; rc == WIDECOL_OK && i < table->file_count; i++) {
        const struct sstable *file = table->files[i];
        if (file->id.kind == FILE_TABLE)
            base = file;
        else if (file->id.part == plan->index->id && file->run_count > 0 && base != NULL &&
                 base->sections[SECTION_ROWS] != NULL && base->first_token <= plan->last_token &&
                 base->last_token >= plan->first_token)
            rc = add_source(scan, NULL, base, &file->runs[0], err);
    }
    scan->heap =
        (struct heap){BUFFER_ITEMS(&scan->heap_items, void *),
                      BUFFER_COUNT(&scan->heap_items, void *), compare_sources, &scan->lookup};
    heap_arrange(&scan->heap);
    return rc;
}

static bool keep_hit(struct index_scan *scan, const struct hit *hit)
{
    struct arena *arena = &scan->hit_arena;
    arena_reset(arena);
    scan->hit.value = values_keep(hit->value, scan->lookup.plan->by_value, arena);
    scan->hit.partition = hit->partition;
    scan->hit.clustering =
        values_keep(hit->clustering, schema_clustering(scan->lookup.schema)->count, arena);
    return scan->hit.value != NULL && scan->hit.clustering != NULL;
}

int index_scan_next(struct index_scan *scan, struct error *err)
{
    struct heap *heap = &scan->heap;
    if (heap->count == 0)
        return WIDECOL_DONE;
    struct hits *first = heap->items[0];
    if (!keep_hit(scan, &first->hit))
        return error_nomem(err);
    do {
        const int rc = hits_step(first, err);
        if (rc != WIDECOL_OK)
            return rc;
        heap_advance(heap, first->has_hit);
        first = heap->items[0];
    } while (heap->count > 0 && compare_hits(&scan->lookup, &first->hit, &scan->hit) == 0);
    return WIDECOL_OK;
}
