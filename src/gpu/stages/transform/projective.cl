/* TL_STAGE_TRANSFORM with TAPS taps, a thread for each output. Tiles are nearly square, so that
 * their taps stay in the cache at any angle. */
#if !TL_CUDA
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#include "gpu/stages/transform/parameters.h"
#include "image/matched_formulas.h"

enum { CHANNELS = TL_FROM_CHANNELS };

TL_FUNCTION double between(const double *p, double t) {
    return TAPS == 2 ? TL_LINEAR(p[0], p[1], t) : TL_CUBIC(p[0], p[1], p[2], p[3], t);
}

/* The GPU's own conversion to a double is slow. */
TL_FUNCTION double double_of(uint32_t word) {
#if TL_CUDA && TL_FROM_SAMPLE < 4
    return __hiloint2double(0x43300000, word) - 4503599627370496.0;
#else
    return (double)tl_load(word, (tl_sample)TL_FROM_SAMPLE);
#endif
}

TL_FUNCTION tl_words interpolate(const tl_call *call, double u, double v) {
    const double left = floor(u), top = floor(v);
    const int32_t x = (int32_t)left - TAPS / 4, y = (int32_t)top - TAPS / 4;
    double rows[CHANNELS][4], taps[CHANNELS][4];
    UNROLL
    for (int j = 0; j < TAPS; j++) {
        UNROLL
        for (int i = 0; i < TAPS; i++) {
            const tl_words pixel = tl_fetch(call, tl_clamp(x + i, 0, call->from.width - 1),
                                            tl_clamp(y + j, 0, call->from.height - 1));
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                taps[c][i] = double_of(pixel.c[c]);
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            rows[c][j] = between(taps[c], u - left);
    }
    tl_words result = {{0, 0, 0, 0}};
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const double value = between(rows[c], v - top);
        result.c[c] = TL_FROM_SAMPLE == 1 ? (uint32_t)tl_clamp((int32_t)value, 0, 255)
                                          : tl_store((float)value, (tl_sample)TL_FROM_SAMPLE);
    }
    return result;
}

TL_KERNEL(projective, tl_transform_parameters) {
    const tl_transform_parameters *p = parameters;
    const int32_t column =
        call->group_x * TL_TRANSFORM_COLUMNS + call->thread % TL_TRANSFORM_COLUMNS;
    const int32_t row =
        call->group_y * (TL_THREADS / TL_TRANSFORM_COLUMNS) + call->thread / TL_TRANSFORM_COLUMNS;
    if (column >= call->to.width || row >= call->to.height)
        return;
    const double x = (double)(p->left + column) + 0.5, y = (double)(p->top + row) + 0.5;
    double u = p->a * x + p->b * y + p->c, v = p->d * x + p->e * y + p->f;
    if (p->g != 0.0 || p->h != 0.0) {
        const double depth = p->g * x + p->h * y + 1.0;
        u /= depth, v /= depth;
    }
    tl_words pixel = {{p->fill[0], p->fill[1], p->fill[2], p->fill[3]}};
    if (u >= 0.0 && u < (double)call->from.width && v >= 0.0 && v < (double)call->from.height)
        pixel = TAPS == 1 ? tl_fetch(call, (int32_t)u, (int32_t)v)
                          : interpolate(call, u - 0.5, v - 0.5);
    tl_deliver(call, column, row, pixel);
}
