/* Cells and their sums on x86: see vector/resample_u8.h.
 *
 * A weight's low limb goes through the multiplier of 16-bit pairs, which needs the samples widened,
 * and its high limb through that of byte pairs. A cell holds both forms, so that the widening is
 * done once however many outputs read it. */
#ifndef TL_CPU_X86_CELLS_X86_H
#define TL_CPU_X86_CELLS_X86_H

#include "cpu/tap_pairs.h"
#include "cpu/x86/vector_x86.h"

typedef struct cell {
    u8v bytes;
    i16v even, odd; /* the pairs in even and in odd places, widened */
} cell;

typedef struct cell_sums {
    u32v even, odd;
    u16v high;
} cell_sums;

INLINE void set_cell(cell *to, u8v pairs) {
    enum { X = NO_BYTE };
    static const uint8_t even[] = {0, X, 1, X, 4, X, 5, X, 8, X, 9, X, 12, X, 13, X};
    static const uint8_t odd[] = {2, X, 3, X, 6, X, 7, X, 10, X, 11, X, 14, X, 15, X};
    to->bytes = pairs;
    to->even = (i16v)shuffle(pairs, repeat_lane(even));
    to->odd = (i16v)shuffle(pairs, repeat_lane(odd));
}

INLINE u16v high_product(const cell *from, tl_tap_pair weights) {
    return (u16v)WIDE(maddubs_epi16)((native)from->bytes, (native)repeat_word(weights.high));
}

INLINE cell_sums first_products(const cell *from, tl_tap_pair weights) {
    const i16v low = (i16v)repeat_word(weights.low);
    return (cell_sums){(u32v)multiply_pairs(from->even, low), (u32v)multiply_pairs(from->odd, low),
                       high_product(from, weights) + TL_HIGH_LIMB_HALF};
}

INLINE void add_low_limbs(cell_sums *sums, const cell *from, tl_tap_pair weights) {
    const i16v low = (i16v)repeat_word(weights.low);
    sums->even = add_pairs(sums->even, from->even, low);
    PIN(sums->even);
    sums->odd = add_pairs(sums->odd, from->odd, low);
    PIN(sums->odd);
}

INLINE void add_high_limbs(cell_sums *sums, const cell *from, tl_tap_pair weights) {
    sums->high += high_product(from, weights);
    PIN(sums->high);
}

INLINE i16v levels_of(cell_sums sums) {
    return (i16v)(sums.high + zip_high_halves(sums.even, sums.odd)) >> TL_HIGH_LIMB_BITS;
}

#endif
