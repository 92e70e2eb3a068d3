/* A vertical resample that reads each input row once. As a batch of rows passes, every output row
 * whose span meets it takes its *share*: those of its taps. Only the few output rows whose spans
 * overlap have sums at a time, so a filter may have more taps than there is room for rows. */
#ifndef TL_CPU_ACCUMULATE_H
#define TL_CPU_ACCUMULATE_H

#include "cpu/band.h"

enum { TL_ACCUMULATED_ROWS = 16 };

typedef struct tl_share {
    int row, taps;  /* in the batch */
    int64_t weight; /* of the first, in the axis */
    bool resumes;   /* it starts from `sums`, and else from zero */
    /* Of floats with more taps than TL_SUM_BLOCK: whether it ends a block, and whether one ended
     * before. A share lies within one block. */
    bool ends_block, has_total;
    /* Rows of words, aligned, in the kernel's own order. The last two are halves of a tl_sum. */
    uint8_t *sums, *total, *excess;
    uint8_t *out; /* if it ends its output row, which has slack; else NULL */
    /* Room for a kernel of bytes: the limbs of tap_pairs.h, for each two rows of the batch. */
    uint32_t low[TL_ACCUMULATED_ROWS / 2], high[TL_ACCUMULATED_ROWS / 2];
    bool has_high;
} tl_share;

typedef struct tl_accumulated_batch {
    const tl_axis *axis;
    const tl_point *widening; /* or NULL, as it always is for plain C */
    int64_t samples;          /* in a row, whose sums have room for a multiple of TL_ROW_SLACK */
    int rows, share_count;
    const uint8_t *in[TL_ACCUMULATED_ROWS];
    tl_share *shares; /* in order: a later one may take over the sums that an earlier one ends */
} tl_accumulated_batch;

typedef struct tl_accumulators {
    void (*bytes)(const tl_accumulated_batch *batch);
    void (*floats)(const tl_accumulated_batch *batch);
} tl_accumulators;

extern const tl_accumulators tl_accumulators_c, tl_accumulators_avx2, tl_accumulators_avx512,
    tl_accumulators_neon;

/* Whether it pays for a resample stage with a filter that is short enough to hold its rows. */
bool tl_cpu_accumulates(const tl_stage *stage);

extern const tl_cpu_kind tl_cpu_accumulation;

#endif
