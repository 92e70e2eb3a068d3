/* The vertical pass alone, on the image of quads that tensor.cl makes with ONLY_ACROSS. A tile is
 * one segment wide, and its ring holds all the quads that it needs, so it waits for memory once. */
#include "gpu/stages/resample/parameters.h"

enum { WIDEST = TL_SEGMENT_COLUMNS(TL_IN_CHANNELS), SHARERS = TL_SEGMENT_WORDS };

#include "gpu/stages/resample/down.clh"

/* A row of `from` has room for a whole number of pieces. */
TL_FUNCTION void fetch_quads(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t quads) {
    enum { LANES = 4 * TL_SEGMENT_SAMPLES / TL_PIECE_BYTES, ROWS = TL_THREADS / LANES };
    const int32_t first = (uint32_t)call->thread / LANES,
                  at = (uint32_t)call->thread % LANES * TL_PIECE_BYTES;
    if (at >= t->columns * CHANNELS * 4)
        return;
    TL_GLOBAL const uint8_t *from =
        tl_row(&call->from, (uint32_t)t->top / TL_QUAD + first) + (t->x * CHANNELS * 4 + at);
    const uint32_t to = shared_address(call->shared) + p->ring.at + at;
    for (int32_t quad = first; quad < quads; quad += ROWS, from += ROWS * call->from.y_stride)
        copy_piece(to + quad * p->ring.pitch, from);
}

TL_KERNEL(resample_tensor_down, tl_tile_parameters) {
    const tl_tile_parameters *p = parameters;
    const int32_t lane = (uint32_t)call->thread % TL_WARP_LANES;
    const int32_t warp = same_in_warp((uint32_t)call->thread / TL_WARP_LANES);
    const tile t = place_tile(call, p, 1);
    const int32_t quads = (uint32_t)(t.bottom - t.top + TL_QUAD - 1) / TL_QUAD;
    fetch_vertical_bands(call, p, &t);
    tl_await_earlier_kernels();
    fetch_quads(call, p, &t, quads);
    await_copies();
    tl_barrier();
    const front reached = {t.top + quads * TL_QUAD, (uint32_t)(quads * p->ring.pitch)};
    turn own = first_turn(call, p, &t, false, warp, lane);
    finish_bands(call, p, &t, reached, false, &own, warp, lane);
}
