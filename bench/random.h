/* random.h - repeatable random numbers, uniform and skewed, at a few nanoseconds each. */
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <stdint.h>

/* SplitMix64's output function: a bijection in which each input bit moves every output bit. */
static inline uint64_t random_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline uint64_t random_next(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    return random_mix(*state);
}

/* Maps random bits to [0, bound) without a division. */
static inline uint64_t random_below(uint64_t bits, uint64_t bound)
{
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)(((wide)bits * bound) >> 64);
}

enum { ZIPF_STEP_BITS = 10, ZIPF_STEPS = 1 << ZIPF_STEP_BITS };

/* Zipf's law by its continuous approximation. The inverse distribution is tabulated, because a
 * call of pow() would be a visible share of a fast read. */
struct zipf {
    uint64_t count;
    double quantiles[ZIPF_STEPS + 1];
};

void zipf_init(struct zipf *zipf, uint64_t count, double exponent);

/* Maps random bits to [0, count). Popular items are scattered over the range, as in YCSB. */
uint64_t zipf_pick(const struct zipf *zipf, uint64_t bits);

#endif
