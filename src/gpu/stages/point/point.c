/* TL_STAGE_POINT, where no neighbour fuses it. */
#include "base/numbers.h"
#include "gpu/stages/families.h"

#include "gpu/kernels/launch.h"
#include "gpu/stages/point/parameters.h"

#include <stdio.h>

enum { THREADS = 128, PIXELS_A_THREAD = 16, MAX_REPEATS = 4, MAX_RUNS_A_BAND = 1 << 30 };

typedef struct point_state {
    tl_gpu_kernel *kernel;
    int run, repeats;
} point_state;

/* Pixels that make the wider side's accesses 16 bytes; or, with three channels, whole words. */
static int run_for(tl_pixel from, tl_pixel to) {
    const int widest = (int)tl_max(tl_pixel_bytes(from), tl_pixel_bytes(to));
    return widest % 3 == 0 ? 4 : 16 / widest;
}

static tl_status prepare(tl_gpu_unit *unit) {
    tl_gpu_claim(unit, 0, TL_GPU_AFTER);
    point_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->run = run_for(unit->from.pixel, unit->to.pixel);
    state->repeats = (int)tl_min(PIXELS_A_THREAD / state->run, MAX_REPEATS);
    if (!unit->facts->is_gpu) { /* there, unrolling only slows the compiler */
        state->run = (int)tl_min(state->run, 2);
        state->repeats = 1;
    }
    char defines[64];
    snprintf(defines, sizeof defines, "RUN=%d REPEATS=%d", state->run, state->repeats);
    const tl_gpu_kernel_spec spec = {"point.cl",
                                     "point",
                                     defines,
                                     tl_gpu_threads(unit->facts, THREADS),
                                     .fused = TL_GPU_AFTER,
                                     .starts_early = true};
    return tl_gpu_declare(unit, &spec, &state->kernel);
}

static bool can_join_rows(const tl_view *view) {
    return !view->yuv && !view->patches && view->y_stride == view->width * view->x_stride &&
           view->width > 1 && tl_view_row_bytes(view) * view->height < MAX_RUNS_A_BAND;
}

/* Rows that follow one another become one, which is aligned whatever the width. */
static void join_rows(tl_view *from, tl_view *to) {
    if (!can_join_rows(from) || !can_join_rows(to))
        return;
    from->width = to->width = to->width * to->height;
    from->height = to->height = 1;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *whole_from,
                     const tl_view *whole_to) {
    const point_state *state = unit->state;
    tl_view from = *whole_from, to = *whole_to;
    join_rows(&from, &to);
    const int64_t runs_a_row = from.yuv
                                   ? tl_divide_up(from.at.x % TL_YUV_RUN + to.width, TL_YUV_RUN)
                                   : tl_divide_up(to.width, state->run);
    const int repeats = from.yuv ? 1 : state->repeats;
    const int64_t band = tl_min(MAX_RUNS_A_BAND / runs_a_row, to.height);
    const tl_point_parameters parameters = {(uint32_t)runs_a_row, (int32_t)band};
    const tl_gpu_launch launch = {
        .kernel = state->kernel,
        .from = &from,
        .to = &to,
        .groups_x = tl_divide_up(runs_a_row * band, tl_gpu_threads(unit->facts, THREADS) * repeats),
        .groups_y = tl_divide_up(to.height, band),
        .parameters = &parameters,
        .parameter_bytes = sizeof parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_point_family = {
    .prepare = prepare, .run = run, .takes_yuv = true, .takes_patches = true};
