/* A 2D mask too large for stencil.cl. A thread makes a short column of outputs, and adds each pixel
 * that it reads into all of them, so every output still meets its taps in the mask's order. */
#include "gpu/stages/stencil/products.clh"

TL_KERNEL(mask, tl_stencil_parameters) {
    const tl_window_parameters window = parameters->window;
    const int32_t x = call->group_x * TL_FILTER_LANES + call->thread % TL_FILTER_LANES;
    const int32_t top =
        (call->group_y * (TL_THREADS / TL_FILTER_LANES) + call->thread / TL_FILTER_LANES) *
        TL_MASK_RUN;
    if (x >= call->to.width || top >= call->to.height)
        return;

    tap_sum sums[TL_MASK_RUN][4];
    UNROLL
    for (int i = 0; i < TL_MASK_RUN * 4; i++)
        sums[i / 4][i % 4] = first_sum(parameters);

    TL_GLOBAL const uint32_t *mask = TL_TABLE(call, uint32_t, parameters->mask);
    const int32_t columns = 2 * window.radius_x + 1, rows = 2 * window.radius_y + 1;
    const int32_t pitch = (columns + TL_QUAD - 1) & -TL_QUAD;
    NO_UNROLL
    for (int32_t row = 0; row < rows + TL_MASK_RUN - 1; row++) {
        const int32_t v =
            tl_edge_index(top + row - window.radius_y, call->from.height, (tl_edge)window.edge);
        NO_UNROLL
        for (int32_t column = 0; column < columns; column++) {
            const int32_t u =
                tl_edge_index(x + column - window.radius_x, call->from.width, (tl_edge)window.edge);
            const tl_words pixel = fetch_or(call, u, v, all_words(window.zero));
            UNROLL
            for (int i = 0; i < TL_MASK_RUN; i++) {
                if (row < i || row - i >= rows)
                    continue;
                const uint32_t weight = tl_read(mask + (row - i) * pitch + column);
                UNROLL
                for (int c = 0; c < FILTERED; c++) {
                    sums[i][c] = add_tap(sums[i][c], weight, take_term(&pixel.c[c], 0));
                    if (HAS_BLOCKS && ends_block((row - i) * columns + column))
                        sums[i][c].real = end_block(sums[i][c].real);
                }
            }
        }
    }

    GPU_UNROLL
    for (int i = 0; i < TL_MASK_RUN; i++) {
        tl_words words = all_words(0);
        UNROLL
        for (int c = 0; c < FILTERED; c++)
            words.c[c] = result_of(parameters, sums[i][c]);
        if (top + i < call->to.height)
            deliver_filtered(call, window, x, top + i, words);
    }
}
