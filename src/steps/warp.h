/* What --rotate, --affine and EXIF orientation share: a warp from a linear map. */
#ifndef TL_STEPS_WARP_H
#define TL_STEPS_WARP_H

#include "steps/step.h"

typedef struct tl_warping {
    tl_filter filter;
    tl_edge edge;
    tl_fill fill;
    bool names_filter;
} tl_warping;

#define TL_KEYS_WARPING                                                                            \
    {"filter", "bicubic|nearest|bilinear|lanczos3|lanczos", "bicubic", "how to interpolate"},      \
        {"edge", "fill|clamp|mirror", "fill", "what lies outside the image"}, TL_KEY_FILL

tl_warping tl_read_warping(tl_arguments *arguments);

void tl_note_scales(tl_effects *effects, tl_map map);
/* For `shape`, once `flow` has the output's size. It refuses a map that strays too far for
 * fixed-point positions. */
tl_status tl_note_warp(tl_flow *flow, const tl_warping *warping, tl_map map, const tl_shape *in);
/* Unpacks the image, and gives `warp` its taps, weights and rule for alpha. */
tl_status tl_begin_interpolating(tl_builder *builder, tl_filter filter, const tl_shape *in,
                                 tl_warp *warp);
tl_status tl_add_warp(tl_builder *builder, const tl_warping *warping, tl_map map,
                      const tl_flow *flow, const tl_shape *out);

#endif
