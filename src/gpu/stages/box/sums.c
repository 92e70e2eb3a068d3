/* TL_STAGE_SAUVOLA, and TL_STAGE_BOX on integers: both come from exact sums over a square. */
#include "gpu/stages/window/window.h"

enum {
    THREADS = 128,
    STRIP_SPAN = THREADS * TL_STRIP_RUN,
    STRIP_RADIUS = STRIP_SPAN / 4, /* the largest: half of a strip is then halo */
    LOWEST_BAND = 8
};

typedef struct sums_state {
    tl_sums_parameters parameters;
    /* On the chip, if shared_bytes is not 0. */
    tl_quad_kernels strip_kernels;
    size_t shared_bytes;
    /* Otherwise. */
    tl_gpu_kernel *line_kernel;
    tl_frame grid;
} sums_state;

/* The chunks that lie wholly in an axis with its margins. */
static int64_t chunks_of(int64_t length, int32_t radius) {
    return tl_max(1, (length + 2 * radius) / TL_SUMS_CHUNK);
}

/* Whether a window's sums, with what rounds them, can pass 32 bits. */
static bool needs_wide_sums(const tl_stage *stage, uint64_t count) {
    const uint64_t largest = stage->in.pixel.sample == TL_U8 ? UINT8_MAX : UINT16_MAX;
    const bool has_products =
        stage->kind == TL_STAGE_SAUVOLA || stage->window.alpha == TL_ALPHA_WEIGHTED;
    return count * (largest + 1) * (has_products ? largest : 1) > UINT32_MAX;
}

static tl_sums_parameters parameters_of(const tl_stage *stage) {
    const uint32_t side = 2 * (uint32_t)stage->window.radius_x + 1;
    tl_sums_parameters parameters = {.window = tl_filter_window(&stage->window),
                                     .count = side * side,
                                     .reciprocal = UINT32_MAX / (side * side)};
    if (stage->kind == TL_STAGE_SAUVOLA) {
        const tl_sauvola *sauvola = &stage->sauvola;
        parameters.to_level = sauvola->to_level;
        parameters.inverse_count = sauvola->inverse_count;
        parameters.keep = sauvola->keep;
        parameters.gain = sauvola->gain;
        parameters.below = sauvola->below;
        parameters.above = sauvola->above;
    }
    return parameters;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const bool is_sauvola = stage->kind == TL_STAGE_SAUVOLA;
    if (!is_sauvola && stage->in.pixel.sample == TL_F32)
        return TL_OK;
    sums_state *state = tl_filter_claim(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->parameters = parameters_of(stage);

    const int32_t radius = stage->window.radius_x;
    const bool is_wide = needs_wide_sums(stage, state->parameters.count);
    const int terms = is_sauvola ? 2 : (int)tl_max(1, tl_filtered_channels(stage));
    const int words = terms * (is_wide ? 2 : 1);
    tl_text defines = {0};
    tl_text_print(&defines, "IS_SAUVOLA=%d TERMS=%d SUM=%s", is_sauvola, terms,
                  is_wide ? "uint64_t" : "uint32_t");

    const size_t shared_bytes = sizeof(uint32_t) * (size_t)words * STRIP_SPAN;
    if (radius <= STRIP_RADIUS && THREADS <= unit->facts->max_threads &&
        shared_bytes <= unit->facts->max_shared_bytes) {
        unit->method = "on the chip";
        state->shared_bytes = shared_bytes;
        state->parameters.strip_width = (STRIP_SPAN - 2 * radius) / TL_STRIP_RUN * TL_STRIP_RUN;
        /* A band starts by reading a whole window, which must not outweigh its own rows. */
        state->parameters.band_height = (int32_t)tl_max(LOWEST_BAND, radius / 2);
        tl_text_print(&defines, " IS_BLANKED=%d", stage->window.edge == TL_EDGE_BLANK);
        return tl_filter_declare_quads(unit, "strips", THREADS, 0, stage->window.alpha, &defines,
                                       &state->strip_kernels);
    }
    unit->method = "down, then across";
    state->grid =
        (tl_frame){(stage->in.width + chunks_of(stage->in.width, radius)) * words,
                   stage->in.height + chunks_of(stage->in.height, radius), (tl_pixel){TL_F32, 1}};
    tl_filter_reserve(unit, state->grid);
    return tl_filter_declare(unit, "lines", tl_gpu_threads(unit->facts, THREADS),
                             stage->window.alpha, &defines, &state->line_kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const sums_state *state = unit->state;
    tl_sums_parameters parameters = state->parameters;
    tl_gpu_launch launch = {
        .from = from, .to = to, .parameters = &parameters, .parameter_bytes = sizeof parameters};
    if (state->shared_bytes) {
        /* A thread's columns start a radius before its outputs, so they are never aligned. */
        launch.kernel = state->strip_kernels.of[tl_max(tl_filter_access(from), TL_ACCESS_SHIFTED)];
        launch.groups_x = tl_divide_up(to->width, parameters.strip_width);
        launch.groups_y = tl_divide_up(to->height, parameters.band_height);
        launch.shared_bytes = state->shared_bytes;
        return tl_gpu_enqueue(session, &launch);
    }
    tl_view grid;
    TL_TRY(tl_gpu_scratch(session, state->grid, from->slices, &grid));
    launch.kernel = state->line_kernel;
    launch.extra = &grid;
    for (int phase = 0; phase < TL_SUMS_PHASES; phase++) {
        const bool goes_down = phase == TL_TOTAL_DOWN || phase == TL_SLIDE_DOWN;
        const bool slides = phase == TL_SLIDE_DOWN || phase == TL_SLIDE_ACROSS;
        const int64_t length = goes_down ? to->height : to->width;
        parameters.phase = phase;
        launch.groups_x =
            tl_divide_up(goes_down ? to->width : to->height, tl_gpu_threads(unit->facts, THREADS));
        launch.groups_y = slides ? tl_divide_up(length, TL_SUMS_CHUNK)
                                 : chunks_of(length, parameters.window.radius_x);
        TL_TRY(tl_gpu_enqueue(session, &launch));
    }
    return TL_OK;
}

const tl_gpu_family tl_gpu_sums_family = {.prepare = prepare, .run = run};
