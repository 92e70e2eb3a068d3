/* A separable stage whose radius is at most RADIUS, on the chip. A tile with a halo lies in shared
 * memory as planes. Channel by channel, it is filtered across into one more plane, and from there
 * down into its own place. A thread makes RUN outputs along the axis from inputs in registers.
 *
 * Pitches are odd numbers of quads: PITCH, and BETWEEN_PITCH for that plane. The threads that work
 * across are on different rows, and so in different banks. */
enum { PLANES_START = 0 };

#include "gpu/stages/separable/taps.clh"
#include "gpu/stages/window/planes.clh"

enum {
    HEIGHT = TL_THREADS / TL_BLUR_WIDTH * RUN,
    ROWS = HEIGHT + 2 * RADIUS,
    SPAN = RUN + 2 * RADIUS,
    SPAN_WORDS = SPAN / TL_QUAD * TL_IN_SAMPLE,
    BETWEEN_SAMPLE = IS_FIXED ? 2 : 4
};

TL_FUNCTION TL_LOCAL uint32_t *between_row(const tl_call *call, tile box, int32_t row) {
    return plane_row(call, box, TL_IN_CHANNELS, 0) + row * BETWEEN_PITCH;
}

/* From SPAN words to RUN. */
TL_FUNCTION void sum_run(const tl_call *call, const tl_separable_parameters *parameters,
                         bool goes_down, const uint32_t *inputs, uint32_t *sums) {
    const int32_t radius = goes_down ? parameters->window.radius_y : parameters->window.radius_x;
    UNROLL
    for (int i = 0; i < RUN; i++)
        sums[i] = IS_FIXED ? FIRST_FIXED_SUM : 0;
#if IS_FIXED
    GPU_UNROLL
    for (int distance = 0; distance <= RADIUS; distance++) {
        if (distance > radius)
            break;
        /* Going across, the inputs have no fraction yet: the tap makes up for it. */
        const uint32_t tap = parameters->near_taps[distance] << (goes_down ? 0 : TL_LEVEL_BITS);
        UNROLL
        for (int i = 0; i < RUN; i++)
            sums[i] = add_pair(sums[i], inputs[RADIUS + i - distance],
                               inputs[RADIUS + i + distance], tap);
    }
    UNROLL
    for (int i = 0; i < RUN; i++)
        sums[i] >>= FIXED_BITS;
#else
    TL_GLOBAL const float *taps =
        TL_TABLE(call, float, goes_down ? parameters->taps_y : parameters->taps_x) + radius;
    GPU_UNROLL
    for (int distance = -RADIUS; distance <= RADIUS; distance++) {
        if (distance < -radius || distance > radius)
            continue;
        const float weight = tl_read(taps + distance);
        UNROLL
        for (int i = 0; i < RUN; i++)
            sums[i] = tl_bits_of(
                tl_fma(weight, tl_float_of(inputs[RADIUS + i + distance]), tl_float_of(sums[i])));
    }
#endif
}

TL_FUNCTION void filter_across(const tl_call *call, const tl_separable_parameters *parameters,
                               tile box, int32_t c) {
    const int32_t radius = parameters->window.radius_y;
    NO_UNROLL
    for (uint32_t item = call->thread; item < ROWS * (TL_BLUR_WIDTH / RUN); item += TL_THREADS) {
        const int32_t row = item % ROWS, column = item / ROWS * RUN;
        if (row < RADIUS - radius || row >= RADIUS + HEIGHT + radius)
            continue;
        uint32_t raw[SPAN_WORDS], alphas[SPAN_WORDS], inputs[SPAN], sums[RUN];
        get_quads(plane_row(call, box, c, row), column, SPAN, TL_IN_SAMPLE, raw);
        GPU_UNROLL
        for (int i = 0; i < SPAN; i++)
            inputs[i] = IS_FIXED ? take_sample(raw, i, 1) : tl_bits_of(take_real(raw, i));
        if (WEIGHS_ALPHA && c != ALPHA) {
            get_quads(plane_row(call, box, ALPHA, row), column, SPAN, TL_IN_SAMPLE, alphas);
            GPU_UNROLL
            for (int i = 0; i < SPAN; i++)
                inputs[i] = tl_bits_of(tl_float_of(inputs[i]) * take_real(alphas, i));
        }
        sum_run(call, parameters, false, inputs, sums);
        set_quads(between_row(call, box, row), column, RUN, BETWEEN_SAMPLE, sums);
    }
}

TL_KERNEL(blur, tl_separable_parameters) {
    const tl_window_parameters window = parameters->window;
    const tile box =
        tile_of(call->group_x * TL_BLUR_WIDTH - RADIUS, call->group_y * HEIGHT - RADIUS,
                (TL_BLUR_WIDTH + 2 * RADIUS) / TL_QUAD, ROWS, PITCH);
    load_tile(call, box, image_area(call, window.radius_x, window.radius_y), (tl_edge)window.edge,
              all_words(0));
    tl_barrier();

    /* Alpha, which the colours need both as it was and as it becomes, goes first and is put back
     * last. */
    const int32_t column = call->thread % TL_BLUR_WIDTH, top = call->thread / TL_BLUR_WIDTH * RUN;
    uint32_t blurred_alphas[RUN];
    NO_UNROLL
    for (int32_t c = FILTERED - 1; c >= 0; c--) {
        filter_across(call, parameters, box, c);
        tl_barrier();
        uint32_t inputs[SPAN], sums[RUN];
        GPU_UNROLL
        for (int i = 0; i < SPAN; i++) {
            TL_LOCAL const uint32_t *row = between_row(call, box, top + i);
            inputs[i] = IS_FIXED ? ((TL_LOCAL const uint16_t *)row)[column] : row[column];
        }
        sum_run(call, parameters, true, inputs, sums);
        GPU_UNROLL
        for (int i = 0; i < RUN; i++) {
            if (WEIGHS_ALPHA && c == ALPHA) {
                blurred_alphas[i] = sums[i];
                continue;
            }
            TL_LOCAL uint32_t *row = plane_row(call, box, c, RADIUS + top + i);
            const uint32_t word = SHARPENS ? get_sample(row, RADIUS + column) : 0;
            const float alpha = WEIGHS_ALPHA ? tl_float_of(blurred_alphas[i]) : 0.0f;
            set_sample(row, RADIUS + column,
                       IS_FIXED ? fixed_result(parameters, sums[i], word)
                                : real_result(parameters, 0, tl_float_of(sums[i]), alpha, word));
        }
        tl_barrier();
    }
    if (WEIGHS_ALPHA) {
        GPU_UNROLL
        for (int i = 0; i < RUN; i++)
            set_sample(plane_row(call, box, ALPHA, RADIUS + top + i), RADIUS + column,
                       real_result(parameters, ALPHA, tl_float_of(blurred_alphas[i]), 0.0f, 0));
        tl_barrier();
    }
    if (IS_BLANKED) {
        blank_planes(call, box, window, FILTERED);
        tl_barrier();
    }
    deliver_planes(call, box, RADIUS, RADIUS, TL_BLUR_WIDTH / TL_QUAD);
}
