/* A strong shrink of the height alone, on tensor cores: see runs.clh. A group makes one band, and
 * each of its warps a run. The band's rows stream through shared memory a step at a time, in
 * ROOMS places by turns, so no filter is too long. */
#include "gpu/stages/resample/flush.clh"
#include "gpu/stages/resample/runs.clh"

enum { RUN_COLUMNS = RUN_BYTES / PIXEL_BYTES, WEIGHT_BYTES = 2 * 4 * TL_SLAB_WORDS };

/* A room starts with its step's weights. */
TL_FUNCTION int32_t room_after(const tl_run_parameters *p, int32_t room) {
    return room + p->room_bytes < ROOMS * p->room_bytes ? room + p->room_bytes : 0;
}

/* `*weights` is the thread's piece of them. */
TL_FUNCTION void fetch_step(const tl_call *call, const tl_run_parameters *p, int32_t room,
                            stream *next, TL_GLOBAL const uint8_t **weights) {
    if ((next->rows > 0) & (call->thread < WEIGHT_BYTES / TL_PIECE_BYTES))
        copy_piece(shared_address(call->shared) + room + call->thread * TL_PIECE_BYTES, *weights);
    *weights += WEIGHT_BYTES;
    fetch_next(call, p, room, next);
    close_copies();
}

TL_FUNCTION void store_run(const tl_call *call, const tl_tile_parameters *p, tile slice,
                           const run_sums *sums, int32_t warp, int32_t lane) {
    const int32_t own = p->out.at + warp * TL_BAND_OUTPUTS * p->out.pitch;
    UNROLL
    for (int row = 0; row < 2; row++) {
        const tl_words made = finish_run(sums, row);
        const tl_words pixels = PLANAR ? join_channels(made, PLANES) : made;
        TL_LOCAL uint32_t *to = SHARED(call, uint32_t, own + (lane % 4 * 2 + row) * p->out.pitch);
        UNROLL
        for (int i = 0; i < RUN_WORDS; i++)
            to[lane / 4 * RUN_WORDS + i] = pixels.c[i];
    }
    warp_barrier();
    slice.x += warp * RUN_COLUMNS;
    slice.columns = min(slice.columns - warp * RUN_COLUMNS, (int32_t)RUN_COLUMNS);
    if (slice.columns > 0 && slice.y + lane / FLUSH_LANES < slice.end_y)
        flush_row(call, &slice, RUN_COLUMNS, own + lane / FLUSH_LANES * p->out.pitch,
                  slice.y + lane / FLUSH_LANES);
}

TL_KERNEL(resample_tensor_vertical, tl_run_parameters) {
    const tl_run_parameters *p = parameters;
    const int32_t lane = (uint32_t)call->thread % TL_WARP_LANES;
    const int32_t warp = same_in_warp((uint32_t)call->thread / TL_WARP_LANES);
    tile t;
    t.left = t.x = call->group_x * WARPS * RUN_COLUMNS;
    t.columns = min((int32_t)(WARPS * RUN_COLUMNS), call->to.width - t.x);
    t.right = t.left + t.columns;
    t.y = call->group_y * TL_BAND_OUTPUTS;
    t.end_y = min(t.y + TL_BAND_OUTPUTS, call->to.height);
    t.top = span_of(call, p->tile.y, t.y).x;
    t.bottom = span_of(call, p->tile.y, t.end_y - 1).y;
    const int64_t words = (int64_t)call->group_y * p->tile.y.size + TL_BAND_HEADER_WORDS;
    TL_GLOBAL const uint8_t *weights =
        TL_TABLE(call, uint8_t, p->tile.y.weights + 4 * words) + call->thread * TL_PIECE_BYTES;
    const row_range rows = {t.top, t.bottom};
    const int32_t corner = p->source.at + source_skew(call, p, &t, t.top);
    const int32_t at = kept(corner + warp * RUN_BYTES + lane_offset(p, lane));
    stream next = stream_of(call, p, &t, rows, corner);
    tl_await_earlier_kernels();

    NO_UNROLL
    for (int i = 0; i < ROOMS - 1; i++)
        fetch_step(call, p, i * p->room_bytes, &next, &weights);
    run_sums sums;
    start_run(&sums);
    NO_UNROLL
    for (int32_t room = 0, vacant = (ROOMS - 1) * p->room_bytes;
         next.rows > -(ROOMS - 1) * TL_CHUNK_ROWS; vacant = room, room = room_after(p, room)) {
        await_copies_but(ROOMS - 2);
        tl_barrier();
        fetch_step(call, p, vacant, &next, &weights);
        step_weights step;
        READ_STEP(step, SHARED(call, uint32_t, room) + lane, 2);
        if (PIXEL_BYTES == 4 || call->from.alignment >= 4)
            add_run_step(call, p, room + at, &step, 2, false, &sums);
        else
            add_run_step(call, p, room + at, &step, 2, true, &sums);
    }
    store_run(call, &p->tile, t, &sums, warp, lane);
}
