/* Float sums: lanes are neighbouring outputs, so each takes its taps in the stated order. */
#ifndef TL_CPU_VECTOR_FLOATS_H
#define TL_CPU_VECTOR_FLOATS_H

#include "cpu/vector/common.h"

#include <float.h>

enum { FLOAT_SUMS = 8 }; /* in flight, to hide a multiply-add's latency */

TL_INLINE vf32 load_numbers(const uint8_t *row, int64_t i, tl_sample sample) {
    const vu32 words = load_words(row, i, sample);
    return sample == TL_F32 ? (vf32)words : to_floats(words);
}

TL_INLINE void store_numbers(uint8_t *row, int64_t i, int64_t count, vf32 v, tl_sample sample) {
    const vf32 high = splat_float((float)tl_greatest_word(sample));
    store_words(row, i, count, sample == TL_F32 ? (vu32)v : round_within(v, high), sample);
}

typedef struct vector_sum {
    vf32 total, excess;
} vector_sum;

/* tl_sum_add. */
TL_INLINE vector_sum sum_add(vector_sum sum, vf32 term) {
    const vf32 corrected = term - sum.excess, total = sum.total + corrected;
    const vf32 excess = (total - sum.total) - corrected;
    return (vector_sum){total, (vf32)((vi32)excess & (magnitude(excess) <= FLT_MAX))};
}

TL_INLINE void load_floats_of(const uint8_t *in, int channels, bool weighted, float *floats,
                              int64_t count, tl_sample sample) {
    if (!weighted) {
        for (int64_t i = 0; i < count; i += LANES)
            store(floats + i, (vu8)load_numbers(in, i, sample));
        return;
    }
    const alpha_lanes lanes = alpha_lanes_of(channels);
    for (int64_t i = 0; i < count; i += LANES) {
        const vf32 v = load_numbers(in, i, sample), product = v * (vf32)alpha_in((vu32)v, &lanes);
        store(floats + i, (vu8)choose(lanes.is_alpha, (vu32)v, (vu32)product));
    }
}

static void load_floats(const uint8_t *in, tl_pixel pixel, bool weighted, float *floats,
                        int64_t count) {
    FOR_SAMPLE(pixel.sample, load_floats_of, in, pixel.channels, weighted, floats, count);
}

/* One block of taps, for `vectors` vectors of outputs. */
TL_INLINE void sum_float_block(const tl_taps *taps, int start, int64_t first, vf32 *block,
                               int vectors) {
    const float *weights = taps->weights;
    UNROLL
    for (int k = 0; k < vectors; k++)
        block[k] = (vf32){0};
    for (int64_t j = start, end = tl_min(start + TL_SUM_BLOCK, taps->count); j < end; j++) {
        const float *row = (const float *)taps->rows[j] + first;
        const vf32 weight = splat_float(weights[j]);
        UNROLL
        for (int k = 0; k < vectors; k++)
            block[k] = multiply_add(weight, (vf32)load(row + k * LANES), block[k]);
    }
}

TL_INLINE void sum_float_vectors(const tl_taps *taps, int64_t first, float *sums, int vectors) {
    vf32 block[FLOAT_SUMS], excess[FLOAT_SUMS];
    sum_float_block(taps, 0, first, block, vectors);
    UNROLL
    for (int k = 0; k < vectors; k++)
        store(sums + k * LANES, (vu8)block[k]);
    if (taps->count <= TL_SUM_BLOCK)
        return;
    UNROLL
    for (int k = 0; k < vectors; k++)
        excess[k] = (vf32){0};
    for (int start = TL_SUM_BLOCK; start < taps->count; start += TL_SUM_BLOCK) {
        sum_float_block(taps, start, first, block, vectors);
        UNROLL
        for (int k = 0; k < vectors; k++) {
            const vector_sum sum =
                sum_add((vector_sum){(vf32)load(sums + k * LANES), excess[k]}, block[k]);
            store(sums + k * LANES, (vu8)sum.total);
            excess[k] = sum.excess;
        }
    }
}

static void sum_floats(const tl_taps *given, int64_t first, float *sums, int64_t count) {
    const tl_taps taps = *given;
    int64_t i = 0;
    for (; count - i > (FLOAT_SUMS - 1) * LANES; i += FLOAT_SUMS * LANES)
        sum_float_vectors(&taps, first + i, sums + i, FLOAT_SUMS);
    for (; i < count; i += 2 * LANES)
        sum_float_vectors(&taps, first + i, sums + i, 2);
}

TL_INLINE void store_floats_of(const float *sums, float offset, int channels, bool weighted,
                               uint8_t *out, int64_t count, tl_sample sample) {
    if (!weighted) {
        for (int64_t i = 0; i < count; i += LANES)
            store_numbers(out, i, count, (vf32)load(sums + i) + offset, sample);
        return;
    }
    const alpha_lanes lanes = alpha_lanes_of(channels);
    for (int64_t i = 0; i < count; i += LANES) {
        const vf32 v = (vf32)load(sums + i), alpha = (vf32)alpha_in((vu32)v, &lanes);
        const vu32 colour = (vu32)((vi32)(v / alpha) & (alpha > 0.0f));
        store_numbers(out, i, count, (vf32)choose(lanes.is_alpha, (vu32)(v + offset), colour),
                      sample);
    }
}

static void store_floats(const float *sums, float offset, tl_pixel pixel, bool weighted,
                         uint8_t *out, int64_t count) {
    FOR_SAMPLE(pixel.sample, store_floats_of, sums, offset, pixel.channels, weighted, out, count);
}

TL_INLINE void sharpen_floats_of(const float *sums, const tl_separable *blur, const uint8_t *in,
                                 uint8_t *out, int64_t count, tl_sample sample) {
    const vf32 amount = splat_float(blur->amount), threshold = splat_float(blur->threshold);
    for (int64_t i = 0; i < count; i += LANES) {
        const vf32 v = load_numbers(in, i, sample), detail = v - (vf32)load(sums + i);
        const vu32 sharp = (vu32)multiply_add(amount, detail, v);
        store_numbers(out, i, count, (vf32)choose(magnitude(detail) >= threshold, sharp, (vu32)v),
                      sample);
    }
}

static void sharpen_floats(const float *sums, const tl_stage *stage, const uint8_t *in,
                           uint8_t *out, int64_t count) {
    FOR_SAMPLE(stage->in.pixel.sample, sharpen_floats_of, sums, &stage->separable, in, out, count);
}

#endif
