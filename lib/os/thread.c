#include "os/thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "os/system_error.h"

enum { US_PER_S = 1000000, NS_PER_US = 1000, NS_PER_S = 1000000000 };

/* Ten years, which is as good as for ever and cannot overflow a deadline. */
#define MAX_DURATION_US ((int64_t)10 * 365 * 86400 * US_PER_S)

static struct timespec timespec_of(int64_t duration_us)
{
    duration_us = MIN(MAX(duration_us, 0), MAX_DURATION_US);
    return (struct timespec){.tv_sec = duration_us / US_PER_S,
                             .tv_nsec = duration_us % US_PER_S * NS_PER_US};
}

void mutex_init(struct mutex *mutex)
{
    pthread_mutex_init(&mutex->handle, NULL);
}

void mutex_destroy(struct mutex *mutex)
{
    pthread_mutex_destroy(&mutex->handle);
}

void condition_init(struct condition *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(&condition->handle, &attributes);
    pthread_condattr_destroy(&attributes);
}

void condition_destroy(struct condition *condition)
{
    pthread_cond_destroy(&condition->handle);
}

void condition_wait(struct condition *condition, struct mutex *mutex)
{
    pthread_cond_wait(&condition->handle, &mutex->handle);
}

void condition_wait_for(struct condition *condition, struct mutex *mutex, int64_t duration_us)
{
    const struct timespec duration = timespec_of(duration_us);
#ifdef __APPLE__
    pthread_cond_timedwait_relative_np(&condition->handle, &mutex->handle, &duration);
#else
    struct timespec deadline = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += duration.tv_nsec;
    deadline.tv_sec += duration.tv_sec + deadline.tv_nsec / NS_PER_S;
    deadline.tv_nsec %= NS_PER_S;
    pthread_cond_timedwait(&condition->handle, &mutex->handle, &deadline);
#endif
}

void condition_wake_all(struct condition *condition)
{
    pthread_cond_broadcast(&condition->handle);
}

int thread_start(struct thread *thread, const char *name, void *(*run)(void *), void *argument,
                 struct error *err)
{
    /* A fault whose signal is blocked would kill the process past the host's crash handler. */
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);

    /* The new thread inherits this mask, so there is no moment in which it lacks it. */
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    const int code = pthread_create(&thread->handle, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    thread->started = code == 0;
    if (code != 0) {
        system_error_format(err, WIDECOL_NOMEM, code, "start thread", name, NULL);
        return WIDECOL_NOMEM;
    }
#ifdef __linux__
    (void)pthread_setname_np(thread->handle, name);
#endif
    return WIDECOL_OK;
}

void thread_join(struct thread *thread)
{
    if (thread->started)
        pthread_join(thread->handle, NULL);
    thread->started = false;
}

void thread_sleep(int64_t duration_us)
{
    struct timespec left = timespec_of(duration_us);
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

void thread_yield(void)
{
    (void)sched_yield();
}

void thread_stand_back(void)
{
#ifdef __linux__
    /* Only on Linux is the nice value a thread's own. This step leaves it a quarter of a shared
     * processor, so it still gets on. */
    enum { NICE_STEP = 5 };
    (void)setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICE_STEP);
#endif
}
