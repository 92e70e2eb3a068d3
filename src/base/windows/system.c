#include "base/system.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/signals.h"
#include "base/windows/windows.h"

#include <locale.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

double tl_seconds(void) {
    LARGE_INTEGER ticks, a_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&a_second);
    return (double)ticks.QuadPart / (double)a_second.QuadPart;
}

/* A process that spans groups of processors has no mask. */
int tl_usable_cpus(void) {
    DWORD_PTR own = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
    return own && own != all ? __builtin_popcountll(own)
                             : (int)tl_max(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

uint64_t tl_usable_memory(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}

void tl_cpu_model(char *name, size_t capacity) {
    if (RegGetValueA(HKEY_LOCAL_MACHINE, "HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0",
                     "ProcessorNameString", RRF_RT_REG_SZ, NULL, name, &(DWORD){(DWORD)capacity}))
        snprintf(name, capacity, "CPU");
    for (size_t length = strlen(name); length && name[length - 1] == ' ';)
        name[--length] = '\0';
}

/* Aligned memory has a free of its own, so all memory is aligned. */
void *tl_system_allocate_aligned(size_t bytes) {
    return _aligned_malloc(bytes, TL_ALIGNMENT);
}

void *tl_system_allocate_zeros(size_t bytes) {
    void *memory = tl_system_allocate_aligned(bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *tl_system_reallocate(void *memory, size_t bytes) {
    return _aligned_realloc(memory, bytes, TL_ALIGNMENT);
}

void tl_system_free(void *memory) {
    _aligned_free(memory);
}

/* Its heap is one for all threads, it has no fork, and its drivers take no signals. */
void tl_return_free_memory(void) {
}

unsigned tl_fork_generation(void) {
    return 0;
}

void tl_signals_save(tl_signals *saved) {
    (void)saved;
}

void tl_signals_restore(const tl_signals *saved) {
    (void)saved;
}

typedef struct earlier_locale {
    int mode;
    char name[256];
} earlier_locale;

void *tl_enter_plain_locale(void) {
    static _Thread_local earlier_locale before;
    if (strcmp(localeconv()->decimal_point, ".") == 0)
        return NULL;
    before.mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    snprintf(before.name, sizeof before.name, "%s", setlocale(LC_NUMERIC, NULL));
    setlocale(LC_NUMERIC, "C");
    return &before;
}

void tl_leave_plain_locale(void *before) {
    const earlier_locale *earlier = before;
    if (earlier) {
        setlocale(LC_NUMERIC, earlier->name);
        _configthreadlocale(earlier->mode);
    }
}
