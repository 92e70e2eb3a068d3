/* The inner loops of resampling bytes, with the weights of tap_pairs.h.
 *
 * A cell is one pair of taps for CELL_SAMPLES samples that have the same weights, so that a weight
 * is broadcast and no element is idle. It is one vector of bytes; or on a folded axis, two of
 * halves, to which a mirrored cell can be added.
 *
 * The includer supplies `cell_sums` and its operations, for cells of bytes. */
#ifndef TL_CPU_VECTOR_PAIR_SUMS_H
#define TL_CPU_VECTOR_PAIR_SUMS_H

#include "cpu/tap_pairs.h"
#include "cpu/vector/common.h"

enum { CELL_SAMPLES = VECTOR_BYTES / 2, MOST_CELLS = 4 };
/* What a ring may take of the L1 cache. Processors with wider vectors have larger ones. */
enum { RING_BYTES = VECTOR_BYTES == 64 ? 24 << 10 : 16 << 10 };

/* An axis's form says which loop sums it. A short one is unrolled, and its form is its stride. */
enum { FORM_LONG = 0, FORM_FOLDED = -1 };

INLINE int form_of(const tl_paired_axis *axis) {
    return axis->is_folded                  ? FORM_FOLDED
           : axis->stride > TL_SHORT_STRIDE ? FORM_LONG
                                            : axis->stride;
}

/* Calls `body` with a last argument that is a constant. */
#define FOR_FORM(form, body, ...)                                                                  \
    switch (form) {                                                                                \
    case 1: body(__VA_ARGS__, 1); break;                                                           \
    case 2: body(__VA_ARGS__, 2); break;                                                           \
    case 3: body(__VA_ARGS__, 3); break;                                                           \
    case 4: body(__VA_ARGS__, 4); break;                                                           \
    case 5: body(__VA_ARGS__, 5); break;                                                           \
    case TL_SHORT_STRIDE: body(__VA_ARGS__, TL_SHORT_STRIDE); break;                               \
    case FORM_FOLDED: body(__VA_ARGS__, FORM_FOLDED); break;                                       \
    default: body(__VA_ARGS__, FORM_LONG);                                                         \
    }

INLINE int cell_bytes(bool is_folded) {
    return is_folded ? 2 * VECTOR_BYTES : VECTOR_BYTES;
}

INLINE void set_cell(uint8_t *cells, int index, u8v pairs, bool is_folded) {
    u8v *to = (u8v *)(cells + index * cell_bytes(is_folded));
    to[0] = is_folded ? zip_low(pairs, (u8v){0}, 1) : pairs;
    if (is_folded)
        to[1] = zip_high(pairs, (u8v){0}, 1);
}

/* ---- Cells of bytes ----------------------------------------------------------------------- */

INLINE void add_pair(const uint8_t *ring, const tl_tap_pair *pair, bool is_full, int cells,
                     cell_sums *sums) {
    UNROLL
    for (int c = 0; c < cells; c++) {
        const u8v cell = load_once(ring + pair->place + c * VECTOR_BYTES);
        if (is_full)
            add_high_limbs(&sums[c], cell, pair);
        add_low_limbs(&sums[c], cell, pair);
    }
}

INLINE void sum_bytes(const uint8_t *ring, const tl_tap_pair *pair, const tl_pair_span *span,
                      int cells, int form, i16v *levels) {
    cell_sums sums[MOST_CELLS];
    UNROLL
    for (int c = 0; c < cells; c++)
        sums[c] = first_products(load_once(ring + pair->place + c * VECTOR_BYTES), pair);
    if (form == FORM_LONG) {
        const tl_tap_pair *const small = pair + span->full, *const end = pair + span->count;
        for (pair++; pair < small; pair++)
            add_pair(ring, pair, true, cells, sums);
        for (; pair < end; pair++)
            add_pair(ring, pair, false, cells, sums);
    } else {
        UNROLL
        for (int j = 1; j < form; j++)
            add_pair(ring, pair + j, true, cells, sums);
    }
    UNROLL
    for (int c = 0; c < cells; c++)
        levels[c] = levels_of(sums[c]);
}

/* ---- Folded cells ------------------------------------------------------------------------- */

/* Sums of low and of high limbs, for each vector of the cells. */
typedef struct folded_sums {
    u32v low[2 * MOST_CELLS], high[2 * MOST_CELLS];
} folded_sums;

INLINE void add_folded(const uint8_t *ring, const tl_tap_pair *pair, bool is_first, bool is_full,
                       int cells, folded_sums *sums) {
    const u16v *one = (const u16v *)(ring + (pair->place & UINT16_MAX));
    const u16v *mirrored = (const u16v *)(ring + (pair->place >> 16));
    const i16v low = (i16v)repeat_word(pair->low), high = (i16v)repeat_word(pair->high);
    PIN_POINTER(mirrored);
    UNROLL
    for (int v = 0; v < 2 * cells; v++) {
        const i16v both = (i16v)(one[v] + mirrored[v]);
        sums->low[v] =
            is_first ? (u32v)multiply_pairs(both, low) : add_pairs(sums->low[v], both, low);
        PIN(sums->low[v]);
        if (!is_full)
            continue;
        sums->high[v] =
            is_first ? (u32v)multiply_pairs(both, high) : add_pairs(sums->high[v], both, high);
        PIN(sums->high[v]);
    }
}

INLINE void sum_folded(const uint8_t *ring, const tl_tap_pair *pair, const tl_pair_span *span,
                       int cells, i16v *levels) {
    const tl_tap_pair *const small = pair + span->full, *const end = pair + span->count;
    folded_sums sums;
    add_folded(ring, pair, true, true, cells, &sums);
    for (pair++; pair < small; pair++)
        add_folded(ring, pair, false, true, cells, &sums);
    for (; pair < end; pair++)
        add_folded(ring, pair, false, false, cells, &sums);
    UNROLL
    for (int c = 0; c < cells; c++) {
        const i32v front = (i32v)sums.high[2 * c] + ((i32v)sums.low[2 * c] >> 16);
        const i32v back = (i32v)sums.high[2 * c + 1] + ((i32v)sums.low[2 * c + 1] >> 16);
        levels[c] = SHIFT_ROUNDED(pack_halves(front, back), TL_HIGH_LIMB_BITS);
    }
}

/* One output: `cells` vectors of levels, not yet clamped, from as many cells a pair. */
INLINE void sum_pairs(const uint8_t *ring, const tl_tap_pair *pairs, const tl_pair_span *span,
                      int cells, int form, i16v *levels) {
    /* The sums of four cells would not leave AVX2 enough registers. */
    const int together = VECTOR_REGISTERS < 32 && cells == 4 && form == FORM_FOLDED ? 2 : cells;
    UNROLL
    for (int c = 0; c < cells; c += together) {
        const uint8_t *from = ring + c * cell_bytes(form == FORM_FOLDED);
        if (form == FORM_FOLDED)
            sum_folded(from, pairs, span, together, levels + c);
        else
            sum_bytes(from, pairs, span, together, form, levels + c);
    }
}

#endif
