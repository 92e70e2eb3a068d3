/* Resamples 8-bit pixels on the integer tensor cores of sm_80 and later: see tile.clh, and then
 * bands.clh. The vertical pass runs while the next chunk is on its way. When shrinking, every other
 * row of tiles walks upwards, so that tiles read the rows they share at the same time, and those
 * come from memory once.
 *
 * With ONLY_ACROSS it leaves the vertical pass to tensor_down.cl. It then writes the ring's rows as
 * an image whose samples are quads, and its tiles share no source rows. With KEEPS_HEIGHT too there
 * is no vertical pass at all, and it writes plain rows. */
#include "gpu/stages/resample/across.clh"

enum {
    WIDEST = WARPS * BANDS * TL_BAND_OUTPUTS,
    ALIGNMENT = SPREAD ? 1 : TL_QUAD,
    SHORT_WALK = 5 * TL_CHUNK_ROWS /* longer ones keep memory busy without a head start */
};

#include "gpu/stages/resample/down.clh"

/* p->rows counts the source's. */
TL_FUNCTION tile place_in_source(const tl_call *call, const tl_tile_parameters *p, int alignment) {
    tile t = place_columns(call, p, alignment);
    t.y = t.top = call->group_y * p->rows;
    t.end_y = t.bottom = min(t.top + p->rows, call->from.height);
    return t;
}

/* Of the chunk that starts at row `top`. A row of `to` has room for a whole number of pairs. */
TL_FUNCTION void store_quads(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t top) {
    enum { LANES = TL_THREADS / TL_CHUNK_QUADS, PAIR_BYTES = 8 };
    const uint32_t quad = (uint32_t)call->thread / LANES,
                   first = (uint32_t)call->thread % LANES * PAIR_BYTES;
    const int32_t bytes = top + TL_QUAD * (int32_t)quad < t->bottom ? t->columns * CHANNELS * 4 : 0;
    TL_GLOBAL uint8_t *to =
        tl_row(&call->to, (uint32_t)top / TL_QUAD + quad) + (t->x * CHANNELS * 4 + first);
    const int32_t from = p->ring.at + quad * p->ring.pitch + first;
    UNROLL
    for (int at = 0; at < WIDEST * CHANNELS * 4; at += LANES * PAIR_BYTES)
        if ((int32_t)first + at < bytes)
            *(TL_GLOBAL uint2 *)(to + at) = *SHARED(call, uint2, from + at);
}

/* Likewise. Each warp has a band. */
TL_FUNCTION void store_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                            int32_t top, int32_t warp, int32_t lane) {
    const int32_t y = top + warp * TL_BAND_OUTPUTS;
    if (y < t->end_y)
        store_band(call, p, t, rows_of_quads(call, p, warp, lane), place_band(call, p, t, y, lane),
                   warp, lane);
}

TL_KERNEL(resample_tensor, tl_tile_parameters) {
    const tl_tile_parameters *p = parameters;
    const int32_t lane = (uint32_t)call->thread % TL_WARP_LANES;
    const int32_t warp = same_in_warp((uint32_t)call->thread / TL_WARP_LANES);
    const tile t =
        ONLY_ACROSS ? place_in_source(call, p, ALIGNMENT) : place_tile(call, p, ALIGNMENT);
    const bool rises = !ONLY_ACROSS && SLABS > 1 && call->group_y % 2;
    front next = {t.top + (rises ? (t.bottom - t.top - 1) & -TL_CHUNK_ROWS : 0), 0};
    if (!ONLY_ACROSS && t.bottom - t.top <= SHORT_WALK)
        foresee_fetch(call, p, &t, next.row, warp);
    if (!ONLY_ACROSS)
        fetch_vertical_bands(call, p, &t);
    else if (KEEPS_HEIGHT)
        fetch_restorers(call, p);
    const uint32_t mailbox = shared_address(call->shared) + p->mailbox_at;
    if (BULK) {
        if (call->thread == 0)
            open_mailbox(mailbox, WARPS);
        tl_barrier();
    }
    const across a = read_horizontal_bands(call, p, &t, warp, lane);
    feed source = start_feed(call, p, &t, next.row);
    const int32_t corner = source.corner;
    tl_await_earlier_kernels();

    front reached = {t.top, 0};

    turn own = first_turn(call, p, &t, rises, warp, lane);
    NO_UNROLL
    for (uint32_t chunk = 0;; chunk++) {
        const bool has_next = rises ? next.row >= t.top : next.row < t.bottom;
        if (TL_YUV && has_next) /* its loads are not in the background */
            foresee_chunk(call, p, &t, next.row + (rises ? -TL_CHUNK_ROWS : TL_CHUNK_ROWS));
        if (has_next)
            fetch_chunk(call, p, &t, &source, next.row, mailbox, warp);
        if (reached.row > t.top) {
            if (SHARES_BANDS && p->part_bits) {
                add_parts(call, p, ring_before(p, reached.place, TL_CHUNK_QUADS), warp, lane);
                tl_barrier();
            }
            if (KEEPS_HEIGHT)
                store_rows(call, p, &t, reached.row - TL_CHUNK_ROWS, warp, lane);
            else if (ONLY_ACROSS)
                store_quads(call, p, &t, reached.row - TL_CHUNK_ROWS);
            else
                finish_bands(call, p, &t, reached, rises, &own, warp, lane);
        }
        if (!has_next)
            break;

        await_copies();
        await_mailbox(mailbox, chunk);
        tl_barrier();
        if (CHANGES_STAGE) {
            change_stage(call, p, &t, corner, warp, lane);
            tl_barrier();
        }
        if (a.column < t.columns &&
            (TL_YUV ? corner % 4 == 0 : SPREAD | (call->from.alignment >= 4)))
            filter_chunk_across(call, p, &a, next.place, corner, lane, false);
        else if (a.column < t.columns)
            filter_chunk_across(call, p, &a, next.place, corner, lane, true);
        tl_barrier();
        reached.row = next.row + TL_CHUNK_ROWS;
        reached.place = ring_after(p, next.place, TL_CHUNK_QUADS);
        next.row += rises ? -TL_CHUNK_ROWS : TL_CHUNK_ROWS;
        source.own.from += (rises ? -TL_CHUNK_ROWS : TL_CHUNK_ROWS) * call->from.y_stride;
        next.place = rises ? ring_before(p, next.place, TL_CHUNK_QUADS) : reached.place;
    }
}
