/* Gives a resampler this instruction set's kernels. */
#ifndef TL_CPU_VECTOR_RESAMPLE_H
#define TL_CPU_VECTOR_RESAMPLE_H

#include "cpu/vector/accumulate.h"
#include "cpu/vector/resample_f32.h"
#include "cpu/vector/resample_u8.h"
#include "cpu/vector/sweep.h"

tl_status FOR_THIS_ISA(tl_choose_resampler)(tl_cpu_setup *setup, tl_resampler *self,
                                            tl_resample_way way) {
    const bool is_u8 = setup->stage->out.pixel.sample == TL_U8;
    if (is_u8 && way == TL_RESAMPLE_ACROSS && self->channels > MOST_CELLS)
        return prepare_across_bands_u8(setup, self);
    if (is_u8)
        return (way == TL_RESAMPLE_ACROSS ? prepare_across_u8 : prepare_down_u8)(setup, self);
    (way == TL_RESAMPLE_ACROSS ? prepare_across_f32 : prepare_down_f32)(setup, self);
    return TL_OK;
}

#endif
