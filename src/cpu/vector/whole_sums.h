/* Integer masks. The narrower two kinds of row take their taps in pairs: two rows are zipped, and
 * one instruction weighs and adds both. That leaves each group's sums in two vectors, in just the
 * order that packing undoes. */
#ifndef TL_CPU_VECTOR_WHOLE_SUMS_H
#define TL_CPU_VECTOR_WHOLE_SUMS_H

#include "cpu/vector/common.h"

enum { ROUND_VECTORS = TL_WHOLE_ROUND_BYTES / VECTOR_BYTES };

TL_INLINE vu16 divide_shorts(vu16 sums, const tl_quotient *q) {
    const vu16 positive = reduce_u16(sums + splat_short(q->lift), splat_short(q->drop));
    const vu16 levels = multiply_high_u16(positive, splat_short(q->multiplier)) >> q->shift;
    return min_u16(levels, splat_short(UINT8_MAX));
}

TL_INLINE vu32 divide_integers(vu32 sums, const tl_quotient *q) {
    const vu32 positive = reduce_u32(sums + q->lift, splat(q->drop));
    return min_u32(multiply_high_u32(positive, q->multiplier) >> q->shift, splat(q->greatest));
}

/* Two vectors of sums: zipped, or in order. */
TL_INLINE void put_shorts(vu16 a, vu16 b, bool zipped, const tl_quotient *q, bool divides,
                          uint8_t *out, int64_t i, int64_t count) {
    if (!divides) {
        store(out + 2 * i, zipped ? zip_groups((vu8)a, (vu8)b, 0) : (vu8)a);
        store(out + 2 * i + VECTOR_BYTES, zipped ? zip_groups((vu8)a, (vu8)b, 1) : (vu8)b);
    } else if (i < count) {
        const vu8 packed = pack_u8((vi16)divide_shorts(a, q), (vi16)divide_shorts(b, q));
        store_up_to(out + i, zipped ? packed : unzip_packed(packed), VECTOR_BYTES, count - i);
    }
}

TL_INLINE void put_integers(vu32 a, vu32 b, bool zipped, const tl_quotient *q, bool divides,
                            uint8_t *out, int64_t i, int64_t count) {
    if (!divides) {
        store(out + 4 * i, zipped ? zip_groups((vu8)a, (vu8)b, 0) : (vu8)a);
        store(out + 4 * i + VECTOR_BYTES, zipped ? zip_groups((vu8)a, (vu8)b, 1) : (vu8)b);
    } else if (i < count) {
        vu8 words = (vu8)pack_u16((vi32)divide_integers(a, q), (vi32)divide_integers(b, q));
        words = zipped ? words : unzip_packed(words);
        if (q->greatest == UINT16_MAX)
            store_up_to(out + 2 * i, words, VECTOR_BYTES, 2 * (count - i));
        else
            store_up_to(out + i, unzip_packed(pack_u8((vi16)words, (vi16)words)), VECTOR_BYTES / 2,
                        count - i);
    }
}

/* Rows of `bytes` a sample, into sums twice as wide. */
TL_INLINE void sum_pairs(const tl_taps *given, int64_t first, const tl_quotient *quotient,
                         uint8_t *out, int64_t count, int bytes) {
    const tl_taps taps = *given;
    const tl_quotient q = quotient ? *quotient : (tl_quotient){0};
    const uint32_t *weights = taps.weights;
    for (int64_t i = 0; i < count; i += TL_WHOLE_ROUND_BYTES / bytes) {
        vu32 sums[2 * ROUND_VECTORS] = {0};
        for (int64_t j = 0; j < taps.count / 2; j++) {
            const uint8_t *a = taps.rows[2 * j] + (first + i) * bytes;
            const uint8_t *b = taps.rows[2 * j + 1] + (first + i) * bytes;
            const vu32 weight = splat(weights[j]);
            UNROLL
            for (int k = 0; k < ROUND_VECTORS; k++) {
                const vu8 x = load_once(a + k * VECTOR_BYTES), y = load_once(b + k * VECTOR_BYTES);
                UNROLL
                for (int half = 0; half < 2; half++) {
                    const vu8 pairs = zip(x, y, bytes, half);
                    vu32 *sum = &sums[2 * k + half];
                    *sum = bytes == 1
                               ? (vu32)((vu16)*sum + multiply_byte_pairs(pairs, (vu8)weight))
                               : (vu32)add_short_pairs((vi32)*sum, (vi16)pairs, (vi16)weight);
                }
            }
        }
        UNROLL
        for (int k = 0; k < ROUND_VECTORS; k++) {
            const int64_t at = i + k * VECTOR_BYTES / bytes;
            if (bytes == 1)
                put_shorts((vu16)sums[2 * k], (vu16)sums[2 * k + 1], true, &q, quotient, out, at,
                           count);
            else
                put_integers(sums[2 * k], sums[2 * k + 1], true, &q, quotient, out, at, count);
        }
    }
}

/* Rows of `bytes` a sample, into sums as wide, which are divided. */
TL_INLINE void sum_singles(const tl_taps *given, int64_t first, const tl_quotient *quotient,
                           uint8_t *out, int64_t count, int bytes) {
    const tl_taps taps = *given;
    const tl_quotient q = *quotient;
    const uint32_t *weights = taps.weights;
    for (int64_t i = 0; i < count; i += 2 * TL_WHOLE_ROUND_BYTES / bytes) {
        vu32 sums[2 * ROUND_VECTORS] = {0};
        for (int64_t j = 0; j < taps.count; j++) {
            const uint8_t *row = taps.rows[j] + (first + i) * bytes;
            const vu32 weight = splat(weights[j]);
            UNROLL
            for (int k = 0; k < 2 * ROUND_VECTORS; k++) {
                const vu8 v = load(row + k * VECTOR_BYTES);
                sums[k] = bytes == 2 ? (vu32)((vu16)sums[k] + (vu16)v * (vu16)weight)
                                     : sums[k] + (vu32)v * weight;
            }
        }
        UNROLL
        for (int k = 0; k < 2 * ROUND_VECTORS; k += 2) {
            const int64_t at = i + k * VECTOR_BYTES / bytes;
            if (bytes == 2)
                put_shorts((vu16)sums[k], (vu16)sums[k + 1], false, &q, true, out, at, count);
            else
                put_integers(sums[k], sums[k + 1], false, &q, true, out, at, count);
        }
    }
}

static void sum_byte_pairs(const tl_taps *taps, int64_t first, const tl_quotient *quotient,
                           uint8_t *out, int64_t count) {
    sum_pairs(taps, first, quotient, out, count, 1);
}

static void sum_short_pairs(const tl_taps *taps, int64_t first, const tl_quotient *quotient,
                            uint8_t *out, int64_t count) {
    sum_pairs(taps, first, quotient, out, count, 2);
}

static void sum_shorts(const tl_taps *taps, int64_t first, const tl_quotient *quotient,
                       uint8_t *out, int64_t count) {
    sum_singles(taps, first, quotient, out, count, 2);
}

static void sum_integers(const tl_taps *taps, int64_t first, const tl_quotient *quotient,
                         uint8_t *out, int64_t count) {
    sum_singles(taps, first, quotient, out, count, 4);
}

static void load_shorts(const uint8_t *in, tl_sample sample, int16_t *shorts, int64_t count) {
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        const vu16 words = sample == TL_U8 ? load_u8_as_u16(in + i) : (vu16)load(in + 2 * i);
        store(shorts + i, (vu8)(words - splat_short(tl_short_centre(sample))));
    }
}

#endif
