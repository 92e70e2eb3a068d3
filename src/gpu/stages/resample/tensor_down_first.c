/* A TL_STAGE_RESAMPLE of the height and then one of the width, as one kernel: the host of
 * tensor_down_first.cl. It holds all the source rows of a chunk of output at once, so it leaves
 * strong shrinks to tensor_vertical.c, whose result is small. */
#include "base/numbers.h"
#include "gpu/stages/families.h"
#include "gpu/stages/resample/bands.h"
#include "gpu/stages/resample/shape.h"
#include "gpu/stages/resample/tensor_host.h"

enum {
    MOST_SLABS = 4,               /* of a horizontal band */
    MOST_SOURCE_BYTES = 72 << 10, /* of a chunk */
    RESIDENT = 4,
    TALLEST_TILE = 512,
    WIDTHS = 2
};

typedef struct tile_width {
    int32_t columns, span; /* the most source pixels in a row of such a tile */
} tile_width;

typedef struct down_first_state {
    tl_tiling tiling; /* its rows are the output's */
    tile_width widths[WIDTHS];
    int32_t window; /* the most source rows of a chunk */
    int32_t slabs;  /* of a horizontal band */
    bool is_straight;
    tl_gpu_kernel *kernels[2]; /* [is planar] */
    tl_shape_memory last;
} down_first_state;

static bool is_down_then_across(tl_gpu_stages stages) {
    const tl_stage *down = stages.first, *across = down + 1;
    return stages.count > 1 && across->kind == TL_STAGE_RESAMPLE && !down->resample.x.taps &&
           down->resample.y.taps && across->resample.x.taps && !across->resample.y.taps;
}

/* A chunk may start at any band. */
static int32_t window_of(const tl_gpu_axis *axis) {
    int64_t rows = 0;
    for (int64_t y = 0; y < axis->outputs; y += TL_BAND_OUTPUTS)
        rows = tl_max(rows, tl_axis_end(axis, tl_min(y + TL_CHUNK_ROWS, axis->outputs) - 1) -
                                tl_axis_first(axis, y));
    return (int32_t)rows;
}

static int32_t run_words(const tl_gpu_unit *unit) {
    const int32_t channels = unit->from.pixel.channels;
    return channels == 4 ? 3 : channels;
}

static int32_t runs_of(const tl_gpu_unit *unit, tile_width width) {
    return (int32_t)tl_divide_up((int64_t)width.span * unit->from.pixel.channels,
                                 (int64_t)run_words(unit) * TL_WORD_SAMPLES);
}

/* The widest tile often needs only a little of its last run, so the next has one fewer. */
static void find_widths(down_first_state *state, const tl_gpu_unit *unit, int32_t widest,
                        int32_t alignment) {
    tile_width width = {widest, tl_axis_widest(&state->tiling.x, widest, alignment)};
    state->widths[0] = width;
    while (width.columns > TL_BAND_OUTPUTS &&
           runs_of(unit, width) == runs_of(unit, state->widths[0]) && 2 * width.columns > widest) {
        width.columns -= TL_BAND_OUTPUTS;
        width.span = tl_axis_widest(&state->tiling.x, width.columns, alignment);
    }
    state->widths[1] = width;
}

/* Lays out shared memory, and gives its bytes. */
static int32_t lay_out(const down_first_state *state, const tl_gpu_unit *unit, const tl_view *from,
                       bool is_planar, bool direct, tile_width width, tl_run_parameters *all) {
    const int32_t channels = unit->from.pixel.channels, planes = is_planar ? channels : 1;
    const int32_t pixel_bytes = channels / planes, samples = state->widths[0].columns * channels;
    tl_tile_parameters *p = &all->tile;
    *all = (tl_run_parameters){.tile = state->tiling.parameters};
    p->columns = width.columns;
    int32_t bytes = 0;
    tl_reserve_source(&bytes, from, planes, state->window, width.span * pixel_bytes, all);
    /* A band's padding reads on past the last row, into what is not written meanwhile. */
    const int32_t overrun = bytes + 2 * TL_SLAB_INPUTS * all->source.pitch;
    tl_reserve_ring(&bytes, p, 1, TL_QUAD, (int64_t)4 * (samples + 2));
    p->down_at = tl_reserve_rows(&bytes, TL_TENSOR_WARPS, (int64_t)p->y.size * 4).at;
    if (state->is_straight)
        p->restorers_at = tl_reserve_rows(&bytes, TL_ALPHAS, 4).at;
    if (!direct)
        p->out = tl_reserve_slices(&bytes, samples);
    bytes = (int32_t)tl_round_up(tl_max(bytes, overrun), TL_PIECE_BYTES);

    p->in.pitch = runs_of(unit, width) * run_words(unit) * TL_WORD_SAMPLES / planes;
    p->quad_pitch = (int32_t)tl_quad_pitch(p->in.pitch, pixel_bytes, TL_PIECE_BYTES);
    p->plane_pitch = TL_CHUNK_QUADS * p->quad_pitch;
    p->in.at = tl_reserve_rows(&bytes, planes, p->plane_pitch).at;
    tl_reserve_rows(&bytes, state->slabs + 1, (int64_t)TL_SLAB_INPUTS * pixel_bytes);
    return bytes;
}

static tl_status declare(tl_gpu_unit *unit, down_first_state *state, bool planar) {
    char defines[] = "BANDS=# SLABS=# RUN_WORDS=# PLANAR=# STRAIGHT=# COPIES_ROWS=0";
    tl_fill_digits(defines,
                   (const int[]){state->widths[0].columns / TL_TENSOR_WARPS / TL_BAND_OUTPUTS,
                                 state->slabs, run_words(unit), planar, state->is_straight});
    const tl_gpu_kernel_spec spec = {.file = "tensor_down_first.cl",
                                     .name = "resample_tensor_down_first",
                                     .defines = defines,
                                     .threads = TL_TENSOR_THREADS,
                                     .resident_groups = RESIDENT,
                                     .fused = state->is_straight ? 0 : TL_GPU_BEFORE | TL_GPU_AFTER,
                                     .starts_early = true};
    return tl_gpu_declare(unit, &spec, &state->kernels[planar]);
}

static tl_status prepare(tl_gpu_unit *unit) {
    if (!tl_suits_tensor_cores(unit) || !is_down_then_across(unit->own) ||
        !tl_load_keeps_words(unit))
        return TL_OK;
    const tl_gpu_axis y = tl_gpu_axis_of(unit->own.first, true);
    down_first_state plan = {.tiling = tl_tiling_of(unit->own.first + 1), .window = window_of(&y)};
    tl_tiling *tiling = &plan.tiling;
    tl_tile_parameters *p = &tiling->parameters;
    const int32_t channels = unit->own.first->in.pixel.channels;
    const int32_t alignment = channels == 4 ? 1 : TL_QUAD;
    const int32_t x_slabs = tl_band_slabs(&tiling->x, alignment);
    const int32_t y_slabs = (int32_t)tl_max(
        tl_divide_up(tl_axis_widest(&y, TL_BAND_OUTPUTS, 1), TL_SLAB_INPUTS), tl_min(x_slabs, 2));
    const int32_t widest = tl_widest_tile(x_slabs > 2, channels);
    if (x_slabs > MOST_SLABS ||
        (int64_t)plan.window * tl_axis_widest(&tiling->x, widest, alignment) * channels >
            MOST_SOURCE_BYTES ||
        !tl_axis_fits_limbs(&tiling->x) || !tl_axis_fits_limbs(&y) ||
        !tl_tiling_affords(tiling, (size_t)x_slabs * TL_SLAB_INPUTS * TL_LIMBS,
                           (size_t)y_slabs * TL_SLAB_INPUTS * TL_LIMBS))
        return TL_OK;

    tl_gpu_claim(unit, 2, TL_GPU_BEFORE | TL_GPU_AFTER);
    plan.slabs = x_slabs;
    plan.is_straight = tl_is_straight(unit);
    tiling->tallest = TALLEST_TILE;
    p->x.size = tl_band_words(x_slabs);
    p->y.size = tl_band_words(y_slabs);
    find_widths(&plan, unit, widest, alignment);
    const bool takes_planes = channels > 1 && channels < 4;
    tl_run_parameters largest;
    /* Other strides may ask for longer pitches. */
    const int64_t leeway = (int64_t)(plan.window + TL_CHUNK_ROWS) * channels * TL_BANK_BYTES / 2;
    if ((size_t)(lay_out(&plan, unit, &(tl_view){0}, takes_planes, false, plan.widths[0],
                         &largest) +
                 leeway) > unit->facts->max_shared_bytes) {
        tl_gpu_decline(unit);
        return TL_OK;
    }

    unit->method = "tensor cores, down first";
    TL_TRY(tl_axis_share(unit, tl_bands_of(&tiling->x, channels == 4, p->x.size), p, &p->x));
    TL_TRY(tl_axis_share(unit, tl_bands_of(&y, true, p->y.size), p, &p->y));
    if (plan.is_straight)
        TL_TRY(tl_add_restorers(unit, &p->restorers));
    for (int planar = 0; planar <= takes_planes; planar++)
        TL_TRY(declare(unit, &plan, planar));
    unit->state = tl_arena_duplicate(unit->arena, &plan, sizeof plan);
    return unit->state ? TL_OK : TL_ERROR_MEMORY;
}

/* The unit of work is tensor.c's. */
static tl_tile_shape choose_shape(const down_first_state *state, const tl_gpu_unit *unit,
                                  int64_t images, const tl_view *from, bool is_planar,
                                  bool direct) {
    tl_tile_option options[WIDTHS];
    tl_run_parameters p;
    const double segments =
        state->widths[0].columns * unit->from.pixel.channels / (double)TL_SEGMENT_SAMPLES;
    for (int i = 0; i < WIDTHS; i++) {
        const int32_t bytes = lay_out(state, unit, from, is_planar, direct, state->widths[i], &p);
        const double words = runs_of(unit, state->widths[i]) * run_words(unit);
        const int32_t x_slabs = p.tile.x.size / TL_SLAB_WORDS,
                      y_slabs = p.tile.y.size / TL_SLAB_WORDS;
        options[i] =
            (tl_tile_option){state->widths[i].columns,
                             TL_CHUNK_ROWS,
                             bytes,
                             .most_resident = RESIDENT,
                             .start = 2.1,
                             .chunk = segments * (x_slabs + 4.5) + words * (2.2 + 1.5 * y_slabs),
                             .wait = 32,
                             .lost_tiles = 0.78};
    }
    return tl_choose_shape(&state->tiling, unit->facts, images, options, WIDTHS);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    down_first_state *state = unit->state;
    tl_view source;
    TL_TRY(tl_tensor_source(session, unit, state->kernels[true], from, &source));
    const bool is_planar = !tl_view_has_packed_rows(&source);
    const bool direct = (state->is_straight || !unit->after.count) &&
                        tl_stores_slices_directly(to, state->widths[0].columns);
    const int64_t images = tl_images_at_once(session, to);
    const uint16_t circumstances = (uint16_t)(is_planar << 1 | direct);
    tl_tile_shape shape;
    if (!tl_recall_shape(&state->last, images, circumstances, &shape)) {
        shape = choose_shape(state, unit, images, &source, is_planar, direct);
        tl_keep_shape(&state->last, images, circumstances, shape);
    }
    tl_run_parameters p;
    const int32_t bytes =
        lay_out(state, unit, &source, is_planar, direct, state->widths[shape.option], &p);
    p.tile.rows = shape.rows;
    return tl_launch_runs(session, state->kernels[is_planar], &p, bytes, &source, to);
}

const tl_gpu_family tl_gpu_resample_down_first_family = {
    .prepare = prepare, .run = run, .takes_patches = true};
