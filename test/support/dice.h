/* dice.h - seeded random numbers (SplitMix64), the same on every platform. */
#ifndef TEST_DICE_H
#define TEST_DICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dice {
    uint64_t state; /* Starts as the seed. */
};

uint64_t dice_next(struct dice *dice);
size_t dice_below(struct dice *dice, size_t bound);

/* Both ends are included. */
int64_t dice_between(struct dice *dice, int64_t low, int64_t high);
bool dice_percent(struct dice *dice, unsigned percent);
void dice_fill(struct dice *dice, void *bytes, size_t size);

#endif
