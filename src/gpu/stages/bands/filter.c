/* TL_STAGE_RESAMPLE and TL_STAGE_SEPARABLE of many bands: the host of band_filter.cl. */
#include "base/numbers.h"
#include "gpu/stages/bands/bands.h"

#include <stdio.h>

enum {
    THREADS = 256,
    RESIDENT = 4,
    BLOCK = 4,        /* outputs that a thread makes together */
    PIECE_BYTES = 16, /* a uint4 */
    MOST_TABLE_BYTES = 16 << 20,
    TILES_A_UNIT = 12, /* enough to even out the compute units' work */
    SHORTEST_TILE = 4, /* in blocks */
    TALLEST_TILE = 64
};

typedef struct filter_state {
    tl_gpu_kernel *kernel;
    tl_band_filter_parameters parameters;
    size_t shared_bytes;
} filter_state;

/* One axis of either kind of stage. */
typedef struct filter_axis {
    const tl_axis *resampled; /* else all outputs have the same weights, around their own place */
    const float *weights;
    int32_t taps, outputs;
    uint32_t initial;
} filter_axis;

/* A weight of 0 would turn an infinite neighbour into NaN, but whole numbers are never infinite. */
static bool is_guarded(const tl_gpu_unit *unit) {
    const tl_points *points = &unit->before.first->points;
    if (!unit->before.count)
        return unit->from.pixel.sample == TL_F32;
    return unit->before.count > 1 || points->count != 1 || points->ops->kind != TL_POINT_DECODE ||
           points->ops->encoding != TL_ENCODING_U16;
}

static filter_axis axis_of(const tl_stage *stage, bool is_vertical) {
    static const float ONE = 1;
    const int32_t outputs = (int32_t)(is_vertical ? stage->out.height : stage->out.width);
    if (stage->kind == TL_STAGE_SEPARABLE)
        return (filter_axis){
            NULL, is_vertical ? stage->separable.real_y : stage->separable.real_x,
            2 * (is_vertical ? stage->window.radius_y : stage->window.radius_x) + 1, outputs, 0};
    const tl_axis *axis = is_vertical ? &stage->resample.y : &stage->resample.x;
    if (axis->taps)
        return (filter_axis){axis, axis->real, axis->taps, outputs, 0};
    /* Only -0 leaves every float as it is. */
    return (filter_axis){NULL, &ONE, 1, outputs, tl_bits_of(-0.0f)};
}

static int32_t blocks_of(const filter_axis *axis) {
    return (int32_t)tl_divide_up(axis->outputs, BLOCK);
}

static int32_t first_input(const filter_axis *axis, int32_t output) {
    return axis->resampled ? axis->resampled->first[output] : output;
}

/* Past the last input of the blocks before `end`. */
static int32_t end_input(const filter_axis *axis, int32_t end) {
    if (!axis->resampled)
        return BLOCK * end - 1 + axis->taps;
    const int64_t last = tl_min(BLOCK * end, axis->outputs) - 1;
    return (int32_t)tl_span_end(axis->resampled, last);
}

/* The most inputs of so many blocks. */
static int32_t widest(const filter_axis *axis, int32_t blocks) {
    int64_t most = 0;
    for (int32_t i = 0; i < (axis->resampled ? blocks_of(axis) : 1); i += blocks)
        most = tl_max(most, end_input(axis, i + blocks) - first_input(axis, BLOCK * i));
    return (int32_t)most;
}

static int threads_of(const tl_gpu_facts *facts) {
    return tl_gpu_threads(facts, THREADS);
}

static int32_t chunk_quads(const tl_gpu_facts *facts) {
    return (int32_t)tl_divide_up(threads_of(facts), TL_FILTER_LANES);
}

/* The most blocks that one chunk completes. */
static int32_t yield_of(const tl_gpu_facts *facts, const filter_axis *y) {
    int32_t most = 1;
    for (int32_t first = 0, end = 1; end < blocks_of(y); end++) {
        while (end_input(y, end + 1) - end_input(y, first + 1) >= BLOCK * chunk_quads(facts))
            first++;
        most = (int32_t)tl_max(most, end + 1 - first);
    }
    return (int32_t)tl_min(most, TALLEST_TILE);
}

static tl_filter_axis describe(const filter_axis *axis) {
    const int32_t size = 1 + widest(axis, 1);
    return (tl_filter_axis){0, size, axis->resampled ? size : 0,
                            axis->resampled ? 0 : axis->taps / 2, axis->initial};
}

/* Returns the bytes of shared memory. */
static size_t lay_out(const tl_gpu_facts *facts, const tl_stage *stage, int32_t blocks,
                      tl_band_filter_parameters *p) {
    const filter_axis x = axis_of(stage, false), y = axis_of(stage, true);
    const int64_t bands = stage->in.pixel.channels, quads = chunk_quads(facts);
    p->x = describe(&x);
    p->y = describe(&y);
    p->blocks_x = blocks;
    p->lanes_inverse = UINT32_MAX / (uint32_t)(blocks * bands) + 1;
    /* A block that was not complete before the chunk still needs one of its rows. */
    p->ring_rows = (int32_t)(tl_round_up(p->y.size - 2, BLOCK) + BLOCK * quads);
    const int64_t in_pitch = widest(&x, blocks) * bands;
    const int64_t across_at = quads * in_pitch + (int64_t)p->ring_rows * blocks * bands;
    const int64_t down_at = across_at + (blocks - 1) * (int64_t)p->x.step + p->x.size;
    const int64_t down_size = (p->y.step ? yield_of(facts, &y) : 1) * (int64_t)p->y.size;
    p->in_pitch = (int32_t)in_pitch;
    p->ring_at = (int32_t)(quads * in_pitch);
    p->across_at = (int32_t)across_at;
    p->down_at = (int32_t)down_at;
    p->down_size = (int32_t)down_size;
    return tl_size_product((size_t)(down_at + 2 * down_size), PIECE_BYTES);
}

bool tl_band_filter_takes(const tl_gpu_facts *facts, const tl_stage *stage) {
    const bool is_blur = stage->kind == TL_STAGE_SEPARABLE && !stage->separable.fixed &&
                         !stage->separable.sharpens && stage->window.edge != TL_EDGE_BLANK;
    if (!tl_is_wide(stage) ||
        (!is_blur && (stage->kind != TL_STAGE_RESAMPLE || stage->in.pixel.sample != TL_F32)))
        return false;
    if (axis_of(stage, false).taps > TL_SUM_BLOCK || axis_of(stage, true).taps > TL_SUM_BLOCK)
        return false;
    /* With half to spare, since a part of the stage may have its blocks in other places. */
    tl_band_filter_parameters p;
    return lay_out(facts, stage, 1, &p) <= facts->max_shared_bytes / 2 &&
           (stage->out.width * p.x.step + stage->out.height * p.y.step) / BLOCK <=
               MOST_TABLE_BYTES / PIECE_BYTES;
}

static tl_status add_records(tl_gpu_unit *unit, const filter_axis *axis, tl_filter_axis *table) {
    const int32_t blocks = axis->resampled ? blocks_of(axis) : 1;
    uint32_t(*record)[BLOCK] =
        tl_gpu_table(unit, (size_t)blocks * (size_t)table->size, PIECE_BYTES, &table->records);
    if (!record)
        return TL_ERROR_MEMORY;
    const uint32_t absent = is_guarded(unit) ? TL_ABSENT_TAP : 0;
    for (int32_t block = 0; block < blocks; block++, record += table->size) {
        const int32_t first = first_input(axis, BLOCK * block);
        record[0][0] = (uint32_t)first;
        record[0][1] = (uint32_t)(end_input(axis, block + 1) - first);
        for (int32_t i = BLOCK; i < BLOCK * table->size; i++)
            record[i / BLOCK][i % BLOCK] = absent;
        for (int32_t i = 0; i < BLOCK; i++) {
            const int32_t output = BLOCK * block + i;
            if (axis->resampled && output >= axis->outputs)
                break;
            const int32_t count = axis->resampled ? axis->resampled->count[output] : axis->taps;
            const float *weights = axis->weights;
            weights += axis->resampled ? (int64_t)output * axis->taps : 0;
            for (int32_t tap = 0; tap < count; tap++)
                record[1 + first_input(axis, output) - first + tap][i] = tl_bits_of(weights[tap]);
        }
    }
    return TL_OK;
}

static tl_status add_finished(tl_gpu_unit *unit, const filter_axis *y, int64_t *offset) {
    const int32_t blocks = blocks_of(y), rows = end_input(y, blocks);
    int32_t *finished = tl_gpu_table(unit, (size_t)rows + 1, sizeof *finished, offset);
    for (int32_t row = 0, done = 0; finished && row <= rows; row++) {
        while (done < blocks && end_input(y, done + 1) <= row)
            done++;
        finished[row] = done;
    }
    return finished ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    if (!tl_is_wide(stage))
        return TL_OK;
    filter_state *state = tl_claim_for_bands(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    const bool is_blur = stage->kind == TL_STAGE_SEPARABLE;
    tl_band_filter_parameters *p = &state->parameters;
    *p = (tl_band_filter_parameters){tl_count_of(unit->from.pixel.channels),
                                     .edge = is_blur ? (int32_t)stage->window.edge : TL_EDGE_CLAMP,
                                     .offset = is_blur ? stage->separable.offset : 0};
    /* As wide as gives each lane one block's band, if another group then fits beside it. */
    const size_t modest = (size_t)tl_min((int64_t)unit->facts->unit_shared_bytes / 2,
                                         (int64_t)unit->facts->max_shared_bytes);
    int32_t blocks = (int32_t)tl_max(TL_FILTER_LANES / p->bands.count, 1);
    while ((state->shared_bytes = lay_out(unit->facts, stage, blocks, p)) > modest && blocks > 1)
        blocks--;
    const filter_axis x = axis_of(stage, false), y = axis_of(stage, true);
    TL_TRY(add_records(unit, &x, &p->x));
    TL_TRY(add_records(unit, &y, &p->y));
    TL_TRY(add_finished(unit, &y, &p->finished));
    char defines[32];
    snprintf(defines, sizeof defines, "IS_GUARDED=%d IS_BLUR=%d", is_guarded(unit), is_blur);
    const tl_gpu_kernel_spec spec = {"band_filter.cl", "band_filter", defines,
                                     .threads = threads_of(unit->facts),
                                     .resident_groups = RESIDENT};
    return tl_declare_for_bands(unit, spec, &state->kernel);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const filter_state *state = unit->state;
    tl_band_filter_parameters p = state->parameters;
    const int64_t across = tl_divide_up(to->width, BLOCK * p.blocks_x);
    const int64_t down = tl_divide_up(to->height, BLOCK);
    const double blocks =
        (double)across * (double)down * (double)to->slices * (double)tl_gpu_batch_size(session);
    p.blocks_y = (int32_t)fmin(
        fmax(blocks / (TILES_A_UNIT * unit->facts->compute_units), SHORTEST_TILE), TALLEST_TILE);
    const tl_gpu_launch launch = {.kernel = state->kernel,
                                  .from = from,
                                  .to = to,
                                  .groups_x = across,
                                  .groups_y = tl_divide_up(down, p.blocks_y),
                                  .shared_bytes = state->shared_bytes,
                                  .parameters = &p,
                                  .parameter_bytes = sizeof p};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_band_filter_family = {.prepare = prepare, .run = run};
