/* Integer boxes and Sauvola. Narrow sums are 32-bit. Wide ones are 64-bit, two vectors to one of
 * samples, and small enough to be finished exactly in doubles. */
#ifndef TL_CPU_VECTOR_RUNNING_SUMS_H
#define TL_CPU_VECTOR_RUNNING_SUMS_H

#include "cpu/vector/whole_sums.h"

TL_INLINE void slide_columns(void *columns, int64_t i, vu32 entering, vu32 leaving, uint32_t times,
                             bool wide) {
    if (!wide) {
        uint32_t *sums = (uint32_t *)columns + i;
        store(sums, (vu8)((vu32)load(sums) + (entering - leaving) * times));
        return;
    }
    UNROLL
    for (int half = 0; half < 2; half++) {
        uint64_t *sums = (uint64_t *)columns + i + half * LANES / 2;
        vu64 change = widen_half(entering, half) - widen_half(leaving, half);
        if (times != 1)
            change *= times;
        store(sums, (vu8)((vu64)load(sums) + change));
    }
}

TL_INLINE vu32 add_sums(vu32 a, vu32 b, bool wide) {
    return wide ? (vu32)((vu64)a + (vu64)b) : a + b;
}

/* Within a vector, sums of 1, 2, 4 ... pixels. The carry then takes each channel's last total,
 * by a chain that does not wait for those. `pixel` is in lanes. */
TL_INLINE void accumulate_lanes(const uint32_t *terms, uint32_t *totals, int64_t count, bool wide,
                                int channels) {
    const uint32_t pixel = (uint32_t)(wide ? 2 * channels : channels);
    const vu32 lane = lane_numbers(), last = LANES - pixel + lane % pixel;
    vu32 carry = {0};
    for (int64_t i = 0; i < count; i += LANES) {
        vu32 v = (vu32)load(terms + i);
        UNROLL
        for (int round = 0; round < 4; round++)
            if (pixel << round < LANES)
                v = add_sums(
                    v, permute(v, lane - (pixel << round)) & (vu32)(lane >= pixel << round), wide);
        store(totals + i, (vu8)add_sums(v, carry, wide));
        carry = add_sums(LANES % pixel ? permute(carry, last) : carry, permute(v, last), wide);
    }
}

static void accumulate_narrow(const void *terms, int channels, void *totals, int64_t count) {
    FOR_CHANNELS(channels, accumulate_lanes, terms, totals, count, false);
}

static void accumulate_wide(const void *terms, int channels, void *totals, int64_t count) {
    if (2 * channels > LANES)
        tl_filter_kernels_c.box[TL_SUMS_WIDE].accumulate(terms, channels, totals, count);
    else
        FOR_CHANNELS(channels, accumulate_lanes, terms, totals, 2 * count, true);
}

typedef struct window_sums {
    const uint8_t *starts, *ends;
} window_sums;

TL_INLINE vu32 narrow_sums(window_sums sums, int64_t i) {
    return (vu32)load(sums.ends + 4 * i) - (vu32)load(sums.starts + 4 * i);
}

/* An integer under 2^52 is the fraction of a double that is 2^52 more. */
TL_INLINE vf64 to_doubles(vu64 integers) {
    return (vf64)(integers | UINT64_C(0x4330000000000000)) - 0x1p52;
}

TL_INLINE vu64 wide_sums(window_sums sums, int64_t i) {
    return (vu64)load(sums.ends + 8 * i) - (vu64)load(sums.starts + 8 * i);
}

/* ---- Boxes -------------------------------------------------------------------------------- */

TL_INLINE vu32 weighed(vu32 words, const alpha_lanes *lanes) {
    return choose(lanes->is_alpha, words, words * alpha_in(words, lanes));
}

TL_INLINE void slide_box(const tl_stage *stage, const uint8_t *entering, const uint8_t *leaving,
                         uint32_t times, void *columns, bool wide, tl_sample sample) {
    const int64_t count = stage->in.width * stage->in.pixel.channels;
    const bool weighted = stage->window.alpha == TL_ALPHA_WEIGHTED;
    const alpha_lanes lanes = alpha_lanes_of(stage->in.pixel.channels);
    for (int64_t i = 0; i < count; i += LANES) {
        vu32 in = load_words(entering, i, sample), out = load_words(leaving, i, sample);
        if (weighted)
            in = weighed(in, &lanes), out = weighed(out, &lanes);
        slide_columns(columns, i, in, out, times, wide);
    }
}

/* floor((sums + weights / 2) / weights), or 0: a float's guess is at most one out. */
TL_INLINE vu32 weighted_mean(vu32 sums, vu32 weights) {
    sums += weights >> 1;
    weights -= (vu32)(weights == 0);
    const vu32 guess = (vu32) __builtin_convertvector(to_floats(sums) / to_floats(weights), vi32);
    const vi32 rest = (vi32)(sums - guess * weights);
    return guess + (vu32)(rest < 0) - (vu32)(rest >= (vi32)weights);
}

TL_INLINE void finish_narrow_box(const tl_stage *stage, window_sums sums, uint8_t *out,
                                 tl_sample sample) {
    const int64_t count = stage->in.width * stage->in.pixel.channels;
    const int64_t n = tl_window_pixels(&stage->window);
    if (stage->window.alpha == TL_ALPHA_WEIGHTED) {
        const alpha_lanes lanes = alpha_lanes_of(stage->in.pixel.channels);
        for (int64_t i = 0; i < count; i += LANES) {
            const vu32 v = narrow_sums(sums, i);
            const vu32 weights = choose(lanes.is_alpha, splat((uint32_t)n), alpha_in(v, &lanes));
            store_words(out, i, count, weighted_mean(v, weights), sample);
        }
        return;
    }
    const tl_quotient q = tl_quotient_for(n / 2, n, 0, 32, sample);
    for (int64_t i = 0; i < count; i += LANES) {
        const vu32 product = multiply_high_u32(narrow_sums(sums, i) + q.lift, q.multiplier);
        store_words(out, i, count, product >> q.shift, sample);
    }
}

TL_INLINE void finish_wide_box(const tl_stage *stage, window_sums sums, uint8_t *out,
                               tl_sample sample) {
    const int channels = stage->in.pixel.channels;
    const int64_t count = stage->in.width * channels;
    const uint64_t n = (uint64_t)tl_window_pixels(&stage->window);
    const bool weighted = stage->window.alpha == TL_ALPHA_WEIGHTED;
    const vu32 lane = lane_numbers(), alpha = (lane | (uint32_t)(2 * channels - 2));
    const double inverse = 1.0 / (double)n;
    for (int64_t i = 0; i < count; i += LANES) {
        vf64 means[2];
        UNROLL
        for (int half = 0; half < 2; half++) {
            const vu64 v = wide_sums(sums, i + half * LANES / 2);
            /* Half more keeps a product that is a little out on the right side of an integer. */
            means[half] = (to_doubles(v + n / 2) + 0.5) * inverse;
            if (weighted) {
                /* With two sums to a vector, a pixel's alpha may be in the second. */
                const bool is_apart = 2 * channels > LANES && half == 0;
                const vu32 from = (vu32)(is_apart ? wide_sums(sums, i + LANES / 2) : v);
                const vu64 weights = (vu64)permute(from, alpha);
                const vf64 colour =
                    to_doubles(v + (weights >> 1)) / to_doubles(weights - (vu64)(weights == 0));
                const vi32 is_alpha = is_apart ? (vi32){0} : (lane == alpha % LANES);
                means[half] = (vf64)choose(is_alpha, (vu32)means[half], (vu32)colour);
            }
        }
        store_words(out, i, count, (vu32)doubles_to_integers(means[0], means[1]), sample);
    }
}

/* ---- Sauvola ------------------------------------------------------------------------------ */

/* A pixel with alpha is loaded as one word, and floats are alone in theirs. */
TL_INLINE vu32 load_levels(const uint8_t *row, int64_t x, tl_pixel pixel, float to_level,
                           tl_sample word) {
    const vu32 words = load_words(row, x, word);
    if (pixel.sample == TL_F32)
        return round_within((vf32)words * to_level, splat_float(UINT16_MAX));
    return words & tl_greatest_word(pixel.sample);
}

TL_INLINE void slide_sauvola(const tl_stage *stage, const uint8_t *entering, const uint8_t *leaving,
                             uint32_t times, void *const *columns, bool wide, tl_sample word) {
    const tl_frame frame = stage->in;
    const float to_level = stage->sauvola.to_level;
    void *const levels = columns[0], *const squares = columns[1];
    for (int64_t x = 0; x < frame.width; x += LANES) {
        const vu32 in = load_levels(entering, x, frame.pixel, to_level, word);
        const vu32 out = load_levels(leaving, x, frame.pixel, to_level, word);
        slide_columns(levels, x, in, out, times, wide);
        slide_columns(squares, x, in * in, out * out, times, wide);
    }
}

/* tl_sauvola_is_white. */
TL_INLINE vi32 is_white(vf32 level, vf32 differences, vf32 squares, const tl_sauvola *sauvola) {
    const vf32 lift = differences * sauvola->inverse_count, mean = level + lift;
    const vf32 spread = multiply_add(-lift, lift, squares * sauvola->inverse_count);
    const vf32 variance = (vf32)((vi32)spread & (spread > 0.0f));
    const vf32 left = multiply_add(-mean, splat_float(sauvola->keep), level);
    const vf32 right = mean * sauvola->gain;
    return left * magnitude(left) > right * magnitude(right) * variance;
}

TL_INLINE void finish_sauvola(const tl_stage *stage, const void *const *starts,
                              const void *const *ends, const uint8_t *middle, uint8_t *out,
                              bool wide, tl_sample word) {
    const tl_frame frame = stage->in;
    const tl_sauvola sauvola = stage->sauvola;
    const window_sums levels = {starts[0], ends[0]}, squares = {starts[1], ends[1]};
    const uint32_t n = (uint32_t)tl_window_pixels(&stage->window);
    for (int64_t x = 0; x < frame.width; x += LANES) {
        const vu32 level = load_levels(middle, x, frame.pixel, sauvola.to_level, word);
        vi32 white;
        if (wide) {
            vf64 first[2], second[2];
            UNROLL
            for (int half = 0; half < 2; half++) {
                const int64_t at = x + half * LANES / 2;
                const vf64 v = to_doubles(widen_half(level, half));
                const vf64 sum = to_doubles(wide_sums(levels, at));
                first[half] = sum - v * (double)n;
                second[half] = to_doubles(wide_sums(squares, at)) - v * (sum + first[half]);
            }
            white = is_white(to_floats(level), doubles_to_floats(first[0], first[1]),
                             doubles_to_floats(second[0], second[1]), &sauvola);
        } else {
            const vu32 sum = narrow_sums(levels, x), first = sum - level * n;
            const vu32 second = narrow_sums(squares, x) - level * (sum + first);
            white = is_white(to_floats(level), to_floats(first), to_floats(second), &sauvola);
        }
        store_words(out, x, frame.width, choose(white, splat(sauvola.above), splat(sauvola.below)),
                    word);
    }
}

#define DEFINE_SUM_KERNELS(width, wide)                                                            \
    static void slide_box_##width(const tl_stage *stage, const uint8_t *entering,                  \
                                  const uint8_t *leaving, uint32_t times, void *const *columns) {  \
        if (stage->in.pixel.sample == TL_U8)                                                       \
            slide_box(stage, entering, leaving, times, columns[0], wide, TL_U8);                   \
        else                                                                                       \
            slide_box(stage, entering, leaving, times, columns[0], wide, TL_U16);                  \
    }                                                                                              \
    static void finish_box_##width(const tl_stage *stage, const void *const *starts,               \
                                   const void *const *ends, const uint8_t *middle, uint8_t *out) { \
        (void)middle;                                                                              \
        if (stage->in.pixel.sample == TL_U8)                                                       \
            finish_##width##_box(stage, (window_sums){starts[0], ends[0]}, out, TL_U8);            \
        else                                                                                       \
            finish_##width##_box(stage, (window_sums){starts[0], ends[0]}, out, TL_U16);           \
    }                                                                                              \
    static void slide_sauvola_##width(const tl_stage *stage, const uint8_t *entering,              \
                                      const uint8_t *leaving, uint32_t times,                      \
                                      void *const *columns) {                                      \
        FOR_SAMPLE(tl_pixel_bytes(stage->in.pixel), slide_sauvola, stage, entering, leaving,       \
                   times, columns, wide);                                                          \
    }                                                                                              \
    static void finish_sauvola_##width(const tl_stage *stage, const void *const *starts,           \
                                       const void *const *ends, const uint8_t *middle,             \
                                       uint8_t *out) {                                             \
        FOR_SAMPLE(tl_pixel_bytes(stage->in.pixel), finish_sauvola, stage, starts, ends, middle,   \
                   out, wide);                                                                     \
    }

DEFINE_SUM_KERNELS(narrow, false)
DEFINE_SUM_KERNELS(wide, true)

#endif
