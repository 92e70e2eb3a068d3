/* TL_STAGE_REMAP and TL_STAGE_GATHER. */
#include "base/numbers.h"
#include "gpu/stages/families.h"

#include "gpu/stages/remap/parameters.h"

#include <string.h>

enum { THREADS = 128 };

typedef struct remap_state {
    tl_gpu_kernel *kernel;
    tl_remap_parameters parameters;
} remap_state;

static tl_status prepare_line(tl_gpu_unit *unit, const tl_remap_axis *axis, int64_t length,
                              tl_remap_line *line) {
    /* From further away than this, no output reaches the input either. */
    const int64_t far = 4 * (int64_t)TL_MAX_SIDE;
    *line = (tl_remap_line){-1, (int32_t)tl_clamp(axis->origin, -far, far), (int32_t)axis->step};
    if (!axis->index)
        return TL_OK;
    int32_t *table = tl_gpu_table(unit, (size_t)length, sizeof *table, &line->table);
    if (!table)
        return TL_ERROR_MEMORY;
    memcpy(table, axis->index, (size_t)length * sizeof *table);
    return TL_OK;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_remap *remap = &unit->own.first->remap;
    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    remap_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    memcpy(state->parameters.fill, remap->fill, sizeof remap->fill);
    TL_TRY(prepare_line(unit, &remap->x, unit->to.width, &state->parameters.x));
    TL_TRY(prepare_line(unit, &remap->y, unit->to.height, &state->parameters.y));
    const tl_gpu_kernel_spec spec = {.file = "remap.cl",
                                     .name = "remap",
                                     .threads = tl_gpu_threads(unit->facts, THREADS),
                                     .fused = TL_GPU_BEFORE | TL_GPU_AFTER};
    return tl_gpu_declare(unit, &spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const remap_state *state = unit->state;
    const tl_gpu_launch launch = {
        .kernel = state->kernel,
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width, TL_REMAP_LANES * TL_REMAP_RUN),
        .groups_y = tl_divide_up(to->height, tl_gpu_threads(unit->facts, THREADS) / TL_REMAP_LANES),
        .parameters = &state->parameters,
        .parameter_bytes = sizeof state->parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_remap_family = {.prepare = prepare, .run = run, .takes_patches = true};
