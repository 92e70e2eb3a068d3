/* TL_STAGE_RESAMPLE of floats whose first axis shrinks: the host of sweep.cl. Where the vertical
 * pass comes first, it takes the horizontal stage that follows too. */
#include "base/numbers.h"
#include "gpu/stages/families.h"
#include "gpu/stages/resample/fours.h"
#include "gpu/stages/resample/shape.h"
#include "gpu/stages/resample/sweep_steps.h"
#include "gpu/stages/resample/tensor_host.h"

#include <stdio.h>
#include <string.h>

enum {
    THREADS = 256,
    RESIDENT = 2,       /* groups on a compute unit: a thread needs about 100 registers */
    LARGEST_BATCH = 16, /* with half as many, the second pass meets conflicts of banks */
    MOST_STEPS = 128,
    FOUR_BYTES = 48, /* of the second pass's weights in shared memory, for each line */
    MAX_TABLE_BYTES = 64 << 20,
    FIRST_PTX = 80
};

/* How rows come to shared memory. The first suits every view, and is all that columns have. */
typedef enum sweep_way { IN_PIECES, IN_PLANES, IN_BOXES, WAYS } sweep_way;

typedef struct sweep_variant {
    tl_gpu_kernel *kernel;          /* NULL if the way is not on offer */
    tl_sweep_parameters parameters; /* but for the length */
    int32_t longest, pitch, level_copies;
} sweep_variant;

typedef struct sweep_state {
    tl_gpu_axis along, cross;
    bool is_down, is_finite;
    const void *levels; /* as from common_levels */
    sweep_variant variants[WAYS];
} sweep_state;

/* ---- Preparing ------------------------------------------------------------------------------ */

static int64_t most_taps(const sweep_state *state) {
    return tl_max(state->along.taps->taps, state->cross.taps->taps);
}

static int64_t step_bytes(const tl_sweep_parameters *p) {
    return TL_STEP_WORDS(p->along.size) * (int64_t)sizeof(uint32_t);
}

/* Whether sweeping is quicker than scalar.cl, as timed on sm_90. It takes longer to start, and
 * gains most where there are few outputs for each input. Two stages always gain by being one. */
static bool pays(const tl_gpu_unit *unit, const sweep_state *state, size_t stages) {
    enum { SMALL_PIXELS = 1000, LARGE_PIXELS = 7500 }; /* of the source, for each compute unit */
    const double along = (double)state->along.inputs / state->along.outputs,
                 cross = (double)state->cross.inputs / state->cross.outputs,
                 pixels = (double)state->along.inputs * state->cross.inputs * (double)unit->slices /
                          unit->facts->compute_units;
    /* Fewer outputs would need programs of their own. */
    if (along < 1 || state->along.outputs < 2 * TL_MOST_OPEN)
        return false;
    return stages > 1 || along * cross >= 32 || (along * cross >= 5 && pixels >= SMALL_PIXELS) ||
           (along * cross >= 1.5 && cross >= 1.2 && pixels >= LARGE_PIXELS);
}

/* The table, if all that the load does is to look every channel up in the same one. */
static const void *common_levels(const tl_gpu_unit *unit) {
    if (unit->before.count != 1 || unit->before.first->points.count != 1)
        return NULL;
    const tl_point *op = unit->before.first->points.ops;
    const size_t bytes = TL_SWEEP_LEVELS * sizeof(float);
    return op->kind == TL_POINT_LOOKUP && memcmp(op->table, (const char *)op->table + bytes,
                                                 bytes * (size_t)(op->in.channels - 1)) == 0
               ? op->table
               : NULL;
}

/* The outputs across that a tile takes, or 0: as many as it has lines and weights for, but no more
 * than it takes to make so few tiles. */
static int32_t breadth_of(const tl_gpu_axis *cross, int32_t size) {
    const int64_t fours = tl_divide_up(cross->outputs, TL_FOUR);
    const int64_t lines = tl_axis_end(cross, cross->outputs - 1) - tl_axis_first(cross, 0);
    int64_t most =
        tl_min(THREADS * FOUR_BYTES / TL_PIECE_BYTES / size, fours * THREADS / lines + 1);
    for (; most > 0; most--) {
        most = tl_divide_up(fours, tl_divide_up(fours, most));
        if (tl_axis_widest(cross, (int32_t)most * TL_FOUR, 1) <= THREADS)
            break;
    }
    return (int32_t)most * TL_FOUR;
}

/* Whether a way fits. The steps get the room that is left, which must do for a batch. */
static bool lay_out(const tl_gpu_unit *unit, const sweep_state *state, sweep_way way,
                    sweep_variant *variant) {
    const int64_t pixel_bytes = tl_pixel_bytes(unit->from.pixel),
                  held_bytes = TL_HELD_BYTES(THREADS, unit->own.first->in.pixel.channels),
                  room = (int64_t)unit->facts->unit_shared_bytes / RESIDENT - TL_RESERVED_BYTES;
    const int skewed = way == IN_BOXES ? 0 : way == IN_PLANES ? unit->from.pixel.channels : 1;
    tl_sweep_parameters *p = &variant->parameters;
    /* Skewed rows leave room for a copy in only every other bank, and so do long sums. */
    const bool has_room = state->is_down || (way == IN_BOXES && most_taps(state) <= TL_SUM_BLOCK);
    variant->level_copies = !state->levels ? 0 : has_room ? TL_WARP_LANES : TL_WARP_LANES / 2;
    int32_t bytes = variant->level_copies
                        ? variant->level_copies * TL_SWEEP_LEVELS * (int32_t)sizeof(float)
                        : (int32_t)tl_gpu_lookup_bytes(unit);
    variant->pitch = state->is_down ? 0 : (int32_t)TL_SWEEP_PITCH(pixel_bytes, skewed);
    /* That is whole tables, so boxes land on multiples of 128 bytes. */
    p->staged_at = tl_reserve_rows(&bytes, THREADS / TL_WARP_LANES,
                                   TL_WARP_LANES * variant->pitch + TL_SWEEP_MAILBOX_BYTES)
                       .at;
    p->fours_at =
        tl_reserve_rows(&bytes, p->breadth / TL_FOUR, (int64_t)p->cross.size * TL_PIECE_BYTES).at;
    for (p->batch = LARGEST_BATCH; p->batch >= TL_STEP_INPUTS; p->batch -= TL_FOUR) {
        p->steps_at = p->held_at = bytes;
        tl_reserve_rows(&p->steps_at, p->batch + p->kept, held_bytes);
        const int64_t steps = (room - p->steps_at - TL_PIECE_BYTES) / step_bytes(p);
        variant->longest = tl_outputs_in_steps(&state->along, tl_min(steps, MOST_STEPS));
        if (variant->longest >= p->batch)
            return true;
    }
    return false;
}

static tl_status declare(tl_gpu_unit *unit, sweep_state *state, sweep_way way) {
    sweep_variant *variant = &state->variants[way];
    char defines[128];
    snprintf(defines, sizeof defines,
             "IS_DOWN=%d KEEPS_PLANES=%d COPIES_ROWS=%d OPEN=%d IS_LONG=%d IS_FINITE=%d "
             "LEVEL_COPIES=%d IS_ALIKE=%d",
             state->is_down, way == IN_PLANES, way == IN_BOXES, variant->parameters.along.size,
             most_taps(state) > TL_SUM_BLOCK, state->is_finite, variant->level_copies,
             !state->is_down && tl_stores_three_alike(unit));
    const tl_gpu_kernel_spec spec = {.file = "sweep.cl",
                                     .name = "resample_sweep",
                                     .defines = defines,
                                     .threads = THREADS,
                                     .resident_groups = RESIDENT,
                                     .takes_map = way == IN_BOXES,
                                     .starts_early = true,
                                     .shares_lookup = !variant->level_copies,
                                     .fused = TL_GPU_BEFORE | TL_GPU_AFTER};
    return tl_gpu_declare(unit, &spec, &variant->kernel);
}

static tl_status add_tables(tl_gpu_unit *unit, const sweep_state *state, tl_sweep_parameters *p) {
    if (state->levels) {
        float *levels = tl_gpu_table(unit, TL_SWEEP_LEVELS, sizeof *levels, &p->levels);
        if (!levels)
            return TL_ERROR_MEMORY;
        memcpy(levels, state->levels, TL_SWEEP_LEVELS * sizeof *levels);
    }
    TL_TRY(tl_steps_share(unit, &state->along, state->is_finite, p, &p->along));
    return tl_fours_share(unit, &state->cross, state->is_finite, p, &p->cross);
}

static bool offers(const tl_gpu_unit *unit, const sweep_state *state, sweep_way way) {
    return !state->is_down &&
           (way == IN_PLANES ? unit->from.pixel.channels > 1 : tl_has_bulk_copies(unit->facts));
}

/* `plan` has the axes of so many stages. */
static tl_status prepare(tl_gpu_unit *unit, sweep_state plan, size_t stages) {
    if (unit->facts->api != TL_GPU_CUDA || unit->facts->ptx < FIRST_PTX ||
        unit->own.first->in.pixel.sample != TL_F32 || !plan.along.taps->taps ||
        most_taps(&plan) > 2 * (int64_t)TL_SUM_BLOCK || !pays(unit, &plan, stages))
        return TL_OK;
    tl_sweep_parameters *p = &plan.variants[IN_PIECES].parameters;
    p->along.size = tl_steps_size(&plan.along);
    p->cross.size = tl_fours_size(&plan.cross);
    p->kept = plan.along.taps->taps > TL_SUM_BLOCK ? p->along.size : 0;
    p->breadth = breadth_of(&plan.cross, p->cross.size);
    const int64_t table_bytes =
        plan.along.inputs / TL_STEP_INPUTS * step_bytes(p) +
        (int64_t)plan.cross.outputs / TL_FOUR * p->cross.size * TL_PIECE_BYTES;
    if (p->along.size > TL_MOST_OPEN || !p->breadth || table_bytes > MAX_TABLE_BYTES)
        return TL_OK;

    tl_gpu_claim(unit, stages, TL_GPU_BEFORE | TL_GPU_AFTER);
    plan.is_finite = tl_reads_finite_numbers(unit);
    plan.levels = common_levels(unit);
    if (!lay_out(unit, &plan, IN_PIECES, &plan.variants[IN_PIECES])) {
        tl_gpu_decline(unit);
        return TL_OK;
    }
    unit->method = "sweeps";
    TL_TRY(add_tables(unit, &plan, p));
    TL_TRY(declare(unit, &plan, IN_PIECES));
    for (sweep_way way = IN_PLANES; way < WAYS; way++) {
        plan.variants[way].parameters = *p;
        if (offers(unit, &plan, way) && lay_out(unit, &plan, way, &plan.variants[way]))
            TL_TRY(declare(unit, &plan, way));
    }
    unit->state = tl_arena_duplicate(unit->arena, &plan, sizeof plan);
    return unit->state ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status prepare_across(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    return prepare(
        unit,
        (sweep_state){tl_gpu_axis_of(stage, false), tl_gpu_axis_of(stage, true), .is_down = false},
        1);
}

static tl_status prepare_down(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first, *next = stage + 1;
    if (stage->resample.x.taps)
        return TL_OK;
    const bool takes_next =
        unit->own.count > 1 && next->kind == TL_STAGE_RESAMPLE && !next->resample.y.taps;
    const sweep_state plan = {tl_gpu_axis_of(stage, true),
                              tl_gpu_axis_of(takes_next ? next : stage, false), .is_down = true};
    return prepare(unit, plan, takes_next ? 2 : 1);
}

/* ---- Running -------------------------------------------------------------------------------- */

/* Tiles that are longer share less of their inputs, but must come out even over the device. */
static int32_t length_of(const sweep_state *state, const sweep_variant *variant,
                         const tl_gpu_facts *facts, int64_t images) {
    enum { SHORTEST = 4, START_INPUTS = 24, TRIES = 4 };
    const tl_gpu_axis *along = &state->along;
    const int64_t strips = images * tl_divide_up(state->cross.outputs, variant->parameters.breadth),
                  places = (int64_t)facts->compute_units * RESIDENT;
    const double inputs_each =
        (double)(tl_axis_end(along, along->outputs - 1) - tl_axis_first(along, 0)) / along->outputs;
    const int64_t fewest =
        tl_divide_up(strips * tl_divide_up(along->outputs, variant->longest), places);
    int64_t best = variant->longest;
    double least = HUGE_VAL;
    for (int64_t waves = fewest; waves < fewest + TRIES; waves++) {
        const int64_t length = tl_max(tl_divide_up(along->outputs, waves * places / strips),
                                      tl_min(SHORTEST, variant->longest));
        const double time =
            (double)waves * (START_INPUTS + along->taps->taps + (double)length * inputs_each);
        if (time < least)
            least = time, best = length;
    }
    return (int32_t)tl_min(best, variant->longest);
}

static sweep_way way_for(const tl_gpu_session *session, const sweep_state *state,
                         const tl_view *from) {
    if (from->yuv)
        return IN_PIECES;
    const sweep_way best = tl_gpu_is_planar(from)          ? IN_PLANES
                           : tl_gpu_can_map(session, from) ? IN_BOXES
                                                           : IN_PIECES;
    return state->variants[best].kernel ? best : IN_PIECES;
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const sweep_state *state = unit->state;
    const sweep_way way = way_for(session, state, from);
    const sweep_variant *variant = &state->variants[way];
    tl_sweep_parameters p = variant->parameters;
    p.length = length_of(state, variant, unit->facts, tl_images_at_once(session, to));
    const int64_t steps = TL_STEPS_FOR(tl_axis_widest(&state->along, p.length, TL_STEP_INPUTS));
    const tl_gpu_launch launch = {
        .kernel = variant->kernel,
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width, state->is_down ? p.breadth : p.length),
        .groups_y = tl_divide_up(to->height, state->is_down ? p.length : p.breadth),
        /* The kernel reads one header past its last step. */
        .shared_bytes = (size_t)(p.steps_at + steps * step_bytes(&p) + TL_PIECE_BYTES),
        .parameters = &p,
        .parameter_bytes = sizeof p,
        .box = {way == IN_BOXES ? variant->pitch : 0, TL_WARP_LANES, 1}};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_sweep_across_family = {
    .prepare = prepare_across, .run = run, .takes_yuv = true, .takes_patches = true};
const tl_gpu_family tl_gpu_sweep_down_family = {
    .prepare = prepare_down, .run = run, .takes_patches = true};
