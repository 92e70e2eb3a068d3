/* Flat masks on bytes, in 16-bit elements. */
#ifndef TL_CPU_VECTOR_FLAT_SUMS_H
#define TL_CPU_VECTOR_FLAT_SUMS_H

#include "cpu/vector/whole_sums.h"

static void slide_bytes(const uint8_t *entering, const uint8_t *leaving, uint16_t *columns,
                        int64_t count) {
    for (int64_t i = 0; i < count; i += 2 * HALVES) {
        UNROLL
        for (int v = 0; v < 2 * HALVES; v += HALVES) {
            const u16v change = load_u8_as_u16(entering + i + v) - load_u8_as_u16(leaving + i + v);
            store(columns + i + v, (u8v)((u16v)load(columns + i + v) + change));
        }
    }
}

/* Packing will clamp it. */
INLINE i16v flat_level(const tl_flat_mask *mask, u16v sum, const uint8_t *middle,
                       tl_flat_kind kind) {
    const tl_quotient *q = &mask->quotient;
    if (kind == TL_FLAT_MEAN)
        return (i16v)(multiply_high(sum + repeat_half(q->lift), repeat_half(q->multiplier)) >>
                      q->shift);
    sum = sum * mask->flat + load_u8_as_u16(middle) * mask->middle;
    return (i16v)(kind == TL_FLAT_UNDIVIDED ? sum + mask->bias : divide_shorts(sum, q));
}

INLINE void finish_flat_of(const tl_flat_mask *given, const uint16_t *columns,
                           const uint8_t *middle, tl_cpu_ahead ahead, uint8_t *out, int64_t count,
                           tl_flat_kind kind) {
    enum { SUMS = 2 * ROUND_VECTORS, WRITE_AHEAD_BYTES = 4096 };
    const tl_flat_mask mask = *given;
    const int64_t lines = tl_lines_per_round(ahead, count, TL_WHOLE_ROUND_BYTES);
    for (int64_t i = 0; i < count; i += TL_WHOLE_ROUND_BYTES) {
        tl_fetch_lines(&ahead, lines);
        fetch(out, i + WRITE_AHEAD_BYTES);
        fetch(out, i + WRITE_AHEAD_BYTES + TL_ALIGNMENT);
        const uint16_t *from = columns + i;
        u16v sums[SUMS];
        UNROLL
        for (int k = 0; k < SUMS; k++)
            sums[k] = (u16v)load(from + k * HALVES);
        for (int j = 1; j < mask.side; j++) {
            from += mask.channels;
            UNROLL
            for (int k = 0; k < SUMS; k++) {
                sums[k] += (u16v)load(from + k * HALVES);
                PIN(sums[k]);
            }
        }
        UNROLL
        for (int k = 0; k < SUMS; k += 2) {
            const int64_t at = i + k * HALVES;
            const u8v packed =
                pack_bytes(flat_level(&mask, sums[k], middle + at, kind),
                           flat_level(&mask, sums[k + 1], middle + at + HALVES, kind));
            if (at < count)
                store_up_to(out + at, unzip_packed(packed), VECTOR_BYTES, count - at);
        }
    }
}

static void finish_flat(const tl_flat_mask *mask, const uint16_t *columns, const uint8_t *middle,
                        tl_cpu_ahead ahead, uint8_t *out, int64_t count) {
    if (mask->kind == TL_FLAT_MEAN)
        finish_flat_of(mask, columns, middle, ahead, out, count, TL_FLAT_MEAN);
    else if (mask->kind == TL_FLAT_UNDIVIDED)
        finish_flat_of(mask, columns, middle, ahead, out, count, TL_FLAT_UNDIVIDED);
    else
        finish_flat_of(mask, columns, middle, ahead, out, count, TL_FLAT_ANY);
}

#endif
