/* The fixed-point blur, in 16-bit elements. */
#ifndef TL_CPU_VECTOR_FIXED_BLUR_H
#define TL_CPU_VECTOR_FIXED_BLUR_H

#include "cpu/filter_kernels.h"
#include "cpu/vector/common.h"

enum { FIXED_SUMS = 8 };

static void load_fixed(const uint8_t *in, uint16_t *fixed, int64_t count) {
    for (int64_t i = 0; i < count; i += HALVES)
        store(fixed + i, (u8v)(load_u8_as_u16(in + i) << TL_BLUR_BITS));
}

INLINE void sum_fixed_vectors(const tl_taps *taps, int64_t first, uint16_t *sums, int vectors) {
    const uint16_t *weights = taps->weights;
    const int64_t radius = taps->count / 2;
    u16v sum[FIXED_SUMS];
    UNROLL
    for (int k = 0; k < vectors; k++)
        sum[k] = repeat_half((uint32_t)(radius + 1) / 2);
    for (int64_t d = 0; d <= radius; d++) {
        const uint16_t *before = (const uint16_t *)taps->rows[radius - d] + first;
        const uint16_t *after = (const uint16_t *)taps->rows[radius + d] + first;
        const u16v weight = (u16v){0} + weights[d];
        UNROLL
        for (int k = 0; k < vectors; k++)
            sum[k] += multiply_high(
                (u16v)load(before + k * HALVES) + (u16v)load(after + k * HALVES), weight);
    }
    UNROLL
    for (int k = 0; k < vectors; k++)
        store(sums + k * HALVES, (u8v)sum[k]);
}

static void sum_fixed(const tl_taps *given, int64_t first, tl_cpu_ahead ahead, uint16_t *sums,
                      int64_t count) {
    const tl_taps taps = *given;
    const int64_t lines = tl_lines_per_round(ahead, count, FIXED_SUMS * HALVES);
    int64_t i = 0;
    for (; count - i > (FIXED_SUMS - 1) * HALVES; i += FIXED_SUMS * HALVES) {
        tl_fetch_lines(&ahead, lines);
        sum_fixed_vectors(&taps, first + i, sums + i, FIXED_SUMS);
    }
    for (; i < count; i += HALVES)
        sum_fixed_vectors(&taps, first + i, sums + i, 1);
}

static void store_fixed(const uint16_t *sums, uint8_t *out, int64_t count) {
    const uint16_t half = 1 << (TL_BLUR_BITS - 1);
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        const u16v first = ((u16v)load(sums + i) + half) >> TL_BLUR_BITS;
        const u16v second = ((u16v)load(sums + i + HALVES) + half) >> TL_BLUR_BITS;
        store_up_to(out + i, unzip_packed(pack_bytes((i16v)first, (i16v)second)), VECTOR_BYTES,
                    count - i);
    }
}

/* The product's low 16 bits cannot reach the result, so its high half is rounded instead. */
INLINE i16v sharpened(const uint16_t *sums, const uint8_t *in, i16v amount) {
    const int bits = TL_BLUR_BITS + TL_AMOUNT_BITS - 16;
    const u16v v = load_u8_as_u16(in);
    const i16v detail = (i16v)((v << TL_BLUR_BITS) - (u16v)load(sums));
    return (i16v)v + ((multiply_high_signed(detail, amount) + (int16_t)(1 << (bits - 1))) >> bits);
}

static void sharpen_fixed(const uint16_t *sums, int32_t amount, const uint8_t *in, uint8_t *out,
                          int64_t count) {
    const i16v amounts = (i16v)repeat_half((uint32_t)amount);
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        const u8v packed = pack_bytes(sharpened(sums + i, in + i, amounts),
                                      sharpened(sums + i + HALVES, in + i + HALVES, amounts));
        store_up_to(out + i, unzip_packed(packed), VECTOR_BYTES, count - i);
    }
}

#endif
