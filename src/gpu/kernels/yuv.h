/* Reading a video frame as RGB, in a program with TL_YUV. TL_YUV_* are the fields of tl_yuv_layout.
 * A pair is a U with its V above it. */
#include "gpu/kernels/dots.h"

enum {
    YUV_PAIRS = TL_YUV_RUN >> TL_YUV_ACROSS_SHIFT, /* of a run */
    YUV_LUMA_BYTES = TL_YUV_RUN * TL_YUV_LUMA_STEP * TL_FROM_SAMPLE,
    YUV_PAIR_STEP = TL_YUV_CHROMA_STEP * TL_FROM_SAMPLE,
    YUV_CHROMA_BYTES = YUV_PAIRS * YUV_PAIR_STEP
};

/* Where a row's samples are, from some run on. */
typedef struct tl_yuv_row {
    TL_GLOBAL const uint8_t *luma, *near, *far;
} tl_yuv_row;

/* `x` is the frame's, and `y` is call->from's. */
TL_FUNCTION void tl_find_yuv_run(const tl_call *call, int32_t x, int32_t y, tl_yuv_row *row) {
    const int32_t chroma = (x >> TL_YUV_ACROSS_SHIFT) * YUV_PAIR_STEP;
    y += call->yuv->y;
    row->luma = tl_row(&call->from, y) + x * TL_YUV_LUMA_STEP * TL_FROM_SAMPLE;
    row->near = tl_row(&call->extra, y >> TL_YUV_DOWN_SHIFT) + chroma;
    row->far = tl_row(&call->extra, tl_yuv_neighbour(y, (call->yuv->height - 1) / 2)) + chroma;
}

TL_FUNCTION void tl_pass_yuv_runs(tl_yuv_row *row, int runs) {
    row->luma += runs * YUV_LUMA_BYTES;
    row->near += runs * YUV_CHROMA_BYTES;
    row->far += runs * YUV_CHROMA_BYTES;
}

/* The frame's first run that has a pixel of call->from from x on. */
TL_FUNCTION int32_t tl_first_yuv_run(const tl_call *call, int32_t x) {
    return (call->yuv->x + x) & -TL_YUV_RUN;
}

/* Whether the run at x can be read in whole pieces, and has all of its neighbours. */
TL_FUNCTION bool tl_is_plain_yuv_run(const tl_call *call, int32_t x) {
    return call->from.alignment >= tl_piece_of(YUV_LUMA_BYTES) &&
           call->extra.alignment >= tl_piece_of(YUV_CHROMA_BYTES) &&
           (!TL_YUV_IS_CENTRED || x > 0) && x + TL_YUV_RUN < call->yuv->width;
}

/* ---- Samples. `is_plain` is a constant. ----------------------------------------------------- */

TL_FUNCTION uint32_t yuv_pair_at(const tl_call *call, TL_GLOBAL const uint8_t *u, bool is_plain) {
    if (is_plain && YUV_PAIR_STEP == 2 * TL_FROM_SAMPLE && TL_YUV_V_AT == 1)
        return tl_read_sample(u, YUV_PAIR_STEP);
    TL_GLOBAL const uint8_t *v = TL_YUV_CHROMA_STEP == 1 ? u + call->yuv->v_distance : u;
    return tl_read_sample(u + TL_YUV_U_AT * TL_FROM_SAMPLE, TL_FROM_SAMPLE) |
           tl_read_sample(v + TL_YUV_V_AT * TL_FROM_SAMPLE, TL_FROM_SAMPLE) << (8 * TL_FROM_SAMPLE);
}

/* A run's pairs from index 1 on, with their neighbours. A pair of bytes has anything above it. */
TL_FUNCTION void yuv_read_pairs(const tl_call *call, TL_GLOBAL const uint8_t *place, int32_t x,
                                bool is_plain, TL_MEMBER uint32_t *pairs) {
    const int32_t first = x >> TL_YUV_ACROSS_SHIFT,
                  last = (call->yuv->width - 1) >> TL_YUV_ACROSS_SHIFT;
    uint32_t u[YUV_CHROMA_BYTES / 4], v[YUV_CHROMA_BYTES / 4];
    if (is_plain) {
        tl_read_bytes(place, YUV_CHROMA_BYTES, u);
        if (TL_YUV_CHROMA_STEP == 1)
            tl_read_bytes(place + call->yuv->v_distance, YUV_CHROMA_BYTES, v);
    }
    UNROLL
    for (int i = -1; i <= YUV_PAIRS; i++) {
        const bool is_own = i >= 0 && i < YUV_PAIRS;
        const int at = is_own * i * YUV_PAIR_STEP, byte = at % 4;
        if (!is_own && !(TL_YUV_ACROSS_SHIFT & (i > 0 || TL_YUV_IS_CENTRED)))
            pairs[i + 1] = 0;
        else if (!is_plain || !is_own)
            pairs[i + 1] = yuv_pair_at(
                call, place + (is_plain ? i : tl_clamp(i, -first, last - first)) * YUV_PAIR_STEP,
                is_plain);
        else if (TL_YUV_CHROMA_STEP == 1)
            pairs[i + 1] =
                tl_permute(u[at / 4], v[at / 4],
                           TL_FROM_SAMPLE == 1 ? 0x40 + 0x11 * byte : 0x5410 + 0x1111 * byte);
        else if (TL_YUV_V_AT == TL_YUV_U_AT + 1)
            pairs[i + 1] = u[at / 4] >> (8 * byte);
        else
            pairs[i + 1] = tl_permute(u[at / 4], 0, 0x11 * byte + TL_YUV_U_AT + 0x10 * TL_YUV_V_AT);
    }
}

/* Each sample keeps its place in the words. */
TL_FUNCTION void yuv_read_luma(const tl_call *call, TL_GLOBAL const uint8_t *place, int32_t x,
                               bool is_plain, TL_MEMBER uint32_t *words) {
    if (is_plain) {
        tl_read_bytes(place, YUV_LUMA_BYTES, words);
        return;
    }
    UNROLL
    for (int i = 0; i < TL_YUV_RUN * TL_YUV_LUMA_STEP; i++) {
        const int32_t at =
            min(i / TL_YUV_LUMA_STEP, call->yuv->width - 1 - x) * TL_YUV_LUMA_STEP + TL_YUV_LUMA_AT;
        tl_put_sample(words, i, TL_FROM_SAMPLE,
                      tl_read_sample(place + at * TL_FROM_SAMPLE, TL_FROM_SAMPLE));
    }
}

/* ---- Pixels --------------------------------------------------------------------------------- */

/* Pixel i's share of the sums of its two pairs: 4 parts, or if they are `doubled` 2. */
TL_FUNCTION uint32_t yuv_interpolate(const uint32_t *sums, int i, bool doubled) {
    const uint32_t weight = TL_YUV_ACROSS_SHIFT * tl_yuv_neighbours_weight(i, TL_YUV_IS_CENTRED);
    return ((4 - weight) >> doubled) * sums[(i >> TL_YUV_ACROSS_SHIFT) + 1] +
           (weight >> doubled) * sums[(i >> TL_YUV_ACROSS_SHIFT) * TL_YUV_ACROSS_SHIFT + i % 2 * 2];
}

/* tl_yuv_level is linear, so the factors can be applied before chroma is interpolated, where it has
 * fewer samples. */
TL_FUNCTION void yuv_make_bytes(const tl_yuv_factors *factors, const uint32_t *luma,
                                const uint32_t *near, const uint32_t *far, tl_words *run) {
    enum { TIMES = TL_YUV_IS_CENTRED ? 1 : 2 };
    UNROLL
    for (int c = 0; c < 3; c++) {
        const int32_t of_u = c == 0   ? 0
                             : c == 1 ? factors->green_u
                                      : factors->blue_u,
                      of_v = c == 0   ? factors->red_v
                             : c == 1 ? factors->green_v
                                      : 0,
                      added = c == 0   ? factors->red
                              : c == 1 ? factors->green
                                       : factors->blue;
        const uint32_t once = (uint32_t)(TIMES * of_u & 0xFFFF) | (uint32_t)(TIMES * of_v) << 16,
                       thrice = (uint32_t)(3 * TIMES * of_u & 0xFFFF) | (uint32_t)(3 * TIMES * of_v)
                                                                            << 16;
        uint32_t sums[YUV_PAIRS + 2];
        UNROLL
        for (int i = 0; i < YUV_PAIRS + 2; i++)
            sums[i] = tl_dot2(near[i], 0, thrice, tl_dot2(far[i], 0, once, added >> (3 - TIMES)));
        UNROLL
        for (int i = 0; i < TL_YUV_RUN; i++) {
            const int at = i * TL_YUV_LUMA_STEP + TL_YUV_LUMA_AT;
            run[i].c[c] = (int32_t)(tl_weigh_byte(luma[at / 4], at % 4, factors->luma) +
                                    yuv_interpolate(sums, i, TIMES == 2)) >>
                          TL_YUV_FRACTION_BITS;
        }
    }
}

TL_FUNCTION uint32_t yuv_without_padding(uint32_t halves) {
    return halves >> TL_YUV_UNUSED_BITS & 0x10001 * ((1 << TL_YUV_DEEP_BITS) - 1);
}

TL_FUNCTION void yuv_make_words(const tl_yuv_factors *factors, const uint32_t *luma,
                                const uint32_t *near, const uint32_t *far, tl_words *run) {
    uint32_t sums[YUV_PAIRS + 2];
    UNROLL
    for (int i = 0; i < YUV_PAIRS + 2; i++)
        sums[i] = 3 * yuv_without_padding(near[i]) + yuv_without_padding(far[i]);
    UNROLL
    for (int i = 0; i < 3 * TL_YUV_RUN; i++) {
        const uint32_t both = yuv_interpolate(sums, i / 3, false);
        run[i / 3].c[i % 3] = tl_yuv_level(factors, TL_U16, i % 3,
                                           yuv_without_padding(tl_take_sample(luma, i / 3, TL_U16)),
                                           both & 0xFFFF, both >> 16);
    }
}

/* The run at the frame's x, as from tl_yuv_level. `is_plain` is a constant. */
TL_FUNCTION void tl_convert_yuv_run_as(const tl_call *call, const tl_yuv_row *row, int32_t x,
                                       bool is_plain, tl_words *run) {
    uint32_t luma[YUV_LUMA_BYTES / 4], near[YUV_PAIRS + 2], far[YUV_PAIRS + 2];
    yuv_read_luma(call, row->luma, x, is_plain, luma);
    yuv_read_pairs(call, row->near, x, is_plain, near);
    yuv_read_pairs(call, TL_YUV_DOWN_SHIFT ? row->far : row->near, x, is_plain, far);
    if (TL_FROM_SAMPLE == TL_U8)
        yuv_make_bytes(&call->yuv->factors, luma, near, far, run);
    else
        yuv_make_words(&call->yuv->factors, luma, near, far, run);
}

/* Its pixels in row y of call->from. */
TL_FUNCTION void tl_convert_yuv_run(const tl_call *call, int32_t x, int32_t y, tl_words *run) {
    tl_yuv_row row;
    tl_find_yuv_run(call, x, y, &row);
    if (tl_is_plain_yuv_run(call, x))
        tl_convert_yuv_run_as(call, &row, x, true, run);
    else
        tl_convert_yuv_run_as(call, &row, x, false, run);
    UNROLL
    for (int i = 0; i < 4 * TL_YUV_RUN; i++)
        run[i / 4].c[i % 4] = i % 4 == 3 ? 0
                              : TL_FROM_SAMPLE == TL_U8
                                  ? tl_clamp((int32_t)run[i / 4].c[i % 4], 0, 255)
                                  : run[i / 4].c[i % 4];
}
