/* TL_STAGE_RESAMPLE of many 8-bit bands: the host of band_dot.cl. */
#include "base/numbers.h"
#include "gpu/stages/bands/bands.h"
#include "gpu/stages/resample/dot_weights.h"
#include "gpu/stages/resample/shape.h"

enum {
    THREADS = 256,
    RESIDENT = 4,
    NARROWEST_TILE = TL_QUAD * TL_BAND_DOT_WORDS,
    WIDTHS = 3, /* each twice the one before */
    TALLEST_TILE = 128
};

typedef struct dot_state {
    tl_tiling tiling;
    tl_band_dot_parameters parameters;
    tl_gpu_kernel *kernel;
    tl_shape_memory last;
} dot_state;

static dot_state state_of(const tl_stage *stage) {
    dot_state state = {.tiling = tl_tiling_of(stage)};
    state.tiling.tallest = TALLEST_TILE;
    state.parameters.x.size = tl_dot_size(&state.tiling.x);
    state.parameters.y.size = tl_dot_size(&state.tiling.y);
    state.parameters.bands = tl_count_of(stage->in.pixel.channels);
    return state;
}

static int64_t weight_bytes(tl_axis_tables axis) {
    return (int64_t)axis.size * TL_PIECE_BYTES;
}

/* Returns the bytes of shared memory. */
static int32_t lay_out(const dot_state *state, int32_t width, int32_t rows,
                       tl_band_dot_parameters *p) {
    *p = state->parameters;
    p->columns = NARROWEST_TILE << width;
    p->rows = rows;
    p->lanes = tl_count_of(p->bands.count << width);
    const int64_t squares =
        tl_divide_up(tl_axis_widest(&state->tiling.x, p->columns, TL_QUAD), TL_QUAD);
    const int32_t source_rows = tl_axis_widest(&state->tiling.y, rows, TL_QUAD);
    int32_t bytes = 0;
    tl_reserve_rows(&bytes, tl_round_up(source_rows, TL_BAND_DOT_CHUNK),
                    (int64_t)p->columns * p->bands.count);
    p->in = tl_reserve_rows(&bytes, TL_BAND_DOT_WORDS, squares * p->bands.count * TL_PIECE_BYTES);
    p->across_at = tl_reserve_rows(&bytes, p->columns, weight_bytes(p->x)).at;
    p->down_at = tl_reserve_rows(&bytes, rows, weight_bytes(p->y)).at;
    return bytes;
}

bool tl_band_dot_takes(const tl_gpu_facts *facts, const tl_stage *stage) {
    if (!tl_is_wide(stage) || stage->kind != TL_STAGE_RESAMPLE || !tl_dots_suit(facts, stage))
        return false;
    /* With half to spare, since a part of the stage may have its tiles in other places. */
    const dot_state state = state_of(stage);
    tl_band_dot_parameters p;
    return (size_t)lay_out(&state, 0, TL_BAND_OUTPUTS, &p) <= facts->max_shared_bytes / 2 &&
           tl_tiling_affords(&state.tiling, (size_t)weight_bytes(p.x), (size_t)weight_bytes(p.y));
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    if (!tl_is_wide(stage) || stage->in.pixel.sample != TL_U8)
        return TL_OK;
    dot_state *state = tl_claim_for_bands(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    *state = state_of(stage);
    tl_band_dot_parameters *p = &state->parameters;
    const tl_tiling *tiling = &state->tiling;
    TL_TRY(
        tl_axis_share(unit, tl_dot_weights(unit->facts, &tiling->x, p->x.size, false), p, &p->x));
    TL_TRY(
        tl_axis_share(unit, tl_dot_weights(unit->facts, &tiling->y, p->y.size, false), p, &p->y));
    const tl_gpu_kernel_spec spec = {"band_dot.cl", "band_dot",
                                     .threads = tl_gpu_threads(unit->facts, THREADS),
                                     .resident_groups = RESIDENT};
    return tl_declare_for_bands(unit, spec, &state->kernel);
}

/* Work is counted in the instructions of single threads. */
static tl_tile_option option_of(const dot_state *state, int32_t width) {
    enum { START = 200, CHUNK = 80, SQUARE = 100, WORDS = 85, QUAD = 60 };
    tl_band_dot_parameters p;
    const int32_t bytes = lay_out(state, width, TL_BAND_OUTPUTS, &p);
    const double samples = p.columns * p.bands.count;
    const int32_t band_bytes = (int32_t)(TL_BAND_OUTPUTS * (state->tiling.inputs_per_row * samples +
                                                            (double)weight_bytes(p.y)));
    const double squares = (double)p.in.pitch / TL_PIECE_BYTES * TL_BAND_DOT_WORDS;
    return (tl_tile_option){
        p.columns,
        TL_BAND_DOT_CHUNK,
        bytes - band_bytes,
        band_bytes,
        .most_resident = RESIDENT,
        .start = START * THREADS,
        .chunk = CHUNK * THREADS + SQUARE * squares + samples * (WORDS + QUAD * p.x.size),
        .band = TL_BAND_OUTPUTS * p.lanes.count * (WORDS + QUAD * (double)p.y.size),
        .lost_tiles = 1};
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    dot_state *state = unit->state;
    const int64_t images = tl_images_at_once(session, to);
    tl_tile_shape shape;
    if (!tl_recall_shape(&state->last, images, 0, &shape)) {
        tl_tile_option options[WIDTHS];
        for (int32_t i = 0; i < WIDTHS; i++)
            options[i] = option_of(state, i);
        shape = tl_choose_shape(&state->tiling, unit->facts, images, options, WIDTHS);
        tl_keep_shape(&state->last, images, 0, shape);
    }
    /* The rule only estimates a tile's source, but knows that of the shortest. */
    tl_band_dot_parameters p;
    int32_t bytes;
    while ((size_t)(bytes = lay_out(state, shape.option, shape.rows, &p)) >
               unit->facts->max_shared_bytes &&
           shape.rows > TL_BAND_OUTPUTS)
        shape.rows -= TL_BAND_OUTPUTS;
    const tl_gpu_launch launch = {.kernel = state->kernel,
                                  .from = from,
                                  .to = to,
                                  .groups_x = tl_divide_up(to->width, p.columns),
                                  .groups_y = tl_divide_up(to->height, p.rows),
                                  .shared_bytes = (size_t)bytes,
                                  .parameters = &p,
                                  .parameter_bytes = sizeof p};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_band_dot_family = {.prepare = prepare, .run = run};
