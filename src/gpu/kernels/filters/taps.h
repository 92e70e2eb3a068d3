/* The arithmetic of a separable stage. IS_FIXED and SHARPENS say which of plan/stage.h's forms it
 * has. */
#ifndef TL_GPU_KERNELS_FILTERS_TAPS_H
#define TL_GPU_KERNELS_FILTERS_TAPS_H

#include "gpu/kernels/filters/window.h"

/* sum + floor((a + b) * share), where `share` is a multiple of 2^-16 and all is under 2^23.
 *
 * The bits of a small integer are also a denormal float, of that many least units. NVIDIA's GPUs
 * handle those at twice the rate of integers, and have a multiply-add that rounds down. */
TL_FUNCTION uint32_t add_share(uint32_t sum, uint32_t a, uint32_t b, float share) {
#if TL_PTX
    float pair, total = tl_float_of(sum);
    asm("add.rn.f32 %0, %1, %2;" : "=f"(pair) : "f"(tl_float_of(a)), "f"(tl_float_of(b)));
    asm("fma.rm.f32 %0, %1, %2, %0;" : "+f"(total) : "f"(pair), "f"(share));
    return tl_bits_of(total);
#else
    return sum + ((a + b) * (uint32_t)(share * 65536.0f) >> 16);
#endif
}

TL_FUNCTION uint32_t first_fixed_sum(tl_window_parameters window) {
    return (uint32_t)(window.radius_x + 1) / 2;
}

/* `word` is the input's sample, which only sharpening reads. */
TL_FUNCTION uint32_t fixed_result(const tl_separable_parameters *parameters, uint32_t blurred,
                                  uint32_t word) {
    if (!SHARPENS)
        return min((blurred + (1u << (TL_LEVEL_BITS - 1))) >> TL_LEVEL_BITS, 255u);
    const int32_t detail = (int32_t)(word << TL_LEVEL_BITS) - (int32_t)blurred;
    const int32_t lift =
        (detail * parameters->fixed_amount + (1 << (TL_DETAIL_BITS - 1))) >> TL_DETAIL_BITS;
    return (uint32_t)tl_clamp((int32_t)word + lift, 0, 255);
}

TL_FUNCTION uint32_t real_result(const tl_separable_parameters *parameters, int c, float blurred,
                                 float blurred_alpha, uint32_t word) {
    if (WEIGHS_ALPHA && c != ALPHA)
        return tl_store(tl_unpremultiply(blurred, blurred_alpha), SAMPLE);
    if (!SHARPENS)
        return tl_store(blurred + parameters->offset, SAMPLE);
    return tl_store(
        tl_sharpen(tl_load(word, SAMPLE), blurred, parameters->amount, parameters->threshold),
        SAMPLE);
}

#endif
