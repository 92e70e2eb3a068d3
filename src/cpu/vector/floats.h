/* Float sums: elements are neighbouring outputs, so each takes its taps in the stated order. */
#ifndef TL_CPU_VECTOR_FLOATS_H
#define TL_CPU_VECTOR_FLOATS_H

#include "cpu/filter_kernels.h"
#include "cpu/vector/common.h"

enum { FLOAT_SUMS = 8 }; /* in flight, to hide a multiply-add's latency */

INLINE void store_numbers(uint8_t *row, int64_t i, int64_t count, f32v v, tl_sample sample) {
    const f32v high = repeat_float((float)tl_greatest_word(sample));
    store_words(row, i, count, sample == TL_F32 ? (u32v)v : round_within(v, high), sample);
}

INLINE void load_floats_of(const uint8_t *in, int channels, bool weighted, float *floats,
                           int64_t count, tl_sample sample) {
    if (!weighted) {
        for (int64_t i = 0; i < count; i += WORDS)
            store(floats + i, (u8v)load_numbers(in, i, sample));
        return;
    }
    const alpha_places places = alpha_places_of(channels);
    for (int64_t i = 0; i < count; i += WORDS) {
        const f32v v = load_numbers(in, i, sample), product = v * (f32v)alpha_in((u32v)v, &places);
        store(floats + i, (u8v)choose(places.is_alpha, (u32v)v, (u32v)product));
    }
}

static void load_floats(const uint8_t *in, tl_pixel pixel, bool weighted, float *floats,
                        int64_t count) {
    FOR_SAMPLE(pixel.sample, load_floats_of, in, pixel.channels, weighted, floats, count);
}

/* One block of taps, for `vectors` vectors of outputs. */
INLINE void sum_float_block(const tl_taps *taps, int start, int64_t first, f32v *block,
                            int vectors) {
    const float *weights = taps->weights;
    UNROLL
    for (int k = 0; k < vectors; k++)
        block[k] = (f32v){0};
    for (int64_t j = start, end = tl_min(start + TL_SUM_BLOCK, taps->count); j < end; j++) {
        const float *row = (const float *)taps->rows[j] + first;
        const f32v weight = repeat_float(weights[j]);
        UNROLL
        for (int k = 0; k < vectors; k++)
            block[k] = multiply_add(weight, (f32v)load(row + k * WORDS), block[k]);
    }
}

INLINE void sum_float_vectors(const tl_taps *taps, int64_t first, float *sums, int vectors) {
    f32v block[FLOAT_SUMS], excess[FLOAT_SUMS];
    sum_float_block(taps, 0, first, block, vectors);
    UNROLL
    for (int k = 0; k < vectors; k++)
        store(sums + k * WORDS, (u8v)block[k]);
    if (taps->count <= TL_SUM_BLOCK)
        return;
    UNROLL
    for (int k = 0; k < vectors; k++)
        excess[k] = (f32v){0};
    for (int start = TL_SUM_BLOCK; start < taps->count; start += TL_SUM_BLOCK) {
        sum_float_block(taps, start, first, block, vectors);
        UNROLL
        for (int k = 0; k < vectors; k++) {
            f32v total = (f32v)load(sums + k * WORDS);
            add_compensated(&total, &excess[k], block[k]);
            store(sums + k * WORDS, (u8v)total);
        }
    }
}

static void sum_floats(const tl_taps *given, int64_t first, float *sums, int64_t count) {
    const tl_taps taps = *given;
    int64_t i = 0;
    for (; count - i > (FLOAT_SUMS - 1) * WORDS; i += FLOAT_SUMS * WORDS)
        sum_float_vectors(&taps, first + i, sums + i, FLOAT_SUMS);
    for (; i < count; i += 2 * WORDS)
        sum_float_vectors(&taps, first + i, sums + i, 2);
}

INLINE void store_floats_of(const float *sums, float offset, int channels, bool weighted,
                            uint8_t *out, int64_t count, tl_sample sample) {
    if (!weighted) {
        for (int64_t i = 0; i < count; i += WORDS)
            store_numbers(out, i, count, (f32v)load(sums + i) + offset, sample);
        return;
    }
    const alpha_places places = alpha_places_of(channels);
    for (int64_t i = 0; i < count; i += WORDS) {
        const f32v v = (f32v)load(sums + i), alpha = (f32v)alpha_in((u32v)v, &places);
        const u32v colour = (u32v)((i32v)(v / alpha) & (alpha > 0.0f));
        store_numbers(out, i, count, (f32v)choose(places.is_alpha, (u32v)(v + offset), colour),
                      sample);
    }
}

static void store_floats(const float *sums, float offset, tl_pixel pixel, bool weighted,
                         uint8_t *out, int64_t count) {
    FOR_SAMPLE(pixel.sample, store_floats_of, sums, offset, pixel.channels, weighted, out, count);
}

INLINE void sharpen_floats_of(const float *sums, const tl_separable *blur, const uint8_t *in,
                              uint8_t *out, int64_t count, tl_sample sample) {
    const f32v amount = repeat_float(blur->amount), threshold = repeat_float(blur->threshold);
    for (int64_t i = 0; i < count; i += WORDS) {
        const f32v v = load_numbers(in, i, sample), detail = v - (f32v)load(sums + i);
        const u32v sharp = (u32v)multiply_add(amount, detail, v);
        store_numbers(out, i, count, (f32v)choose(magnitude(detail) >= threshold, sharp, (u32v)v),
                      sample);
    }
}

static void sharpen_floats(const float *sums, const tl_stage *stage, const uint8_t *in,
                           uint8_t *out, int64_t count) {
    FOR_SAMPLE(stage->in.pixel.sample, sharpen_floats_of, sums, &stage->separable, in, out, count);
}

#endif
