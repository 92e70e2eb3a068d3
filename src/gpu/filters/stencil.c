/* TL_STAGE_STENCIL, with any mask. */
#include "gpu/filters/common.h"

enum { THREADS = 128 };

typedef struct stencil_state {
    tl_gpu_kernel *kernel;
    tl_stencil_parameters parameters;
} stencil_state;

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const tl_stencil *stencil = &stage->stencil;
    stencil_state *state = tl_filter_claim(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->parameters = (tl_stencil_parameters){.window = tl_filter_window(&stage->window),
                                                .bias = stencil->bias,
                                                .divisor = stencil->divisor,
                                                .offset = stencil->offset};
    const size_t taps =
        (size_t)(2 * stage->window.radius_x + 1) * (size_t)(2 * stage->window.radius_y + 1);
    const void *mask = stencil->whole ? (const void *)stencil->whole : (const void *)stencil->real;
    TL_TRY(tl_filter_table(unit, mask, taps, sizeof(uint32_t), &state->parameters.mask));

    tl_text defines = {0};
    if (stencil->whole)
        tl_text_print(&defines, "WHOLE=%s",
                      tl_max(stencil->reach, stencil->divisor) <= INT32_MAX ? "int32_t"
                                                                            : "int64_t");
    else
        tl_text_print(&defines, "HAS_BLOCKS=%d", taps > TL_SUM_BLOCK);
    return tl_filter_declare(unit, "stencil", THREADS, stage->window.alpha, &defines,
                             &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const stencil_state *state = unit->state;
    tl_gpu_launch launch = {.kernel = state->kernel,
                            .from = from,
                            .to = to,
                            .parameters = &state->parameters,
                            .parameter_bytes = sizeof state->parameters};
    tl_filter_cover(&launch, THREADS, to->width, tl_divide_up(to->height, TL_STENCIL_RUN));
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_stencil_family = {prepare, run};
