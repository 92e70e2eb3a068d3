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

/* Costella's Magic Kernel Sharp, in its two editions. */
static double mks2013(double x) {
    x = fabs(x);
    if (x <= 0.5)
        return 17.0 / 16 - 7.0 / 4 * x * x;
    if (x < 1.5)
        return (1 - x) * (7.0 / 4 - x);
    return x < 2.5 ? -(x - 2.5) * (x - 2.5) / 8 : 0;
}

static double mks2021(double x) {
    x = fabs(x);
    if (x < 0.5)
        return 577.0 / 576 - 239.0 / 144 * x * x;
    if (x < 1.5)
        return 35.0 / 36 * (x - 1) * (x - 239.0 / 140);
    if (x < 2.5)
        return (x - 2) * (65.0 / 24 - x) / 6;
    if (x < 3.5)
        return (x - 3) * (x - 15.0 / 4) / 36;
    return x < 4.5 ? -(x - 4.5) * (x - 4.5) / 288 : 0;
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
        [TL_FILTER_MITCHELL] = {mitchell, 2, false}, [TL_FILTER_MKS2013] = {mks2013, 2.5, false},
        [TL_FILTER_MKS2021] = {mks2021, 4.5, false},
    };
    return &shapes[filter];
}
