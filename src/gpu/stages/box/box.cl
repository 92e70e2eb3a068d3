/* The mean of a square of floats, in two launches: across, and down. A thread takes one block of
 * one line (see plan/stage.h). It goes backwards through it, leaving each window's tail in
 * call->extra, and then forwards through the next block, adding the heads.
 *
 * call->extra is twice the image's height: the sums across, and below them the tails going down.
 *
 * Going across, neighbouring threads are a block apart, so each of their accesses has a sector to
 * itself. Where blocks fit shared memory, box_across does that pass instead. */
#include "gpu/stages/window/window.clh"

typedef struct totals {
    tl_sum channel[4];
} totals;

TL_FUNCTION totals no_totals(void) {
    totals none;
    UNROLL
    for (int c = 0; c < 4; c++)
        none.channel[c] = empty_sum();
    return none;
}

TL_FUNCTION TL_GLOBAL float *cell(const tl_call *call, int32_t x, int32_t y) {
    return (TL_GLOBAL float *)tl_row(&call->extra, y) + x * TL_IN_CHANNELS;
}

TL_FUNCTION totals add_pixel(const tl_call *call, tl_edge edge, bool goes_down, int32_t line,
                             int32_t index, totals sums) {
    const int32_t at = tl_edge_index(index, goes_down ? call->from.height : call->from.width, edge);
    const tl_words pixel = goes_down
                               ? tl_read_pixel(&call->extra, line, max(at, 0), 4, TL_IN_CHANNELS)
                               : tl_fetch(call, max(at, 0), line);
    UNROLL
    for (int c = 0; c < FILTERED; c++)
        sums.channel[c] = tl_sum_add(sums.channel[c], at < 0 ? 0.0f : tl_float_of(pixel.c[c]));
    return sums;
}

TL_FUNCTION void run_block(const tl_call *call, const tl_box_float_parameters *parameters,
                           bool goes_down, int32_t line, int32_t block) {
    const tl_window_parameters window = parameters->window;
    const int32_t radius = goes_down ? window.radius_y : window.radius_x, side = 2 * radius + 1;
    const int32_t first = block * side - parameters->lead; /* output */
    const int32_t end = min(first + side, goes_down ? call->from.height : call->from.width);
    if (first >= end)
        return;

    totals tail = no_totals();
    NO_UNROLL
    for (int32_t i = first + side - 1; i >= max(first, 0); i--) {
        tail = add_pixel(call, (tl_edge)window.edge, goes_down, line, i - radius, tail);
        if (i >= end)
            continue;
        TL_GLOBAL float *kept =
            goes_down ? cell(call, line, call->from.height + i) : cell(call, i, line);
        UNROLL
        for (int c = 0; c < FILTERED; c++)
            kept[c] = tail.channel[c].total;
    }

    totals head = no_totals();
    NO_UNROLL
    for (int32_t i = first; i < end; i++) {
        if (i > first)
            head = add_pixel(call, (tl_edge)window.edge, goes_down, line, i + radius, head);
        if (i < 0)
            continue;
        TL_GLOBAL float *kept =
            goes_down ? cell(call, line, call->from.height + i) : cell(call, i, line);
        tl_words words = all_words(0);
        UNROLL
        for (int c = 0; c < FILTERED; c++) {
            const float sum = kept[c] + head.channel[c].total;
            if (goes_down)
                words.c[c] = tl_bits_of(sum * parameters->inverse_count);
            else
                kept[c] = sum;
        }
        if (goes_down)
            deliver_filtered(call, window, line, i, words);
    }
}

TL_KERNEL(box, tl_box_float_parameters) {
    const int32_t column = call->group_x * TL_FILTER_LANES + call->thread % TL_FILTER_LANES;
    const int32_t row =
        call->group_y * (TL_THREADS / TL_FILTER_LANES) + call->thread / TL_FILTER_LANES;
    if (parameters->goes_down && column < call->from.width)
        run_block(call, parameters, true, column, row);
    else if (!parameters->goes_down && row < call->from.height)
        run_block(call, parameters, false, row, column);
}

/* One channel of a block, whose samples and those of the next start at `in`. */
TL_FUNCTION void sum_staged_block(TL_LOCAL const float *in, TL_LOCAL float *out, int32_t side) {
    tl_sum tail = empty_sum(), head = empty_sum();
    for (int32_t i = side - 1; i >= 0; i--) {
        tail = tl_sum_add(tail, in[i * TL_IN_CHANNELS]);
        out[i * TL_IN_CHANNELS] = tail.total;
    }
    for (int32_t i = 1; i < side; i++) {
        head = tl_sum_add(head, in[(i + side - 1) * TL_IN_CHANNELS]);
        out[i * TL_IN_CHANNELS] += head.total;
    }
}

/* A group takes some blocks of one row. */
TL_KERNEL(box_across, tl_box_float_parameters) {
    enum { CHANNELS = TL_IN_CHANNELS };
    const int32_t radius = parameters->window.radius_x, side = 2 * radius + 1, y = call->group_y;
    const int32_t room = parameters->staged_blocks * side,
                  first = call->group_x * room - parameters->lead;
    const int32_t count = min(room, call->from.width - first), blocks = (count + side - 1) / side;
    TL_LOCAL float *out = (TL_LOCAL float *)call->shared, *in = out + room * CHANNELS;
    for (int32_t i = call->thread; i < (blocks + 1) * side; i += TL_THREADS) {
        const int32_t x =
            tl_edge_index(first + i - radius, call->from.width, (tl_edge)parameters->window.edge);
        const tl_words pixel = tl_fetch(call, max(x, 0), y);
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            in[i * CHANNELS + c] = x < 0 ? 0.0f : tl_float_of(pixel.c[c]);
    }
    tl_barrier();
    for (int32_t i = call->thread; i < blocks * CHANNELS; i += TL_THREADS) {
        const int32_t start = i / CHANNELS * side * CHANNELS + i % CHANNELS;
        sum_staged_block(in + start, out + start, side);
    }
    tl_barrier();
    for (int32_t i = max(-first, 0) * CHANNELS + call->thread; i < count * CHANNELS;
         i += TL_THREADS)
        cell(call, 0, y)[first * CHANNELS + i] = out[i];
}
