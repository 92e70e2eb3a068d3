/* TL_STAGE_RESAMPLE, down, by the shares of accumulate.h: cuts the input into batches, and the
 * outputs' taps into shares. */
#include "cpu/accumulate.h"

enum { MOST_MADE_ROWS = 16 };

typedef struct accumulate_tables {
    void (*kernel)(const tl_accumulated_batch *batch);
    const tl_point *widening;
    int64_t live_rows;
    size_t arrays, array_bytes; /* of each such row */
    size_t sums, shares, cursor;
} accumulate_tables;

/* The most output rows that have begun when one of them ends. */
static int64_t count_live_rows(const tl_axis *axis, int64_t outputs) {
    int64_t most = 1;
    for (int64_t y = 0, begun = 0; y < outputs; y++) {
        while (begun < outputs && axis->first[begun] < tl_span_end(axis, y))
            begun++;
        most = tl_max(most, begun - y);
    }
    return most;
}

/* With no pass across before it, its rows are long, and no cache holds as many as it has taps. */
bool tl_cpu_accumulates(const tl_stage *stage) {
    return !stage->resample.x.taps && stage->resample.y.real &&
           stage->out.height <= stage->in.height;
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    const tl_axis *axis = &stage->resample.y;
    accumulate_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    const tl_accumulators *vector = TL_FOR_ISA(setup->isa, tl_accumulators);
    const tl_accumulators *kernels = vector ? vector : &tl_accumulators_c;
    const bool is_u8 = stage->out.pixel.sample == TL_U8;
    const int64_t outputs = stage->out.height,
                  inputs = tl_span_end(axis, outputs - 1) - axis->first[0];
    const int64_t samples = stage->out.width * stage->out.pixel.channels;
    setup->batch_rows = (int)tl_clamp(TL_ACCUMULATED_ROWS * outputs / inputs, 1, MOST_MADE_ROWS);
    tables->kernel = is_u8 ? kernels->bytes : kernels->floats;
    tables->widening = setup->widening;
    tables->live_rows = count_live_rows(axis, outputs);
    tables->arrays = is_u8 || axis->taps <= TL_SUM_BLOCK ? 1 : 3;
    /* One more line spreads the arrays over the cache's sets. */
    tables->array_bytes = (size_t)(tl_round_up(samples, TL_ROW_SLACK) * TL_F32 + TL_ALIGNMENT);
    tables->sums =
        tl_cpu_reserve(setup, (size_t)tables->live_rows * tables->arrays, tables->array_bytes);
    tables->shares =
        tl_cpu_reserve(setup, 2 * (size_t)(tables->live_rows + MOST_MADE_ROWS), sizeof(tl_share));
    tables->cursor = tl_cpu_reserve(setup, 1, sizeof(int64_t));
    setup->tables = tables;
    setup->held_rows = TL_ACCUMULATED_ROWS;
    setup->spills = true;
    setup->method = "adds input rows to running sums";
    return TL_OK;
}

/* The first input row that no batch has had. */
static int64_t *cursor_of(const tl_cpu_band *band) {
    return (int64_t *)(band->scratch + ((const accumulate_tables *)band->tables)->cursor);
}

static void start(tl_cpu_band *band) {
    *cursor_of(band) = band->input_top;
}

/* Output row y takes input rows `begin` .. `end` - 1, of a batch that starts at `top`. */
static void add_shares(const tl_cpu_band *band, tl_accumulated_batch *batch, int64_t top, int64_t y,
                       int64_t begin, int64_t end, uint8_t *out) {
    const accumulate_tables *tables = band->tables;
    const int64_t first = batch->axis->first[y], count = batch->axis->count[y];
    const bool has_blocks = tables->arrays > 1 && count > TL_SUM_BLOCK;
    const int64_t block = has_blocks ? TL_SUM_BLOCK : count;
    uint8_t *sums = band->scratch + tables->sums +
                    (size_t)(y % tables->live_rows) * tables->arrays * tables->array_bytes;
    for (int64_t tap = begin - first, last; tap < end - first; tap = last) {
        last = tl_min(end - first, tap - tap % block + block);
        batch->shares[batch->share_count++] =
            (tl_share){.row = (int)(first + tap - top),
                       .taps = (int)(last - tap),
                       .weight = y * batch->axis->taps + tap,
                       .resumes = tap % block > 0,
                       .ends_block = has_blocks && (last % block == 0 || last == count),
                       .has_total = tap >= block,
                       .sums = sums,
                       .total = has_blocks ? sums + tables->array_bytes : NULL,
                       .excess = has_blocks ? sums + 2 * tables->array_bytes : NULL,
                       .out = last == count ? out : NULL};
    }
}

/* Spans that an edge cuts end together. So that each row is ended by the call that asks for it, it
 * leaves its last tap until then. */
static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const accumulate_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    const tl_axis *axis = &stage->resample.y;
    const int64_t last_end = tl_span_end(axis, y + count - 1);
    int64_t *cursor = cursor_of(band), oldest = y;
    while (oldest < y + count && !tl_cpu_band_is_dropped(band)) {
        const int64_t top = tl_clamp(*cursor, axis->first[oldest], tl_span_end(axis, oldest) - 1);
        const int64_t left = last_end - top;
        tl_accumulated_batch batch = {
            .axis = axis,
            .widening = tables->widening,
            .samples = stage->out.width * stage->out.pixel.channels,
            .rows = (int)tl_divide_up(left, tl_divide_up(left, TL_ACCUMULATED_ROWS)),
            .shares = (tl_share *)(band->scratch + tables->shares)};
        const int64_t bottom = top + batch.rows;
        for (int i = 0; i < batch.rows; i++)
            batch.in[i] = tl_cpu_input_row(band, top + i);
        for (int64_t live = oldest; live < band->bottom && axis->first[live] < bottom; live++) {
            const int64_t end = tl_span_end(axis, live);
            const bool is_asked = live < y + count;
            add_shares(band, &batch, top, live, tl_clamp(*cursor, axis->first[live], end - 1),
                       tl_min(bottom, end - !is_asked), is_asked ? rows[live - y] : NULL);
            oldest += is_asked && end <= bottom;
        }
        tables->kernel(&batch);
        *cursor = bottom;
    }
}

const tl_cpu_kind tl_cpu_accumulation = {.prepare = prepare, .start = start, .make = make};
