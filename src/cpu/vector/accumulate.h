/* The kernels of cpu/accumulate.h. They bring a strip of the batch's rows into the L1 cache, in the
 * form that is multiplied, and then take each share of it with its sums in registers. */
#ifndef TL_CPU_VECTOR_ACCUMULATE_H
#define TL_CPU_VECTOR_ACCUMULATE_H

#include "cpu/accumulate.h"
#include "cpu/vector/resample_f32.h"
#include "cpu/vector/resample_u8.h"

/* Enough sums to hide their latency; and at a row's end, no more than its slack has room for. */
enum { SHARE_VECTORS = 8, LAST_SHARE_VECTORS = TL_ROW_SLACK / VECTOR_BYTES };
enum { ACCUMULATED_LEAD = 768 }; /* bytes of each row, that the cache is asked for ahead */

INLINE void fetch_strip(const uint8_t *strip, int bytes) {
    UNROLL
    for (int line = 0; line < bytes; line += TL_ALIGNMENT)
        fetch(strip, line + ACCUMULATED_LEAD);
}

/* ---- Floats ------------------------------------------------------------------------------- */

/* Leaves the totals in `sums`. */
INLINE void end_block(const tl_share *share, int64_t offset, int vectors, f32v *sums) {
    f32v *totals = (f32v *)(share->total + offset), *excesses = (f32v *)(share->excess + offset);
    UNROLL
    for (int v = 0; v < vectors; v++) {
        f32v total = share->has_total ? totals[v] : (f32v){0};
        f32v excess = share->has_total ? excesses[v] : (f32v){0};
        add_compensated(&total, &excess, sums[v]);
        sums[v] = total;
        if (!share->out)
            excesses[v] = excess;
    }
}

INLINE void take_float_share(const tl_share *share, const float *weights, const f32v *strip,
                             int64_t offset, int vectors) {
    const f32v *kept = (const f32v *)(share->sums + offset);
    PIN_POINTER(kept);
    f32v sums[SHARE_VECTORS];
    UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = share->resumes ? kept[v] : (f32v){0};
    for (int j = 0; j < share->taps; j++, strip += vectors)
        add_row(sums, weights[j], (const uint8_t *)strip, vectors);
    if (share->ends_block)
        end_block(share, offset, vectors, sums);
    uint8_t *to = share->out ? share->out : share->ends_block ? share->total : share->sums;
    to += offset;
    PIN_POINTER(to);
    UNROLL
    for (int v = 0; v < vectors; v++)
        store(to + v * VECTOR_BYTES, (u8v)sums[v]);
}

INLINE void load_strip(const tl_accumulated_batch *batch, int64_t x, int vectors, f32v *strip,
                       tl_sample sample) {
    for (int i = 0; i < batch->rows; i++) {
        const uint8_t *row = batch->in[i] + x * sample;
        PIN_POINTER(row);
        fetch_strip(row, vectors * WORDS * (int)sample);
        UNROLL
        for (int v = 0; v < vectors; v++)
            *strip++ = load_numbers(row, v * WORDS, sample);
    }
}

/* As in look_up_columns, codes are loaded together and pinned. */
INLINE void look_up_strip(const tl_accumulated_batch *batch, int64_t x, int vectors, f32v *strip,
                          int channels) {
    const float *tables[TL_MAX_CHANNELS];
    UNROLL
    for (int c = 0; c < channels; c++)
        tables[c] = (const float *)batch->widening->table + (x + c) % channels * 256;
    for (int i = 0; i < batch->rows; i++) {
        const uint8_t *row = batch->in[i] + x;
        fetch_strip(row, vectors * WORDS);
        uint32_t codes = 0;
        UNROLL
        for (int v = 0; v < vectors; v++) {
            f32v levels = {0};
            UNROLL
            for (int k = 0; k < WORDS; k++) {
                const int at = v * WORDS + k;
                if (k % sizeof codes == 0)
                    memcpy(&codes, row + at, sizeof codes);
                else if (k % 2 == 0)
                    codes >>= 16;
                PIN_POINTER(codes);
                const float *level = tables[at % channels] + (codes >> k % 2 * 8 & UINT8_MAX);
                levels = k ? load_into(levels, k, level) : repeat_float(*level);
            }
            *strip++ = levels;
        }
    }
}

INLINE void accumulate_float_strip(const tl_accumulated_batch *batch, int64_t x, int vectors) {
    const tl_point *op = batch->widening;
    f32v strip[TL_ACCUMULATED_ROWS * SHARE_VECTORS];
    if (op && op->kind == TL_POINT_LOOKUP)
        FOR_CHANNELS(op->in.channels, look_up_strip, batch, x, vectors, strip);
    else
        FOR_SAMPLE(widened_bytes(op), load_strip, batch, x, vectors, strip);
    for (int i = 0; i < batch->share_count; i++) {
        const tl_share *share = &batch->shares[i];
        take_float_share(share, batch->axis->real + share->weight, strip + share->row * vectors,
                         x * TL_F32, vectors);
    }
}

static void accumulate_floats(const tl_accumulated_batch *batch) {
    int64_t x = 0;
    for (; x + SHARE_VECTORS * WORDS <= batch->samples; x += SHARE_VECTORS * WORDS)
        accumulate_float_strip(batch, x, SHARE_VECTORS);
    for (; x < batch->samples; x += LAST_SHARE_VECTORS * WORDS)
        accumulate_float_strip(batch, x, LAST_SHARE_VECTORS);
}

/* ---- Bytes -------------------------------------------------------------------------------- */

/* A strip is one block wide. As on a folded axis, a word has a sample of each of two rows. */
enum { WORDS_OF_BYTES = 4 };
_Static_assert(BLOCK_BYTES == SHARE_VECTORS * WORDS, "a block's samples fill a share's sums");

static void pair_share(tl_share *share, const int32_t *weights) {
    for (int row = share->row & -2; row < share->row + share->taps; row += 2) {
        const int tap = row - share->row;
        const tl_tap_pair pair = tl_limbs_of(tap >= 0 ? weights[tap] : 0,
                                             tap + 1 < share->taps ? weights[tap + 1] : 0, true);
        share->low[row / 2] = pair.low;
        share->high[row / 2] = pair.high;
        share->has_high |= pair.high != 0;
    }
}

INLINE void add_limbs(const tl_share *share, const uint32_t *limbs, const u8v *strip, u32v *sums) {
    for (int pair = share->row / 2; 2 * pair < share->row + share->taps; pair++) {
        const i16v weights = (i16v)repeat_word(limbs[pair]);
        UNROLL
        for (int v = 0; v < SHARE_VECTORS; v++) {
            sums[v] = add_pairs(sums[v], (i16v)strip[pair * SHARE_VECTORS + v], weights);
            PIN(sums[v]);
        }
    }
}

/* tl_resampled_byte, which also undoes the order of zip_in. */
INLINE u8v bytes_of_sums(const u32v *sums) {
    i32v levels[WORDS_OF_BYTES];
    UNROLL
    for (int v = 0; v < WORDS_OF_BYTES; v++)
        levels[v] = (i32v)(sums[v] + (1u << (TL_WEIGHT_BITS - 1))) >> TL_WEIGHT_BITS;
    return pack_bytes(pack_halves(levels[0], levels[1]), pack_halves(levels[2], levels[3]));
}

INLINE void take_byte_share(const tl_share *share, const u8v *strip, int64_t x) {
    u32v *kept = (u32v *)(share->sums + x * (int64_t)sizeof(uint32_t)), sums[SHARE_VECTORS] = {0};
    if (share->has_high)
        add_limbs(share, share->high, strip, sums);
    UNROLL
    for (int v = 0; v < SHARE_VECTORS; v++)
        sums[v] = (sums[v] << 16) + (share->resumes ? kept[v] : (u32v){0});
    add_limbs(share, share->low, strip, sums);
    if (share->out) {
        UNROLL
        for (int v = 0; v < SHARE_VECTORS / WORDS_OF_BYTES; v++)
            store(share->out + x + v * VECTOR_BYTES, bytes_of_sums(sums + v * WORDS_OF_BYTES));
        return;
    }
    UNROLL
    for (int v = 0; v < SHARE_VECTORS; v++)
        kept[v] = sums[v];
}

static void accumulate_bytes(const tl_accumulated_batch *batch) {
    for (int i = 0; i < batch->share_count; i++)
        pair_share(&batch->shares[i], batch->axis->fixed + batch->shares[i].weight);
    for (int64_t x = 0; x < batch->samples; x += BLOCK_BYTES) {
        u8v strip[TL_ACCUMULATED_ROWS / 2 * SHARE_VECTORS];
        for (int i = 0; i < batch->rows; i += 2) {
            const uint8_t *upper = batch->in[i] + x;
            const uint8_t *lower = batch->in[tl_min(i + 1, batch->rows - 1)] + x;
            fetch_strip(upper, BLOCK_BYTES);
            fetch_strip(lower, BLOCK_BYTES);
            zip_in(upper, lower, BLOCK_BYTES, true, (uint8_t *)(strip + i / 2 * SHARE_VECTORS));
        }
        for (int i = 0; i < batch->share_count; i++)
            take_byte_share(&batch->shares[i], strip, x);
    }
}

const tl_accumulators FOR_THIS_ISA(tl_accumulators) = {accumulate_bytes, accumulate_floats};

#endif
