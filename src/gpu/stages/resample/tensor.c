/* TL_STAGE_RESAMPLE of 8-bit pixels on tensor cores: the host of tensor.cl.
 *
 * A strong shrink has few tiles, each with a long walk that it largely shares with its neighbours.
 * Where the rule finds that slower, the resize is split into a kernel for each axis. */
#include "base/numbers.h"
#include "gpu/stages/families.h"
#include "gpu/stages/resample/bands.h"
#include "gpu/stages/resample/shape.h"
#include "gpu/stages/resample/tensor_down.h"
#include "gpu/stages/resample/tensor_host.h"

enum {
    WARPS = TL_TENSOR_WARPS,
    MAX_PART_BITS = 2,
    SPLIT_OPTION = MAX_PART_BITS + 1, /* added to a shape's */
    TALLEST_TILE = 512,
    BAND_BUDGET = 24576, /* shared memory for a tile's vertical bands */
    SPLIT_RESIDENT = 5,
    FILLING_PIXELS = 4096 /* of output, for each compute unit */
};

/* How a chunk comes to the stage. */
typedef enum fetching { PACKED_ROWS, PLANAR_ROWS, BOXES } fetching;

/* What becomes of a tile's ring. */
typedef enum ending { STAGED_RESULTS, DIRECT_RESULTS, QUADS } ending;

typedef struct tensor_state {
    tl_tiling tiling;
    int32_t widest_tile; /* where no warps share a band */
    int32_t fewest_part_bits, most_part_bits;
    int32_t spans[MAX_PART_BITS + 1]; /* the most source pixels in a row of a tile, for each */
    int32_t window;                   /* and the most rows of a vertical band */
    int32_t slabs;                    /* of a horizontal band, that a warp holds */
    int32_t sharers;                  /* warps, of a vertical one */
    int32_t most_resident;
    bool is_straight, keeps_height, has_bulk_copies;
    tl_gpu_kernel *kernels[2][2]; /* [is planar][is split] */
    tl_tensor_down down;          /* with no rows if it is never split */
    tl_shape_memory last;
} tensor_state;

/* Planes take a copy for each of their rows, which pays only where few rows make many. */
static bool copies_rows(const tensor_state *state, bool is_planar) {
    return state->has_bulk_copies && (!is_planar || state->slabs == 1);
}

/* Of a row, that a warp filters vertically. */
static int32_t slice_samples(const tensor_state *state, const tl_gpu_unit *unit) {
    return state->widest_tile / state->sharers * unit->own.first->in.pixel.channels;
}

/* Gives the stage's bytes. */
static int64_t lay_out_stage(const tensor_state *state, const tl_view *from, fetching fetch,
                             int32_t planes, int32_t pixel_bytes, tl_tile_parameters *p) {
    /* Pieces come twice from the cache unless they keep their places in its sectors. */
    const int64_t skews =
        copies_rows(state, fetch == PLANAR_ROWS) ? TL_PIECE_BYTES : TL_SECTOR_BYTES;
    const int64_t pieces = tl_round_up(
        (int64_t)state->spans[p->part_bits] * pixel_bytes + TL_PIECE_BYTES - 1, TL_PIECE_BYTES);
    const int64_t box_bytes = tl_odd_pitch(pieces, TL_PIECE_BYTES);
    p->skew_mask = (int32_t)skews - 1;
    p->box_bytes = fetch == BOXES && box_bytes <= TL_GPU_MAX_BOX_BYTES ? (int32_t)box_bytes : 0;
    if (p->box_bytes) { /* a box's rows follow each other */
        p->quad_pitch = p->box_bytes;
        p->in.pitch = TL_CHUNK_QUADS * p->box_bytes;
        return (int64_t)TL_QUAD * p->in.pitch;
    }
    p->in.pitch = (int32_t)tl_congruent(pieces, from->y_stride, skews);
    p->quad_pitch = (int32_t)tl_quad_pitch(p->in.pitch, pixel_bytes, skews);
    p->plane_pitch =
        (int32_t)tl_congruent((int64_t)TL_CHUNK_QUADS * p->quad_pitch, from->channel_stride, skews);
    return (int64_t)p->plane_pitch * planes + skews;
}

/* Lays out shared memory for the rows and part_bits of `p`, and gives its bytes. */
static int32_t lay_out(const tensor_state *state, const tl_gpu_unit *unit, const tl_view *from,
                       fetching fetch, ending end, tl_tile_parameters *p) {
    const int32_t planes = fetch == PLANAR_ROWS ? unit->from.pixel.channels : 1;
    const int32_t pixel_bytes = unit->from.pixel.channels / planes;
    p->columns = state->widest_tile >> p->part_bits;
    const int32_t samples = p->columns * unit->own.first->in.pixel.channels;
    int32_t bytes = 0;
    tl_reserve_rows(&bytes, 1, lay_out_stage(state, from, fetch, planes, pixel_bytes, p));
    /* A band's padding reads on past the last row. */
    tl_reserve_rows(&bytes, 1,
                    (int64_t)((p->x.size / TL_SLAB_WORDS + 2) * TL_SLAB_INPUTS + TL_QUAD) *
                        pixel_bytes);
    p->mailbox_at = tl_reserve_rows(&bytes, 1, sizeof(uint64_t)).at;
    if (p->part_bits)
        p->parts_at =
            tl_reserve_rows(&bytes, samples << p->part_bits, (int64_t)4 * TL_CHUNK_ROWS).at;
    tl_reserve_ring(&bytes, p, end == QUADS || state->keeps_height ? 1 : state->window, TL_QUAD,
                    (int64_t)4 * (samples + 2));
    if (end == QUADS)
        return bytes;
    /* A whole slice is read, which may reach past the ring's end. */
    tl_reserve_rows(&bytes, tl_max(slice_samples(state, unit), TL_SEGMENT_SAMPLES), 4);
    p->down_at = tl_reserve_rows(&bytes, p->rows / TL_BAND_OUTPUTS, (int64_t)p->y.size * 4).at;
    if (state->is_straight)
        p->restorers_at = tl_reserve_rows(&bytes, TL_ALPHAS, 4).at;
    if (end == STAGED_RESULTS)
        p->out = tl_reserve_slices(&bytes, slice_samples(state, unit));
    return bytes;
}

/* Whether the least layout fits, for any views. */
static bool fits(const tensor_state *state, const tl_gpu_unit *unit, bool planar) {
    tl_tile_parameters p = state->tiling.parameters;
    p.rows = TL_BAND_OUTPUTS;
    p.part_bits = state->most_part_bits;
    const tl_view any = {0};
    const int64_t planes = planar ? unit->from.pixel.channels : 1;
    /* Other strides may ask for longer pitches. */
    const int64_t leeway =
        planes * (TL_CHUNK_QUADS * (TL_BANK_BYTES + TL_QUAD * TL_SECTOR_BYTES) + TL_SECTOR_BYTES);
    return (size_t)(lay_out(state, unit, &any, planar ? PLANAR_ROWS : PACKED_ROWS, STAGED_RESULTS,
                            &p) +
                    leeway) <= unit->facts->max_shared_bytes;
}

/* The unit of work is a slab of 64 samples in a chunk. */
static tl_tile_option option_of(const tensor_state *state, const tl_gpu_unit *unit,
                                const tl_tile_parameters *p, ending end, int32_t bytes) {
    const double segments =
        p->columns * unit->own.first->in.pixel.channels / (double)TL_SEGMENT_SAMPLES;
    const int32_t x_slabs = p->x.size / TL_SLAB_WORDS, y_slabs = p->y.size / TL_SLAB_WORDS;
    const bool is_split = end == QUADS || state->keeps_height;
    return (tl_tile_option){p->columns,
                            TL_CHUNK_ROWS,
                            bytes,
                            .band_bytes = is_split ? 0 : 4 * p->y.size,
                            .most_resident = end == QUADS ? SPLIT_RESIDENT : state->most_resident,
                            .start = 2.1,
                            .chunk = segments * (x_slabs + 4.5) + (p->part_bits ? 4.1 : 0),
                            .band = is_split ? 0 : ceil(segments) * (1.1 + 0.57 * y_slabs),
                            .wait = 32,
                            .lost_tiles = 0.78};
}

static tl_tile_shape best_shape(const tensor_state *state, const tl_gpu_unit *unit, int64_t images,
                                const tl_view *from, fetching fetch, ending end) {
    tl_tile_option options[MAX_PART_BITS + 1];
    tl_tiling tiling =
        end == QUADS || state->keeps_height ? tl_tiling_across(&state->tiling) : state->tiling;
    tl_tile_parameters *p = &tiling.parameters;
    int32_t count = 0;
    for (p->part_bits = state->fewest_part_bits; p->part_bits <= state->most_part_bits;
         p->part_bits++) {
        const int32_t bytes = lay_out(state, unit, from, fetch, end, p);
        options[count++] = option_of(state, unit, p, end, bytes);
    }
    return tl_choose_shape(&tiling, unit->facts, images, options, count);
}

static tl_tile_shape choose_shape(const tensor_state *state, const tl_gpu_unit *unit,
                                  int64_t images, const tl_view *from, fetching fetch, ending end) {
    const tl_tile_shape whole = best_shape(state, unit, images, from, fetch, end);
    const double later = (double)images * tl_tensor_down_time(&state->down, unit->facts);
    if (!state->down.rows || whole.time <= later)
        return whole;
    tl_tile_shape split = best_shape(state, unit, images, from, fetch, QUADS);
    split.option += SPLIT_OPTION;
    return split.time + later < whole.time ? split : whole;
}

/* Only a resize that would be split when it is alone pays for the scratch memory. */
static void consider_splitting(tensor_state *state, const tl_gpu_unit *unit) {
    if (state->slabs != TL_LONG_SLABS || state->keeps_height)
        return;
    const tl_view any = {0};
    state->down = tl_tensor_down_of(unit, &state->tiling, state->is_straight);
    if (choose_shape(state, unit, 1, &any, PACKED_ROWS, STAGED_RESULTS).option < SPLIT_OPTION)
        state->down.rows = 0;
}

static tl_status declare(tl_gpu_unit *unit, tensor_state *state, bool planar, bool is_split) {
    char defines[] = "BANDS=# SLABS=# SHARERS=# PLANAR=# STRAIGHT=# COPIES_ROWS=# ONLY_ACROSS=# "
                     "KEEPS_HEIGHT=#";
    const int values[] = {state->widest_tile / WARPS / TL_BAND_OUTPUTS,
                          state->slabs,
                          state->sharers,
                          planar,
                          state->is_straight,
                          copies_rows(state, planar),
                          is_split || state->keeps_height,
                          state->keeps_height};
    tl_fill_digits(defines, values);
    const unsigned fused = is_split ? TL_GPU_BEFORE : TL_GPU_BEFORE | TL_GPU_AFTER;
    const tl_gpu_kernel_spec spec = {.file = "tensor.cl",
                                     .name = "resample_tensor",
                                     .defines = defines,
                                     .threads = TL_TENSOR_THREADS,
                                     .resident_groups =
                                         is_split ? SPLIT_RESIDENT : state->most_resident,
                                     .fused = state->is_straight ? 0 : fused,
                                     .starts_early = true,
                                     .prefers_shared = is_split,
                                     .takes_map = state->has_bulk_copies && !planar,
                                     .to = is_split ? state->down.quads.pixel : unit->to.pixel};
    return tl_gpu_declare(unit, &spec, &state->kernels[planar][is_split]);
}

static tl_status declare_all(tl_gpu_unit *unit, tensor_state *state) {
    const int32_t channels = unit->from.pixel.channels;
    const bool takes_planes = channels > 1 && channels < 4 && fits(state, unit, true);
    for (int planar = 0; planar <= takes_planes; planar++)
        for (int is_split = 0; is_split <= (state->down.rows > 0); is_split++)
            TL_TRY(declare(unit, state, planar, is_split));
    return state->down.rows ? tl_tensor_down_declare(unit, &state->down) : TL_OK;
}

/* A program serves a class of horizontal bands. Those of two steps have one of their own only
 * where it pays: its tiles are wider than those of longer bands, so it takes many to fill a device.
 */
static void choose_program(tensor_state *state, const tl_gpu_unit *unit, int32_t x_slabs) {
    const tl_frame out = unit->own.first->out;
    const int32_t channels = out.pixel.channels;
    const bool is_large = (double)out.width * (double)out.height * (double)unit->slices >=
                          (double)FILLING_PIXELS * unit->facts->compute_units;
    const bool is_medium = x_slabs == 4 && channels == 3 && is_large && !state->keeps_height;
    const bool is_long = x_slabs > 2 && !is_medium;
    state->slabs = is_long ? TL_LONG_SLABS : x_slabs;
    state->widest_tile = tl_widest_tile(is_long, channels);
    if (is_long && !state->keeps_height)
        state->sharers = channels > 2 ? WARPS : 2;
    else
        state->sharers = is_medium || (x_slabs == 2 && channels == 4) ? 2 : 1;
    /* The most with no registers spilled. */
    state->most_resident = x_slabs > 2 || channels == 4 || (channels == 1 && x_slabs == 1) ? 4 : 5;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    if (!tl_suits_tensor_cores(unit))
        return TL_OK;
    tensor_state plan = {.tiling = tl_tiling_of(stage)};
    tl_tiling *tiling = &plan.tiling;
    tl_tile_parameters *p = &tiling->parameters;
    if (!tl_axis_fits_limbs(&tiling->x) || !tl_axis_fits_limbs(&tiling->y))
        return TL_OK;
    const bool reads_bytes = !unit->before.count || unit->before.first->in.pixel.sample == TL_U8;
    tl_gpu_claim(unit, 1, TL_GPU_AFTER | (reads_bytes ? TL_GPU_BEFORE : 0));

    const bool spread = unit->from.pixel.channels == 4;
    const int32_t x_alignment = spread ? 1 : TL_QUAD;
    const int32_t x_slabs = tl_band_slabs(&tiling->x, x_alignment);
    const int32_t y_slabs = tl_band_slabs(&tiling->y, TL_QUAD);
    plan.keeps_height = !stage->resample.y.taps && x_slabs > 2;
    choose_program(&plan, unit, x_slabs);
    plan.has_bulk_copies = tl_has_bulk_copies(unit->facts);
    plan.is_straight = tl_is_straight(unit);

    plan.window =
        (int32_t)tl_round_up(tl_axis_widest(&tiling->y, TL_BAND_OUTPUTS, TL_QUAD), TL_QUAD);
    while (x_slabs > TL_LONG_SLABS << plan.fewest_part_bits)
        plan.fewest_part_bits++;
    for (int bits = 0; bits <= MAX_PART_BITS &&
                       (bits == 0 || (x_slabs >= 2 << bits && plan.slabs == TL_LONG_SLABS));
         bits++) {
        plan.most_part_bits = bits;
        plan.spans[bits] = tl_axis_widest(&tiling->x, plan.widest_tile >> bits, x_alignment);
    }
    p->x.size = tl_band_words(x_slabs);
    p->y.size = plan.keeps_height ? 0 : tl_band_words(y_slabs);
    tiling->tallest =
        (int32_t)tl_clamp((int64_t)BAND_BUDGET / 4 / tl_band_words(y_slabs) * TL_BAND_OUTPUTS,
                          TL_BAND_OUTPUTS, TALLEST_TILE);
    if (plan.fewest_part_bits > plan.most_part_bits || !fits(&plan, unit, false) ||
        !tl_tiling_affords(tiling, (size_t)x_slabs * TL_SLAB_INPUTS * TL_LIMBS,
                           (size_t)y_slabs * TL_SLAB_INPUTS * TL_LIMBS)) {
        tl_gpu_decline(unit);
        return TL_OK;
    }

    consider_splitting(&plan, unit);
    unit->method = plan.down.rows ? "tensor cores, an axis at a time" : "tensor cores";
    TL_TRY(tl_axis_share(unit, tl_bands_of(&tiling->x, spread, p->x.size), p, &p->x));
    if (!plan.keeps_height)
        TL_TRY(tl_axis_share(unit, tl_bands_of(&tiling->y, false, p->y.size), p, &p->y));
    if (plan.is_straight)
        TL_TRY(tl_add_restorers(unit, &p->restorers));
    TL_TRY(declare_all(unit, &plan));
    unit->state = tl_arena_duplicate(unit->arena, &plan, sizeof plan);
    return unit->state ? TL_OK : TL_ERROR_MEMORY;
}

static tl_tile_shape shape_for(tensor_state *state, const tl_gpu_unit *unit, int64_t images,
                               const tl_view *from, fetching fetch, ending end) {
    const uint64_t skews = (uint64_t)from->y_stride % TL_SECTOR_BYTES * TL_SECTOR_BYTES +
                           (uint64_t)from->channel_stride % TL_SECTOR_BYTES;
    const uint16_t circumstances = (uint16_t)(skews << 3 | (uint64_t)fetch << 1 | end);
    tl_tile_shape shape;
    if (!tl_recall_shape(&state->last, images, circumstances, &shape)) {
        shape = choose_shape(state, unit, images, from, fetch, end);
        tl_keep_shape(&state->last, images, circumstances, shape);
    }
    return shape;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    tensor_state *state = unit->state;
    tl_view source;
    TL_TRY(tl_tensor_source(session, unit, state->kernels[true][false], from, &source));
    from = &source;
    const bool is_planar = !tl_view_has_packed_rows(from);
    const fetching fetch = is_planar                                                 ? PLANAR_ROWS
                           : state->has_bulk_copies && tl_gpu_can_map(session, from) ? BOXES
                                                                                     : PACKED_ROWS;
    const bool direct = (state->is_straight || !unit->after.count) &&
                        tl_stores_slices_directly(to, state->widest_tile / state->sharers);
    const ending end = direct ? DIRECT_RESULTS : STAGED_RESULTS;
    const tl_tile_shape shape =
        shape_for(state, unit, tl_images_at_once(session, to), from, fetch, end);
    const bool is_split = shape.option >= SPLIT_OPTION;
    tl_tile_parameters p = state->tiling.parameters;
    p.part_bits = state->fewest_part_bits + shape.option % SPLIT_OPTION;
    p.rows = shape.rows;
    const int32_t bytes = lay_out(state, unit, from, fetch, is_split ? QUADS : end, &p);
    tl_gpu_kernel *kernel = state->kernels[is_planar][is_split];
    if (!is_split)
        return tl_launch_evenly(session, unit->facts, kernel, &p, bytes, from, to, to->height);
    tl_view quads;
    TL_TRY(tl_gpu_scratch(session, state->down.quads, from->slices, &quads));
    TL_TRY(tl_launch_evenly(session, unit->facts, kernel, &p, bytes, from, &quads, from->height));
    return tl_tensor_down_launch(session, unit->facts, &state->tiling, &state->down, direct, &quads,
                                 to);
}

const tl_gpu_family tl_gpu_resample_tensor_family = {
    .prepare = prepare, .run = run, .takes_yuv = true, .takes_patches = true};
