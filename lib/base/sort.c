#include "base/sort.h"

enum { DIGIT_BITS = 8, DIGIT_COUNT = 1 << DIGIT_BITS, INSERTION_MAX = 24 };

static void insertion_sort(struct keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const struct keyed item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Sorts `from` by its highest differing digit into `other`, then each bucket likewise. The result
 * ends in `other` if `into_other`. Recursion is at most eight deep. */
static void radix_sort(struct keyed *from, struct keyed *other, size_t count, bool into_other)
{
    uint64_t differing = 0;
    if (count > INSERTION_MAX)
        for (size_t i = 1; i < count; i++)
            differing |= from[i].key ^ from[0].key;
    else
        insertion_sort(from, count);
    if (differing == 0) {
        if (into_other)
            store_bytes((uint8_t *)other, from, count * sizeof *from);
        return;
    }

    const unsigned shift = MAX(bit_width(differing), DIGIT_BITS) - DIGIT_BITS;
    size_t next[DIGIT_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[((from[i].key >> shift) % DIGIT_COUNT) + 1]++;
    for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        other[next[(from[i].key >> shift) % DIGIT_COUNT]++] = from[i];

    size_t start = 0;
    for (size_t digit = 0; digit < DIGIT_COUNT; start = next[digit++])
        if (next[digit] > start)
            radix_sort(other + start, from + start, next[digit] - start, !into_other);
}

static void merge_sort(struct keyed *items, struct keyed *spare, size_t count, keyed_order_fn order,
                       const void *context)
{
    if (count < 2)
        return;
    const size_t half = count / 2;
    merge_sort(items, spare, half, order, context);
    merge_sort(items + half, spare, count - half, order, context);
    if (order(context, &items[half - 1], &items[half]) <= 0)
        return;
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        const bool take_right = right < count && order(context, &items[right], &spare[left]) < 0;
        items[to] = take_right ? items[right++] : spare[left++];
    }
}

void sort_keyed(struct keyed *items, struct keyed *spare, size_t count, keyed_order_fn order,
                const void *context)
{
    radix_sort(items, spare, count, false);
    for (size_t start = 0, end = 0; order != NULL && start < count; start = end) {
        while (end < count && items[end].key == items[start].key)
            end++;
        merge_sort(items + start, spare, end - start, order, context);
    }
}
