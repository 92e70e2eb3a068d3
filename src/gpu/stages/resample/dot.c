/* TL_STAGE_RESAMPLE of 8-bit pixels by byte dot products: the host of dot.cl. */
#include "base/numbers.h"
#include "gpu/stages/families.h"
#include "gpu/stages/resample/dot_weights.h"
#include "gpu/stages/resample/shape.h"

#include <stdio.h>

enum {
    THREADS = 128,
    LONG_THREADS = 256, /* a long filter's tile is large, so few of them fit a compute unit */
    FLUSH_LANES = 4,
    MOST_WIDTHS = 6,
    TALLEST_TILE = 256,
    BANK_BYTES = 128
};

/* As in dot.cl. */
typedef struct filter_class {
    int32_t short_taps, column_bits;
} filter_class;

static const filter_class SHORT_CLASSES[] = {{4, 6}, {6, 6}, {8, 5}, {12, 5}};
static const filter_class ANY_FILTER = {0, 0}, NO_FILTER = {0, TL_DOT_WIDEST_BITS};

typedef struct dot_state {
    tl_tiling tiling;
    filter_class class;
    int32_t channels, threads, resident;
    int32_t widths; /* that fit; each is twice the one before */
    int32_t squares[MOST_WIDTHS];
    tl_gpu_kernel *kernel;
    tl_shape_memory last;
} dot_state;

static int32_t quads_of(int32_t inputs) {
    return (int32_t)tl_divide_up(inputs, TL_QUAD);
}

/* Of one output. */
static int64_t weight_bytes(tl_axis_tables axis) {
    return (int64_t)axis.size * TL_PIECE_BYTES;
}

/* The narrowest tile gives one thread a whole row. */
static int32_t column_bits(const dot_state *state, int32_t width) {
    return state->class.column_bits ? state->class.column_bits
                                    : width + (state->channels == 1 ? 3 : 2);
}

/* The source rows that the threads filter at once. */
static int32_t rows_at_once(const dot_state *state, int32_t columns) {
    return TL_QUAD * state->threads / columns;
}

/* For a short filter, 0 if the threads cannot each take one square. */
static int32_t chunk_rows_of(const dot_state *state, int32_t columns, int32_t squares) {
    const int32_t at_once = rows_at_once(state, columns);
    if (!state->class.short_taps)
        return (int32_t)tl_clamp(at_once, TL_CHUNK_ROWS, 2 * TL_CHUNK_ROWS);
    return TL_QUAD * state->threads / squares / at_once * at_once;
}

/* Returns the bytes of shared memory. */
static int32_t lay_out(const dot_state *state, int32_t width, int32_t rows, bool is_direct,
                       tl_dot_parameters *d) {
    const int32_t source_rows = tl_axis_widest(&state->tiling.y, rows, TL_QUAD);
    const int32_t stack_bytes = TL_DOT_STACK(state->channels) * TL_PIECE_BYTES;
    *d = (tl_dot_parameters){state->tiling.parameters, state->squares[width],
                             INT32_MAX / (uint32_t)state->squares[width] + 1,
                             .column_bits = column_bits(state, width)};
    tl_tile_parameters *p = &d->tile;
    p->columns = 1 << d->column_bits;
    p->rows = rows;
    p->chunk_rows =
        p->x.size ? chunk_rows_of(state, p->columns, d->squares) : quads_of(source_rows) * TL_QUAD;
    const int32_t samples = p->columns * state->channels;
    int32_t bytes = 0;
    p->ring = tl_reserve_rows(&bytes, quads_of(source_rows), TL_DOT_RING_PITCH(samples));
    p->down_at = tl_reserve_rows(&bytes, rows, weight_bytes(p->y)).at;

    /* Results take the place of what only the first pass needs. */
    int32_t with_results = bytes;
    if (!is_direct)
        p->out = tl_reserve_results(&with_results,
                                    (int32_t)tl_min(rows, state->threads / FLUSH_LANES), samples);
    const int64_t together = tl_min(rows_at_once(state, p->columns) / TL_QUAD, TL_CHUNK_QUADS);
    if (p->x.size)
        p->in = tl_reserve_rows(
            &bytes, quads_of((int32_t)tl_min(p->chunk_rows, source_rows)),
            tl_odd_pitch((int64_t)d->squares * stack_bytes, (int32_t)(BANK_BYTES / together)));
    if (state->class.short_taps) /* their zeros may reach past the last square */
        tl_reserve_rows(&bytes, p->x.size, stack_bytes);
    else
        p->across_at = tl_reserve_rows(&bytes, p->columns, weight_bytes(p->x)).at;
    return (int32_t)tl_max(bytes, with_results);
}

/* Whether any tile of that class fits. */
static bool try_class(const tl_gpu_facts *facts, filter_class class, dot_state *state) {
    const tl_gpu_axis *x = &state->tiling.x;
    state->class = class;
    state->threads = class.column_bits ? THREADS : tl_gpu_threads(facts, LONG_THREADS);
    state->tiling.parameters.x.size = class.short_taps ? quads_of(class.short_taps)
                                      : x->taps->taps  ? tl_dot_size(x)
                                                       : 0;
    const int32_t most = class.column_bits ? 1 : TL_DOT_WIDEST_BITS + 1 - column_bits(state, 0);
    for (int32_t i = state->widths = 0; i < most; state->widths = ++i) {
        state->squares[i] = quads_of(tl_axis_widest(x, 1 << column_bits(state, i), TL_QUAD));
        tl_dot_parameters d;
        if ((size_t)lay_out(state, i, TL_BAND_OUTPUTS, false, &d) > facts->max_shared_bytes ||
            !d.tile.chunk_rows)
            break;
    }
    return state->widths > 0;
}

static bool choose_class(const tl_gpu_facts *facts, dot_state *state) {
    const tl_gpu_axis *x = &state->tiling.x;
    if (!x->taps->taps)
        return try_class(facts, NO_FILTER, state);
    const int32_t taps = tl_axis_widest(x, 1, 1);
    for (size_t i = 0; i < TL_COUNT(SHORT_CLASSES); i++)
        if (taps <= SHORT_CLASSES[i].short_taps && try_class(facts, SHORT_CLASSES[i], state))
            return true;
    return try_class(facts, ANY_FILTER, state);
}

/* As many groups as leave a thread the registers that it needs. */
static int32_t resident_of(const dot_state *state) {
    enum { UNIT_REGISTERS = 1 << 16 };
    static const int32_t REGISTERS[2][2] = {{64, 80}, {80, 128}};
    const int32_t registers = REGISTERS[!state->class.short_taps][state->channels == 4];
    return UNIT_REGISTERS / registers / state->threads;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const tl_gpu_facts *facts = unit->facts;
    if (!tl_dots_suit(facts, stage) || facts->max_threads < THREADS)
        return TL_OK;
    dot_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->channels = stage->in.pixel.channels;
    state->tiling = tl_tiling_of(stage);
    tl_tiling *tiling = &state->tiling;
    tl_tile_parameters *p = &tiling->parameters;
    tiling->tallest = TALLEST_TILE;
    p->y.size = tiling->y.taps->taps ? tl_dot_size(&tiling->y) : 0;
    if (!choose_class(facts, state) ||
        !tl_tiling_affords(tiling, (size_t)weight_bytes(p->x), (size_t)weight_bytes(p->y)))
        return TL_OK;

    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    unit->method = "byte dot products";
    const filter_class class = state->class;
    TL_TRY(tl_axis_share(unit, tl_dot_weights(facts, &tiling->x, p->x.size, class.short_taps), p,
                         &p->x));
    TL_TRY(tl_axis_share(unit, tl_dot_weights(facts, &tiling->y, p->y.size, false), p, &p->y));
    char defines[64];
    snprintf(defines, sizeof defines, "SHORT_TAPS=%d KEEPS_COLUMNS=%d COLUMN_BITS=%d",
             class.short_taps, !p->x.size, class.column_bits);
    state->resident = resident_of(state);
    const tl_gpu_kernel_spec spec = {.file = "dot.cl",
                                     .name = "resample_dot",
                                     .defines = defines,
                                     .threads = state->threads,
                                     .resident_groups = state->resident,
                                     .starts_early = true,
                                     .fused = TL_GPU_BEFORE | TL_GPU_AFTER};
    return tl_gpu_declare(unit, &spec, &state->kernel);
}

/* That an output of an axis reads, on average. */
static double mean_quads(const tl_gpu_axis *axis) {
    return axis->taps->taps ? (tl_axis_count(axis, axis->outputs / 2) + TL_QUAD - 1.0) / TL_QUAD
                            : 0;
}

/* The unit of work is one quad of taps for four sums. */
static tl_tile_option option_of(const dot_state *state, int32_t width, bool is_direct) {
    tl_dot_parameters d;
    const tl_tile_parameters *p = &d.tile;
    const int32_t bytes = lay_out(state, width, TL_BAND_OUTPUTS, is_direct, &d);
    const int32_t band_bytes =
        (int32_t)(TL_BAND_OUTPUTS * (state->tiling.inputs_per_row / TL_QUAD * p->ring.pitch +
                                     (double)weight_bytes(p->y)));
    /* A chunk that is not full costs only so many rows. */
    const int32_t rows = (int32_t)tl_min(rows_at_once(state, p->columns), TL_CHUNK_ROWS);
    const double samples = p->columns * state->channels, quads = rows / (double)TL_QUAD;
    const double across = state->class.short_taps ? p->x.size : mean_quads(&state->tiling.x);
    const double barriers = p->x.size ? 4.7 * state->threads * rows / p->chunk_rows : 0;
    return (tl_tile_option){
        p->columns,
        rows,
        bytes - band_bytes,
        band_bytes,
        .most_resident = state->resident,
        .start = 4.6 * state->threads,
        .chunk = quads * (samples * across + 2.7 * d.squares * state->channels) + barriers,
        .band = 2 * samples * (mean_quads(&state->tiling.y) + 1.9),
        .wait = 450 * quads,
        .lost_tiles = 1.3};
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    dot_state *state = unit->state;
    const int64_t images = tl_images_at_once(session, to);
    const bool is_direct = !unit->after.count && tl_stores_directly(to, 4);
    tl_tile_shape shape;
    if (!tl_recall_shape(&state->last, images, is_direct, &shape)) {
        tl_tile_option options[MOST_WIDTHS];
        for (int32_t i = 0; i < state->widths; i++)
            options[i] = option_of(state, i, is_direct);
        shape = tl_choose_shape(&state->tiling, unit->facts, images, options, state->widths);
        tl_keep_shape(&state->last, images, is_direct, shape);
    }
    /* The rule only estimates a tile's source. */
    tl_dot_parameters d;
    int32_t bytes;
    while ((size_t)(bytes = lay_out(state, shape.option, shape.rows, is_direct, &d)) >
           unit->facts->max_shared_bytes)
        shape.rows -= TL_BAND_OUTPUTS;
    const int32_t row_step = state->threads * TL_QUAD * TL_DOT_WORDS(state->channels) /
                             (d.tile.columns * state->channels);
    d.chunk_step = d.tile.chunk_rows * from->y_stride;
    d.row_step = row_step * to->y_stride;
    d.weight_step = (int32_t)(row_step * weight_bytes(d.tile.y));
    const tl_gpu_launch launch = {.kernel = state->kernel,
                                  .from = from,
                                  .to = to,
                                  .groups_x = tl_divide_up(to->width, d.tile.columns),
                                  .groups_y = tl_divide_up(to->height, d.tile.rows),
                                  .shared_bytes = (size_t)bytes,
                                  .parameters = &d,
                                  .parameter_bytes = sizeof d};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_resample_dot_family = {
    .prepare = prepare, .run = run, .takes_yuv = true, .takes_patches = true};
