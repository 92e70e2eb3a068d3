/* TL_STAGE_RESAMPLE by plain multiplication, in one kernel: the host of scalar.cl.
 */
#include "base/numbers.h"
#include "gpu/stages/families.h"
#include "gpu/stages/resample/fours.h"
#include "gpu/stages/resample/shape.h"

#include <stdio.h>

enum {
    THREADS = 128,
    WIDEST_TILE = 64,
    WIDTHS = 5,        /* each is half the one before */
    CHUNK_HEIGHTS = 3, /* likewise */
    OPTIONS = WIDTHS * CHUNK_HEIGHTS,
    TALLEST_TILE = 256,
    LATE_PIXELS = 1 << 15, /* of the source, for each compute unit */
    WEIGHT_BUDGET = 12288  /* shared memory for a tile's vertical weights */
};

_Static_assert(TL_CHUNK_ROWS >> (CHUNK_HEIGHTS - 1) == TL_SHORTEST_CHUNK,
               "the kernel counts on it");

typedef struct scalar_state {
    tl_tiling tiling;
    int32_t spans[WIDTHS]; /* the most source pixels in a row of a tile, for each */
    int32_t window;        /* and the most rows of a four */
    int32_t most_resident;
    tl_pixel staged;
    tl_gpu_kernel *kernel;
    tl_shape_memory last;
} scalar_state;

static int64_t pitch_for(tl_pixel pixel, int64_t pixels, int64_t more_bytes) {
    const int64_t pixel_bytes = tl_pixel_bytes(pixel);
    const int32_t access = pixel.sample == TL_F32 && pixel.channels != 3 ? (int32_t)pixel_bytes : 4;
    return tl_odd_pitch(pixels * pixel_bytes + more_bytes, access);
}

/* Lays out shared memory for an option and the rows of `p`, and gives its bytes. */
static int32_t lay_out(const scalar_state *state, tl_pixel pixel, int option,
                       tl_tile_parameters *p) {
    const int width = option / CHUNK_HEIGHTS;
    const int64_t skew = state->staged.sample == TL_U8 ? 3 : 0;
    int32_t bytes = state->tiling.shared_bytes;
    p->columns = WIDEST_TILE >> width;
    p->chunk_rows = TL_CHUNK_ROWS >> option % CHUNK_HEIGHTS;
    p->in =
        tl_reserve_rows(&bytes, p->chunk_rows,
                        pitch_for(state->staged, state->spans[width] + TL_FOUR_INPUTS - 1, skew));
    tl_reserve_ring(&bytes, p, state->window, 1, pitch_for(pixel, p->columns, 0));
    p->across_at =
        tl_reserve_rows(&bytes, p->columns / TL_FOUR, (int64_t)p->x.size * TL_PIECE_BYTES).at;
    p->down_at = tl_reserve_rows(&bytes, p->rows / TL_FOUR, (int64_t)p->y.size * TL_PIECE_BYTES).at;
    return bytes;
}

static bool fits(const scalar_state *state, const tl_gpu_unit *unit) {
    tl_tile_parameters p = state->tiling.parameters;
    p.rows = TL_BAND_OUTPUTS;
    return (size_t)lay_out(state, unit->own.first->in.pixel, OPTIONS - 1, &p) <=
           unit->facts->max_shared_bytes;
}

/* More lookups pay for larger tiles only where there are enough of those to fill the device. */
static bool looks_up_late(const tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    return unit->from.pixel.sample == TL_U8 && stage->in.pixel.sample == TL_F32 &&
           tl_gpu_lookup_bytes(unit) && 2 * stage->in.width >= 3 * stage->out.width &&
           stage->in.width * stage->in.height >= (int64_t)LATE_PIXELS * unit->facts->compute_units;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const bool is_float = stage->in.pixel.sample == TL_F32;
    if (unit->facts->max_threads < THREADS)
        return TL_OK;
    scalar_state plan = {.tiling = tl_tiling_of(stage)};
    tl_tiling *tiling = &plan.tiling;
    tl_tile_parameters *p = &tiling->parameters;
    plan.window = tl_axis_widest(&tiling->y, TL_FOUR, 1);
    p->x.size = tl_fours_size(&tiling->x);
    p->y.size = tl_fours_size(&tiling->y);
    for (int width = 0; width < WIDTHS; width++)
        plan.spans[width] = tl_axis_widest(&tiling->x, WIDEST_TILE >> width, 1);
    if ((!is_float && !(tl_axis_fits_limbs(&tiling->x) && tl_axis_fits_limbs(&tiling->y))) ||
        !tl_tiling_affords(tiling, (size_t)p->x.size * 4, (size_t)p->y.size * 4))
        return TL_OK;

    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    tiling->shared_bytes = (int32_t)tl_gpu_lookup_bytes(unit);
    const bool is_late = looks_up_late(unit);
    plan.staged = is_late ? unit->from.pixel : stage->in.pixel;
    if (!fits(&plan, unit)) {
        tl_gpu_decline(unit);
        return TL_OK;
    }
    const bool is_finite = !is_float || tl_reads_finite_numbers(unit);
    const bool is_long =
        is_float && tl_max(stage->resample.x.taps, stage->resample.y.taps) > TL_SUM_BLOCK;
    plan.most_resident = is_long ? 4 : is_float ? 6 : 8;
    unit->method = "tiles";
    tiling->tallest = (int32_t)tl_clamp((int64_t)WEIGHT_BUDGET / 4 / p->y.size & -TL_BAND_OUTPUTS,
                                        TL_BAND_OUTPUTS, TALLEST_TILE);
    TL_TRY(tl_tiling_add_finished(unit, tiling));
    TL_TRY(tl_fours_share(unit, &tiling->x, is_finite, p, &p->x));
    TL_TRY(tl_fours_share(unit, &tiling->y, is_finite, p, &p->y));
    char defines[48];
    snprintf(defines, sizeof defines, "IS_FINITE=%d IS_LONG=%d IS_LATE=%d", is_finite, is_long,
             is_late);
    const tl_gpu_kernel_spec spec = {.file = "scalar.cl",
                                     .name = "resample_scalar",
                                     .defines = defines,
                                     .threads = THREADS,
                                     .starts_early = true,
                                     .shares_lookup = true,
                                     .resident_groups = plan.most_resident,
                                     .fused = TL_GPU_BEFORE | TL_GPU_AFTER};
    TL_TRY(tl_gpu_declare(unit, &spec, &plan.kernel));
    unit->state = tl_arena_duplicate(unit->arena, &plan, sizeof plan);
    return unit->state ? TL_OK : TL_ERROR_MEMORY;
}

/* The unit of work is one input of a four, in every thread. */
static tl_tile_option option_of(const scalar_state *state, tl_pixel pixel, int option) {
    tl_tile_parameters p = state->tiling.parameters;
    p.rows = 0;
    const int32_t bytes = lay_out(state, pixel, option, &p),
                  span = state->spans[option / CHUNK_HEIGHTS];
    const double fours = (double)p.columns / TL_FOUR / THREADS, across = fours * p.chunk_rows;
    const double conflicts = p.chunk_rows < TL_CHUNK_ROWS ? 1.3 : 1; /* in shared memory's banks */
    const double fours_down = p.chunk_rows / state->tiling.inputs_per_row / TL_FOUR;
    return (tl_tile_option){p.columns,
                            p.chunk_rows,
                            bytes,
                            .band_bytes = TL_BAND_OUTPUTS / TL_FOUR * p.y.size * TL_PIECE_BYTES,
                            .most_resident = state->most_resident,
                            .start = 14,
                            .chunk = (double)span * p.chunk_rows / THREADS +
                                     fmax(across, 0.25) * p.x.size * conflicts,
                            .band = fours * TL_BAND_OUTPUTS * (p.y.size + 40),
                            .wait = 56 + 0.7 * fmin(fours_down, 1) * p.y.size,
                            .lost_tiles = 0.66};
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    scalar_state *state = unit->state;
    const tl_pixel pixel = unit->own.first->in.pixel;
    const int64_t images = tl_images_at_once(session, to);
    tl_tile_shape shape;
    if (!tl_recall_shape(&state->last, images, 0, &shape)) {
        tl_tile_option options[OPTIONS];
        for (int i = 0; i < OPTIONS; i++)
            options[i] = option_of(state, pixel, i);
        shape = tl_choose_shape(&state->tiling, unit->facts, images, options, OPTIONS);
        tl_keep_shape(&state->last, images, 0, shape);
    }
    tl_tile_parameters p = state->tiling.parameters;
    p.rows = shape.rows;
    const int32_t bytes = lay_out(state, pixel, shape.option, &p);
    return tl_tiling_launch(session, state->kernel, &p, bytes, from, to, to->height);
}

const tl_gpu_family tl_gpu_resample_scalar_family = {
    .prepare = prepare, .run = run, .takes_yuv = true, .takes_patches = true};
