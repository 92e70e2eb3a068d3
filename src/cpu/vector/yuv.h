/* A frame's row to RGB, a block at a time, compiled once for each layout. U and V go through the
 * interpolation together, as the halves of a word. */
#ifndef TL_CPU_VECTOR_YUV_H
#define TL_CPU_VECTOR_YUV_H

#include "cpu/vector/planes.h"
#include "image/yuv.h"

enum { YUV_BLOCK = 512 };

INLINE void blend_rows(tl_yuv_layout layout, tl_yuv_rows rows, int64_t first, int64_t count,
                       uint32_t *restrict pairs) {
    const uint8_t *near_v = layout.chroma_step > 1 ? rows.u[0] : rows.v[0],
                  *far_v = layout.chroma_step > 1 ? rows.u[1] : rows.v[1];
    int64_t i = 0;
    for (; layout.sample == TL_U8 && layout.chroma_step == 2 && i + WORDS <= count; i += WORDS) {
        const u32v both = (u32v)(3 * load_u8_as_u16(rows.u[0] + 2 * (first + i)) +
                                 load_u8_as_u16(rows.u[1] + 2 * (first + i)));
        store(pairs + i, (u8v)(layout.u_at ? both << 16 | both >> 16 : both));
    }
    for (; layout.sample == TL_U8 && layout.chroma_step == 1 && i + HALVES <= count; i += HALVES) {
        const u8v u = (u8v)(3 * load_u8_as_u16(rows.u[0] + first + i) +
                            load_u8_as_u16(rows.u[1] + first + i)),
                  v = (u8v)(3 * load_u8_as_u16(near_v + first + i) +
                            load_u8_as_u16(far_v + first + i));
        store(pairs + i, zip_lanes(zip_low(u, v, 2), zip_high(u, v, 2), 0));
        store(pairs + i + WORDS, zip_lanes(zip_low(u, v, 2), zip_high(u, v, 2), 1));
    }
    for (int64_t at = (first + i) * layout.chroma_step; i < count; i++, at += layout.chroma_step) {
        const int32_t u = 3 * tl_yuv_sample(&layout, rows.u[0], at + layout.u_at) +
                          tl_yuv_sample(&layout, rows.u[1], at + layout.u_at),
                      v = 3 * tl_yuv_sample(&layout, near_v, at + layout.v_at) +
                          tl_yuv_sample(&layout, far_v, at + layout.v_at);
        pairs[i] = (uint32_t)(u | v << 16);
    }
}

/* Fills `chroma` for the pixels from an even x on. */
INLINE void interpolate_block(const tl_yuv *frame, tl_yuv_layout layout, tl_yuv_rows rows,
                              int64_t x, int64_t count, uint32_t *restrict chroma) {
    if (!layout.across_shift) {
        blend_rows(layout, rows, x, count, chroma);
        for (int64_t i = 0; i < count; i++)
            chroma[i] *= 4;
        return;
    }
    uint32_t pairs[YUV_BLOCK / 2 + 2];
    const int64_t halved = (count + 1) / 2;
    blend_rows(layout, rows, tl_max(x / 2 - 1, 0), 1, pairs);
    blend_rows(layout, rows, x / 2, halved, pairs + 1);
    blend_rows(layout, rows, tl_min(x / 2 + halved, (frame->width - 1) / 2), 1, pairs + 1 + halved);
    const bool is_centred = frame->format.siting == TL_YUV_CENTER;
    for (int64_t i = 0; i < halved; i += WORDS) {
        const u32v before = (u32v)load(pairs + i), own = (u32v)load(pairs + i + 1),
                   after = (u32v)load(pairs + i + 2);
        const u8v even = (u8v)(3 * own + (is_centred ? before : own)),
                  odd = (u8v)(2 * own + after + (is_centred ? own : after));
        store(chroma + 2 * i, zip_lanes(zip_low(even, odd, 4), zip_high(even, odd, 4), 0));
        store(chroma + 2 * i + WORDS, zip_lanes(zip_low(even, odd, 4), zip_high(even, odd, 4), 1));
    }
}

INLINE i16v pair_of(int32_t of_u, int32_t of_v) {
    return (i16v)((u32v){0} + ((uint32_t)(uint16_t)of_u | (uint32_t)of_v << 16));
}

/* tl_yuv_level for whole vectors: the factors of chroma fit 16 bits. */
INLINE void make_bytes(const tl_yuv_factors *factors, const uint8_t *luma, const uint32_t *chroma,
                       int64_t count, uint8_t *planes) {
    const i16v pairs[3] = {pair_of(0, factors->red_v), pair_of(factors->green_u, factors->green_v),
                           pair_of(factors->blue_u, 0)};
    const int32_t added[3] = {factors->red, factors->green, factors->blue}, of_luma = factors->luma;
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        i32v levels[4];
        UNROLL
        for (int j = 0; j < 4; j++)
            levels[j] = (i32v)load_u8_as_u32(luma + i + j * WORDS) * of_luma;
        UNROLL
        for (int c = 0; c < 3; c++) {
            i32v sums[4];
            UNROLL
            for (int j = 0; j < 4; j++)
                sums[j] = (levels[j] + added[c] +
                           multiply_pairs((i16v)load(chroma + i + j * WORDS), pairs[c])) >>
                          TL_YUV_FRACTION_BITS;
            const u8v low = unzip_packed((u8v)pack_halves(sums[0], sums[1])),
                      high = unzip_packed((u8v)pack_halves(sums[2], sums[3]));
            store(planes + c * YUV_BLOCK + i, unzip_packed(pack_bytes((i16v)low, (i16v)high)));
        }
    }
}

INLINE void make_words(tl_yuv_factors factors, const uint16_t *restrict luma,
                       const uint32_t *restrict chroma, int64_t count, uint16_t *restrict planes) {
    for (int64_t i = 0; i < count; i++) {
        UNROLL
        for (int c = 0; c < 3; c++)
            planes[c * YUV_BLOCK + i] =
                (uint16_t)tl_yuv_level(&factors, TL_U16, c, luma[i], (int32_t)(chroma[i] & 0xFFFF),
                                       (int32_t)(chroma[i] >> 16));
    }
}

/* The steps and places of `layout` are constants. */
INLINE void convert_row_as(const tl_view *view, int64_t y, uint8_t *row, tl_yuv_layout layout) {
    const tl_yuv *frame = view->yuv;
    const tl_yuv_rows rows = tl_yuv_rows_of(view, y, 0);
    uint32_t chroma[YUV_BLOCK];
    uint16_t luma[YUV_BLOCK], planes[3 * YUV_BLOCK];
    layout.across_shift = frame->format.layout.across_shift;
    layout.unused_bits = frame->format.layout.unused_bits;
    for (int64_t done = 0; done < view->width;) {
        /* A last block overlaps the one before it, rather than be less than a vector. */
        done = tl_min(done, view->width - VECTOR_BYTES);
        const int64_t skew = (view->at.x + done) % 2, x = view->at.x + done - skew;
        const int64_t count = tl_min(view->width - done + skew, YUV_BLOCK);
        interpolate_block(frame, layout, rows, x, count, chroma);
        /* Whole vectors of bytes can be read where they lie. */
        const bool is_at_hand = layout.sample == TL_U8 && layout.luma_step == 1 &&
                                x + tl_round_up(count, VECTOR_BYTES) <= frame->width;
        for (int64_t i = 0; !is_at_hand && i < count; i++)
            tl_set_word((uint8_t *)luma, layout.sample, i,
                        (uint32_t)tl_yuv_sample(&layout, rows.luma,
                                                (x + i) * layout.luma_step + layout.luma_at));
        if (layout.sample == TL_U8)
            make_bytes(&frame->factors, is_at_hand ? rows.luma + x : (const uint8_t *)luma, chroma,
                       count, (uint8_t *)planes);
        else
            make_words(frame->factors, luma, chroma, count, planes);
        join_planes((uint8_t *)planes + skew * layout.sample, (int64_t)YUV_BLOCK * layout.sample,
                    view->pixel, count - skew, row + done * tl_pixel_bytes(view->pixel));
        done += count - skew;
    }
}

#define CONVERT_AS(bytes, of_luma, of_chroma, u, v)                                                \
    convert_row_as(view, y, row,                                                                   \
                   (tl_yuv_layout){.sample = (bytes),                                              \
                                   .luma_step = (of_luma),                                         \
                                   .luma_at = (of_luma) == 2 && !(u),                              \
                                   .chroma_step = (of_chroma),                                     \
                                   .u_at = (u),                                                    \
                                   .v_at = (v)})

static void convert_yuv(const tl_view *view, int64_t y, uint8_t *row) {
    const tl_yuv_layout *layout = &view->yuv->format.layout;
    if (layout->sample == TL_U16)
        layout->planes == 2 ? CONVERT_AS(TL_U16, 1, 2, 0, 1) : CONVERT_AS(TL_U16, 1, 1, 0, 0);
    else if (layout->planes == 1)
        layout->u_at ? CONVERT_AS(TL_U8, 2, 4, 1, 3) : CONVERT_AS(TL_U8, 2, 4, 0, 2);
    else if (layout->planes == 2)
        layout->u_at ? CONVERT_AS(TL_U8, 1, 2, 1, 0) : CONVERT_AS(TL_U8, 1, 2, 0, 1);
    else
        CONVERT_AS(TL_U8, 1, 1, 0, 0);
}

#endif
