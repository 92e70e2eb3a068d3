/* Resampling bytes: bringing samples to the cells of pair_sums.h, and levels back to rows.
 *
 * Going down, a cell's samples are neighbours in a row. Going across, they are the same sample of a
 * group of rows, which is transposed on its way in and out. Either way cells pass through a ring
 * that stays in the L1 cache. */
#ifndef TL_CPU_VECTOR_RESAMPLE_U8_H
#define TL_CPU_VECTOR_RESAMPLE_U8_H

#include "cpu/vector/halve.h"
#include "cpu/vector/pair_sums.h"
#include "cpu/vector/read_ahead.h"
#include "cpu/vector/transpose.h"

enum { LANE_SAMPLES = LANE_BYTES / 2 };

/* ---- Across ------------------------------------------------------------------------------- */

/* Outputs are transposed back this many at a time. */
enum { CHUNK_OUTPUTS = LANE_BYTES };

/* The pairs that one transposition makes. */
INLINE int pairs_per_step(int channels) {
    return LANE_SAMPLES / channels;
}

/* With few channels a batch has several groups of rows, so that more cells share a weight. */
INLINE int groups_for(int channels) {
    return (int)tl_min(MOST_CELLS / channels, TL_MAX_BATCH_ROWS / CELL_SAMPLES);
}

/* Brings each sample of a lane's first pixels next to its neighbour's. */
INLINE u8v pairing_order(const tl_paired_axis *axis, int channels) {
    uint8_t order[LANE_BYTES];
    for (int i = 0; i < LANE_BYTES; i++) {
        const int pair = i / 2 / channels, tap = i % 2 ^ tl_pair_is_swapped(axis, pair);
        order[i] = (uint8_t)((pair * axis->spacing + tap) * channels + i / 2 % channels);
    }
    return repeat_lane(order);
}

/* One step of one group of rows. */
INLINE void transpose_in(const uint8_t *const *rows, int64_t offset, u8v order, int channels,
                         bool is_folded, uint8_t *to) {
    u8v pairs[LANE_SAMPLES];
    UNROLL
    for (int i = 0; i < LANE_SAMPLES; i++)
        pairs[i] = shuffle(load_lanes(rows + i, LANE_SAMPLES, offset), order);
    zip_rounds(pairs, LANE_SAMPLES, 2, 3);
    UNROLL
    for (int i = 0; i < pairs_per_step(channels) * channels; i++)
        set_cell(to, i / channels * channels * groups_for(channels) + i % channels, pairs[i],
                 is_folded);
}

/* Where a batch has got to in its input rows. */
typedef struct ring_filler {
    u8v order;
    const uint8_t *const *in;
    uint8_t *ring, *ring_end, *next;
    int64_t entered, offset, step_bytes;
    int groups;
} ring_filler;

INLINE void fill_channels(ring_filler *filler, int64_t end, bool is_folded, int channels) {
    const int step = pairs_per_step(channels), group_bytes = channels * cell_bytes(is_folded);
    ring_filler at = *filler;
    const int groups = groups_for(channels) > 1 ? at.groups : 1;
    for (; at.entered < end; at.entered += step, at.offset += at.step_bytes) {
        for (int g = 0; g < groups; g++) {
            const uint8_t *const *in = at.in + g * CELL_SAMPLES;
            transpose_in(in, at.offset, at.order, channels, is_folded, at.next + g * group_bytes);
        }
        at.next += step * group_bytes * groups_for(channels);
        at.next = at.next == at.ring_end ? at.ring : at.next;
    }
    filler->entered = at.entered;
    filler->offset = at.offset;
    filler->next = at.next;
}

NOT_INLINED void fill_ring(ring_filler *filler, int64_t end, bool is_folded, int channels) {
    if (is_folded)
        FOR_CHANNELS(channels, fill_channels, filler, end, true);
    else
        FOR_CHANNELS(channels, fill_channels, filler, end, false);
}

INLINE void sum_run_of(const tl_paired_axis *axis, const uint8_t *ring, int64_t x, int64_t count,
                       read_ahead *fetching, i16v *levels, int cells, int form) {
    read_ahead ahead = *fetching;
    const int64_t stride = form > 0 ? form : axis->stride;
    const tl_tap_pair *pairs = axis->pairs + x * stride;
    const tl_pair_span *spans = axis->spans + x;
    for (int64_t i = 0; i < count; i++, pairs += stride, levels += cells) {
        fetch_for_round(&ahead);
        sum_pairs(ring, pairs, spans + i, cells, form, levels);
    }
    *fetching = ahead;
}

INLINE void sum_run_cells(const tl_paired_axis *axis, const uint8_t *ring, int64_t x, int64_t count,
                          read_ahead *ahead, i16v *levels, int cells){
    FOR_FORM(form_of(axis), sum_run_of, axis, ring, x, count, ahead, levels, cells)}

NOT_INLINED void sum_run(const tl_paired_axis *axis, const uint8_t *ring, int64_t x, int64_t count,
                         read_ahead *ahead, i16v *levels, int cells) {
    FOR_CHANNELS(cells, sum_run_cells, axis, ring, x, count, ahead, levels);
}

/* Writes a chunk of one group's levels to its rows. Each output has `cells` of them. */
INLINE void transpose_channels(const i16v *levels, int64_t cells, uint8_t *const *rows,
                               int64_t offset, int channels) {
    const int64_t pixel = groups_for(channels) > 1 ? cells : channels;
    UNROLL
    for (int first = 0; first < CHUNK_OUTPUTS * channels; first += LANE_BYTES) {
        u8v bytes[LANE_SAMPLES];
        UNROLL
        for (int i = 0; i < LANE_SAMPLES; i++) {
            const int a = first + 2 * i, b = a + 1;
            bytes[i] = pack_bytes(levels[a / channels * pixel + a % channels],
                                  levels[b / channels * pixel + b % channels]);
        }
        zip_rounds(bytes, LANE_SAMPLES, 1, 4);
        UNROLL
        for (int i = 0; i < LANE_SAMPLES; i++)
            store_lanes(rows + i, LANE_SAMPLES, offset + first, bytes[i]);
    }
}

NOT_INLINED void transpose_out(const i16v *levels, int cells, uint8_t *const *rows, int64_t offset,
                               int channels) {
    FOR_CHANNELS(channels, transpose_channels, levels, cells, rows, offset);
}

static void across_u8(const tl_resampler *self, const tl_resample_rows *rows) {
    const tl_paired_axis *axis = self->weights;
    const int channels = self->channels, groups = (int)tl_divide_up(rows->count, CELL_SAMPLES);
    const int cells = channels * groups;
    ring_filler filler = {.order = pairing_order(axis, channels),
                          .in = rows->in,
                          .ring = rows->scratch,
                          .ring_end = tl_start_ring(axis, rows->scratch),
                          .next = rows->scratch,
                          .offset = axis->origin * channels,
                          .step_bytes =
                              (int64_t)pairs_per_step(channels) * axis->spacing * channels,
                          .groups = groups};
    read_ahead ahead = {.in = rows->in, .offset = filler.offset, .rows = groups * CELL_SAMPLES};
    const int64_t lead = axis->ring_pairs * axis->spacing * channels + TL_ALIGNMENT;
    const int run_bits = __builtin_ctz((unsigned)axis->run);
    i16v levels[CHUNK_OUTPUTS * MOST_CELLS];
    if (self->outputs < CHUNK_OUTPUTS)
        memset(levels, 0, sizeof levels);
    for (int64_t chunk = 0; chunk < self->outputs; chunk += CHUNK_OUTPUTS) {
        const int64_t end = tl_min(chunk + CHUNK_OUTPUTS, self->outputs);
        for (int64_t x = chunk; x < end; x += axis->run) {
            const int64_t count = tl_min(axis->run, end - x);
            fill_ring(&filler, axis->spans[x + count - 1].end, axis->is_folded, channels);
            const int64_t lines = lines_to_fetch(&ahead, filler.offset, filler.offset + lead);
            ahead.lines_per_round = (int)(lines >> run_bits);
            sum_run(axis, rows->scratch, x, count, &ahead, levels + (x - chunk) * cells, cells);
        }
        for (int g = 0; g < groups; g++)
            transpose_out(levels + g * channels, cells, rows->out + g * CELL_SAMPLES,
                          chunk * channels, channels);
    }
}

static tl_status prepare_across_u8(tl_cpu_setup *setup, tl_resampler *self) {
    TL_TRY(prepare_halving(setup, self));
    if (self->weights)
        return TL_OK;
    const int groups = groups_for(self->channels);
    const tl_pair_ring ring = {.pair_bytes = groups * self->channels * VECTOR_BYTES,
                               .most_multiple = 1,
                               .longest_run = CHUNK_OUTPUTS,
                               .cached_bytes = RING_BYTES,
                               .step = pairs_per_step(self->channels),
                               .effort = 1.7};
    TL_TRY(tl_pair_taps(setup, self, ring));
    if (self->weights) {
        self->kernel = across_u8;
        setup->batch_rows = groups * CELL_SAMPLES;
    }
    return TL_OK;
}

/* ---- Across, with more bands than a sum has cells ----------------------------------------- */

/* A pair has a cell for each band. They come LANE_SAMPLES at a time, from both of its pixels. */
NOT_INLINED void fill_bands(ring_filler *filler, const tl_paired_axis *axis, int64_t end,
                            int bands) {
    for (; filler->entered < end; filler->entered++, filler->offset += filler->step_bytes) {
        const int64_t swap = tl_pair_is_swapped(axis, filler->entered) ? bands : 0;
        for (int first = 0; first < bands; first += LANE_BYTES) {
            u8v low[LANE_SAMPLES], high[LANE_SAMPLES];
            UNROLL
            for (int i = 0; i < LANE_SAMPLES; i++) {
                const u8v a =
                    load_lanes(filler->in + i, LANE_SAMPLES, filler->offset + first + swap);
                const u8v b =
                    load_lanes(filler->in + i, LANE_SAMPLES, filler->offset + first + bands - swap);
                low[i] = zip_low(a, b, 1);
                high[i] = zip_high(a, b, 1);
            }
            zip_rounds(low, LANE_SAMPLES, 2, 3);
            UNROLL
            for (int i = 0; i < LANE_SAMPLES; i++)
                set_cell(filler->next, first + i, low[i], axis->is_folded);
            if (first + LANE_SAMPLES >= bands)
                break;
            zip_rounds(high, LANE_SAMPLES, 2, 3);
            UNROLL
            for (int i = 0; i < LANE_SAMPLES; i++)
                set_cell(filler->next, first + LANE_SAMPLES + i, high[i], axis->is_folded);
        }
        filler->next += axis->pair_bytes;
        filler->next = filler->next == filler->ring_end ? filler->ring : filler->next;
    }
}

/* `levels` has a chunk of outputs for each group of cells in turn. */
NOT_INLINED void transpose_bands(const i16v *levels, int bands, int64_t outputs,
                                 uint8_t *const *rows, int64_t offset) {
    i16v in_order[CHUNK_OUTPUTS * TL_MOST_BANDS + MOST_CELLS];
    for (int x = 0; x < CHUNK_OUTPUTS; x++)
        for (int first = 0; first < bands; first += MOST_CELLS) {
            const i16v *group =
                levels + first * CHUNK_OUTPUTS + x * tl_min(MOST_CELLS, bands - first);
            UNROLL
            for (int c = 0; c < MOST_CELLS; c++)
                in_order[x * bands + first + c] = group[c];
        }
    for (int piece = 0; piece * LANE_BYTES < outputs * bands; piece++)
        transpose_channels(in_order + piece * LANE_BYTES, 1, rows, offset + piece * LANE_BYTES, 1);
}

static void across_bands_u8(const tl_resampler *self, const tl_resample_rows *rows) {
    const tl_paired_axis *axis = self->weights;
    const int bands = self->channels;
    ring_filler filler = {.in = rows->in,
                          .ring = rows->scratch,
                          .ring_end = tl_start_ring(axis, rows->scratch),
                          .next = rows->scratch,
                          .offset = axis->origin * bands,
                          .step_bytes = (int64_t)axis->spacing * bands};
    read_ahead ahead = {.in = rows->in, .offset = filler.offset, .rows = CELL_SAMPLES};
    const int64_t lead = axis->ring_pairs * filler.step_bytes + TL_ALIGNMENT;
    i16v levels[CHUNK_OUTPUTS * (TL_MOST_BANDS + MOST_CELLS)];
    memset(levels, 0, CHUNK_OUTPUTS * (size_t)(bands + MOST_CELLS) * sizeof *levels);
    for (int64_t chunk = 0; chunk < self->outputs; chunk += CHUNK_OUTPUTS) {
        const int64_t end = tl_min(chunk + CHUNK_OUTPUTS, self->outputs);
        for (int64_t x = chunk; x < end; x += axis->run) {
            const int64_t count = tl_min(axis->run, end - x);
            fill_bands(&filler, axis, axis->spans[x + count - 1].end, bands);
            const int64_t lines = lines_to_fetch(&ahead, filler.offset, filler.offset + lead);
            ahead.lines_per_round = (int)(lines / (axis->run * (bands / MOST_CELLS)));
            for (int first = 0; first < bands; first += MOST_CELLS) {
                const int cells = (int)tl_min(MOST_CELLS, bands - first);
                sum_run(axis, rows->scratch + first * cell_bytes(axis->is_folded), x, count, &ahead,
                        levels + first * CHUNK_OUTPUTS + (x - chunk) * cells, cells);
            }
        }
        transpose_bands(levels, bands, end - chunk, rows->out, chunk * bands);
    }
}

static tl_status prepare_across_bands_u8(tl_cpu_setup *setup, tl_resampler *self) {
    const tl_pair_ring ring = {.pair_bytes =
                                   (int)tl_round_up(self->channels, LANE_SAMPLES) * VECTOR_BYTES,
                               .most_multiple = 1,
                               .longest_run = CHUNK_OUTPUTS,
                               .cached_bytes = RING_BYTES,
                               .step = 1,
                               .effort = 1.7};
    TL_TRY(tl_pair_taps(setup, self, ring));
    if (self->weights) {
        self->kernel = across_bands_u8;
        setup->batch_rows = CELL_SAMPLES;
    }
    return TL_OK;
}

/* ---- Down --------------------------------------------------------------------------------- */

/* A strip is a few blocks wide, and the ring holds it for one output row. */
enum { BLOCK_BYTES = MOST_CELLS * CELL_SAMPLES };
enum { WIDEST_STRIP_BYTES = 512, DOWN_BATCH_ROWS = 16 };

/* A strong shrink reads a few bytes each of hundreds of rows, which no processor foresees. */
enum { FETCHED_RUN_BYTES = 256, FETCHED_PAIRS_AHEAD = 6 };

/* Rows start anywhere in a cache line, and the block before has brought this one's first. */
INLINE void fetch_block(const uint8_t *row, int64_t offset) {
    UNROLL
    for (int line = 0; line < BLOCK_BYTES; line += TL_ALIGNMENT)
        fetch(row, offset + line + TL_ALIGNMENT - 1);
}

INLINE void fetch_pair(const uint8_t *const *rows, int64_t begin, int64_t end) {
    for (int64_t x = begin; x < end; x += TL_ALIGNMENT) {
        fetch(rows[0], x);
        fetch(rows[1], x);
    }
}

INLINE void zip_in(const uint8_t *upper, const uint8_t *lower, int64_t bytes, bool is_folded,
                   uint8_t *to) {
    for (int64_t x = 0; x < bytes; x += BLOCK_BYTES, to += MOST_CELLS * cell_bytes(is_folded)) {
        UNROLL
        for (int v = 0; v < MOST_CELLS / 2; v++) {
            const u8v a = load_once(upper + x + v * VECTOR_BYTES);
            const u8v b = load_once(lower + x + v * VECTOR_BYTES);
            set_cell(to, 2 * v, zip_low(a, b, 1), is_folded);
            set_cell(to, 2 * v + 1, zip_high(a, b, 1), is_folded);
        }
    }
}

INLINE void sum_strip(const uint8_t *ring, const tl_tap_pair *restrict pairs, tl_pair_span span,
                      uint8_t *restrict out, int64_t bytes, int form) {
    for (int64_t x = 0; x < bytes;
         x += BLOCK_BYTES, ring += MOST_CELLS * cell_bytes(form == FORM_FOLDED)) {
        i16v levels[MOST_CELLS];
        sum_pairs(ring, pairs, &span, MOST_CELLS, form, levels);
        UNROLL
        for (int v = 0; v < MOST_CELLS / 2; v++)
            store(out + x + v * VECTOR_BYTES, pack_bytes(levels[2 * v], levels[2 * v + 1]));
        fetch_block(out + bytes, x);
    }
}

INLINE void down_rows(const tl_resampler *self, const tl_resample_rows *batch, int form) {
    const tl_paired_axis axis = *(const tl_paired_axis *)self->weights;
    const tl_resample_rows rows = *batch;
    const int64_t top = self->axis->first[rows.y], width = self->samples;
    const int64_t first = (top - axis.origin) / axis.spacing;
    const bool is_folded = form == FORM_FOLDED, is_long = is_folded || form == FORM_LONG;
    const int64_t strip = axis.pair_bytes / cell_bytes(is_folded) * CELL_SAMPLES;
    uint8_t *const ring = rows.scratch, *const ring_end = tl_start_ring(&axis, ring);
    uint8_t *const start = ring + first % axis.ring_pairs * axis.pair_bytes;
    const int64_t end = axis.spans[rows.y + rows.count - 1].end;
    int64_t turns = 1;
    while (is_long && 2 * turns * strip <= FETCHED_RUN_BYTES)
        turns *= 2;
    for (int64_t x = 0, bytes, turn = 0; x < width; x += bytes, turn++) {
        /* A last block overlaps the one before it. Rows under a block wide spill. */
        x = tl_min(x, tl_max(0, width - BLOCK_BYTES));
        bytes = tl_clamp((width - x) & -BLOCK_BYTES, BLOCK_BYTES, strip);
        const uint8_t *const *in = rows.in + (axis.origin + first * axis.spacing - top);
        /* Rows start anywhere in a line: this is in the first that the strip does not touch. */
        const int64_t beyond = x + bytes + TL_ALIGNMENT - 1;
        const int64_t run = tl_min(turns * strip, width - x - bytes);
        uint8_t *next = start;
        for (int64_t i = 0, entered = first; i < rows.count; i++) {
            const tl_pair_span span = axis.spans[rows.y + i];
            for (; entered < span.end; entered++, in += axis.spacing) {
                /* Pairs take turns to ask the memory for their next few strips. By their time
                 * those have sunk to the second cache, and are asked for again. */
                if (((turn + entered) & (turns - 1)) == 0)
                    fetch_pair(in, beyond, beyond + run);
                if (is_long && entered + FETCHED_PAIRS_AHEAD < end)
                    fetch_pair(in + FETCHED_PAIRS_AHEAD * axis.spacing, x, beyond);
                const bool swaps = is_folded && tl_pair_is_swapped(&axis, entered);
                zip_in(in[swaps] + x, in[!swaps] + x, bytes, is_folded, next);
                next = next + axis.pair_bytes == ring_end ? ring : next + axis.pair_bytes;
            }
            sum_strip(ring, axis.pairs + (rows.y + i) * axis.stride, span, rows.out[i] + x, bytes,
                      form);
        }
    }
}

static void down_u8(const tl_resampler *self, const tl_resample_rows *rows) {
    FOR_FORM(form_of(self->weights), down_rows, self, rows)
}

static tl_status prepare_down_u8(tl_cpu_setup *setup, tl_resampler *self) {
    const tl_pair_ring ring = {.pair_bytes = MOST_CELLS * VECTOR_BYTES,
                               .most_multiple = WIDEST_STRIP_BYTES / BLOCK_BYTES,
                               .longest_run = 1,
                               .cached_bytes = RING_BYTES,
                               .step = 1,
                               .effort = 1.2};
    TL_TRY(tl_pair_taps(setup, self, ring));
    if (self->weights) {
        self->kernel = down_u8;
        setup->batch_rows = DOWN_BATCH_ROWS;
        setup->spills = self->samples < BLOCK_BYTES;
    }
    return TL_OK;
}

#endif
