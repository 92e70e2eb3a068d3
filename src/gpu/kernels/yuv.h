/* Reading a video frame as RGB, in a program with TL_YUV. TL_YUV_* are the fields of tl_yuv_layout.
 * U and V go through the interpolation together, as the halves of a word. */

enum {
    YUV_HALVED_RUN = TL_YUV_RUN >> TL_YUV_ACROSS_SHIFT,
    YUV_LUMA_BYTES = TL_YUV_RUN * TL_YUV_LUMA_STEP * TL_FROM_SAMPLE,
    YUV_CHROMA_BYTES = YUV_HALVED_RUN * TL_YUV_CHROMA_STEP * TL_FROM_SAMPLE
};

typedef struct tl_yuv_row {
    TL_GLOBAL const uint8_t *luma, *near, *far;
} tl_yuv_row;

TL_FUNCTION void tl_find_yuv_row(const tl_call *call, int32_t y, tl_yuv_row *row) {
    y += call->yuv->y;
    row->luma = tl_row(&call->from, y);
    row->near = tl_row(&call->extra, y >> TL_YUV_DOWN_SHIFT);
    row->far = tl_row(&call->extra, tl_yuv_neighbour(y, (call->yuv->height - 1) / 2));
}

/* Of one sample, or of two halves. */
TL_FUNCTION uint32_t yuv_without_padding(uint32_t word) {
    return TL_FROM_SAMPLE == 1
               ? word
               : word >> TL_YUV_UNUSED_BITS & 0x10001 * ((1 << TL_YUV_DEEP_BITS) - 1);
}

TL_FUNCTION uint32_t yuv_pair_at(const tl_call *call, TL_GLOBAL const uint8_t *row, int32_t index) {
    TL_GLOBAL const uint8_t *u = row + index * TL_YUV_CHROMA_STEP * TL_FROM_SAMPLE;
    TL_GLOBAL const uint8_t *v = TL_YUV_CHROMA_STEP == 1 ? u + call->yuv->v_distance : u;
    return tl_read_sample(u + TL_YUV_U_AT * TL_FROM_SAMPLE, TL_FROM_SAMPLE) |
           tl_read_sample(v + TL_YUV_V_AT * TL_FROM_SAMPLE, TL_FROM_SAMPLE) << 16;
}

/* A run's pairs from index 1 on, with their neighbours. `is_wide` is a constant. */
TL_FUNCTION void yuv_read_pairs(const tl_call *call, TL_GLOBAL const uint8_t *row, int32_t x,
                                bool is_wide, TL_MEMBER uint32_t *pairs) {
    const int32_t first = x >> TL_YUV_ACROSS_SHIFT,
                  last = (call->yuv->width - 1) >> TL_YUV_ACROSS_SHIFT;
    TL_GLOBAL const uint8_t *place = row + first * TL_YUV_CHROMA_STEP * TL_FROM_SAMPLE;
    uint32_t u[YUV_CHROMA_BYTES / 4], v[YUV_CHROMA_BYTES / 4];
    if (is_wide) {
        tl_read_bytes(place, YUV_CHROMA_BYTES, u);
        if (TL_YUV_CHROMA_STEP == 1)
            tl_read_bytes(place + call->yuv->v_distance, YUV_CHROMA_BYTES, v);
    }
    pairs[0] =
        TL_YUV_ACROSS_SHIFT & TL_YUV_IS_CENTRED ? yuv_pair_at(call, row, max(first - 1, 0)) : 0;
    pairs[YUV_HALVED_RUN + 1] =
        TL_YUV_ACROSS_SHIFT ? yuv_pair_at(call, row, min(first + YUV_HALVED_RUN, last)) : 0;
    UNROLL
    for (int i = 0; i < YUV_HALVED_RUN; i++) {
        const int at = i * TL_YUV_CHROMA_STEP;
        if (!is_wide)
            pairs[i + 1] = yuv_pair_at(call, row, min(first + i, last));
        else if (TL_YUV_CHROMA_STEP == 1)
            pairs[i + 1] =
                tl_take_sample(u, i, TL_FROM_SAMPLE) | tl_take_sample(v, i, TL_FROM_SAMPLE) << 16;
        else if (TL_FROM_SAMPLE == 1)
            pairs[i + 1] = tl_permute(
                u[at / 4], 0, 0x4040 + (at % 4 + TL_YUV_U_AT) + 0x100 * (at % 4 + TL_YUV_V_AT));
        else
            pairs[i + 1] = u[i];
    }
    UNROLL
    for (int i = 0; i < YUV_HALVED_RUN + 2; i++)
        pairs[i] = yuv_without_padding(pairs[i]);
}

TL_FUNCTION void yuv_read_run(const tl_call *call, const tl_yuv_row *row, int32_t x, bool is_wide,
                              TL_MEMBER uint32_t *luma, TL_MEMBER uint32_t *pairs) {
    uint32_t raw[YUV_LUMA_BYTES / 4], far[YUV_HALVED_RUN + 2];
    if (is_wide)
        tl_read_bytes(row->luma + x * TL_YUV_LUMA_STEP * TL_FROM_SAMPLE, YUV_LUMA_BYTES, raw);
    yuv_read_pairs(call, row->near, x, is_wide, pairs);
    if (TL_YUV_DOWN_SHIFT)
        yuv_read_pairs(call, row->far, x, is_wide, far);
    UNROLL
    for (int i = 0; i < TL_YUV_RUN; i++) {
        const int32_t at = min(x + i, call->yuv->width - 1) * TL_YUV_LUMA_STEP + TL_YUV_LUMA_AT;
        luma[i] = yuv_without_padding(
            is_wide ? tl_take_sample(raw, i * TL_YUV_LUMA_STEP + TL_YUV_LUMA_AT, TL_FROM_SAMPLE)
                    : tl_read_sample(row->luma + at * TL_FROM_SAMPLE, TL_FROM_SAMPLE));
    }
    UNROLL
    for (int i = 0; i < YUV_HALVED_RUN + 2; i++)
        pairs[i] = 3 * pairs[i] + (TL_YUV_DOWN_SHIFT ? far[i] : pairs[i]);
}

/* The frame's pixels from x on, a multiple of TL_YUV_RUN, as from tl_yuv_level. */
TL_FUNCTION void tl_convert_yuv_run(const tl_call *call, const tl_yuv_row *row, int32_t x,
                                    tl_words *run) {
    uint32_t luma[TL_YUV_RUN], pairs[YUV_HALVED_RUN + 2];
    if (call->from.alignment >= tl_piece_of(YUV_LUMA_BYTES) &&
        call->extra.alignment >= tl_piece_of(YUV_CHROMA_BYTES) &&
        x + TL_YUV_RUN <= call->yuv->width)
        yuv_read_run(call, row, x, true, luma, pairs);
    else
        yuv_read_run(call, row, x, false, luma, pairs);
    UNROLL
    for (int i = 0; i < TL_YUV_RUN; i++) {
        const uint32_t weight =
            TL_YUV_ACROSS_SHIFT * tl_yuv_neighbours_weight(i, TL_YUV_IS_CENTRED);
        const uint32_t both = (4 - weight) * pairs[(i >> TL_YUV_ACROSS_SHIFT) + 1] +
                              weight * pairs[i / 2 + i % 2 * 2];
        UNROLL
        for (int c = 0; c < 4; c++)
            run[i].c[c] = c < 3 ? tl_yuv_level(&call->yuv->factors, TL_FROM_SAMPLE, c, luma[i],
                                               both & 0xFFFF, both >> 16)
                                : 0;
    }
}

TL_FUNCTION tl_words tl_clamp_yuv_pixel(tl_words pixel) {
    UNROLL
    for (int c = 0; TL_FROM_SAMPLE == 1 && c < 3; c++)
        pixel.c[c] = tl_clamp((int32_t)pixel.c[c], 0, 255);
    return pixel;
}

/* The frame's first run that has a pixel of call->from from x on. */
TL_FUNCTION int32_t tl_first_yuv_run(const tl_call *call, int32_t x) {
    return (call->yuv->x + x) & -TL_YUV_RUN;
}
