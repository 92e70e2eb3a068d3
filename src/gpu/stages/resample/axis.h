/* One axis of a resampling stage, as the kernels' tables need it. */
#ifndef TL_GPU_STAGES_RESAMPLE_AXIS_H
#define TL_GPU_STAGES_RESAMPLE_AXIS_H

#include "gpu/family.h"

#include "gpu/stages/resample/parameters.h"

/* An axis that the stage leaves alone reads as one tap of weight 1. */
typedef struct tl_gpu_axis {
    const tl_axis *taps;
    int32_t inputs, outputs;
} tl_gpu_axis;

tl_gpu_axis tl_gpu_axis_of(const tl_stage *stage, bool vertical);

static inline int32_t tl_axis_first(const tl_gpu_axis *axis, int64_t output) {
    return axis->taps->taps ? axis->taps->first[output] : (int32_t)output;
}

static inline int32_t tl_axis_count(const tl_gpu_axis *axis, int64_t output) {
    return axis->taps->taps ? axis->taps->count[output] : 1;
}

static inline int32_t tl_axis_end(const tl_gpu_axis *axis, int64_t output) {
    return tl_axis_first(axis, output) + tl_axis_count(axis, output);
}

/* An output's 8-bit weights. */
const int32_t *tl_axis_fixed(const tl_gpu_axis *axis, int64_t output);
/* Whether each is three signed bytes: low + 2^8 middle + 2^16 high. */
bool tl_axis_fits_limbs(const tl_gpu_axis *axis);

/* Adds `weight` to three words that hold a limb each, `stride` apart, as their byte `place`. */
void tl_put_limbs(uint32_t *words, size_t stride, int place, int32_t weight);

/* The most inputs that any run of `outputs` reads, if runs start at multiples of that, and their
 * inputs at multiples of `alignment`, a power of two. */
int32_t tl_axis_widest(const tl_gpu_axis *axis, int32_t outputs, int32_t alignment);

tl_status tl_axis_add_spans(tl_gpu_unit *unit, const tl_gpu_axis *axis, tl_axis_tables *tables);

#endif
