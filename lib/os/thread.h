/* thread.h - threads, locks and waiting. */
#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <pthread.h>

#include "base/bytes.h"
#include "base/error.h"

struct mutex {
    pthread_mutex_t handle;
};

struct condition {
    pthread_cond_t handle;
};

struct thread {
    pthread_t handle;
    bool started;
};

/* With default attributes these allocate nothing, so they cannot fail. */
void mutex_init(struct mutex *mutex);
void mutex_destroy(struct mutex *mutex);
void condition_init(struct condition *condition);
void condition_destroy(struct condition *condition);

static inline void mutex_lock(struct mutex *mutex)
{
    pthread_mutex_lock(&mutex->handle);
}

static inline void mutex_unlock(struct mutex *mutex)
{
    pthread_mutex_unlock(&mutex->handle);
}

void condition_wait(struct condition *condition, struct mutex *mutex);

/* Waits for a wake-up, or until `duration_us` has passed on a clock that does not jump. */
void condition_wait_for(struct condition *condition, struct mutex *mutex, int64_t duration_us);
void condition_wake_all(struct condition *condition);

/* Starts a thread with all asynchronous signals blocked, so that the host's handlers run on the
 * host's threads. `name` shows in debuggers, and has at most 15 bytes. */
int thread_start(struct thread *thread, const char *name, void *(*run)(void *), void *argument,
                 struct error *err);

/* Does nothing for a zeroed thread, or one that was joined before. */
void thread_join(struct thread *thread);
/* Lets other threads go first when processors are short, where the system allows that. */
void thread_stand_back(void);
void thread_sleep(int64_t duration_us);
void thread_yield(void);

#endif
