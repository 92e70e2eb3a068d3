/* YUV to RGB, written once for C, OpenCL C and CUDA. It follows image/arithmetic.h.
 *
 * Chroma is interpolated without rounding, so `u` and `v` are 16 times a sample. 8-bit samples give
 * bytes by whole numbers, and deeper ones 16 bits by floats. */
#ifndef TL_IMAGE_YUV_FORMULA_H
#define TL_IMAGE_YUV_FORMULA_H

#include "image/arithmetic.h"

enum { TL_YUV_FRACTION_BITS = 15, TL_YUV_DEEP_BITS = 10 };

/* The bits of floats; or whole numbers, where six times a factor of chroma fits 16 bits and what is
 * added is a multiple of 4. */
typedef struct tl_yuv_factors {
    int32_t luma, red_v, green_u, green_v, blue_u;
    int32_t red, green, blue; /* what is added */
} tl_yuv_factors;

TL_FUNCTION float tl_yuv_term(int32_t factor, int32_t sample, float sum) {
    return tl_fma(tl_float_of((uint32_t)factor), (float)sample, sum);
}

/* A byte is not yet clamped. `sample` and `channel` are constants. */
TL_FUNCTION int32_t tl_yuv_level(const tl_yuv_factors *factors, int sample, int channel, int32_t y,
                                 int32_t u, int32_t v) {
    const int32_t added = channel == 0   ? factors->red
                          : channel == 1 ? factors->green
                                         : factors->blue;
    const int32_t of_u = channel == 1 ? factors->green_u : factors->blue_u,
                  of_v = channel == 1 ? factors->green_v : factors->red_v;
    if (sample == TL_U8)
        return (added + factors->luma * y + (channel > 0 ? of_u * u : 0) +
                (channel < 2 ? of_v * v : 0)) >>
               TL_YUV_FRACTION_BITS;
    float sum = tl_yuv_term(factors->luma, y, tl_float_of((uint32_t)added));
    sum = channel > 0 ? tl_yuv_term(of_u, u, sum) : sum;
    sum = channel < 2 ? tl_yuv_term(of_v, v, sum) : sum;
    return (int32_t)tl_store(sum, TL_U16);
}

/* The other sample of chroma that pixel i is between, on an axis where chroma is halved. */
TL_FUNCTION int32_t tl_yuv_neighbour(int32_t i, int32_t last) {
    const int32_t other = (i >> 1) + (i & 1) * 2 - 1;
    return other < 0 ? 0 : other > last ? last : other;
}

/* Its weight, of 4. */
TL_FUNCTION int32_t tl_yuv_neighbours_weight(int32_t i, bool is_centred) {
    return is_centred ? 1 : (i & 1) * 2;
}

#endif
