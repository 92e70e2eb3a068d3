/* A TL_STAGE_RESAMPLE that only shrinks the height, and strongly: the host of tensor_vertical.cl.
 */
#include "base/numbers.h"
#include "gpu/stages/families.h"
#include "gpu/stages/resample/bands.h"
#include "gpu/stages/resample/tensor_host.h"

enum {
    FEWEST_SLABS = 4,
    RESIDENT = 4,
    PACKED_RUN_WORDS = 3,
    FEWEST_ROOMS = 2,
    MOST_ROOMS = 3,
    ROOM_BYTES =
        23 << 10 /* at most, with its share of the results: three planes at their longest pitch */
};

typedef struct vertical_state {
    tl_run_parameters parameters;
    int32_t rooms;
    tl_gpu_kernel *kernels[2]; /* [is planar] */
} vertical_state;

static int32_t run_words(const tl_gpu_unit *unit, bool planar) {
    return planar ? unit->from.pixel.channels : PACKED_RUN_WORDS;
}

static tl_status declare(tl_gpu_unit *unit, vertical_state *state, bool planar) {
    const bool premultiplies = tl_only_premultiplies(unit);
    char defines[] = "RUN_WORDS=# ROOMS=# PLANAR=# STRAIGHT=# ";
    tl_fill_digits(defines,
                   (const int[]){run_words(unit, planar), state->rooms, planar, premultiplies});
    const tl_gpu_kernel_spec spec = {.file = "tensor_vertical.cl",
                                     .name = "resample_tensor_vertical",
                                     .defines = defines,
                                     .threads = TL_TENSOR_THREADS,
                                     .resident_groups = RESIDENT,
                                     .fused = TL_GPU_AFTER | (premultiplies ? 0 : TL_GPU_BEFORE),
                                     .starts_early = true};
    return tl_gpu_declare(unit, &spec, &state->kernels[planar]);
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const int32_t rooms =
        (int32_t)tl_min((int64_t)unit->facts->max_shared_bytes / ROOM_BYTES, MOST_ROOMS);
    if (!tl_suits_tensor_cores(unit) || rooms < FEWEST_ROOMS || stage->resample.x.taps ||
        !tl_load_keeps_words(unit))
        return TL_OK;
    const tl_tiling tiling = tl_tiling_of(stage);
    const int32_t slabs = tl_band_slabs(&tiling.y, 1);
    if (slabs < FEWEST_SLABS || !tl_axis_fits_limbs(&tiling.y) ||
        !tl_tiling_affords(&tiling, 0, (size_t)slabs * TL_SLAB_INPUTS * TL_LIMBS))
        return TL_OK;

    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    unit->method = "tensor cores, down";
    vertical_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->rooms = rooms;
    tl_tile_parameters *p = &state->parameters.tile;
    p->y.size = tl_band_words(slabs);
    TL_TRY(tl_axis_share(unit, tl_bands_of(&tiling.y, true, p->y.size), p, &p->y));
    const int32_t channels = unit->from.pixel.channels;
    for (int planar = 0; planar <= (channels > 1 && channels < 4); planar++)
        TL_TRY(declare(unit, state, planar));
    return TL_OK;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const vertical_state *state = unit->state;
    tl_view source;
    TL_TRY(tl_tensor_source(session, unit, state->kernels[true], from, &source));
    const bool is_planar = !tl_view_has_packed_rows(&source);
    const int32_t channels = unit->from.pixel.channels, planes = is_planar ? channels : 1;
    const int32_t run_samples = run_words(unit, is_planar) * TL_WORD_SAMPLES;

    tl_run_parameters p = state->parameters;
    p.tile.columns = TL_TENSOR_WARPS * run_samples / channels;
    p.tile.rows = TL_BAND_OUTPUTS;
    int32_t bytes = 2 * 4 * TL_SLAB_WORDS;
    tl_reserve_source(&bytes, &source, planes, TL_CHUNK_ROWS,
                      TL_TENSOR_WARPS * run_samples / planes, &p);
    p.room_bytes = (int32_t)tl_round_up(bytes, TL_SECTOR_BYTES);
    bytes = state->rooms * p.room_bytes;
    p.tile.out = tl_reserve_results(&bytes, TL_TENSOR_WARPS * TL_BAND_OUTPUTS, run_samples);
    return tl_launch_runs(session, state->kernels[is_planar], &p, bytes, &source, to);
}

const tl_gpu_family tl_gpu_resample_vertical_family = {
    .prepare = prepare, .run = run, .takes_patches = true};
