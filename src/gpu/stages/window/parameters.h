/* What the filters' kernels share with their hosts: geometry, classes and parameters. */
#ifndef TL_GPU_STAGES_WINDOW_PARAMETERS_H
#define TL_GPU_STAGES_WINDOW_PARAMETERS_H

#include "gpu/kernels/shared.h"

enum { TL_QUAD = 4 };          /* pixels side by side, which are read and written together */
enum { TL_FILTER_LANES = 32 }; /* threads along a row, where a kernel says nothing else */

/* How quads are read: the define ACCESS. */
enum {
    TL_ACCESS_ALIGNED, /* packed rows, and every quad starts on a whole piece */
    TL_ACCESS_SHIFTED, /* packed rows that start anywhere */
    TL_ACCESS_PLANES,  /* planes likewise; any other layout is read pixel by pixel */
    TL_ACCESSES
};

enum { TL_ROW_PIECE = 16 }; /* bytes that rows.clh moves at once */

typedef struct tl_window_parameters {
    int32_t radius_x, radius_y;
    int32_t edge;
    uint32_t zero;
} tl_window_parameters;
TL_ASSERT_SIZE(tl_window_parameters, 16);

/* Divides a number n under 2^31: the high word of 2 n `factor`, shifted right. */
typedef struct tl_divisor {
    uint32_t factor, shift;
} tl_divisor;
TL_ASSERT_SIZE(tl_divisor, 8);

/* ---- stencil.cl and mask.cl ----------------------------------------------------------------- */

enum { TL_MASK_RUN = 4 }; /* rows a thread */

/* Floats; integers that floats hold exactly; 32-bit and 64-bit integers. */
enum { TL_SUMS_REAL, TL_SUMS_WHOLE_FLOATS, TL_SUMS_NARROW, TL_SUMS_WIDE };

typedef struct tl_stencil_parameters {
    tl_window_parameters window;
    int64_t mask; /* a table */
    int64_t bias, divisor;
    tl_divisor quotient;
    float offset;
    int32_t unused;
} tl_stencil_parameters;
TL_ASSERT_SIZE(tl_stencil_parameters, 56);

/* ---- chain.cl ------------------------------------------------------------------------------- */

enum {
    TL_CHAIN_LINKS = 3,
    TL_CHAIN_DENSE_RADIUS = 3, /* a row of the mask is two words */
    TL_CHAIN_FLAT_RADIUS = 4,  /* a window reaches no further than the next quad */
    /* Before and after the planes: the outer ring of a tile reads there, to no effect. */
    TL_CHAIN_SPARE_ROWS = TL_CHAIN_FLAT_RADIUS + 1,
    TL_CHAIN_WIDTH = TL_FILTER_LANES * TL_QUAD
};

enum { TL_MASK_FLAT, TL_MASK_PEAKED, TL_MASK_DENSE };

/* The quotient is the sum itself, or the top byte or the high word of its product. */
enum { TL_DIVIDE_NONE, TL_DIVIDE_BYTE, TL_DIVIDE_WORD };

typedef struct tl_chain_link {
    tl_window_parameters window;
    /* Dense: four 8-bit weights a word. Otherwise [0] is the bytes `flat` and `middle`. */
    uint32_t mask[2 * TL_CHAIN_DENSE_RADIUS + 1][2];
    int32_t bias, ceiling; /* no sum above `ceiling` gives another result */
    uint32_t reciprocal;
} tl_chain_link;
TL_ASSERT_SIZE(tl_chain_link, 84);

typedef struct tl_chain_parameters {
    tl_chain_link link[TL_CHAIN_LINKS];
    int32_t unused;
} tl_chain_parameters;
TL_ASSERT_SIZE(tl_chain_parameters, 256);

/* ---- separable.cl and blur.cl --------------------------------------------------------------- */

enum {
    TL_BLUR_WIDTH = 64,
    TL_BLUR_RADIUS = 32,
    TL_SEPARABLE_RUN = 16,
    TL_SEPARABLE_PADDED_RUN = TL_SEPARABLE_RUN + TL_QUAD, /* keeps threads to different banks */
    TL_SEPARABLE_SEGMENT = 512 /* taps whose inputs are in shared memory at once */
};

/* The layout of a fixed-point blur, as in plan/stage.h. */
enum { TL_LEVEL_BITS = 6, TL_DETAIL_BITS = 18 };

typedef struct tl_separable_parameters {
    tl_window_parameters window;
    int64_t taps_x, taps_y; /* tables of floats, or of fixed taps as words */
    int64_t rows;           /* a table: the row of the temporary for each position going down */
    int32_t lead, staged_runs;
    int32_t fixed_amount;
    float offset, amount, threshold;
    uint32_t near_taps[TL_BLUR_RADIUS + 1]; /* the first fixed taps again, at no cost of a load */
    int32_t unused;
} tl_separable_parameters;
TL_ASSERT_SIZE(tl_separable_parameters, 200);

/* ---- strips.cl, lines.cl and box.cl ------------------------------------------ */

enum { TL_STRIP_RUN = 2 * TL_QUAD, TL_SUMS_CHUNK = 64 };

enum { TL_TOTAL_DOWN, TL_SLIDE_DOWN, TL_TOTAL_ACROSS, TL_SLIDE_ACROSS, TL_SUMS_PHASES };

typedef struct tl_sums_parameters {
    tl_window_parameters window;
    uint32_t count, reciprocal; /* pixels in the window, and (2^32 - 1) / count */
    int32_t strip_width, band_height;
    int32_t phase;
    float to_level, inverse_count, keep, gain;
    uint32_t below, above;
    int32_t unused;
} tl_sums_parameters;
TL_ASSERT_SIZE(tl_sums_parameters, 64);

typedef struct tl_box_float_parameters {
    tl_window_parameters window;
    int32_t goes_down;
    int32_t lead; /* how far the first output is into its block */
    float inverse_count;
    int32_t staged_blocks; /* of a group of box_across */
} tl_box_float_parameters;
TL_ASSERT_SIZE(tl_box_float_parameters, 32);

/* ---- otsu.cl -------------------------------------------------------------------------------- */

enum { TL_OTSU_RUN = 8, TL_OTSU_ROWS = 4 }; /* pixels a thread: across and down */

/* A slice's words. A count is two: its low half, then its high one. */
enum { TL_OTSU_LEAST, TL_OTSU_GREATEST, TL_OTSU_THRESHOLD, TL_OTSU_COUNTS = 32 };

typedef struct tl_otsu_parameters {
    float middle;
    uint32_t below, above;
    int32_t unused;
} tl_otsu_parameters;
TL_ASSERT_SIZE(tl_otsu_parameters, 16);

/* ---- warp.cl -------------------------------------------------------------------------------- */

enum { TL_WARP_TILE = 32 };

typedef struct tl_warp_axis {
    int64_t start, per_x, per_y;
    int64_t least; /* over a tile, from its first pixel */
} tl_warp_axis;
TL_ASSERT_SIZE(tl_warp_axis, 32);

typedef struct tl_warp_parameters {
    tl_warp_axis u, v;
    int64_t weights; /* a table */
    uint32_t fill[4];
    int32_t edge;
    int32_t box_quads, box_rows, box_pitch; /* what holds any tile's taps; the pitch is in pixels */
} tl_warp_parameters;
TL_ASSERT_SIZE(tl_warp_parameters, 104);

#endif
