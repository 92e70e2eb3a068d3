/* TL_STAGE_WARP of many bands: the host of band_warp.cl. */
#include "base/numbers.h"
#include "gpu/stages/bands/bands.h"

#include <stdio.h>
#include <string.h>

enum { THREADS = 256, TILE_PIXELS = TL_BAND_WARP_SIDE * TL_BAND_WARP_SIDE, PLACE_BYTES = 16 };

typedef struct warp_state {
    tl_gpu_kernel *kernel;
    tl_band_warp_parameters parameters;
} warp_state;

/* Byte dot products are so much quicker that it pays to sort 8-bit bands for them. */
bool tl_band_warp_takes(const tl_stage *stage) {
    const int64_t bands = stage->in.pixel.channels;
    return tl_is_wide(stage) && stage->kind == TL_STAGE_WARP &&
           (stage->warp.taps == 1 || !stage->warp.fixed) && TILE_PIXELS * bands * bands < INT32_MAX;
}

static tl_status prepare(tl_gpu_unit *unit) {
    if (!tl_band_warp_takes(unit->own.first))
        return TL_OK;
    const tl_warp *warp = &unit->own.first->warp;
    warp_state *state = tl_claim_for_bands(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    tl_band_warp_parameters *p = &state->parameters;
    *p = (tl_band_warp_parameters){tl_count_of(unit->from.pixel.channels),
                                   .u0 = warp->u0,
                                   warp->u_per_x,
                                   warp->u_per_y,
                                   warp->v0,
                                   warp->v_per_x,
                                   warp->v_per_y,
                                   (int32_t)warp->edge};
    TL_TRY(tl_add_band_fills(unit, warp->fill, &p->fill));
    if (warp->taps > 1) {
        const size_t count = (TL_WARP_PHASES + 1) * (size_t)warp->taps;
        float *weights = tl_gpu_table(unit, count, sizeof *weights, &p->weights);
        if (!weights)
            return TL_ERROR_MEMORY;
        memcpy(weights, warp->real, count * sizeof *weights);
    }
    char defines[24];
    snprintf(defines, sizeof defines, "TAPS=%d", warp->taps);
    const tl_gpu_kernel_spec spec = {"band_warp.cl", "band_warp", defines,
                                     .threads = tl_gpu_threads(unit->facts, THREADS)};
    return tl_declare_for_bands(unit, spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const warp_state *state = unit->state;
    const int64_t weight_bytes = 2 * (int64_t)sizeof(float) * unit->own.first->warp.taps;
    const tl_gpu_launch launch = {
        .kernel = state->kernel,
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width, TL_BAND_WARP_SIDE),
        .groups_y = tl_divide_up(to->height, TL_BAND_WARP_SIDE),
        .shared_bytes =
            (size_t)(TILE_PIXELS * tl_round_up(PLACE_BYTES + weight_bytes, PLACE_BYTES)),
        .parameters = &state->parameters,
        .parameter_bytes = sizeof state->parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_band_warp_family = {.prepare = prepare, .run = run};
