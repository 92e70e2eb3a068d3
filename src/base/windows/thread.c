#include "base/thread.h"

#include "base/memory.h"
#include "base/windows/windows.h"

#include <math.h>
#include <process.h>

_Static_assert(sizeof(tl_mutex) == sizeof(SRWLOCK) && sizeof(tl_once) == sizeof(INIT_ONCE) &&
                   sizeof(tl_condition) == sizeof(CONDITION_VARIABLE),
               "each is one pointer");

bool tl_try_lock(tl_mutex *mutex) {
    return TryAcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void tl_sleep_for_lock(tl_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void tl_unlock(tl_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void tl_wait(tl_condition *condition, tl_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void tl_wait_at_most(tl_condition *condition, tl_mutex *mutex, double seconds) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                              (DWORD)ceil(seconds * 1e3), 0);
}

void tl_wake_one(tl_condition *condition) {
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void tl_wake_all(tl_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void tl_call_once(tl_once *once, void (*function)(void)) {
    BOOL is_first;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) && is_first) {
        function();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}

tl_thread tl_thread_self(void) {
    return (tl_thread){NULL, GetCurrentThreadId()};
}

bool tl_thread_is_self(tl_thread thread) {
    return thread.number == GetCurrentThreadId();
}

typedef struct task {
    void *(*function)(void *);
    void *argument;
} task;

static unsigned run_task(void *given) {
    const task own = *(task *)given;
    tl_free(given);
    own.function(own.argument);
    return 0;
}

bool tl_thread_start(tl_thread *thread, void *(*function)(void *), void *argument) {
    enum { STACK_BYTES = 8 << 20 }; /* as on Linux; a program's default may be an eighth of that */
    task *given = tl_duplicate(&(task){function, argument}, sizeof *given);
    thread->handle =
        given ? (void *)_beginthreadex(NULL, STACK_BYTES, run_task, given,
                                       STACK_SIZE_PARAM_IS_A_RESERVATION, &thread->number)
              : NULL;
    if (!thread->handle)
        tl_free(given);
    return thread->handle != NULL;
}

void tl_thread_join(tl_thread thread) {
    WaitForSingleObject(thread.handle, INFINITE);
    CloseHandle(thread.handle);
}

static struct { _Alignas(64) tl_mutex lock; /* a cache line for each */ } stripes[TL_CACHE_STRIPES];

void tl_lock_caches(size_t stripe) {
    tl_lock(&stripes[stripe].lock);
}

void tl_unlock_caches(size_t stripe) {
    tl_unlock(&stripes[stripe].lock);
}
