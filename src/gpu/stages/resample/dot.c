/* TL_STAGE_RESAMPLE of 8-bit pixels by byte dot products: the host of dot.cl. */
#include "base/numbers.h"
#include "gpu/stages/families.h"
#include "gpu/stages/resample/shape.h"

enum {
    FIRST_PTX = 61,
    THREADS = 128,
    NARROWEST_TILE = 4,
    BUSY_TILE = THREADS / TL_CHUNK_QUADS, /* the narrowest that gives every thread a column */
    TALLEST_TILE = 256,
    TALL_BYTES = 24576,    /* of shared memory, for what grows with a tile's height */
    MODEST_BYTES = 28000,  /* of shared memory: several such groups fit a compute unit */
    RING_OVERRUN = 64 * 4, /* the vertical pass reads whole runs of 64 words */
    WEIGHT_QUAD_BYTES = 16
};

typedef struct dot_state {
    tl_tiling tiling;
    tl_gpu_kernel *kernel;
    tl_shape_memory last;
} dot_state;

static int32_t quads_of(int32_t inputs) {
    return (int32_t)tl_divide_up(inputs, TL_QUAD);
}

/* Of one output. */
static int64_t weight_bytes(tl_axis_tables axis) {
    return (int64_t)axis.size * WEIGHT_QUAD_BYTES;
}

/* All but what grows with a tile's height. */
static void lay_out(tl_tiling *tiling, int32_t columns, int32_t channels) {
    tl_tile_parameters *p = &tiling->parameters;
    const int64_t slots = quads_of(tl_axis_widest(&tiling->x, columns, TL_QUAD));
    const int32_t slot_bytes = TL_SLOT_BYTES(channels);
    p->columns = columns;
    tiling->shared_bytes = 0;
    p->in = tl_reserve_rows(&tiling->shared_bytes, TL_CHUNK_QUADS,
                            tl_odd_pitch(TL_QUAD * slots * slot_bytes, slot_bytes));
    tl_reserve_ring(&tiling->shared_bytes, p, p->y.size * TL_QUAD, TL_QUAD,
                    tl_odd_pitch(4 * columns * channels, 16));
    tl_reserve_rows(&tiling->shared_bytes, 1, RING_OVERRUN);
    p->across_at = tl_reserve_rows(&tiling->shared_bytes, columns, weight_bytes(p->x)).at;
}

/* The widest tile that is modest, or failing that one that fits at all. */
static bool choose_width(tl_tiling *tiling, int32_t channels, size_t max_shared_bytes) {
    for (int32_t columns = TL_DOT_WIDEST(channels); columns >= NARROWEST_TILE; columns /= 2) {
        lay_out(tiling, columns, channels);
        int32_t bytes = tiling->shared_bytes;
        tl_reserve_rows(&bytes, TL_BAND_OUTPUTS, weight_bytes(tiling->parameters.y));
        tl_reserve_results(&bytes, TL_BAND_OUTPUTS, columns * channels);
        if ((size_t)bytes <= max_shared_bytes && (columns <= BUSY_TILE || bytes <= MODEST_BYTES))
            return true;
    }
    return false;
}

/* Each row takes room for its weights, and those that one chunk completes for their results too. */
static int32_t tallest_tile(const tl_tiling *tiling, int32_t channels, size_t max_shared_bytes) {
    const tl_tile_parameters *p = &tiling->parameters;
    const int64_t spare = tl_min((int64_t)max_shared_bytes - tiling->shared_bytes, TALL_BYTES);
    int32_t rows = TALLEST_TILE;
    for (; rows > TL_BAND_OUTPUTS; rows -= TL_BAND_OUTPUTS) {
        int32_t bytes = 0;
        tl_reserve_rows(&bytes, rows, weight_bytes(p->y));
        tl_reserve_results(&bytes, (int32_t)tl_min(rows, tiling->chunk_yield),
                           p->columns * channels);
        if (bytes <= spare)
            break;
    }
    return rows;
}

static void write_quads(const tl_axis_table *table, uint32_t *words) {
    const tl_gpu_axis *axis = &table->axis;
    for (int32_t i = 0; i < axis->outputs; i++, words += (size_t)table->size * TL_QUAD) {
        const int32_t *weights = tl_axis_fixed(axis, i);
        for (int32_t tap = 0; tap < tl_axis_count(axis, i); tap++) {
            const int32_t place = tl_axis_first(axis, i) % TL_QUAD + tap;
            tl_put_limbs((uint8_t *)(words + place / TL_QUAD * TL_QUAD) + place % TL_QUAD,
                         sizeof *words, weights[tap]);
        }
        const int32_t first = tl_axis_first(axis, i) & -TL_QUAD;
        const int64_t last = tl_max(quads_of(tl_axis_end(axis, i) - first), 1) - 1;
        for (int64_t quad = 0; quad <= last; quad++)
            words[quad * TL_QUAD + TL_LIMBS] =
                (uint32_t)(first + quad * TL_QUAD) + (quad == last ? TL_LAST_QUAD : 0);
    }
}

static tl_axis_table in_quads(const tl_gpu_axis *axis, int32_t size) {
    return (tl_axis_table){*axis, TL_WEIGHTS_IN_QUADS, size,
                           (size_t)axis->outputs * (size_t)size * TL_QUAD, write_quads};
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const tl_gpu_facts *facts = unit->facts;
    if (stage->in.pixel.sample != TL_U8 || facts->max_threads < THREADS ||
        (facts->ptx < FIRST_PTX && !facts->has_integer_dot))
        return TL_OK;
    const int32_t channels = stage->in.pixel.channels;
    tl_tiling tiling = tl_tiling_of(stage);
    tl_tile_parameters *p = &tiling.parameters;
    p->x.size = quads_of(tl_axis_widest(&tiling.x, 1, TL_QUAD));
    p->y.size = quads_of(tl_axis_widest(&tiling.y, 1, TL_QUAD));
    if (!tl_axis_fits_limbs(&tiling.x) || !tl_axis_fits_limbs(&tiling.y) ||
        !tl_tiling_affords(&tiling, (size_t)weight_bytes(p->x), (size_t)weight_bytes(p->y)) ||
        !choose_width(&tiling, channels, facts->max_shared_bytes))
        return TL_OK;

    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    unit->method = "byte dot products";
    TL_TRY(tl_tiling_add_finished(unit, &tiling));
    TL_TRY(tl_axis_share(unit, in_quads(&tiling.x, p->x.size), p, &p->x));
    TL_TRY(tl_axis_share(unit, in_quads(&tiling.y, p->y.size), p, &p->y));
    tiling.tallest = tallest_tile(&tiling, channels, facts->max_shared_bytes);

    dot_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->tiling = tiling;
    const tl_gpu_kernel_spec spec = {.file = "dot.cl",
                                     .name = "resample_dot",
                                     .threads = THREADS,
                                     .starts_early = true,
                                     .fused = TL_GPU_BEFORE | TL_GPU_AFTER};
    return tl_gpu_declare(unit, &spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    dot_state *state = unit->state;
    tl_tile_parameters p = state->tiling.parameters;
    const int64_t images = tl_images_at_once(session, to);
    tl_tile_shape shape;
    if (!tl_recall_shape(&state->last, images, 0, &shape)) {
        const tl_tile_option only = {p.columns,
                                     p.chunk_rows,
                                     state->tiling.shared_bytes,
                                     .band_bytes = (int32_t)(TL_BAND_OUTPUTS * weight_bytes(p.y)),
                                     .most_resident = 7,
                                     .start = 1,
                                     .chunk = p.x.size + 2,
                                     .band = (p.y.size + 2) / 4.0,
                                     .wait = 0,
                                     .lost_tiles = 1.5};
        shape = tl_choose_shape(&state->tiling, unit->facts, images, &only, 1);
        tl_keep_shape(&state->last, images, 0, shape);
    }
    p.rows = shape.rows;
    int32_t bytes = state->tiling.shared_bytes;
    p.down_at = tl_reserve_rows(&bytes, p.rows, weight_bytes(p.y)).at;
    if (unit->after.count || !tl_stores_directly(to, 4))
        p.out = tl_reserve_results(&bytes, (int32_t)tl_min(p.rows, state->tiling.chunk_yield),
                                   p.columns * unit->own.first->out.pixel.channels);
    return tl_tiling_launch(session, state->kernel, &p, bytes, from, to, to->height);
}

const tl_gpu_family tl_gpu_resample_dot_family = {
    .prepare = prepare, .run = run, .takes_yuv = true, .takes_patches = true};
