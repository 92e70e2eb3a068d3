/* Resamples one axis, with a thread for each output pixel. It takes any number of taps, and is
 * what remains when no tile fits shared memory. VERTICAL is 0 or 1.
 *
 * Weights are stored tap by tap, so that neighbouring threads read neighbouring words. */
#include "gpu/stages/resample/parameters.h"
#include "gpu/stages/resample/sums.clh"

typedef struct line {
    TL_GLOBAL const uint32_t *weights;
    int64_t outputs;
    int32_t x, y, taps; /* (x, y) is the first tap */
} line;

TL_FUNCTION tl_words pixel_at(const tl_call *call, const line *taps, int32_t tap) {
    return tl_fetch(call, taps->x + (VERTICAL ? 0 : tap), taps->y + (VERTICAL ? tap : 0));
}

TL_FUNCTION uint32_t weight_at(const line *taps, int32_t tap) {
    return tl_read(taps->weights + tap * taps->outputs);
}

TL_FUNCTION tl_words filter_bytes(const tl_call *call, const line *taps) {
    tl_words sum;
    UNROLL
    for (int c = 0; c < 4; c++)
        sum.c[c] = TL_FIXED_HALF;
    for (int32_t tap = 0; tap < taps->taps; tap++) {
        const tl_words pixel = pixel_at(call, taps, tap);
        const uint32_t weight = weight_at(taps, tap);
        UNROLL
        for (int c = 0; c < TL_IN_CHANNELS; c++)
            sum.c[c] += weight * pixel.c[c];
    }
    UNROLL
    for (int c = 0; c < 4; c++)
        sum.c[c] = tl_clamp((int32_t)sum.c[c] >> TL_FIXED_BITS, 0, 255);
    return sum;
}

TL_FUNCTION tl_words filter_floats(const tl_call *call, const line *taps) {
    const bool is_lone = taps->taps <= TL_SUM_BLOCK;
    pixel_sum sum = start_sum();
    for (int32_t tap = 0; tap < taps->taps;) {
        for (const int32_t end = min(tap + TL_SUM_BLOCK, taps->taps); tap < end; tap++)
            add_tap(&sum, tl_float_of(weight_at(taps, tap)), pixel_at(call, taps, tap));
        if (!is_lone)
            close_block(&sum);
    }
    return sum_of(&sum, is_lone);
}

TL_KERNEL(resample_line, tl_axis_tables) {
    const int32_t x = call->group_x * TL_LINE_LANES + call->thread % TL_LINE_LANES;
    const int32_t y = call->group_y * (TL_THREADS / TL_LINE_LANES) + call->thread / TL_LINE_LANES;
    if (x >= call->to.width || y >= call->to.height)
        return;
    const int32_t output = VERTICAL ? y : x;
    const uint2 span = tl_read(TL_TABLE(call, uint2, parameters->spans) + output);
    line taps;
    taps.weights = TL_TABLE(call, uint32_t, parameters->weights) + output;
    taps.outputs = VERTICAL ? call->to.height : call->to.width;
    taps.x = VERTICAL ? x : (int32_t)span.x;
    taps.y = VERTICAL ? (int32_t)span.x : y;
    taps.taps = span.y - span.x;
    tl_deliver(call, x, y,
               TL_IN_SAMPLE == TL_U8 ? filter_bytes(call, &taps) : filter_floats(call, &taps));
}
