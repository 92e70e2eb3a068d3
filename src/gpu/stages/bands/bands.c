#include "gpu/stages/bands/bands.h"

#include "gpu/device/session.h"
#include "plan/bands.h"

/* Kernels divide by multiplying, which is exact while a row's samples times the bands fit 32 bits.
 */
static bool has_short_rows(tl_frame frame) {
    const int64_t bands = frame.pixel.channels;
    return (frame.width + TL_MAX_CHANNELS) * bands * bands < INT32_MAX;
}

static bool takes_stage(const tl_gpu_facts *facts, const tl_stage *stage) {
    return !stage->by_band && has_short_rows(stage->in) && has_short_rows(stage->out) &&
           (tl_band_move_takes(stage) || tl_band_warp_takes(stage) ||
            tl_band_dot_takes(facts, stage) || tl_band_filter_takes(facts, stage));
}

static bool has_whole_pixels(const tl_view *view) {
    return tl_view_has_packed_rows(view) && tl_gpu_alignment(view) >= (int)view->pixel.sample &&
           view->y_stride > INT32_MIN && view->y_stride < INT32_MAX;
}

bool tl_gpu_takes_bands(const tl_gpu *gpu, const tl_pass_job *job) {
    for (size_t i = 0; i < job->pass->count; i++)
        if (!takes_stage(&gpu->about.facts, &job->pass->stages[i]))
            return false;
    return has_whole_pixels(&job->from) && has_whole_pixels(&job->to);
}

void *tl_claim_for_bands(tl_gpu_unit *unit, size_t count, size_t state_bytes) {
    tl_gpu_claim(unit, count, TL_GPU_BEFORE | TL_GPU_AFTER);
    unit->method = "all bands at once";
    return unit->state = tl_arena_allocate(unit->arena, 1, state_bytes);
}

tl_status tl_add_band_fills(tl_gpu_unit *unit, const uint32_t *fill, int64_t *offset) {
    const int bands = unit->from.pixel.channels;
    uint32_t *words = tl_gpu_table(unit, (size_t)bands, sizeof *words, offset);
    for (int band = 0; words && band < bands; band++)
        words[band] = tl_fill_word(unit->own.first, fill, band);
    return words ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_declare_for_bands(tl_gpu_unit *unit, tl_gpu_kernel_spec spec,
                               tl_gpu_kernel **declared) {
    spec.from = (tl_pixel){unit->from.pixel.sample, 1};
    spec.to = (tl_pixel){unit->to.pixel.sample, 1};
    spec.fused = TL_GPU_BEFORE | TL_GPU_AFTER;
    spec.starts_early = true;
    return tl_gpu_declare(unit, &spec, declared);
}
