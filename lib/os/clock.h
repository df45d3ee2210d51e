/* clock.h - the system's clocks, in the shape of the env_ops that they fill. `env` is not used. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include "os/env.h"

int64_t clock_wall_us(struct env *env);
int64_t clock_steady_us(struct env *env);

#endif
