/* Integer boxes and Sauvola. Narrow sums are 32-bit. Wide ones are 64-bit, two vectors to one of
 * samples, and small enough to be finished exactly in doubles. */
#ifndef TL_CPU_VECTOR_RUNNING_SUMS_H
#define TL_CPU_VECTOR_RUNNING_SUMS_H

#include "cpu/vector/whole_sums.h"

INLINE void slide_columns(void *columns, int64_t i, u32v entering, u32v leaving, uint32_t times,
                          bool wide) {
    if (!wide) {
        uint32_t *sums = (uint32_t *)columns + i;
        store(sums, (u8v)((u32v)load(sums) + (entering - leaving) * times));
        return;
    }
    UNROLL
    for (int half = 0; half < 2; half++) {
        uint64_t *sums = (uint64_t *)columns + i + half * WORDS / 2;
        u64v change = widen_half(entering, half) - widen_half(leaving, half);
        if (times != 1)
            change *= times;
        store(sums, (u8v)((u64v)load(sums) + change));
    }
}

INLINE u32v add_sums(u32v a, u32v b, bool wide) {
    return wide ? (u32v)((u64v)a + (u64v)b) : a + b;
}

/* Within a vector, sums of 1, 2, 4 ... pixels. The carry then takes each channel's last total,
 * by a chain that does not wait for those. `pixel` is in elements. */
INLINE void accumulate_words(const uint32_t *terms, uint32_t *totals, int64_t count, bool wide,
                             int channels) {
    const uint32_t pixel = (uint32_t)(wide ? 2 * channels : channels);
    const u32v element = word_numbers(), last = WORDS - pixel + element % pixel;
    u32v carry = {0};
    for (int64_t i = 0; i < count; i += WORDS) {
        u32v v = (u32v)load(terms + i);
        UNROLL
        for (int round = 0; round < 4; round++)
            if (pixel << round < WORDS)
                v = add_sums(
                    v, permute(v, element - (pixel << round)) & (u32v)(element >= pixel << round),
                    wide);
        store(totals + i, (u8v)add_sums(v, carry, wide));
        carry = add_sums(WORDS % pixel ? permute(carry, last) : carry, permute(v, last), wide);
    }
}

/* Where a vector has few pixels, loading each earlier one is quicker than moving it across lanes.
 * A total is the one a period before, which has the same element, and the pixels since. */
INLINE void accumulate_by_loads(const uint32_t *terms, uint32_t *totals, int64_t count,
                                int channels) {
    const int vectors = channels == 3 ? 3 : 1, period = vectors * WORDS;
    u32v sums[3] = {0};
    for (int64_t i = 0; i < count; i += period) {
        UNROLL
        for (int v = 0; v < vectors; v++) {
            u32v since = {0};
            UNROLL
            for (int back = 0; back < period; back += channels)
                since += (u32v)load(terms + i + v * WORDS - back);
            PIN(since);
            store(totals + i + v * WORDS, (u8v)(sums[v] += since));
        }
    }
}

static void accumulate_narrow(const void *terms, int channels, void *totals, int64_t count) {
    if (WORDS <= (int)TL_ZEROS_BEFORE_TERMS)
        FOR_CHANNELS(channels, accumulate_by_loads, terms, totals, count);
    else
        FOR_CHANNELS(channels, accumulate_words, terms, totals, count, false);
}

static void accumulate_wide(const void *terms, int channels, void *totals, int64_t count) {
    if (2 * channels > WORDS)
        tl_filter_kernels_c.box[TL_SUMS_WIDE].accumulate(terms, channels, totals, count);
    else
        FOR_CHANNELS(channels, accumulate_words, terms, totals, 2 * count, true);
}

typedef struct window_sums {
    const uint8_t *starts, *ends;
} window_sums;

INLINE u32v narrow_sums(window_sums sums, int64_t i) {
    return (u32v)load(sums.ends + 4 * i) - (u32v)load(sums.starts + 4 * i);
}

/* An integer under 2^52 is the fraction of a double that is 2^52 more. */
INLINE f64v to_doubles(u64v integers) {
    return (f64v)(integers | UINT64_C(0x4330000000000000)) - 0x1p52;
}

INLINE u64v wide_sums(window_sums sums, int64_t i) {
    return (u64v)load(sums.ends + 8 * i) - (u64v)load(sums.starts + 8 * i);
}

/* ---- Boxes -------------------------------------------------------------------------------- */

INLINE u32v weighed(u32v words, const alpha_places *places) {
    return choose(places->is_alpha, words, words * alpha_in(words, places));
}

/* A product of bytes fits a half, and alpha's own factor is 1. */
INLINE u32v weighed_bytes(const uint8_t *from, u8v spread, u32v alpha_ones) {
    const u32v words = load_u8_as_u32(from);
    return (u32v)((u16v)words * (u16v)((u32v)shuffle((u8v)words, spread) | alpha_ones));
}

static void slide_weighed_bytes(const uint8_t *entering, const uint8_t *leaving, int channels,
                                int64_t count, uint32_t *columns) {
    const alpha_places places = alpha_places_of(channels);
    const u8v spread = places.spread | (u8v)places.is_alpha; /* whose top bit means no byte */
    const u32v alpha_ones = (u32v)places.is_alpha & 1;
    for (int64_t i = 0; i < count; i += WORDS)
        slide_columns(columns, i, weighed_bytes(entering + i, spread, alpha_ones),
                      weighed_bytes(leaving + i, spread, alpha_ones), 1, false);
}

INLINE void slide_box(const tl_stage *stage, const uint8_t *entering, const uint8_t *leaving,
                      uint32_t times, void *columns, bool wide, tl_sample sample) {
    const int64_t count = stage->in.width * stage->in.pixel.channels;
    const bool weighted = stage->window.alpha == TL_ALPHA_WEIGHTED;
    if (weighted && sample == TL_U8 && !wide && times == 1) {
        slide_weighed_bytes(entering, leaving, stage->in.pixel.channels, count, columns);
        return;
    }
    const alpha_places places = alpha_places_of(stage->in.pixel.channels);
    for (int64_t i = 0; i < count; i += WORDS) {
        u32v in = load_words(entering, i, sample), out = load_words(leaving, i, sample);
        if (weighted)
            in = weighed(in, &places), out = weighed(out, &places);
        slide_columns(columns, i, in, out, times, wide);
    }
}

/* floor((sums + weights / 2) / weights), or 0, where the weights are alpha's sum, and for alpha the
 * window's pixels. A float's guess is at most one out, and right if floats hold the sums. */
INLINE u32v weighted_mean(u32v sums, uint32_t pixels, const alpha_places *places, bool fit_floats) {
    u32v weights = choose(places->is_alpha, repeat_word(pixels), alpha_in(sums, places));
    sums += weights >> 1;
    weights -= (u32v)(weights == 0);
    const u32v guess = (u32v) __builtin_convertvector(to_floats(sums) / to_floats(weights), i32v);
    if (fit_floats)
        return guess;
    const i32v rest = (i32v)(sums - guess * weights);
    return guess + (u32v)(rest < 0) - (u32v)(rest >= (i32v)weights);
}

INLINE void finish_narrow_box(const tl_stage *stage, window_sums sums, uint8_t *out,
                              tl_sample sample) {
    const int64_t count = stage->in.width * stage->in.pixel.channels;
    const int64_t n = tl_window_pixels(&stage->window);
    if (stage->window.alpha == TL_ALPHA_WEIGHTED) {
        const alpha_places places = alpha_places_of(stage->in.pixel.channels);
        if (sample == TL_U8 && n * UINT8_MAX * (UINT8_MAX + 1) <= 1 << FLT_MANT_DIG)
            STORE_ROW(out, i, count, sample,
                      weighted_mean(narrow_sums(sums, i), (uint32_t)n, &places, true));
        else
            STORE_ROW(out, i, count, sample,
                      weighted_mean(narrow_sums(sums, i), (uint32_t)n, &places, false));
        return;
    }
    const tl_quotient q = tl_quotient_for(n / 2, n, 0, 32, sample);
    STORE_ROW(out, i, count, sample,
              multiply_high_words(narrow_sums(sums, i) + q.lift, q.multiplier) >> q.shift);
}

INLINE void finish_wide_box(const tl_stage *stage, window_sums sums, uint8_t *out,
                            tl_sample sample) {
    const int channels = stage->in.pixel.channels;
    const int64_t count = stage->in.width * channels;
    const uint64_t n = (uint64_t)tl_window_pixels(&stage->window);
    const bool weighted = stage->window.alpha == TL_ALPHA_WEIGHTED;
    const u32v element = word_numbers(), alpha = (element | (uint32_t)(2 * channels - 2));
    const double inverse = 1.0 / (double)n;
    for (int64_t i = 0; i < count; i += WORDS) {
        f64v means[2];
        UNROLL
        for (int half = 0; half < 2; half++) {
            const u64v v = wide_sums(sums, i + half * WORDS / 2);
            /* Half more keeps a product that is a little out on the right side of an integer. */
            means[half] = (to_doubles(v + n / 2) + 0.5) * inverse;
            if (weighted) {
                /* With two sums to a vector, a pixel's alpha may be in the second. */
                const bool is_apart = 2 * channels > WORDS && half == 0;
                const u32v from = (u32v)(is_apart ? wide_sums(sums, i + WORDS / 2) : v);
                const u64v weights = (u64v)permute(from, alpha);
                const f64v colour =
                    to_doubles(v + (weights >> 1)) / to_doubles(weights - (u64v)(weights == 0));
                const i32v is_alpha = is_apart ? (i32v){0} : (element == alpha % WORDS);
                means[half] = (f64v)choose(is_alpha, (u32v)means[half], (u32v)colour);
            }
        }
        store_words(out, i, count, (u32v)doubles_to_integers(means[0], means[1]), sample);
    }
}

/* ---- Sauvola ------------------------------------------------------------------------------ */

/* A pixel with alpha is loaded as one word, and floats are alone in theirs. */
INLINE u32v load_levels(const uint8_t *row, int64_t x, tl_pixel pixel, float to_level,
                        tl_sample word) {
    const u32v words = load_words(row, x, word);
    if (pixel.sample == TL_F32)
        return round_within((f32v)words * to_level, repeat_float(UINT16_MAX));
    return words & tl_greatest_word(pixel.sample);
}

INLINE void slide_sauvola(const tl_stage *stage, const uint8_t *entering, const uint8_t *leaving,
                          uint32_t times, void *const *columns, bool wide, tl_sample word) {
    const tl_frame frame = stage->in;
    const float to_level = stage->sauvola.to_level;
    void *const levels = columns[0], *const squares = columns[1];
    for (int64_t x = 0; x < frame.width; x += WORDS) {
        const u32v in = load_levels(entering, x, frame.pixel, to_level, word);
        const u32v out = load_levels(leaving, x, frame.pixel, to_level, word);
        slide_columns(levels, x, in, out, times, wide);
        slide_columns(squares, x, in * in, out * out, times, wide);
    }
}

/* tl_sauvola_is_white. */
INLINE i32v is_white(f32v level, f32v differences, f32v squares, const tl_sauvola *sauvola) {
    const f32v lift = differences * sauvola->inverse_count, mean = level + lift;
    const f32v spread = multiply_add(-lift, lift, squares * sauvola->inverse_count);
    const f32v variance = (f32v)((i32v)spread & (spread > 0.0f));
    const f32v left = multiply_add(-mean, repeat_float(sauvola->keep), level);
    const f32v right = mean * sauvola->gain;
    return left * magnitude(left) > right * magnitude(right) * variance;
}

INLINE void finish_sauvola(const tl_stage *stage, const void *const *starts,
                           const void *const *ends, const uint8_t *middle, uint8_t *out, bool wide,
                           tl_sample word) {
    const tl_frame frame = stage->in;
    const tl_sauvola sauvola = stage->sauvola;
    const window_sums levels = {starts[0], ends[0]}, squares = {starts[1], ends[1]};
    const uint32_t n = (uint32_t)tl_window_pixels(&stage->window);
    for (int64_t x = 0; x < frame.width; x += WORDS) {
        const u32v level = load_levels(middle, x, frame.pixel, sauvola.to_level, word);
        i32v white;
        if (wide) {
            f64v first[2], second[2];
            UNROLL
            for (int half = 0; half < 2; half++) {
                const int64_t at = x + half * WORDS / 2;
                const f64v v = to_doubles(widen_half(level, half));
                const f64v sum = to_doubles(wide_sums(levels, at));
                first[half] = sum - v * (double)n;
                second[half] = to_doubles(wide_sums(squares, at)) - v * (sum + first[half]);
            }
            white = is_white(to_floats(level), doubles_to_floats(first[0], first[1]),
                             doubles_to_floats(second[0], second[1]), &sauvola);
        } else {
            const u32v sum = narrow_sums(levels, x), first = sum - level * n;
            const u32v second = narrow_sums(squares, x) - level * (sum + first);
            white = is_white(to_floats(level), to_floats(first), to_floats(second), &sauvola);
        }
        store_words(out, x, frame.width,
                    choose(white, repeat_word(sauvola.above), repeat_word(sauvola.below)), word);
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
