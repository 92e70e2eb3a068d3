/* Warps of pixels that have many bands. Elements are one pixel's bands, so a tap is a plain load.
 * Each store may run into the next pixel, which is written after it. */
#ifndef TL_CPU_VECTOR_WARP_BANDS_H
#define TL_CPU_VECTOR_WARP_BANDS_H

#include "cpu/vector/warp.h"

static void warp_bands_nearest(const tl_warp *warp, const tl_warp_block *block) {
    const int bytes = tl_pixel_bytes(block->pixel);
    if (bytes <= 8)
        pick_pixels(warp, block, bytes, 8);
    else if (bytes <= 16)
        pick_pixels(warp, block, bytes, 16);
    else if (bytes <= 32)
        pick_pixels(warp, block, bytes, 32);
    else if (bytes <= 64)
        pick_pixels(warp, block, bytes, 64);
    else
        pick_pixels(warp, block, bytes, bytes);
}

INLINE i16v weight_pair(const uint8_t *weights, int pair) {
    uint32_t both;
    memcpy(&both, weights + pair * sizeof both, sizeof both);
    return (i16v)repeat_word(both);
}

/* HALVES bands of one pixel, in the first half of the result. */
INLINE u8v blend_fixed_bands(const uint8_t *source, int64_t stride, int bands,
                             const uint8_t *across, const uint8_t *down, int taps) {
    u32v totals[2];
    totals[0] = totals[1] = repeat_word(1 << (TL_WARP_COLUMN_SHIFT - 1));
    UNROLL
    for (int pair = 0; pair < taps / 2; pair++) {
        u32v sums[2][2];
        UNROLL
        for (int j = 0; j < 2; j++) {
            const uint8_t *line = source + (2 * pair + j) * stride;
            sums[j][0] = sums[j][1] = repeat_word(1 << (TL_WARP_ROW_SHIFT - 1));
            UNROLL
            for (int i = 0; i < taps; i += 2) {
                const u8v left = (u8v)load_u8_as_u16(line + i * bands);
                const u8v right = (u8v)load_u8_as_u16(line + (i + 1) * bands);
                const i16v weights = weight_pair(across, i / 2);
                sums[j][0] = add_pairs(sums[j][0], (i16v)zip_low(left, right, 2), weights);
                sums[j][1] = add_pairs(sums[j][1], (i16v)zip_high(left, right, 2), weights);
            }
        }
        UNROLL
        for (int k = 0; k < 2; k++)
            totals[k] =
                add_pairs(totals[k], join_rows(sums[0][k], sums[1][k]), weight_pair(down, pair));
    }
    const i16v halves = pack_halves((i32v)totals[0] >> TL_WARP_COLUMN_SHIFT,
                                    (i32v)totals[1] >> TL_WARP_COLUMN_SHIFT);
    return unzip_packed(pack_bytes(halves, halves));
}

INLINE void warp_bands_fixed_of(const tl_warp *warp, const tl_warp_block *given, int taps) {
    const tl_warp_block block = *given;
    const int bands = block.pixel.channels;
    const uint8_t *table = (const uint8_t *)warp->fixed;
    warp_row row;
    start_block(warp, &row);
    for (int y = 0; y < block.height; y++) {
        locate_row(warp, &block, y, taps, true, bands, &row);
        uint8_t *out = block.rows[y] + block.skip;
        for (int x = 0; x < block.width; x++)
            for (int c = 0; c < bands; c += HALVES)
                store_up_to(out + x * bands + c,
                            blend_fixed_bands(block.source + row.source[x] + c, block.stride, bands,
                                              table + row.weights[0][x], table + row.weights[1][x],
                                              taps),
                            HALVES, (block.width - x) * bands - c);
    }
}

static void warp_bands_fixed(const tl_warp *warp, const tl_warp_block *block) {
    if (warp->taps == 2)
        warp_bands_fixed_of(warp, block, 2);
    else if (warp->taps == 4)
        warp_bands_fixed_of(warp, block, 4);
    else
        warp_bands_fixed_of(warp, block, 6);
}

/* WORDS bands of pixel k of those that `weights` are for. */
INLINE f32v blend_real_bands(const uint8_t *source, int64_t stride, int64_t bytes,
                             f32v weights[2][TL_MAX_WARP_TAPS], int k, int taps) {
    f32v total = {0};
    UNROLL
    for (int j = 0; j < taps; j++) {
        f32v sum = {0};
        UNROLL
        for (int i = 0; i < taps; i++)
            sum = multiply_add(repeat_float(weights[0][i][k]),
                               (f32v)load(source + j * stride + i * bytes), sum);
        total = multiply_add(repeat_float(weights[1][j][k]), sum, total);
    }
    return total;
}

INLINE void warp_bands_real_of(const tl_warp *warp, const tl_warp_block *given, int taps) {
    const tl_warp_block block = *given;
    const int bytes = block.pixel.channels * TL_F32;
    f32v weights[2][TL_MAX_WARP_TAPS] = {0};
    warp_row row;
    start_block(warp, &row);
    for (int y = 0; y < block.height; y++) {
        locate_row(warp, &block, y, taps, false, bytes, &row);
        for (int x = 0; x < block.width; x++) {
            for (int axis = 0; x % WORDS == 0 && axis < 2; axis++)
                real_weights(warp, &row, axis, x, taps, weights[axis]);
            for (int at = 0; at < bytes; at += VECTOR_BYTES)
                store(block.rows[y] + block.skip + x * bytes + at,
                      (u8v)blend_real_bands(block.source + row.source[x] + at, block.stride, bytes,
                                            weights, x % WORDS, taps));
        }
    }
}

static void warp_bands_real(const tl_warp *warp, const tl_warp_block *block) {
    if (warp->taps == 2)
        warp_bands_real_of(warp, block, 2);
    else if (warp->taps == 4)
        warp_bands_real_of(warp, block, 4);
    else
        warp_bands_real_of(warp, block, 6);
}

#endif
