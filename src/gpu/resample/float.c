/* TL_STAGE_RESAMPLE of floats in one kernel: the host of kernels/resample/float.cl. */
#include "base/numbers.h"
#include "gpu/families.h"
#include "gpu/resample/tiling.h"

enum {
    THREADS = 128,
    WIDEST_TILE = 64,
    NARROWEST_TILE = 4,
    TALLEST_TILE = 256,
    MODEST_BYTES = 28000 /* of shared memory: several such groups fit a compute unit */
};

typedef struct float_state {
    tl_tiling tiling;
    tl_gpu_kernel *kernel;
} float_state;

static void lay_out(tl_tiling *tiling, int32_t columns, int32_t slot_bytes) {
    tl_tile_parameters *p = &tiling->parameters;
    const int64_t slots = tl_axis_widest(&tiling->x, columns, 1);
    p->columns = columns;
    p->chunk_rows = (int32_t)tl_clamp(THREADS / columns, TL_FLOAT_ROWS, 2 * TL_FLOAT_ROWS);
    tiling->shared_bytes = 0;
    p->in = tl_reserve_rows(&tiling->shared_bytes, p->chunk_rows,
                            tl_odd_pitch(slots * slot_bytes, slot_bytes));
    tl_tiling_add_ring(tiling, tl_axis_widest(&tiling->y, 1, 1), 1,
                       tl_odd_pitch(columns * slot_bytes, slot_bytes));
}

/* The widest tile that is modest, or failing that one that fits at all. */
static bool choose_width(tl_tiling *tiling, int32_t slot_bytes, size_t max_shared_bytes) {
    for (int32_t columns = WIDEST_TILE; columns >= NARROWEST_TILE; columns /= 2) {
        lay_out(tiling, columns, slot_bytes);
        const bool is_narrow = columns * tiling->parameters.chunk_rows <= THREADS && columns < 16;
        if ((size_t)tiling->shared_bytes <= max_shared_bytes &&
            (is_narrow || tiling->shared_bytes <= MODEST_BYTES))
            return true;
    }
    return false;
}

static tl_status add_weights(tl_gpu_unit *unit, const tl_gpu_axis *axis, tl_axis_tables *tables) {
    tables->size = axis->taps->taps;
    if (!tables->size)
        return TL_OK;
    const size_t count = (size_t)axis->outputs * (size_t)tables->size;
    float *weights = tl_gpu_table(unit, count, sizeof *weights, &tables->weights);
    if (!weights)
        return TL_ERROR_MEMORY;
    memcpy(weights, axis->taps->real, count * sizeof *weights);
    return TL_OK;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    if (stage->in.pixel.sample != TL_F32)
        return TL_OK;
    tl_tiling tiling = tl_tiling_of(stage);
    if (!tl_tiling_affords(&tiling, (size_t)stage->resample.x.taps * sizeof(float),
                           (size_t)stage->resample.y.taps * sizeof(float)) ||
        !choose_width(&tiling, TL_SLOT_BYTES(stage->in.pixel.channels),
                      unit->facts->max_shared_bytes))
        return TL_OK;

    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    unit->method = "tiles";
    tiling.tallest = TALLEST_TILE;
    TL_TRY(tl_tiling_add_tables(unit, &tiling));
    TL_TRY(add_weights(unit, &tiling.x, &tiling.parameters.x));
    TL_TRY(add_weights(unit, &tiling.y, &tiling.parameters.y));
    float_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->tiling = tiling;
    const tl_gpu_kernel_spec spec = {.file = "resample/float.cl",
                                     .name = "resample_float",
                                     .threads = THREADS,
                                     .fused = TL_GPU_BEFORE | TL_GPU_AFTER};
    return tl_gpu_declare(unit, &spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const float_state *state = unit->state;
    const tl_tile_parameters p = tl_tiling_fit(&state->tiling, session, unit, to->slices);
    return tl_tiling_launch(session, state->kernel, &p, state->tiling.shared_bytes, from, to);
}

const tl_gpu_family tl_gpu_resample_float_family = {prepare, run};
