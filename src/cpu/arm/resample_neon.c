/* Cells and their sums with NEON: see vector/resample_u8.h. A cell holds its two taps apart and
 * widened, as the instructions that multiply by one lane want them. */
#include "cpu/arm/vector_neon.h"

#include "cpu/tap_pairs.h"

typedef struct cell {
    int16x8_t first, second;
} cell;

typedef struct cell_sums {
    int32x4_t front, back;
    int16x8_t high;
} cell_sums;

INLINE void set_cell(cell *to, u8v pairs) {
    to->first = (int16x8_t)((u16v)pairs & 255);
    to->second = (int16x8_t)((u16v)pairs >> 8);
}

INLINE void add_low_limbs(cell_sums *sums, const cell *from, tl_tap_pair weights) {
    const int16x4_t low = vreinterpret_s16_u32(vdup_n_u32(weights.low));
    sums->front = vmlal_lane_s16(sums->front, vget_low_s16(from->first), low, 0);
    sums->back = vmlal_high_lane_s16(sums->back, from->first, low, 0);
    sums->front = vmlal_lane_s16(sums->front, vget_low_s16(from->second), low, 1);
    sums->back = vmlal_high_lane_s16(sums->back, from->second, low, 1);
}

INLINE void add_high_limbs(cell_sums *sums, const cell *from, tl_tap_pair weights) {
    const int16x8_t high = vmovl_s8(vreinterpret_s8_u32(vdup_n_u32(weights.high)));
    sums->high = (int16x8_t)((u16v)sums->high + (u16v)from->first * (u16v)vdupq_laneq_s16(high, 0) +
                             (u16v)from->second * (u16v)vdupq_laneq_s16(high, 1));
}

INLINE cell_sums first_products(const cell *from, tl_tap_pair weights) {
    cell_sums sums = {vdupq_n_s32(0), vdupq_n_s32(0), vdupq_n_s16(TL_HIGH_LIMB_HALF)};
    add_low_limbs(&sums, from, weights);
    add_high_limbs(&sums, from, weights);
    return sums;
}

INLINE i16v levels_of(cell_sums sums) {
    const int16x8_t low = vuzp2q_s16((int16x8_t)sums.front, (int16x8_t)sums.back);
    return (i16v)((u16v)sums.high + (u16v)low) >> TL_HIGH_LIMB_BITS;
}

#include "cpu/vector/resample.h"
