/* What --rotate, --affine and EXIF orientation share: a warp from a linear map. */
#ifndef TL_OPS_WARP_H
#define TL_OPS_WARP_H

#include "ops/step.h"

typedef struct tl_warping {
    tl_filter filter;
    tl_edge edge;
    tl_colour fill;
} tl_warping;

#define TL_KEYS_WARPING                                                                            \
    {"filter", "bicubic|nearest|bilinear|lanczos3|lanczos", "bicubic", "how to interpolate"},      \
        {"edge", "fill|clamp|mirror", "fill", "what lies outside the image"}, TL_KEY_FILL

tl_warping tl_read_warping(tl_arguments *arguments);

/* One coordinate of the input as a function of a point (x, y) of the output, both continuous. */
typedef struct tl_line {
    double per_x, per_y, origin;
} tl_line;

/* Refuses a line that strays too far for fixed-point positions over an output of this shape. */
tl_status tl_check_line(tl_line line, const tl_shape *out);
tl_status tl_add_warp(tl_builder *builder, const tl_warping *warping, tl_line u, tl_line v,
                      const tl_shape *in, const tl_shape *out);

/* Records in `effects` that the output's axes now follow these lines. */
void tl_note_warp(tl_effects *effects, tl_line u, tl_line v);

#endif
