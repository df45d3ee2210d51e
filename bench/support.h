/* support.h - the clock, and failure that ends the process.
 * Each engine runs in a child process, so a failure there costs only that engine's figures. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { NS_PER_S = 1000000000, MIB = 1024 * 1024, PATH_BYTES = 4096 };

/* Both print a line on standard error. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns zeroed memory, never NULL. */
void *allocate(size_t count, size_t size);

void path_join(const char *directory, const char *name, char path[PATH_BYTES]);

uint64_t clock_ns(void);
double seconds_since(uint64_t start_ns);
void sleep_ns(uint64_t duration_ns);

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
