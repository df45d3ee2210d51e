/* histogram.h - counts durations in fixed memory, to within 1%. A zeroed one is empty. */
#ifndef BENCH_HISTOGRAM_H
#define BENCH_HISTOGRAM_H

#include <stdint.h>

/* Each power of two is cut into 64 buckets. */
enum {
    HISTOGRAM_FINE_BITS = 6,
    HISTOGRAM_BUCKETS = (65 - HISTOGRAM_FINE_BITS) << HISTOGRAM_FINE_BITS
};

struct histogram {
    uint64_t total;
    uint64_t counts[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t duration_ns);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* Returns NAN if the histogram is empty. */
double histogram_quantile_us(const struct histogram *histogram, double quantile);

#endif
