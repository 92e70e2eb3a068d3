/* Input that will soon be read. A kernel asks the second cache for it a few lines at a time, among
 * its sums: asking for many at once only waits for the memory. */
#ifndef TL_CPU_AHEAD_H
#define TL_CPU_AHEAD_H

#include "base/memory.h"
#include "base/numbers.h"
#include "cpu/words.h"

/* A smaller image is likely to be in the caches, and asking for it is wasted work. */
enum { TL_FETCHED_IMAGE_BYTES = 4 << 20 };

typedef struct tl_cpu_ahead {
    uintptr_t start; /* the lines may go on past the image */
    int64_t lines;
} tl_cpu_ahead;

INLINE tl_cpu_ahead tl_take_lines(tl_cpu_ahead *ahead, int64_t lines) {
    const tl_cpu_ahead taken = {ahead->start, lines};
    ahead->start += (uintptr_t)lines * TL_ALIGNMENT;
    ahead->lines -= lines;
    return taken;
}

/* For a loop over `count` samples. */
INLINE int64_t tl_lines_per_round(tl_cpu_ahead ahead, int64_t count, int64_t round) {
    return ahead.lines ? tl_divide_up(ahead.lines * round, count) : 0;
}

INLINE void tl_fetch_all(tl_cpu_ahead ahead) {
    for (int64_t i = 0; i < ahead.lines; i++)
        __builtin_prefetch((const void *)(ahead.start + (uintptr_t)i * TL_ALIGNMENT), 0, 2);
}

INLINE void tl_fetch_lines(tl_cpu_ahead *ahead, int64_t lines) {
    tl_fetch_all(tl_take_lines(ahead, lines));
}

#endif
