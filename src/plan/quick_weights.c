#include "plan/quick_weights.h"

#include "plan/stage.h"

#include <string.h>

typedef tl_double_pair doubles;
typedef int64_t masks __attribute__((vector_size(sizeof(doubles))));

static doubles choose(masks is_first, doubles first, doubles second) {
    return (doubles)(((masks)first & is_first) | ((masks)second & ~is_first));
}

static doubles magnitude(doubles x) {
    return (doubles)((masks)x & INT64_MAX);
}

/* The sine and cosine of an angle from 0 to pi / 2, by their series. */
static doubles turn_of(double angle) {
    static const doubles RATIOS[] = {
        {1.0 / 342, 1.0 / 306}, {1.0 / 272, 1.0 / 240}, {1.0 / 210, 1.0 / 182},
        {1.0 / 156, 1.0 / 132}, {1.0 / 110, 1.0 / 90},  {1.0 / 72, 1.0 / 56},
        {1.0 / 42, 1.0 / 30},   {1.0 / 20, 1.0 / 12},   {1.0 / 6, 1.0 / 2}};
    doubles sum = {1, 1};
    for (size_t i = 0; i < sizeof RATIOS / sizeof *RATIOS; i++)
        sum = 1 - sum * (RATIOS[i] * (angle * angle));
    return sum * (doubles){angle, 1};
}

static doubles add_turns(doubles a, doubles b) {
    return a * b[1] + (doubles){a[1], -a[0]} * b[0];
}

static doubles repeat_turn(doubles turn, int times) {
    doubles sum = turn;
    while (--times > 0)
        sum = add_turns(sum, turn);
    return sum;
}

bool tl_can_weigh_quickly(tl_filter filter, int32_t taps) {
    return taps <= 2 * TL_MOST_QUICK_PAIRS &&
           (tl_filter_shape_of(filter)->is_lanczos || filter == TL_FILTER_BILINEAR ||
            filter == TL_FILTER_BICUBIC);
}

void tl_quick_weigher_start(tl_quick_weigher *weigher, tl_filter filter, double step,
                            int32_t taps) {
    const tl_filter_shape *shape = tl_filter_shape_of(filter);
    weigher->filter = filter;
    weigher->radius = shape->radius;
    weigher->step = step;
    weigher->pairs = (taps + 1) / 2;
    const doubles each = turn_of(shape->is_lanczos ? step * M_PI / shape->radius : 0);
    doubles window = {0, 1};
    for (int j = 0; shape->is_lanczos && j < 2 * weigher->pairs; j++) {
        const doubles wave = repeat_turn(window, (int)shape->radius);
        for (int k = 0; k < 4; k++)
            weigher->turns[j / 2][k][j % 2] = (k < 2 ? window : wave)[k % 2];
        window = add_turns(window, each);
    }
}

static doubles weigh_lanczos(const tl_quick_weigher *weigher, doubles x, doubles *weights) {
    const double radius = weigher->radius, near_zero = 1e-3;
    /* Angles count from the filter's start, which turns the window's sign, and the wave's once for
     * each lobe. */
    const doubles window = turn_of((x[0] + radius) * (M_PI / radius)),
                  wave = repeat_turn(window, (int)radius);
    const double gain = ((int)radius % 2 ? radius : -radius) / (M_PI * M_PI);
    const double bend = M_PI * M_PI / 6 * (1 + 1 / (radius * radius));
    doubles sum = {0};
    for (int i = 0; i < weigher->pairs; i++, x += 2 * weigher->step) {
        const doubles *turns = weigher->turns[i], square = x * x;
        const doubles sines = (turns[1] * window[0] + turns[0] * window[1]) *
                              (turns[3] * (wave[0] * gain) + turns[2] * (wave[1] * gain));
        const doubles weight =
            choose(square < near_zero * near_zero, 1 - bend * square, sines / square);
        sum += weights[i] = (doubles)((masks)weight & (x < radius));
    }
    return sum;
}

static doubles weigh_bicubic(const tl_quick_weigher *weigher, doubles x, doubles *weights) {
    doubles sum = {0};
    for (int i = 0; i < weigher->pairs; i++, x += 2 * weigher->step) {
        const doubles a = magnitude(x);
        const doubles outer = (doubles)((masks)((1 - a) * (2 - a) * (2 - a) * 0.5) & (a < 2));
        sum += weights[i] = choose(a < 1, (1.5 * a - 2.5) * a * a + 1, outer);
    }
    return sum;
}

static doubles weigh_bilinear(const tl_quick_weigher *weigher, doubles x, doubles *weights) {
    doubles sum = {0};
    for (int i = 0; i < weigher->pairs; i++, x += 2 * weigher->step)
        sum += weights[i] = (doubles)((masks)(1 - magnitude(x)) & (x < 1) & (x > -1));
    return sum;
}

int32_t tl_weigh_quickly(const tl_quick_weigher *weigher, double distance, int bits,
                         int32_t *weights) {
    const double near_tie = 0.4999,
                 rounder = 0x1.8p52; /* a sum with it ends in a whole number's bits */
    const doubles x = {distance, distance + weigher->step};
    doubles real[TL_MOST_QUICK_PAIRS];
    const doubles sums = weigher->filter == TL_FILTER_BILINEAR  ? weigh_bilinear(weigher, x, real)
                         : weigher->filter == TL_FILTER_BICUBIC ? weigh_bicubic(weigher, x, real)
                                                                : weigh_lanczos(weigher, x, real);
    const int32_t shift = 1 << (TL_WEIGHT_BITS - bits);
    const double scale = (1 << bits) / (sums[0] + sums[1]);
    masks is_doubtful = {0};
    for (int i = 0; i < weigher->pairs; i++) {
        const doubles scaled = real[i] * scale, whole = scaled + rounder;
        is_doubtful |= magnitude(scaled - (whole - rounder)) > near_tie;
        weights[2 * i] = (int32_t)((masks)whole)[0] * shift;
        weights[2 * i + 1] = (int32_t)((masks)whole)[1] * shift;
    }
    return is_doubtful[0] | is_doubtful[1] ? 0
                                           : ((int32_t)scale + 1) * shift; /* no filter is over 1 */
}
