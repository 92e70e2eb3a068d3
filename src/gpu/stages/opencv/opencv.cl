/* TL_STAGE_OPENCV by RULE, a thread for each output. Outputs share few inputs, or have few, so
 * nothing is staged. */
#include "gpu/stages/opencv/parameters.h"

enum { FIRST, COUNT, WEIGHTS };

TL_FUNCTION tl_words linear(const tl_call *call, TL_GLOBAL const int32_t *x,
                            TL_GLOBAL const int32_t *y) {
    int16_t rows[2][TL_IN_CHANNELS];
    UNROLL
    for (int j = 0; j < 2; j++) {
        const int32_t row = y[FIRST] + j * (y[COUNT] - 1);
        const tl_words left = tl_fetch(call, x[FIRST], row),
                       right = tl_fetch(call, x[FIRST] + x[COUNT] - 1, row);
        UNROLL
        for (int c = 0; c < TL_IN_CHANNELS; c++)
            rows[j][c] = (int16_t)((left.c[c] * x[WEIGHTS] + right.c[c] * x[WEIGHTS + 1]) >>
                                   TL_OPENCV_DROPPED_BITS);
    }
    tl_words result = {{0, 0, 0, 0}};
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++)
        result.c[c] =
            tl_opencv_down(rows[0][c], rows[1][c], (int16_t)y[WEIGHTS], (int16_t)y[WEIGHTS + 1]);
    return result;
}

TL_FUNCTION tl_words area(const tl_call *call, TL_GLOBAL const int32_t *x,
                          TL_GLOBAL const int32_t *y, float block_scale) {
    float sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    tl_words result = {{0, 0, 0, 0}};
    for (int32_t j = 0; j < y[COUNT]; j++) {
        float row[4] = {0.0f, 0.0f, 0.0f, 0.0f};
        for (int32_t i = 0; i < x[COUNT]; i++) {
            const tl_words pixel = tl_fetch(call, x[FIRST] + i, y[FIRST] + j);
            UNROLL
            for (int c = 0; c < TL_IN_CHANNELS; c++)
                if (RULE == TL_OPENCV_BLOCKS)
                    result.c[c] += pixel.c[c];
                else
                    row[c] += (float)pixel.c[c] * tl_float_of(x[WEIGHTS + i]);
        }
        UNROLL
        for (int c = 0; RULE == TL_OPENCV_AREA && c < TL_IN_CHANNELS; c++)
            sums[c] += row[c] * tl_float_of(y[WEIGHTS + j]);
    }
    UNROLL
    for (int c = 0; c < TL_IN_CHANNELS; c++)
        result.c[c] = RULE == TL_OPENCV_BLOCKS ? tl_opencv_mean(result.c[c], block_scale)
                                               : tl_store(sums[c], TL_U8);
    return result;
}

TL_KERNEL(opencv_resize, tl_opencv_parameters) {
    const int32_t column = call->group_x * TL_OPENCV_COLUMNS + call->thread % TL_OPENCV_COLUMNS;
    const int32_t row =
        call->group_y * (TL_THREADS / TL_OPENCV_COLUMNS) + call->thread / TL_OPENCV_COLUMNS;
    if (column >= call->to.width || row >= call->to.height)
        return;
    TL_GLOBAL const int32_t *x =
        TL_TABLE(call, int32_t, parameters->x) + column * parameters->x_words;
    TL_GLOBAL const int32_t *y = TL_TABLE(call, int32_t, parameters->y) + row * parameters->y_words;
    tl_deliver(call, column, row,
               RULE == TL_OPENCV_LINEAR ? linear(call, x, y)
                                        : area(call, x, y, parameters->block_scale));
}
