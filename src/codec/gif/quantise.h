/* Reduces an image to a palette. */
#ifndef TL_CODEC_GIF_QUANTISE_H
#define TL_CODEC_GIF_QUANTISE_H

#include "base/memory.h"
#include "image/palette.h"

#include <stdbool.h>

/* Any other pixel is 0x00BBGGRR. */
#define TL_CLEAR_PIXEL UINT32_MAX

typedef struct tl_quantised {
    uint8_t colours[TL_PALETTE_COLOURS][3];
    int count;
    bool is_reduced; /* the image had more colours */
    bool has_clear;  /* clear pixels have the index `count`; set it beforehand to keep that free */
} tl_quantised;

/* Gives each pixel the index of its nearest colour, without dithering. An image whose colours fit
 * the palette keeps them exactly. */
tl_status tl_quantise(const uint32_t *pixels, size_t count, tl_quantised *palette,
                      uint8_t *indices);

#endif
