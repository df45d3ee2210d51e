#include "support/dice.h"

uint64_t dice_next(struct dice *dice)
{
    dice->state += 0x9e3779b97f4a7c15U;
    uint64_t x = dice->state;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

size_t dice_below(struct dice *dice, size_t bound)
{
    return bound == 0 ? 0 : dice_next(dice) % bound;
}

int64_t dice_between(struct dice *dice, int64_t low, int64_t high)
{
    uint64_t span = (uint64_t)high - (uint64_t)low + 1; /* Wraps to 0 for the whole range. */
    uint64_t roll = dice_next(dice);
    return (int64_t)((uint64_t)low + (span == 0 ? roll : roll % span));
}

bool dice_percent(struct dice *dice, unsigned percent)
{
    return dice_below(dice, 100) < percent;
}

void dice_fill(struct dice *dice, void *bytes, size_t size)
{
    uint8_t *out = bytes;
    uint64_t roll = 0;
    for (size_t i = 0; i < size; i++) {
        if (i % 8 == 0)
            roll = dice_next(dice);
        out[i] = (uint8_t)(roll >> (i % 8 * 8));
    }
}
