#include "support/scarce_memory.h"

#include "support/check.h"

#include <errno.h>
#include <pthread.h>

enum { MAX_LIVE = 4096 };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define WRAPPED(result, name, ...)                                                                 \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)
WRAPPED(void *, malloc, size_t bytes);
WRAPPED(void *, calloc, size_t count, size_t size);
WRAPPED(void *, realloc, void *memory, size_t bytes);
WRAPPED(int, posix_memalign, void **memory, size_t alignment, size_t bytes);
WRAPPED(void, free, void *memory);
WRAPPED(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
        void *(*run)(void *), void *user);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watch {
    bool is_on, keeps_failing;
    size_t first, requests, refused;
    size_t live_count;
} watch;
static void *live[MAX_LIVE];

void scarce_memory_begin(size_t first, bool keeps_failing) {
    pthread_mutex_lock(&lock);
    watch = (struct watch){.is_on = true, .keeps_failing = keeps_failing, .first = first};
    pthread_mutex_unlock(&lock);
}

scarce_report scarce_memory_end(void) {
    pthread_mutex_lock(&lock);
    const scarce_report report = {watch.requests, watch.refused, watch.live_count};
    watch = (struct watch){0};
    pthread_mutex_unlock(&lock);
    return report;
}

static bool refuses(void) {
    pthread_mutex_lock(&lock);
    const size_t request = watch.requests++;
    const bool is_refused =
        watch.is_on && (watch.keeps_failing ? request >= watch.first : request == watch.first);
    watch.refused += is_refused;
    pthread_mutex_unlock(&lock);
    return is_refused;
}

static void *remember(void *memory) {
    pthread_mutex_lock(&lock);
    CHECK(watch.live_count < MAX_LIVE);
    if (watch.is_on && memory)
        live[watch.live_count++] = memory;
    pthread_mutex_unlock(&lock);
    return memory;
}

static void forget(const void *memory) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < watch.live_count; i++)
        if (live[i] == memory)
            live[i] = live[--watch.live_count];
    pthread_mutex_unlock(&lock);
}

/* Compilers turn realloc(NULL, bytes) into this. */
void *__wrap_malloc(size_t bytes) {
    return refuses() ? NULL : remember(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size) {
    return refuses() ? NULL : remember(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t bytes) {
    if (refuses())
        return NULL;
    forget(memory);
    return remember(__real_realloc(memory, bytes));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    const int error = refuses() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
    if (!error)
        remember(*memory);
    return error;
}

void __wrap_free(void *memory) {
    forget(memory);
    __real_free(memory);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *user) {
    return refuses() ? EAGAIN : __real_pthread_create(thread, attributes, run, user);
}
