/* Locks and threads. */
#ifndef TL_BASE_THREAD_H
#define TL_BASE_THREAD_H

#include <pthread.h> /* MinGW has it too */
#include <stdbool.h>
#include <stddef.h>

typedef pthread_mutex_t tl_mutex;
typedef pthread_cond_t tl_condition;
typedef pthread_t tl_thread;
typedef pthread_once_t tl_once;

#define TL_STATIC_MUTEX PTHREAD_MUTEX_INITIALIZER
#define TL_MUTEX_INIT ((tl_mutex)TL_STATIC_MUTEX)
#define TL_CONDITION_INIT ((tl_condition)PTHREAD_COND_INITIALIZER)
#define TL_ONCE_INIT PTHREAD_ONCE_INIT

/* Nearly every lock is held for less time than it takes to sleep and wake. */
static inline void tl_lock(tl_mutex *mutex) {
    enum { TRIES = 200, PAUSE = 64 };
    for (int i = 0; i < TRIES; i++) {
        if (pthread_mutex_trylock(mutex) == 0)
            return;
        for (volatile int pause = 0; pause < PAUSE; pause++)
            continue;
    }
    pthread_mutex_lock(mutex);
}

static inline void tl_unlock(tl_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

static inline void tl_wait(tl_condition *condition, tl_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

static inline void tl_wake_one(tl_condition *condition) {
    pthread_cond_signal(condition);
}

static inline void tl_wake_all(tl_condition *condition) {
    pthread_cond_broadcast(condition);
}

static inline void tl_call_once(tl_once *once, void (*function)(void)) {
    pthread_once(once, function);
}

static inline tl_thread tl_thread_self(void) {
    return pthread_self();
}

static inline bool tl_thread_is_self(tl_thread thread) {
    return pthread_equal(thread, pthread_self());
}

static inline void tl_thread_join(tl_thread thread) {
    pthread_join(thread, NULL);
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
