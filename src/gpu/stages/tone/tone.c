/* TL_STAGE_TONE and TL_STAGE_HISTOGRAM. */
#include "base/numbers.h"
#include "gpu/stages/families.h"

#include "gpu/stages/tone/parameters.h"

#include <string.h>

enum { THREADS = 256, PIXELS_A_PART = 8192, MOST_PARTS = 512 };

typedef struct tone_state {
    tl_gpu_kernel *count, *tabulate, *tone;
    tl_tone_parameters parameters;
    tl_frame counts; /* a row for the tables, and one for each part of the image */
} tone_state;

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const tl_tone *tone = &stage->tone;
    tl_gpu_claim(unit, 1, 0);
    tone_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->parameters =
        (tl_tone_parameters){0, tone->rule, tone->hue_shift, .factor = tone->factor};
    if (tone->rule == TL_TONE_TABLE) {
        const size_t bytes = (size_t)tl_colours_of(stage->in.pixel) * TL_LEVELS;
        uint8_t *table = tl_gpu_table(unit, bytes, 1, &state->parameters.table);
        if (!table)
            return TL_ERROR_MEMORY;
        memcpy(table, tone->table, bytes);
    }
    tl_gpu_kernel_spec spec = {"tone.cl", "tone", .threads = tl_gpu_threads(unit->facts, THREADS)};
    TL_TRY(tl_gpu_declare(unit, &spec, &state->tone));
    if (stage->kind != TL_STAGE_HISTOGRAM)
        return TL_OK;
    const int64_t parts = tl_divide_up(stage->in.width * stage->in.height, PIXELS_A_PART);
    state->counts = (tl_frame){TL_TONE_COUNTS, 1 + tl_min(parts, MOST_PARTS), {TL_F32, 1}};
    unit->scratch_bytes = unit->largest_scratch = tl_gpu_image_bytes(state->counts, 1);
    spec.name = "tone_count";
    TL_TRY(tl_gpu_declare(unit, &spec, &state->count));
    spec.name = "tone_tabulate";
    return tl_gpu_declare(unit, &spec, &state->tabulate);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const tone_state *state = unit->state;
    tl_view counts;
    tl_gpu_launch launch = {.from = from,
                            .parameters = &state->parameters,
                            .parameter_bytes = sizeof state->parameters};
    if (state->count) {
        TL_TRY(tl_gpu_scratch(session, state->counts, from->slices, &counts));
        launch.extra = &counts;
        launch.shared_bytes = TL_TONE_COUNTS * sizeof(uint32_t);
        launch.kernel = state->count;
        launch.groups_x = 1, launch.groups_y = counts.height - 1;
        TL_TRY(tl_gpu_enqueue(session, &launch));
        launch.kernel = state->tabulate;
        launch.groups_x = tl_colours_of(from->pixel), launch.groups_y = 1;
        TL_TRY(tl_gpu_enqueue(session, &launch));
    }
    launch.kernel = state->tone;
    launch.to = to;
    launch.groups_x = tl_divide_up(to->width, (int64_t)TL_TONE_LANES * TL_TONE_RUN);
    launch.groups_y =
        tl_divide_up(to->height, tl_gpu_threads(unit->facts, THREADS) / TL_TONE_LANES);
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_tone_family = {.prepare = prepare, .run = run};
