/* Resamples floats in one kernel: see tile.h. A pixel goes through the point stages of the load
 * once, as it is staged, and takes a slot there and in the ring.
 *
 * Each output has `size` weights in a row. An axis whose size is 0 is copied. */
#include "gpu/kernels/resample/sums.h"
#include "gpu/kernels/resample/tile.h"

enum { STAGED_AT_ONCE = 4 }; /* rows that a thread reads before it stores any */

TL_FUNCTION void take_pixel(pixel_sum *sum, tl_words pixel) {
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        sum->block[c] = tl_float_of(pixel.c[c]);
}

/* Input i is the slot at `origin` + (i & mask) * stride. */
TL_FUNCTION tl_words filter(const tl_call *call, tl_axis_tables axis, int32_t output,
                            int32_t origin, int32_t mask, int32_t stride) {
    const uint2 span = span_of(call, axis, output);
    TL_GLOBAL const float *weights = TL_TABLE(call, float, axis.weights) + output * axis.size;
    const bool is_lone = span.y - span.x <= TL_SUM_BLOCK;
    pixel_sum sum = start_sum();
    if (!axis.size)
        take_pixel(&sum, read_shared(call, origin + (span.x & mask) * stride, CHANNELS));
    for (int32_t i = span.x; axis.size && i < (int32_t)span.y;) {
        const int32_t end = min(i + TL_SUM_BLOCK, (int32_t)span.y);
#pragma unroll 2
        for (; i < end; i++)
            add_tap(&sum, tl_read(weights++),
                    read_shared(call, origin + (i & mask) * stride, CHANNELS));
        if (!is_lone)
            close_block(&sum);
    }
    return sum_of(&sum, is_lone);
}

TL_FUNCTION void stage_chunk(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t top, int32_t rows) {
    const uint32_t width = t->right - t->left;
    const uint32_t jobs = (rows + STAGED_AT_ONCE - 1) / STAGED_AT_ONCE * width;
    for (uint32_t i = call->thread; i < jobs; i += TL_THREADS) {
        const int32_t row = i / width * STAGED_AT_ONCE, column = i % width;
        tl_words pixels[STAGED_AT_ONCE];
        UNROLL
        for (int j = 0; j < STAGED_AT_ONCE; j++)
            pixels[j] = tl_read_pixel(&call->from, t->left + column, top + min(row + j, rows - 1),
                                      TL_FROM_SAMPLE, TL_FROM_CHANNELS);
        UNROLL
        for (int j = 0; j < STAGED_AT_ONCE; j++)
            write_shared(call, p->in.at + (row + j) * p->in.pitch + column * SLOT_BYTES, CHANNELS,
                         tl_before(call, pixels[j]));
    }
}

/* Neighbouring threads take different rows, and so different banks of shared memory. */
TL_FUNCTION void filter_across(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                               int32_t top, int32_t rows) {
    const int32_t column_bits = 31 - tl_leading_zeros(p->columns);
    for (uint32_t i = call->thread; i < (uint32_t)(p->chunk_rows * p->columns); i += TL_THREADS) {
        const int32_t column = i / TL_FLOAT_ROWS & (p->columns - 1);
        const int32_t row = (i / TL_FLOAT_ROWS >> column_bits) * TL_FLOAT_ROWS + i % TL_FLOAT_ROWS;
        if (column >= t->columns || row >= rows)
            continue;
        const int32_t origin = p->in.at + row * p->in.pitch - t->left * SLOT_BYTES;
        const int32_t ring = p->ring.at + ((top + row) & p->ring_mask) * p->ring.pitch;
        write_shared(call, ring + column * SLOT_BYTES, CHANNELS,
                     filter(call, p->x, t->x + column, origin, -1, SLOT_BYTES));
    }
}

TL_FUNCTION void filter_down(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             row_range rows) {
    const int32_t column_bits = 31 - tl_leading_zeros(p->columns);
    const int32_t column = call->thread & (p->columns - 1);
    if (column >= t->columns)
        return;
    const int32_t origin = p->ring.at + column * SLOT_BYTES;
    for (int32_t y = rows.first + (call->thread >> column_bits); y < rows.end;
         y += TL_THREADS >> column_bits)
        tl_deliver(call, t->x + column, y,
                   filter(call, p->y, y, origin, p->ring_mask, p->ring.pitch));
}

TL_KERNEL(resample_float, tl_tile_parameters) {
    const tile t = place_tile(call, parameters, 1);
    row_range rows = {t.y, t.y};
    for (int32_t top = t.top; top < t.bottom; top += parameters->chunk_rows) {
        const int32_t source_rows = min(parameters->chunk_rows, t.bottom - top);
        stage_chunk(call, parameters, &t, top, source_rows);
        rows.first = rows.end;
        rows.end = finished_rows(call, parameters, &t, rows.end, top + parameters->chunk_rows, 1);
        tl_barrier();
        filter_across(call, parameters, &t, top, source_rows);
        tl_barrier();
        filter_down(call, parameters, &t, rows);
    }
}
