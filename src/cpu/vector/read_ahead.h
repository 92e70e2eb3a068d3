/* Asks for the cache lines of a batch's rows, a column of them after another. A kernel does so
 * while it sums outputs, because transposing alone would outrun the memory. */
#ifndef TL_CPU_VECTOR_READ_AHEAD_H
#define TL_CPU_VECTOR_READ_AHEAD_H

#include "base/memory.h"
#include "cpu/vector/types.h"

typedef struct read_ahead {
    const uint8_t *const *in;
    int64_t offset;
    int row, rows, lines_per_round;
} read_ahead;

enum { FETCHED_TOGETHER = 2 };

/* The lines that it has not asked for, between two offsets. */
INLINE int64_t lines_to_fetch(read_ahead *ahead, int64_t begin, int64_t end) {
    ahead->offset = tl_max(ahead->offset, begin);
    return (end - ahead->offset) * ahead->rows / TL_ALIGNMENT - ahead->row;
}

INLINE void fetch_for_round(read_ahead *ahead) {
    for (int i = 0; i < ahead->lines_per_round; i += FETCHED_TOGETHER) {
        UNROLL
        for (int r = 0; r < FETCHED_TOGETHER; r++)
            fetch(ahead->in[ahead->row + r], ahead->offset);
        ahead->row += FETCHED_TOGETHER;
        if (ahead->row == ahead->rows) {
            ahead->row = 0;
            ahead->offset += TL_ALIGNMENT;
        }
    }
}

INLINE void fetch_until(read_ahead *ahead, int64_t begin, int64_t end) {
    ahead->lines_per_round = (int)lines_to_fetch(ahead, begin, end);
    fetch_for_round(ahead);
}

#endif
