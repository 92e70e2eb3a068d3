/* What the formats that hold a whole picture or an animation have in common. */
#ifndef TL_CODEC_FRAMES_H
#define TL_CODEC_FRAMES_H

#include "codec/driver.h"

/* Copies `count` rows of pixels, each to one of as many bytes or fewer: RGBA to RGB drops alpha. */
void tl_copy_pixels(const uint8_t *from, int64_t from_stride, size_t from_bytes, uint8_t *to,
                    int64_t to_stride, size_t to_bytes, int64_t width, int64_t count);

/* Notes the first page's size in `canvas`, and refuses a later page of another. */
tl_status tl_check_frame_size(const tl_encoder *encoder, tl_shape *canvas);
/* The page's own delay, or for a page that came from no animation, the one that viewers assume. */
int tl_frame_delay_ms(const tl_encoder *encoder);

#endif
