/* What the library asks of the operating system, apart from files and threads. */
#ifndef TL_BASE_SYSTEM_H
#define TL_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A monotonic clock. */
double tl_seconds(void);
/* The CPUs this process may use: its affinity, capped by its cgroup's quota. */
int tl_usable_cpus(void);
/* The machine's memory, capped by the cgroup's limit. */
uint64_t tl_usable_memory(void);
void tl_cpu_model(char *name, size_t capacity);
void tl_prefer_huge_pages(void *memory, size_t bytes);

/* Differs in a forked child from what its parent saw. Costs no system call. */
unsigned tl_fork_generation(void);

/* Libraries stay loaded for good. On failure the message says why. */
void *tl_library_open(const char *name);
typedef void (*tl_function)(void);
tl_function tl_library_function(void *library, const char *name);

#endif
