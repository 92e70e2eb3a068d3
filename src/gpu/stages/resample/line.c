/* TL_STAGE_RESAMPLE in general: a kernel for each axis, with a temporary image between two. */
#include "base/numbers.h"
#include "gpu/stages/families.h"
#include "gpu/stages/resample/axis.h"

enum { THREADS = 128, SCRATCH_ROW_ALIGNMENT = 128 };

typedef struct line_pass {
    tl_gpu_kernel *kernel;
    tl_axis_tables tables;
} line_pass;

typedef struct line_state {
    line_pass first, second; /* the second has a kernel only if both axes change */
    tl_frame between;
} line_state;

static tl_status add_weights(tl_gpu_unit *unit, const tl_gpu_axis *axis, tl_axis_tables *tables) {
    const size_t taps = (size_t)axis->taps->taps, outputs = (size_t)axis->outputs;
    uint32_t *table =
        tl_gpu_table(unit, tl_size_product(taps, outputs), sizeof *table, &tables->weights);
    int32_t(*spans)[2] = tl_gpu_table(unit, outputs, sizeof *spans, &tables->spans);
    if (!table || !spans)
        return TL_ERROR_MEMORY;
    tl_axis_write_spans(axis, spans);
    const bool is_float = unit->own.first->in.pixel.sample == TL_F32;
    for (size_t i = 0; i < outputs; i++)
        for (size_t tap = 0; tap < taps; tap++)
            table[tap * outputs + i] = is_float ? tl_bits_of(axis->taps->real[i * taps + tap])
                                                : (uint32_t)axis->taps->fixed[i * taps + tap];
    return TL_OK;
}

static tl_status prepare_pass(tl_gpu_unit *unit, bool vertical, unsigned fused, line_pass *pass) {
    const tl_stage *stage = unit->own.first;
    const tl_gpu_axis axis = tl_gpu_axis_of(stage, vertical);
    TL_TRY(add_weights(unit, &axis, &pass->tables));
    const tl_gpu_kernel_spec spec = {
        .file = "line.cl",
        .name = "resample_line",
        .defines = vertical ? "VERTICAL=1" : "VERTICAL=0",
        .threads = tl_gpu_threads(unit->facts, THREADS),
        .fused = fused,
        .from = fused & TL_GPU_BEFORE ? unit->from.pixel : stage->in.pixel,
        .to = fused & TL_GPU_AFTER ? unit->to.pixel : stage->out.pixel};
    return tl_gpu_declare(unit, &spec, &pass->kernel);
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    line_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    if (!stage->resample.x.taps || !stage->resample.y.taps)
        return prepare_pass(unit, !stage->resample.x.taps, TL_GPU_BEFORE | TL_GPU_AFTER,
                            &state->first);

    state->between = (tl_frame){stage->out.width, stage->in.height, stage->in.pixel};
    const int64_t row_bytes = stage->out.width * tl_pixel_bytes(stage->in.pixel);
    unit->scratch_bytes = unit->largest_scratch = tl_size_product(
        (size_t)tl_round_up(row_bytes, SCRATCH_ROW_ALIGNMENT), (size_t)stage->in.height);
    unit->method = "an axis at a time";
    TL_TRY(prepare_pass(unit, false, TL_GPU_BEFORE, &state->first));
    return prepare_pass(unit, true, TL_GPU_AFTER, &state->second);
}

static tl_status run_pass(tl_gpu_session *session, const tl_gpu_unit *unit, const line_pass *pass,
                          const tl_view *from, const tl_view *to) {
    const tl_gpu_launch launch = {
        .kernel = pass->kernel,
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width, TL_LINE_LANES),
        .groups_y = tl_divide_up(to->height, tl_gpu_threads(unit->facts, THREADS) / TL_LINE_LANES),
        .parameters = &pass->tables,
        .parameter_bytes = sizeof pass->tables};
    return tl_gpu_enqueue(session, &launch);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const line_state *state = unit->state;
    if (!state->second.kernel)
        return run_pass(session, unit, &state->first, from, to);
    tl_view between;
    TL_TRY(tl_gpu_scratch(session, state->between, from->slices, &between));
    TL_TRY(run_pass(session, unit, &state->first, from, &between));
    return run_pass(session, unit, &state->second, &between, to);
}

const tl_gpu_family tl_gpu_resample_line_family = {.prepare = prepare, .run = run};
