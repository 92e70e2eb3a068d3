/* TL_STAGE_WARP. */
#include "gpu/stages/warp/transpose.h"

#include <string.h>

enum {
    QUAD_RESIDENT = 8, /* groups on a compute unit, where threads make quads */
    THREADS = 128,
    BOX_BYTES = 48 * 1024,
    /* A box that is read for fewer taps than this, for each of its pixels, is not worth it. */
    BOX_PIXELS_PER_TAP = 4,
    LONGEST_STEP = 4, /* in source pixels: beyond it no box could fit */
    QUAD_TAPS = 4,
    BANKS = 32,
    PITCHES = 8
};

typedef struct warp_state {
    tl_quad_kernels kernels;
    tl_warp_parameters parameters;
    size_t shared_bytes; /* 0 if it is not staged */
    tl_transpose transpose;
} warp_state;

static bool has_short_steps(const tl_warp_axis *axis) {
    const int64_t longest = (int64_t)LONGEST_STEP << TL_WARP_BITS;
    return axis->per_x > -longest && axis->per_x < longest && axis->per_y > -longest &&
           axis->per_y < longest;
}

/* Sets `least`, and returns how many source pixels a tile's taps can span. */
static int32_t span_tile(tl_warp_axis *axis, int taps) {
    const int64_t across = axis->per_x * (TL_WARP_TILE - 1);
    const int64_t down = axis->per_y * (TL_WARP_TILE - 1);
    axis->least = tl_min(across, 0) + tl_min(down, 0);
    const int64_t extent = tl_max(across, 0) + tl_max(down, 0) - axis->least;
    return (int32_t)tl_divide_up(extent, (int64_t)1 << TL_WARP_BITS) + taps;
}

/* The turns that the first 32 threads need to read a word each, from a few starting points. */
static int count_turns(const tl_warp_parameters *parameters, int run, int32_t pitch) {
    const int lanes = TL_WARP_TILE / run;
    int turns = 0;
    for (int start = 0; start < TL_QUAD; start++) {
        int readers[BANKS] = {0}, most = 0;
        for (int thread = 0; thread < BANKS; thread++) {
            const int x = thread % lanes * run + start, y = thread / lanes + 3 * start;
            const int32_t u = tl_warp_floor(x * parameters->u.per_x + y * parameters->u.per_y);
            const int32_t v = tl_warp_floor(x * parameters->v.per_x + y * parameters->v.per_y);
            most = (int)tl_max(most, ++readers[(uint32_t)(v * pitch + u) % BANKS]);
        }
        turns += most;
    }
    return turns;
}

/* Of a few odd pitches, the one at which this map's reads meet least in the same bank. */
static int32_t choose_pitch(const tl_warp_parameters *parameters, int run) {
    const int32_t least = parameters->box_quads * TL_QUAD + 1;
    int32_t best = least;
    int fewest = INT32_MAX;
    for (int32_t pitch = least; pitch < least + 2 * PITCHES; pitch += 2) {
        const int turns = count_turns(parameters, run, pitch);
        if (turns < fewest)
            best = pitch, fewest = turns;
    }
    return best;
}

/* Lays out the box and returns its bytes, or 0 if taps are better read from the source. */
static size_t plan_box(const tl_gpu_facts *facts, const tl_stage *stage, int run,
                       tl_warp_parameters *parameters) {
    const int taps = stage->warp.taps;
    if (!has_short_steps(&parameters->u) || !has_short_steps(&parameters->v))
        return 0;
    /* Its left side moves back to a whole quad. */
    parameters->box_quads =
        (int32_t)tl_divide_up(span_tile(&parameters->u, taps) + TL_QUAD - 1, TL_QUAD);
    parameters->box_rows = span_tile(&parameters->v, taps);
    parameters->box_pitch = choose_pitch(parameters, run);
    const int64_t bytes = tl_round_up(tl_pixel_bytes(stage->in.pixel), sizeof(uint32_t)) *
                          parameters->box_pitch * parameters->box_rows;
    if (parameters->box_quads > tl_gpu_threads(facts, THREADS))
        return 0;
    const bool is_dense = parameters->box_quads * TL_QUAD * parameters->box_rows <=
                          BOX_PIXELS_PER_TAP * taps * taps * TL_WARP_TILE * TL_WARP_TILE;
    return is_dense && bytes <= tl_min(BOX_BYTES, (int64_t)facts->max_shared_bytes) ? (size_t)bytes
                                                                                    : 0;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const tl_warp *warp = &stage->warp;
    warp_state *state = tl_filter_claim(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    TL_TRY(tl_transpose_prepare(unit, &state->transpose));
    tl_warp_parameters *parameters = &state->parameters;
    *parameters = (tl_warp_parameters){.u = {warp->u0, warp->u_per_x, warp->u_per_y, 0},
                                       .v = {warp->v0, warp->v_per_x, warp->v_per_y, 0},
                                       .edge = (int32_t)warp->edge};
    memcpy(parameters->fill, warp->fill, sizeof warp->fill);
    const bool is_fixed = warp->taps > 1 && warp->fixed, is_real = warp->taps > 1 && !warp->fixed;
    const size_t weights = (TL_WARP_PHASES + 1) * (size_t)warp->taps;
    if (is_real)
        TL_TRY(tl_filter_table(unit, warp->real, weights, sizeof(float), &parameters->weights));
    else if (warp->taps > 2)
        TL_TRY(tl_filter_table(unit, warp->fixed, weights, sizeof(int16_t), &parameters->weights));

    /* Quads make for wide stores, where a pixel's code is short enough to stand four times. */
    const int run = is_real || warp->taps > QUAD_TAPS ? 1 : TL_QUAD;
    state->shared_bytes = plan_box(unit->facts, stage, run, parameters);
    const bool is_staged = state->shared_bytes != 0;
    const tl_alpha_rule alpha = is_real ? warp->alpha : TL_ALPHA_NONE;
    const int threads = tl_gpu_threads(unit->facts, THREADS);
    tl_text defines = {0};
    tl_text_print(&defines, "TAPS=%d IS_FIXED=%d IS_STAGED=%d RUN=%d", warp->taps, is_fixed,
                  is_staged, is_staged || warp->taps == 1 ? run : 1);
    if (!is_staged)
        return tl_filter_declare(unit, "warp", threads, alpha, &defines, state->kernels.of);
    unit->method = "on the chip";
    return tl_filter_declare_quads(unit, "warp", threads, run > 1 ? QUAD_RESIDENT : 0, alpha,
                                   &defines, &state->kernels);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const warp_state *state = unit->state;
    if (tl_transpose_takes(&state->transpose, from, to))
        return tl_transpose_run(session, unit, &state->transpose, from, to);
    const tl_gpu_launch launch = {
        .kernel = state->kernels.of[state->shared_bytes ? tl_filter_access(from) : 0],
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width, TL_WARP_TILE),
        .groups_y = tl_divide_up(to->height, TL_WARP_TILE),
        .shared_bytes = state->shared_bytes,
        .parameters = &state->parameters,
        .parameter_bytes = sizeof state->parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_warp_family = {.prepare = prepare, .run = run};
