/* PNG's row filters. A row, and the one above it, are preceded by TL_PNG_MARGIN zeros. */
#ifndef TL_CODEC_PNG_FILTER_H
#define TL_CODEC_PNG_FILTER_H

#include <stddef.h>
#include <stdint.h>

enum { TL_PNG_MARGIN = 16 };

typedef enum tl_png_filter {
    TL_PNG_NONE,
    TL_PNG_SUB,
    TL_PNG_UP,
    TL_PNG_AVERAGE,
    TL_PNG_PAETH,
    TL_PNG_FILTERS
} tl_png_filter;

/* The filter that leaves the smallest residuals. `step` is a pixel's bytes, at least 1. */
tl_png_filter tl_png_choose_filter(const uint8_t *row, const uint8_t *above, size_t size,
                                   size_t step);
void tl_png_apply_filter(tl_png_filter filter, const uint8_t *row, const uint8_t *above,
                         size_t size, size_t step, uint8_t *residuals);

#endif
