/* sort.h - orders many items by a 64-bit key, in linear time. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include "base/bytes.h"

struct keyed {
    uint64_t key;
    union {
        uint64_t number;
        void *pointer;
    };
};

/* Orders two items by more than their key. */
typedef int (*keyed_order_fn)(const void *context, const struct keyed *a, const struct keyed *b);

/* Stable. Items of equal key go by `order`, unless it is NULL. `spare` has room for all items. */
void sort_keyed(struct keyed *items, struct keyed *spare, size_t count, keyed_order_fn order,
                const void *context);

#endif
