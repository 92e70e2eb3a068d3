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

/* Writes a weight's limbs to three bytes, `stride` apart. */
static inline void tl_put_limbs(uint8_t *bytes, size_t stride, int32_t weight) {
    /* The bias makes each limb a plain digit, and flipping its top bit takes that away again. */
    const uint32_t bias = 0x808080, limbs = ((uint32_t)weight + bias) ^ bias;
    for (size_t limb = 0; limb < TL_LIMBS; limb++)
        bytes[limb * stride] = (uint8_t)(limbs >> (8 * limb));
}

/* The most inputs that any run of `outputs` reads, if runs start at multiples of that, and their
 * inputs at multiples of `alignment`, a power of two. */
int32_t tl_axis_widest(const tl_gpu_axis *axis, int32_t outputs, int32_t alignment);

/* The ways in which kernels want weights laid out. */
typedef enum tl_weight_layout {
    TL_WEIGHTS_IN_BANDS = 1,
    TL_WEIGHTS_IN_SPREAD_BANDS,
    TL_WEIGHTS_IN_QUADS,
    TL_WEIGHTS_IN_SHIFTED_QUADS,
    TL_WEIGHTS_LEFT_OUT,
    TL_WEIGHTS_IN_STEPS,
    TL_WEIGHTS_IN_GUARDED_STEPS,
    TL_WEIGHTS_IN_FOURS,
    TL_WEIGHTS_IN_FLOAT_FOURS,
    TL_WEIGHTS_IN_GUARDED_FOURS /* floats, padded with TL_NO_TAP */
} tl_weight_layout;

typedef struct tl_axis_table {
    tl_gpu_axis axis;
    tl_weight_layout layout;
    int32_t size; /* as in tl_axis_tables */
    size_t words;
    void (*write)(const struct tl_axis_table *table, uint32_t *zeros);
} tl_axis_table;

/* Gives the unit's kernels an axis's spans and weights, as `tables`, a part of `parameters`. */
tl_status tl_axis_share(tl_gpu_unit *unit, tl_axis_table table, const void *parameters,
                        tl_axis_tables *tables);
void tl_axis_write_spans(const tl_gpu_axis *axis, int32_t (*spans)[2]);

#endif
