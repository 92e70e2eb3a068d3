/* TL_STAGE_FILTER, a kernel for each rule. A thread makes a run of a row, whose outputs share the
 * taps that it reads through the cache. */
#include "gpu/stages/filter/parameters.h"

enum { RUN = TL_FILTER_RUN, CHANNELS = TL_FROM_CHANNELS };

/* False if the thread has no run. */
TL_FUNCTION bool find_run(const tl_call *call, int32_t *x, int32_t *y) {
    *x = (call->group_x * TL_FILTER_LANES + call->thread % TL_FILTER_LANES) * RUN;
    *y = call->group_y * (TL_THREADS / TL_FILTER_LANES) + call->thread / TL_FILTER_LANES;
    return *x < call->to.width && *y < call->to.height;
}

TL_FUNCTION tl_words fetch_clamped(const tl_call *call, int32_t x, int32_t y) {
    return tl_fetch(call, tl_clamp(x, 0, call->from.width - 1),
                    tl_clamp(y, 0, call->from.height - 1));
}

TL_KERNEL(sharpness, tl_matched_filter_parameters) {
    int32_t x, y;
    if (!find_run(call, &x, &y))
        return;
    tl_words middles[RUN + 2], run[RUN];
    int32_t columns[RUN + 2][CHANNELS];
    UNROLL
    for (int i = 0; i < RUN + 2; i++) {
        const tl_words above = fetch_clamped(call, x + i - 1, y - 1),
                       below = fetch_clamped(call, x + i - 1, y + 1);
        middles[i] = fetch_clamped(call, x + i - 1, y);
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            columns[i][c] = above.c[c] + middles[i].c[c] + below.c[c];
    }
    UNROLL
    for (int i = 0; i < RUN; i++) {
        const bool is_inside =
            x + i > 0 && x + i < call->to.width - 1 && y > 0 && y < call->to.height - 1;
        run[i] = middles[i + 1];
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            if (is_inside && !(parameters->keeps_alpha && c == CHANNELS - 1))
                run[i].c[c] = tl_enhance(
                    tl_smooth(run[i].c[c], columns[i][c] + columns[i + 1][c] + columns[i + 2][c]),
                    run[i].c[c], parameters->factor);
    }
    tl_deliver_run(call, x, y, RUN, run);
}

/* Across, each sum follows from the one before it. */
TL_KERNEL(extended_box, tl_matched_filter_parameters) {
    int32_t x, y;
    if (!find_run(call, &x, &y))
        return;
    const int32_t radius = parameters->radius_x + parameters->radius_y;
    const int32_t across = parameters->radius_x > 0, down = 1 - across;
    tl_words run[RUN];
    uint32_t sums[CHANNELS];
    UNROLL
    for (int i = 0; i < RUN; i++) {
        const tl_words before = fetch_clamped(call, x + i - across * radius, y - down * radius),
                       after = fetch_clamped(call, x + i + across * radius, y + down * radius);
        const bool slides = across && i > 0;
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            sums[c] = slides ? sums[c] - before.c[c] : 0;
        for (int32_t tap = slides ? radius - 1 : 1 - radius; tap < radius; tap++) {
            const tl_words pixel = fetch_clamped(call, x + i + across * tap, y + down * tap);
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                sums[c] += pixel.c[c];
        }
        UNROLL
        for (int c = 0; c < 4; c++)
            run[i].c[c] = c < CHANNELS
                              ? tl_extended_box(sums[c % CHANNELS], before.c[c] + after.c[c],
                                                parameters->weight, parameters->end_weight)
                              : 0;
    }
    tl_deliver_run(call, x, y, RUN, run);
}

/* A pixel is read once for all of the run's sums, each of which gets it as another tap. */
TL_KERNEL(outer_product, tl_matched_filter_parameters) {
    int32_t x, y;
    if (!find_run(call, &x, &y))
        return;
    const int32_t columns = 2 * parameters->radius_x + 1;
    float sums[RUN][CHANNELS], weights[RUN];
    UNROLL
    for (int i = 0; i < RUN * CHANNELS; i++)
        sums[i / CHANNELS][i % CHANNELS] = weights[i / CHANNELS] = 0.0f;
    for (int32_t j = 0; j <= 2 * parameters->radius_y; j++) {
        const int32_t row = tl_reflected(y + j - parameters->radius_y, call->from.height);
        const float down = tl_read(TL_TABLE(call, float, parameters->down) + j);
        for (int32_t tap = 0; tap < columns + RUN - 1; tap++) {
            const tl_words pixel =
                tl_fetch(call, tl_reflected(x + tap - parameters->radius_x, call->from.width), row);
            const float across =
                tap < columns ? tl_read(TL_TABLE(call, float, parameters->across) + tap) : 0.0f;
            UNROLL
            for (int i = RUN - 1; i >= 0; i--) {
                weights[i] = i > 0 ? (tap > 0 ? weights[i > 0 ? i - 1 : 0] : 0.0f) : down * across;
                UNROLL
                for (int c = 0; c < CHANNELS; c++)
                    sums[i][c] = tl_fma(weights[i], (float)pixel.c[c], sums[i][c]);
            }
        }
    }
    tl_words run[RUN];
    UNROLL
    for (int i = 0; i < 4 * RUN; i++)
        run[i / 4].c[i % 4] = i % 4 < CHANNELS ? tl_store(sums[i / 4][i % 4 % CHANNELS], TL_U8) : 0;
    tl_deliver_run(call, x, y, RUN, run);
}
