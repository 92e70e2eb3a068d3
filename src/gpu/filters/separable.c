/* TL_STAGE_SEPARABLE: on the chip where a tile and its halo fit there, else in two launches. */
#include "gpu/filters/common.h"

enum {
    LINE_THREADS = 128,
    TILE_THREADS = 256,
    LONGEST_RUN = 16,
    TILE_BYTES = 72 * 1024 /* more would leave too few groups on a compute unit */
};

typedef struct separable_state {
    tl_separable_parameters parameters;
    /* On the chip, if tile_height is not 0. */
    tl_quad_kernels tile_kernels;
    int tile_height;
    size_t shared_bytes;
    /* Otherwise. */
    tl_gpu_kernel *line_kernel;
    tl_frame between;
} separable_state;

static tl_status make_taps(tl_gpu_unit *unit, const tl_stage *stage,
                           tl_separable_parameters *parameters) {
    const tl_separable *separable = &stage->separable;
    const size_t radius_x = (size_t)stage->window.radius_x;
    const size_t radius_y = (size_t)stage->window.radius_y;
    if (!separable->fixed) {
        TL_TRY(tl_filter_table(unit, separable->real_x, 2 * radius_x + 1, sizeof(float),
                               &parameters->taps_x));
        return tl_filter_table(unit, separable->real_y, 2 * radius_y + 1, sizeof(float),
                               &parameters->taps_y);
    }
    float *shares = tl_gpu_table(unit, radius_x + 1, sizeof *shares, &parameters->taps_x);
    if (!shares)
        return TL_ERROR_MEMORY;
    for (size_t distance = 0; distance <= radius_x; distance++) {
        shares[distance] = (float)separable->fixed[distance] / 65536.0f;
        if (distance <= TL_BLUR_RADIUS)
            parameters->near_taps[distance] = shares[distance];
    }
    return TL_OK;
}

/* Picks the highest tile that fits, if one does, and prints its defines. */
static void choose_tile(const tl_gpu_facts *facts, const tl_stage *stage, tl_sample between,
                        separable_state *state, tl_text *defines) {
    /* A float sum on the chip is one block. */
    const int64_t radius = tl_max(1, tl_max(stage->window.radius_x, stage->window.radius_y));
    if (radius > TL_BLUR_RADIUS || (!stage->separable.fixed && 2 * radius >= TL_SUM_BLOCK) ||
        facts->max_threads < TILE_THREADS)
        return;
    const int halo = (int)tl_round_up(radius, radius <= 16 ? TL_QUAD : 2 * TL_QUAD);
    const tl_pixel pixel = stage->in.pixel;
    const int pitch = (TL_BLUR_WIDTH + 2 * halo) * (int)pixel.sample / 4 | 1;
    const int between_pitch = TL_BLUR_WIDTH * (int)between / 4 | 1;
    for (int run = LONGEST_RUN; run >= TL_QUAD; run /= 2) {
        const int height = TILE_THREADS / TL_BLUR_WIDTH * run;
        const int64_t bytes = 4 * (height + 2 * halo) * (pixel.channels * pitch + between_pitch);
        if (bytes > tl_min(TILE_BYTES, (int64_t)facts->max_shared_bytes))
            continue;
        state->tile_height = height;
        state->shared_bytes = (size_t)bytes;
        tl_text_print(defines, " RADIUS=%d RUN=%d PITCH=%d BETWEEN_PITCH=%d IS_BLANKED=%d", halo,
                      run, pitch, between_pitch, stage->window.edge == TL_EDGE_BLANK);
        return;
    }
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const tl_separable *separable = &stage->separable;
    separable_state *state = tl_filter_claim(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->parameters = (tl_separable_parameters){.window = tl_filter_window(&stage->window),
                                                  .fixed_amount = separable->fixed_amount,
                                                  .offset = separable->offset,
                                                  .amount = separable->amount,
                                                  .threshold = separable->threshold};
    TL_TRY(make_taps(unit, stage, &state->parameters));

    const tl_sample between = separable->fixed ? TL_U16 : TL_F32;
    tl_text defines = {0};
    tl_text_print(&defines, "IS_FIXED=%d SHARPENS=%d", separable->fixed != NULL,
                  separable->sharpens);
    choose_tile(unit->facts, stage, between, state, &defines);
    if (state->tile_height) {
        unit->method = "on the chip";
        return tl_filter_declare_quads(unit, "blur", TILE_THREADS, stage->window.alpha, &defines,
                                       &state->tile_kernels);
    }
    unit->method = "across, then down";
    state->between = (tl_frame){tl_round_up(stage->in.width, TL_SEPARABLE_RUN), stage->in.height,
                                (tl_pixel){between, stage->in.pixel.channels}};
    tl_filter_reserve(unit, state->between);
    return tl_filter_declare(unit, "separable", LINE_THREADS, stage->window.alpha, &defines,
                             &state->line_kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const separable_state *state = unit->state;
    tl_separable_parameters parameters = state->parameters;
    tl_gpu_launch launch = {
        .from = from, .to = to, .parameters = &parameters, .parameter_bytes = sizeof parameters};
    if (state->tile_height) {
        launch.kernel = state->tile_kernels.of[tl_filter_access(from)];
        launch.groups_x = tl_divide_up(to->width, TL_BLUR_WIDTH);
        launch.groups_y = tl_divide_up(to->height, state->tile_height);
        launch.shared_bytes = state->shared_bytes;
        return tl_gpu_enqueue(session, &launch);
    }
    tl_view between;
    TL_TRY(tl_gpu_scratch(session, state->between, from->slices, &between));
    launch.kernel = state->line_kernel;
    launch.extra = &between;
    tl_filter_cover(&launch, LINE_THREADS, tl_divide_up(to->width, TL_SEPARABLE_RUN), to->height);
    TL_TRY(tl_gpu_enqueue(session, &launch));
    parameters.goes_down = true;
    tl_filter_cover(&launch, LINE_THREADS, to->width, tl_divide_up(to->height, TL_SEPARABLE_RUN));
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_separable_family = {prepare, run};
