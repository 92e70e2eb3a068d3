/* Stages: the few kinds of work that back ends do. The arithmetic stated here is the contract
 * that makes every device give the same bytes; functions named are those of image/arithmetic.h.
 *
 * Integer sums may be taken in any order. A float sum, written SUM(w, p), is
 *     block = fma(w[j], p[j], block), from 0, for j ascending,
 * over blocks of TL_SUM_BLOCK taps counted from the first; several blocks are then added in order
 * with tl_sum_add. It has exactly the stated taps: padding it with zero weights would turn an
 * infinite neighbour into NaN.
 *
 * Where a stage has alpha, it is the last channel. A "word" is a sample's bits. */
#ifndef TL_PLAN_STAGE_H
#define TL_PLAN_STAGE_H

#include "base/pool.h"
#include "base/text.h"
#include "image/view.h"
#include "plan/matched.h"
#include "plan/point.h"

/* SUM(weights, p), with taps `step` floats apart. */
static inline float tl_weighted_sum(const float *weights, const float *p, int64_t taps,
                                    int64_t step) {
    tl_sum sum = {0, 0};
    float block = 0;
    for (int64_t first = 0; first < taps; first += TL_SUM_BLOCK) {
        block = 0;
        for (int64_t j = first; j < first + TL_SUM_BLOCK && j < taps; j++)
            block = tl_fma(weights[j], p[j * step], block);
        sum = tl_sum_add(sum, block);
    }
    return taps > TL_SUM_BLOCK ? sum.total : block;
}

/* ---- TL_STAGE_POINT: operations in turn; none is a copy. It may be run exactly in place. ---- */

typedef struct tl_points {
    const tl_point *ops;
    size_t count;
} tl_points;

/* ---- TL_STAGE_REMAP: moves whole pixels (crop, pad, flip, nearest). Any sample. ------------- */

/* Output i takes input index[i] if there is a table, which ascends and stays inside the input;
 * otherwise origin + step * i, with a step of 1 or -1. */
typedef struct tl_remap_axis {
    const int32_t *index;
    int64_t origin, step;
} tl_remap_axis;

typedef struct tl_remap {
    tl_remap_axis x, y;
    uint32_t fill[TL_MAX_CHANNELS]; /* the words of a pixel outside the input */
} tl_remap;

/* TL_STAGE_GATHER has the same member. Both of its axes have tables, in any order, where -1 is
 * outside. */

static inline int64_t tl_remap_source(const tl_remap_axis *axis, int64_t i) {
    return axis->index ? axis->index[i] : axis->origin + axis->step * i;
}

/* ---- TL_STAGE_RESAMPLE: weights of their own for each column and row. U8 or F32. ------------ */

/* Output i reads inputs first[i] .. first[i] + count[i] - 1, all inside the input, with weights
 * from [i * taps]; the rest of those `taps` are zero. Neither end of the span ever moves back,
 * and it is never empty.
 *   U8:  clamp((2^21 + sum of fixed * p) >> 22), in wrapping 32-bit arithmetic. A weight is
 *        nearly always under 1.5 * 2^22, and a fast path must check `largest`.
 *   F32: SUM(real, p). */
typedef struct tl_axis {
    int32_t taps;    /* 0: this axis is not resampled */
    int32_t largest; /* no magnitude in `fixed` is greater */
    const int32_t *first, *count;
    const int32_t *fixed;
    const float *real;
    /* Axes with the same origin have the same tables, as far as both go. */
    struct tl_axis_origin {
        uint64_t serial;                   /* of the weights that it is cut from */
        int32_t lost_outputs, lost_inputs; /* at their start */
    } origin;
} tl_axis;

/* The input after the last that an output reads. */
static inline int64_t tl_span_end(const tl_axis *axis, int64_t output) {
    return axis->first[output] + axis->count[output];
}

enum { TL_WEIGHT_BITS = 22 };

static inline uint8_t tl_resampled_byte(uint32_t sum) {
    const int32_t level = (int32_t)(sum + (1u << (TL_WEIGHT_BITS - 1))) >> TL_WEIGHT_BITS;
    return (uint8_t)(level < 0 ? 0 : level > 255 ? 255 : level);
}

/* Horizontal first, and its result is stored as the sample type. Channels are all alike. */
typedef struct tl_resample {
    tl_axis x, y;
    tl_opencv opencv; /* for TL_STAGE_OPENCV alone */
} tl_resample;

/* ---- What the stages that read a neighbourhood share. The output is the input's size. ------- */

typedef enum tl_alpha_rule {
    TL_ALPHA_NONE,    /* all channels are alike */
    TL_ALPHA_KEPT,    /* the last channel is copied from the input */
    TL_ALPHA_WEIGHTED /* straight alpha: colour counts by it */
} tl_alpha_rule;

/* Taps outside the image go through tl_edge_index; where that is -1 they read `zero`. With
 * TL_EDGE_BLANK, a pixel whose window does not fit is `zero`, but for a kept alpha. */
typedef struct tl_window {
    int32_t radius_x, radius_y;
    tl_edge edge;
    tl_alpha_rule alpha;
    uint32_t zero; /* a word; it is 0 in all but integer stencils */
} tl_window;

/* ---- TL_STAGE_STENCIL: one 2D mask. U8, U16 or F32; alpha is never weighted. ---------------- */

/* Tap (i, j), at [j * (2 radius_x + 1) + i], reads pixel (x + i - radius_x, y + j - radius_y).
 *   `whole` (U8, U16): clamp(floor((sum of whole * p + bias) / divisor)), exactly.
 *   `real`: tl_store(SUM(real, p) + offset), with the taps in the order they are stored. */
typedef struct tl_stencil {
    const int32_t *whole;
    int64_t bias, divisor; /* the divisor is positive */
    int64_t reach;         /* no partial sum, with or without the bias, is larger; under 2^62 */
    /* Faster ways to the same integer sum, where the mask allows them. */
    const int32_t *row, *column; /* whole[j][i] = column[j] * row[i]; else NULL */
    bool is_flat;                /* every tap is `flat`, and the middle one `flat + middle` */
    int32_t flat, middle;

    const float *real;
    float offset;
} tl_stencil;

/* ---- TL_STAGE_SEPARABLE: one vector of taps an axis (blur, sharpen). U8, U16 or F32. -------- */

/* Horizontal first. Tap i reads the pixel at i - radius.
 *
 * With `fixed` (U8, never weighted; the same symmetric taps on both axes) samples have
 * TL_BLUR_BITS of fraction: p = v << 6. The taps are each under 2^15, and sum to it. A pass gives
 *     (2^15 + the sum for d = 0 .. radius of (p[-d] + p[d]) * fixed[d]) >> 16,
 * and from the second pass's b the output is (b + 32) >> 6; to sharpen,
 *     clamp(v + ((((v << 6) - b) * fixed_amount + 2^17) >> 18)), with an arithmetic shift.
 *
 * Otherwise b = SUM(real_y, SUM(real_x, p)) in floats, and the output is tl_store(b + offset), or
 * tl_store(tl_sharpen(v, b, amount, threshold)). With weighted alpha a colour's p is c * a, and
 * its output is tl_store(tl_unpremultiply(b, alpha's b)). */
typedef struct tl_separable {
    const uint16_t *fixed;
    const float *real_x, *real_y;
    float offset;
    bool sharpens;
    float amount, threshold;
    int32_t fixed_amount; /* amount * 2^12, under 2^15 */
} tl_separable;

enum { TL_BLUR_BITS = 6, TL_AMOUNT_BITS = 12 };

/* ---- TL_STAGE_BOX: the mean of a square, at a cost that does not grow with it. -------------- */

/* With n pixels in the window:
 *   U8, U16: (sum + n / 2) / n. A weighted colour is (sum of c * a + A / 2) / A, where A is the
 *        sum of alpha, or 0 if A is.
 *   F32 (never weighted): window sums along x, then of those along y, times (float)(1.0 / n).
 *        An axis is cut into blocks as long as the window, the first starting at -(anchor +
 *        radius). A window is the tail of one block, added with tl_sum_add from the block's end
 *        backwards, plus the head of the next, added from its start: tail.total + head.total,
 *        where an empty head is 0. So no sum depends on where a band or tile starts. */
typedef struct tl_box {
    int64_t anchor_x, anchor_y; /* where this input lies in the whole image */
} tl_box;

/* ---- TL_STAGE_SAUVOLA, TL_STAGE_OTSU: one channel, or two with alpha kept. ------------------ */

/* The window is square and mirrored. A sample's level is itself, or for F32
 * tl_store(v * to_level, TL_U16). With the exact sums over the window of the
 * differences between each level and the middle one, and of their squares, the output is the word
 * `above` where tl_sauvola_is_white, else `below`. */
typedef struct tl_sauvola {
    float to_level;
    float inverse_count; /* 1 / n */
    float keep, gain;    /* 1 - k; k over the level that is 128 on the 8-bit scale */
    uint32_t below, above;
} tl_sauvola;

/* Each slice has its own histogram: of the samples (256 or 65536 bins), or for F32 of
 * tl_otsu_bin, between the least and greatest finite samples. The threshold T is the lowest that
 * tl_otsu_beats does not put behind another, of those with pixels on both sides, and the output
 * is the word `below` where the bin is under T, else `above`. If there is no such T, it is `below`
 * where (float)sample < half. */
typedef struct tl_otsu {
    float half;
    uint32_t below, above;
} tl_otsu;

/* ---- TL_STAGE_WARP: an affine map. U8, U16 or F32; with one tap, any words. ----------------- */

/* Output (x, y) looks at u = u0 + x * u_per_x + y * u_per_y, and v likewise, in pixels with
 * TL_WARP_BITS of fraction; no such value overflows. With one tap it takes pixel (floor u,
 * floor v). Otherwise the first of `taps` columns is floor(u) - (taps / 2 - 1), the fraction of u
 * picks the weights, and rows go likewise. Taps outside go through tl_edge_index, and read `fill`
 * where either index is -1.
 *
 * Both tables have TL_WARP_PHASES + 1 rows of `taps` weights.
 *   `fixed` (U8, never weighted): row tl_warp_nearest_phase, which sums to 2^14. Each row of
 *        taps gives h = (sum of w * p + 128) >> 8, which fits 16 bits, and the output is
 *        clamp((sum of w * h + 2^19) >> 20). Two taps are always 2^14 - 16 phase and 16 phase.
 *   `real`: tl_warp_weight between row tl_warp_phase and the next, and the output is
 *        tl_store(SUM(wy, SUM(wx, p))). Weighted alpha is as in a separable stage. Weights sum
 *        to 1 only nearly, so an F32 pixel whose taps all read `fill` is `fill` itself. */
typedef struct tl_warp {
    int64_t u0, u_per_x, u_per_y;
    int64_t v0, v_per_x, v_per_y;
    int taps;            /* 1, 2, 4 or 6 */
    tl_edge edge;        /* mirror, clamp or zero */
    tl_alpha_rule alpha; /* never kept */
    uint32_t fill[TL_MAX_CHANNELS];
    const int16_t *fixed;
    const float *real;
} tl_warp;

/* ---- TL_STAGE_MEDIAN: of each channel, in a square window. U8, U16 or F32. ------------------ */

/* Taps outside are clamped. Floats are in the order of TL_RANK_OF_FLOAT. */

/* ---- TL_STAGE_DESKEW: a warp whose map and fill come from plan/skew.h. U8, U16 or F32. ------ */

typedef struct tl_deskew {
    tl_warp warp;
    double most_degrees;
    _Atomic double *found; /* the last slice's angle; so a plan with this stage is never shared */
} tl_deskew;

/* ---- TL_STAGE_HOST: a function of packed rows that only the host can call (ICC). ------------ */

typedef struct tl_host_rows {
    /* Threads may call it at once. `in` and `out` are the same or do not overlap. */
    void (*convert)(const void *state, const void *in, void *out, int64_t pixels);
    const void *state;
} tl_host_rows;

/* ---- TL_STAGE_SURVEY: the host looks at a whole slice, and then makes rows from it. --------- */

typedef struct tl_host_survey {
    /* Fills `found_bytes` of aligned memory from packed rows. `pool` may be NULL. */
    tl_status (*look)(const void *state, const tl_view *whole, tl_pool *pool, tl_monitor *monitor,
                      void *found);
    /* Threads may call it at once. */
    void (*make)(const void *state, const tl_view *whole, const void *found, int64_t y,
                 uint8_t *row);
    size_t found_bytes;
    const void *state;
} tl_host_survey;

/* ---- TL_STAGE_USER: the user's own OpenCL or CUDA kernel. ----------------------------------- */

typedef struct tl_user_picture {
    tl_format format;
    int64_t width, height, slices;
    const uint8_t *pixels; /* tight; NULL if there is no picture */
} tl_user_picture;

/* Numbers, a picture, or a buffer that kernels share. */
typedef struct tl_user_argument {
    const char *name;
    const double *values;
    size_t count; /* of the values; or of the buffer's elements, unless an earlier kernel made it */
    const char *buffer;
    tl_user_picture picture;
} tl_user_argument;

typedef struct tl_user_kernel {
    const char *source, *origin; /* `origin` names the source in messages */
    const char *name;
    const char *const *defines; /* "NAME" or "NAME=VALUE", each one line */
    size_t define_count;
    const tl_user_argument *arguments; /* $width and the like are already numbers */
    size_t argument_count;
    int64_t global[2], local[2]; /* zeros unless given; a range of one axis has a second 0 */
    tl_format in_format, out_format;
    bool is_cuda;
} tl_user_kernel;

/* --------------------------------------------------------------------------------------------- */

typedef enum tl_stage_kind {
    TL_STAGE_POINT,
    TL_STAGE_REMAP,
    TL_STAGE_RESAMPLE,
    TL_STAGE_STENCIL,
    TL_STAGE_SEPARABLE,
    TL_STAGE_BOX,
    TL_STAGE_SAUVOLA,
    TL_STAGE_OTSU,
    TL_STAGE_WARP,
    TL_STAGE_GATHER,
    TL_STAGE_TONE,
    TL_STAGE_HISTOGRAM,
    TL_STAGE_FILTER,
    TL_STAGE_TRANSFORM,
    TL_STAGE_OPENCV,
    TL_STAGE_MEDIAN,
    TL_STAGE_DESKEW,
    TL_STAGE_HOST,
    TL_STAGE_SURVEY,
    TL_STAGE_USER,
    TL_STAGE_KINDS
} tl_stage_kind;

typedef struct tl_stage {
    tl_stage_kind kind;
    char name[56]; /* the steps that it comes from, for --explain and --timings: "gray+threshold" */
    tl_frame in, out;
    int64_t slices;
    tl_window window; /* all zero but for stencil, separable, box, Sauvola, filter and median */
    bool starts_pass; /* its input must be a whole image: the steps are not to be fused */
    bool along_depth; /* its vertical axis is the volume's depth */
    bool by_band;     /* it must get one channel at a time */
    const uint32_t *band_fills; /* see bands.h; may be NULL */
    union {
        tl_points points;
        tl_remap remap;
        tl_resample resample;
        tl_stencil stencil;
        tl_separable separable;
        tl_box box;
        tl_sauvola sauvola;
        tl_otsu otsu;
        tl_warp warp;
        tl_deskew deskew;
        tl_tone tone;
        tl_matched_filter filter;
        tl_transform transform;
        tl_host_rows host;
        tl_host_survey survey;
        tl_user_kernel user;
    };
} tl_stage;

/* How the part of the input that a stage reads follows from the part of the output that it makes.
 */
typedef enum tl_reach {
    TL_REACH_WINDOW, /* the same place, and the stage's `window` around it */
    TL_REACH_REMAP,
    TL_REACH_RESAMPLE,
    TL_REACH_WARP,
    TL_REACH_ANYWHERE,  /* but it can make a part of its output */
    TL_REACH_ALL_INPUT, /* so no part costs less than the whole */
    TL_REACH_ALL        /* and it makes all of its output too */
} tl_reach;

/* All that the planner knows of a kind of stage. To add one, give it a row in kinds.c, and one in
 * each back end: cpu/stages/kinds.c and gpu/stages/families.c. */
typedef struct tl_stage_type {
    const char *name;
    tl_reach reach;
    /* Multiply-adds for each output sample, or what takes as long: so many, and those counted. */
    double taps, (*count_taps)(const tl_stage *stage);
    void (*describe)(const tl_stage *stage, tl_text *text); /* may be NULL */
    bool reads_ahead;     /* of the row that it makes, through a ring of rows */
    bool needs_host;      /* on a GPU too */
    bool takes_one_band;  /* at a time, as it was made for one channel */
    bool takes_few_bands; /* no more than TL_MAX_CHANNELS, on the CPU too */
    bool runs_alone;      /* in its pass */
} tl_stage_type;

extern const tl_stage_type tl_stage_types[TL_STAGE_KINDS];

static inline const tl_stage_type *tl_type_of(const tl_stage *stage) {
    return &tl_stage_types[stage->kind];
}

/* Whether it reads its input's rows out of order, so that it can only be first in a pass: warps,
 * gathers, histograms, surveys, user kernels, vertical flips, and windows that wrap vertically. */
bool tl_stage_needs_whole_input(const tl_stage *stage);

#endif
