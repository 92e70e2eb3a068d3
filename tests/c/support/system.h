/* What the tests ask of the operating system. */
#ifndef TESTS_SYSTEM_H
#define TESTS_SYSTEM_H

#include <stddef.h>

void set_variable(const char *name, const char *value);
void pause_briefly(void);

size_t page_bytes(void);
/* Whole pages, of which the first and the last fault. */
void *map_with_fences(size_t bytes);
void unmap(void *mapping, size_t bytes);

#endif
