/* Goes through a GIF's records, from image to image. The first time, it takes the metadata too. */
#ifndef TL_CODEC_GIF_RECORDS_H
#define TL_CODEC_GIF_RECORDS_H

#include "codec/canvas.h"
#include "codec/gif/library.h"

enum { TL_GIF_MOST_CODE_BITS = 12 };

/* The decoder's state. */
typedef struct tl_gif_reading {
    GifFileType *file;
    tl_status input_status;
    GraphicsControlBlock control; /* of the image that `file` is at */
    bool has_control, has_run_out;

    bool is_survey, loops, has_alpha;
    bool shares_palette; /* all images have the first one's colours, and its transparent index */
    int clear_index;
    tl_text block, own;
    tl_text images, delays; /* an image_entry an image, and an int a page */

    tl_canvas canvas;
    int64_t drawn; /* frames */
    GifPixelType line[UINT16_MAX];
} tl_gif_reading;

/* The outcome of a call to giflib. */
tl_status tl_gif_check(const tl_gif_reading *gif, int result);
tl_status tl_gif_rewind(tl_decoder *decoder);
/* Reads up to the next image's pixels, or the end of the file. */
tl_status tl_gif_find_image(tl_decoder *decoder, bool *found);
tl_status tl_gif_skip_pixels(const tl_gif_reading *gif);

#endif
