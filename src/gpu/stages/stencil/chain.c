/* TL_STAGE_STENCIL: up to three small integer masks on 8-bit samples, as one kernel. */
#include "gpu/stages/window/window.h"

enum {
    THREADS = 256,
    RUN = 8,
    WIDEST_HALO = 8,
    LARGEST_DIVISOR = 4096 /* up to here a 32-bit reciprocal is exact for all sums that matter */
};

typedef struct chain_state {
    tl_quad_kernels kernels;
    tl_chain_parameters parameters;
    int halo_x, halo_y, rows;
    size_t shared_bytes;
} chain_state;

/* What the program is keyed by. */
typedef struct link_class {
    int mask, radius, divide;
    size_t stage;
} link_class;

static bool is_byte(int32_t weight) {
    return weight >= INT8_MIN && weight <= INT8_MAX;
}

/* A mask that is not square is padded with zeros. */
static bool pack_dense(const tl_stage *stage, int radius, tl_chain_link *link) {
    const int columns = 2 * stage->window.radius_x + 1, rows = 2 * stage->window.radius_y + 1;
    for (int tap = 0; tap < columns * rows; tap++) {
        const int32_t weight = stage->stencil.whole[tap];
        if (!is_byte(weight))
            return false;
        const int i = tap % columns + radius - stage->window.radius_x;
        const int j = tap / columns + radius - stage->window.radius_y;
        link->mask[j][i / 4] |= (uint32_t)(uint8_t)weight << (8 * (i % 4));
    }
    return true;
}

/* Sums are clamped to the ceiling first, so a quotient is at most 255. */
static int choose_division(int64_t divisor, tl_chain_link *link) {
    if (divisor == 1)
        return TL_DIVIDE_NONE;
    const int divide = divisor <= 256 ? TL_DIVIDE_BYTE : TL_DIVIDE_WORD;
    link->ceiling = (int32_t)(256 * divisor - 1);
    link->reciprocal =
        (uint32_t)tl_divide_up((int64_t)1 << (divide == TL_DIVIDE_BYTE ? 24 : 32), divisor);
    return divide;
}

/* False if the stage cannot be a link. */
static bool make_link(const tl_stage *stage, tl_chain_link *link, link_class *kind) {
    const tl_stencil *stencil = &stage->stencil;
    if (stage->kind != TL_STAGE_STENCIL || stage->in.pixel.sample != TL_U8 || !stencil->whole ||
        stencil->divisor > LARGEST_DIVISOR || stencil->reach > INT32_MAX / 2)
        return false;
    *link =
        (tl_chain_link){.window = tl_filter_window(&stage->window), .bias = (int32_t)stencil->bias};
    kind->divide = choose_division(stencil->divisor, link);
    kind->radius = (int)tl_max(1, tl_max(stage->window.radius_x, stage->window.radius_y));
    if (stencil->is_flat && is_byte(stencil->flat) && is_byte(stencil->middle) &&
        stage->window.radius_x == kind->radius && stage->window.radius_y == kind->radius) {
        kind->mask = stencil->middle ? TL_MASK_PEAKED : TL_MASK_FLAT;
        link->mask[0][0] = (uint8_t)stencil->flat;
        link->mask[0][1] = (uint8_t)stencil->middle;
        return kind->radius <= TL_CHAIN_FLAT_RADIUS;
    }
    kind->mask = TL_MASK_DENSE;
    return kind->radius <= TL_CHAIN_DENSE_RADIUS && pack_dense(stage, kind->radius, link);
}

/* Takes as many links as fit. A later one finds its edge in the tile, so it cannot wrap. */
static int find_links(tl_gpu_stages stages, tl_chain_parameters *parameters, link_class *kinds) {
    int count = 0, halo = 0;
    for (size_t i = 0; i < stages.count && count < TL_CHAIN_LINKS; i++) {
        const tl_stage *stage = &stages.first[i];
        if (stage->kind == TL_STAGE_POINT)
            continue;
        if (!make_link(stage, &parameters->link[count], &kinds[count]) ||
            halo + kinds[count].radius > WIDEST_HALO ||
            (count > 0 && stage->window.edge == TL_EDGE_WRAP))
            break;
        halo += kinds[count].radius;
        kinds[count++].stage = i;
    }
    return count;
}

static tl_status prepare(tl_gpu_unit *unit) {
    tl_chain_parameters parameters = {0};
    link_class kinds[TL_CHAIN_LINKS];
    const int count = find_links(unit->own, &parameters, kinds);
    if (count == 0 || unit->facts->max_threads < THREADS)
        return TL_OK;
    const tl_stage *stages = unit->own.first;
    chain_state *state = tl_filter_claim(unit, kinds[count - 1].stage + 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->parameters = parameters;
    unit->method = "on the chip";

    tl_text defines = {0};
    int planes = 1;
    for (int i = 0; i < count; i++) {
        const link_class *kind = &kinds[i], *earlier = &kinds[tl_max(i - 1, 0)];
        const tl_stage *stage = &stages[kind->stage];
        tl_text_print(&defines, "LINK%d=%d,%d,%d,%d,%zu,%d,%d,%zu,%d ", i, kind->mask, kind->radius,
                      kind->divide, stage->window.edge == TL_EDGE_BLANK, kind->stage,
                      stage->in.pixel.channels, tl_filtered_channels(stage), earlier->stage,
                      stages[earlier->stage].in.pixel.channels);
        planes = (int)tl_max(planes, stage->in.pixel.channels);
        state->halo_y += kind->radius;
    }
    state->halo_x = (int)tl_round_up(state->halo_y, TL_QUAD);
    const int most_rows =
        (int)(unit->facts->max_shared_bytes / TL_CHAIN_WIDTH) - 2 * TL_CHAIN_SPARE_ROWS;
    const int run = (int)tl_min(RUN, most_rows / planes / (THREADS / TL_FILTER_LANES));
    state->rows = THREADS / TL_FILTER_LANES * run;
    state->shared_bytes = (size_t)(planes * state->rows + 2 * TL_CHAIN_SPARE_ROWS) * TL_CHAIN_WIDTH;
    tl_text_print(&defines, "HALO_X=%d HALO_Y=%d RUN=%d", state->halo_x, state->halo_y, run);
    return tl_filter_declare_quads(unit, "chain", THREADS, 0, TL_ALPHA_NONE, &defines,
                                   &state->kernels);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const chain_state *state = unit->state;
    const tl_gpu_launch launch = {
        .kernel = state->kernels.of[tl_filter_access(from)],
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width, TL_CHAIN_WIDTH - 2 * state->halo_x),
        .groups_y = tl_divide_up(to->height, state->rows - 2 * state->halo_y),
        .shared_bytes = state->shared_bytes,
        .parameters = &state->parameters,
        .parameter_bytes = sizeof state->parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_chain_family = {.prepare = prepare, .run = run};
