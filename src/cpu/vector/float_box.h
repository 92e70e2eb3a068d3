/* The float box. A compensated sum along x is serial, so there the elements are rows: a few blocks
 * at a time are transposed, summed and transposed back. */
#ifndef TL_CPU_VECTOR_FLOAT_BOX_H
#define TL_CPU_VECTOR_FLOAT_BOX_H

#include "cpu/vector/floats.h"
#include "cpu/vector/transpose.h"

enum { TRANSPOSED_PIXELS = 64 }; /* at a time, rounded up to whole blocks */

/* Vector i gets sample first + i of every row. Both work in fours. */
static void rows_to_columns(const uint8_t *const rows[WORDS], int64_t first, f32v *columns,
                            int64_t count) {
    for (int64_t i = 0; i < count; i += 4) {
        u8v square[4];
        UNROLL
        for (int k = 0; k < 4; k++) {
            const uint8_t *from[LANES];
            UNROLL
            for (int g = 0; g < LANES; g++)
                from[g] = rows[4 * g + k] + (first + i) * TL_F32;
            square[k] = load_lanes(from, 1, 0);
        }
        transpose_lanes(square, TL_F32);
        UNROLL
        for (int k = 0; k < 4; k++)
            columns[i + k] = (f32v)square[k];
    }
}

static void columns_to_rows(const f32v *columns, uint8_t *const rows[WORDS], int64_t first,
                            int64_t count) {
    for (int64_t i = 0; i < count; i += 4) {
        u8v square[4] = {(u8v)columns[i], (u8v)columns[i + 1], (u8v)columns[i + 2],
                         (u8v)columns[i + 3]};
        transpose_lanes(square, TL_F32);
        UNROLL
        for (int k = 0; k < 4; k++) {
            uint8_t *to[LANES];
            UNROLL
            for (int g = 0; g < LANES; g++)
                to[g] = rows[4 * g + k] + (first + i) * TL_F32;
            store_lanes(to, 1, 0, square[k]);
        }
    }
}

/* Windows 0 .. count - 1, in blocks of `side` that begin at `start`, which is not positive. */
INLINE void sum_blocks(const f32v *in, int64_t start, int64_t side, f32v *out, int64_t count,
                       int channels) {
    for (; start < count; start += side) {
        f32v tail[TL_MAX_CHANNELS] = {0}, tail_excess[TL_MAX_CHANNELS] = {0};
        f32v head[TL_MAX_CHANNELS] = {0}, head_excess[TL_MAX_CHANNELS] = {0};
        for (int64_t x = start + side - 1; x >= tl_max(start, 0); x--) {
            UNROLL
            for (int c = 0; c < channels; c++) {
                add_compensated(&tail[c], &tail_excess[c], in[x * channels + c]);
                out[x * channels + c] = tail[c];
            }
        }
        for (int64_t x = start + 1; x < tl_min(start + side, count); x++) {
            UNROLL
            for (int c = 0; c < channels; c++) {
                add_compensated(&head[c], &head_excess[c], in[(x + side - 1) * channels + c]);
                if (x >= 0)
                    out[x * channels + c] += head[c];
            }
        }
    }
}

static void sum_windows(const tl_stage *stage, int64_t phase, const uint8_t *const *padded,
                        uint8_t *const *sums, int rows, float *scratch) {
    const uint8_t *from[WORDS];
    uint8_t *to[WORDS];
    for (int row = 0; row < WORDS; row++) {
        from[row] = padded[tl_min(row, rows - 1)];
        to[row] = sums[tl_min(row, rows - 1)];
    }
    const int channels = stage->in.pixel.channels;
    const int64_t side = 2 * (int64_t)stage->window.radius_x + 1;
    const int64_t step = tl_round_up(TRANSPOSED_PIXELS, side);
    for (int64_t start = -phase; start < stage->in.width; start += step) {
        const int64_t x = tl_max(start, 0), count = tl_min(start + step, stage->in.width) - x;
        const int64_t samples = (count + side - 1) * channels;
        f32v *in = (f32v *)scratch, *out = in + tl_round_up(samples, 4);
        rows_to_columns(from, x * channels, in, samples);
        FOR_CHANNELS(channels, sum_blocks, in, start - x, side, out, count);
        columns_to_rows(out, to, x * channels, count * channels);
    }
}

static void add_floats(const float *terms, const float *before, float *after, float *excess,
                       int64_t count) {
    for (int64_t i = 0; i < count; i += WORDS) {
        f32v total = (f32v)load(before + i), lost = (f32v)load(excess + i);
        add_compensated(&total, &lost, (f32v)load(terms + i));
        store(after + i, (u8v)total);
        store(excess + i, (u8v)lost);
    }
}

static void mean_floats(const float *tails, const float *heads, float scale, uint8_t *out,
                        int64_t count) {
    for (int64_t i = 0; i < count; i += WORDS)
        store_numbers(out, i, count, ((f32v)load(tails + i) + (f32v)load(heads + i)) * scale,
                      TL_F32);
}

#endif
