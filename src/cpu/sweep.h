/* Shrinking floats by the steps of sweep_steps.h, across and then perhaps down.
 *
 * A *line* is two vectors, which share their weights. Going across it is one sample of a batch of
 * rows, and going down it is neighbours in a row. A batch goes through both passes a *run* of
 * outputs at a time, inside the L1 cache. Only the rows of open sums last to the next. */
#ifndef TL_CPU_SWEEP_H
#define TL_CPU_SWEEP_H

#include "cpu/band.h"
#include "cpu/sweep_steps.h"

/* Of the outputs of a run, and of those that a batch ends. */
enum { TL_LONGEST_SWEPT_RUN = 64, TL_MOST_SWEPT_ROWS = 32 };

typedef struct tl_swept_run {
    int32_t first, end; /* of its inputs */

    const tl_sweep_step *steps;
} tl_swept_run;

typedef struct tl_sweeper {
    const tl_point *widening; /* whose results are finite; or NULL */
    bool keeps_halves;        /* a line of input is then one vector of 16-bit samples */
    int channels;
    int64_t outputs;            /* in a row */
    tl_sample sample;           /* of the output */
    int open_across, open_down; /* the second is 0 if it only goes across */
    int run_outputs;
    int64_t run_bytes;   /* of a row of a run's results, in whole lines */
    int64_t most_inputs; /* of a run */
    const tl_swept_run *runs;
    /* In scratch: a run's inputs, whose place its rows take; its results; the sums across. */
    size_t inputs, results, open;
} tl_sweeper;

typedef struct tl_swept_batch {
    const uint8_t *const *in; /* as many rows as a line has floats */
    uint8_t *const *out;      /* going down, those that it ends; else a row with slack for each */
    const tl_sweep_step *steps;
    int ended;                        /* by those steps */
    uint8_t *open[TL_MOST_OPEN_SUMS]; /* oldest first, with `run_bytes` for each run */

    uint8_t *scratch;
} tl_swept_batch;

typedef struct tl_sweep_kernel {
    int line_bytes;
    int spare_lines; /* that it may write after a run's inputs */
    void (*sweep)(const tl_sweeper *self, const tl_swept_batch *batch);
} tl_sweep_kernel;

extern const tl_sweep_kernel tl_sweep_kernel_avx2, tl_sweep_kernel_avx512, tl_sweep_kernel_neon;

/* Whether tl_cpu_sweep takes all of a resample stage. */
bool tl_cpu_sweeps(tl_isa isa, const tl_stage *stage);

extern const tl_cpu_kind tl_cpu_sweep;

#endif
