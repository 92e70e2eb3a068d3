/* An affine map, in square tiles of the output. If IS_STAGED, the box around all of a tile's taps
 * is first brought into shared memory, row by row, so that device memory is read in order at any
 * angle and edges cost nothing afterwards. Otherwise, where that box would be too large, each tap
 * is read from the source. A thread makes RUN pixels side by side at a time. */
#include "gpu/kernels/dots.h"
#include "gpu/stages/window/tile.clh"

enum {
    PIXEL_WORDS = (TL_IN_SAMPLE * TL_IN_CHANNELS + 3) / 4,
    LEAD = TAPS == 1 ? 0 : TAPS / 2 - 1, /* taps before floor(u) */
    LANES = TL_WARP_TILE / RUN,
    STEP = TL_THREADS / LANES /* rows */
};

typedef struct packed_pixel {
    uint32_t word[PIXEL_WORDS];
} packed_pixel;

TL_FUNCTION packed_pixel pack_pixel(tl_words words) {
    packed_pixel pixel;
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++)
        tl_put_sample(pixel.word, c, TL_IN_SAMPLE, words.c[c]);
    return pixel;
}

TL_FUNCTION tl_words unpack_pixel(packed_pixel pixel) {
    tl_words words = all_words(0);
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++)
        words.c[c] = take_sample(pixel.word, c, TL_IN_SAMPLE);
    return words;
}

TL_FUNCTION TL_LOCAL packed_pixel *staged(const tl_call *call, tile box, int32_t column,
                                          int32_t row) {
    return (TL_LOCAL packed_pixel *)call->shared + row * box.pitch + column;
}

TL_FUNCTION void put_pixel(const tl_call *call, tile box, int32_t column, int32_t row,
                           tl_words words) {
    *staged(call, box, column, row) = pack_pixel(words);
}

/* The bytes of a word beyond the pixel's are never looked at. */
TL_FUNCTION void put_quad(const tl_call *call, tile box, int32_t column, int32_t row,
                          raw_quad raw) {
    tl_words quad[TL_QUAD];
    unpack_quad(call, raw, quad);
    UNROLL
    for (int i = 0; i < TL_QUAD; i++) {
        packed_pixel pixel = pack_pixel(quad[i]);
        if (MOVES_BYTES)
            pixel.word[0] =
                pick_bytes(raw.word, place_in_quad(i, 0), place_in_quad(i, min(1, (int)ALPHA)),
                           place_in_quad(i, min(2, (int)ALPHA)), place_in_quad(i, ALPHA));
        *staged(call, box, column + i, row) = pixel;
    }
}

TL_FUNCTION tl_words fill_of(const tl_warp_parameters *parameters) {
    tl_words fill;
    UNROLL
    for (int c = 0; c < 4; c++)
        fill.c[c] = parameters->fill[c];
    return fill;
}

/* Much of a box may be fill, which is quicker to lay down in quads than as the tile's frame. */
TL_FUNCTION void load_box(const tl_call *call, const tl_warp_parameters *parameters, tile box) {
    const tl_words fill = fill_of(parameters);
    area needed = box.place;
    if (parameters->edge == TL_EDGE_ZERO && !holds(image_area(call, 0, 0), box.place)) {
        needed = area_of(0, 0, (call->from.width + TL_QUAD - 1) & -TL_QUAD, call->from.height);

        const int32_t step = TL_THREADS / box.quads, column = call->thread % box.quads * TL_QUAD;
        const int32_t x = box.place.left + column, first = call->thread / box.quads;
        NO_UNROLL
        for (int32_t row = first; first < step && row < box.rows; row += step) {
            if (holds(needed, area_of(x, box.place.top + row, x + 1, box.place.top + row + 1)))
                continue;
            UNROLL
            for (int i = 0; i < TL_QUAD; i++)
                put_pixel(call, box, column + i, row, fill);
        }
    }
    load_tile(call, box, needed, (tl_edge)parameters->edge, fill);
}

/* (column, row) is in the box if it is staged, else in the source. */
TL_FUNCTION packed_pixel read_tap(const tl_call *call, const tl_warp_parameters *parameters,
                                  tile box, int32_t column, int32_t row) {
    if (IS_STAGED)
        return *staged(call, box, column, row);
    const tl_edge edge = (tl_edge)parameters->edge;
    return pack_pixel(fetch_or(call, tl_edge_index(column, call->from.width, edge),
                               tl_edge_index(row, call->from.height, edge), fill_of(parameters)));
}

/* In the three forms below, the first tap is at (floor u, floor v). */

#if TAPS == 1

TL_FUNCTION tl_words resample(const tl_call *call, const tl_warp_parameters *parameters, tile box,
                              int64_t u, int64_t v) {
    return unpack_pixel(read_tap(call, parameters, box, tl_warp_floor(u), tl_warp_floor(v)));
}

#elif IS_FIXED

enum { ONE = 1 << 14, ROW_BITS = 8, RESULT_BITS = 20 };

/* Two 16-bit weights a word. */
TL_FUNCTION void read_weights(const tl_call *call, const tl_warp_parameters *parameters,
                              int64_t position, uint32_t *pairs) {
    const uint32_t phase = tl_warp_nearest_phase(tl_warp_fraction(position));
    if (TAPS == 2)
        pairs[0] = ONE + phase * (ONE / TL_WARP_PHASES * 0xFFFF);
    else
        tl_read_bytes(TL_TABLE(call, uint8_t, parameters->weights) + phase * 2 * TAPS, 2 * TAPS,
                      pairs);
}

TL_FUNCTION tl_words resample(const tl_call *call, const tl_warp_parameters *parameters, tile box,
                              int64_t u, int64_t v) {
    uint32_t across[TAPS / 2], down[TAPS / 2];
    read_weights(call, parameters, u, across);
    read_weights(call, parameters, v, down);
    int32_t sums[4];
    UNROLL
    for (int c = 0; c < 4; c++)
        sums[c] = 1 << (RESULT_BITS - 1);
    GPU_UNROLL
    for (int j = 0; j < TAPS; j++) {
        const int32_t column = tl_warp_floor(u), row = tl_warp_floor(v) + j;
        int32_t row_sums[4];
        UNROLL
        for (int c = 0; c < 4; c++)
            row_sums[c] = 1 << (ROW_BITS - 1);
        GPU_UNROLL
        for (int i = 0; i < TAPS; i += 2) {
            const uint32_t left = read_tap(call, parameters, box, column + i, row).word[0];
            const uint32_t right = read_tap(call, parameters, box, column + i + 1, row).word[0];
            UNROLL
            for (int c = 0; c < TL_IN_CHANNELS; c++)
                row_sums[c] = tl_dot2(tl_permute(left, right, c < 2 ? 0x5140 : 0x7362), c % 2,
                                      across[i / 2], row_sums[c]);
        }
        const int32_t weight = (int16_t)(down[j / 2] >> (16 * (j % 2)));
        UNROLL
        for (int c = 0; c < TL_IN_CHANNELS; c++)
            sums[c] += weight * (row_sums[c] >> ROW_BITS);
    }
    tl_words words = all_words(0);
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++) /* two taps cannot overshoot */
        words.c[c] = TAPS == 2 ? sums[c] >> RESULT_BITS : tl_clamp(sums[c] >> RESULT_BITS, 0, 255);
    return words;
}

#else

TL_FUNCTION void read_weights(const tl_call *call, const tl_warp_parameters *parameters,
                              int64_t position, float *weights) {
    const uint32_t fraction = tl_warp_fraction(position);
    TL_GLOBAL const uint8_t *row =
        TL_TABLE(call, uint8_t, parameters->weights) + tl_warp_phase(fraction) * 4 * TAPS;
    uint32_t here[TAPS], next[TAPS];
    tl_read_bytes(row, 4 * TAPS, here);
    tl_read_bytes(row + 4 * TAPS, 4 * TAPS, next);
    UNROLL
    for (int i = 0; i < TAPS; i++)
        weights[i] = tl_warp_weight(tl_float_of(here[i]), tl_float_of(next[i]), fraction);
}

TL_FUNCTION tl_words resample(const tl_call *call, const tl_warp_parameters *parameters, tile box,
                              int64_t u, int64_t v) {
    const int32_t left = tl_warp_floor(u) + (IS_STAGED ? box.place.left : 0);
    const int32_t top = tl_warp_floor(v) + (IS_STAGED ? box.place.top : 0);
    if (SAMPLE == TL_F32 && parameters->edge == TL_EDGE_ZERO &&
        (tl_warp_misses(left, TAPS, call->from.width) ||
         tl_warp_misses(top, TAPS, call->from.height)))
        return fill_of(parameters);
    float across[TAPS], down[TAPS], sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    read_weights(call, parameters, u, across);
    read_weights(call, parameters, v, down);
    GPU_UNROLL
    for (int j = 0; j < TAPS; j++) {
        float row_sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
        GPU_UNROLL
        for (int i = 0; i < TAPS; i++) {
            const tl_words tap = unpack_pixel(
                read_tap(call, parameters, box, tl_warp_floor(u) + i, tl_warp_floor(v) + j));
            UNROLL
            for (int c = 0; c < TL_IN_CHANNELS; c++)
                row_sums[c] = tl_fma(across[i], real_term(tap, c), row_sums[c]);
        }
        UNROLL
        for (int c = 0; c < TL_IN_CHANNELS; c++)
            sums[c] = tl_fma(down[j], row_sums[c], sums[c]);
    }
    tl_words words = all_words(0);
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++)
        words.c[c] = tl_store(
            WEIGHS_ALPHA && c != ALPHA ? tl_unpremultiply(sums[c], sums[ALPHA]) : sums[c], SAMPLE);
    return words;
}

#endif

TL_FUNCTION int64_t whole_pixels(int32_t count) {
    return count * ((int64_t)1 << TL_WARP_BITS);
}

TL_KERNEL(warp, tl_warp_parameters) {
    const tl_warp_axis along_u = parameters->u, along_v = parameters->v;
    const int32_t left = call->group_x * TL_WARP_TILE, top = call->group_y * TL_WARP_TILE;
    int64_t u = along_u.start + left * along_u.per_x + top * along_u.per_y - whole_pixels(LEAD);
    int64_t v = along_v.start + left * along_v.per_x + top * along_v.per_y - whole_pixels(LEAD);
    const tile box =
        tile_of(tl_warp_floor(u + along_u.least) & -TL_QUAD, tl_warp_floor(v + along_v.least),
                parameters->box_quads, parameters->box_rows, parameters->box_pitch);
    if (IS_STAGED) {
        load_box(call, parameters, box);
        tl_barrier();
        u -= whole_pixels(box.place.left);
        v -= whole_pixels(box.place.top);
    }

    const int32_t column = call->thread % LANES * RUN, first = call->thread / LANES;
    const int32_t rows = left + column < call->to.width ? call->to.height - top : 0;
    u += column * along_u.per_x + first * along_u.per_y;
    v += column * along_v.per_x + first * along_v.per_y;
    NO_UNROLL
    for (int32_t row = first; row < min(rows, (int32_t)TL_WARP_TILE); row += STEP) {
        tl_words run[RUN];
        GPU_UNROLL
        for (int i = 0; i < RUN; i++) {
            run[i] = resample(call, parameters, box, u, v);
            u += i + 1 < RUN ? along_u.per_x : STEP * along_u.per_y - i * along_u.per_x;
            v += i + 1 < RUN ? along_v.per_x : STEP * along_v.per_y - i * along_v.per_x;
        }
        tl_deliver_run(call, left + column, top + row, RUN, run);
    }
}
