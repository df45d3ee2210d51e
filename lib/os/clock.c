#include "os/clock.h"

#include <time.h>

static int64_t read_us(clockid_t id)
{
    struct timespec now = {0};
    (void)clock_gettime(id, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_wall_us(struct env *env)
{
    (void)env;
    return read_us(CLOCK_REALTIME);
}

int64_t clock_steady_us(struct env *env)
{
    (void)env;
#ifdef CLOCK_BOOTTIME
    /* Linux stops CLOCK_MONOTONIC while the machine sleeps. */
    return read_us(CLOCK_BOOTTIME);
#else
    return read_us(CLOCK_MONOTONIC);
#endif
}
