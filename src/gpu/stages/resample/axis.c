#include "gpu/stages/resample/axis.h"

#include "base/numbers.h"

_Static_assert((int)TL_FIXED_BITS == (int)TL_WEIGHT_BITS, "kernels and plan agree on weights");

tl_gpu_axis tl_gpu_axis_of(const tl_stage *stage, bool vertical) {
    if (vertical)
        return (tl_gpu_axis){&stage->resample.y, (int32_t)stage->in.height,
                             (int32_t)stage->out.height};
    return (tl_gpu_axis){&stage->resample.x, (int32_t)stage->in.width, (int32_t)stage->out.width};
}

const int32_t *tl_axis_fixed(const tl_gpu_axis *axis, int64_t output) {
    static const int32_t ONE = 1 << TL_FIXED_BITS;
    return axis->taps->taps ? axis->taps->fixed + output * axis->taps->taps : &ONE;
}

bool tl_axis_fits_limbs(const tl_gpu_axis *axis) {
    return !axis->taps->taps || axis->taps->largest <= INT8_MAX << 16;
}

void tl_put_limbs(uint32_t *words, size_t stride, int place, int32_t weight) {
    /* The bias makes each limb a plain digit, and flipping its top bit takes that away again. */
    const uint32_t bias = 0x808080, limbs = ((uint32_t)weight + bias) ^ bias;
    for (size_t limb = 0; limb < TL_LIMBS; limb++)
        words[limb * stride] |= (limbs >> (8 * limb) & 0xFF) << (8 * place);
}

int32_t tl_axis_widest(const tl_gpu_axis *axis, int32_t outputs, int32_t alignment) {
    int64_t widest = 0;
    for (int64_t i = 0; i < axis->outputs; i += outputs) {
        const int32_t end = tl_axis_end(axis, tl_min(i + outputs, axis->outputs) - 1);
        widest = tl_max(widest, end - (tl_axis_first(axis, i) & -alignment));
    }
    return (int32_t)widest;
}

tl_status tl_axis_add_spans(tl_gpu_unit *unit, const tl_gpu_axis *axis, tl_axis_tables *tables) {
    int32_t(*spans)[2] = tl_gpu_table(unit, (size_t)axis->outputs, sizeof *spans, &tables->spans);
    if (!spans)
        return TL_ERROR_MEMORY;
    for (int32_t i = 0; i < axis->outputs; i++) {
        spans[i][0] = tl_axis_first(axis, i);
        spans[i][1] = tl_axis_end(axis, i);
    }
    return TL_OK;
}
