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

static struct { _Alignas(64) tl_mutex lock; /* a cache line for each */ } stripes[TL_CACHE_STRIPES];

static void hold_all(void) {
    for (size_t i = 0; i < TL_CACHE_STRIPES; i++)
        tl_lock(&stripes[i].lock);
}

static void let_all_go(void) {
    for (size_t i = 0; i < TL_CACHE_STRIPES; i++)
        tl_unlock(&stripes[i].lock);
}

static void start_stripes(void) {
    for (size_t i = 0; i < TL_CACHE_STRIPES; i++)
        stripes[i].lock = TL_MUTEX_INIT;
    pthread_atfork(hold_all, let_all_go, let_all_go);
}

void tl_lock_caches(size_t stripe) {
    static tl_once once = TL_ONCE_INIT;
    tl_call_once(&once, start_stripes);
    tl_lock(&stripes[stripe].lock);
}

void tl_unlock_caches(size_t stripe) {
    tl_unlock(&stripes[stripe].lock);
}
