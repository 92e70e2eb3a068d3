/* TL_STAGE_OPENCV. */
#include "base/numbers.h"
#include "gpu/stages/families.h"

#include "gpu/stages/opencv/parameters.h"

#include <string.h>

enum { THREADS = 128 };

typedef struct opencv_state {
    tl_gpu_kernel *kernel;
    tl_opencv_parameters parameters;
} opencv_state;

static tl_status add_axis(tl_gpu_unit *unit, const tl_axis *axis, int64_t outputs, int64_t *offset,
                          int32_t *words) {
    const int32_t *weights = axis->fixed ? axis->fixed : (const void *)axis->real;
    const int32_t taps = weights ? axis->taps : 0;
    int32_t *row = tl_gpu_table(unit, (size_t)(outputs * (*words = 2 + taps)), sizeof *row, offset);
    for (int64_t i = 0; row && i < outputs; i++, row += *words) {
        row[0] = axis->first[i];
        row[1] = axis->count[i];
        if (weights)
            memcpy(row + 2, weights + i * taps, (size_t)taps * sizeof *row);
    }
    return row ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status prepare(tl_gpu_unit *unit) {
    static const char *const DEFINES[] = {[TL_OPENCV_LINEAR] = "RULE=TL_OPENCV_LINEAR",
                                          [TL_OPENCV_AREA] = "RULE=TL_OPENCV_AREA",
                                          [TL_OPENCV_BLOCKS] = "RULE=TL_OPENCV_BLOCKS"};
    const tl_resample *resample = &unit->own.first->resample;
    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    opencv_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    tl_opencv_parameters *p = &state->parameters;
    p->block_scale = resample->opencv.block_scale;
    TL_TRY(add_axis(unit, &resample->x, unit->to.width, &p->x, &p->x_words));
    TL_TRY(add_axis(unit, &resample->y, unit->to.height, &p->y, &p->y_words));
    const tl_gpu_kernel_spec spec = {"opencv.cl", "opencv_resize", DEFINES[resample->opencv.rule],
                                     tl_gpu_threads(unit->facts, THREADS),
                                     .fused = TL_GPU_BEFORE | TL_GPU_AFTER};
    return tl_gpu_declare(unit, &spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const opencv_state *state = unit->state;
    const int rows = tl_gpu_threads(unit->facts, THREADS) / TL_OPENCV_COLUMNS;
    const tl_gpu_launch launch = {.kernel = state->kernel,
                                  .from = from,
                                  .to = to,
                                  .groups_x = tl_divide_up(to->width, TL_OPENCV_COLUMNS),
                                  .groups_y = tl_divide_up(to->height, rows),
                                  .parameters = &state->parameters,
                                  .parameter_bytes = sizeof state->parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_opencv_family = {.prepare = prepare, .run = run, .takes_patches = true};
