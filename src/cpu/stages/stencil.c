/* One 2D mask over a ring of padded rows: in floats, or in 64 bits where integer_mask.c cannot. */
#include "cpu/stages/flat_mask.h"
#include "cpu/stages/integer_mask.h"
#include "cpu/stages/kinds.h"
#include "cpu/stages/window.h"

typedef struct stencil_tables {
    tl_method method;
    const tl_filter_kernels *kernels;
    tl_ring ring;
    size_t taps, sums; /* in scratch */
} stencil_tables;

static tl_sample ring_sample(const tl_stage *stage) {
    return stage->stencil.whole ? stage->in.pixel.sample : TL_F32;
}

static void fill_slot(tl_cpu_band *band, const uint8_t *const *inputs, uint8_t *const *slots,
                      int count) {
    (void)count;
    const stencil_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    const tl_window *window = &stage->window;
    const int channels = stage->in.pixel.channels, bytes = (int)ring_sample(stage);
    uint8_t *middle = slots[0] + window->radius_x * channels * bytes;
    if (stage->stencil.whole)
        memcpy(middle, inputs[0], (size_t)tl_frame_row_bytes(&stage->in));
    else
        tables->kernels->load_floats(inputs[0], stage->in.pixel, false, (float *)middle,
                                     tl_frame_row_samples(&stage->in));
    tl_pad_row(middle, stage->in.width, window->radius_x, bytes, channels, window->edge,
               window->zero);
}

static void start(tl_cpu_band *band) {
    tl_ring_start(band, &((const stencil_tables *)band->tables)->ring);
}

static void sum_whole(const tl_stage *stage, const tl_taps *taps, int64_t first, int64_t *sums,
                      uint8_t *out, int64_t count) {
    const tl_sample sample = stage->in.pixel.sample;
    for (int64_t i = 0; i < count; i++)
        sums[i] = stage->stencil.bias;
    for (int j = 0; j < taps->count; j++) {
        const int64_t weight = stage->stencil.whole[j];
        const uint8_t *row = taps->rows[j];
        for (int64_t i = 0; i < count; i++)
            sums[i] += weight * tl_word_at(row, sample, first + i);
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t level = tl_max(sums[i], 0) / stage->stencil.divisor;
        tl_set_word(out, sample, i, (uint32_t)tl_min(level, tl_greatest_word(sample)));
    }
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const stencil_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    const tl_pixel pixel = stage->in.pixel;
    const uint8_t *const *window = tl_ring_window(band, &tables->ring, y, count);
    const uint8_t **pointers = (const uint8_t **)(band->scratch + tables->taps);
    const tl_taps taps = {pointers, stage->stencil.real, (int)tl_window_pixels(&stage->window)};
    const int across = (int)tl_window_side(stage->window.radius_x);
    for (int64_t j = 0; j < tl_window_side(stage->window.radius_y) + count - 1; j++)
        for (int64_t i = 0; i < across; i++)
            *pointers++ = window[j] + i * pixel.channels * ring_sample(stage);

    void *sums = band->scratch + tables->sums;
    const int64_t samples = tl_frame_row_samples(&stage->in);
    for (int64_t first = 0; first < samples; first += TL_FLOAT_ROW_SAMPLES) {
        const int64_t length = tl_min(TL_FLOAT_ROW_SAMPLES, samples - first);
        if (stage->stencil.whole) {
            sum_whole(stage, &taps, first, sums, rows[0] + first * pixel.sample, length);
            continue;
        }
        tl_sum_float_rows(tables->kernels, &taps, across, count, first, sums, length);
        for (int64_t k = 0; k < count; k++) {
            tl_fetch_all(tl_cpu_read_ahead(band, length, samples));
            tables->kernels->store_floats((const float *)sums + k * TL_FLOAT_ROW_SAMPLES,
                                          stage->stencil.offset, pixel, false,
                                          rows[k] + first * pixel.sample, length);
        }
    }
    for (int k = 0; k < count; k++)
        tl_finish_row(band, tables->kernels, y + k, rows[k]);
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    if (stage->stencil.whole)
        TL_TRY(tl_flat_mask_prepare(setup, &stage->stencil));
    if (stage->stencil.whole && !setup->tables)
        TL_TRY(tl_integer_mask_prepare(setup, &stage->stencil));
    if (setup->tables)
        return TL_OK;
    stencil_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    const int64_t padded = stage->in.width + 2 * (int64_t)stage->window.radius_x;
    tables->method = (tl_method){start, make};
    tables->kernels = tl_filter_kernels_for(setup->isa);
    setup->batch_rows = stage->stencil.whole ? 1 : TL_FLOAT_ROWS;
    tables->ring = (tl_ring){.fill = fill_slot, .group = 1};
    tl_ring_reserve(setup, &tables->ring, padded * stage->in.pixel.channels * ring_sample(stage));
    const int64_t rows = tl_window_side(stage->window.radius_y) + setup->batch_rows - 1;
    tables->taps = tl_cpu_reserve(setup, (size_t)(rows * tl_window_side(stage->window.radius_x)),
                                  sizeof(uint8_t *));
    tables->sums =
        tl_cpu_reserve(setup, (size_t)TL_FLOAT_ROWS * TL_FLOAT_ROW_SAMPLES, sizeof(float));
    setup->tables = tables;
    setup->method = stage->stencil.whole ? "64-bit sums" : "float sums";
    return TL_OK;
}

const tl_cpu_kind tl_cpu_stencil = {
    .prepare = prepare, .start = tl_start_by_method, .make = tl_make_by_method};
