/* TL_STAGE_RESAMPLE of 8-bit pixels on tensor cores: the host of kernels/resample/tensor.cu. */
#include "base/numbers.h"
#include "gpu/families.h"
#include "gpu/resample/tiling.h"

#include <stdio.h>

enum {
    FIRST_PTX = 80,
    THREADS = 128,
    LONG_STEPS = 4, /* of a band that is longer than one, in a warp's registers */
    MAX_PART_BITS = 2,
    TALLEST_TILE = 256,
    BAND_BUDGET = 16384, /* shared memory for a tile's vertical bands */
    PIECE_BYTES = 16
};

typedef struct tensor_state {
    tl_tiling tiling;
    int32_t span; /* the most source pixels in a row of a tile */
    bool takes_planes;
    tl_gpu_kernel *packed, *planar;
} tensor_state;

static int32_t band_words(int32_t slabs) {
    return TL_BAND_HEADER_WORDS + slabs * TL_SLAB_WORDS;
}

/* One slab, or whole steps of two. */
static int32_t slabs_for(const tl_gpu_axis *axis, int32_t alignment) {
    const int64_t slabs =
        tl_divide_up(tl_axis_widest(axis, TL_BAND_OUTPUTS, alignment), TL_SLAB_INPUTS);
    return (int32_t)(slabs > 1 ? tl_round_up(slabs, 2) : 1);
}

/* Lane 4 g + t holds a quad of output g's weights in each slab: the t-th, or if they are `spread`
 * every fourth input from the t-th on. */
static tl_status add_bands(tl_gpu_unit *unit, const tl_gpu_axis *axis, bool spread,
                           tl_axis_tables *tables) {
    const size_t bands = (size_t)tl_divide_up(axis->outputs, TL_BAND_OUTPUTS);
    uint32_t *table =
        tl_gpu_table(unit, bands * (size_t)tables->size, sizeof *table, &tables->weights);
    if (!table)
        return TL_ERROR_MEMORY;
    for (int32_t i = 0; i < axis->outputs; i++) {
        uint32_t *band = table + (size_t)(i / TL_BAND_OUTPUTS) * (size_t)tables->size;
        if (i % TL_BAND_OUTPUTS == 0)
            *band = (uint32_t)(tl_axis_first(axis, i) & (spread ? -1 : -TL_QUAD));
        const uint32_t offset = (uint32_t)tl_axis_first(axis, i) - *band;
        uint32_t *lanes = band + TL_BAND_HEADER_WORDS + i % TL_BAND_OUTPUTS * 4;
        const int32_t *weights = tl_axis_fixed(axis, i);
        const uint32_t count = (uint32_t)tl_axis_count(axis, i);
        for (uint32_t tap = 0; tap < count; tap++) {
            const uint32_t input = offset + tap, low = input % 4, high = input / 4 % 4;
            tl_put_limbs(lanes + input / TL_SLAB_INPUTS * TL_SLAB_WORDS + (spread ? low : high),
                         TL_WARP_LANES, (int)(spread ? high : low), weights[tap]);
        }
    }
    return TL_OK;
}

/* Lays out what depends on the views and the tile's height, and gives the bytes in all. */
static int32_t lay_out(const tensor_state *state, const tl_gpu_unit *unit, bool planar, bool direct,
                       tl_tile_parameters *p) {
    const int32_t from_channels = unit->from.pixel.channels;
    const int32_t pixel_bytes = planar ? 1 : from_channels;
    int32_t bytes = 0;
    p->in = tl_reserve_rows(
        &bytes, TL_CHUNK_ROWS * (planar ? from_channels : 1),
        tl_odd_pitch((int64_t)state->span * pixel_bytes + PIECE_BYTES - 1, PIECE_BYTES));
    /* A band's padding reads on past the last row. */
    tl_reserve_rows(&bytes, 1,
                    (p->x.size / TL_SLAB_WORDS * TL_SLAB_INPUTS + TL_QUAD) * pixel_bytes);
    p->stage_bytes = bytes;

    bytes = state->tiling.shared_bytes;
    p->in.at = tl_reserve_rows(&bytes, p->stages, p->stage_bytes).at;
    const int64_t bands = tl_divide_up(p->rows, TL_BAND_OUTPUTS) + (p->rows % TL_BAND_OUTPUTS != 0);
    p->bands_at = tl_reserve_rows(&bytes, bands, (int64_t)p->y.size * 4).at;
    if (!direct)
        p->out = tl_reserve_results(
            &bytes, (int32_t)tl_min(p->rows, state->tiling.chunk_yield + TL_BAND_OUTPUTS - 1),
            p->columns * unit->own.first->out.pixel.channels);
    return bytes;
}

/* Whether the largest layout that a run may ask for fits, with one stage. */
static bool fits(const tensor_state *state, const tl_gpu_unit *unit) {
    tl_tile_parameters p = state->tiling.parameters;
    p.stages = 1;
    p.rows = state->tiling.tallest + 1;
    const int64_t bytes =
        tl_max(lay_out(state, unit, false, false, &p), lay_out(state, unit, true, false, &p));
    return (size_t)bytes <= unit->facts->max_shared_bytes;
}

static tl_status declare(tl_gpu_unit *unit, int threads, int bands, int steps, bool planar,
                         unsigned fused, tl_gpu_kernel **kernel) {
    char defines[64];
    snprintf(defines, sizeof defines, "BANDS=%d STEPS=%d PLANAR=%d", bands, steps, planar);
    const tl_gpu_kernel_spec spec = {.file = "resample/tensor.cu",
                                     .name = "resample_tensor",
                                     .defines = defines,
                                     .threads = threads,
                                     .resident_groups = 512 / threads,
                                     .fused = fused};
    return tl_gpu_declare(unit, &spec, kernel);
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    if (unit->facts->api != TL_GPU_CUDA || unit->facts->ptx < FIRST_PTX ||
        stage->in.pixel.sample != TL_U8)
        return TL_OK;
    tensor_state plan = {.tiling = tl_tiling_of(stage)};
    tl_tiling *tiling = &plan.tiling;
    tl_tile_parameters *p = &tiling->parameters;
    if (!tl_axis_fits_limbs(&tiling->x) || !tl_axis_fits_limbs(&tiling->y))
        return TL_OK;
    const bool reads_bytes = !unit->before.count || unit->before.first->in.pixel.sample == TL_U8;
    const unsigned fused = TL_GPU_AFTER | (reads_bytes ? TL_GPU_BEFORE : 0);
    tl_gpu_claim(unit, 1, fused);

    const int32_t channels = stage->in.pixel.channels;
    const bool spread = unit->from.pixel.channels == 4;
    const int32_t x_alignment = spread ? 1 : TL_QUAD;
    int32_t x_slabs = slabs_for(&tiling->x, x_alignment);
    const int32_t y_slabs = slabs_for(&tiling->y, TL_QUAD);
    while (x_slabs > 2 * LONG_STEPS << p->part_bits)
        p->part_bits++;
    if (p->part_bits)
        x_slabs = (int32_t)tl_round_up(x_slabs, 2 << p->part_bits);
    const int steps = x_slabs > 2 ? LONG_STEPS : 1;
    const int bands = (steps == 1 ? 2 : 1) * (channels == 1 ? 2 : 1);
    const int threads = THREADS;
    const int warps = threads / TL_WARP_LANES;
    if (p->part_bits > MAX_PART_BITS ||
        !tl_tiling_affords(tiling, (size_t)x_slabs * TL_SLAB_INPUTS * TL_LIMBS,
                           (size_t)y_slabs * TL_SLAB_INPUTS * TL_LIMBS)) {
        tl_gpu_decline(unit);
        return TL_OK;
    }
    p->x.size = band_words(x_slabs);
    p->y.size = band_words(y_slabs);
    p->columns = (warps >> p->part_bits) * bands * TL_BAND_OUTPUTS;
    plan.span = tl_axis_widest(&tiling->x, p->columns, x_alignment);
    const int32_t samples = p->columns * channels;
    tl_tiling_add_ring(
        tiling, (int32_t)tl_round_up(tl_axis_widest(&tiling->y, TL_BAND_OUTPUTS, TL_QUAD), TL_QUAD),
        TL_QUAD, 4 * (samples + 2));
    tl_reserve_rows(&tiling->shared_bytes, 1, 4 * TL_SEGMENT_SAMPLES);
    if (p->part_bits)
        p->parts_at =
            tl_reserve_rows(&tiling->shared_bytes, samples << p->part_bits, 4 * TL_CHUNK_ROWS).at;
    tiling->tallest = (int32_t)tl_clamp(BAND_BUDGET / 4 / p->y.size * TL_BAND_OUTPUTS,
                                        2 * TL_BAND_OUTPUTS, TALLEST_TILE);
    TL_TRY(tl_tiling_add_tables(unit, tiling));
    if (!fits(&plan, unit)) {
        tl_gpu_decline(unit);
        return TL_OK;
    }
    /* Warps take whole bands where a chunk yields enough of them. */
    while (tiling->chunk_yield << p->segment_bits < warps * TL_BAND_OUTPUTS &&
           1 << p->segment_bits < warps && TL_SEGMENT_SAMPLES << p->segment_bits < samples)
        p->segment_bits++;

    unit->method = "tensor cores";
    TL_TRY(add_bands(unit, &tiling->x, spread, &p->x));
    TL_TRY(add_bands(unit, &tiling->y, false, &p->y));
    TL_TRY(declare(unit, threads, bands, steps, false, fused, &plan.packed));
    if (!spread && unit->from.pixel.channels > 1)
        TL_TRY(declare(unit, threads, bands, steps, true, fused, &plan.planar));
    unit->state = tl_arena_duplicate(unit->arena, &plan, sizeof plan);
    return unit->state ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const tensor_state *state = unit->state;
    const bool is_packed =
        tl_view_has_packed_rows(from) && (from->pixel.channels < 4 || tl_gpu_alignment(from) >= 4);
    const bool is_planar = !is_packed && state->planar && from->x_stride == 1;
    tl_view copy;
    if (!is_packed && !is_planar) {
        TL_TRY(tl_gpu_scratch(session, unit->from, from->slices, &copy));
        TL_TRY(tl_gpu_copy(session, from, &copy));
        from = &copy;
    }
    tl_tile_parameters p = tl_tiling_fit(&state->tiling, session, unit, to->slices);
    const bool direct = tl_stores_directly(unit, to, 8);
    p.stages = 2;
    int32_t bytes = lay_out(state, unit, is_planar, direct, &p);
    while ((size_t)bytes > unit->facts->max_shared_bytes && p.stages > 1) {
        p.stages--;
        bytes = lay_out(state, unit, is_planar, direct, &p);
    }
    return tl_tiling_launch(session, is_planar ? state->planar : state->packed, &p, bytes, from,
                            to);
}

const tl_gpu_family tl_gpu_resample_tensor_family = {prepare, run};
