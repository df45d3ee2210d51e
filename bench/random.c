/* random.c - the skewed distribution. */
#include "random.h"

#include <math.h>

void zipf_init(struct zipf *zipf, uint64_t count, double exponent)
{
    /* Rank r owns the area under x^-exponent from r - 1/2 to r + 1/2. */
    const double low = 0.5;
    const double high = (double)count + 0.5;
    const double power = 1 - exponent;

    zipf->count = count;
    for (int step = 0; step <= ZIPF_STEPS; step++) {
        double share = (double)step / ZIPF_STEPS;
        double x = fabs(power) < 1e-6
                       ? low * pow(high / low, share)
                       : pow((1 - share) * pow(low, power) + share * pow(high, power), 1 / power);
        zipf->quantiles[step] = fmax(x - low, 0);
    }
}

uint64_t zipf_pick(const struct zipf *zipf, uint64_t bits)
{
    const double *step = &zipf->quantiles[bits >> (64 - ZIPF_STEP_BITS)];
    double within = (double)(uint32_t)bits * 0x1p-32;
    uint64_t rank = (uint64_t)(step[0] + (step[1] - step[0]) * within);
    return random_below(random_mix(rank + 1), zipf->count);
}
