/* The plain row kernels of the filters: plan/stage.h, said in C. */
#include "base/numbers.h"
#include "cpu/filter_kernels.h"

static void copy_alpha(const uint8_t *in, tl_pixel pixel, uint8_t *out, int64_t pixels) {
    for (int64_t i = pixel.channels - 1; i < pixels * pixel.channels; i += pixel.channels)
        tl_set_word(out, pixel.sample, i, tl_word_at(in, pixel.sample, i));
}

/* Where the alpha of sample i's pixel is. */
static int64_t alpha_of(int64_t i, int channels) {
    return i - i % channels + channels - 1;
}

/* ---- Floats ------------------------------------------------------------------------------- */

static float float_at(const uint8_t *row, int64_t i, tl_sample sample) {
    return tl_load(tl_word_at(row, sample, i), sample);
}

static void load_floats(const uint8_t *in, tl_pixel pixel, bool weighted, float *floats,
                        int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        floats[i] = float_at(in, i, pixel.sample);
        if (weighted && i != alpha_of(i, pixel.channels))
            floats[i] *= float_at(in, alpha_of(i, pixel.channels), pixel.sample);
    }
}

static void sum_floats(const tl_taps *taps, int64_t first, float *sums, int64_t count) {
    const float *weights = taps->weights;
    for (int64_t i = 0; i < count; i++) {
        tl_sum sum = {0, 0};
        for (int start = 0; start < taps->count; start += TL_SUM_BLOCK) {
            float block = 0;
            for (int j = start; j < tl_min(start + TL_SUM_BLOCK, taps->count); j++)
                block = tl_fma(weights[j], float_at(taps->rows[j], first + i, TL_F32), block);
            sum = tl_sum_add(sum, block);
        }
        sums[i] = sum.total;
    }
}

static void sum_floats_along(const tl_taps *taps, int channels, float *sums, int64_t count) {
    (void)channels;
    sum_floats(taps, 0, sums, count);
}

static void sum_float_rows(const tl_taps *taps, int stagger, int64_t first, float *sums,
                           int64_t count) {
    for (int64_t k = 0; k < TL_FLOAT_ROWS; k++)
        sum_floats(&(tl_taps){taps->rows + k * stagger, taps->weights, taps->count}, first,
                   sums + k * TL_FLOAT_ROW_SAMPLES, count);
}

static void store_floats(const float *sums, float offset, tl_pixel pixel, bool weighted,
                         uint8_t *out, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        float value = sums[i] + offset;
        if (weighted && i != alpha_of(i, pixel.channels))
            value = tl_unpremultiply(sums[i], sums[alpha_of(i, pixel.channels)]);
        tl_set_word(out, pixel.sample, i, tl_store(value, pixel.sample));
    }
}

static void sharpen_floats(const float *sums, const tl_stage *stage, const uint8_t *in,
                           uint8_t *out, int64_t count) {
    const tl_sample sample = stage->in.pixel.sample;
    for (int64_t i = 0; i < count; i++) {
        const float sharp = tl_sharpen(float_at(in, i, sample), sums[i], stage->separable.amount,
                                       stage->separable.threshold);
        tl_set_word(out, sample, i, tl_store(sharp, sample));
    }
}

/* ---- The fixed-point blur ----------------------------------------------------------------- */

static void load_fixed(const uint8_t *in, uint16_t *fixed, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        fixed[i] = (uint16_t)(in[i] << TL_BLUR_BITS);
}

enum { FIXED_RUN = 256 };

/* The samples at a distance on both sides, and their weight. With both factors as shorts, any
 * processor's vectors can multiply them. */
typedef struct tap_pair {
    const int16_t *before, *after;
    int16_t weight;
} tap_pair;

static tap_pair pair_at(const tl_taps *taps, int64_t first, int distance) {
    const uint8_t *const *middle = taps->rows + taps->count / 2;
    return (tap_pair){(const int16_t *)middle[-distance] + first,
                      (const int16_t *)middle[distance] + first,
                      ((const int16_t *)taps->weights)[distance]};
}

static int32_t product_at(tap_pair pair, int64_t i) {
    return (int16_t)(pair.before[i] + pair.after[i]) * pair.weight;
}

/* Not inlined: GCC would merge its calls into one loop, which it then fails to vectorize. */
__attribute__((noinline)) static void add_two_pairs(const tl_taps *taps, int64_t first,
                                                    int distance, int32_t *restrict totals,
                                                    int64_t count) {
    const tap_pair near_pair = pair_at(taps, first, distance),
                   far_pair = pair_at(taps, first, distance + 1);
    for (int64_t i = 0; i < count; i++)
        totals[i] += product_at(near_pair, i) + product_at(far_pair, i);
}

/* Up to FIXED_RUN sums. */
static void sum_fixed_run(const tl_taps *taps, int64_t first, uint16_t *sums, int64_t count) {
    const int radius = taps->count / 2;
    const tap_pair middle = pair_at(taps, first, 0), last = pair_at(taps, first, radius);
    int32_t totals[FIXED_RUN];
    for (int64_t i = 0; i < count; i++)
        totals[i] = (1 << 15) + product_at(middle, i) + (radius % 2 ? product_at(last, i) : 0);
    for (int distance = 1; distance < radius; distance += 2)
        add_two_pairs(taps, first, distance, totals, count);
    for (int64_t i = 0; i < count; i++)
        sums[i] = (uint16_t)(totals[i] >> 16);
}

static void sum_fixed(const tl_taps *taps, tl_cpu_ahead ahead, uint16_t *sums, int64_t count) {
    (void)ahead;
    for (int64_t first = 0; first < count; first += FIXED_RUN)
        sum_fixed_run(taps, first, sums + first, tl_min(FIXED_RUN, count - first));
}

static uint8_t sharpened(int32_t level, int32_t blurred, int32_t amount) {
    const int bits = TL_BLUR_BITS + TL_AMOUNT_BITS;
    const int32_t detail = (level << TL_BLUR_BITS) - blurred;
    return (uint8_t)tl_clamp(level + ((detail * amount + (1 << (bits - 1))) >> bits), 0, UINT8_MAX);
}

static void finish_fixed(const tl_taps *taps, int32_t amount, const uint8_t *in, uint8_t *out,
                         int64_t first, int64_t end) {
    for (; first < end; first += FIXED_RUN) {
        const int64_t count = tl_min(FIXED_RUN, end - first);
        uint16_t sums[FIXED_RUN];
        sum_fixed_run(taps, first, sums, count);
        for (int64_t i = 0; i < count; i++)
            out[first + i] = in ? sharpened(in[first + i], sums[i], amount)
                                : (uint8_t)((sums[i] + (1 << (TL_BLUR_BITS - 1))) >> TL_BLUR_BITS);
    }
}

/* ---- Integer boxes and Sauvola ------------------------------------------------------------ */

static uint64_t box_term(const tl_stage *stage, const uint8_t *row, int64_t i) {
    const tl_pixel pixel = stage->in.pixel;
    const uint64_t word = tl_word_at(row, pixel.sample, i);
    if (stage->window.alpha != TL_ALPHA_WEIGHTED || i == alpha_of(i, pixel.channels))
        return word;
    return word * tl_word_at(row, pixel.sample, alpha_of(i, pixel.channels));
}

static void slide_box(const tl_stage *stage, const uint8_t *entering, const uint8_t *leaving,
                      uint32_t times, void *const *columns) {
    uint64_t *sums = columns[0];
    for (int64_t i = 0; i < stage->in.width * stage->in.pixel.channels; i++)
        sums[i] += times * (box_term(stage, entering, i) - box_term(stage, leaving, i));
}

static void accumulate(const void *terms, int channels, void *totals, int64_t count) {
    for (int c = 0; c < channels; c++) {
        uint64_t total = 0;
        for (int64_t i = c; i < count; i += channels)
            ((uint64_t *)totals)[i] = total += ((const uint64_t *)terms)[i];
    }
}

static uint64_t window_sum(const void *const *starts, const void *const *ends, int plane,
                           int64_t i) {
    return ((const uint64_t *)ends[plane])[i] - ((const uint64_t *)starts[plane])[i];
}

static void finish_box(const tl_stage *stage, const void *const *starts, const void *const *ends,
                       const uint8_t *middle, uint8_t *out) {
    (void)middle;
    const tl_pixel pixel = stage->in.pixel;
    for (int64_t i = 0; i < stage->in.width * pixel.channels; i++) {
        uint64_t weight = (uint64_t)tl_window_pixels(&stage->window);
        if (stage->window.alpha == TL_ALPHA_WEIGHTED && i != alpha_of(i, pixel.channels))
            weight = window_sum(starts, ends, 0, alpha_of(i, pixel.channels));
        const uint64_t mean = weight ? (window_sum(starts, ends, 0, i) + weight / 2) / weight : 0;
        tl_set_word(out, pixel.sample, i, (uint32_t)mean);
    }
}

static uint64_t level_at(const tl_stage *stage, const uint8_t *row, int64_t x) {
    const tl_pixel pixel = stage->in.pixel;
    const uint32_t word = tl_word_at(row, pixel.sample, x * pixel.channels);
    if (pixel.sample != TL_F32)
        return word;
    return tl_store(tl_float_of(word) * stage->sauvola.to_level, TL_U16);
}

static void slide_sauvola(const tl_stage *stage, const uint8_t *entering, const uint8_t *leaving,
                          uint32_t times, void *const *columns) {
    uint64_t *levels = columns[0], *squares = columns[1];
    for (int64_t x = 0; x < stage->in.width; x++) {
        const uint64_t in = level_at(stage, entering, x), out = level_at(stage, leaving, x);
        levels[x] += times * (in - out);
        squares[x] += times * (in * in - out * out);
    }
}

static void finish_sauvola(const tl_stage *stage, const void *const *starts,
                           const void *const *ends, const uint8_t *middle, uint8_t *out) {
    const tl_sauvola *sauvola = &stage->sauvola;
    const uint64_t n = (uint64_t)tl_window_pixels(&stage->window);
    for (int64_t x = 0; x < stage->in.width; x++) {
        const uint64_t level = level_at(stage, middle, x), sum = window_sum(starts, ends, 0, x);
        const int64_t differences = (int64_t)(sum - n * level);
        const int64_t squares =
            (int64_t)(window_sum(starts, ends, 1, x) - 2 * level * sum + n * level * level);
        const bool is_white =
            tl_sauvola_is_white((float)(int64_t)level, (float)differences, (float)squares,
                                sauvola->inverse_count, sauvola->keep, sauvola->gain);
        tl_set_word(out, stage->in.pixel.sample, x * stage->in.pixel.channels,
                    is_white ? sauvola->above : sauvola->below);
    }
}

/* ---- Float boxes -------------------------------------------------------------------------- */

static void sum_windows(const tl_stage *stage, int64_t phase, const uint8_t *const *padded,
                        uint8_t *const *sums, int rows, float *scratch) {
    (void)rows, (void)scratch;
    const int64_t side = 2 * (int64_t)stage->window.radius_x + 1, width = stage->in.width;
    const int channels = stage->in.pixel.channels;
    for (int c = 0; c < channels; c++) {
        const float *in = (const float *)padded[0] + c;
        float *out = (float *)sums[0] + c;
        /* The window of output x starts at padded pixel x. */
        for (int64_t start = -phase; start < width; start += side) {
            tl_sum tail = {0, 0}, head = {0, 0};
            for (int64_t x = start + side - 1; x >= tl_max(start, 0); x--) {
                tail = tl_sum_add(tail, in[x * channels]);
                if (x < width)
                    out[x * channels] = tail.total;
            }
            for (int64_t x = start; x < tl_min(start + side, width); x++) {
                if (x > start)
                    head = tl_sum_add(head, in[(x + side - 1) * channels]);
                if (x >= 0)
                    out[x * channels] += head.total;
            }
        }
    }
}

static void add_floats(const float *terms, const float *before, float *after, float *excess,
                       int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const tl_sum sum = tl_sum_add((tl_sum){before[i], excess[i]}, terms[i]);
        after[i] = sum.total;
        excess[i] = sum.excess;
    }
}

static void mean_floats(const float *tails, const float *heads, float scale, uint8_t *out,
                        int64_t count) {
    for (int64_t i = 0; i < count; i++)
        tl_set_word(out, TL_F32, i, tl_bits_of((tails[i] + heads[i]) * scale));
}

static void split(const uint8_t *in, tl_sample sample, uint32_t threshold, uint32_t below,
                  uint32_t above, uint8_t *out, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        tl_set_word(out, sample, i, tl_word_at(in, sample, i) < threshold ? below : above);
}

const tl_filter_kernels tl_filter_kernels_c = {
    .copy_alpha = copy_alpha,
    .load_floats = load_floats,
    .sum_floats = sum_floats,
    .sum_floats_along = sum_floats_along,
    .sum_float_rows = sum_float_rows,
    .store_floats = store_floats,
    .sharpen_floats = sharpen_floats,
    .load_fixed = load_fixed,
    .sum_fixed = sum_fixed,
    .finish_fixed = finish_fixed,
    .box[TL_SUMS_WIDE] = {sizeof(uint64_t), slide_box, accumulate, finish_box},
    .sauvola[TL_SUMS_WIDE] = {sizeof(uint64_t), slide_sauvola, accumulate, finish_sauvola},
    .window_rows = 1,
    .sum_windows = sum_windows,
    .add_floats = add_floats,
    .mean_floats = mean_floats,
    .split = split,
};
