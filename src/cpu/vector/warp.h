/* Warps, a block at a time. Elements are neighbouring output pixels. Gather instructions are slow,
 * so each pixel loads 16 bytes from where its taps start, and a transpose turns those into four
 * vectors of words. Weights come from their tables in the same way. */
#ifndef TL_CPU_VECTOR_WARP_H
#define TL_CPU_VECTOR_WARP_H

#include "base/memory.h"
#include "cpu/c/warp.h"
#include "cpu/filter_kernels.h"
#include "cpu/vector/common.h"
#include "cpu/vector/transpose.h"

/* ---- Where a row's pixels look ------------------------------------------------------------ */

/* 64-bit positions, as their two halves. */
typedef struct positions {
    u32v low, high;
} positions;

typedef struct warp_row {
    positions u_steps, v_steps; /* of each element, from the first */
    /* For each pixel: bytes to its first tap; and for u and v, bytes to its weights, and
     * tl_warp_fraction. Pixels past the block's width look at the source's start. */
    _Alignas(VECTOR_BYTES) int32_t source[TL_WARP_BLOCK];
    int32_t weights[2][TL_WARP_BLOCK];
    uint32_t fractions[2][TL_WARP_BLOCK];
} warp_row;

INLINE positions element_positions(int64_t step) {
    const u32v element = word_numbers();
    return (positions){element * (uint32_t)step, element * (uint32_t)(step >> 32) +
                                                     multiply_high_words(element, (uint32_t)step)};
}

INLINE void start_block(const tl_warp *warp, warp_row *row) {
    row->u_steps = element_positions(warp->u_per_x);
    row->v_steps = element_positions(warp->v_per_x);
}

/* Gives the floor, and notes what the weights need. */
INLINE u32v locate_axis(positions steps, int64_t first, int taps, bool fixed, int32_t *weights,
                        uint32_t *fractions) {
    const u32v low = steps.low + (uint32_t)first;
    const u32v high = steps.high + (uint32_t)(first >> 32) - (u32v)(low < steps.low);
    const u32v fraction = high << (64 - TL_WARP_BITS) | low >> (TL_WARP_BITS - 32);
    if (taps > 1 && fixed) {
        const u32v phase = ((fraction >> (31 - TL_WARP_PHASE_BITS)) + 1) >> 1;
        store(weights, (u8v)(phase * (uint32_t)(taps * sizeof(int16_t))));
    } else if (taps > 1) {
        const u32v phase = fraction >> (32 - TL_WARP_PHASE_BITS);
        store(weights, (u8v)(phase * (uint32_t)(taps * sizeof(float))));
        store(fractions, (u8v)fraction);
    }
    return high >> (TL_WARP_BITS - 32);
}

/* Row y's share of the next block's input, and its own output there. */
INLINE void fetch_for_row(const tl_warp_block *block, int y, int pixel_bytes) {
    const tl_warp_ahead *ahead = &block->ahead;
    if (!ahead->rows)
        return;
    for (int64_t j = y * ahead->each; j < tl_min((y + 1) * ahead->each, ahead->rows); j++)
        for (int64_t at = 0; at < ahead->row_bytes + TL_ALIGNMENT - 1; at += TL_ALIGNMENT)
            fetch_later(ahead->start, j * ahead->stride + at);
    UNROLL
    for (int at = 0; at < TL_WARP_BLOCK * pixel_bytes; at += TL_ALIGNMENT)
        fetch_later(block->rows[y],
                    block->skip + TL_WARP_BLOCK * pixel_bytes + TL_ALIGNMENT - 1 + at);
}

INLINE void locate_row(const tl_warp *warp, const tl_warp_block *block, int y, int taps, bool fixed,
                       int pixel_bytes, warp_row *row) {
    fetch_for_row(block, y, pixel_bytes);
    const int64_t u = block->u + y * warp->u_per_y, v = block->v + y * warp->v_per_y;
    for (int x = 0; x < block->width; x += WORDS) {
        const u32v left = locate_axis(row->u_steps, u + x * warp->u_per_x, taps, fixed,
                                      row->weights[0] + x, row->fractions[0] + x);
        const u32v top = locate_axis(row->v_steps, v + x * warp->v_per_x, taps, fixed,
                                     row->weights[1] + x, row->fractions[1] + x);
        const u32v offsets = top * (uint32_t)block->stride + left * (uint32_t)pixel_bytes;
        store(row->source + x, (u8v)(offsets & (u32v)((i32v)word_numbers() < block->width - x)));
    }
}

/* The 16 bytes at each offset: those of element 4 g + k are lane g of vector k. */
INLINE void load_at(const void *base, const int32_t *offsets, u8v loaded[4]) {
    UNROLL
    for (int k = 0; k < 4; k++) {
        const uint8_t *from[LANES];
        UNROLL
        for (int g = 0; g < LANES; g++)
            from[g] = (const uint8_t *)base + offsets[4 * g + k];
        loaded[k] = load_lanes(from, 1, 0);
    }
}

/* Vector k has word k from each element's offset. */
INLINE void gather_words(const void *base, const int32_t *offsets, u8v words[4]) {
    load_at(base, offsets, words);
    transpose_lanes(words, 4);
}

/* Stores the first four pixels of each lane, one after another. */
INLINE void store_fours(uint8_t *out, u8v v, int pixel_bytes, int64_t pixels_left) {
    const u32v element = word_numbers();
    const uint32_t words = (uint32_t)pixel_bytes;
    if (pixel_bytes < 4)
        v = (u8v)permute((u32v)v, element / words * 4 + element % words);
    store_up_to(out, v, WORDS * pixel_bytes, pixels_left * pixel_bytes);
}

/* ---- One tap ------------------------------------------------------------------------------ */

/* All but a row's last pixel move a size that is one instruction; the next covers the excess. */
INLINE void pick_pixels(const tl_warp *warp, const tl_warp_block *given, int bytes, int moved) {
    const tl_warp_block block = *given;
    warp_row row;
    start_block(warp, &row);
    for (int y = 0; y < block.height; y++) {
        locate_row(warp, &block, y, 1, true, bytes, &row);
        uint8_t *out = block.rows[y] + block.skip;
        const int64_t last = block.width - 1;
#pragma GCC unroll 4
        for (int64_t x = 0; x < last; x++)
            memcpy(out + x * bytes, block.source + row.source[x], (size_t)moved);
        memcpy(out + last * bytes, block.source + row.source[last], (size_t)bytes);
    }
}

static void warp_nearest(const tl_warp *warp, const tl_warp_block *block) {
    switch (tl_pixel_bytes(block->pixel)) {
    case 1: pick_pixels(warp, block, 1, 1); break;
    case 2: pick_pixels(warp, block, 2, 2); break;
    case 3: pick_pixels(warp, block, 3, 4); break;
    case 4: pick_pixels(warp, block, 4, 4); break;
    case 6: pick_pixels(warp, block, 6, 8); break;
    case 8: pick_pixels(warp, block, 8, 8); break;
    case 12: pick_pixels(warp, block, 12, 16); break;
    default: pick_pixels(warp, block, 16, 16);
    }
}

/* `height` rows of the block, from (x, y) to its right edge. */
INLINE void pick_rest(const tl_warp *warp, tl_warp_block block, int x, int y, int height) {
    block.u += y * warp->u_per_y;
    block.v += x * warp->v_per_x;
    block.rows += y;
    block.ahead.rows = 0;
    block.skip += (int64_t)x * tl_pixel_bytes(block.pixel);
    block.width -= x;
    block.height = height;
    if (block.width && block.height)
        warp_nearest(warp, &block);
}

/* Makes as much of the block as whole squares cover, and the rest as any warp would. A pixel of
 * three bytes is transposed as four. */
INLINE void turn_pixels(const tl_warp *warp, const tl_warp_block *given, int bytes) {
    static const uint8_t spread[LANE_BYTES] = {0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
    const tl_warp_block block = *given;
    const int element = bytes == 3 ? 4 : bytes, side = LANE_BYTES / element;
    const int width = block.width / (side * LANES) * side * LANES;
    const int height = block.height / side * side;
    const int64_t down = warp->v_per_x > 0 ? block.stride : -(int64_t)block.stride;
    const bool ascends = warp->u_per_y > 0;
    const uint8_t *corner = block.source + (int64_t)tl_warp_floor(block.v) * block.stride +
                            (int64_t)tl_warp_floor(block.u) * bytes;
    for (int y = 0; y < height; y += side) {
        for (int k = 0; k < side; k++)
            fetch_for_row(&block, y + k, bytes);
        const uint8_t *column = corner + (ascends ? y : 1 - side - y) * bytes;
        for (int x = 0; x < width; x += side * LANES) {
            u8v square[LANE_BYTES];
            UNROLL
            for (int k = 0; k < side; k++) {
                const uint8_t *from[LANES];
                UNROLL
                for (int g = 0; g < LANES; g++)
                    from[g] = column + (x + g * side + k) * down;
                square[k] = load_lanes(from, 1, 0);
                if (bytes == 3)
                    square[k] = shuffle(square[k], repeat_lane(spread));
            }
            transpose_lanes(square, element);
            UNROLL
            for (int k = 0; k < side; k++) {
                uint8_t *out =
                    block.rows[y + (ascends ? k : side - 1 - k)] + block.skip + x * bytes;
                if (bytes == 3)
                    store_fours(out, drop_fourth_bytes(square[k]), 3, WORDS);
                else
                    store(out, square[k]);
            }
        }
    }
    pick_rest(warp, block, width, 0, height);
    pick_rest(warp, block, 0, height, block.height - height);
}

static void warp_turn(const tl_warp *warp, const tl_warp_block *block) {
    if (tl_pixel_bytes(block->pixel) <= 4)
        FOR_CHANNELS(tl_pixel_bytes(block->pixel), turn_pixels, warp, block);
    else
        warp_nearest(warp, block);
}

/* ---- Fixed point -------------------------------------------------------------------------- */

/* Makes word c of a lane channel c's taps: the first two in its low bytes, and if there are four
 * the others in its high bytes. */
INLINE u8v taps_by_channel(int taps, int channels) {
    const uint32_t c = (uint32_t)channels;
    const uint32_t high = taps == 4 ? 2 * c << 8 | 3 * c << 24 : NO_BYTE * 0x01000100u;
    return (u8v)(word_numbers() % 4 * 0x01010101u + (c << 16 | high));
}

/* Adds `taps`, two or four, to each channel's sum. */
INLINE void add_fixed_taps(const uint8_t *source, const int32_t *offsets, const u8v *weights,
                           int taps, int channels, i32v *sums) {
    u8v words[4];
    load_at(source, offsets, words);
    UNROLL
    for (int k = 0; k < 4; k++)
        words[k] = shuffle(words[k], taps_by_channel(taps, channels));
    transpose_lanes(words, 4);
    UNROLL
    for (int c = 0; c < channels; c++) {
        const u16v both = (u16v)words[c];
        sums[c] = (i32v)add_pairs((u32v)sums[c], (i16v)(taps == 4 ? both & UINT8_MAX : both),
                                  (i16v)weights[0]);
        if (taps == 4)
            sums[c] = (i32v)add_pairs((u32v)sums[c], (i16v)(both >> 8), (i16v)weights[1]);
    }
}

/* Word k has the weights of taps 2 k and 2 k + 1. */
INLINE void fixed_weights(const tl_warp *warp, const int32_t *offsets, int taps, u8v pairs[4]) {
    if (taps > 2) {
        gather_words(warp->fixed, offsets, pairs);
        return;
    }
    const u32v second = (u32v)load(offsets) * (TL_WARP_ONE / TL_WARP_PHASES / 4);
    pairs[0] = (u8v)((TL_WARP_ONE - second) | second << 16);
}

/* Two rows' sums, rounded, as pairs of halves. */
INLINE i16v join_rows(u32v upper, u32v lower) {
    return (i16v)choose((i32v)repeat_word(UINT16_MAX), upper >> TL_WARP_ROW_SHIFT,
                        lower << (16 - TL_WARP_ROW_SHIFT));
}

INLINE u8v blend_fixed(const tl_warp *warp, const tl_warp_block *block, const warp_row *row, int x,
                       int taps, int channels) {
    u8v across[4], down[4];
    fixed_weights(warp, row->weights[0] + x, taps, across);
    fixed_weights(warp, row->weights[1] + x, taps, down);
    i32v totals[TL_MAX_CHANNELS];
    UNROLL
    for (int c = 0; c < TL_MAX_CHANNELS; c++)
        totals[c] = (i32v)repeat_word(1 << (TL_WARP_COLUMN_SHIFT - 1));
    const uint8_t *source = block->source;
#pragma GCC unroll 1
    for (int pair = 0; pair < taps / 2; pair++) {
        i32v sums[2][TL_MAX_CHANNELS];
        UNROLL
        for (int j = 0; j < 2; j++) {
            const uint8_t *line = source + (int64_t)(2 * pair + j) * block->stride;
            UNROLL
            for (int c = 0; c < channels; c++)
                sums[j][c] = (i32v)repeat_word(1 << (TL_WARP_ROW_SHIFT - 1));
            add_fixed_taps(line, row->source + x, across, taps > 2 ? 4 : 2, channels, sums[j]);
            if (taps == 6)
                add_fixed_taps(line + 4 * channels, row->source + x, across + 2, 2, channels,
                               sums[j]);
        }
        UNROLL
        for (int c = 0; c < channels; c++)
            totals[c] = (i32v)add_pairs(
                (u32v)totals[c], join_rows((u32v)sums[0][c], (u32v)sums[1][c]), (i16v)down[pair]);
    }
    return pack_bytes(
        pack_halves(totals[0] >> TL_WARP_COLUMN_SHIFT, totals[1] >> TL_WARP_COLUMN_SHIFT),
        pack_halves(totals[2] >> TL_WARP_COLUMN_SHIFT, totals[3] >> TL_WARP_COLUMN_SHIFT));
}

INLINE void warp_fixed_of(const tl_warp *warp, const tl_warp_block *given, int taps, int channels) {
    /* From four samples of each channel to four pixels. */
    static const uint8_t interleave[TL_MAX_CHANNELS][LANE_BYTES] = {
        {0, 1, 2, 3},
        {0, 4, 1, 5, 2, 6, 3, 7},
        {0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11},
        {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}};
    const tl_warp_block block = *given;
    const u8v order = repeat_lane(interleave[channels - 1]);
    warp_row row;
    start_block(warp, &row);
    for (int y = 0; y < block.height; y++) {
        locate_row(warp, &block, y, taps, true, channels, &row);
        uint8_t *out = block.rows[y] + block.skip;
        for (int x = 0; x < block.width; x += WORDS) {
            const u8v planes = blend_fixed(warp, &block, &row, x, taps, channels);
            store_fours(out + x * channels, shuffle(planes, order), channels, block.width - x);
        }
    }
}

static void warp_fixed(const tl_warp *warp, const tl_warp_block *block) {
    if (warp->taps == 2)
        FOR_CHANNELS(block->pixel.channels, warp_fixed_of, warp, block, 2);
    else if (warp->taps == 4)
        FOR_CHANNELS(block->pixel.channels, warp_fixed_of, warp, block, 4);
    else
        FOR_CHANNELS(block->pixel.channels, warp_fixed_of, warp, block, 6);
}

/* ---- Floats ------------------------------------------------------------------------------- */

/* tl_warp_weight, for each tap. */
INLINE void real_weights(const tl_warp *warp, const warp_row *row, int axis, int x, int taps,
                         f32v *weights) {
    const uint32_t steps = 1u << (32 - TL_WARP_PHASE_BITS);
    const f32v share =
        to_floats((u32v)load(row->fractions[axis] + x) & (steps - 1)) * (1.0f / (float)steps);
    if (taps == 2) { /* its table is a straight line, and every term here is exact */
        const f32v step = repeat_float(1.0f / TL_WARP_PHASES);
        const f32v here = to_floats((u32v)load(row->fractions[axis] + x) / steps) * step;
        weights[0] = multiply_add(share, -step, 1.0f - here);
        weights[1] = multiply_add(share, step, here);
        return;
    }
    u8v table[2 * TL_MAX_WARP_TAPS];
    UNROLL
    for (int i = 0; i < 2 * taps; i += 4)
        gather_words(warp->real + i, row->weights[axis] + x, table + i);
    UNROLL
    for (int i = 0; i < taps; i++)
        weights[i] = multiply_add(share, (f32v)table[taps + i] - (f32v)table[i], (f32v)table[i]);
}

/* Each pixel's 16 bytes are stored in turn, over the excess of the one before. */
INLINE void store_lane_pixels(uint8_t *out, const u8v pixels[4], int channels) {
    UNROLL
    for (int element = 0; element < WORDS; element++)
        memcpy(out + element * channels * TL_F32,
               (const uint8_t *)&pixels[element % 4] + element / 4 * LANE_BYTES, LANE_BYTES);
}

INLINE void store_float_pixels(uint8_t *out, u8v planes[4], int channels) {
    if (channels == 1) {
        store(out, planes[0]);
        return;
    }
    transpose_lanes(planes, TL_F32);
    store_lane_pixels(out, planes, channels);
}

INLINE void blend_real(const tl_warp *warp, const tl_warp_block *block, const warp_row *row, int x,
                       uint8_t *out, int taps, int channels) {
    f32v weights[2][TL_MAX_WARP_TAPS];
#pragma GCC unroll 1
    for (int axis = 0; axis < 2; axis++)
        real_weights(warp, row, axis, x, taps, weights[axis]);
    u8v totals[4] = {0};
#pragma GCC unroll 1
    for (int j = 0; j < taps; j++) {
        const uint8_t *line = block->source + (int64_t)j * block->stride;
        f32v sums[TL_MAX_CHANNELS] = {0};
        UNROLL
        for (int first = 0; first < taps * channels; first += 4) {
            u8v words[4];
            gather_words(line + first * TL_F32, row->source + x, words);
            UNROLL
            for (int k = 0; k < 4; k++) {
                const int i = (first + k) / channels, c = (first + k) % channels;
                if (i < taps)
                    sums[c] = multiply_add(weights[0][i], (f32v)words[k], sums[c]);
            }
        }
        UNROLL
        for (int c = 0; c < channels; c++)
            totals[c] = (u8v)multiply_add(weights[1][j], sums[c], (f32v)totals[c]);
    }
    store_float_pixels(out, totals, channels);
}

/* Three or four channels fill a lane, so here it holds one pixel, and no sample is transposed. */
INLINE void blend_lanes(const tl_warp *warp, const tl_warp_block *block, const warp_row *row, int x,
                        uint8_t *out, int taps, int channels) {
    f32v weights[2][TL_MAX_WARP_TAPS];
    UNROLL
    for (int axis = 0; axis < 2; axis++)
        real_weights(warp, row, axis, x, taps, weights[axis]);
    u8v pixels[4];
    UNROLL
    for (int k = 0; k < 4; k++) {
        const u8v spread = (u8v)repeat_word((uint32_t)k * 0x04040404u + 0x03020100u);
        const uint8_t *from[LANES];
        UNROLL
        for (int g = 0; g < LANES; g++)
            from[g] = block->source + row->source[x + 4 * g + k];
        f32v total = {0};
        UNROLL
        for (int j = 0; j < taps; j++) {
            f32v sum = {0};
            UNROLL
            for (int i = 0; i < taps; i++)
                sum = multiply_add(
                    (f32v)shuffle((u8v)weights[0][i], spread),
                    (f32v)load_lanes(from, 1, (int64_t)j * block->stride + i * channels * TL_F32),
                    sum);
            total = multiply_add((f32v)shuffle((u8v)weights[1][j], spread), sum, total);
        }
        pixels[k] = (u8v)total;
    }
    store_lane_pixels(out, pixels, channels);
}

INLINE void warp_real_of(const tl_warp *warp, const tl_warp_block *given, int taps, int channels) {
    const tl_warp_block block = *given;
    warp_row row;
    start_block(warp, &row);
    for (int y = 0; y < block.height; y++) {
        locate_row(warp, &block, y, taps, false, channels * TL_F32, &row);
        uint8_t *out = block.rows[y] + block.skip;
        for (int x = 0; x < block.width; x += WORDS)
            if (channels > 2 && taps == 2)
                blend_lanes(warp, &block, &row, x, out + x * channels * TL_F32, taps, channels);
            else
                blend_real(warp, &block, &row, x, out + x * channels * TL_F32, taps, channels);
    }
}

static void warp_real(const tl_warp *warp, const tl_warp_block *block) {
    if (warp->taps == 2)
        FOR_CHANNELS(block->pixel.channels, warp_real_of, warp, block, 2);
    else if (warp->taps == 4)
        FOR_CHANNELS(block->pixel.channels, warp_real_of, warp, block, 4);
    else
        FOR_CHANNELS(block->pixel.channels, warp_real_of, warp, block, 6);
}

#endif
