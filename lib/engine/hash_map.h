/* hash_map.h - finds items by a 64-bit hash, in an arena, for one writer and any number of readers
 * without locks. It only grows, and an outgrown array stays valid for the readers on it. */
#ifndef ENGINE_HASH_MAP_H
#define ENGINE_HASH_MAP_H

#include <stdatomic.h>

#include "base/arena.h"

struct hash_array {
    size_t mask;
    struct hash_slot {
        uint64_t hash;
        _Atomic(void *) item;
    } slots[];
};

/* Zeroed, it is empty. Slots go by a hash's low bits, so input in hash order does no harm. */
struct hash_map {
    _Atomic(struct hash_array *) array;
    size_t count;
};

typedef bool (*hash_match_fn)(const void *item, const void *key);

static inline void *hash_map_find(const struct hash_map *map, uint64_t hash, hash_match_fn matches,
                                  const void *key)
{
    const struct hash_array *array = atomic_load_explicit(&map->array, memory_order_acquire);
    for (size_t i = hash; array != NULL; i++) {
        const struct hash_slot *slot = &array->slots[i & array->mask];
        void *item = atomic_load_explicit(&slot->item, memory_order_acquire);
        if (item == NULL || (slot->hash == hash && matches(item, key)))
            return item;
    }
    return NULL;
}

/* Returns the slot that a search would read first, or NULL. */
static inline const struct hash_slot *hash_map_home(const struct hash_map *map, uint64_t hash)
{
    const struct hash_array *array = atomic_load_explicit(&map->array, memory_order_acquire);
    return array == NULL ? NULL : &array->slots[hash & array->mask];
}

/* Adds an item that is not there. Returns false if memory runs out. */
bool hash_map_add(struct hash_map *map, uint64_t hash, void *item, struct arena *arena);

#endif
