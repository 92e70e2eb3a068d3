/* Resampling bytes, with the weights of tap_pairs.h.
 *
 * A cell is one pair of taps for CELL_SAMPLES samples that have the same weights, so that a weight
 * is broadcast and no lane is idle. Going down, those are neighbours in a row. Going across, they
 * are the same sample of a batch of rows, which is transposed on its way in and out. Either way
 * cells pass through a ring that stays in the L1 cache, and both axes share one inner loop.
 *
 * The includer supplies the types `cell` and `cell_sums`, and their operations. */
#ifndef TL_CPU_VECTOR_RESAMPLE_U8_H
#define TL_CPU_VECTOR_RESAMPLE_U8_H

#include "cpu/tap_pairs.h"
#include "cpu/vector/transpose.h"

enum { CELL_SAMPLES = VECTOR_BYTES / 2, LANE_SAMPLES = LANE_BYTES / 2, MOST_CELLS = 4 };

/* One output: `cells` vectors of levels, not yet clamped, from as many cells a pair. */
INLINE void sum_pairs(const uint8_t *ring, const tl_tap_pair *pair, tl_pair_span span, int cells,
                      i16v *levels) {
    const tl_tap_pair *const small = pair + span.full, *const end = pair + span.count;
    cell_sums sums[MOST_CELLS];
    UNROLL
    for (int c = 0; c < cells; c++)
        sums[c] = first_products((const cell *)(ring + pair->place) + c, *pair);
    for (pair++; pair < small; pair++) {
        const cell *from = (const cell *)(ring + pair->place);
        PIN_POINTER(from);
        UNROLL
        for (int c = 0; c < cells; c++) {
            add_low_limbs(&sums[c], from + c, *pair);
            add_high_limbs(&sums[c], from + c, *pair);
        }
    }
    for (; pair < end; pair++) {
        const cell *from = (const cell *)(ring + pair->place);
        PIN_POINTER(from);
        UNROLL
        for (int c = 0; c < cells; c++)
            add_low_limbs(&sums[c], from + c, *pair);
    }
    UNROLL
    for (int c = 0; c < cells; c++)
        levels[c] = levels_of(sums[c]);
}

/* ---- Across ------------------------------------------------------------------------------- */

/* Each row is fetched this far ahead, on every fourth step. */
enum { READ_AHEAD_BYTES = 256, ROWS_FETCHED = CELL_SAMPLES / 4 };

/* The pairs that one transposition makes. */
INLINE int pairs_per_step(int channels) {
    return LANE_SAMPLES / channels;
}

/* Brings each sample of a lane's first pixels next to its neighbour's. */
INLINE u8v pairing_order(int channels, int spacing) {
    uint8_t order[LANE_BYTES];
    for (int i = 0; i < LANE_BYTES; i++)
        order[i] = (uint8_t)((i / 2 / channels * spacing + i % 2) * channels + i / 2 % channels);
    return repeat_lane(order);
}

INLINE void transpose_in(const uint8_t *const *rows, int64_t offset, u8v order, int cells,
                         cell *to) {
    u8v pairs[LANE_SAMPLES];
    UNROLL
    for (int i = 0; i < LANE_SAMPLES; i++)
        pairs[i] = shuffle(load_lanes(rows + i, LANE_SAMPLES, offset), order);
    zip_rounds(pairs, LANE_SAMPLES, 2, 3);
    UNROLL
    for (int i = 0; i < cells; i++)
        set_cell(to + i, pairs[i]);
}

/* Writes LANE_BYTES columns of levels to the rows. */
INLINE void transpose_out(const i16v *levels, uint8_t *const *rows, int64_t offset) {
    u8v bytes[LANE_SAMPLES];
    UNROLL
    for (int i = 0; i < LANE_SAMPLES; i++)
        bytes[i] = pack_bytes(levels[2 * i], levels[2 * i + 1]);
    zip_rounds(bytes, LANE_SAMPLES, 1, 4);
    UNROLL
    for (int i = 0; i < LANE_SAMPLES; i++)
        store_lanes(rows + i, LANE_SAMPLES, offset, bytes[i]);
}

INLINE void across_channels(const tl_resampler *self, const tl_resample_rows *rows, int channels) {
    const tl_paired_axis axis = *(const tl_paired_axis *)self->weights;
    const int step = pairs_per_step(channels);
    const u8v order = pairing_order(channels, axis.spacing);
    const uint8_t *const *in = rows->in;
    cell *const ring = (cell *)rows->scratch, *const ring_end = ring + axis.ring_pairs * channels;
    cell *next = ring;
    int64_t entered = 0, offset = axis.origin * channels;
    const tl_tap_pair *pairs = axis.pairs;
    i16v levels[LANE_BYTES * MOST_CELLS];
    memset(levels, 0, sizeof levels);
    for (int64_t x = 0; x < self->outputs; x += LANE_BYTES) {
        const int64_t count = tl_min(LANE_BYTES, self->outputs - x);
        for (int64_t i = 0; i < count; i++, pairs += axis.stride) {
            const tl_pair_span span = axis.spans[x + i];
            for (; entered < span.end; entered += step) {
                const uint8_t *const *fetched = in + (uint64_t)entered / step % 4 * ROWS_FETCHED;
                UNROLL
                for (int r = 0; r < ROWS_FETCHED; r++)
                    fetch(fetched[r], offset + READ_AHEAD_BYTES);
                transpose_in(in, offset, order, step * channels, next);
                offset += step * axis.spacing * channels;
                next = next + step * channels == ring_end ? ring : next + step * channels;
            }
            sum_pairs((const uint8_t *)ring, pairs, span, channels, levels + i * channels);
        }
        for (int64_t i = 0; i < count * channels; i += LANE_BYTES)
            transpose_out(levels + i, rows->out, x * channels + i);
    }
}

static void across_u8(const tl_resampler *self, const tl_resample_rows *rows) {
    switch (self->channels) {
    case 1: across_channels(self, rows, 1); break;
    case 2: across_channels(self, rows, 2); break;
    case 3: across_channels(self, rows, 3); break;
    default: across_channels(self, rows, 4); break;
    }
}

static tl_status prepare_across_u8(tl_cpu_setup *setup, tl_resampler *self) {
    const tl_pair_ring ring = {.pair_bytes = self->channels * (int)sizeof(cell),
                               .step = pairs_per_step(self->channels),
                               .effort = 2.0};
    TL_TRY(tl_pair_taps(setup, self, ring));
    if (self->weights) {
        self->kernel = across_u8;
        setup->batch_rows = CELL_SAMPLES;
    }
    return TL_OK;
}

/* ---- Down --------------------------------------------------------------------------------- */

enum { STRIP_BYTES = MOST_CELLS * CELL_SAMPLES, WRITE_AHEAD_BYTES = 256 };

/* One strip of the batch's rows, from byte `x` of the input to byte `out_x` of `out`. */
INLINE void down_strip(const tl_paired_axis *axis, const tl_resample_rows *rows,
                       const uint8_t *const *in, int64_t entered, cell *next, int64_t x,
                       uint8_t *const *out, int64_t out_x) {
    cell *const ring = (cell *)rows->scratch, *const ring_end =
                                                  ring + axis->ring_pairs * MOST_CELLS;
    const tl_tap_pair *pairs = axis->pairs + rows->y * axis->stride;
    for (int i = 0; i < rows->count; i++, pairs += axis->stride) {
        const tl_pair_span span = axis->spans[rows->y + i];
        for (; entered < span.end; entered++, in += axis->spacing) {
            UNROLL
            for (int v = 0; v < MOST_CELLS / 2; v++) {
                const u8v a = load(in[0] + x + v * VECTOR_BYTES),
                          b = load(in[1] + x + v * VECTOR_BYTES);
                set_cell(next + 2 * v, zip_low(a, b, 1));
                set_cell(next + 2 * v + 1, zip_high(a, b, 1));
            }
            UNROLL
            for (int line = 0; line < STRIP_BYTES; line += TL_ALIGNMENT) {
                fetch(in[0], x + STRIP_BYTES + line);
                fetch(in[1], x + STRIP_BYTES + line);
            }
            next = next + MOST_CELLS == ring_end ? ring : next + MOST_CELLS;
        }
        i16v levels[MOST_CELLS];
        sum_pairs((const uint8_t *)ring, pairs, span, MOST_CELLS, levels);
        uint8_t *to = out[i] + out_x;
        UNROLL
        for (int v = 0; v < MOST_CELLS / 2; v++)
            store(to + v * VECTOR_BYTES, pack_bytes(levels[2 * v], levels[2 * v + 1]));
        UNROLL
        for (int line = 0; line < STRIP_BYTES; line += TL_ALIGNMENT)
            fetch(to, WRITE_AHEAD_BYTES + line);
    }
}

static void down_u8(const tl_resampler *self, const tl_resample_rows *batch) {
    const tl_paired_axis axis = *(const tl_paired_axis *)self->weights;
    const tl_resample_rows rows = *batch;
    const int64_t top = self->axis->first[rows.y], width = self->samples;
    const int64_t first = (top - axis.origin) / axis.spacing;
    const uint8_t *const *in = rows.in + (axis.origin + first * axis.spacing - top);
    cell *const next = (cell *)rows.scratch + first % axis.ring_pairs * MOST_CELLS;
    /* A last strip overlaps the one before it. Rows under a strip wide spill. */
    for (int64_t x = 0; x < width; x += STRIP_BYTES) {
        const int64_t at = tl_min(x, tl_max(0, width - STRIP_BYTES));
        down_strip(&axis, &rows, in, first, next, at, rows.out, at);
    }
}

static tl_status prepare_down_u8(tl_cpu_setup *setup, tl_resampler *self) {
    const tl_pair_ring ring = {.pair_bytes = MOST_CELLS * sizeof(cell), .step = 1, .effort = 1.5};
    TL_TRY(tl_pair_taps(setup, self, ring));
    if (self->weights) {
        self->kernel = down_u8;
        setup->batch_rows = 16;
        setup->spills = self->samples < STRIP_BYTES;
    }
    return TL_OK;
}

/* A long filter is bound by reading its rows, so it multiplies whole weights. */
static void add_block_u8(const tl_resampler *self, const uint8_t *const *in, int64_t weight,
                         int taps, const tl_row_sums *sums) {
    const int32_t *weights = self->axis->fixed + weight;
    uint32_t *restrict whole = (uint32_t *)sums->whole;
    const int64_t samples = self->samples;
    enum { ROWS = 4 };
    for (int j = 0; j < taps; j += ROWS) {
        const uint8_t *row[ROWS];
        uint32_t factor[ROWS];
        for (int r = 0; r < ROWS; r++) {
            row[r] = in[j + r < taps ? j + r : j];
            factor[r] = j + r < taps ? (uint32_t)weights[j + r] : 0;
        }
        for (int64_t i = 0; i < samples; i++)
            whole[i] += factor[0] * row[0][i] + factor[1] * row[1][i] + factor[2] * row[2][i] +
                        factor[3] * row[3][i];
    }
}

#endif
