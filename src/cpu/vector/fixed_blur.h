/* The fixed-point blur, in 16-bit lanes. */
#ifndef TL_CPU_VECTOR_FIXED_BLUR_H
#define TL_CPU_VECTOR_FIXED_BLUR_H

#include "cpu/vector/common.h"

enum { SHORT_LANES = 2 * LANES, FIXED_SUMS = 4 };

static void load_fixed(const uint8_t *in, uint16_t *fixed, int64_t count) {
    for (int64_t i = 0; i < count; i += SHORT_LANES)
        store(fixed + i, (vu8)(load_u8_as_u16(in + i) << TL_BLUR_BITS));
}

TL_INLINE void sum_fixed_vectors(const tl_taps *taps, int64_t first, uint16_t *sums, int vectors) {
    const uint16_t *weights = taps->weights;
    const int64_t radius = taps->count / 2;
    vu16 sum[FIXED_SUMS];
    UNROLL
    for (int k = 0; k < vectors; k++)
        sum[k] = splat_short((uint32_t)(radius + 1) / 2);
    for (int64_t d = 0; d <= radius; d++) {
        const uint16_t *before = (const uint16_t *)taps->rows[radius - d] + first;
        const uint16_t *after = (const uint16_t *)taps->rows[radius + d] + first;
        const vu16 weight = (vu16){0} + weights[d];
        UNROLL
        for (int k = 0; k < vectors; k++)
            sum[k] += multiply_high_u16(
                (vu16)load(before + k * SHORT_LANES) + (vu16)load(after + k * SHORT_LANES), weight);
    }
    UNROLL
    for (int k = 0; k < vectors; k++)
        store(sums + k * SHORT_LANES, (vu8)sum[k]);
}

static void sum_fixed(const tl_taps *given, int64_t first, uint16_t *sums, int64_t count) {
    const tl_taps taps = *given;
    int64_t i = 0;
    for (; count - i > (FIXED_SUMS - 1) * SHORT_LANES; i += FIXED_SUMS * SHORT_LANES)
        sum_fixed_vectors(&taps, first + i, sums + i, FIXED_SUMS);
    for (; i < count; i += SHORT_LANES)
        sum_fixed_vectors(&taps, first + i, sums + i, 1);
}

static void store_fixed(const uint16_t *sums, uint8_t *out, int64_t count) {
    const uint16_t half = 1 << (TL_BLUR_BITS - 1);
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        const vu16 first = ((vu16)load(sums + i) + half) >> TL_BLUR_BITS;
        const vu16 second = ((vu16)load(sums + i + SHORT_LANES) + half) >> TL_BLUR_BITS;
        store_up_to(out + i, unzip_packed(pack_u8((vi16)first, (vi16)second)), VECTOR_BYTES,
                    count - i);
    }
}

/* The product's low 16 bits cannot reach the result, so its high half is rounded instead. */
TL_INLINE vi16 sharpened(const uint16_t *sums, const uint8_t *in, vi16 amount) {
    const int bits = TL_BLUR_BITS + TL_AMOUNT_BITS - 16;
    const vu16 v = load_u8_as_u16(in);
    const vi16 detail = (vi16)((v << TL_BLUR_BITS) - (vu16)load(sums));
    return (vi16)v + ((multiply_high_i16(detail, amount) + (int16_t)(1 << (bits - 1))) >> bits);
}

static void sharpen_fixed(const uint16_t *sums, int32_t amount, const uint8_t *in, uint8_t *out,
                          int64_t count) {
    const vi16 amounts = (vi16)splat_short((uint32_t)amount);
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        const vu8 packed =
            pack_u8(sharpened(sums + i, in + i, amounts),
                    sharpened(sums + i + SHORT_LANES, in + i + SHORT_LANES, amounts));
        store_up_to(out + i, unzip_packed(packed), VECTOR_BYTES, count - i);
    }
}

#endif
