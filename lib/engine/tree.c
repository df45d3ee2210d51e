#include "engine/tree.h"

#include <assert.h>

/* Slot i at rank i. */
#define ASCENDING_ORDER UINT64_C(0xedcba98765432100)

/* What a node holds at one rank. */
struct entry {
    uint64_t abbreviation;
    void *target;
};

static int count_of(uint64_t order)
{
    return (int)(order & 15);
}

static void *target_at(const struct tree_step *step, int rank)
{
    return atomic_load_explicit(&tree_slot_at(step, rank)->target, memory_order_acquire);
}

static struct tree_step step_into(struct tree_node *node)
{
    return (struct tree_step){node, atomic_load_explicit(&node->order, memory_order_acquire), 0};
}

static int64_t newest_of(const struct tree_node *node)
{
    return atomic_load_explicit(&node->newest, memory_order_relaxed);
}

static int compare_slot(const struct tree_step *step, int rank, const struct tree_key *key)
{
    const uint64_t abbreviation = tree_slot_at(step, rank)->abbreviation;
    if (likely(abbreviation != key->abbreviation))
        return abbreviation < key->abbreviation ? -1 : 1;
    void *target = target_at(step, rank);
    for (unsigned height = step->node->height; height > 0; height--) {
        const struct tree_step child = step_into(target);
        target = target_at(&child, 0);
    }
    return key->compare(key, target);
}

/* Leaves the cursor's leaf at the rank of the first item that is not before the key, which may be
 * past its end. Returns whether that item equals the key. */
static bool descend(struct tree_node *node, const struct tree_key *key, struct tree_cursor *cursor)
{
    for (cursor->depth = 0;;) {
        struct tree_step *step = &cursor->path[cursor->depth++];
        *step = step_into(node);
        const bool leaf = node->height == 0;
        /* A node's first child takes all that is before the second, so it is not compared. */
        int low = leaf ? 0 : 1;
        int high = count_of(step->order);
        int order = 1;
        /* The last slot is tried first, since most keys arrive in order. */
        for (int middle = high - 1; low < high && order != 0; middle = (low + high) / 2) {
            order = compare_slot(step, middle, key);
            if (order > 0)
                high = middle;
            else
                low = middle + 1;
        }
        step->rank = leaf && order != 0 ? low : low - 1;
        if (leaf)
            return order == 0;
        node = target_at(step, step->rank);
    }
}

void *tree_prepare(struct tree *tree, const struct tree_key *key, int64_t time,
                   struct tree_cursor *cursor)
{
    struct tree_node *root = atomic_load_explicit(&tree->root, memory_order_relaxed);
    cursor->depth = 0;
    const bool found = root != NULL && descend(root, key, cursor);
    for (unsigned level = 0; level < cursor->depth; level++) {
        struct tree_node *node = cursor->path[level].node;
        atomic_store_explicit(&node->newest, MAX(newest_of(node), time), memory_order_relaxed);
    }
    return found ? tree_item(cursor) : NULL;
}

void tree_replace(struct tree_cursor *cursor, void *item)
{
    const struct tree_step *leaf = &cursor->path[cursor->depth - 1];
    atomic_store_explicit(&tree_slot_at(leaf, leaf->rank)->target, item, memory_order_release);
}

static struct tree_node *make_node(const struct entry *entries, int count, int capacity,
                                   unsigned height, int64_t newest, struct arena *arena)
{
    struct tree_node *node =
        arena_alloc(arena, sizeof *node + (size_t)capacity * sizeof *node->slots);
    if (node == NULL)
        return NULL;
    atomic_init(&node->order, ASCENDING_ORDER | (uint64_t)count);
    atomic_init(&node->newest, newest);
    node->height = (uint8_t)height;
    node->capacity = (uint8_t)capacity;
    for (int i = 0; i < count; i++) {
        node->slots[i].abbreviation = entries[i].abbreviation;
        atomic_init(&node->slots[i].target, entries[i].target);
    }
    return node;
}

static void insert_in_place(struct tree_step *leaf, struct entry entry)
{
    const int count = count_of(leaf->order);
    leaf->node->slots[count].abbreviation = entry.abbreviation;
    atomic_init(&leaf->node->slots[count].target, entry.target);
    const unsigned shift = 4 + 4 * (unsigned)leaf->rank;
    const uint64_t before = leaf->order & low_bits(shift);
    const uint64_t order = ((leaf->order - before) << 4 | (uint64_t)count << shift | before) + 1;
    atomic_store_explicit(&leaf->node->order, order, memory_order_release);
}

/* Whether the cursor is before the tree's first item (-1), after its last (1), or neither (0). */
static int edge_of(const struct tree_cursor *cursor)
{
    bool first = true;
    bool last = true;
    for (unsigned level = 0; level < cursor->depth; level++) {
        const struct tree_step *step = &cursor->path[level];
        first &= step->rank == 0;
        last &= step->rank == count_of(step->order) - (step->node->height > 0);
    }
    return (int)last - (int)first;
}

/* Lists a node's entries with `added` at the step's rank: before an item, or for a child. */
static int list_entries(const struct tree_step *step, const struct entry *added, int added_count,
                        struct entry *entries)
{
    int count = 0;
    for (int rank = 0; rank <= count_of(step->order); rank++) {
        for (int i = 0; rank == step->rank && i < added_count; i++)
            entries[count++] = added[i];
        if (rank < count_of(step->order) && (rank != step->rank || step->node->height == 0))
            entries[count++] =
                (struct entry){tree_slot_at(step, rank)->abbreviation, target_at(step, rank)};
    }
    return count;
}

/* Makes one or two nodes in place of the step's, and sets `made` to them. Returns how many, or 0
 * if memory runs out. */
static int rebuild(const struct tree_step *step, int edge, struct entry made[2], int made_count,
                   struct arena *arena)
{
    struct entry entries[TREE_FANOUT + 1];
    const int count = list_entries(step, made, made_count, entries);
    const unsigned height = step->node->height;
    const int64_t newest = newest_of(step->node);
    if (count <= TREE_FANOUT) {
        const int capacity = height > 0 ? count : MIN(4 * step->node->capacity, TREE_FANOUT);
        made[0] = (struct entry){entries[0].abbreviation,
                                 make_node(entries, count, capacity, height, newest, arena)};
        return made[0].target != NULL;
    }
    const int starts[] = {0, edge == 0 ? count / 2 : (edge < 0 ? 1 : TREE_FANOUT), count};
    for (int half = 0; half < 2; half++) {
        const int size = starts[half + 1] - starts[half];
        made[half].abbreviation = entries[starts[half]].abbreviation;
        made[half].target = height == 0 && size == TREE_FANOUT
                                ? step->node
                                : make_node(entries + starts[half], size,
                                            height > 0 ? size : TREE_FANOUT, height, newest, arena);
    }
    return made[0].target != NULL && made[1].target != NULL ? 2 : 0;
}

bool tree_insert(struct tree *tree, struct tree_cursor *cursor, uint64_t abbreviation, void *item,
                 int64_t time, struct arena *arena)
{
    struct entry made[2] = {{abbreviation, item}};
    int made_count = 1;
    unsigned level = cursor->depth;
    if (level > 0) {
        struct tree_step *leaf = &cursor->path[level - 1];
        if (likely(count_of(leaf->order) < leaf->node->capacity)) {
            insert_in_place(leaf, made[0]);
            return true;
        }
        const int edge = edge_of(cursor);
        do
            made_count = rebuild(&cursor->path[--level], edge, made, made_count, arena);
        while (made_count == 2 && level > 0);
        time = newest_of(cursor->path[0].node);
    }
    if (cursor->depth == 0 || made_count == 2) {
        assert(cursor->depth < TREE_MAX_DEPTH);
        made[0].target = make_node(made, made_count, made_count, cursor->depth, time, arena);
    }
    if (made_count == 0 || made[0].target == NULL)
        return false;
    if (level == 0) {
        atomic_store_explicit(&tree->root, made[0].target, memory_order_release);
    } else {
        const struct tree_step *parent = &cursor->path[level - 1];
        atomic_store_explicit(&tree_slot_at(parent, parent->rank)->target, made[0].target,
                              memory_order_release);
    }
    return true;
}

static void prefetch_items(const struct tree_step *leaf)
{
    for (int rank = 0; rank < count_of(leaf->order); rank++) {
        const uint8_t *item = target_at(leaf, rank);
        __builtin_prefetch(item);
        __builtin_prefetch(item + CACHE_LINE_BYTES);
        __builtin_prefetch(item + (size_t)2 * CACHE_LINE_BYTES);
    }
}

void tree_prefetch_items(const struct tree *tree)
{
    struct tree_node *root = atomic_load_explicit(&tree->root, memory_order_acquire);
    if (root != NULL && root->height == 0) {
        const struct tree_step leaf = step_into(root);
        prefetch_items(&leaf);
    }
}

void tree_step_since(struct tree_cursor *cursor, bool reverse, int64_t since)
{
    const int direction = reverse ? -1 : 1;
    while (cursor->depth > 0) {
        struct tree_step *step = &cursor->path[cursor->depth - 1];
        step->rank += direction;
        if (step->rank < 0 || step->rank >= count_of(step->order) ||
            newest_of(step->node) < since) {
            cursor->depth--;
        } else if (step->node->height == 0) {
            return;
        } else {
            struct tree_step *child = &cursor->path[cursor->depth++];
            *child = step_into(target_at(step, step->rank));
            child->rank = reverse ? count_of(child->order) : -1;
            if (child->node->height == 0)
                prefetch_items(child);
        }
    }
}

void tree_seek(const struct tree *tree, const struct tree_key *key, bool reverse,
               struct tree_cursor *cursor)
{
    struct tree_node *root = atomic_load_explicit(&tree->root, memory_order_acquire);
    cursor->depth = 0;
    if (root == NULL)
        return;
    (void)descend(root, key, cursor);
    if (!reverse)
        cursor->path[cursor->depth - 1].rank--;
    tree_step(cursor, reverse);
}
