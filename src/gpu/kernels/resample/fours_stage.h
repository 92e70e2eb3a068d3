/* How fours.cl keeps pixels in shared memory, and brings a chunk there.
 *
 * A shrink's tiles are limited by the room for their chunk. Where bytes become floats through a
 * table, IS_LATE stages the bytes, and looks them up each time that they are read. */
#include "gpu/kernels/resample/tile.h"

enum {
    IS_FLOAT = TL_IN_SAMPLE == TL_F32,
    PIXEL_BYTES = TL_IN_SAMPLE * CHANNELS, /* in the ring */
    STAGED_BYTES = IS_LATE ? TL_FROM_BYTES : PIXEL_BYTES,
    STAGES_FLOATS = IS_FLOAT & !IS_LATE,
    STAGES_SOURCE = IS_LATE | !(IS_FLOAT | TL_HAS_BEFORE), /* its bytes, unchanged */
    /* Reads that a thread has in flight. Floats leave room for few threads, so each takes more. */
    STAGED_AT_ONCE = (TL_FROM_BYTES <= 4 ? 8 : 4) * (STAGES_FLOATS & (TL_FROM_BYTES <= 8) ? 2 : 1)
};

TL_FUNCTION tl_words get_pixel(const tl_call *call, int32_t at) {
    if (IS_FLOAT && CHANNELS != 3)
        return read_shared(call, at, CHANNELS);
    tl_words pixel;
    UNROLL
    for (int c = 0; c < 4; c++)
        pixel.c[c] = c >= CHANNELS ? 0
                     : IS_FLOAT    ? SHARED(call, uint32_t, at)[c]
                                   : SHARED(call, uint8_t, at)[c];
    return pixel;
}

TL_FUNCTION void put_pixel(const tl_call *call, int32_t at, tl_words pixel) {
    if (IS_FLOAT && CHANNELS != 3) {
        write_shared(call, at, CHANNELS, pixel);
        return;
    }
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        if (IS_FLOAT)
            SHARED(call, uint32_t, at)[c] = pixel.c[c];
        else
            SHARED(call, uint8_t, at)[c] = (uint8_t)pixel.c[c];
}

TL_FUNCTION tl_words get_staged(const tl_call *call, int32_t at) {
    if (!IS_LATE)
        return get_pixel(call, at);
    tl_words pixel;
    UNROLL
    for (int c = 0; c < 4; c++)
        pixel.c[c] = c < TL_FROM_CHANNELS ? SHARED(call, uint8_t, at)[c] : 0;
    return tl_before(call, pixel);
}

TL_FUNCTION void put_staged(const tl_call *call, int32_t at, tl_words pixel) {
    if (!IS_LATE)
        put_pixel(call, at, tl_before(call, pixel));
    UNROLL
    for (int c = 0; IS_LATE && c < TL_FROM_CHANNELS; c++)
        SHARED(call, uint8_t, at)[c] = (uint8_t)pixel.c[c];
}

/* A thread takes a few rows of a column. `is_plain`, a constant, spares it the strides and the
 * checks: pixels are packed, and the image has every row that is read. */
TL_FUNCTION void stage_pixels(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                              int32_t top, int32_t rows, bool is_plain) {
    const uint32_t width = t->right - t->left;
    tl_pixels from = call->from;
    if (is_plain)
        from.x_stride = TL_FROM_BYTES, from.channel_stride = TL_FROM_SAMPLE;
    for (uint32_t i = call->thread; i < (rows + STAGED_AT_ONCE - 1) / STAGED_AT_ONCE * width;
         i += TL_THREADS) {
        const int32_t row = i / width * STAGED_AT_ONCE, column = i % width;
        from.base = tl_row(&call->from, top + row) + (t->left + column) * from.x_stride;
        tl_words pixels[STAGED_AT_ONCE];
        GPU_UNROLL
        for (int j = 0; j < STAGED_AT_ONCE; j++) {
            tl_read_run_as(
                &from, is_plain && TL_FROM_CHANNELS % 2 == 0 ? TL_LAYOUT_PACKED : TL_LAYOUT_STRIDED,
                0, 0, 1, TL_FROM_SAMPLE, TL_FROM_CHANNELS, pixels + j);
            if (is_plain || row + j + 1 < rows)
                from.base += from.y_stride;
        }
        GPU_UNROLL
        for (int j = 0; j < STAGED_AT_ONCE; j++)
            if (is_plain || j < TL_SHORTEST_CHUNK || p->chunk_rows > TL_SHORTEST_CHUNK)
                put_staged(call, p->in.at + (row + j) * p->in.pitch + column * STAGED_BYTES,
                           pixels[j]);
    }
}

TL_FUNCTION bool is_plain_chunk(const tl_call *call, const tl_tile_parameters *p, int32_t top) {
    return p->chunk_rows >= STAGED_AT_ONCE && top + p->chunk_rows <= call->from.height &&
           tl_has_runs(&call->from, TL_LAYOUT_PACKED, 1, TL_FROM_SAMPLE, TL_FROM_CHANNELS);
}

/* Bytes that need no change are copied in aligned words, so a row starts this far into its first.
 */
TL_FUNCTION int32_t skew_of(const tl_call *call, const tile *t, int32_t y) {
    return (uint32_t)(size_t)(tl_row(&call->from, y) + t->left * STAGED_BYTES) % 4;
}

/* Those words must not reach past the image's lowest or highest byte. Processors go without, since
 * PoCL 5.0 crashes on compiling the choice. */
TL_FUNCTION bool copies_words(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                              int32_t top) {
    const tl_pixels *from = &call->from;
    const int32_t below = from->height - top - TL_CHUNK_ROWS;
    const bool is_inside = from->y_stride >= 4 && top > 0 && below > 0;
    const bool has_margins = (from->alignment >= 4 || t->left >= 4) && t->right + 4 <= from->width;
    return TL_IS_GPU && STAGES_SOURCE && from->layout == TL_LAYOUT_PACKED &&
           p->chunk_rows == TL_CHUNK_ROWS && below >= 0 && (is_inside || has_margins);
}

TL_FUNCTION void stage_words(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t top) {
    const int32_t bytes = (t->right - t->left) * STAGED_BYTES;
    const uint32_t width = (uint32_t)(bytes + 6) / 4;
    /* A thread's rows are four apart, and so have one skew. */
    for (uint32_t i = call->thread; i < 4 * width; i += TL_THREADS) {
        const int32_t row = i / width, at = i % width * 4, skew = skew_of(call, t, top + row);
        if (at - skew >= bytes)
            continue;
        TL_GLOBAL const uint8_t *from =
            tl_row(&call->from, top + row) + (t->left * STAGED_BYTES + at - skew);
        uint32_t words[TL_CHUNK_QUADS];
        GPU_UNROLL
        for (int j = 0; j < TL_CHUNK_QUADS; j++, from += 4 * call->from.y_stride)
            words[j] = tl_read_sample(from, 4);
        TL_LOCAL uint8_t *to = SHARED(call, uint8_t, p->in.at + row * p->in.pitch + at);
        GPU_UNROLL
        for (int j = 0; j < TL_CHUNK_QUADS; j++, to += 4 * p->in.pitch)
            *(TL_LOCAL uint32_t *)to = words[j];
    }
}

/* Whether it left the rows skewed. */
TL_FUNCTION bool stage_chunk(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t top, int32_t rows) {
    const bool is_skewed = copies_words(call, p, t, top);
    if (is_skewed)
        stage_words(call, p, t, top);
    else if (TL_IS_GPU && is_plain_chunk(call, p, top))
        stage_pixels(call, p, t, top, rows, true);
    else
        stage_pixels(call, p, t, top, rows, false);
    return is_skewed;
}
