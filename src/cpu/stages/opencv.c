/* TL_STAGE_OPENCV. An input row that two outputs share has its horizontal pass made once. */
#include "cpu/matched_kernels.h"
#include "cpu/stages/kinds.h"

#include <string.h>

typedef struct tables {
    const tl_matched_kernels *kernels;
    tl_linear_taps taps;
    size_t wide, narrow[2], made; /* in scratch: rows of the input's and the output's width */
} tables;

static tl_status prepare_linear(tl_cpu_setup *setup, tables *own) {
    const tl_stage *stage = setup->stage;
    const tl_axis *axis = &stage->resample.x;
    const size_t count = (size_t)stage->out.width + TL_LINEAR_PADDING;
    int32_t *starts = tl_arena_allocate(setup->arena, count, sizeof *starts);
    int16_t *weights = tl_arena_allocate(setup->arena, count * TL_LINEAR_WEIGHTS, sizeof *weights);
    if (!starts || !weights)
        return TL_ERROR_MEMORY;
    for (int64_t x = 0; x < stage->out.width; x++) {
        starts[x] = axis->first[x] * stage->in.pixel.channels;
        for (int i = 0; i < TL_LINEAR_WEIGHTS; i++)
            weights[x * TL_LINEAR_WEIGHTS + i] = (int16_t)axis->fixed[2 * x + i % 2];
    }
    own->taps = (tl_linear_taps){starts, weights};
    return TL_OK;
}

static size_t wide_samples(const tl_stage *stage) {
    return (size_t)((stage->in.width + stage->resample.x.taps) * stage->in.pixel.channels +
                    TL_MAX_CHANNELS);
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    const bool is_linear = stage->resample.opencv.rule == TL_OPENCV_LINEAR;
    tables *own = tl_arena_allocate(setup->arena, 1, sizeof *own);
    if (!own)
        return TL_ERROR_MEMORY;
    own->kernels = tl_matched_kernels_for(setup->isa);
    own->wide = tl_cpu_reserve(setup, is_linear ? 0 : wide_samples(stage), sizeof(float));
    for (int i = 0; i < 2; i++)
        own->narrow[i] =
            tl_cpu_reserve(setup, (size_t)tl_frame_row_bytes(&stage->out), sizeof(float));
    own->made = tl_cpu_reserve(setup, 2, sizeof(int64_t));
    setup->tables = own;
    setup->skips = true;
    return is_linear ? prepare_linear(setup, own) : TL_OK;
}

/* The input rows whose horizontal pass the two narrow rows hold. */
static int64_t *made_rows(const tl_cpu_band *band) {
    return (int64_t *)(band->scratch + ((const tables *)band->tables)->made);
}

static void start(tl_cpu_band *band) {
    made_rows(band)[0] = made_rows(band)[1] = -1;
    if (band->stage->resample.opencv.rule != TL_OPENCV_LINEAR)
        memset(band->scratch + ((const tables *)band->tables)->wide, 0,
               wide_samples(band->stage) * sizeof(float));
}

static const int16_t *linear_row(tl_cpu_band *band, int64_t y) {
    const tables *own = band->tables;
    int16_t *row = (int16_t *)(band->scratch + own->narrow[y % 2]);
    if (made_rows(band)[y % 2] != y)
        own->kernels->linear_across(own->taps, band->stage->in.pixel.channels,
                                    tl_cpu_input_row(band, y), row, band->stage->out.width);
    made_rows(band)[y % 2] = y;
    return row;
}

static void make_linear(tl_cpu_band *band, int64_t y, uint8_t *out) {
    const tl_axis *axis = &band->stage->resample.y;
    const int16_t *upper = linear_row(band, axis->first[y]);
    const int16_t *lower =
        axis->fixed[2 * y + 1] ? linear_row(band, tl_span_end(axis, y) - 1) : upper;
    ((const tables *)band->tables)
        ->kernels->linear_down(upper, lower, axis->fixed + 2 * y, out,
                               tl_frame_row_bytes(&band->stage->out));
}

static void make_area(tl_cpu_band *band, int64_t y, uint8_t *out) {
    const tl_stage *stage = band->stage;
    const tables *own = band->tables;
    const tl_axis *axis = &stage->resample.y;
    float *wide = (float *)(band->scratch + own->wide),
          *spare = (float *)(band->scratch + own->narrow[0]),
          *sums = (float *)(band->scratch + own->narrow[1]);
    memset(sums, 0, (size_t)tl_frame_row_bytes(&stage->out) * sizeof *sums);
    for (int32_t j = 0; j < axis->count[y]; j++) {
        const bool is_new = *made_rows(band) != axis->first[y] + j;
        *made_rows(band) = axis->first[y] + j;
        if (is_new)
            own->kernels->to_floats(tl_cpu_input_row(band, axis->first[y] + j), wide,
                                    tl_frame_row_bytes(&stage->in));
        own->kernels->add_area(stage, is_new ? wide : NULL, axis->real[y * axis->taps + j], spare,
                               sums);
    }
    own->kernels->store_area(sums, out, tl_frame_row_bytes(&stage->out));
}

static void make_blocks(tl_cpu_band *band, int64_t y, uint8_t *out) {
    const tl_stage *stage = band->stage;
    const tables *own = band->tables;
    const tl_axis *axis = &stage->resample.y;
    int32_t *sums = (int32_t *)(band->scratch + own->wide);
    for (int32_t j = 0; j < axis->count[y]; j++)
        own->kernels->add_block(tl_cpu_input_row(band, axis->first[y] + j), j == 0, sums,
                                tl_frame_row_bytes(&stage->in));
    own->kernels->store_blocks(stage, sums, (int32_t *)(band->scratch + own->narrow[0]), out);
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_opencv_rule rule = band->stage->resample.opencv.rule;
    for (int i = 0; i < count; i++)
        (rule == TL_OPENCV_LINEAR ? make_linear
         : rule == TL_OPENCV_AREA ? make_area
                                  : make_blocks)(band, y + i, rows[i]);
}

const tl_cpu_kind tl_cpu_opencv = {.prepare = prepare, .start = start, .make = make};
