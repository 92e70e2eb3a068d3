/* A 2D mask that is COLUMNS wide, on the chip. A tile with a halo lies in shared memory as planes,
 * which are filtered in place. A thread makes RUN outputs side by side: for each row of the mask it
 * takes their inputs into registers. Neighbouring threads are on different rows, and rows are an
 * odd number of quads apart, so they read different banks. */
enum { PLANES_START = 0 };

#include "gpu/stages/stencil/products.clh"
#include "gpu/stages/window/planes.clh"

enum {
    HEIGHT = TL_FILTER_LANES,
    WIDTH = TL_THREADS / HEIGHT * RUN,
    HALO = (COLUMNS / 2 + TL_QUAD - 1) / TL_QUAD * TL_QUAD,
    SPAN = RUN + 2 * HALO,
    MASK_PITCH = (COLUMNS + TL_QUAD - 1) / TL_QUAD * TL_QUAD
};

/* `tap` is the number of the row's first. */
TL_FUNCTION void add_row(TL_LOCAL const uint32_t *row, int32_t column,
                         TL_GLOBAL const uint8_t *mask, int32_t tap, tap_sum *sums) {
    uint32_t raw[SPAN / TL_QUAD * TL_IN_SAMPLE], terms[SPAN], weights[MASK_PITCH];
    tl_read_bytes(mask, 4 * MASK_PITCH, weights);
    get_quads(row, column, SPAN, TL_IN_SAMPLE, raw);
    GPU_UNROLL
    for (int i = 0; i < SPAN; i++)
        terms[i] = take_term(raw, i);
    GPU_UNROLL
    for (int t = 0; t < COLUMNS; t++) {
        GPU_UNROLL
        for (int i = 0; i < RUN; i++)
            sums[i] = add_tap(sums[i], weights[t], terms[HALO - COLUMNS / 2 + t + i]);
        if (HAS_BLOCKS && ends_block(tap + t)) {
            GPU_UNROLL
            for (int i = 0; i < RUN; i++)
                sums[i].real = end_block(sums[i].real);
        }
    }
}

TL_KERNEL(stencil, tl_stencil_parameters) {
    const tl_window_parameters window = parameters->window;
    const tile box = tile_of(call->group_x * WIDTH - HALO, call->group_y * HEIGHT - window.radius_y,
                             (WIDTH + 2 * HALO) / TL_QUAD, HEIGHT + 2 * window.radius_y, PITCH);
    load_tile(call, box, image_area(call, window.radius_x, window.radius_y), (tl_edge)window.edge,
              all_words(window.zero));
    tl_barrier();

    const int32_t row = call->thread % HEIGHT, column = call->thread / HEIGHT * RUN;
    NO_UNROLL
    for (int32_t c = 0; c < FILTERED; c++) {
        tap_sum sums[RUN];
        GPU_UNROLL
        for (int i = 0; i < RUN; i++)
            sums[i] = first_sum(parameters);
        NO_UNROLL
        for (int32_t j = 0; j <= 2 * window.radius_y; j++)
            add_row(plane_row(call, box, c, row + j), column,
                    TL_TABLE(call, uint8_t, parameters->mask) + j * (4 * MASK_PITCH), j * COLUMNS,
                    sums);
        uint32_t results[RUN];
        GPU_UNROLL
        for (int i = 0; i < RUN; i++)
            results[i] = result_of(parameters, sums[i]);
        tl_barrier();
        set_quads(plane_row(call, box, c, row + window.radius_y), HALO + column, RUN, TL_IN_SAMPLE,
                  results);
    }
    tl_barrier();
    if (IS_BLANKED) {
        blank_planes(call, box, window, FILTERED);
        tl_barrier();
    }
    deliver_planes(call, box, HALO, window.radius_y, WIDTH / TL_QUAD);
}
