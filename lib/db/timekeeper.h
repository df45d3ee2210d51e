/* timekeeper.h - the one database time, which drives stamps, expiry and purging. Thread-safe.
 *
 * It never decreases. It follows the wall clock, and runs on the steady clock while that is behind.
 * A leap of over a day ahead is believed only once it has lasted an hour, since believing a wrong
 * one would expire data for good. A host's own clock is believed at once. */
#ifndef DB_TIMEKEEPER_H
#define DB_TIMEKEEPER_H

#include "model/row.h"
#include "os/env.h"
#include "os/thread.h"

struct timekeeper {
    struct env *env;
    widecol_clock_fn host_clock;
    void *host_context;
    atomic_int_least64_t now_us;
    atomic_int_least64_t
        trusted_until_us; /* Before this, the wall clock needs no second opinion. */

    struct mutex lock; /* Guards the rest. */
    int64_t anchor_us; /* The time at one moment of the steady clock. */
    int64_t anchor_steady_us;
    bool has_leapt;
    int64_t leap_steady_us;
};

void timekeeper_init(struct timekeeper *time, struct env *env, widecol_clock_fn host_clock,
                     void *host_context);
void timekeeper_destroy(struct timekeeper *time);

/* Goes on from a time that was saved, if that is later. */
void timekeeper_resume(struct timekeeper *time, int64_t saved_us);

int64_t timekeeper_now_us(struct timekeeper *time);

/* For readers: it writes to shared memory only once a second. */
int64_t timekeeper_now_s(struct timekeeper *time);

/* The automatic stamp that follows `last`. */
static inline struct stamp stamp_after(struct stamp last, int64_t now_us)
{
    if (now_us > last.time_us)
        return (struct stamp){now_us, COUNTER_FIRST};
    if (last.counter < COUNTER_LAST)
        return (struct stamp){last.time_us, last.counter + 1};
    return (struct stamp){last.time_us + 1, COUNTER_FIRST};
}

#endif
