/* The order of operations and the side on which each interval is closed decide Pillow's bytes. */
#include "plan/filters.h"

#include <math.h>

static double sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static double lanczos(double x, double lobes) {
    return x >= -lobes && x < lobes ? sinc(x) * sinc(x / lobes) : 0;
}

static double lanczos2(double x) {
    return lanczos(x, 2);
}

static double lanczos3(double x) {
    return lanczos(x, 3);
}

static double lanczos4(double x) {
    return lanczos(x, 4);
}

static double bicubic(double x) {
    x = fabs(x);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

static double mitchell(double x) {
    x = fabs(x);
    if (x < 1)
        return ((21 * x - 36) * x * x + 16) / 18;
    return x < 2 ? (((-7 * x + 36) * x - 60) * x + 32) / 18 : 0;
}

/* Pillow's two constants are floats. */
static double hamming(double x) {
    x = fabs(x);
    if (x == 0)
        return 1;
    return x < 1 ? sinc(x) * ((double)0.54f + (double)0.46f * cos(x * M_PI)) : 0;
}

static double triangle(double x) {
    return fabs(x) < 1 ? 1 - fabs(x) : 0;
}

static double box(double x) {
    return x > -0.5 && x <= 0.5;
}

const tl_filter_shape *tl_filter_shape_of(tl_filter filter) {
    static const tl_filter_shape shapes[] = {
        [TL_FILTER_LANCZOS3] = {lanczos3, 3, true},  [TL_FILTER_BICUBIC] = {bicubic, 2, false},
        [TL_FILTER_HAMMING] = {hamming, 1, false},   [TL_FILTER_BILINEAR] = {triangle, 1, false},
        [TL_FILTER_BOX] = {box, 0.5, false},         [TL_FILTER_NEAREST] = {NULL, 0.5, false},
        [TL_FILTER_LANCZOS2] = {lanczos2, 2, true},  [TL_FILTER_LANCZOS4] = {lanczos4, 4, true},
        [TL_FILTER_MITCHELL] = {mitchell, 2, false},
    };
    return &shapes[filter];
}
