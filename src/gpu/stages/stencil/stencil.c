/* TL_STAGE_STENCIL, with any mask: on the chip where a tile and its halo fit there. */
#include "gpu/stages/window/window.h"

enum {
    TILE_THREADS = 256,
    MASK_THREADS = 128,
    WIDEST_RADIUS = 16,
    LONGEST_RUN = 16,
    EXACT_FLOATS = 1 << 24 /* every integer up to here is one */
};

typedef struct stencil_state {
    tl_quad_kernels kernels;
    tl_stencil_parameters parameters;
    int tile_width; /* 0 if it is not on the chip */
    size_t shared_bytes;
} stencil_state;

/* GPUs multiply floats fastest. */
static int sums_of(const tl_stencil *stencil) {
    if (!stencil->whole)
        return TL_SUMS_REAL;
    if (tl_max(stencil->reach, stencil->divisor) > INT32_MAX)
        return TL_SUMS_WIDE;
    return stencil->reach <= EXACT_FLOATS ? TL_SUMS_WHOLE_FLOATS : TL_SUMS_NARROW;
}

/* Rows are padded to whole quads. */
static tl_status make_mask(tl_gpu_unit *unit, const tl_stage *stage, int sums, int64_t *offset) {
    const int columns = 2 * stage->window.radius_x + 1, rows = 2 * stage->window.radius_y + 1;
    const int pitch = (int)tl_round_up(columns, TL_QUAD);
    uint32_t *mask = tl_gpu_table(unit, (size_t)pitch * (size_t)rows, sizeof *mask, offset);
    if (!mask)
        return TL_ERROR_MEMORY;
    const tl_stencil *stencil = &stage->stencil;
    for (int tap = 0; tap < columns * rows; tap++)
        mask[tap / columns * pitch + tap % columns] =
            sums == TL_SUMS_REAL           ? tl_bits_of(stencil->real[tap])
            : sums == TL_SUMS_WHOLE_FLOATS ? tl_bits_of((float)stencil->whole[tap])
                                           : (uint32_t)stencil->whole[tap];
    return TL_OK;
}

/* Picks the widest tile that leaves room for other groups, or else the narrowest, if that fits. */
static void choose_tile(const tl_gpu_facts *facts, const tl_stage *stage, int longest_run,
                        stencil_state *state, tl_text *defines) {
    const tl_window *window = &stage->window;
    if (window->radius_x > WIDEST_RADIUS || facts->max_threads < TILE_THREADS)
        return;
    for (int run = longest_run; run >= TL_QUAD; run /= 2) {
        const int width = TILE_THREADS / TL_FILTER_LANES * run;
        const int pitch = tl_filter_pitch(width + 2 * (int)tl_round_up(window->radius_x, TL_QUAD),
                                          stage->in.pixel.sample);
        const size_t bytes = sizeof(uint32_t) * (size_t)(pitch * stage->in.pixel.channels) *
                             (size_t)(TL_FILTER_LANES + 2 * window->radius_y);
        if (bytes > facts->max_shared_bytes || (run > TL_QUAD && bytes > TL_ROOMY_BYTES))
            continue;
        state->tile_width = width;
        state->shared_bytes = bytes;
        tl_text_print(defines, " COLUMNS=%d RUN=%d PITCH=%d IS_BLANKED=%d",
                      2 * window->radius_x + 1, run, pitch, window->edge == TL_EDGE_BLANK);
        return;
    }
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const tl_stencil *stencil = &stage->stencil;
    stencil_state *state = tl_filter_claim(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    const int sums = sums_of(stencil);
    state->parameters = (tl_stencil_parameters){.window = tl_filter_window(&stage->window),
                                                .bias = stencil->bias,
                                                .divisor = stencil->divisor,
                                                .offset = stencil->offset};
    if (sums == TL_SUMS_NARROW || sums == TL_SUMS_WHOLE_FLOATS)
        state->parameters.quotient = tl_filter_divisor((uint32_t)stencil->divisor);
    TL_TRY(make_mask(unit, stage, sums, &state->parameters.mask));

    const int taps = (2 * stage->window.radius_x + 1) * (2 * stage->window.radius_y + 1);
    const bool has_blocks = sums == TL_SUMS_REAL && taps > TL_SUM_BLOCK;
    tl_text defines = {0};
    tl_text_print(&defines, "SUMS=%d HAS_BLOCKS=%d", sums, has_blocks);
    choose_tile(unit->facts, stage,
                has_blocks || sums == TL_SUMS_WIDE ? LONGEST_RUN / 2 : LONGEST_RUN, state,
                &defines);
    if (!state->tile_width)
        return tl_filter_declare(unit, "mask", tl_gpu_threads(unit->facts, MASK_THREADS),
                                 stage->window.alpha, &defines, state->kernels.of);
    unit->method = "on the chip";
    return tl_filter_declare_quads(unit, "stencil", TILE_THREADS, 0, stage->window.alpha, &defines,
                                   &state->kernels);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const stencil_state *state = unit->state;
    tl_gpu_launch launch = {.kernel =
                                state->kernels.of[state->tile_width ? tl_filter_access(from) : 0],
                            .from = from,
                            .to = to,
                            .shared_bytes = state->shared_bytes,
                            .parameters = &state->parameters,
                            .parameter_bytes = sizeof state->parameters};
    if (state->tile_width) {
        launch.groups_x = tl_divide_up(to->width, state->tile_width);
        launch.groups_y = tl_divide_up(to->height, TL_FILTER_LANES);
    } else {
        tl_filter_cover(&launch, tl_gpu_threads(unit->facts, MASK_THREADS), to->width,
                        tl_divide_up(to->height, TL_MASK_RUN));
    }
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_stencil_family = {.prepare = prepare, .run = run};
