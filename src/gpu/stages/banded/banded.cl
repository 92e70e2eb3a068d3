/* A box, blur or sharpening of 8-bit samples on tensor cores.
 *
 * A group fetches a tile of SLABS slabs of 16 rows. Each warp then takes a column that is 16 bytes
 * wide, and walks down it a block at a time. Channels are never sorted: going across, the band has
 * a weight at every PIXEL_BYTES-th place. */
#include "gpu/stages/banded/tile.clh"

#include "gpu/stages/banded/products.clh"

enum {
    LEAD = (ACROSS * TL_STEP - TL_SLAB) / 2, /* bytes that a block reads before its own */
    WARPS = TL_THREADS / TL_BANDED_LANES
};

/* Lane 4 g + t reads eight bytes of each step in rows g and g + 8, and makes four. */
TL_FUNCTION void filter_column(const tl_call *call, const tl_banded_parameters *parameters,
                               tile own, const bands *weights, uint32_t column) {
    const int32_t g = call->thread % TL_BANDED_LANES / 4, t = call->thread % 4;
    block_sums sums = {{{{0}}}};
    UNROLL
    for (int slab = 0; slab < IN_SLABS; slab++) {
        uint32_t samples[2][2 * ACROSS];
        UNROLL
        for (int h = 0; h < 2; h++) {
            TL_LOCAL const uint2 *next =
                (TL_LOCAL const uint2 *)(in_row(call, slab * TL_SLAB + 8 * h + g) + column - LEAD) +
                t;
            UNROLL
            for (int step = 0; step < ACROSS; step++, next += TL_STEP / sizeof *next) {
                const uint2 words = *next;
                samples[h][2 * step] = words.x, samples[h][2 * step + 1] = words.y;
            }
        }
        sum_across(weights, samples[0], samples[1], &sums);
        const int made = slab - (DOWN - 1);
        if (made < 0)
            continue;
        uint32_t totals[2][4];
        sum_down(weights, &sums, totals);
        UNROLL
        for (int h = 0; h < 2; h++) {
            const int32_t middle = made * TL_SLAB + 8 * h + g + own.radius;
            const uint32_t inputs =
                FORM == TL_FORM_SHARPEN
                    ? ((TL_LOCAL const uint32_t *)(in_row(call, middle) + column))[t]
                    : 0;
            outputs_of(call, own, 8 * h + g)[made * TL_SLAB * OUT_PITCH / 4 + column / 4 + t] =
                results_of(parameters, own.read.plane, totals[h], inputs);
        }
    }
}

TL_KERNEL(banded, tl_banded_parameters) {
    const tile own = tile_of(call, parameters);
    bands weights;
    read_bands(call, parameters, &weights);
    tl_await_earlier_kernels();
    fetch_tile(call, own);
    if (!READS_ALIGNED)
        straighten_tile(call);
    await_runs();
    extend_tile(call, own);
    NO_UNROLL
    for (uint32_t column = call->thread / TL_BANDED_LANES * TL_SLAB; column < own.bytes;
         column += WARPS * TL_SLAB)
        filter_column(call, parameters, own, &weights, column);
    tl_barrier();
    deliver_tile(call, own);
}
