/* Stands between the library and the C library's allocator, in a program that is linked with
 * --wrap for each of the functions in scarce_memory.c. */
#ifndef TESTS_SCARCE_MEMORY_H
#define TESTS_SCARCE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct scarce_report {
    size_t requests, refused, leaked;
} scarce_report;

/* Refuses request `first` from now, counted from 0, and perhaps all after it. */
void scarce_memory_begin(size_t first, bool keeps_failing);
scarce_report scarce_memory_end(void);

#endif
