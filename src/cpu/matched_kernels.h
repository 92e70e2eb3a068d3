/* The row kernels of plan/matched.h. They are the loops in loops/, compiled for each instruction
 * set. */
#ifndef TL_CPU_MATCHED_KERNELS_H
#define TL_CPU_MATCHED_KERNELS_H

#include "cpu/ahead.h"
#include "cpu/isa.h"
#include "plan/stage.h"

/* Kernels may overwrite TL_ROW_SLACK bytes past a row in scratch memory. `outer_product` reads up
 * to this many floats past its rows. */
enum { TL_OUTER_BLOCK = 64, TL_MEDIAN_BLOCK = 32 };

/* For OpenCV's linear rule: where an output's two pixels start, in bytes, and their weights, once
 * for each of four channels. Both lists are padded by so many outputs. */
enum { TL_LINEAR_PADDING = 8, TL_LINEAR_WEIGHTS = 2 * TL_MAX_CHANNELS };
typedef struct tl_linear_taps {
    const int32_t *starts;
    const int16_t *weights;
} tl_linear_taps;

enum { TL_MEDIAN_VECTOR = 64 };

/* For so many places in a row: the samples around each, sorted, in the top rows of its window. */
typedef struct tl_median_rows {
    uint8_t first[5][TL_MEDIAN_VECTOR], second_and_third[10][TL_MEDIAN_VECTOR];
    uint8_t third[5][TL_MEDIAN_VECTOR], fourth[5][TL_MEDIAN_VECTOR];
} tl_median_rows;

typedef struct tl_matched_kernels {
    void (*tone)(const tl_tone *tone, int channels, const uint8_t *in, uint8_t *out,
                 int64_t pixels);
    /* Each colour becomes (itself & kept) ^ flipped. */
    void (*mask_bits)(int channels, uint8_t kept, uint8_t flipped, const uint8_t *in, uint8_t *out,
                      int64_t pixels);
    void (*luma)(int channels, const uint8_t *in, uint8_t *out, int64_t pixels);

    /* Sample i of the output is made from sample i of each of `taps`, which go row by row. */
    void (*filter)(const tl_stage *stage, const uint8_t *const *taps, uint8_t *out,
                   int64_t samples);
    /* The same for OUTER_PRODUCT, from the window's padded rows of floats. */
    void (*to_floats)(const uint8_t *in, float *out, int64_t samples);
    void (*outer_product)(const tl_stage *stage, const float *const *rows, uint8_t *out);

    /* These make two rows of bytes. The first takes four rows; the second only the last two of its
     * six, padded, and moves `kept` on by two. */
    void (*median_3x3)(int channels, const uint8_t *const *rows, uint8_t *upper, uint8_t *lower,
                       int64_t samples, tl_cpu_ahead ahead);
    void (*median_5x5)(int channels, const uint8_t *fifth, const uint8_t *sixth,
                       tl_median_rows *kept, uint8_t *upper, uint8_t *lower, int64_t samples,
                       tl_cpu_ahead ahead);
    /* It takes the rows padded, and reads and writes whole blocks of samples. */
    void (*median_of_ranks)(int radius, int channels, int bits, const uint32_t *const *rows,
                            uint32_t *out, int64_t samples);

    void (*transform)(const tl_stage *stage, const tl_view *whole, int64_t y, uint8_t *out);

    void (*linear_across)(tl_linear_taps taps, int channels, const uint8_t *in, int16_t *out,
                          int64_t pixels);
    void (*linear_down)(const int16_t *upper, const int16_t *lower, const int32_t *weights,
                        uint8_t *out, int64_t samples);
    /* These two add a row to the sums, and their partners make the output's row of those.
     * `spare` keeps a row's horizontal pass, which an `in` of NULL takes again. */
    void (*add_area)(const tl_stage *stage, const float *in, float weight, float *spare,
                     float *sums);
    void (*store_area)(const float *sums, uint8_t *out, int64_t samples);
    void (*add_block)(const uint8_t *in, bool is_first, int32_t *sums, int64_t samples);
    void (*store_blocks)(const tl_stage *stage, const int32_t *sums, int32_t *spare, uint8_t *out);
} tl_matched_kernels;

extern const tl_matched_kernels tl_matched_kernels_c, tl_matched_kernels_avx2,
    tl_matched_kernels_avx512, tl_matched_kernels_neon;

static inline const tl_matched_kernels *tl_matched_kernels_for(tl_isa isa) {
    const tl_matched_kernels *vector = TL_FOR_ISA(isa, tl_matched_kernels);
    return vector ? vector : &tl_matched_kernels_c;
}

#endif
