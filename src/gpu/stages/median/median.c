/* TL_STAGE_MEDIAN. */
#include "base/numbers.h"
#include "gpu/stages/families.h"

#include "gpu/stages/median/parameters.h"

enum { THREADS = 128 };

static tl_status prepare(tl_gpu_unit *unit) {
    const int32_t radius = unit->own.first->window.radius_x;
    tl_gpu_claim(unit, 1, 0);
    const tl_gpu_kernel_spec spec = {"median.cl", "median",
                                     radius == 1   ? "SIDE=3"
                                     : radius == 2 ? "SIDE=5"
                                                   : "SIDE=0",
                                     .threads = tl_gpu_threads(unit->facts, THREADS)};
    tl_gpu_kernel *kernel;
    TL_TRY(tl_gpu_declare(unit, &spec, &kernel));
    unit->state = kernel;
    return TL_OK;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const tl_median_parameters parameters = {.radius = unit->own.first->window.radius_x};
    const tl_gpu_launch launch = {
        .kernel = unit->state,
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width, (int64_t)TL_MEDIAN_LANES * TL_MEDIAN_RUN),
        .groups_y =
            tl_divide_up(to->height, tl_gpu_threads(unit->facts, THREADS) / TL_MEDIAN_LANES),
        .parameters = &parameters,
        .parameter_bytes = sizeof parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_median_family = {.prepare = prepare, .run = run};
