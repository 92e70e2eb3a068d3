/* A short chain of small 8-bit stencils, with the point stages around and between them. A tile with
 * a halo is read once and filtered in place in shared memory; each link spoils a ring of the halo.
 * A thread makes one quad of each of RUN rows, from byte dot products.
 *
 * LINK0 to LINK2 are the arguments of run_link from `mask` on. */
#include "gpu/stages/window/parameters.h"

enum {
    ROWS = TL_THREADS / TL_FILTER_LANES * RUN,
    PLANES_START = TL_CHAIN_SPARE_ROWS * TL_FILTER_LANES
};

#include "gpu/stages/window/planes.clh"

/* The weights of those bytes of a quad that lie within `radius` of a pixel. The quad starts
 * `start` pixels after it. */
TL_FUNCTION uint32_t ones_within(int start, int radius) {
    uint32_t ones = 0;
    UNROLL
    for (int i = 0; i < TL_QUAD; i++)
        ones |= start + i >= -radius && start + i <= radius ? 1u << (8 * i) : 0;
    return ones;
}

/* The four bytes that start `start` pixels, -4 to 7, after the middle of three quads. */
TL_FUNCTION uint32_t bytes_from(const uint32_t *quads, int start) {
    const int first = (start + TL_QUAD) / TL_QUAD, skew = (start + TL_QUAD) % TL_QUAD;
    return skew ? tl_funnel(quads[first], quads[min(first + 1, 2)], 8 * skew) : quads[first];
}

TL_FUNCTION uint32_t divide_quad(const tl_chain_link *link, int divide, const int32_t *sums) {
    if (divide == TL_DIVIDE_NONE)
        return tl_pack_clamped(sums[0], sums[1], sums[2], sums[3]);
    uint32_t products[TL_QUAD];
    UNROLL
    for (int i = 0; i < TL_QUAD; i++) {
        const uint32_t sum = (uint32_t)max(min(sums[i], link->ceiling), 0);
        products[i] = divide == TL_DIVIDE_BYTE ? sum * link->reciprocal
                                               : tl_multiply_high(sum, link->reciprocal);
    }
    return tl_pack_bytes(products[0], products[1], products[2], products[3],
                         divide == TL_DIVIDE_BYTE ? 3 : 0);
}

/* A window's sum is the difference between two running totals of rows. */
TL_FUNCTION void filter_flat(const tl_chain_link *link, int mask, int radius, int divide,
                             TL_LOCAL const uint32_t *first, uint32_t *results) {
    const uint32_t flat = link->mask[0][0], middle = link->mask[0][1];
    int32_t totals[RUN + 2 * TL_CHAIN_FLAT_RADIUS + 1][TL_QUAD];
    UNROLL
    for (int i = 0; i < TL_QUAD; i++)
        totals[0][i] = 0;
    GPU_UNROLL
    for (int row = 0; row < RUN + 2 * radius; row++) {
        TL_LOCAL const uint32_t *quads = first + (row - radius) * TL_FILTER_LANES;
        UNROLL
        for (int i = 0; i < TL_QUAD; i++) {
            int32_t total = totals[row][i];
            UNROLL
            for (int side = -1; side <= 1; side++) {
                const uint32_t ones = ones_within(side * TL_QUAD - i, radius);
                total = ones ? tl_dot4(quads[side], ones * flat, total) : total;
            }
            totals[row + 1][i] = total;
        }
        const int made = row - 2 * radius;
        if (made < 0)
            continue;
        int32_t sums[TL_QUAD];
        UNROLL
        for (int i = 0; i < TL_QUAD; i++) {
            sums[i] = totals[row + 1][i] - totals[made][i] + link->bias;
            if (mask == TL_MASK_PEAKED)
                sums[i] = tl_dot4(first[made * TL_FILTER_LANES], middle << (8 * i), sums[i]);
        }
        results[made] = divide_quad(link, divide, sums);
    }
}

TL_FUNCTION void filter_dense(const tl_chain_link *link, int radius, int divide,
                              TL_LOCAL const uint32_t *first, uint32_t *results) {
    GPU_UNROLL
    for (int made = 0; made < RUN; made++) {
        int32_t sums[TL_QUAD];
        UNROLL
        for (int i = 0; i < TL_QUAD; i++)
            sums[i] = link->bias;
        /* Once unrolled, neighbouring outputs share their loads and shifts. */
        GPU_UNROLL
        for (int j = 0; j <= 2 * radius; j++) {
            TL_LOCAL const uint32_t *middle = first + (made + j - radius) * TL_FILTER_LANES;
            const uint32_t quads[3] = {middle[-1], middle[0], middle[1]};
            UNROLL
            for (int i = 0; i < TL_QUAD; i++) {
                sums[i] = tl_dot4(bytes_from(quads, i - radius), link->mask[j][0], sums[i]);
                if (2 * radius >= TL_QUAD)
                    sums[i] =
                        tl_dot4(bytes_from(quads, i - radius + TL_QUAD), link->mask[j][1], sums[i]);
            }
        }
        results[made] = divide_quad(link, divide, sums);
    }
}

/* Claimed stages `first` to `end` - 1 are point stages. */
TL_FUNCTION void run_points(const tl_call *call, tile box, int first, int end, int channels_in,
                            int channels_out) {
    const int32_t column = call->thread % TL_FILTER_LANES * TL_QUAD;
    NO_UNROLL
    for (int32_t row = call->thread / TL_FILTER_LANES; row < ROWS;
         row += TL_THREADS / TL_FILTER_LANES) {
        tl_words quad[TL_QUAD];
        get_channels(call, box, column, row, channels_in, quad);
        UNROLL
        for (int stage = first; stage < end; stage++) {
            UNROLL
            for (int i = 0; i < TL_QUAD; i++)
                quad[i] = tl_between(call, stage, quad[i]);
        }
        set_channels(call, box, column, row, channels_out, quad);
    }
}

/* What an earlier link made outside the image is not what this one's edge reads there. The pixels
 * that stand for them are near the same edge, so they are in the tile. */
TL_FUNCTION void mend_edges(const tl_call *call, tile box, tl_window_parameters window,
                            int channels) {
    const area outer = clip(box.place, image_area(call, window.radius_x, window.radius_y));
    const area inner = clip(outer, image_area(call, 0, 0));
    const int32_t count = frame_size(outer, inner);
    NO_UNROLL
    for (int32_t i = call->thread; i < count; i += TL_THREADS) {
        int32_t x, y;
        frame_pixel(outer, inner, i, &x, &y);
        const int32_t u = tl_edge_index(x, call->from.width, (tl_edge)window.edge);
        const int32_t v = tl_edge_index(y, call->from.height, (tl_edge)window.edge);
        UNROLL
        for (int c = 0; c < channels; c++) {
            const uint32_t word =
                (u | v) < 0
                    ? window.zero
                    : get_sample(plane_row(call, box, c, v - box.place.top), u - box.place.left);
            set_sample(plane_row(call, box, c, y - box.place.top), x - box.place.left, word);
        }
    }
}

/* Makes the planes ready for claimed stage `stage` and runs it, on the first `filtered` of its
 * `channels`. The link before was stage `earlier`, with `earlier_channels`. */
TL_FUNCTION void run_link(const tl_call *call, tile box, const tl_chain_link *link, int mask,
                          int radius, int divide, int is_blanked, int stage, int channels,
                          int filtered, int earlier, int earlier_channels) {
    if (stage > earlier + 1) {
        run_points(call, box, earlier + 1, stage, earlier_channels, channels);
        tl_barrier();
    }
    if (stage > 0) {
        if (!holds(image_area(call, 0, 0), box.place))
            mend_edges(call, box, link->window, filtered);
        tl_barrier();
    }
    NO_UNROLL
    for (int c = 0; c < filtered; c++) {
        TL_LOCAL uint32_t *first = plane_row(call, box, c, call->thread / TL_FILTER_LANES * RUN) +
                                   call->thread % TL_FILTER_LANES;
        uint32_t results[RUN];
        if (mask == TL_MASK_DENSE)
            filter_dense(link, radius, divide, first, results);
        else
            filter_flat(link, mask, radius, divide, first, results);
        tl_barrier();
        UNROLL
        for (int row = 0; row < RUN; row++)
            first[row * TL_FILTER_LANES] = results[row];
        tl_barrier(); /* the next plane's spoilt ring is made from this one's last rows */
    }
    if (is_blanked) {
        blank_planes(call, box, link->window, filtered);
        tl_barrier();
    }
}

TL_KERNEL(chain, tl_chain_parameters) {
    const tile box = tile_of(call->group_x * (TL_CHAIN_WIDTH - 2 * HALO_X) - HALO_X,
                             call->group_y * (ROWS - 2 * HALO_Y) - HALO_Y, TL_FILTER_LANES, ROWS,
                             TL_FILTER_LANES);
    const tl_window_parameters window = parameters->link[0].window;
    load_tile(call, box, image_area(call, window.radius_x, window.radius_y), (tl_edge)window.edge,
              all_words(window.zero));
    tl_barrier();
    run_link(call, box, &parameters->link[0], LINK0);
#ifdef LINK1
    run_link(call, box, &parameters->link[1], LINK1);
#endif
#ifdef LINK2
    run_link(call, box, &parameters->link[2], LINK2);
#endif
    deliver_planes(call, box, HALO_X, HALO_Y, TL_FILTER_LANES);
}
