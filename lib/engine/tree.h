/* tree.h - a sorted set in an arena, for one writer and any number of readers without locks.
 *
 * It is a B+tree that only grows. An insert fills a free slot of a leaf and then publishes the
 * leaf's new order as one word. A full leaf is never changed again: it is replaced, through a copy
 * of its parent. A reader on a replaced node therefore still finds all that was there when it
 * began. Inserts at either end leave full leaves behind and copy none. */
#ifndef ENGINE_TREE_H
#define ENGINE_TREE_H

#include <stdatomic.h>

#include "base/arena.h"

/* Nodes on the way to an insert are at least half full, but for those at the two ends. */
enum { TREE_FANOUT = 15, TREE_MAX_DEPTH = 24 };

struct tree_slot {
    uint64_t abbreviation; /* Of the item or, above the leaves, of the child's first. */
    _Atomic(void *) target;
};

struct tree_node {
    /* The count in the lowest four bits, then four for each slot's number, in key order. */
    atomic_uint_least64_t order;
    atomic_int_least64_t newest; /* The greatest time given for an item below. */
    uint8_t height;
    uint8_t capacity;
    struct tree_slot slots[];
};

/* Zeroed, it is empty. */
struct tree {
    _Atomic(struct tree_node *) root;
};

/* What a search looks for. */
struct tree_key {
    uint64_t abbreviation;
    /* Where an item of equal abbreviation lies, as seen from the key. */
    int (*compare)(const struct tree_key *key, const void *item);
};

struct tree_cursor {
    unsigned depth; /* 0 if it is on no item. */
    struct tree_step {
        struct tree_node *node;
        uint64_t order; /* As it was on arrival. */
        int rank;
    } path[TREE_MAX_DEPTH];
};

/* For the writer: returns the item equal to the key or NULL, and leaves the cursor at its place.
 * `time` is that of the item about to be put there. */
void *tree_prepare(struct tree *tree, const struct tree_key *key, int64_t time,
                   struct tree_cursor *cursor);

/* Adds an item where tree_prepare found none. Returns false if memory runs out. */
bool tree_insert(struct tree *tree, struct tree_cursor *cursor, uint64_t abbreviation, void *item,
                 int64_t time, struct arena *arena);

/* Replaces the item that tree_prepare found. */
void tree_replace(struct tree_cursor *cursor, void *item);

/* Moves to the first item after the key or, in reverse, the last one before. No item equals it. */
void tree_seek(const struct tree *tree, const struct tree_key *key, bool reverse,
               struct tree_cursor *cursor);

/* Moves to the next item on the way, passing over leaves whose times are all below `since`. */
void tree_step_since(struct tree_cursor *cursor, bool reverse, int64_t since);

static inline struct tree_slot *tree_slot_at(const struct tree_step *step, int rank)
{
    return &step->node->slots[(step->order >> (4 + 4 * rank)) & 15];
}

static inline void *tree_item(const struct tree_cursor *cursor)
{
    const struct tree_step *leaf = &cursor->path[cursor->depth - 1];
    return atomic_load_explicit(&tree_slot_at(leaf, leaf->rank)->target, memory_order_acquire);
}

/* Returns the item so many further on, if the cursor's leaf has it, or NULL. */
static inline void *tree_item_ahead(const struct tree_cursor *cursor, int distance)
{
    const struct tree_step *leaf = &cursor->path[cursor->depth - 1];
    if (leaf->rank + distance >= (int)(leaf->order & 15))
        return NULL;
    return atomic_load_explicit(&tree_slot_at(leaf, leaf->rank + distance)->target,
                                memory_order_acquire);
}

static inline void tree_step(struct tree_cursor *cursor, bool reverse)
{
    tree_step_since(cursor, reverse, INT64_MIN);
}

static inline void tree_prefetch_root(const struct tree *tree)
{
    const uint8_t *root = (const uint8_t *)atomic_load_explicit(&tree->root, memory_order_relaxed);
    for (size_t line = 0; root != NULL && line < 3; line++)
        __builtin_prefetch(root + line * CACHE_LINE_BYTES);
}

/* Asks the processor for the items of a tree that is a single leaf. */
void tree_prefetch_items(const struct tree *tree);

#endif
