/* A vertical resample with too many taps to hold their rows. It holds one block of them, and as
 * input rows pass, adds each block that they complete to the sums of its output row. Only the few
 * output rows whose spans overlap have sums at a time. */
#include "cpu/resample.h"

typedef struct long_tables {
    const tl_resampler *resampler;
    int64_t live_rows;
    size_t array_bytes; /* from one array of sums to the next */
    size_t sums, cursor;
} long_tables;

static bool is_u8(const tl_stage *stage) {
    return stage->in.pixel.sample == TL_U8;
}

static int64_t span_end(const tl_axis *axis, int64_t y) {
    return axis->first[y] + axis->count[y];
}

/* The most output rows that have begun when one of them ends. */
static int64_t count_live_rows(const tl_axis *axis, int64_t outputs) {
    int64_t most = 1;
    for (int64_t y = 0, begun = 0; y < outputs; y++) {
        while (begun < outputs && axis->first[begun] < span_end(axis, y))
            begun++;
        most = tl_max(most, begun - y);
    }
    return most;
}

static tl_status prepare(tl_cpu_setup *setup) {
    long_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    TL_TRY(tl_prepare_resampler(setup, TL_RESAMPLE_LONG));
    const tl_resampler *self = tables->resampler = setup->tables;
    tables->live_rows = count_live_rows(self->axis, self->outputs);
    tables->array_bytes = (size_t)tl_round_up(self->samples * TL_F32 + TL_ROW_SLACK, TL_ALIGNMENT);
    tables->sums = tl_cpu_reserve(setup, (size_t)tables->live_rows * (is_u8(setup->stage) ? 1 : 2),
                                  tables->array_bytes);
    tables->cursor = tl_cpu_reserve(setup, 1, sizeof(int64_t));
    setup->tables = tables;
    setup->held_rows = TL_SUM_BLOCK;
    setup->method = "a long filter, which adds input rows to running sums";
    return TL_OK;
}

/* The next input row to look at. */
static int64_t *cursor_of(const tl_cpu_band *band) {
    return (int64_t *)(band->scratch + ((const long_tables *)band->tables)->cursor);
}

static tl_row_sums sums_of(const tl_cpu_band *band, int64_t y) {
    const long_tables *tables = band->tables;
    const size_t arrays = is_u8(band->stage) ? 1 : 2;
    uint8_t *first = band->scratch + tables->sums +
                     (size_t)(y % tables->live_rows) * arrays * tables->array_bytes;
    if (is_u8(band->stage))
        return (tl_row_sums){.whole = (int32_t *)first};
    return (tl_row_sums){.total = (float *)first, .excess = (float *)(first + tables->array_bytes)};
}

static void start(tl_cpu_band *band) {
    *cursor_of(band) = band->input_top;
}

/* Adds the block of output row y that ends with input row `last`, if it has one. */
static void add_block_ending(tl_cpu_band *band, int64_t y, int64_t last) {
    const long_tables *tables = band->tables;
    const tl_resampler *self = tables->resampler;
    const int64_t tap = last - self->axis->first[y], count = self->axis->count[y];
    const int taps = (int)(tap % TL_SUM_BLOCK) + 1;
    if (tap >= count || (taps < TL_SUM_BLOCK && tap < count - 1))
        return;
    const tl_row_sums sums = sums_of(band, y);
    if (tap < TL_SUM_BLOCK && is_u8(band->stage)) {
        memset(sums.whole, 0, tables->array_bytes);
    } else if (tap < TL_SUM_BLOCK) {
        /* Adding to minus zero changes no bit of a sum that is one block. */
        for (int64_t i = 0; i < self->samples; i++)
            sums.total[i] = count > TL_SUM_BLOCK ? 0.0f : -0.0f;
        memset(sums.excess, 0, tables->array_bytes);
    }
    const uint8_t *in[TL_SUM_BLOCK];
    for (int j = 0; j < taps; j++)
        in[j] = tl_cpu_input_row(band, last - (taps - 1) + j);
    self->add_block(self, in, y * self->axis->taps + tap - (taps - 1), taps, &sums);
}

static void make_row(tl_cpu_band *band, int64_t y, uint8_t *out) {
    const tl_resampler *self = ((const long_tables *)band->tables)->resampler;
    const tl_axis *axis = self->axis;
    int64_t *cursor = cursor_of(band);
    for (; *cursor < span_end(axis, y); ++*cursor) {
        if (tl_cpu_band_is_dropped(band))
            return;
        for (int64_t live = y; live < band->bottom && axis->first[live] <= *cursor; live++)
            add_block_ending(band, live, *cursor);
    }
    const tl_row_sums sums = sums_of(band, y);
    if (is_u8(band->stage))
        for (int64_t i = 0; i < self->samples; i++)
            out[i] = tl_resampled_byte((uint32_t)sums.whole[i]);
    else
        memcpy(out, sums.total, (size_t)self->samples * sizeof(float));
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    for (int i = 0; i < count; i++)
        make_row(band, y + i, rows[i]);
}

const tl_cpu_kind tl_cpu_long_filter = {.prepare = prepare, .start = start, .make = make};
