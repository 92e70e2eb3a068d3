#ifndef TL_BASE_THREAD_POSIX_H
#define TL_BASE_THREAD_POSIX_H

#include <pthread.h>
#include <stdbool.h>

typedef pthread_mutex_t tl_mutex;
typedef pthread_cond_t tl_condition;
typedef pthread_t tl_thread;
typedef pthread_once_t tl_once;

#define TL_STATIC_MUTEX PTHREAD_MUTEX_INITIALIZER
#define TL_MUTEX_INIT ((tl_mutex)TL_STATIC_MUTEX)
#define TL_CONDITION_INIT ((tl_condition)PTHREAD_COND_INITIALIZER)
#define TL_ONCE_INIT PTHREAD_ONCE_INIT

static inline bool tl_try_lock(tl_mutex *mutex) {
    return pthread_mutex_trylock(mutex) == 0;
}

static inline void tl_sleep_for_lock(tl_mutex *mutex) {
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

#endif
