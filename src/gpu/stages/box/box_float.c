/* TL_STAGE_BOX on floats. */
#include "gpu/stages/window/window.h"

enum { THREADS = 128 };

typedef struct box_state {
    tl_gpu_kernel *kernel, *across;
    int32_t staged_blocks; /* 0 if there is no kernel `across` */
    tl_frame sums;
} box_state;

static int64_t block_bytes(const tl_stage *stage) {
    return (2 * (int64_t)stage->window.radius_x + 1) * tl_pixel_bytes(stage->in.pixel);
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    box_state *state = tl_filter_claim(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    unit->method = "across, then down";
    state->sums = (tl_frame){stage->in.width, 2 * stage->in.height, stage->in.pixel};
    tl_filter_reserve(unit, state->sums);
    tl_text defines = {0};
    const int threads = tl_gpu_threads(unit->facts, THREADS);
    const int64_t room = tl_min(TL_ROOMY_BYTES, (int64_t)unit->facts->max_shared_bytes);
    state->staged_blocks =
        (int32_t)tl_min((room / block_bytes(stage) - 1) / 2, threads / stage->in.pixel.channels);
    if (state->staged_blocks)
        TL_TRY(tl_filter_declare(unit, "box_across", threads, stage->window.alpha, &defines,
                                 &state->across));
    return tl_filter_declare(unit, "box", threads, stage->window.alpha, &defines, &state->kernel);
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
                                          .inverse_count = (float)(1.0 / (double)(side_x * side_y)),
                                          .staged_blocks = state->staged_blocks};
    tl_gpu_launch launch = {.kernel = state->kernel,
                            .from = from,
                            .to = to,
                            .extra = &sums,
                            .parameters = &parameters,
                            .parameter_bytes = sizeof parameters};
    const int64_t blocks = tl_divide_up(parameters.lead + to->width, side_x);
    tl_gpu_launch across = launch;
    if (state->staged_blocks) {
        across.kernel = state->across;
        across.groups_x = tl_divide_up(blocks, state->staged_blocks);
        across.groups_y = to->height;
        across.shared_bytes = (size_t)((2 * state->staged_blocks + 1) * block_bytes(stage));
    } else {
        tl_filter_cover(&across, threads, blocks, to->height);
    }
    TL_TRY(tl_gpu_enqueue(session, &across));
    parameters.goes_down = true;
    parameters.lead = (int32_t)(stage->box.anchor_y % side_y);
    tl_filter_cover(&launch, threads, to->width,
                    tl_divide_up(parameters.lead + to->height, side_y));
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_box_float_family = {.prepare = prepare, .run = run};
