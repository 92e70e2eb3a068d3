/* Each of Windows' own objects is one pointer, so its header and its macros stay out. */
#ifndef TL_BASE_THREAD_WINDOWS_H
#define TL_BASE_THREAD_WINDOWS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tl_mutex {
    void *state;
} tl_mutex;
typedef struct tl_condition {
    void *state;
} tl_condition;
typedef struct tl_once {
    void *state;
} tl_once;
typedef struct tl_thread {
    void *handle; /* only of one that we started */
    uint32_t number;
} tl_thread;

// clang-format off
#define TL_STATIC_MUTEX {0}
#define TL_ONCE_INIT {0}
// clang-format on
#define TL_MUTEX_INIT ((tl_mutex){0})
#define TL_CONDITION_INIT ((tl_condition){0})

bool tl_try_lock(tl_mutex *mutex);
void tl_sleep_for_lock(tl_mutex *mutex);
void tl_unlock(tl_mutex *mutex);
void tl_wait(tl_condition *condition, tl_mutex *mutex);
void tl_wake_one(tl_condition *condition);
void tl_wake_all(tl_condition *condition);
void tl_call_once(tl_once *once, void (*function)(void));
tl_thread tl_thread_self(void);
bool tl_thread_is_self(tl_thread thread);
void tl_thread_join(tl_thread thread);

#endif
