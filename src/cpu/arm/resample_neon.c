/* Sums of cells with NEON: see vector/pair_sums.h. A cell's two taps are taken apart and widened,
 * as the instructions that multiply by one lane want them. */
#include "cpu/arm/vector_neon.h"

#include "cpu/tap_pairs.h"

typedef struct cell_sums {
    int32x4_t front, back;
    u16v high;
} cell_sums;

INLINE void add_low_limbs(cell_sums *sums, u8v cell, const tl_tap_pair *weights) {
    const int16x8_t first = (int16x8_t)((u16v)cell & 255), second = (int16x8_t)((u16v)cell >> 8);
    const int16x4_t low = vreinterpret_s16_u32(vdup_n_u32(weights->low));
    sums->front = vmlal_lane_s16(sums->front, vget_low_s16(first), low, 0);
    sums->back = vmlal_high_lane_s16(sums->back, first, low, 0);
    sums->front = vmlal_lane_s16(sums->front, vget_low_s16(second), low, 1);
    sums->back = vmlal_high_lane_s16(sums->back, second, low, 1);
}

INLINE void add_high_limbs(cell_sums *sums, u8v cell, const tl_tap_pair *weights) {
    const int16x8_t high = vmovl_s8(vreinterpret_s8_u32(vdup_n_u32(weights->high)));
    sums->high += ((u16v)cell & 255) * (u16v)vdupq_laneq_s16(high, 0);
    sums->high += ((u16v)cell >> 8) * (u16v)vdupq_laneq_s16(high, 1);
}

INLINE cell_sums first_products(u8v cell, const tl_tap_pair *weights) {
    cell_sums sums = {0};
    add_low_limbs(&sums, cell, weights);
    add_high_limbs(&sums, cell, weights);
    return sums;
}

INLINE i16v levels_of(cell_sums sums) {
    const u16v low = (u16v)vuzp2q_s16((int16x8_t)sums.front, (int16x8_t)sums.back);
    return SHIFT_ROUNDED((i16v)(sums.high + low), TL_HIGH_LIMB_BITS);
}

#include "cpu/vector/resample.h"
