/* Any 2D mask. A thread makes a short column of outputs, and adds each pixel that it reads into
 * all of them, so every output still meets its taps in the mask's order.
 *
 * WHOLE is the integer type of the sums, if they are integers; else HAS_BLOCKS says whether the
 * mask is longer than one block. */
#include "gpu/kernels/filters/window.h"

#ifdef WHOLE

typedef int32_t tap_weight;
typedef WHOLE tap_sum;

TL_FUNCTION tap_sum first_sum(const tl_stencil_parameters *parameters) {
    return (tap_sum)parameters->bias;
}

TL_FUNCTION tap_sum add_tap(tap_sum sum, int32_t tap, tap_weight weight, uint32_t word) {
    return sum + (tap_sum)weight * (int32_t)word;
}

TL_FUNCTION uint32_t result_of(const tl_stencil_parameters *parameters, tap_sum sum) {
    return sum < 0 ? 0 : (uint32_t)min(sum / (tap_sum)parameters->divisor, (tap_sum)LARGEST);
}

#else

typedef float tap_weight;
typedef blocked_sum tap_sum;

TL_FUNCTION tap_sum first_sum(const tl_stencil_parameters *parameters) {
    return empty_blocked_sum();
}

TL_FUNCTION tap_sum add_tap(tap_sum sum, int32_t tap, tap_weight weight, uint32_t word) {
    sum.block = tl_fma(weight, tl_load(word, SAMPLE), sum.block);
    return HAS_BLOCKS && ends_block(tap) ? end_block(sum) : sum;
}

TL_FUNCTION uint32_t result_of(const tl_stencil_parameters *parameters, tap_sum sum) {
    return tl_store(blocked_total(sum, HAS_BLOCKS) + parameters->offset, SAMPLE);
}

#endif

TL_KERNEL(stencil, tl_stencil_parameters) {
    const tl_window_parameters window = parameters->window;
    const int32_t x = call->group_x * TL_FILTER_LANES + call->thread % TL_FILTER_LANES;
    const int32_t top =
        (call->group_y * (TL_THREADS / TL_FILTER_LANES) + call->thread / TL_FILTER_LANES) *
        TL_STENCIL_RUN;
    if (x >= call->to.width || top >= call->to.height)
        return;

    tap_sum sums[TL_STENCIL_RUN][4];
    UNROLL
    for (int i = 0; i < TL_STENCIL_RUN * 4; i++)
        sums[i / 4][i % 4] = first_sum(parameters);

    TL_GLOBAL const tap_weight *mask = TL_TABLE(call, tap_weight, parameters->mask);
    const int32_t columns = 2 * window.radius_x + 1, rows = 2 * window.radius_y + 1;
    NO_UNROLL
    for (int32_t row = 0; row < rows + TL_STENCIL_RUN - 1; row++) {
        const int32_t v =
            tl_edge_index(top + row - window.radius_y, call->from.height, (tl_edge)window.edge);
        NO_UNROLL
        for (int32_t column = 0; column < columns; column++) {
            const int32_t u =
                tl_edge_index(x + column - window.radius_x, call->from.width, (tl_edge)window.edge);
            const tl_words pixel = fetch_or(call, u, v, all_words(window.zero));
            UNROLL
            for (int i = 0; i < TL_STENCIL_RUN; i++) {
                if (row < i || row - i >= rows)
                    continue;
                const int32_t tap = (row - i) * columns + column;
                const tap_weight weight = tl_read(mask + tap);
                UNROLL
                for (int c = 0; c < FILTERED; c++)
                    sums[i][c] = add_tap(sums[i][c], tap, weight, pixel.c[c]);
            }
        }
    }

    GPU_UNROLL
    for (int i = 0; i < TL_STENCIL_RUN; i++) {
        tl_words words = all_words(0);
        UNROLL
        for (int c = 0; c < FILTERED; c++)
            words.c[c] = result_of(parameters, sums[i][c]);
        if (top + i < call->to.height)
            deliver_filtered(call, window, x, top + i, words);
    }
}
