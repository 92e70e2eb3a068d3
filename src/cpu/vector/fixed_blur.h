/* The fixed-point blur. Samples are 16-bit, and their sums take two distances at a time. */
#ifndef TL_CPU_VECTOR_FIXED_BLUR_H
#define TL_CPU_VECTOR_FIXED_BLUR_H

#include "cpu/filter_kernels.h"
#include "cpu/vector/common.h"

enum { FIXED_SUMS = 4, MOST_HELD_TAPS = 9 };

/* Calls `body` with a last argument that is a few common counts of taps as a constant, or 0. */
#define FOR_FEW_TAPS(count, body, ...)                                                             \
    ((count) == 5                ? body(__VA_ARGS__, 5)                                            \
     : (count) == 7              ? body(__VA_ARGS__, 7)                                            \
     : (count) == MOST_HELD_TAPS ? body(__VA_ARGS__, MOST_HELD_TAPS)                               \
                                 : body(__VA_ARGS__, 0))

typedef struct held_taps {
    const uint8_t *rows[MOST_HELD_TAPS];
    uint16_t weights[MOST_HELD_TAPS / 2 + 1];
} held_taps;

/* A copy that no store can change stays in registers. */
INLINE tl_taps hold_taps(const tl_taps *given, int count, held_taps *held) {
    if (!count)
        return *given;
    UNROLL
    for (int i = 0; i < count; i++)
        held->rows[i] = given->rows[i];
    memcpy(held->weights, given->weights, (size_t)(count / 2 + 1) * sizeof(uint16_t));
    return (tl_taps){held->rows, held->weights, count};
}

static void load_fixed(const uint8_t *in, uint16_t *fixed, int64_t count) {
    for (int64_t i = 0; i < count; i += HALVES)
        store(fixed + i, (u8v)(load_u8_as_u16(in + i) << TL_BLUR_BITS));
}

/* The two samples at a distance from each output, added. */
INLINE i16v both_sides(const tl_taps *taps, int64_t distance, int64_t i) {
    const uint8_t *const *middle = taps->rows + taps->count / 2;
    return (i16v)((u16v)load((const uint16_t *)middle[-distance] + i) +
                  (u16v)load((const uint16_t *)middle[distance] + i));
}

/* With `is_whole` the fraction is rounded away too. */
INLINE void sum_fixed_vectors(const tl_taps *taps, int64_t first, bool is_whole, int vectors,
                              i16v *results) {
    const int bits = 16 + (is_whole ? TL_BLUR_BITS : 0);
    const uint16_t *weights = taps->weights;
    const int64_t radius = taps->count / 2;
    u32v sum[FIXED_SUMS][2];
    UNROLL
    for (int k = 0; k < vectors; k++)
        sum[k][0] = sum[k][1] = (u32v){0} + (1u << 15 | 1u << (bits - 1));
    int64_t d = 0;
    if (radius % 2 == 0) { /* the middle has no partner */
        const uint16_t *middle = (const uint16_t *)taps->rows[radius] + first;
        const i16v weight = (i16v)repeat_half(weights[d++]);
        UNROLL
        for (int k = 0; k < vectors; k++) {
            const i16v samples = (i16v)load_once(middle + k * HALVES);
            add_two_products(sum[k], samples, samples, weight);
        }
    }
    do {
        uint32_t pair;
        memcpy(&pair, weights + d, sizeof pair);
        UNROLL
        for (int k = 0; k < vectors; k++)
            add_two_products(sum[k], both_sides(taps, d, first + k * HALVES),
                             both_sides(taps, d + 1, first + k * HALVES), (i16v)((u32v){0} + pair));
    } while ((d += 2) < radius);
    UNROLL
    for (int k = 0; k < vectors; k++)
        results[k] = pack_halves((i32v)(sum[k][0] >> bits), (i32v)(sum[k][1] >> bits));
}

INLINE void sum_fixed_as(const tl_taps *given, tl_cpu_ahead ahead, uint16_t *sums, int64_t count,
                         int few) {
    held_taps held;
    const tl_taps taps = hold_taps(given, few, &held);
    const int64_t lines = tl_lines_per_round(ahead, count, FIXED_SUMS * HALVES);
    i16v results[FIXED_SUMS];
    int64_t i = 0;
    for (; count - i > (FIXED_SUMS - 1) * HALVES; i += FIXED_SUMS * HALVES) {
        tl_fetch_lines(&ahead, lines);
        sum_fixed_vectors(&taps, i, false, FIXED_SUMS, results);
        UNROLL
        for (int k = 0; k < FIXED_SUMS; k++)
            store(sums + i + k * HALVES, (u8v)results[k]);
    }
    for (; i < count; i += HALVES) {
        sum_fixed_vectors(&taps, i, false, 1, results);
        store(sums + i, (u8v)results[0]);
    }
}

static void sum_fixed(const tl_taps *taps, tl_cpu_ahead ahead, uint16_t *sums, int64_t count) {
    FOR_FEW_TAPS(taps->count, sum_fixed_as, taps, ahead, sums, count);
}

/* The product's low 16 bits cannot reach the result, so its high half is rounded instead. */
INLINE i16v sharpened(i16v blurred, const uint8_t *in, i16v amount) {
    enum { BITS = TL_BLUR_BITS + TL_AMOUNT_BITS - 16 };
    const i16v v = (i16v)load_u8_as_u16(in), detail = (v << TL_BLUR_BITS) - blurred;
    return v + SHIFT_ROUNDED(multiply_high_signed(detail, amount), BITS);
}

/* Two vectors of sums become one of outputs, from sample i on. */
INLINE u8v finished(const i16v *sums, const uint8_t *in, int64_t i, i16v amount, bool sharpens) {
    return unzip_packed(sharpens ? pack_bytes(sharpened(sums[0], in + i, amount),
                                              sharpened(sums[1], in + i + HALVES, amount))
                                 : pack_bytes(sums[0], sums[1]));
}

INLINE void finish_fixed_as(const tl_taps *given, i16v amount, const uint8_t *in, uint8_t *out,
                            int64_t first, int64_t end, bool sharpens, int few) {
    held_taps held;
    const tl_taps taps = hold_taps(given, few, &held);
    i16v sums[FIXED_SUMS];
    int64_t i = first;
    for (; end - i >= FIXED_SUMS * HALVES; i += FIXED_SUMS * HALVES) {
        sum_fixed_vectors(&taps, i, !sharpens, FIXED_SUMS, sums);
        UNROLL
        for (int k = 0; k < FIXED_SUMS; k += 2)
            store(out + i + k * HALVES, finished(sums + k, in, i + k * HALVES, amount, sharpens));
    }
    for (; i < end; i += VECTOR_BYTES) {
        sum_fixed_vectors(&taps, i, !sharpens, 2, sums);
        store_up_to(out + i, finished(sums, in, i, amount, sharpens), VECTOR_BYTES, end - i);
    }
}

static void finish_fixed(const tl_taps *taps, int32_t amount, const uint8_t *in, uint8_t *out,
                         int64_t first, int64_t end) {
    if (in)
        FOR_FEW_TAPS(taps->count, finish_fixed_as, taps, (i16v)repeat_half((uint32_t)amount), in,
                     out, first, end, true);
    else
        FOR_FEW_TAPS(taps->count, finish_fixed_as, taps, (i16v){0}, in, out, first, end, false);
}

#endif
