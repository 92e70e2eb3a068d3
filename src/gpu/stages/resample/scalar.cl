/* Resamples by plain multiplication: floats, and 8-bit pixels where there are no byte dot products.
 * See tile.clh.
 *
 * A thread makes four neighbouring outputs at once, so that each input it reads counts four times.
 * fours.h describes their weights, which are padded with TL_NO_TAP unless IS_FINITE. IS_LONG says
 * that a float output may have more than TL_SUM_BLOCK taps. */
#include "gpu/stages/resample/scalar_stage.clh"

typedef struct four_pixels {
    tl_words of[TL_FOUR];
} four_pixels;

TL_FUNCTION void add_input(four_pixels *sums, tl_words pixel, uint4 four) {
    const uint32_t weights[TL_FOUR] = {four.x, four.y, four.z, four.w};
    UNROLL
    for (int i = 0; i < TL_FOUR * CHANNELS; i++) {
        const uint32_t weight = weights[i / CHANNELS], sample = pixel.c[i % CHANNELS];
        uint32_t *sum = &sums->of[i / CHANNELS].c[i % CHANNELS];
        if (!IS_FLOAT)
            *sum += tl_short_product(weight, sample);
        else if (IS_FINITE || weight != TL_NO_TAP)
            *sum = tl_bits_of(tl_fma(tl_float_of(weight), tl_float_of(sample), tl_float_of(*sum)));
    }
}

/* Adds the input at `origin` + `place`, and gives the place of the next. */
TL_FUNCTION uint32_t add_next(const tl_call *call, const tl_tile_parameters *p, bool is_down,
                              four_pixels *sums, int32_t origin, uint32_t place, uint4 weights) {
    const int32_t at = origin + place;
    add_input(sums, is_down ? get_pixel(call, at) : get_staged(call, at), weights);
    return is_down ? ring_after(p, place, 1) : place + STAGED_BYTES;
}

/* The sum of an output's closed blocks, and the input before which the open one closes. */
typedef struct long_sum {
    tl_sum blocks[CHANNELS];
    int32_t closing, end;
    bool is_lone;
} long_sum;

enum { NEVER = 0x7FFFFFFF };

TL_FUNCTION long_sum start_long_sum(uint2 span) {
    long_sum sum;
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        sum.blocks[c].total = sum.blocks[c].excess = 0.0f;
    sum.is_lone = span.y - span.x <= TL_SUM_BLOCK;
    sum.closing = sum.is_lone ? NEVER : (int32_t)span.x + TL_SUM_BLOCK;
    sum.end = span.y;
    return sum;
}

TL_FUNCTION void close_block(long_sum *sum, tl_words *block) {
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        sum->blocks[c] = tl_sum_add(sum->blocks[c], tl_float_of(block->c[c]));
        block->c[c] = 0;
    }
    sum->closing = sum->closing == sum->end ? NEVER : min(sum->closing + TL_SUM_BLOCK, sum->end);
}

/* Makes the four outputs from `first` on, whose copy of the table is at `table`. Input `start.row`
 * is at `origin` + `start.place`, and those to be read are to its right, or up the ring. */
TL_FUNCTION four_pixels filter(const tl_call *call, const tl_tile_parameters *p, bool is_down,
                               int32_t first, int32_t table, int32_t origin, front start) {
    const tl_axis_tables axis = is_down ? p->y : p->x;
    const int32_t last = (is_down ? call->to.height : call->to.width) - 1;
    TL_LOCAL const uint4 *weights = SHARED(call, uint4, table);
    const uint4 header = *weights++;
    const int32_t end = header.y;
    int32_t input = header.x;
    uint32_t place = is_down ? ring_before(p, start.place, start.row - input)
                             : (input - start.row) * STAGED_BYTES;
    four_pixels sums;
    long_sum longs[TL_FOUR];
    UNROLL
    for (int i = 0; i < TL_FOUR; i++) {
        sums.of[i].c[0] = sums.of[i].c[1] = sums.of[i].c[2] = sums.of[i].c[3] = axis.initial;
        if (IS_LONG)
            longs[i] = start_long_sum(span_of(call, axis, min(first + i, last)));
    }
    NO_UNROLL
    do {
        int32_t stop = end;
        UNROLL
        for (int i = 0; IS_LONG && i < TL_FOUR; i++)
            stop = min(stop, longs[i].closing);
        /* A block must close at its very end, so it cannot run on into padding. */
        if (IS_LONG && (stop - input) % TL_FOUR_INPUTS) {
            place = add_next(call, p, is_down, &sums, origin, place, *weights++);
            input++;
        }
#if TL_PTX && TL_IN_SAMPLE == 4
#pragma unroll 2
#else
        NO_UNROLL
#endif
        for (; input < stop; input += TL_FOUR_INPUTS) {
            UNROLL
            for (int i = 0; i < TL_FOUR_INPUTS; i++)
                place = add_next(call, p, is_down, &sums, origin, place, *weights++);
        }
        UNROLL
        for (int i = 0; IS_LONG && i < TL_FOUR; i++)
            if (longs[i].closing == stop)
                close_block(longs + i, sums.of + i);
    } while (IS_LONG && input < end);

    UNROLL
    for (int i = 0; i < TL_FOUR * CHANNELS; i++) {
        uint32_t *sum = &sums.of[i / CHANNELS].c[i % CHANNELS];
        if (!IS_FLOAT)
            *sum = tl_clamp((int32_t)*sum >> TL_FIXED_BITS, 0, 255);
        else if (IS_LONG && !longs[i / CHANNELS].is_lone)
            *sum = tl_bits_of(longs[i / CHANNELS].blocks[i % CHANNELS].total);
    }
    return sums;
}

/* Neighbouring threads take different rows: they share weights, and no bank of shared memory. */
TL_FUNCTION void filter_across(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                               front chunk, int32_t rows, bool is_skewed) {
    const int32_t row_bits = 31 - tl_leading_zeros(p->chunk_rows);
    const int32_t row = call->thread & (p->chunk_rows - 1);
    if (row >= rows)
        return;
    const int32_t origin =
        p->in.at + row * p->in.pitch + (is_skewed ? skew_of(call, t, chunk.row + row) : 0);
    const int32_t ring = p->ring.at + ring_after(p, chunk.place, row);
    for (int32_t column = (call->thread >> row_bits) * TL_FOUR; column < t->columns;
         column += (TL_THREADS >> row_bits) * TL_FOUR) {
        const front left = {t->left, 0};
        const four_pixels made = filter(call, p, false, t->x + column,
                                        p->across_at + column * p->x.size * 4, origin, left);
        UNROLL
        for (int i = 0; i < TL_FOUR; i++)
            put_pixel(call, ring + (column + i) * PIXEL_BYTES, made.of[i]);
    }
}

TL_FUNCTION void filter_down(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             front reached, row_range rows) {
    const int32_t column_bits = 31 - tl_leading_zeros(p->columns);
    const int32_t column = call->thread & (p->columns - 1);
    if (column >= t->columns)
        return;
    for (int32_t y = rows.first + (call->thread >> column_bits) * TL_FOUR; y < rows.end;
         y += (TL_THREADS >> column_bits) * TL_FOUR) {
        four_pixels made = filter(call, p, true, y, p->down_at + (y - t->y) * p->y.size * 4,
                                  p->ring.at + column * PIXEL_BYTES, reached);
        GPU_UNROLL
        for (int i = 0; i < TL_FOUR; i++)
            made.of[i] = tl_after(call, made.of[i]);
        tl_pixels to = call->to;
        to.base = tl_row(&to, y) + (t->x + column) * to.x_stride;
        /* This spares most pixels the channel's stride and the check of their row. */
        if (TL_IS_GPU && TL_TO_CHANNELS % 2 && !TL_PATCHES && to.layout == TL_LAYOUT_PACKED &&
            y + TL_FOUR <= rows.end) {
            to.channel_stride = TL_TO_SAMPLE;
            UNROLL
            for (int i = 0; i < TL_FOUR; i++, to.base += to.y_stride)
                tl_write_pixel(&to, 0, 0, TL_TO_SAMPLE, TL_TO_CHANNELS, made.of[i]);
            continue;
        }
        GPU_UNROLL
        for (int i = 0; i < TL_FOUR; i++, to.base += to.y_stride)
            if (y + i < rows.end)
                tl_write_pixel(&to, TL_PATCHES ? t->x + column : 0, TL_PATCHES ? y + i : 0,
                               TL_TO_SAMPLE, TL_TO_CHANNELS, made.of[i]);
    }
}

TL_KERNEL(resample_scalar, tl_tile_parameters) {
    const tl_tile_parameters *p = parameters;
    const tile t = place_tile(call, p, 1);
    foresee_chunk(call, p, &t, t.top);
    copy_weights(call, p, &t, TL_FOUR);
    if (IS_FLOAT && IS_FINITE) { /* padding meets what was never written */
        NO_UNROLL
        for (int32_t at = p->in.at + call->thread * TL_PIECE_BYTES; at < p->across_at;
             at += TL_THREADS * TL_PIECE_BYTES)
            *SHARED(call, uint4, at) = make_uint4(0, 0, 0, 0);
        tl_barrier();
    }
    tl_share_lookup(call);
    tl_await_earlier_kernels();
    row_range rows = {t.y, t.y};
    front reached = {t.top, 0};
    do {
        const int32_t source_rows = min(p->chunk_rows, t.bottom - reached.row);
        rows.first = rows.end;
        rows.end = finished_rows(call, p, &t, rows.end, reached.row + p->chunk_rows, TL_FOUR);
        const bool is_skewed = stage_chunk(call, p, &t, reached.row, source_rows);
        foresee_chunk(call, p, &t, reached.row + p->chunk_rows);
        tl_barrier();
        filter_across(call, p, &t, reached, source_rows, is_skewed);
        reached.row += p->chunk_rows;
        reached.place = ring_after(p, reached.place, p->chunk_rows);
        tl_barrier();
        filter_down(call, p, &t, reached, rows);
    } while (reached.row < t.bottom);
}
