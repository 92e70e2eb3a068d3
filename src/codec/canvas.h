/* The canvas on which GIF, PNG and WebP animations draw their images. */
#ifndef TL_CODEC_CANVAS_H
#define TL_CODEC_CANVAS_H

#include "codec/driver.h"

/* What becomes of an image's area before the next is drawn. The numbers are PNG's. */
typedef enum tl_disposal { TL_DISPOSE_KEEP, TL_DISPOSE_CLEAR, TL_DISPOSE_RESTORE } tl_disposal;

typedef struct tl_area {
    int64_t x, y, width, height;
} tl_area;

/* Set the first four fields and zero the rest to start. Pixels end in alpha, or are indices. */
typedef struct tl_canvas {
    int64_t width, height;
    size_t pixel_bytes;
    uint8_t clear;             /* each byte of the bare canvas */
    uint8_t *pixels, *covered; /* `covered` is what lay under the last image */
    tl_area last;
    tl_disposal disposal;
} tl_canvas;

/* Disposes of the last image, and starts one in `area`, which lies inside the canvas. */
tl_status tl_canvas_start_image(tl_canvas *canvas, tl_area area, tl_disposal disposal);
/* Row y of that image. */
uint8_t *tl_canvas_row(const tl_canvas *canvas, int64_t y);
/* Gives the decoder's next rows, without alpha if its page has none. */
tl_status tl_canvas_read(tl_canvas *canvas, const tl_decoder *decoder, uint8_t *rows,
                         int64_t stride, int64_t count);
void tl_canvas_free(tl_canvas *canvas);

/* Whether the canvas may be bare somewhere once an image, which left none bare, is disposed of. */
static inline bool tl_leaves_bare(tl_disposal disposal, bool was_bare) {
    return disposal == TL_DISPOSE_CLEAR || (was_bare && disposal == TL_DISPOSE_RESTORE);
}

#endif
