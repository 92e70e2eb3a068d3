/* Point operations on integers that need more than a compiler finds by itself: shuffles, and
 * 8-bit arithmetic that stays in 16 bits. */
#ifndef TL_CPU_VECTOR_POINT_BYTES_H
#define TL_CPU_VECTOR_POINT_BYTES_H

#include "cpu/point.h"
#include "cpu/vector/common.h"
#include "cpu/words.h"

/* ---- Alpha. Even and odd bytes are multiplied apart, each in 16 bits. ---------------------- */

/* Puts each pixel's alpha in all of its 16-bit halves. */
INLINE u8v alpha_order(int channels) {
    enum { X = NO_BYTE };
    static const uint8_t of_two[] = {1, X, 3, X, 5, X, 7, X, 9, X, 11, X, 13, X, 15, X};
    static const uint8_t of_four[] = {3, X, 3, X, 7, X, 7, X, 11, X, 11, X, 15, X, 15, X};
    return repeat_lane(channels == 2 ? of_two : of_four);
}

/* tl_over_255 of even and odd values that already have their 128 added. */
INLINE u8v bytes_over_255(u16v even, u16v odd) {
    const u16v factor = (u16v){0} + 257;
    return (u8v)(multiply_high(even, factor) | multiply_high(odd, factor) << 8);
}

static void premultiply_bytes(const tl_point_step *step, const uint8_t *restrict in,
                              uint8_t *restrict out, int64_t pixels) {
    const int channels = step->op->in.channels;
    const u8v order = alpha_order(channels);
    /* Alpha is kept by multiplying 255 in its place. */
    const u16v kept = (u16v)repeat_word(channels == 2 ? 0x00FF00FFu : 0x00FF0000u);
    for (int64_t i = 0; i < pixels * channels; i += VECTOR_BYTES) {
        const u16v bytes = (u16v)load(in + i), alpha = (u16v)shuffle((u8v)bytes, order);
        store(out + i,
              bytes_over_255((bytes & 255) * alpha + 128, (bytes >> 8 | kept) * alpha + 128));
    }
}

/* tl_unpremultiply_u8 in floats. A true quotient is at least 1/255 under the next whole number, so
 * the nudge lifts it over rounding errors, and no further. */
INLINE i32v divided_byte(u32v words, uint32_t byte, f32v factor) {
    const u8v order = (u8v)(word_numbers() % 4 * 4 + byte + NO_BYTE * 0x01010100u);
    const f32v colour = to_floats((u32v)shuffle((u8v)words, order));
    return __builtin_convertvector(multiply_add(colour, factor, repeat_float(1.0f / 512)), i32v);
}

INLINE f32v unpremultiplier(u32v alpha) {
    return 255.0f / to_floats(alpha | (u32v)(alpha == 0) >> 24);
}

INLINE void unpremultiply_channels(const uint8_t *in, uint8_t *out, int64_t pixels, int channels) {
    static const uint8_t interleave[] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    for (int64_t i = 0; i < pixels * channels; i += VECTOR_BYTES) {
        const u32v words = (u32v)load(in + i), last = words >> 24, second = words >> 8 & 255;
        const f32v factor = unpremultiplier(last);
        const i32v first = divided_byte(words, 0, channels == 2 ? unpremultiplier(second) : factor);
        const i32v next = channels == 2 ? (i32v)second : divided_byte(words, 1, factor);
        const u8v planes = pack_bytes(pack_halves(first, next),
                                      pack_halves(divided_byte(words, 2, factor), (i32v)last));
        store(out + i, shuffle(planes, repeat_lane(interleave)));
    }
}

static void unpremultiply_bytes(const tl_point_step *step, const uint8_t *restrict in,
                                uint8_t *restrict out, int64_t pixels) {
    if (step->op->in.channels == 2)
        unpremultiply_channels(in, out, pixels, 2);
    else
        unpremultiply_channels(in, out, pixels, 4);
}

typedef struct backdrop {
    u8v alpha_order;
    u16v even, odd; /* the background */
    u16v full;      /* 255 if colour is premultiplied, else 0 */
} backdrop;

INLINE u16v blend_halves(u16v colour, u16v alpha, u16v background, u16v full) {
    enum { HEADROOM = 65535 - 255 * 255 };
    const u16v hidden = background * (alpha ^ 255) + HEADROOM;
    return add_saturated(colour * (alpha | full), hidden) - (HEADROOM - 128);
}

INLINE u8v flatten_vector(u8v pixels, const backdrop *behind) {
    const u16v bytes = (u16v)pixels, alpha = (u16v)shuffle(pixels, behind->alpha_order);
    return bytes_over_255(blend_halves(bytes & 255, alpha, behind->even, behind->full),
                          blend_halves(bytes >> 8, alpha, behind->odd, behind->full));
}

/* ---- Shuffles ----------------------------------------------------------------------------- */

/* Steps that are whole words let one load and one store serve all lanes, with a permutation each.
 * Others are moved a lane at a time. */
typedef struct lane_spacing {
    int64_t in_step, out_step;
    int64_t lead; /* from the first lane's input to the lowest lane's */
    u32v spread, close;
} lane_spacing;

INLINE lane_spacing spacing_of(const tl_shuffle *plan) {
    const int32_t lead = plan->in_step < 0 ? (LANES - 1) * plan->in_step : 0;
    lane_spacing spacing = {.in_step = plan->in_step, .out_step = plan->out_step, .lead = lead};
    const u32v lane = word_numbers() / 4, words = repeat_word((uint32_t)plan->out_step / 4);
    spacing.spread =
        lane * (uint32_t)(plan->in_step / 4) - (uint32_t)(lead / 4) + word_numbers() % 4;
    spacing.close = word_numbers();
    UNROLL
    for (uint32_t i = 1; i < LANES; i++)
        spacing.close += (4 - words) & (u32v)(word_numbers() >= i * words);
    return spacing;
}

/* Flattens the pixels first, if given a backdrop. It may write a whole vector. */
INLINE void shuffle_lanes(const tl_shuffle *plan, const lane_spacing *spacing, bool in_words,
                          const backdrop *behind, const uint8_t *in, uint8_t *out) {
    const uint8_t *from[LANES];
    uint8_t *to[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) {
        from[i] = in + i * spacing->in_step;
        to[i] = out + i * spacing->out_step;
    }
    u8v pixels = in_words ? (u8v)permute((u32v)load(in + spacing->lead), spacing->spread)
                          : load_lanes(from, 1, 0);
    pixels = behind ? flatten_vector(pixels, behind) : pixels;
    pixels = shuffle(pixels, repeat_lane(plan->order)) | repeat_lane(plan->constant);
    if (in_words)
        store(out, (u8v)permute((u32v)pixels, spacing->close));
    else
        store_lanes(to, 1, 0, pixels);
}

INLINE void shuffle_row(const tl_shuffle *given, bool in_words, const backdrop *behind,
                        const uint8_t *in, uint8_t *out, int64_t bytes) {
    const tl_shuffle plan = *given;
    const lane_spacing spacing = spacing_of(&plan);
    const int64_t in_step = LANES * spacing.in_step, out_step = LANES * spacing.out_step;
    int64_t done = 0;
    for (; done + VECTOR_BYTES <= bytes; done += out_step, in += in_step) {
        /* The hardware does not foresee a reversed row's successor, which is likely to touch it. */
        if (in_step < 0)
            fetch(in, bytes);
        shuffle_lanes(&plan, &spacing, in_words, behind, in, out + done);
    }
    /* Stores reach past their pixels, so the last ones go through a buffer. */
    uint8_t last[2 * VECTOR_BYTES];
    for (int64_t i = 0; done + i < bytes; i += out_step, in += in_step)
        shuffle_lanes(&plan, &spacing, in_words, behind, in, last + i);
    if (done < bytes)
        memcpy(out + done, last, (size_t)(bytes - done));
}

INLINE void run_shuffle(const tl_shuffle *plan, const backdrop *behind, const uint8_t *in,
                        uint8_t *out, int64_t bytes) {
    if (LANES > 1 && plan->in_step % 4 == 0 && plan->out_step % 4 == 0)
        shuffle_row(plan, true, behind, in, out, bytes);
    else
        shuffle_row(plan, false, behind, in, out, bytes);
}

static void shuffle_bytes(const tl_shuffle *plan, const uint8_t *in, uint8_t *out, int64_t bytes) {
    run_shuffle(plan, NULL, in, out, bytes);
}

INLINE u32v shuffled_words(const tl_shuffle *plan, const lane_spacing *spacing, const uint8_t *in) {
    const u8v pixels = (u8v)permute((u32v)load(in + spacing->lead), spacing->spread);
    return (u32v)(shuffle(pixels, repeat_lane(plan->order)) | repeat_lane(plan->constant));
}

/* Four vectors with three words in each lane make three whole ones. Each is turned so that its
 * words are in their final places, and merged with the one before. */
INLINE void shuffle_far_row(const tl_shuffle *given, const uint8_t *in, int64_t ahead, uint8_t *out,
                            int64_t bytes, int words) {
    const tl_shuffle plan = *given;
    const lane_spacing spacing = spacing_of(&plan);
    const int vectors = words == 4 ? TL_ALIGNMENT / VECTOR_BYTES : 4;
    for (int64_t done = 0; done < bytes;) {
        u32v before = {0};
        UNROLL
        for (int v = 0; v < vectors; v++, in += LANES * spacing.in_step) {
            u32v now = shuffled_words(&plan, &spacing, in), whole = now;
            if (words == 3) {
                const u32v turned = (word_numbers() + (uint32_t)(v * LANES)) % WORDS;
                now = permute(now, turned + turned / 3);
                whole = choose((i32v)word_numbers() < WORDS - v * LANES, before, now);
                before = now;
            }
            if (v * VECTOR_BYTES % TL_ALIGNMENT == 0)
                fetch(in, ahead);
            if (words == 3 && v == 0)
                continue;
            store_far(out + done, (u8v)whole);
            done += VECTOR_BYTES;
        }
    }
}

static void shuffle_far(const tl_shuffle *plan, const uint8_t *in, int64_t ahead, uint8_t *out,
                        int64_t bytes) {
    if (plan->out_step == LANE_BYTES)
        shuffle_far_row(plan, in, ahead, out, bytes, 4);
    else
        shuffle_far_row(plan, in, ahead, out, bytes, 3);
}

/* `source` and `constant` are as in a swizzle. */
static tl_shuffle plan_shuffle(const tl_point *op, const int *source, const uint32_t *constant) {
    const int size = (int)op->in.sample, channels = op->out.channels;
    const int in_bytes = tl_pixel_bytes(op->in), out_bytes = tl_pixel_bytes(op->out);
    const int pixels = tl_shuffled_pixels((int)tl_max(in_bytes, out_bytes));
    tl_shuffle plan = {.in_step = pixels * in_bytes, .out_step = pixels * out_bytes};
    for (int i = 0; i < pixels * channels; i++) {
        const int from = source[i % channels];
        for (int byte = 0; byte < size; byte++)
            plan.order[i * size + byte] =
                (uint8_t)(from < 0 ? NO_BYTE : i / channels * in_bytes + from * size + byte);
        if (from < 0)
            tl_set_word(plan.constant, op->in.sample, i, constant[i % channels]);
    }
    return plan;
}

static void swizzle(const tl_point_step *step, const uint8_t *restrict in, uint8_t *restrict out,
                    int64_t pixels) {
    shuffle_bytes(&step->shuffle, in, out, pixels * tl_pixel_bytes(step->op->out));
}

static void swizzle_far(const tl_point_step *step, const uint8_t *restrict in,
                        uint8_t *restrict out, int64_t pixels) {
    shuffle_far(&step->shuffle, in, TL_FAR_AHEAD, out, pixels * tl_pixel_bytes(step->op->out));
}

static void flatten_bytes(const tl_point_step *step, const uint8_t *restrict in,
                          uint8_t *restrict out, int64_t pixels) {
    const tl_point *op = step->op;
    const float *colour = op->flatten.background;
    const uint32_t third = (uint32_t)colour[op->in.channels == 2 ? 0 : 2];
    const backdrop behind = {
        .alpha_order = alpha_order(op->in.channels),
        .even = (u16v)repeat_word((uint32_t)colour[0] | third << 16),
        .odd = (u16v)repeat_word(op->in.channels == 2 ? 0 : (uint32_t)colour[1]),
        .full = (u16v)repeat_word(op->flatten.premultiplied ? 0x00FF00FFu : 0)};
    run_shuffle(&step->shuffle, &behind, in, out, pixels * op->out.channels);
}

/* ---- Grey --------------------------------------------------------------------------------- */

/* Pairs multiply as signed halves, so the middle weight, which may be too large, is split. */
static bool gray_fits_pairs(const tl_point *op) {
    const uint32_t *weight = op->gray.weight;
    return op->gray.average || (weight[0] < 32768 && weight[1] < 65535 && weight[2] < 32768);
}

/* Two pairs of each pixel's channels: how to shuffle them out, and their weights. */
typedef struct gray_weights {
    u8v first_order, last_order;
    i16v first, last;
    u32v half;
} gray_weights;

INLINE gray_weights gray_weights_of(const tl_point *op, const uint8_t *first_order,
                                    const uint8_t *last_order) {
    enum { THIRD = 21846 }; /* (sum * THIRD) >> 16 is sum / 3, up to 765 */
    static const uint32_t thirds[] = {THIRD, THIRD, THIRD};
    const uint32_t *weight = op->gray.average ? thirds : op->gray.weight;
    return (gray_weights){repeat_lane(first_order), repeat_lane(last_order),
                          (i16v)repeat_word(weight[0] | weight[1] / 2 << 16),
                          (i16v)repeat_word(weight[2] | (weight[1] + 1) / 2 << 16),
                          repeat_word(op->gray.average ? 0 : 32768)};
}

/* Of the first four pixels in each lane. */
INLINE i32v gray_levels(u8v bytes, const gray_weights *weights) {
    const u32v sum =
        add_pairs(weights->half, (i16v)shuffle(bytes, weights->first_order), weights->first);
    return (i32v)(add_pairs(sum, (i16v)shuffle(bytes, weights->last_order), weights->last) >> 16);
}

static void gray_of_three_bytes(const tl_point_step *step, const uint8_t *restrict in,
                                uint8_t *restrict out, int64_t pixels) {
    enum { X = NO_BYTE };
    static const uint8_t first_two[] = {0, X, 1, X, 3, X, 4, X, 6, X, 7, X, 9, X, 10, X};
    static const uint8_t last_two[] = {2, X, 1, X, 5, X, 4, X, 8, X, 7, X, 11, X, 10, X};
    const gray_weights weights = gray_weights_of(step->op, first_two, last_two);
    const u32v spread = word_numbers() / 4 * 3 + word_numbers() % 4;
    for (int64_t x = 0; x < pixels; x += VECTOR_BYTES) {
        i32v levels[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const u32v words = (u32v)load(in + 3 * (x + i * WORDS));
            levels[i] = gray_levels((u8v)(LANES > 1 ? permute(words, spread) : words), &weights);
        }
        store(out + x, pack_words_to_bytes(levels));
    }
}

static void gray_of_four_bytes(const tl_point_step *step, const uint8_t *restrict in,
                               uint8_t *restrict out, int64_t pixels) {
    enum { X = NO_BYTE };
    static const uint8_t first_two[] = {0, X, 1, X, 4, X, 5, X, 8, X, 9, X, 12, X, 13, X};
    static const uint8_t last_two[] = {2, X, 1, X, 6, X, 5, X, 10, X, 9, X, 14, X, 13, X};
    const gray_weights weights = gray_weights_of(step->op, first_two, last_two);
    for (int64_t x = 0; x < pixels; x += HALVES) {
        i32v pairs[2];
        UNROLL
        for (int i = 0; i < 2; i++) {
            const u8v bytes = load(in + 4 * x + i * VECTOR_BYTES);
            pairs[i] = gray_levels(bytes, &weights) | (i32v)((u32v)bytes >> 24 << 8);
        }
        store(out + 2 * x, pack_words(pairs, TL_U16));
    }
}

/* ---- Threshold ---------------------------------------------------------------------------- */

static tl_comparison plan_comparison(const tl_point *op) {
    const tl_sample sample = op->in.sample;
    const uint32_t limit = op->threshold.limit, largest = UINT32_MAX >> (32 - 8 * sample);
    const uint32_t below =
        op->threshold.is_float || limit ? op->threshold.below : op->threshold.above;
    tl_comparison plan;
    for (int i = 0; i < LANE_BYTES / (int)sample; i++) {
        const bool is_kept = i % op->in.channels;
        tl_set_word(plan.last_below, sample, i, limit - 1 < largest ? limit - 1 : largest);
        tl_set_word(plan.flip, sample, i, op->threshold.flip);
        tl_set_word(plan.above, sample, i, is_kept ? 0 : op->threshold.above);
        tl_set_word(plan.change, sample, i, is_kept ? 0 : op->threshold.above ^ below);
        tl_set_word(plan.kept, sample, i, is_kept ? largest : 0);
    }
    return plan;
}

INLINE void threshold_samples(const tl_point_step *step, const uint8_t *in, uint8_t *out,
                              int64_t pixels, tl_sample sample, bool is_float) {
    const tl_comparison *plan = &step->comparison;
    const u8v last = repeat_lane(plan->last_below), flip = repeat_lane(plan->flip);
    const u8v above = repeat_lane(plan->above), change = repeat_lane(plan->change);
    const u8v kept = repeat_lane(plan->kept);
    const f32v real_limit = repeat_float(step->op->threshold.real_limit);
    const int64_t bytes = pixels * tl_pixel_bytes(step->op->in);
    for (int64_t i = 0; i < bytes; i += VECTOR_BYTES) {
        const u8v given = load_once(in + i), flipped = given ^ flip;
        const u8v is_below = is_float           ? (u8v)((f32v)given < real_limit)
                             : sample == TL_U8  ? (u8v)(flipped <= last)
                             : sample == TL_U16 ? (u8v)((u16v)flipped <= (u16v)last)
                                                : (u8v)((u32v)flipped <= (u32v)last);
        store(out + i, ((is_below & change) ^ above) | (given & kept));
    }
}

static void threshold(const tl_point_step *step, const uint8_t *restrict in, uint8_t *restrict out,
                      int64_t pixels) {
    const tl_point *op = step->op;
    if (op->threshold.is_float)
        threshold_samples(step, in, out, pixels, TL_F32, true);
    else if (op->in.sample == TL_U8)
        threshold_samples(step, in, out, pixels, TL_U8, false);
    else if (op->in.sample == TL_U16)
        threshold_samples(step, in, out, pixels, TL_U16, false);
    else
        threshold_samples(step, in, out, pixels, TL_F32, false);
}

#endif
