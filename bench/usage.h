/* usage.h - what this process uses. A figure that the system does not give is NAN. */
#ifndef BENCH_USAGE_H
#define BENCH_USAGE_H

void usage_memory(double *rss_bytes, double *anon_rss_bytes);

/* The bytes it has caused to be sent to storage so far, through mappings too. */
double usage_written_bytes(void);

#endif
