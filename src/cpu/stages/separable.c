/* Blur and sharpen. Each input row is summed along x into a ring. Several output rows are then
 * summed from the ring a strip at a time, so that a tall window is fetched once for all of them. */
#include "cpu/stages/kinds.h"
#include "cpu/stages/window.h"

enum {
    CACHED_RING_BYTES = 256 << 10, /* a larger ring is read in batches */
    TALL_WINDOW = 11,              /* with so many fixed taps, so is one over STRIP_BYTES */
    BATCH_ROWS = 16,
    FLOAT_BATCH_ROWS = 32,
    TALL_FLOAT_STRIP = 48,  /* samples: whole pixels, and whole rounds of sum_float_rows */
    STRIP_BYTES = 24 << 10, /* of all of a strip's rows */
    STRIP_UNIT = 128        /* samples: whole pixels of alpha, and whole rounds of any kernel */
};

typedef struct separable_tables {
    const tl_filter_kernels *kernels;
    tl_ring ring;
    int sum_bytes;
    int64_t strip;
    size_t padded, taps, sums; /* in scratch */
} separable_tables;

static bool is_weighted(const tl_stage *stage) {
    return stage->window.alpha == TL_ALPHA_WEIGHTED;
}

static void sum_along_x(tl_cpu_band *band, const uint8_t *const *inputs, uint8_t *const *slots,
                        int count) {
    (void)count;
    const separable_tables *tables = band->tables;
    const tl_filter_kernels *kernels = tables->kernels;
    const tl_stage *stage = band->stage;
    const tl_separable *blur = &stage->separable;
    const int64_t samples = tl_frame_row_samples(&stage->in);
    const uint8_t **pointers = (const uint8_t **)(band->scratch + tables->taps);
    const tl_taps taps = {pointers, blur->fixed ? (const void *)blur->fixed : blur->real_x,
                          (int)tl_window_side(stage->window.radius_x)};
    void *middle = (void *)pointers[stage->window.radius_x];
    if (blur->fixed)
        kernels->load_fixed(inputs[0], middle, samples);
    else
        kernels->load_floats(inputs[0], stage->in.pixel, is_weighted(stage), middle, samples);
    tl_pad_row(middle, stage->in.width, stage->window.radius_x, tables->sum_bytes,
               stage->in.pixel.channels, stage->window.edge, 0);
    if (blur->fixed)
        kernels->sum_fixed(&taps, tl_cpu_read_ahead(band, 1, 1), (uint16_t *)slots[0], samples);
    else
        kernels->sum_floats_along(&taps, stage->in.pixel.channels, (float *)slots[0], samples);
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    separable_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    const int64_t across = tl_window_side(stage->window.radius_x);
    const int64_t down = tl_window_side(stage->window.radius_y);
    const int bytes = stage->separable.fixed ? sizeof(uint16_t) : sizeof(float);
    const int64_t row_bytes = tl_frame_row_samples(&stage->in) * bytes;
    tables->kernels = tl_filter_kernels_for(setup->isa);
    tables->sum_bytes = bytes;
    tables->strip = TL_STRIP_SAMPLES;
    if (!stage->separable.fixed) {
        const int64_t batch =
            down * row_bytes > CACHED_RING_BYTES ? tl_min(down, FLOAT_BATCH_ROWS) : 1;
        setup->batch_rows = (int)tl_round_up(batch, TL_FLOAT_ROWS);
        tables->strip = down > FLOAT_BATCH_ROWS ? TALL_FLOAT_STRIP : TL_FLOAT_ROW_SAMPLES;
    } else if (down * row_bytes > (down < TALL_WINDOW ? CACHED_RING_BYTES : STRIP_BYTES)) {
        setup->batch_rows = (int)tl_min(down, BATCH_ROWS);
        const int64_t units = STRIP_BYTES / ((down + setup->batch_rows) * bytes * STRIP_UNIT);
        tables->strip = tl_clamp(units * STRIP_UNIT, STRIP_UNIT, TL_STRIP_SAMPLES);
    }
    tables->ring = (tl_ring){.fill = sum_along_x, .group = 1};
    tl_ring_reserve(setup, &tables->ring, row_bytes);
    tables->padded = tl_cpu_reserve(setup, (size_t)(stage->in.width + across + TL_FLOAT_EXTRA_TAPS),
                                    (size_t)stage->in.pixel.channels * bytes);
    tables->taps = tl_cpu_reserve(setup, (size_t)across + TL_FLOAT_EXTRA_TAPS, sizeof(uint8_t *));
    tables->sums = tl_cpu_reserve(setup, (size_t)TL_FLOAT_ROWS * TL_FLOAT_ROW_SAMPLES, bytes);
    setup->tables = tables;
    setup->method = stage->separable.fixed ? "16-bit sums" : "float sums";
    return TL_OK;
}

static void start(tl_cpu_band *band) {
    const separable_tables *tables = band->tables;
    const int64_t step = band->stage->in.pixel.channels * tables->sum_bytes;
    const uint8_t **pointers = (const uint8_t **)(band->scratch + tables->taps);
    for (int64_t i = 0; i < tl_window_side(band->stage->window.radius_x) + TL_FLOAT_EXTRA_TAPS; i++)
        pointers[i] = band->scratch + tables->padded + i * step;
    tl_ring_start(band, &tables->ring);
}

/* Part of one output row, from floats. `in` is the input's own row, if the stage sharpens. */
static void store_sums(const tl_cpu_band *band, const void *sums, const uint8_t *in, uint8_t *row,
                       int64_t first, int64_t count) {
    const tl_filter_kernels *kernels = ((const separable_tables *)band->tables)->kernels;
    const tl_stage *stage = band->stage;
    const tl_separable *blur = &stage->separable;
    const int64_t skip = first * stage->in.pixel.sample;
    if (in)
        kernels->sharpen_floats(sums, stage, in + skip, row + skip, count);
    else
        kernels->store_floats(sums, blur->offset, stage->in.pixel, is_weighted(stage), row + skip,
                              count);
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const separable_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    const tl_separable *blur = &stage->separable;
    const uint8_t *const *window = tl_ring_window(band, &tables->ring, y, count);
    const uint8_t *inputs[FLOAT_BATCH_ROWS];
    for (int k = 0; k < count; k++)
        inputs[k] = blur->sharpens ? tl_cpu_input_row(band, y + k) : NULL;
    const int64_t samples = tl_frame_row_samples(&stage->in);
    tl_taps taps = {.weights = blur->fixed ? (const void *)blur->fixed : blur->real_y,
                    .count = (int)tl_window_side(stage->window.radius_y)};
    void *sums = band->scratch + tables->sums;
    for (int64_t first = 0; first < samples; first += tables->strip) {
        const int64_t length = tl_min(tables->strip, samples - first);
        for (int k = 0; k < count; k++) {
            taps.rows = window + k;
            if (blur->fixed) {
                tables->kernels->finish_fixed(&taps, blur->fixed_amount, inputs[k], rows[k], first,
                                              first + length);
                continue;
            }
            const int64_t place = k % TL_FLOAT_ROWS;
            if (place == 0)
                tl_sum_float_rows(tables->kernels, &taps, 1, (int)tl_min(count - k, TL_FLOAT_ROWS),
                                  first, sums, length);
            if (tables->strip == TL_FLOAT_ROW_SAMPLES)
                tl_fetch_all(tl_cpu_read_ahead(band, length, samples));
            store_sums(band, (const float *)sums + place * TL_FLOAT_ROW_SAMPLES, inputs[k], rows[k],
                       first, length);
        }
    }
    for (int k = 0; k < count; k++)
        tl_finish_row(band, tables->kernels, y + k, rows[k]);
}

const tl_cpu_kind tl_cpu_separable = {.prepare = prepare, .start = start, .make = make};
