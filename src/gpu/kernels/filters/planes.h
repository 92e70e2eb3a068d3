/* A tile as one plane a channel, which a kernel filters in place and then delivers. Rows are
 * `pitch` words apart, which is whole quads, and the first plane starts PLANES_START words into
 * shared memory. */
#ifndef TL_GPU_KERNELS_FILTERS_PLANES_H
#define TL_GPU_KERNELS_FILTERS_PLANES_H

#include "gpu/kernels/filters/tile.h"

TL_FUNCTION TL_LOCAL uint32_t *plane_row(const tl_call *call, tile box, int32_t c, int32_t row) {
    return (TL_LOCAL uint32_t *)call->shared + PLANES_START + (c * box.rows + row) * box.pitch;
}

TL_FUNCTION uint32_t get_sample(TL_LOCAL const uint32_t *row, int32_t column) {
    if (TL_IN_SAMPLE == 1)
        return ((TL_LOCAL const uint8_t *)row)[column];
    return TL_IN_SAMPLE == 2 ? ((TL_LOCAL const uint16_t *)row)[column] : row[column];
}

TL_FUNCTION void set_sample(TL_LOCAL uint32_t *row, int32_t column, uint32_t word) {
    if (TL_IN_SAMPLE == 1)
        ((TL_LOCAL uint8_t *)row)[column] = (uint8_t)word;
    else if (TL_IN_SAMPLE == 2)
        ((TL_LOCAL uint16_t *)row)[column] = (uint16_t)word;
    else
        row[column] = word;
}

TL_FUNCTION void get_channels(const tl_call *call, tile box, int32_t column, int32_t row,
                              int channels, tl_words *quad) {
    UNROLL
    for (int c = 0; c < 4; c++) {
        uint32_t raw[TL_IN_SAMPLE] = {0};
        if (c < channels)
            get_quads(plane_row(call, box, c, row), column, TL_QUAD, TL_IN_SAMPLE, raw);
        UNROLL
        for (int i = 0; i < TL_QUAD; i++)
            quad[i].c[c] = take_sample(raw, i, TL_IN_SAMPLE);
    }
}

TL_FUNCTION void set_channels(const tl_call *call, tile box, int32_t column, int32_t row,
                              int channels, const tl_words *quad) {
    UNROLL
    for (int c = 0; c < channels; c++) {
        const uint32_t words[TL_QUAD] = {quad[0].c[c], quad[1].c[c], quad[2].c[c], quad[3].c[c]};
        set_quads(plane_row(call, box, c, row), column, TL_QUAD, TL_IN_SAMPLE, words);
    }
}

TL_FUNCTION void put_quad(const tl_call *call, tile box, int32_t column, int32_t row,
                          raw_quad raw) {
    if (MOVES_BYTES) {
        UNROLL
        for (int c = 0; c < TL_IN_CHANNELS; c++)
            plane_row(call, box, c, row)[column / TL_QUAD] =
                pick_bytes(raw.word, place_in_quad(0, c), place_in_quad(1, c), place_in_quad(2, c),
                           place_in_quad(3, c));
    } else {
        tl_words quad[TL_QUAD];
        unpack_quad(call, raw, quad);
        set_channels(call, box, column, row, TL_IN_CHANNELS, quad);
    }
}

TL_FUNCTION void put_pixel(const tl_call *call, tile box, int32_t column, int32_t row,
                           tl_words words) {
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++)
        set_sample(plane_row(call, box, c, row), column, words.c[c]);
}

/* Makes the edge of a filtered tile blank, where the window says so. */
TL_FUNCTION void blank_planes(const tl_call *call, tile box, tl_window_parameters window,
                              int channels) {
    const area outer = clip(box.place, image_area(call, 0, 0));
    const area inner = clip(outer, image_area(call, -window.radius_x, -window.radius_y));
    const int32_t count = frame_size(outer, inner);
    NO_UNROLL
    for (int32_t i = call->thread; i < count; i += TL_THREADS) {
        int32_t x, y;
        frame_pixel(outer, inner, i, &x, &y);
        UNROLL
        for (int c = 0; c < channels; c++)
            set_sample(plane_row(call, box, c, y - box.place.top), x - box.place.left, window.zero);
    }
}

/* Where byte `at` of a packed quad is, among one word of each plane. */
TL_FUNCTION int byte_in_planes(int at) {
    return at % TL_OUT_CHANNELS * TL_QUAD + at / TL_OUT_CHANNELS;
}

/* A quad as it lies in a packed destination, after the point stages. */
TL_FUNCTION void get_packed(const tl_call *call, tile box, int32_t column, int32_t row,
                            uint32_t *raw) {
#if TL_IN_SAMPLE == 1 && !TL_HAS_AFTER
    uint32_t words[TL_OUT_CHANNELS];
    UNROLL
    for (int c = 0; c < TL_OUT_CHANNELS; c++)
        words[c] = plane_row(call, box, c, row)[column / TL_QUAD];
    UNROLL
    for (int i = 0; i < TL_OUT_CHANNELS; i++)
        raw[i] = pick_bytes(words, byte_in_planes(4 * i), byte_in_planes(4 * i + 1),
                            byte_in_planes(4 * i + 2), byte_in_planes(4 * i + 3));
#else
    tl_words quad[TL_QUAD];
    get_channels(call, box, column, row, TL_OUT_CHANNELS, quad);
    UNROLL
    for (int i = 0; i < TL_QUAD; i++) {
        const tl_words words = tl_after(call, quad[i]);
        UNROLL
        for (int c = 0; c < TL_TO_CHANNELS; c++)
            tl_put_sample(raw, i * TL_TO_CHANNELS + c, TL_TO_SAMPLE, words.c[c]);
    }
#endif
}

/* Delivers all but the halo. Rows are `lanes` quads wide at most; that is a power of two. */
TL_FUNCTION void deliver_planes(const tl_call *call, tile box, int halo_x, int halo_y, int lanes) {
    const int step = TL_THREADS / lanes, rows = box.rows - 2 * halo_y;
    const int32_t column = halo_x + call->thread % lanes * TL_QUAD, first = call->thread / lanes;
    const int32_t x = box.place.left + column, top = box.place.top + halo_y;
    if (column >= TL_QUAD * box.quads - halo_x || x >= call->to.width)
        return;
    const int32_t end = min(rows, call->to.height - top);
    if (x + TL_QUAD <= call->to.width &&
        tl_has_runs(&call->to, TL_LAYOUT_PACKED, TL_QUAD, TL_TO_SAMPLE, TL_TO_CHANNELS)) {
        TL_GLOBAL uint8_t *place = tl_row(&call->to, top + first) + x * TL_TO_BYTES;
        GPU_UNROLL
        for (int done = 0; done < rows; done += step, place += step * call->to.y_stride) {
            uint32_t raw[TL_TO_BYTES];
            if (done + first < end) {
                get_packed(call, box, column, halo_y + done + first, raw);
                tl_write_bytes(place, TL_QUAD * TL_TO_BYTES, raw);
            }
        }
        return;
    }
    NO_UNROLL
    for (int32_t row = first; row < end; row += step) {
        tl_words quad[TL_QUAD];
        get_channels(call, box, column, halo_y + row, TL_OUT_CHANNELS, quad);
        tl_deliver_run(call, x, top + row, TL_QUAD, quad);
    }
}

#endif
