/* The stages that give another library's bytes. This is part of the contract in stage.h; functions
 * named are those of image/matched_formulas.h. */
#ifndef TL_PLAN_MATCHED_H
#define TL_PLAN_MATCHED_H

#include "image/format.h"
#include "image/matched_formulas.h"

/* ---- TL_STAGE_TONE, TL_STAGE_HISTOGRAM: each pixel from itself. U8. ------------------------- */

/* The colours are grey, or red, green and blue; a further channel is kept.
 *   TABLE: table[256 c + in[c]].
 *   SATURATION: tl_enhance from tl_luma. HUE: tl_turn_hue. Both have three colours.
 * The other rules are those of TL_STAGE_HISTOGRAM. They are a table of tl_surveyed_level, from
 * each slice's counts of each colour; or for CONTRAST, of tl_luma. A slice has under 2^32 pixels.
 *
 * These are no point operations, which a GPU would fuse: the orders that an augmentation draws
 * would each need a program. */
typedef struct tl_tone {
    tl_tone_rule rule;
    float factor;
    int32_t hue_shift;
    const uint8_t *table;
} tl_tone;

static inline int tl_colours_of(tl_pixel pixel) {
    return pixel.channels < 3 ? 1 : 3;
}

/* ---- TL_STAGE_FILTER: a window. U8; alpha is kept or like the rest. ------------------------- */

/*   SHARPNESS: tl_enhance from tl_smooth. The image's outermost pixels are kept.
 *   EXTENDED_BOX: along the one axis that has a radius, tl_extended_box of the taps within it, and
 *        of the two at it. Taps outside are clamped.
 *   OUTER_PRODUCT: from 0, sum = fma(down[j] * across[i], p, sum), row by row and in one block;
 *        then tl_store. Taps outside go through tl_reflected. */
typedef struct tl_matched_filter {
    tl_filter_rule rule;
    float factor;
    uint32_t weight, end_weight;
    const float *across, *down;
} tl_matched_filter;

/* ---- TL_STAGE_TRANSFORM: Pillow's warp, in doubles. U8, U16 or F32; with one tap, any words. */

/* With x = left + its column + 0.5, and y likewise, an output looks at
 *     u = (a x + b y + c) / (g x + h y + 1), v = (d x + e y + f) / the same,
 * and is `fill` unless that lies inside the input. With one tap it takes pixel (floor u, floor v).
 * Otherwise it is TL_LINEAR or TL_CUBIC at u - 0.5 of each row, and then of those at v - 0.5, with
 * taps clamped. U8 is then truncated, and the others go through a float and tl_store. */
typedef struct tl_transform {
    double a, b, c, d, e, f, g, h;
    int64_t left, top;
    int taps; /* 1, 2 or 4 */
    uint32_t fill[TL_MAX_CHANNELS];
} tl_transform;

/* ---- TL_STAGE_OPENCV: cv2.resize, with the tables of a tl_resample for both axes. U8. -------- */

/*   LINEAR: two `fixed` taps, at the first and last of an output's inputs, which may be one.
 * Across, their sum loses TL_OPENCV_DROPPED_BITS; then tl_opencv_down. AREA: from 0, sum += p *
 * real, not fused: across, and then down. Then tl_store. BLOCKS: tl_opencv_mean of the sum of an
 * output's inputs, with `block_scale`. */
typedef struct tl_opencv {
    tl_opencv_rule rule;
    float block_scale;
} tl_opencv;

#endif
