/* TL_STAGE_RESAMPLE by plain multiplication, in one kernel: the host of kernels/resample/fours.cl.
 */
#include "base/numbers.h"
#include "gpu/families.h"
#include "gpu/resample/tiling.h"

#include <stdio.h>

enum {
    THREADS = 128,
    TALLEST_TILE = 256,
    MODEST_BYTES = 32000 /* of shared memory: several such groups fit a compute unit */
};

/* From the best to the one that needs the least shared memory. */
static const struct {
    int32_t columns, chunk_rows;
} SHAPES[] = {{64, 32}, {64, 16}, {32, 32}, {32, 16}, {16, 32},
              {16, 16}, {8, 32},  {8, 16},  {4, 16},  {4, 8}};

typedef struct fours_state {
    tl_tiling tiling;
    tl_gpu_kernel *kernel;
} fours_state;

static void lay_out(tl_tiling *tiling, size_t shape, tl_pixel pixel) {
    tl_tile_parameters *p = &tiling->parameters;
    const int64_t pixel_bytes = tl_pixel_bytes(pixel);
    const int32_t access = pixel.sample == TL_F32 && pixel.channels != 3 ? (int32_t)pixel_bytes : 4;
    const int64_t skew = pixel.sample == TL_U8 ? 3 : 0;
    p->columns = SHAPES[shape].columns;
    p->chunk_rows = SHAPES[shape].chunk_rows;
    tiling->shared_bytes = 0;
    p->in = tl_reserve_rows(
        &tiling->shared_bytes, p->chunk_rows,
        tl_odd_pitch(tl_axis_widest(&tiling->x, p->columns, 1) * pixel_bytes + skew, access));
    tl_reserve_ring(&tiling->shared_bytes, p, p->y.size, 1,
                    tl_odd_pitch(p->columns * pixel_bytes, access));
}

static bool choose_shape(tl_tiling *tiling, tl_pixel pixel, size_t max_shared_bytes) {
    for (size_t shape = 0; shape < TL_COUNT(SHAPES); shape++) {
        lay_out(tiling, shape, pixel);
        /* Once threads go without work, it is better to have fewer groups. */
        const bool is_small = SHAPES[shape].columns * SHAPES[shape].chunk_rows < THREADS * TL_FOUR;
        if (getenv("K_SHAPE") && (size_t)KNOB("K_SHAPE", 0) > shape)
            continue; // KNOB
        if ((size_t)tiling->shared_bytes <= max_shared_bytes &&
            (is_small || tiling->shared_bytes <= MODEST_BYTES || KNOB("K_SHAPE", -1) >= 0))
            return true;
    }
    return false;
}

/* Whether an operation gives numbers that no sum can overflow from, if it is given such. */
static bool keeps_numbers_small(const tl_point *op) {
    const float limit = 65536;
    if (op->out.sample != TL_F32)
        return true;
    if (op->kind == TL_POINT_DECODE)
        return op->in.sample != TL_F32 && op->encoding != TL_ENCODING_HALF &&
               op->encoding != TL_ENCODING_BFLOAT16;
    for (int i = 0; op->kind == TL_POINT_LOOKUP && i < 256 * op->in.channels; i++)
        if (!(fabsf(((const float *)op->table)[i]) <= limit))
            return false;
    return op->kind == TL_POINT_LOOKUP || op->kind == TL_POINT_PREMULTIPLY;
}

static bool reads_finite_numbers(const tl_gpu_unit *unit) {
    for (size_t i = 0; i < unit->before.count; i++)
        for (size_t op = 0; op < unit->before.first[i].points.count; op++)
            if (!keeps_numbers_small(&unit->before.first[i].points.ops[op]))
                return false;
    return unit->from.pixel.sample != TL_F32;
}

static uint32_t weight_of(const tl_gpu_axis *axis, bool is_float, int32_t output, int32_t tap) {
    if (!is_float)
        return (uint32_t)tl_axis_fixed(axis, output)[tap];
    const int64_t taps = axis->taps->taps;
    return tl_bits_of(taps ? axis->taps->real[output * taps + tap] : 1.0f);
}

static tl_status add_weights(tl_gpu_unit *unit, const tl_gpu_axis *axis, uint32_t padding,
                             tl_axis_tables *tables) {
    const bool is_float = unit->own.first->in.pixel.sample == TL_F32;
    const size_t stride = (size_t)tables->size * TL_FOUR;
    const size_t words = (size_t)tl_divide_up(axis->outputs, TL_FOUR) * stride;
    uint32_t *table = tl_gpu_table(unit, words, sizeof *table, &tables->weights);
    if (!table)
        return TL_ERROR_MEMORY;
    for (size_t i = 0; padding && i < words; i++)
        table[i] = padding;
    for (int32_t i = 0; i < axis->outputs; i++) {
        const int32_t lead = tl_axis_first(axis, i) - tl_axis_first(axis, i - i % TL_FOUR);
        uint32_t *weights = table + (size_t)(i / TL_FOUR) * stride + i % TL_FOUR;
        for (int32_t tap = 0; tap < tl_axis_count(axis, i); tap++)
            weights[(size_t)(lead + tap) * TL_FOUR] = weight_of(axis, is_float, i, tap);
    }
    /* An axis that is only copied must keep the sign of a zero. */
    tables->initial = is_float ? tl_bits_of(axis->taps->taps ? 0.0f : -0.0f) : TL_FIXED_HALF;
    return TL_OK;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    const bool is_float = stage->in.pixel.sample == TL_F32;
    tl_tiling tiling = tl_tiling_of(stage);
    tl_tile_parameters *p = &tiling.parameters;
    p->x.size = tl_axis_widest(&tiling.x, TL_FOUR, 1);
    p->y.size = tl_axis_widest(&tiling.y, TL_FOUR, 1);
    if ((!is_float && !(tl_axis_fits_limbs(&tiling.x) && tl_axis_fits_limbs(&tiling.y))) ||
        !tl_tiling_affords(&tiling, (size_t)p->x.size * 4, (size_t)p->y.size * 4) ||
        !choose_shape(&tiling, stage->in.pixel, unit->facts->max_shared_bytes))
        return TL_OK;

    tl_gpu_claim(unit, 1, TL_GPU_BEFORE | TL_GPU_AFTER);
    const bool is_finite = !is_float || reads_finite_numbers(unit);
    const bool is_long =
        is_float && tl_max(stage->resample.x.taps, stage->resample.y.taps) > TL_SUM_BLOCK;
    unit->method = "tiles";
    tiling.tallest = TALLEST_TILE;
    TL_TRY(tl_tiling_add_spans(unit, &tiling));
    TL_TRY(tl_tiling_add_finished(unit, &tiling));
    TL_TRY(add_weights(unit, &tiling.x, is_finite ? 0 : TL_NO_TAP, &p->x));
    TL_TRY(add_weights(unit, &tiling.y, is_finite ? 0 : TL_NO_TAP, &p->y));
    fours_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    state->tiling = tiling;
    char defines[32];
    snprintf(defines, sizeof defines, "IS_FINITE=%d IS_LONG=%d", is_finite, is_long);
    const tl_gpu_kernel_spec spec = {.file = "resample/fours.cl",
                                     .name = "resample_fours",
                                     .defines = defines,
                                     .threads = THREADS,
                                     .resident_groups = is_long ? 4 : 6,
                                     .fused = TL_GPU_BEFORE | TL_GPU_AFTER};
    return tl_gpu_declare(unit, &spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const fours_state *state = unit->state;
    tl_tile_parameters p = state->tiling.parameters;
    p.rows =
        tl_tiling_height(&state->tiling, tl_tiling_strips(session, to, p.columns), unit->facts);
    return tl_tiling_launch(session, state->kernel, &p, state->tiling.shared_bytes, from, to);
}

const tl_gpu_family tl_gpu_resample_fours_family = {prepare, run};
