/* Tables of numbers, as people type them and spreadsheets save them. */
#ifndef TL_STEPS_MASK_H
#define TL_STEPS_MASK_H

#include "base/memory.h"

#include <stdbool.h>

enum { TL_MAX_MASK_SIDE = 255, TL_MAX_MASK_VALUE = 1000000000 };

typedef struct tl_mask {
    int width, height;
    const double *values; /* row after row, in the arena */
} tl_mask;

/* Reads rows of equal length. In a file a row is a line, and a message names that line; inline, a
 * semicolon ends a row. */
tl_status tl_mask_parse(const char *text, bool is_inline, tl_arena *arena, tl_mask *mask);

#endif
