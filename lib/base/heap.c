#include "base/heap.h"

static void sift_down(struct heap *heap, size_t parent)
{
    void **items = heap->items;
    for (size_t child; (child = 2 * parent + 1) < heap->count; parent = child) {
        if (child + 1 < heap->count &&
            heap->order(heap->context, items[child + 1], items[child]) < 0)
            child++;
        if (heap->order(heap->context, items[parent], items[child]) <= 0)
            return;
        void *item = items[parent];
        items[parent] = items[child];
        items[child] = item;
    }
}

void heap_arrange(struct heap *heap)
{
    for (size_t parent = heap->count / 2; parent-- > 0;)
        sift_down(heap, parent);
}

void heap_advance(struct heap *heap, bool keep)
{
    if (!keep)
        heap->items[0] = heap->items[--heap->count];
    sift_down(heap, 0);
}
