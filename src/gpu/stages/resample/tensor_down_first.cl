/* Both passes on tensor cores, the vertical one first. A group goes down its tile a chunk of
 * *output* rows at a time. Each warp filters a band of them into the stage (runs.clh), the
 * horizontal pass takes that to the ring as it would a chunk of the source (across.clh), and each
 * warp turns its band's quads back into rows. The next source rows arrive meanwhile. */
#include "gpu/stages/resample/across.clh"
#include "gpu/stages/resample/runs.clh"

enum {
    WIDEST = WARPS * BANDS * TL_BAND_OUTPUTS,
    SHARERS = 1,
    ALIGNMENT = SPREAD ? 1 : TL_QUAD,
    SHORT_WALK = 2 * TL_CHUNK_ROWS, /* longer ones keep memory busy without a head start */
    FIRST_SLABS = SLABS > 1 ? 2 : 1 /* of a vertical band: the height shrinks more than the width */
};

#include "gpu/stages/resample/results.clh"

/* The source rows of the chunk that starts at output row y. */
TL_FUNCTION row_range source_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                                  int32_t y) {
    const row_range rows = {(int32_t)span_of(call, p->y, min(y, t->end_y - 1)).x,
                            (int32_t)span_of(call, p->y, min(y + TL_CHUNK_ROWS, t->end_y) - 1).y};
    return rows;
}

/* Starts to bring those rows, and the chunk's weights. Gives the place of their first byte. */
TL_FUNCTION int32_t fetch_for_chunk(const tl_call *call, const tl_run_parameters *p, const tile *t,
                                    int32_t y, row_range rows) {
    const int32_t corner = p->source.at + source_skew(call, p, t, rows.first);
    stream next = stream_of(call, p, t, rows, corner);
    NO_UNROLL
    for (int32_t offset = 0; next.rows > 0; offset += TL_CHUNK_ROWS * p->source.pitch)
        fetch_next(call, p, offset, &next);
    const tl_axis_tables axis = p->tile.y;
    const int32_t bands =
        (uint32_t)(min(t->end_y - y, (int32_t)TL_CHUNK_ROWS) + TL_BAND_OUTPUTS - 1) /
        TL_BAND_OUTPUTS;
    fetch_table(call, p->tile.down_at, axis.weights + (uint32_t)y / TL_BAND_OUTPUTS * axis.size * 4,
                bands * axis.size * 4);
    return same_in_warp(corner);
}

/* Row `top` of the source lies at `corner`. */
TL_FUNCTION void filter_band_down(const tl_call *call, const tl_run_parameters *p, const tile *t,
                                  int32_t top, int32_t corner, int32_t warp, int32_t lane,
                                  bool shifted) {
    TL_LOCAL const uint32_t *header =
        SHARED(call, uint32_t, p->tile.down_at) + warp * p->tile.y.size;
    TL_LOCAL const uint32_t *weights = header + TL_BAND_HEADER_WORDS + lane;
    const int32_t rows = header[TL_BAND_END] - header[TL_BAND_START];
    const int32_t from =
        corner + (header[TL_BAND_START] - top) * p->source.pitch + lane_offset(p, lane);
    const int32_t to = p->tile.in.at + lane / 4 * LANE_BYTES +
                       staged_row(&p->tile, 0, 2 * warp + lane % 4 / 2, lane % 2 * 2);
    step_weights first;
    READ_STEP(first, weights, FIRST_SLABS);
    NO_UNROLL
    for (int32_t at = 0; at < (t->right - t->left) * PIXEL_BYTES; at += RUN_BYTES) {
        run_sums sums;
        start_run(&sums);
        add_run_step(call, p, from + at, &first, FIRST_SLABS, shifted, &sums);
        NO_UNROLL
        for (int32_t row = FIRST_SLABS * TL_SLAB_INPUTS; row < rows; row += TL_SLAB_INPUTS) {
            step_weights step;
            READ_STEP(step, weights + row * (TL_SLAB_WORDS / TL_SLAB_INPUTS), 1);
            add_run_step(call, p, from + at + row * p->source.pitch, &step, 1, shifted, &sums);
        }
        UNROLL
        for (int row = 0; row < 2; row++) {
            const tl_words made = finish_run(&sums, row);
            const int32_t start = to + at + staged_row(&p->tile, 0, 0, row);
            UNROLL
            for (int i = 0; i < RUN_WORDS; i++)
                *SHARED(call, uint32_t, start + i * (PLANAR ? p->tile.plane_pitch : 4)) = made.c[i];
        }
    }
}

TL_KERNEL(resample_tensor_down_first, tl_run_parameters) {
    const tl_tile_parameters *p = &parameters->tile;
    const int32_t lane = (uint32_t)call->thread % TL_WARP_LANES;
    const int32_t warp = same_in_warp((uint32_t)call->thread / TL_WARP_LANES);
    tile t = place_columns(call, p, ALIGNMENT);
    t.y = call->group_y * p->rows;
    t.end_y = min(t.y + p->rows, call->to.height);
    row_range rows = source_rows(call, p, &t, t.y);
    fetch_restorers(call, p);
    if (p->rows <= SHORT_WALK) {
        t.top = rows.first, t.bottom = rows.end;
        NO_UNROLL
        for (int32_t y = t.top; y < t.bottom; y += TL_CHUNK_ROWS)
            foresee_chunk(call, p, &t, y);
    }
    const across a = read_horizontal_bands(call, p, &t, warp, lane);
    tl_await_earlier_kernels();
    int32_t corner = fetch_for_chunk(call, parameters, &t, t.y, rows);

    band_place place = place_band(call, p, &t, t.y + warp * TL_BAND_OUTPUTS, lane);
    NO_UNROLL
    for (int32_t y = t.y; y < t.end_y; y += TL_CHUNK_ROWS) {
        const row_range next = source_rows(call, p, &t, y + TL_CHUNK_ROWS);
        const bool has_band = y + warp * TL_BAND_OUTPUTS < t.end_y;
        await_copies();
        tl_barrier();
        if (has_band && (SPREAD || call->from.alignment >= 4))
            filter_band_down(call, parameters, &t, rows.first, corner, warp, lane, false);
        else if (has_band)
            filter_band_down(call, parameters, &t, rows.first, corner, warp, lane, true);
        tl_barrier();
        rows = next;
        if (y + TL_CHUNK_ROWS < t.end_y)
            corner = fetch_for_chunk(call, parameters, &t, y + TL_CHUNK_ROWS, rows);
        if (a.column < t.columns)
            filter_chunk_across(call, p, &a, 0, p->in.at, lane, false);
        tl_barrier();
        if (has_band)
            store_band(call, p, &t, rows_of_quads(call, p, warp, lane), place, warp, lane);
        move_band(call, &place, TL_CHUNK_ROWS);
    }
}
