#include "gpu/stages/resample/tensor_down.h"

#include "base/numbers.h"
#include "gpu/stages/resample/tensor_host.h"

#include <stdio.h>

enum {
    THREADS = 128,
    RESIDENT = 6,
    FIRST_EARLY_PTX = 90,
    FEW_TILES = 3, /* for each compute unit */
    STEP_QUADS = 2 * TL_SLAB_INPUTS / TL_QUAD
};

static int32_t lay_out(const tl_tensor_down *down, bool direct, tl_tile_parameters *p) {
    const int32_t channels = down->quads.pixel.channels;
    const int64_t quads = tl_max(tl_divide_up(down->window, TL_QUAD), STEP_QUADS);
    int32_t bytes = 0;
    p->columns = TL_SEGMENT_COLUMNS(channels);
    p->rows = down->rows;
    p->ring = tl_reserve_rows(&bytes, quads,
                              tl_odd_pitch((int64_t)4 * p->columns * channels, TL_PIECE_BYTES));
    p->ring_bytes = bytes;
    tl_reserve_rows(&bytes, TL_SEGMENT_SAMPLES, 4); /* a segment may reach past the ring's end */
    p->down_at = tl_reserve_rows(&bytes, p->rows / TL_BAND_OUTPUTS, (int64_t)p->y.size * 4).at;
    if (down->is_straight)
        p->restorers_at = tl_reserve_rows(&bytes, TL_ALPHAS, 4).at;
    if (!direct)
        p->out = tl_reserve_slices(&bytes, TL_WORD_SAMPLES);
    return bytes;
}

/* Two bands a tile, or one where there would be too few tiles or too little room. */
tl_tensor_down tl_tensor_down_of(const tl_gpu_unit *unit, const tl_tiling *tiling,
                                 bool is_straight) {
    const int32_t channels = unit->own.first->in.pixel.channels;
    const int64_t across = tl_divide_up(tiling->x.outputs, TL_SEGMENT_COLUMNS(channels));
    tl_tensor_down down = {
        {tiling->x.outputs, tl_divide_up(tiling->y.inputs, TL_QUAD), {TL_F32, channels}},
        .is_straight = is_straight};
    tl_tile_parameters p = tiling->parameters;
    for (down.rows = 2 * TL_BAND_OUTPUTS; down.rows >= TL_BAND_OUTPUTS; down.rows /= 2) {
        down.window = tl_axis_widest(&tiling->y, down.rows, TL_QUAD);
        const int64_t tiles = across * tl_divide_up(tiling->y.outputs, down.rows);
        if ((size_t)lay_out(&down, false, &p) <= unit->facts->max_shared_bytes &&
            (down.rows == TL_BAND_OUTPUTS ||
             tiles >= FEW_TILES * (int64_t)unit->facts->compute_units))
            return down;
    }
    down.rows = 0;
    return down;
}

double tl_tensor_down_time(const tl_tensor_down *down, const tl_gpu_facts *facts) {
    const bool can_start_early = facts->api == TL_GPU_CUDA && facts->ptx >= FIRST_EARLY_PTX;
    const double launch = can_start_early ? 125 : 215, each_quad = 0.025;
    const int64_t quads = down->quads.width * down->quads.pixel.channels * down->quads.height;
    return launch + each_quad * (double)quads / facts->compute_units;
}

tl_status tl_tensor_down_declare(tl_gpu_unit *unit, tl_tensor_down *down) {
    char defines[32];
    snprintf(defines, sizeof defines, "STRAIGHT=%d", down->is_straight);
    const tl_gpu_kernel_spec spec = {.file = "tensor_down.cl",
                                     .name = "resample_tensor_down",
                                     .defines = defines,
                                     .threads = THREADS,
                                     .resident_groups = RESIDENT,
                                     .fused = down->is_straight ? 0 : TL_GPU_AFTER,
                                     .starts_early = true,
                                     .prefers_shared = true,
                                     .from = down->quads.pixel};
    unit->scratch_bytes = unit->largest_scratch = tl_gpu_image_bytes(down->quads, 1);
    return tl_gpu_declare(unit, &spec, &down->kernel);
}

tl_status tl_tensor_down_launch(tl_gpu_session *session, const tl_gpu_facts *facts,
                                const tl_tiling *tiling, const tl_tensor_down *down, bool direct,
                                const tl_view *quads, const tl_view *to) {
    tl_tile_parameters p = tiling->parameters;
    const int32_t bytes = lay_out(down, direct, &p);
    return tl_launch_evenly(session, facts, down->kernel, &p, bytes, quads, to, to->height);
}
