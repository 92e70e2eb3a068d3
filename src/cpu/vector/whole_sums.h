/* Integer masks. The narrower two kinds of row take their taps in pairs: two rows are zipped, and
 * one instruction weighs and adds both. That leaves each lane's sums in two vectors, in just the
 * order that packing undoes. */
#ifndef TL_CPU_VECTOR_WHOLE_SUMS_H
#define TL_CPU_VECTOR_WHOLE_SUMS_H

#include "cpu/filter_kernels.h"
#include "cpu/vector/common.h"

enum { ROUND_VECTORS = TL_WHOLE_ROUND_BYTES / VECTOR_BYTES };

INLINE u16v divide_shorts(u16v sums, const tl_quotient *q) {
    const u16v positive = subtract_saturated(sums + repeat_half(q->lift), repeat_half(q->drop));
    const u16v levels = multiply_high(positive, repeat_half(q->multiplier)) >> q->shift;
    return least_halves(levels, repeat_half(UINT8_MAX));
}

INLINE u32v divide_integers(u32v sums, const tl_quotient *q) {
    const u32v lifted = sums + q->lift;
    const u32v positive = lifted - least_words(lifted, repeat_word(q->drop));
    return least_words(multiply_high_words(positive, q->multiplier) >> q->shift,
                       repeat_word(q->greatest));
}

/* Two vectors of sums: zipped, or in order. */
INLINE void put_shorts(u16v a, u16v b, bool zipped, const tl_quotient *q, bool divides,
                       uint8_t *out, int64_t i, int64_t count) {
    if (!divides) {
        store(out + 2 * i, zipped ? zip_lanes((u8v)a, (u8v)b, 0) : (u8v)a);
        store(out + 2 * i + VECTOR_BYTES, zipped ? zip_lanes((u8v)a, (u8v)b, 1) : (u8v)b);
    } else if (i < count) {
        const u8v packed = pack_bytes((i16v)divide_shorts(a, q), (i16v)divide_shorts(b, q));
        store_up_to(out + i, zipped ? packed : unzip_packed(packed), VECTOR_BYTES, count - i);
    }
}

INLINE void put_integers(u32v a, u32v b, bool zipped, const tl_quotient *q, bool divides,
                         uint8_t *out, int64_t i, int64_t count) {
    if (!divides) {
        store(out + 4 * i, zipped ? zip_lanes((u8v)a, (u8v)b, 0) : (u8v)a);
        store(out + 4 * i + VECTOR_BYTES, zipped ? zip_lanes((u8v)a, (u8v)b, 1) : (u8v)b);
    } else if (i < count) {
        u8v words =
            (u8v)pack_unsigned_halves((i32v)divide_integers(a, q), (i32v)divide_integers(b, q));
        words = zipped ? words : unzip_packed(words);
        if (q->greatest == UINT16_MAX)
            store_up_to(out + 2 * i, words, VECTOR_BYTES, 2 * (count - i));
        else
            store_up_to(out + i, unzip_packed(pack_bytes((i16v)words, (i16v)words)),
                        VECTOR_BYTES / 2, count - i);
    }
}

/* Adds a round of two rows of `bytes` a sample to sums twice as wide. */
INLINE void add_two_rows(const uint8_t *const *rows, int64_t offset, uint32_t weights, int bytes,
                         u32v *sums) {
    const uint8_t *a = rows[0] + offset, *b = rows[1] + offset;
    const u32v weight = repeat_word(weights);
    UNROLL
    for (int k = 0; k < ROUND_VECTORS; k++) {
        const u8v x = load_once(a + k * VECTOR_BYTES), y = load_once(b + k * VECTOR_BYTES);
        UNROLL
        for (int half = 0; half < 2; half++) {
            const u8v pairs = half ? zip_high(x, y, bytes) : zip_low(x, y, bytes);
            u32v *sum = &sums[2 * k + half];
            *sum = bytes == 1 ? (u32v)((u16v)*sum + multiply_byte_pairs(pairs, (u8v)weight))
                              : add_pairs(*sum, (i16v)pairs, (i16v)weight);
            PIN(*sum);
        }
    }
}

INLINE void sum_pairs(const tl_taps *given, int64_t first, const tl_quotient *quotient,
                      tl_cpu_ahead ahead, uint8_t *out, int64_t count, int bytes) {
    const tl_taps taps = *given;
    const tl_quotient q = quotient ? *quotient : (tl_quotient){0};
    const uint32_t *weights = taps.weights;
    const int64_t round = TL_WHOLE_ROUND_BYTES / bytes,
                  lines = tl_lines_per_round(ahead, count, round);
    for (int64_t i = 0; i < count; i += round) {
        tl_fetch_lines(&ahead, lines);
        u32v sums[2 * ROUND_VECTORS] = {0};
        for (int64_t j = 0; j < taps.count / 2; j++)
            add_two_rows(taps.rows + 2 * j, (first + i) * bytes, weights[j], bytes, sums);
        UNROLL
        for (int k = 0; k < ROUND_VECTORS; k++) {
            const int64_t at = i + k * VECTOR_BYTES / bytes;
            if (bytes == 1)
                put_shorts((u16v)sums[2 * k], (u16v)sums[2 * k + 1], true, &q, quotient, out, at,
                           count);
            else
                put_integers(sums[2 * k], sums[2 * k + 1], true, &q, quotient, out, at, count);
        }
    }
}

/* Rows of `bytes` a sample, into sums as wide, which are divided. */
INLINE void sum_singles(const tl_taps *given, int64_t first, const tl_quotient *quotient,
                        tl_cpu_ahead ahead, uint8_t *out, int64_t count, int bytes) {
    const tl_taps taps = *given;
    const tl_quotient q = *quotient;
    const uint32_t *weights = taps.weights;
    const int64_t round = 2 * TL_WHOLE_ROUND_BYTES / bytes,
                  lines = tl_lines_per_round(ahead, count, round);
    for (int64_t i = 0; i < count; i += round) {
        tl_fetch_lines(&ahead, lines);
        u32v sums[2 * ROUND_VECTORS] = {0};
        for (int64_t j = 0; j < taps.count; j++) {
            const uint8_t *row = taps.rows[j] + (first + i) * bytes;
            const u32v weight = repeat_word(weights[j]);
            UNROLL
            for (int k = 0; k < 2 * ROUND_VECTORS; k++) {
                const u8v v = load(row + k * VECTOR_BYTES);
                sums[k] = bytes == 2 ? (u32v)((u16v)sums[k] + (u16v)v * (u16v)weight)
                                     : sums[k] + (u32v)v * weight;
            }
        }
        UNROLL
        for (int k = 0; k < 2 * ROUND_VECTORS; k += 2) {
            const int64_t at = i + k * VECTOR_BYTES / bytes;
            if (bytes == 2)
                put_shorts((u16v)sums[k], (u16v)sums[k + 1], false, &q, true, out, at, count);
            else
                put_integers(sums[k], sums[k + 1], false, &q, true, out, at, count);
        }
    }
}

static void sum_byte_pairs(const tl_taps *taps, int64_t first, const tl_quotient *quotient,
                           tl_cpu_ahead ahead, uint8_t *out, int64_t count) {
    sum_pairs(taps, first, quotient, ahead, out, count, 1);
}

static void sum_byte_groups(const tl_taps *given, int64_t first, const tl_quotient *quotient,
                            tl_cpu_ahead ahead, uint8_t *out, int64_t count) {
    const tl_taps taps = *given;
    const tl_quotient q = *quotient;
    const int64_t round = TL_WHOLE_ROUND_BYTES, lines = tl_lines_per_round(ahead, count, round);
    for (int64_t i = 0; i < count; i += round) {
        tl_fetch_lines(&ahead, lines);
        u32v totals[4 * ROUND_VECTORS] = {0};
        const uint32_t *weights = taps.weights;
        for (const uint8_t *const *rows = taps.rows; rows < taps.rows + taps.count;) {
            const uint32_t *const end = weights + 2 + weights[0];
            u32v sums[2 * ROUND_VECTORS];
            UNROLL
            for (int k = 0; k < 2 * ROUND_VECTORS; k++)
                sums[k] = repeat_word(weights[1]);
            for (weights += 2; weights < end; weights++, rows += 2)
                add_two_rows(rows, first + i, *weights, 1, sums);
            UNROLL
            for (int k = 0; k < 2 * ROUND_VECTORS; k++) {
                totals[2 * k] += (u32v)zip_low((u8v)sums[k], (u8v){0}, 2);
                totals[2 * k + 1] += (u32v)zip_high((u8v)sums[k], (u8v){0}, 2);
            }
        }
        for (int64_t k = 0, at = i; k < ROUND_VECTORS && at < count; k++, at += VECTOR_BYTES) {
            i32v levels[4];
            UNROLL
            for (int v = 0; v < 4; v++)
                levels[v] = (i32v)divide_integers(totals[4 * k + v], &q);
            store_up_to(
                out + at,
                pack_bytes(pack_halves(levels[0], levels[1]), pack_halves(levels[2], levels[3])),
                VECTOR_BYTES, count - at);
        }
    }
}

static void sum_short_pairs(const tl_taps *taps, int64_t first, const tl_quotient *quotient,
                            tl_cpu_ahead ahead, uint8_t *out, int64_t count) {
    sum_pairs(taps, first, quotient, ahead, out, count, 2);
}

static void sum_shorts(const tl_taps *taps, int64_t first, const tl_quotient *quotient,
                       tl_cpu_ahead ahead, uint8_t *out, int64_t count) {
    sum_singles(taps, first, quotient, ahead, out, count, 2);
}

static void sum_integers(const tl_taps *taps, int64_t first, const tl_quotient *quotient,
                         tl_cpu_ahead ahead, uint8_t *out, int64_t count) {
    sum_singles(taps, first, quotient, ahead, out, count, 4);
}

static void load_shorts(const uint8_t *in, tl_sample sample, int16_t *shorts, int64_t count) {
    for (int64_t i = 0; i < count; i += 2 * WORDS) {
        const u16v words = sample == TL_U8 ? load_u8_as_u16(in + i) : (u16v)load(in + 2 * i);
        store(shorts + i, (u8v)(words - repeat_half(tl_short_centre(sample))));
    }
}

#endif
