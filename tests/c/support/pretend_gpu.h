/* A GPU that looks like an H100 under CUDA, does nothing, and counts what it is asked. */
#ifndef TESTS_PRETEND_GPU_H
#define TESTS_PRETEND_GPU_H

#include "support/check.h"

#include <stdatomic.h>

typedef struct pretend_counts {
    atomic_long compiles, allocations, waits, launches, alive;
} pretend_counts;

extern pretend_counts pretend;

/* Free it with close_pretend_context. */
tl_context *open_pretend_context(uint64_t threads);
void close_pretend_context(tl_context *context);
/* An image in its memory, which does not exist. */
tl_image *pretend_image(tl_context *context, const tl_image_desc *given);

#endif
