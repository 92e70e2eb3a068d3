/* TL_STAGE_TRANSFORM. A device without doubles hands it to the CPU. */
#include "base/numbers.h"
#include "gpu/engine/reference.h"
#include "gpu/stages/families.h"

#include "gpu/stages/transform/parameters.h"

#include <string.h>

enum { THREADS = 128 };

static tl_status prepare(tl_gpu_unit *unit) {
    const int taps = unit->own.first->transform.taps;
    tl_gpu_claim(unit, 1, 0);
    if (!unit->facts->has_doubles) {
        unit->method = "on the host, for lack of doubles";
        return TL_OK;
    }
    const tl_gpu_kernel_spec spec = {"projective.cl", "projective",
                                     taps == 1   ? "TAPS=1"
                                     : taps == 2 ? "TAPS=2"
                                                 : "TAPS=4",
                                     .threads = tl_gpu_threads(unit->facts, THREADS)};
    tl_gpu_kernel *kernel;
    TL_TRY(tl_gpu_declare(unit, &spec, &kernel));
    unit->state = kernel;
    return TL_OK;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    if (!unit->state)
        return session->rehearsed ? TL_OK : tl_gpu_run_on_cpu(session, unit, from, to);
    const tl_transform *map = &unit->own.first->transform;
    tl_transform_parameters parameters = {map->a,           map->b, map->c,
                                          map->d,           map->e, map->f,
                                          map->g,           map->h, .left = (int32_t)map->left,
                                          (int32_t)map->top};
    memcpy(parameters.fill, map->fill, sizeof parameters.fill);
    const int rows = tl_gpu_threads(unit->facts, THREADS) / TL_TRANSFORM_COLUMNS;
    const tl_gpu_launch launch = {.kernel = unit->state,
                                  .from = from,
                                  .to = to,
                                  .groups_x = tl_divide_up(to->width, TL_TRANSFORM_COLUMNS),
                                  .groups_y = tl_divide_up(to->height, rows),
                                  .parameters = &parameters,
                                  .parameter_bytes = sizeof parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_transform_family = {.prepare = prepare, .run = run};
