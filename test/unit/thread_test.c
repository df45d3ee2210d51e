#include "os/thread.h"

#include <signal.h>

#include "os/clock.h"
#include "suites.h"

struct gate {
    struct mutex lock;
    struct condition changed;
    bool open;
};

static void *open_gate(void *argument)
{
    struct gate *gate = argument;
    mutex_lock(&gate->lock);
    gate->open = true;
    condition_wake_all(&gate->changed);
    mutex_unlock(&gate->lock);
    return NULL;
}

static void *read_signal_mask(void *mask)
{
    pthread_sigmask(SIG_SETMASK, NULL, mask);
    return NULL;
}

START_TEST(the_longest_wait_ends_at_a_wake_up)
{
    struct gate gate = {.open = false};
    struct thread thread;
    struct error err;
    mutex_init(&gate.lock);
    condition_init(&gate.changed);
    mutex_lock(&gate.lock);
    ck_assert_int_eq(thread_start(&thread, "opener", open_gate, &gate, &err), WIDECOL_OK);
    while (!gate.open)
        condition_wait_for(&gate.changed, &gate.lock, INT64_MAX);
    mutex_unlock(&gate.lock);
    thread_join(&thread);
    thread_join(&thread);
    condition_destroy(&gate.changed);
    mutex_destroy(&gate.lock);
}
END_TEST

START_TEST(waits_and_sleeps_last_their_duration)
{
    struct gate gate;
    mutex_init(&gate.lock);
    condition_init(&gate.changed);
    const int64_t start_us = clock_steady_us(NULL);
    mutex_lock(&gate.lock);
    condition_wait_for(&gate.changed, &gate.lock, INT64_MIN);
    condition_wait_for(&gate.changed, &gate.lock, 2000);
    mutex_unlock(&gate.lock);
    thread_sleep(2000);
    ck_assert_int_ge(clock_steady_us(NULL) - start_us, 4000);
    condition_destroy(&gate.changed);
    mutex_destroy(&gate.lock);
}
END_TEST

START_TEST(a_thread_blocks_signals_but_not_faults)
{
    sigset_t before, inside, after;
    struct thread thread;
    struct error err;
    read_signal_mask(&before);
    ck_assert_int_eq(thread_start(&thread, "mask", read_signal_mask, &inside, &err), WIDECOL_OK);
    thread_join(&thread);
    read_signal_mask(&after);
    ck_assert(sigismember(&inside, SIGINT) && sigismember(&inside, SIGTERM));
    ck_assert(!sigismember(&inside, SIGSEGV) && !sigismember(&inside, SIGBUS));
    ck_assert_int_eq(sigismember(&after, SIGTERM), sigismember(&before, SIGTERM));
}
END_TEST

Suite *thread_suite(void)
{
    Suite *suite = suite_create("thread");
    TCase *tests = tcase_create("thread");
    tcase_add_test(tests, the_longest_wait_ends_at_a_wake_up);
    tcase_add_test(tests, waits_and_sleeps_last_their_duration);
    tcase_add_test(tests, a_thread_blocks_signals_but_not_faults);
    suite_add_tcase(suite, tests);
    return suite;
}
