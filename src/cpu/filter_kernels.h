/* The row kernels of stencils, blurs, boxes, thresholds and warps. c/filters.c has the plain ones;
 * the others are written once, in vector/, and compiled for each instruction set.
 *
 * `count` is in samples unless it says otherwise. Inputs may be read, and scratch written, up to
 * TL_ROW_SLACK bytes past it. An output called `out` is written exactly. */
#ifndef TL_CPU_FILTER_KERNELS_H
#define TL_CPU_FILTER_KERNELS_H

#include "cpu/isa.h"
#include "plan/stage.h"

/* For a body that its callers specialise with constant arguments. */
#define TL_INLINE static inline __attribute__((always_inline))

TL_INLINE uint32_t tl_get_word(const uint8_t *row, int64_t i, tl_sample sample) {
    uint16_t two;
    uint32_t four;
    switch (sample) {
    case TL_U8: return row[i];
    case TL_U16: memcpy(&two, row + 2 * i, sizeof two); return two;
    default: memcpy(&four, row + 4 * i, sizeof four); return four;
    }
}

TL_INLINE void tl_put_word(uint8_t *row, int64_t i, tl_sample sample, uint32_t word) {
    const uint16_t two = (uint16_t)word;
    switch (sample) {
    case TL_U8: row[i] = (uint8_t)word; break;
    case TL_U16: memcpy(row + 2 * i, &two, sizeof two); break;
    default: memcpy(row + 4 * i, &word, sizeof word);
    }
}

static inline uint32_t tl_greatest_word(tl_sample integer) {
    return integer == TL_U8 ? UINT8_MAX : UINT16_MAX;
}

/* Output i of a weighted sum reads sample i of each row. */
typedef struct tl_taps {
    const uint8_t *const *rows;
    const void *weights;
    int count;
} tl_taps;

/* Running sums of columns, for a box or for Sauvola. A box has one plane: its samples, colours
 * times alpha if that weighs them. Sauvola has two: its levels, and their squares. */
enum { TL_MAX_PLANES = 2 };

typedef struct tl_sum_kernels {
    int word_bytes; /* of a sum, which wraps */
    /* columns += times * (entering - leaving), for a whole row. */
    void (*slide)(const tl_stage *stage, const uint8_t *entering, const uint8_t *leaving,
                  uint32_t times, void *const *columns);
    /* totals[i] = terms[i] + totals[i - channels], starting from 0. */
    void (*accumulate)(const void *terms, int channels, void *totals, int64_t count);
    /* A whole output row, from window sums that are ends - starts. */
    void (*finish)(const tl_stage *stage, const void *const *starts, const void *const *ends,
                   const uint8_t *middle, uint8_t *out);
} tl_sum_kernels;

typedef struct tl_filter_kernels {
    void (*copy_alpha)(const uint8_t *in, tl_pixel pixel, uint8_t *out, int64_t pixels);

    /* Floats. With `weighted`, colours are multiplied by alpha on loading, and divided on
     * storing. */
    void (*load_floats)(const uint8_t *in, tl_pixel pixel, bool weighted, float *floats,
                        int64_t count);
    void (*sum_floats)(const tl_taps *taps, int64_t first, float *sums, int64_t count);
    void (*store_floats)(const float *sums, float offset, tl_pixel pixel, bool weighted,
                         uint8_t *out, int64_t count);
    void (*sharpen_floats)(const float *sums, const tl_stage *stage, const uint8_t *in,
                           uint8_t *out, int64_t count);

    /* The fixed-point blur. Its taps have a weight for each distance from the middle row. */
    void (*load_fixed)(const uint8_t *in, uint16_t *fixed, int64_t count);
    void (*sum_fixed)(const tl_taps *taps, int64_t first, uint16_t *sums, int64_t count);
    void (*store_fixed)(const uint16_t *sums, uint8_t *out, int64_t count);
    void (*sharpen_fixed)(const uint16_t *sums, int32_t amount, const uint8_t *in, uint8_t *out,
                          int64_t count);

    tl_sum_kernels box, sauvola;

    /* The float box. `sum_windows` takes up to `window_rows` padded rows, whose first sample is
     * `phase` pixels into a block, and has that many floats of scratch for each of their samples,
     * twice. `add_floats` is a step of tl_sum_add for each sample. */
    int window_rows;
    void (*sum_windows)(const tl_stage *stage, int64_t phase, const uint8_t *const *padded,
                        uint8_t *const *sums, int rows, float *scratch);
    void (*add_floats)(const float *terms, const float *before, float *after, float *excess,
                       int64_t count);
    void (*mean_floats)(const float *tails, const float *heads, float scale, uint8_t *out,
                        int64_t count);

    /* `below` where a one-channel integer sample is under the threshold, else `above`. */
    void (*split)(const uint8_t *in, tl_sample sample, uint32_t threshold, uint32_t below,
                  uint32_t above, uint8_t *out, int64_t count);
} tl_filter_kernels;

const tl_filter_kernels *tl_filter_kernels_for(tl_isa isa);

extern const tl_filter_kernels tl_filter_kernels_c;

#endif
