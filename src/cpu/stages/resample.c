/* TL_STAGE_RESAMPLE along one axis: chooses the kernel, and brings it its rows. */
#include "cpu/resample.h"

#include "cpu/accumulate.h"
#include "cpu/stages/kinds.h"

/* With more taps than this a vertical filter does not hold its rows. Floats have no choice: they
 * are summed in blocks. */
enum { LONG_U8_TAPS = 256, LONG_F32_TAPS = TL_SUM_BLOCK };

/* Makes the setup's `tables` a resampler for the stage's one axis. */
static tl_status prepare_resampler(tl_cpu_setup *setup, tl_resample_way way) {
    const tl_stage *stage = setup->stage;
    const bool is_across = way == TL_RESAMPLE_ACROSS, is_u8 = stage->out.pixel.sample == TL_U8;
    tl_resampler *self = tl_arena_allocate(setup->arena, 1, sizeof *self);
    if (!self)
        return TL_ERROR_MEMORY;
    *self = (tl_resampler){.axis = is_across ? &stage->resample.x : &stage->resample.y,
                           .widening = setup->widening,
                           .channels = stage->in.pixel.channels,
                           .outputs = is_across ? stage->out.width : stage->out.height,
                           .samples = stage->out.width * stage->out.pixel.channels};
    if (is_across)
        self->kernel = is_u8 ? tl_across_u8_c : tl_across_f32_c;
    else
        self->kernel = is_u8 ? tl_down_u8_c : tl_down_f32_c;
    setup->tables = self;
    tl_resampler_choice *choose = TL_FOR_ISA(setup->isa, tl_choose_resampler);
    if (choose)
        TL_TRY(choose(setup, self, way));
    self->batch_rows = setup->batch_rows;
    return TL_OK;
}

/* ---- Across ------------------------------------------------------------------------------- */

bool tl_spans_are_close(const tl_axis *axis, int64_t outputs) {
    for (int64_t x = 1; x < outputs; x++)
        if (axis->first[x] - axis->first[x - 1] > 2 * axis->taps)
            return false;
    return true;
}

bool tl_cpu_can_widen(tl_isa isa, const tl_stage *points, const tl_stage *resample) {
    if (isa == TL_ISA_C || points->kind != TL_STAGE_POINT || points->points.count != 1 ||
        resample->kind != TL_STAGE_RESAMPLE || resample->in.pixel.sample != TL_F32)
        return false;
    const tl_point *op = points->points.ops;
    const bool decodes = op->kind == TL_POINT_DECODE &&
                         (op->encoding == TL_ENCODING_U8 || op->encoding == TL_ENCODING_U16);
    const bool has_few_channels = resample->in.pixel.channels <= TL_MAX_CHANNELS;
    if (!decodes && !(op->kind == TL_POINT_LOOKUP && has_few_channels && tl_has_small_levels(op)))
        return false;
    return tl_cpu_accumulates(resample) ||
           (resample->resample.x.taps && has_few_channels &&
            tl_spans_are_close(&resample->resample.x, resample->out.width));
}

bool tl_cpu_can_narrow(const tl_stage *resample, const tl_stage *points) {
    const int32_t taps = resample->resample.y.taps;
    return resample->resample.x.taps && taps && taps <= LONG_F32_TAPS &&
           points->kind == TL_STAGE_POINT && points->points.count == 1 &&
           points->points.ops->kind == TL_POINT_ENCODE &&
           points->points.ops->encoding == TL_ENCODING_U16;
}

static tl_status prepare_across(tl_cpu_setup *setup) {
    TL_TRY(prepare_resampler(setup, TL_RESAMPLE_ACROSS));
    setup->held_rows = setup->batch_rows;
    setup->spills = setup->batch_rows > 1;
    setup->skips = true;
    return TL_OK;
}

static void make_across(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_resampler *self = band->tables;
    const uint8_t *in[TL_MAX_BATCH_ROWS];
    uint8_t *out[TL_MAX_BATCH_ROWS];
    for (int i = 0; i < self->batch_rows; i++) {
        in[i] = tl_cpu_input_row(band, y + tl_min(i, count - 1));
        out[i] = rows[tl_min(i, count - 1)];
    }
    self->kernel(self, &(tl_resample_rows){y, count, in, out, band->scratch + self->scratch});
}

/* ---- Down --------------------------------------------------------------------------------- */

typedef struct down_tables {
    const tl_resampler *resampler;
    size_t pointers; /* in scratch: the input rows of a batch */
} down_tables;

static int64_t rows_read(const tl_axis *axis, int64_t y, int64_t count) {
    return tl_span_end(axis, y + count - 1) - axis->first[y];
}

static tl_status prepare_down(tl_cpu_setup *setup) {
    down_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    TL_TRY(prepare_resampler(setup, TL_RESAMPLE_DOWN));
    const tl_resampler *self = tables->resampler = setup->tables;
    for (int64_t y = 0; y < self->outputs; y++) {
        const int64_t count = tl_min(setup->batch_rows, self->outputs - y);
        setup->held_rows = tl_max(setup->held_rows, rows_read(self->axis, y, count));
    }
    tables->pointers = tl_cpu_reserve(setup, (size_t)setup->held_rows + 2, sizeof(uint8_t *));
    setup->tables = tables;
    setup->skips = true;
    return TL_OK;
}

static void make_down(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const down_tables *tables = band->tables;
    const tl_resampler *self = tables->resampler;
    const uint8_t **in = (const uint8_t **)(band->scratch + tables->pointers) + 1;
    const int64_t read = rows_read(self->axis, y, count);
    for (int64_t i = 0; i < read; i++)
        in[i] = tl_cpu_input_row(band, self->axis->first[y] + i);
    in[-1] = in[0];
    in[read] = in[read - 1];
    self->kernel(self, &(tl_resample_rows){y, count, in, rows, band->scratch + self->scratch});
}

const tl_cpu_kind *tl_cpu_resample_kind(const tl_stage *stage) {
    static const tl_cpu_kind across = {.prepare = prepare_across, .make = make_across};
    static const tl_cpu_kind down = {.prepare = prepare_down, .make = make_down};
    const int32_t taps = stage->resample.y.taps;
    if (stage->resample.x.taps)
        return &across;
    return taps > (stage->in.pixel.sample == TL_U8 ? LONG_U8_TAPS : LONG_F32_TAPS)
               ? &tl_cpu_accumulation
               : &down;
}
