/* The row kernels of stencils, blurs, boxes, thresholds and warps. c/filters.c has the plain ones;
 * the others are written once, in vector/, and compiled for each instruction set.
 *
 * `count` is in samples unless it says otherwise. Inputs may be read, and scratch written, up to
 * TL_ROW_SLACK bytes past it. An output called `out` is written exactly. */
#ifndef TL_CPU_FILTER_KERNELS_H
#define TL_CPU_FILTER_KERNELS_H

#include "cpu/ahead.h"
#include "cpu/isa.h"
#include "cpu/words.h"
#include "plan/stage.h"

static inline uint32_t tl_greatest_word(tl_sample integer) {
    return integer == TL_U8 ? UINT8_MAX : UINT16_MAX;
}

static inline int64_t tl_window_pixels(const tl_window *window) {
    return (2 * (int64_t)window->radius_x + 1) * (2 * (int64_t)window->radius_y + 1);
}

/* Output i of a weighted sum reads sample i of each row. */
typedef struct tl_taps {
    const uint8_t *const *rows;
    const void *weights;
    int count;
} tl_taps;

/* A row of float sums is whole pixels of any size, and whole rounds of any kernel. */
enum { TL_FLOAT_ROWS = 4, TL_FLOAT_ROW_SAMPLES = 768, TL_FLOAT_EXTRA_TAPS = 16 };

/* clamp(floor((sum + bias) / divisor)) in elements of 16 or 32 bits: the sum gains `lift`, loses
 * `drop` but stays positive, and the high half of its product is shifted. */
typedef struct tl_quotient {
    uint32_t lift, drop, multiplier, greatest;
    int shift;
} tl_quotient;

/* sum + bias is at least `lowest`; its range, 0 included, must leave one of an element's values
 * over.
 */
tl_quotient tl_quotient_for(int64_t bias, int64_t divisor, int64_t lowest, int bits,
                            tl_sample sample);

/* What an integer sum reads. Pairs have a word of weights for two taps, and sum in elements twice
 * as wide as their rows; the others have a word for each tap, and elements as wide as their rows.
 * Groups are runs of byte pairs whose sums fit 16 bits, and are then added in 32. Before a group's
 * weights come two words: the number of its pairs, and twice a start that keeps its sum positive.
 */
typedef enum tl_whole_kind {
    TL_BYTE_PAIRS,
    TL_BYTE_GROUPS,
    TL_SHORT_PAIRS, /* signed */
    TL_SHORTS,
    TL_INTEGERS,
    TL_WHOLE_KINDS
} tl_whole_kind;

/* Pairs read their rows in rounds of this many bytes, and the others in rounds of twice that. */
enum { TL_WHOLE_ROUND_BYTES = 128 };

/* A mask whose sum is `flat` times the window's, plus `middle` times its middle sample. A mean
 * needs neither, nor a clamp; an undivided sum is signed. */
typedef enum tl_flat_kind { TL_FLAT_MEAN, TL_FLAT_UNDIVIDED, TL_FLAT_ANY } tl_flat_kind;

typedef struct tl_flat_mask {
    tl_flat_kind kind;
    int side, channels;
    uint16_t flat, middle, bias;
    tl_quotient quotient;
} tl_flat_mask;

/* What is taken from a sample to make it a signed short. */
static inline uint32_t tl_short_centre(tl_sample sample) {
    return sample == TL_U16 ? 1u << 15 : 0;
}

/* Up to TL_WARP_BLOCK by TL_WARP_BLOCK pixels of a warp's output. All of their taps are in
 * `source`, at 32-bit offsets, with slack. */
enum { TL_WARP_BLOCK = 64 };

/* Input that is needed soon. A kernel asks the caches for `each` of its rows with each output row.
 */
typedef struct tl_warp_ahead {
    const uint8_t *start;
    int64_t stride, row_bytes, rows, each;
} tl_warp_ahead;

typedef struct tl_warp_block {
    const uint8_t *source;
    int32_t stride;
    tl_pixel pixel;
    int64_t u, v; /* of the first pixel; their floors are its first tap's place in `source` */
    int width, height;
    uint8_t *const *rows;
    int64_t skip; /* bytes from each of `rows` to the block */
    tl_warp_ahead ahead;
} tl_warp_block;

typedef void (*tl_warp_kernel)(const tl_warp *warp, const tl_warp_block *block);

/* `turn` is for one tap, with x and y swapped. `real` reads floats, and writes them to scratch; the
 * others write exactly. */
typedef struct tl_warp_kernels {
    tl_warp_kernel nearest, turn, fixed, real;
} tl_warp_kernels;

/* Running sums of columns, for a box or for Sauvola. A box has one plane: its samples, colours
 * times alpha if that weighs them. Sauvola has two: its levels, and their squares. */
enum { TL_MAX_PLANES = 2 };

/* Narrow sums are 32-bit, and under 2^31 unless they are a box's plain ones. Wide sums are 64-bit;
 * in vector kernels they are under 2^52, and a pixel of Sauvola has at most four bytes. */
enum { TL_SUMS_NARROW, TL_SUMS_WIDE, TL_SUM_WIDTHS };

enum { TL_ZEROS_BEFORE_TERMS = 8 };

typedef struct tl_sum_kernels {
    int word_bytes; /* of a sum, which wraps */
    /* columns += times * (entering - leaving), for a whole row. */
    void (*slide)(const tl_stage *stage, const uint8_t *entering, const uint8_t *leaving,
                  uint32_t times, void *const *columns);
    /* totals[i] = terms[i] + totals[i - channels], starting from 0. TL_ZEROS_BEFORE_TERMS pixels of
     * zeros come before the terms. */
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
    /* Where rows are a pixel apart. There are TL_FLOAT_EXTRA_TAPS more of them than taps. */
    void (*sum_floats_along)(const tl_taps *taps, int channels, float *sums, int64_t count);
    /* TL_FLOAT_ROWS rows of sums. Each one's taps start `stagger` rows after the one's above. */
    void (*sum_float_rows)(const tl_taps *taps, int stagger, int64_t first, float *sums,
                           int64_t count);
    void (*store_floats)(const float *sums, float offset, tl_pixel pixel, bool weighted,
                         uint8_t *out, int64_t count);
    void (*sharpen_floats)(const float *sums, const tl_stage *stage, const uint8_t *in,
                           uint8_t *out, int64_t count);

    /* The fixed-point blur. Its taps have a weight for each distance from the middle row.
     * `finish_fixed` is the second pass, for samples `first` to `end` - 1 of a row. It sharpens if
     * it is given the input's row. */
    void (*load_fixed)(const uint8_t *in, uint16_t *fixed, int64_t count);
    void (*sum_fixed)(const tl_taps *taps, tl_cpu_ahead ahead, uint16_t *sums, int64_t count);
    void (*finish_fixed)(const tl_taps *taps, int32_t amount, const uint8_t *in, uint8_t *out,
                         int64_t first, int64_t end);

    tl_sum_kernels box[TL_SUM_WIDTHS], sauvola[TL_SUM_WIDTHS]; /* plain C has only wide ones */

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

    /* The rest are NULL in plain C, which has ways of its own. */

    /* Integer masks. Without a quotient, pairs write whole rounds of their sums to `out`. */
    void (*load_shorts)(const uint8_t *in, tl_sample sample, int16_t *shorts, int64_t count);
    void (*sum_whole[TL_WHOLE_KINDS])(const tl_taps *taps, int64_t first,
                                      const tl_quotient *quotient, tl_cpu_ahead ahead, uint8_t *out,
                                      int64_t count);

    /* Flat masks: columns += entering - leaving; and a row from columns that start with their pad.
     */
    void (*slide_bytes)(const uint8_t *entering, const uint8_t *leaving, uint16_t *columns,
                        int64_t count);
    void (*finish_flat)(const tl_flat_mask *mask, const uint16_t *columns, const uint8_t *middle,
                        tl_cpu_ahead ahead, uint8_t *out, int64_t count);

    tl_warp_kernels warp, warp_bands; /* for up to TL_MAX_CHANNELS, and for more */
} tl_filter_kernels;

const tl_filter_kernels *tl_filter_kernels_for(tl_isa isa);

/* As the kernel, for up to TL_FLOAT_ROWS rows. */
void tl_sum_float_rows(const tl_filter_kernels *kernels, const tl_taps *taps, int stagger, int rows,
                       int64_t first, float *sums, int64_t count);

extern const tl_filter_kernels tl_filter_kernels_c, tl_filter_kernels_avx2,
    tl_filter_kernels_avx512, tl_filter_kernels_neon;

#endif
