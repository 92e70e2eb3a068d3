/* TL_STAGE_BOX on floats. */
#include "gpu/stages/window/window.h"

enum { THREADS = 128 };

typedef struct box_state {
    tl_gpu_kernel *kernel;
    tl_frame sums;
} box_state;

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    box_state *state = tl_filter_claim(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    unit->method = "across, then down";
    state->sums = (tl_frame){stage->in.width, 2 * stage->in.height, stage->in.pixel};
    tl_filter_reserve(unit, state->sums);
    tl_text defines = {0};
    return tl_filter_declare(unit, "box", tl_gpu_threads(unit->facts, THREADS), stage->window.alpha,
                             &defines, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const box_state *state = unit->state;
    const tl_stage *stage = unit->own.first;
    const int64_t side_x = 2 * stage->window.radius_x + 1, side_y = 2 * stage->window.radius_y + 1;
    const int threads = tl_gpu_threads(unit->facts, THREADS);
    tl_view sums;
    TL_TRY(tl_gpu_scratch(session, state->sums, from->slices, &sums));
    tl_box_float_parameters parameters = {.window = tl_filter_window(&stage->window),
                                          .lead = (int32_t)(stage->box.anchor_x % side_x),
                                          .inverse_count =
                                              (float)(1.0 / (double)(side_x * side_y))};
    tl_gpu_launch launch = {.kernel = state->kernel,
                            .from = from,
                            .to = to,
                            .extra = &sums,
                            .parameters = &parameters,
                            .parameter_bytes = sizeof parameters};
    tl_filter_cover(&launch, threads, tl_divide_up(parameters.lead + to->width, side_x),
                    to->height);
    TL_TRY(tl_gpu_enqueue(session, &launch));
    parameters.goes_down = true;
    parameters.lead = (int32_t)(stage->box.anchor_y % side_y);
    tl_filter_cover(&launch, threads, to->width,
                    tl_divide_up(parameters.lead + to->height, side_y));
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_box_float_family = {.prepare = prepare, .run = run};
