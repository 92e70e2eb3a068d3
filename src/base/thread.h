/* Locks and threads. */
#ifndef TL_BASE_THREAD_H
#define TL_BASE_THREAD_H

#include <stdbool.h>
#include <stddef.h>

/* tl_mutex, tl_condition, tl_thread and tl_once, with their first values and simplest functions. */
#ifdef _WIN32
#include "base/thread_windows.h"
#else
#include "base/thread_posix.h"
#endif

/* Nearly every lock is held for less time than it takes to sleep and wake. */
static inline void tl_lock(tl_mutex *mutex) {
    enum { TRIES = 200, PAUSE = 64 };
    for (int i = 0; i < TRIES; i++) {
        if (tl_try_lock(mutex))
            return;
        for (volatile int pause = 0; pause < PAUSE; pause++)
            continue;
    }
    tl_sleep_for_lock(mutex);
}

void tl_wait_at_most(tl_condition *condition, tl_mutex *mutex, double seconds);
/* The new thread takes no signals: those belong to the program. */
bool tl_thread_start(tl_thread *thread, void *(*function)(void *), void *argument);

/* Locks for the brief updates of caches and free lists that a forked child goes on using. fork()
 * waits for them, so the child never inherits one held. Take no other lock inside one. */
enum { TL_CACHE_STRIPES = 16 };
void tl_lock_caches(size_t stripe);
void tl_unlock_caches(size_t stripe);

#endif
