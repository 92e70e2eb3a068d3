/* TL_STAGE_SEPARABLE: on the chip where a tile and its halo fit there, else in two launches. */
#include "gpu/stages/window/window.h"

#include <string.h>

enum {
    RUN = TL_SEPARABLE_RUN,
    DOWN_THREADS = 256, /* at most */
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
    tl_gpu_kernel *across, *down;
    int channels, lanes, down_threads;
    tl_frame between;
} separable_state;

/* A table of `count` words, which kernels may read in whole runs. */
static uint32_t *add_taps(tl_gpu_unit *unit, const float *taps, int64_t count, int64_t *offset) {
    uint32_t *table = tl_gpu_table(unit, (size_t)tl_round_up(count, RUN), sizeof *table, offset);
    if (table && taps)
        memcpy(table, taps, (size_t)count * sizeof *table);
    return table;
}

static tl_status make_taps(tl_gpu_unit *unit, const tl_stage *stage,
                           tl_separable_parameters *parameters) {
    const tl_separable *separable = &stage->separable;
    const int32_t radius_x = stage->window.radius_x, radius_y = stage->window.radius_y;
    if (!separable->fixed)
        return add_taps(unit, separable->real_x, 2 * radius_x + 1, &parameters->taps_x) &&
                       add_taps(unit, separable->real_y, 2 * radius_y + 1, &parameters->taps_y)
                   ? TL_OK
                   : TL_ERROR_MEMORY;
    uint32_t *taps = add_taps(unit, NULL, radius_x + 1, &parameters->taps_x);
    parameters->taps_y = parameters->taps_x;
    if (!taps)
        return TL_ERROR_MEMORY;
    for (int32_t distance = 0; distance <= radius_x; distance++) {
        taps[distance] = separable->fixed[distance];
        if (distance <= TL_BLUR_RADIUS)
            parameters->near_taps[distance] = taps[distance];
    }
    return TL_OK;
}

static void print_form(const tl_separable *separable, tl_text *defines) {
    tl_text_print(defines, "IS_FIXED=%d SHARPENS=%d", separable->fixed != NULL,
                  separable->sharpens);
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
    const int pitch = tl_filter_pitch(TL_BLUR_WIDTH + 2 * halo, pixel.sample);
    const int between_pitch = tl_filter_pitch(TL_BLUR_WIDTH, between);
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

/* How far a line's inputs start before its outputs. Fixed taps start in the middle, at a run. */
static int32_t lead_of(const tl_stage *stage, int32_t radius) {
    return stage->separable.fixed ? (int32_t)tl_round_up(radius + 1, RUN) : radius;
}

/* The inputs that `outputs` read for so many taps, in whole runs. */
static int64_t span_of(const tl_stage *stage, int64_t outputs, int64_t taps) {
    return outputs + (stage->separable.fixed ? 2 * lead_of(stage, stage->window.radius_x)
                                             : tl_round_up(taps, RUN));
}

static int down_height(const separable_state *state) {
    return state->down_threads / state->lanes / state->channels * RUN;
}

static tl_status make_rows(tl_gpu_unit *unit, const tl_stage *stage, separable_state *state) {
    const int32_t radius = stage->window.radius_y, height = (int32_t)stage->in.height;
    const int64_t count = span_of(stage, tl_round_up(height, down_height(state)), 2 * radius + 1);
    int32_t *rows = tl_gpu_table(unit, (size_t)count, sizeof *rows, &state->parameters.rows);
    if (!rows)
        return TL_ERROR_MEMORY;
    for (int32_t i = 0; i < count; i++) {
        const int32_t y = tl_edge_index(i - lead_of(stage, radius), height, stage->window.edge);
        rows[i] = (y < 0 ? height : y) * state->channels;
    }
    return TL_OK;
}

static tl_status declare_line(tl_gpu_unit *unit, const separable_state *state, const char *name,
                              int threads, int32_t radius, tl_gpu_kernel **kernel) {
    const tl_stage *stage = unit->own.first;
    tl_text defines = {0};
    print_form(&stage->separable, &defines);
    tl_text_print(&defines, " HAS_BLOCKS=%d LANES=%d", 2 * radius >= TL_SUM_BLOCK, state->lanes);
    return tl_filter_declare(unit, name, threads, stage->window.alpha, &defines, kernel);
}

static tl_status prepare_lines(tl_gpu_unit *unit, const tl_stage *stage, tl_sample between,
                               separable_state *state) {
    const tl_window *window = &stage->window;
    unit->method = "across, then down";
    state->channels = tl_filtered_channels(stage);
    state->lanes = TL_FILTER_LANES;
    while (state->lanes * state->channels > unit->facts->max_threads)
        state->lanes /= 2;
    const int team = state->lanes * state->channels;
    state->down_threads = (int)tl_min(DOWN_THREADS, unit->facts->max_threads) / team * team;
    state->between = (tl_frame){tl_round_up(stage->in.width, state->lanes),
                                (stage->in.height + 1) * state->channels, (tl_pixel){between, 1}};
    tl_filter_reserve(unit, state->between);
    const int64_t segment = tl_min(2 * window->radius_x + 1, TL_SEPARABLE_SEGMENT);
    state->parameters.staged_runs = (int32_t)(span_of(stage, state->lanes * RUN, segment) / RUN);
    TL_TRY(make_rows(unit, stage, state));
    TL_TRY(declare_line(unit, state, "separable_across", team, window->radius_x, &state->across));
    return declare_line(unit, state, "separable_down", state->down_threads, window->radius_y,
                        &state->down);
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
    print_form(separable, &defines);
    choose_tile(unit->facts, stage, between, state, &defines);
    if (state->tile_height) {
        unit->method = "on the chip";
        return tl_filter_declare_quads(unit, "blur", TILE_THREADS, 0, stage->window.alpha, &defines,
                                       &state->tile_kernels);
    }
    tl_free(defines.data);
    return prepare_lines(unit, stage, between, state);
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
    const tl_stage *stage = unit->own.first;
    launch.extra = &between;
    launch.kernel = state->across;
    launch.groups_x = tl_divide_up(to->width, state->lanes * RUN);
    launch.groups_y = to->height + 1;
    launch.shared_bytes = sizeof(uint32_t) * TL_SEPARABLE_PADDED_RUN *
                          (size_t)(parameters.staged_runs * state->channels);
    parameters.lead = lead_of(stage, stage->window.radius_x);
    TL_TRY(tl_gpu_enqueue(session, &launch));
    launch.kernel = state->down;
    launch.groups_x = tl_divide_up(to->width, state->lanes);
    launch.groups_y = tl_divide_up(to->height, down_height(state));
    launch.shared_bytes = sizeof(uint32_t) * RUN * (size_t)state->down_threads;
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_separable_family = {.prepare = prepare, .run = run};
