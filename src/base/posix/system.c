#include "base/system.h"

#include "base/memory.h"

#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __APPLE__
#include <xlocale.h>
#endif

double tl_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void *tl_system_allocate_aligned(size_t bytes) {
    void *memory;
    if (posix_memalign(&memory, TL_ALIGNMENT, bytes) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20 };
    if (bytes >= (size_t)8 * HUGE_PAGE) {
        const size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = -(uintptr_t)memory & (page - 1);
        madvise((char *)memory + lead, (bytes - lead) & ~(page - 1), MADV_HUGEPAGE);
    }
#endif
    return memory;
}

void *tl_system_allocate_zeros(size_t bytes) {
    return calloc(1, bytes);
}

void *tl_system_reallocate(void *memory, size_t bytes) {
    return realloc(memory, bytes);
}

void tl_system_free(void *memory) {
    free(memory);
}

void tl_return_free_memory(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static atomic_uint fork_generation;

static void count_fork(void) {
    fork_generation++;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

unsigned tl_fork_generation(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return fork_generation;
}

static locale_t plain_locale;

static void make_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void *tl_enter_plain_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return uselocale(plain_locale);
}

void tl_leave_plain_locale(void *before) {
    uselocale(before);
}
