#include "base/thread.h"

#include <signal.h>
#include <time.h>

void tl_wait_at_most(tl_condition *condition, tl_mutex *mutex, double seconds) {
    enum { BILLION = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const long long nanoseconds = until.tv_nsec + (long long)(seconds * BILLION);
    until.tv_sec += nanoseconds / BILLION;
    until.tv_nsec = nanoseconds % BILLION;
    pthread_cond_timedwait(condition, mutex, &until);
}

bool tl_thread_start(tl_thread *thread, void *(*function)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static tl_mutex caches = PTHREAD_MUTEX_INITIALIZER;

static void hold_caches(void) {
    tl_lock_briefly(&caches);
}

static void hold_caches_across_forks(void) {
    pthread_atfork(hold_caches, tl_unlock_caches, tl_unlock_caches);
}

void tl_lock_caches(void) {
    static tl_once once = TL_ONCE_INIT;
    tl_call_once(&once, hold_caches_across_forks);
    hold_caches();
}

void tl_unlock_caches(void) {
    tl_unlock(&caches);
}
