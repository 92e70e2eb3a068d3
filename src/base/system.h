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
/* These give NULL if there is no memory. The first aligns it to TL_ALIGNMENT, and uses huge pages
 * if it is large. */
void *tl_system_allocate_aligned(size_t bytes);
void *tl_system_allocate_zeros(size_t bytes);
void *tl_system_reallocate(void *memory, size_t bytes);
void tl_system_free(void *memory);
/* The allocator keeps what each thread has freed, for that thread. This gives it to the system. */
void tl_return_free_memory(void);

/* Differs in a forked child from what its parent saw. Costs no system call. */
unsigned tl_fork_generation(void);

/* Makes this thread read and write numbers as in the C locale, and then as before. */
void *tl_enter_plain_locale(void);
void tl_leave_plain_locale(void *before);

#endif
