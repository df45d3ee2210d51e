#include "engine/hash_map.h"

enum { FIRST_SLOT_COUNT = 8 };

static void place(struct hash_array *array, uint64_t hash, void *item)
{
    size_t i = hash & array->mask;
    while (atomic_load_explicit(&array->slots[i].item, memory_order_relaxed) != NULL)
        i = (i + 1) & array->mask;
    array->slots[i].hash = hash;
    atomic_store_explicit(&array->slots[i].item, item, memory_order_release);
}

bool hash_map_add(struct hash_map *map, uint64_t hash, void *item, struct arena *arena)
{
    struct hash_array *array = atomic_load_explicit(&map->array, memory_order_relaxed);
    if (array == NULL || map->count > array->mask / 8 * 5 + 3) {
        const size_t slot_count = array == NULL ? FIRST_SLOT_COUNT : 2 * (array->mask + 1);
        struct hash_array *grown =
            arena_zalloc(arena, sizeof *grown + slot_count * sizeof *grown->slots);
        if (grown == NULL)
            return false;
        grown->mask = slot_count - 1;
        for (size_t i = 0; array != NULL && i <= array->mask; i++) {
            void *moved = atomic_load_explicit(&array->slots[i].item, memory_order_relaxed);
            if (moved != NULL)
                place(grown, array->slots[i].hash, moved);
        }
        atomic_store_explicit(&map->array, grown, memory_order_release);
        array = grown;
    }
    place(array, hash, item);
    map->count++;
    return true;
}
