#include "db/timekeeper.h"

#define TRUST_US US_PER_S
#define LEAP_US (US_PER_S * 24 * 60 * 60)
#define LEAP_DOUBT_US (US_PER_S * 60 * 60)

/* Second 0 would mean "never" as an expiry, and the top half leaves room to add to a time. */
static int64_t in_range(int64_t time_us)
{
    return MIN(MAX(time_us, US_PER_S), INT64_MAX / 2);
}

static int64_t wall_us(const struct timekeeper *time)
{
    return in_range(time->host_clock != NULL ? time->host_clock(time->host_context)
                                             : time->env->ops->wall_us(time->env));
}

static int64_t raise_to(struct timekeeper *time, int64_t time_us)
{
    int64_t now_us = atomic_load(&time->now_us);
    while (now_us < time_us && !atomic_compare_exchange_weak(&time->now_us, &now_us, time_us))
        continue;
    return MAX(now_us, time_us);
}

void timekeeper_resume(struct timekeeper *time, int64_t saved_us)
{
    if (saved_us <= atomic_load(&time->now_us))
        return;
    mutex_lock(&time->lock);
    time->anchor_us = raise_to(time, in_range(saved_us));
    time->anchor_steady_us = time->env->ops->steady_us(time->env);
    mutex_unlock(&time->lock);
}

void timekeeper_init(struct timekeeper *time, struct env *env, widecol_clock_fn host_clock,
                     void *host_context)
{
    *time = (struct timekeeper){.env = env, .host_clock = host_clock, .host_context = host_context};
    mutex_init(&time->lock);
    /* Nothing tells a leap from a long time closed, so at first the wall clock is believed. */
    timekeeper_resume(time, wall_us(time));
}

void timekeeper_destroy(struct timekeeper *time)
{
    mutex_destroy(&time->lock);
}

/* Compares the wall clock with the steady one, and returns the time to go by. */
static int64_t judge(struct timekeeper *time)
{
    mutex_lock(&time->lock);
    const int64_t last_us = atomic_load(&time->now_us);
    const int64_t seen_us = wall_us(time);
    const int64_t steady_us = time->env->ops->steady_us(time->env);
    const int64_t expected_us = time->anchor_us + (steady_us - time->anchor_steady_us);

    const bool has_leapt = seen_us > expected_us + LEAP_US;
    if (has_leapt && !time->has_leapt)
        time->leap_steady_us = steady_us;
    time->has_leapt = has_leapt && steady_us - time->leap_steady_us < LEAP_DOUBT_US;
    const bool believed = !time->has_leapt && seen_us >= MAX(last_us, expected_us - TRUST_US);
    if (believed) {
        time->anchor_us = seen_us;
        time->anchor_steady_us = steady_us;
    }
    atomic_store(&time->trusted_until_us, believed ? seen_us + TRUST_US : 0);
    mutex_unlock(&time->lock);
    return believed ? seen_us : expected_us;
}

static int64_t observe(struct timekeeper *time, int64_t last_us)
{
    const int64_t seen_us = wall_us(time);
    if (time->host_clock != NULL ||
        (seen_us >= last_us && seen_us < atomic_load(&time->trusted_until_us)))
        return seen_us;
    return judge(time);
}

int64_t timekeeper_now_us(struct timekeeper *time)
{
    return raise_to(time, observe(time, atomic_load(&time->now_us)));
}

int64_t timekeeper_now_s(struct timekeeper *time)
{
    const int64_t last_us = atomic_load(&time->now_us);
    const int64_t seen_us = observe(time, last_us);
    return (seen_us / US_PER_S > last_us / US_PER_S ? raise_to(time, seen_us) : last_us) / US_PER_S;
}
