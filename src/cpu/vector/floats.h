/* Samples to the floats that filters sum, and back. */
#ifndef TL_CPU_VECTOR_FLOATS_H
#define TL_CPU_VECTOR_FLOATS_H

#include "cpu/filter_kernels.h"
#include "cpu/vector/common.h"

INLINE void store_numbers(uint8_t *row, int64_t i, int64_t count, f32v v, tl_sample sample) {
    store_words(row, i, count, words_of(v, sample), sample);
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

INLINE u32v finished_words(const float *sums, float offset, const alpha_places *weighted,
                           tl_sample sample) {
    const f32v v = (f32v)load(sums);
    if (!weighted)
        return words_of(v + offset, sample);
    const f32v alpha = (f32v)alpha_in((u32v)v, weighted);
    const u32v colour = (u32v)((i32v)(v / alpha) & (alpha > 0.0f));
    return words_of((f32v)choose(weighted->is_alpha, (u32v)(v + offset), colour), sample);
}

INLINE void store_floats_of(const float *sums, float offset, int channels, bool weighted,
                            uint8_t *out, int64_t count, tl_sample sample) {
    const alpha_places places = alpha_places_of(channels);
    if (weighted)
        STORE_ROW(out, i, count, sample, finished_words(sums + i, offset, &places, sample));
    else
        STORE_ROW(out, i, count, sample, finished_words(sums + i, offset, NULL, sample));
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
