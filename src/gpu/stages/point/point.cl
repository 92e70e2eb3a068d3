/* Point stages alone. Rows are cut into runs of RUN pixels, numbered through the image, so that a
 * warp's accesses are wide and follow one another at any width. A thread loads REPEATS runs before
 * it stores one, which keeps enough bytes in flight. */
#include "gpu/stages/point/parameters.h"

#if TL_YUV

/* Runs are the frame's, so they may start before the image does. */
TL_KERNEL(point, tl_point_parameters) {
    enum { HALF = TL_YUV_RUN / 2 };
    const uint32_t index = call->group_x * TL_THREADS + call->thread,
                   row = index / parameters->runs_a_row;
    const int32_t start =
        tl_first_yuv_run(call, 0) + (index - row * parameters->runs_a_row) * TL_YUV_RUN;
    const int32_t x = start - call->yuv->x, y = call->group_y * parameters->band_rows + row;
    tl_await_earlier_kernels();
    if (row >= parameters->band_rows || y >= call->to.height)
        return;
    tl_words run[TL_YUV_RUN];
    tl_convert_yuv_run(call, start, y, run);
    UNROLL
    for (int i = 0; i < TL_YUV_RUN; i++)
        run[i] = tl_after(call, run[i]);
    if (x % HALF == 0 && x >= 0 && x + TL_YUV_RUN <= call->to.width) {
        tl_write_run(&call->to, x, y, HALF, TL_TO_SAMPLE, TL_TO_CHANNELS, run);
        tl_write_run(&call->to, x + HALF, y, HALF, TL_TO_SAMPLE, TL_TO_CHANNELS, run + HALF);
        return;
    }
    UNROLL
    for (int i = 0; i < TL_YUV_RUN; i++)
        if (x + i >= 0 && x + i < call->to.width)
            tl_write_pixel(&call->to, x + i, y, TL_TO_SAMPLE, TL_TO_CHANNELS, run[i]);
}

#else

/* Loads have no branch between them: a run that is not whole reads the first in its place. */
TL_FUNCTION void read_runs(const tl_call *call, int layout, const int32_t *x, const int32_t *y,
                           const bool *is_whole, tl_words *runs) {
    UNROLL
    for (int r = 0; r < REPEATS; r++)
        tl_read_run_as(&call->from, layout, is_whole[r] ? x[r] : 0, is_whole[r] ? y[r] : 0, RUN,
                       TL_FROM_SAMPLE, TL_FROM_CHANNELS, runs + r * RUN);
}

TL_FUNCTION bool reads_as(const tl_call *call, int layout) {
    return tl_has_runs(&call->from, layout, RUN, TL_FROM_SAMPLE, TL_FROM_CHANNELS);
}

TL_KERNEL(point, tl_point_parameters) {
    const int32_t width = call->to.width, top = call->group_y * parameters->band_rows;
    const int32_t bottom = min(top + parameters->band_rows, call->to.height);
    int32_t x[REPEATS], y[REPEATS];
    bool is_whole[REPEATS], any_whole = false;
    UNROLL
    for (int r = 0; r < REPEATS; r++) {
        const uint32_t index = (call->group_x * REPEATS + r) * TL_THREADS + call->thread;
        const uint32_t row = index / parameters->runs_a_row;
        x[r] = (index - row * parameters->runs_a_row) * RUN;
        y[r] = top + row;
        is_whole[r] = y[r] < bottom && x[r] + RUN <= width;
        any_whole |= is_whole[r];
    }

    tl_await_earlier_kernels();
    if (any_whole) {
        tl_words runs[REPEATS * RUN];
        if (reads_as(call, TL_LAYOUT_PACKED))
            read_runs(call, TL_LAYOUT_PACKED, x, y, is_whole, runs);
        else if (RUN > 1 && TL_FROM_CHANNELS > 1 && reads_as(call, TL_LAYOUT_PLANAR))
            read_runs(call, TL_LAYOUT_PLANAR, x, y, is_whole, runs);
        else
            read_runs(call, TL_LAYOUT_STRIDED, x, y, is_whole, runs);
        UNROLL
        for (int i = 0; i < REPEATS * RUN; i++)
            runs[i] = tl_after(call, runs[i]);
        UNROLL
        for (int r = 0; r < REPEATS; r++)
            if (is_whole[r])
                tl_write_run(&call->to, x[r], y[r], RUN, TL_TO_SAMPLE, TL_TO_CHANNELS,
                             runs + r * RUN);
    }

    UNROLL
    for (int r = 0; r < REPEATS; r++)
        if (RUN > 1 && !is_whole[r] && y[r] < bottom) {
            NO_UNROLL
            for (int32_t column = x[r]; column < width; column++)
                tl_deliver(call, column, y[r], tl_fetch(call, column, y[r]));
        }
}

#endif
