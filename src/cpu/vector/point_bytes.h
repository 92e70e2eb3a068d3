/* Point operations on integers that need more than a compiler finds by itself: shuffles, and
 * 8-bit arithmetic that stays in 16 bits. */
#ifndef TL_CPU_VECTOR_POINT_BYTES_H
#define TL_CPU_VECTOR_POINT_BYTES_H

#include "cpu/point.h"
#include "cpu/vector/operations.h"
#include "cpu/words.h"

/* Lanes that are `step` bytes apart. */
INLINE u8v load_spaced(const uint8_t *from, int64_t step) {
    if (step == LANE_BYTES)
        return load(from);
    const uint8_t *lanes[LANES];
    for (int i = 0; i < LANES; i++)
        lanes[i] = from + i * step;
    return load_lanes(lanes, 1, 0);
}

INLINE void store_spaced(uint8_t *to, int64_t step, u8v value) {
    uint8_t *lanes[LANES];
    for (int i = 0; i < LANES; i++)
        lanes[i] = to + i * step;
    if (step == LANE_BYTES)
        store(to, value);
    else
        store_lanes(lanes, 1, 0, value);
}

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

/* Flattens the pixels first, if given a backdrop. */
INLINE void run_shuffle(const tl_shuffle *plan, const backdrop *behind, const uint8_t *in,
                        uint8_t *out, int64_t bytes) {
    const u8v order = repeat_lane(plan->order), constant = repeat_lane(plan->constant);
    const int64_t in_step = plan->in_step, out_step = plan->out_step;
    const int64_t reach = (LANES - 1) * out_step + LANE_BYTES;
    /* Stores reach past their pixels, so the last ones go through a buffer. */
    uint8_t last[2 * VECTOR_BYTES];
    int64_t done = 0;
    for (; done + reach <= bytes; done += LANES * out_step, in += LANES * in_step) {
        const u8v pixels = load_spaced(in, in_step);
        store_spaced(out + done, out_step,
                     shuffle(behind ? flatten_vector(pixels, behind) : pixels, order) | constant);
    }
    for (int64_t i = 0; done + i < bytes; i += LANES * out_step, in += LANES * in_step) {
        const u8v pixels = load_spaced(in, in_step);
        store_spaced(last + i, out_step,
                     shuffle(behind ? flatten_vector(pixels, behind) : pixels, order) | constant);
    }
    if (done < bytes)
        memcpy(out + done, last, (size_t)(bytes - done));
}

static void shuffle_bytes(const tl_shuffle *plan, const uint8_t *in, uint8_t *out, int64_t bytes) {
    run_shuffle(plan, NULL, in, out, bytes);
}

/* `source` and `constant` are as in a swizzle. */
static tl_shuffle plan_shuffle(const tl_point *op, const int *source, const uint32_t *constant) {
    const int size = (int)op->in.sample, channels = op->out.channels;
    const int in_bytes = tl_pixel_bytes(op->in), out_bytes = tl_pixel_bytes(op->out);
    const int pixels = LANE_BYTES / (int)tl_max(in_bytes, out_bytes);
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

static void gray_of_three_bytes(const tl_point_step *step, const uint8_t *restrict in,
                                uint8_t *restrict out, int64_t pixels) {
    enum { X = NO_BYTE, THIRD = 21846 /* (sum * THIRD) >> 16 is sum / 3, up to 765 */ };
    static const uint8_t first_two[] = {0, X, 1, X, 3, X, 4, X, 6, X, 7, X, 9, X, 10, X};
    static const uint8_t last_two[] = {2, X, 1, X, 5, X, 4, X, 8, X, 7, X, 11, X, 10, X};
    static const uint32_t thirds[] = {THIRD, THIRD, THIRD};
    const bool average = step->op->gray.average;
    const uint32_t *weight = average ? thirds : step->op->gray.weight;
    const i16v first_weights = (i16v)repeat_word(weight[0] | weight[1] / 2 << 16);
    const i16v last_weights = (i16v)repeat_word(weight[2] | (weight[1] + 1) / 2 << 16);
    const u32v half = repeat_word(average ? 0 : 32768);
    for (int64_t x = 0; x < pixels; x += VECTOR_BYTES) {
        i32v levels[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const u8v bytes = load_spaced(in + 3 * (x + 4 * i), 3 * LANE_BYTES);
            const u32v sum =
                add_pairs(half, (i16v)shuffle(bytes, repeat_lane(first_two)), first_weights);
            levels[i] =
                (i32v)(add_pairs(sum, (i16v)shuffle(bytes, repeat_lane(last_two)), last_weights) >>
                       16);
        }
        store(out + x,
              pack_bytes(pack_halves(levels[0], levels[1]), pack_halves(levels[2], levels[3])));
    }
}

/* ---- Threshold ---------------------------------------------------------------------------- */

/* A vector of samples: `first` and `second` in turn. */
INLINE u8v alternate(tl_sample sample, uint32_t first, uint32_t second) {
    uint8_t lane[LANE_BYTES];
    for (int i = 0; i < LANE_BYTES / (int)sample; i++)
        tl_set_word(lane, sample, i, i % 2 ? second : first);
    return repeat_lane(lane);
}

INLINE void threshold_samples(const tl_point *op, const uint8_t *in, uint8_t *out, int64_t pixels,
                              tl_sample sample, bool is_float) {
    const uint32_t limit = op->threshold.limit, largest = UINT32_MAX >> (32 - 8 * sample);
    const uint32_t last_below = limit - 1 < largest ? limit - 1 : largest;
    const uint32_t low = is_float || limit ? op->threshold.below : op->threshold.above;
    const u8v below = alternate(sample, low, low), last = alternate(sample, last_below, last_below);
    const u8v above = alternate(sample, op->threshold.above, op->threshold.above);
    const u8v flip = alternate(sample, op->threshold.flip, op->threshold.flip);
    const u8v kept = alternate(sample, 0, op->in.channels == 2 ? largest : 0);
    const f32v real_limit = repeat_float(op->threshold.real_limit);
    const int64_t bytes = pixels * tl_pixel_bytes(op->in);
    for (int64_t i = 0; i < bytes; i += VECTOR_BYTES) {
        const u8v given = load(in + i), flipped = given ^ flip;
        const u8v is_below = is_float           ? (u8v)((f32v)given < real_limit)
                             : sample == TL_U8  ? (u8v)(flipped <= last)
                             : sample == TL_U16 ? (u8v)((u16v)flipped <= (u16v)last)
                                                : (u8v)((u32v)flipped <= (u32v)last);
        store(out + i, (((is_below & (below ^ above)) ^ above) & ~kept) | (given & kept));
    }
}

static void threshold(const tl_point_step *step, const uint8_t *restrict in, uint8_t *restrict out,
                      int64_t pixels) {
    const tl_point *op = step->op;
    if (op->threshold.is_float)
        threshold_samples(op, in, out, pixels, TL_F32, true);
    else if (op->in.sample == TL_U8)
        threshold_samples(op, in, out, pixels, TL_U8, false);
    else if (op->in.sample == TL_U16)
        threshold_samples(op, in, out, pixels, TL_U16, false);
    else
        threshold_samples(op, in, out, pixels, TL_F32, false);
}

#endif
