/* TL_STAGE_RESAMPLE of 8-bit pixels on tensor cores: the host of kernels/resample/tensor.cl. */
#include "base/numbers.h"
#include "gpu/families.h"
#include "gpu/resample/shape.h"

#include <stdio.h>

enum {
    FIRST_PTX = 80,
    THREADS = 128,
    WARPS = THREADS / TL_WARP_LANES,
    LONG_SLABS = 8, /* of a band that is longer than one step, in a warp's registers */
    MAX_PART_BITS = 2,
    BANK_BYTES = 128, /* all the banks of shared memory, side by side */
    FIRST_BULK_PTX = 90,
    SECTOR_BYTES = 32,
    TALLEST_TILE = 512,
    BAND_BUDGET = 24576 /* shared memory for a tile's vertical bands */
};

typedef struct tensor_state {
    tl_tiling tiling;
    int32_t widest_tile; /* where no warps share a band */
    int32_t fewest_part_bits, most_part_bits;
    int32_t spans[MAX_PART_BITS + 1]; /* the most source pixels in a row of a tile, for each */
    int32_t window;                   /* and the most rows of a vertical band */
    int32_t slabs;                    /* of a horizontal band, that a warp holds */
    int32_t most_resident;
    bool is_straight, copies_rows;
    tl_gpu_kernel *packed, *planar;
    tl_shape_memory last;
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
            band[TL_BAND_START] = (uint32_t)(tl_axis_first(axis, i) & (spread ? -1 : -TL_QUAD));
        band[TL_BAND_END] = (uint32_t)tl_axis_end(axis, i);
        const uint32_t offset = (uint32_t)tl_axis_first(axis, i) - band[TL_BAND_START];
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

/* With these, 255 c / alpha is a product and a shift. An alpha of 0 leaves the colour alone. */
static tl_status add_restorers(tl_gpu_unit *unit, int64_t *offset) {
    uint32_t *table = tl_gpu_table(unit, TL_ALPHAS, sizeof *table, offset);
    for (int alpha = 0; table && alpha < TL_ALPHAS; alpha++)
        table[alpha] = (uint32_t)tl_divide_up(255 << 16, alpha ? alpha : 255);
    return table ? TL_OK : TL_ERROR_MEMORY;
}

static bool is_only(tl_gpu_stages stages, tl_point_kind kind) {
    return stages.count == 1 && stages.first->points.count == 1 &&
           stages.first->points.ops->kind == kind;
}

/* The least number from `least` up that leaves `wanted` over a power of two. */
static int64_t congruent(int64_t least, int64_t wanted, int64_t power) {
    return least + ((wanted - least) & (power - 1));
}

/* A warp reads 8 quads of rows at once, with 4 lanes along each. Their banks differ if quads are 4
 * lanes' steps apart, and with 3 to 10 at most two lanes share a bank. */
static int64_t quad_pitch_for(int64_t row_pitch, int32_t pixel_bytes, int64_t skews) {
    const int64_t step = pixel_bytes == 3 ? 3 : 1;
    int64_t steps = skews == TL_PIECE_BYTES ? 4 : 3;
    while ((steps * step - row_pitch) % (skews / 4) != 0)
        steps++;
    return congruent(TL_QUAD * row_pitch, 4 * steps * step, BANK_BYTES);
}

/* Lays out shared memory for the rows and part_bits of `p`, and gives its bytes. */
static int32_t lay_out(const tensor_state *state, const tl_gpu_unit *unit, const tl_view *from,
                       bool planar, bool direct, tl_tile_parameters *p) {
    const int32_t from_channels = unit->from.pixel.channels;
    const int32_t pixel_bytes = planar ? 1 : from_channels;
    p->columns = state->widest_tile >> p->part_bits;
    const int32_t samples = p->columns * unit->own.first->in.pixel.channels;
    /* Pieces come twice from the cache unless they keep their places in its sectors. */
    const int64_t skews = state->copies_rows ? TL_PIECE_BYTES : SECTOR_BYTES;
    const int64_t pieces = tl_round_up(
        (int64_t)state->spans[p->part_bits] * pixel_bytes + TL_PIECE_BYTES - 1, TL_PIECE_BYTES);
    p->skew_mask = (int32_t)skews - 1;
    p->in.pitch = (int32_t)congruent(pieces, from->y_stride, skews);
    p->quad_pitch = (int32_t)quad_pitch_for(p->in.pitch, pixel_bytes, skews);
    p->plane_pitch =
        (int32_t)congruent((int64_t)TL_CHUNK_QUADS * p->quad_pitch, from->channel_stride, skews);
    int32_t bytes = 0;
    tl_reserve_rows(&bytes, 1, (int64_t)p->plane_pitch * (planar ? from_channels : 1) + skews);
    /* A band's padding reads on past the last row. */
    tl_reserve_rows(&bytes, 1,
                    (int64_t)((p->x.size / TL_SLAB_WORDS + 2) * TL_SLAB_INPUTS + TL_QUAD) *
                        pixel_bytes);
    p->mailbox_at = tl_reserve_rows(&bytes, 1, sizeof(uint64_t)).at;
    tl_reserve_ring(&bytes, p, state->window, TL_QUAD, (int64_t)4 * (samples + 2));
    tl_reserve_rows(&bytes, TL_SEGMENT_SAMPLES, 4); /* and a segment past the ring's */
    p->down_at = tl_reserve_rows(&bytes, p->rows / TL_BAND_OUTPUTS, (int64_t)p->y.size * 4).at;
    if (p->part_bits)
        p->parts_at =
            tl_reserve_rows(&bytes, samples << p->part_bits, (int64_t)4 * TL_CHUNK_ROWS).at;
    if (state->is_straight)
        p->restorers_at = tl_reserve_rows(&bytes, TL_ALPHAS, 4).at;
    if (!direct)
        p->out = tl_reserve_results(&bytes, WARPS * TL_BAND_OUTPUTS, samples);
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
        planes * (TL_CHUNK_QUADS * (BANK_BYTES + TL_QUAD * SECTOR_BYTES) + SECTOR_BYTES);
    return (size_t)(lay_out(state, unit, &any, planar, false, &p) + leeway) <=
           unit->facts->max_shared_bytes;
}

static tl_status declare(tl_gpu_unit *unit, const tensor_state *state, bool planar,
                         tl_gpu_kernel **kernel) {
    char defines[64];
    snprintf(defines, sizeof defines, "BANDS=%d SLABS=%d PLANAR=%d STRAIGHT=%d COPIES_ROWS=%d",
             state->widest_tile / WARPS / TL_BAND_OUTPUTS, state->slabs, planar, state->is_straight,
             state->copies_rows);
    const tl_gpu_kernel_spec spec = {.file = "resample/tensor.cl",
                                     .name = "resample_tensor",
                                     .defines = defines,
                                     .threads = THREADS,
                                     .resident_groups = state->most_resident,
                                     .fused = state->is_straight ? 0 : TL_GPU_BEFORE | TL_GPU_AFTER,
                                     .starts_early = true};
    return tl_gpu_declare(unit, &spec, kernel);
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    if (unit->facts->ptx < FIRST_PTX || stage->in.pixel.sample != TL_U8)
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
    const int32_t x_slabs = slabs_for(&tiling->x, x_alignment);
    const int32_t y_slabs = slabs_for(&tiling->y, TL_QUAD);
    const int32_t channels = stage->in.pixel.channels;
    const int bands = (x_slabs > 2 ? 1 : 2) * (channels == 1 ? 2 : 1);
    plan.slabs = x_slabs > 2 ? LONG_SLABS : x_slabs;
    plan.most_resident = x_slabs > 2 || channels == 4 ? 4 : 5; /* with no registers spilled */
    /* An enlarged tile's rows are too short for that to pay. */
    plan.copies_rows =
        unit->facts->api == TL_GPU_CUDA && unit->facts->ptx >= FIRST_BULK_PTX && x_slabs > 1;
    plan.is_straight = spread && is_only(unit->before, TL_POINT_PREMULTIPLY) &&
                       is_only(unit->after, TL_POINT_UNPREMULTIPLY);
    plan.widest_tile = WARPS * bands * TL_BAND_OUTPUTS;
    plan.window =
        (int32_t)tl_round_up(tl_axis_widest(&tiling->y, TL_BAND_OUTPUTS, TL_QUAD), TL_QUAD);
    while (x_slabs > LONG_SLABS << plan.fewest_part_bits)
        plan.fewest_part_bits++;
    for (int bits = 0; bits <= MAX_PART_BITS && (bits == 0 || x_slabs >= 2 << bits); bits++) {
        plan.most_part_bits = bits;
        plan.spans[bits] = tl_axis_widest(&tiling->x, plan.widest_tile >> bits, x_alignment);
    }
    p->x.size = band_words(x_slabs);
    p->y.size = band_words(y_slabs);
    tiling->tallest = (int32_t)tl_clamp((int64_t)BAND_BUDGET / 4 / p->y.size * TL_BAND_OUTPUTS,
                                        TL_BAND_OUTPUTS, TALLEST_TILE);
    if (plan.fewest_part_bits > plan.most_part_bits || !fits(&plan, unit, false) ||
        !tl_tiling_affords(tiling, (size_t)x_slabs * TL_SLAB_INPUTS * TL_LIMBS,
                           (size_t)y_slabs * TL_SLAB_INPUTS * TL_LIMBS)) {
        tl_gpu_decline(unit);
        return TL_OK;
    }

    unit->method = "tensor cores";
    TL_TRY(tl_tiling_add_spans(unit, tiling));
    TL_TRY(add_bands(unit, &tiling->x, spread, &p->x));
    TL_TRY(add_bands(unit, &tiling->y, false, &p->y));
    if (plan.is_straight)
        TL_TRY(add_restorers(unit, &p->restorers));
    TL_TRY(declare(unit, &plan, false, &plan.packed));
    if (!spread && unit->from.pixel.channels > 1 && fits(&plan, unit, true))
        TL_TRY(declare(unit, &plan, true, &plan.planar));
    unit->state = tl_arena_duplicate(unit->arena, &plan, sizeof plan);
    return unit->state ? TL_OK : TL_ERROR_MEMORY;
}

/* The unit of work is a slab of 64 samples in a chunk. */
static tl_tile_option option_of(const tensor_state *state, const tl_gpu_unit *unit,
                                const tl_tile_parameters *p, int32_t bytes) {
    const double segments =
        p->columns * unit->own.first->in.pixel.channels / (double)TL_SEGMENT_SAMPLES;
    const int32_t x_slabs = p->x.size / TL_SLAB_WORDS, y_slabs = p->y.size / TL_SLAB_WORDS;
    return (tl_tile_option){p->columns,
                            TL_CHUNK_ROWS,
                            bytes,
                            .band_bytes = 4 * p->y.size,
                            .most_resident = state->most_resident,
                            .start = 2.1,
                            .chunk = segments * (x_slabs + 4.5) + (p->part_bits ? 4.1 : 0),
                            .band = ceil(segments) * (1.1 + 0.57 * y_slabs),
                            .wait = 32,
                            .lost_tiles = 0.78};
}

static tl_tile_shape shape_for(tensor_state *state, const tl_gpu_unit *unit, int64_t images,
                               const tl_view *from, bool planar, bool direct) {
    const uint64_t skews = (uint64_t)from->y_stride % SECTOR_BYTES * SECTOR_BYTES +
                           (uint64_t)from->channel_stride % SECTOR_BYTES;
    const uint16_t circumstances = (uint16_t)(skews << 2 | (uint64_t)planar << 1 | direct);
    tl_tile_shape shape;
    if (tl_recall_shape(&state->last, images, circumstances, &shape))
        return shape;
    tl_tile_option options[MAX_PART_BITS + 1];
    tl_tile_parameters p = state->tiling.parameters;
    int32_t count = 0;
    for (p.part_bits = state->fewest_part_bits; p.part_bits <= state->most_part_bits;
         p.part_bits++) {
        const int32_t bytes = lay_out(state, unit, from, planar, direct, &p);
        options[count++] = option_of(state, unit, &p, bytes);
    }
    shape = tl_choose_shape(&state->tiling, unit->facts, images, options, count);
    tl_keep_shape(&state->last, images, circumstances, shape);
    return shape;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    tensor_state *state = unit->state;
    const bool is_packed =
        tl_view_has_packed_rows(from) && (from->pixel.channels < 4 || tl_gpu_alignment(from) >= 4);
    const bool is_planar = !is_packed && state->planar && from->x_stride == 1;
    tl_view copy;
    if (!is_packed && !is_planar) {
        TL_TRY(tl_gpu_scratch(session, unit->from, from->slices, &copy));
        TL_TRY(tl_gpu_copy(session, from, &copy));
        from = &copy;
    }
    const bool direct = (state->is_straight || !unit->after.count) && tl_stores_directly(to, 8);
    tl_tile_parameters p = state->tiling.parameters;
    const tl_tile_shape shape =
        shape_for(state, unit, tl_images_at_once(session, to), from, is_planar, direct);
    p.part_bits = state->fewest_part_bits + shape.option;
    p.rows = shape.rows;
    const int32_t bytes = lay_out(state, unit, from, is_planar, direct, &p);
    return tl_tiling_launch(session, is_planar ? state->planar : state->packed, &p, bytes, from,
                            to);
}

const tl_gpu_family tl_gpu_resample_tensor_family = {prepare, run};
