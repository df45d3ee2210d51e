/* heap.h - keeps the least of several sorted streams at the front of an array. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include "base/bytes.h"

struct heap {
    void **items;
    size_t count;
    int (*order)(const void *context, const void *a, const void *b);
    const void *context;
};

/* Puts items that are in any order into heap order. */
void heap_arrange(struct heap *heap);

/* Restores the order after the first item has grown or, unless `keep`, removes that item. */
void heap_advance(struct heap *heap, bool keep);

#endif
