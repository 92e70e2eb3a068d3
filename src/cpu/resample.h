/* The kernels of one axis of a resample stage. */
#ifndef TL_CPU_RESAMPLE_H
#define TL_CPU_RESAMPLE_H

#include "cpu/band.h"

typedef struct tl_resampler tl_resampler;

/* Some rows for a kernel to make. */
typedef struct tl_resample_rows {
    int64_t y;
    int count;
    /* Across: one for each output row, and then the last again up to the batch's size.
     * Down: from input row axis->first[y] on, as far as the last output row reads. One more at
     * each end holds anything. */
    const uint8_t *const *in;
    /* Across: these too go on to the batch's size, and have slack. */
    uint8_t *const *out;
    uint8_t *scratch;
} tl_resample_rows;

struct tl_resampler {
    const tl_axis *axis;
    const tl_point *widening; /* or NULL */
    int channels;
    int64_t outputs; /* along the axis */
    int64_t samples; /* in an output row */

    void (*kernel)(const tl_resampler *self, const tl_resample_rows *rows);
    const void *weights; /* in the kernel's own form */
    int batch_rows;
    size_t scratch; /* the offset of the kernel's own scratch memory */
};

void tl_across_u8_c(const tl_resampler *self, const tl_resample_rows *rows);
void tl_across_f32_c(const tl_resampler *self, const tl_resample_rows *rows);
void tl_down_u8_c(const tl_resampler *self, const tl_resample_rows *rows);
void tl_down_f32_c(const tl_resampler *self, const tl_resample_rows *rows);

typedef enum tl_resample_way { TL_RESAMPLE_ACROSS, TL_RESAMPLE_DOWN } tl_resample_way;

/* Replaces the plain C kernel where it can, and sets `batch_rows` and `spills` to suit. */
typedef tl_status tl_resampler_choice(tl_cpu_setup *setup, tl_resampler *self, tl_resample_way way);
tl_resampler_choice tl_choose_resampler_avx2, tl_choose_resampler_avx512, tl_choose_resampler_neon;

/* The vector kernel for floats holds the spans of two neighbours, with any gap between them. */
bool tl_spans_are_close(const tl_axis *axis, int64_t outputs);
/* Whether the resample can do the point stage before it as it reads. That saves a row of floats
 * its trip through the second cache. */
bool tl_cpu_can_widen(tl_isa isa, const tl_stage *points, const tl_stage *resample);
/* Whether one that widens can also do the point stage after it, by writing 16-bit samples. */
bool tl_cpu_can_narrow(const tl_stage *resample, const tl_stage *points);

#endif
