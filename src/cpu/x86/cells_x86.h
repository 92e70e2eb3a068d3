/* Sums of cells on x86: see vector/pair_sums.h.
 *
 * A weight's high limb goes through the multiplier of byte pairs, and its low limb through that of
 * 16-bit pairs. Widening a cell each time it is used costs less than loading it widened. */
#ifndef TL_CPU_X86_CELLS_X86_H
#define TL_CPU_X86_CELLS_X86_H

#include "cpu/tap_pairs.h"
#include "cpu/x86/vector_x86.h"

typedef struct cell_sums {
    u32v front, back; /* of low limbs, for each half of a lane */
    u16v high;
} cell_sums;

INLINE cell_sums first_products(u8v cell, const tl_tap_pair *weights) {
    const i16v low = (i16v)repeat_word(weights->low);
    return (cell_sums){(u32v)multiply_pairs((i16v)zip_low(cell, (u8v){0}, 1), low),
                       (u32v)multiply_pairs((i16v)zip_high(cell, (u8v){0}, 1), low),
                       multiply_byte_pairs(cell, (u8v)repeat_word(weights->high))};
}

INLINE void add_low_limbs(cell_sums *sums, u8v cell, const tl_tap_pair *weights) {
    const i16v low = (i16v)repeat_word(weights->low);
    sums->front = add_pairs(sums->front, (i16v)zip_low(cell, (u8v){0}, 1), low);
    PIN(sums->front);
    sums->back = add_pairs(sums->back, (i16v)zip_high(cell, (u8v){0}, 1), low);
    PIN(sums->back);
}

INLINE void add_high_limbs(cell_sums *sums, u8v cell, const tl_tap_pair *weights) {
    sums->high += multiply_byte_pairs(cell, (u8v)repeat_word(weights->high));
    PIN(sums->high);
}

INLINE i16v levels_of(cell_sums sums) {
    const u16v low = (u16v)pack_halves((i32v)sums.front >> 16, (i32v)sums.back >> 16);
    return SHIFT_ROUNDED((i16v)(sums.high + low), TL_HIGH_LIMB_BITS);
}

#endif
