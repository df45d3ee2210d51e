/* histogram.c - buckets laid out like a floating-point number: an exponent, then leading bits. */
#include "histogram.h"

#include <math.h>

enum { FINE_BUCKETS = 1 << HISTOGRAM_FINE_BITS };

void histogram_add(struct histogram *histogram, uint64_t duration_ns)
{
    unsigned shift =
        (unsigned)(63 - HISTOGRAM_FINE_BITS - __builtin_clzll(duration_ns | FINE_BUCKETS));
    histogram->counts[(uint64_t)shift * FINE_BUCKETS + (duration_ns >> shift)]++;
    histogram->total++;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        into->counts[bucket] += from->counts[bucket];
    into->total += from->total;
}

double histogram_quantile_us(const struct histogram *histogram, double quantile)
{
    uint64_t seen = 0;
    for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        seen += histogram->counts[bucket];
        if (seen > 0 && (double)seen >= quantile * (double)histogram->total) {
            int shift = bucket < FINE_BUCKETS ? 0 : bucket / FINE_BUCKETS - 1;
            return ldexp(bucket - shift * FINE_BUCKETS + 0.5, shift) / 1000;
        }
    }
    return NAN;
}
