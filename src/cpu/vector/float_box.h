/* The float box. A compensated sum along x is serial, so there the lanes are rows: a few blocks at
 * a time are transposed, summed and transposed back. */
#ifndef TL_CPU_VECTOR_FLOAT_BOX_H
#define TL_CPU_VECTOR_FLOAT_BOX_H

#include "cpu/vector/floats.h"

enum { TRANSPOSED_PIXELS = 64 }; /* at a time, rounded up to whole blocks */

/* Vector i gets sample first + i of every row. Both work in fours. */
static void rows_to_lanes(const uint8_t *const rows[LANES], int64_t first, vf32 *lanes,
                          int64_t count) {
    for (int64_t i = 0; i < count; i += 4) {
        vu8 square[4];
        UNROLL
        for (int k = 0; k < 4; k++) {
            const uint8_t *from[GROUPS];
            UNROLL
            for (int g = 0; g < GROUPS; g++)
                from[g] = rows[4 * g + k] + (first + i) * TL_F32;
            square[k] = load_groups(from);
        }
        transpose_groups(square, TL_F32);
        UNROLL
        for (int k = 0; k < 4; k++)
            lanes[i + k] = (vf32)square[k];
    }
}

static void lanes_to_rows(const vf32 *lanes, uint8_t *const rows[LANES], int64_t first,
                          int64_t count) {
    for (int64_t i = 0; i < count; i += 4) {
        vu8 square[4] = {(vu8)lanes[i], (vu8)lanes[i + 1], (vu8)lanes[i + 2], (vu8)lanes[i + 3]};
        transpose_groups(square, TL_F32);
        UNROLL
        for (int k = 0; k < 4; k++) {
            uint8_t *to[GROUPS];
            UNROLL
            for (int g = 0; g < GROUPS; g++)
                to[g] = rows[4 * g + k] + (first + i) * TL_F32;
            store_groups(to, square[k]);
        }
    }
}

/* Windows 0 .. count - 1, in blocks of `side` that begin at `start`, which is not positive. */
TL_INLINE void sum_blocks(const vf32 *in, int64_t start, int64_t side, vf32 *out, int64_t count,
                          int channels) {
    for (; start < count; start += side) {
        vector_sum tail[TL_MAX_CHANNELS] = {0}, head[TL_MAX_CHANNELS] = {0};
        for (int64_t x = start + side - 1; x >= tl_max(start, 0); x--) {
            UNROLL
            for (int c = 0; c < channels; c++) {
                tail[c] = sum_add(tail[c], in[x * channels + c]);
                out[x * channels + c] = tail[c].total;
            }
        }
        for (int64_t x = start + 1; x < tl_min(start + side, count); x++) {
            UNROLL
            for (int c = 0; c < channels; c++) {
                head[c] = sum_add(head[c], in[(x + side - 1) * channels + c]);
                if (x >= 0)
                    out[x * channels + c] += head[c].total;
            }
        }
    }
}

static void sum_windows(const tl_stage *stage, int64_t phase, const uint8_t *const *padded,
                        uint8_t *const *sums, int rows, float *scratch) {
    const uint8_t *from[LANES];
    uint8_t *to[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        from[lane] = padded[tl_min(lane, rows - 1)];
        to[lane] = sums[tl_min(lane, rows - 1)];
    }
    const int channels = stage->in.pixel.channels;
    const int64_t side = 2 * (int64_t)stage->window.radius_x + 1;
    const int64_t step = tl_round_up(TRANSPOSED_PIXELS, side);
    for (int64_t start = -phase; start < stage->in.width; start += step) {
        const int64_t x = tl_max(start, 0), count = tl_min(start + step, stage->in.width) - x;
        const int64_t samples = (count + side - 1) * channels;
        vf32 *in = (vf32 *)scratch, *out = in + tl_round_up(samples, 4);
        rows_to_lanes(from, x * channels, in, samples);
        FOR_CHANNELS(channels, sum_blocks, in, start - x, side, out, count);
        lanes_to_rows(out, to, x * channels, count * channels);
    }
}

static void add_floats(const float *terms, const float *before, float *after, float *excess,
                       int64_t count) {
    for (int64_t i = 0; i < count; i += LANES) {
        const vector_sum sum = sum_add((vector_sum){(vf32)load(before + i), (vf32)load(excess + i)},
                                       (vf32)load(terms + i));
        store(after + i, (vu8)sum.total);
        store(excess + i, (vu8)sum.excess);
    }
}

static void mean_floats(const float *tails, const float *heads, float scale, uint8_t *out,
                        int64_t count) {
    for (int64_t i = 0; i < count; i += LANES)
        store_numbers(out, i, count, ((vf32)load(tails + i) + (vf32)load(heads + i)) * scale,
                      TL_F32);
}

#endif
