/* Vector operations with NEON, as x86/lanes_x86.h and x86/lanes_avx2.h describe them. */
#ifndef TL_CPU_ARM_LANES_NEON_H
#define TL_CPU_ARM_LANES_NEON_H

#include <arm_neon.h>

#define VECTOR_BYTES 16
#define FOR_THIS_ISA(name) name##_neon

#include "cpu/lanes/types.h"

INLINE u8v repeat_lane(const uint8_t *from) {
    return load(from);
}

INLINE u8v load_lanes(const uint8_t *const *rows, int step, int64_t offset) {
    (void)step;
    return load(rows[0] + offset);
}

INLINE void store_lanes(uint8_t *const *rows, int step, int64_t offset, u8v value) {
    (void)step;
    store(rows[0] + offset, value);
}

INLINE u8v shuffle(u8v bytes, u8v order) {
    return (u8v)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)order);
}

#define ZIP(half, a, b, size)                                                                      \
    ((size) == 1   ? (u8v)vzip##half##q_u8((uint8x16_t)(a), (uint8x16_t)(b))                       \
     : (size) == 2 ? (u8v)vzip##half##q_u16((uint16x8_t)(a), (uint16x8_t)(b))                      \
                   : (u8v)vzip##half##q_u32((uint32x4_t)(a), (uint32x4_t)(b)))

INLINE u8v zip_low(u8v a, u8v b, int size) {
    return ZIP(1, a, b, size);
}

INLINE u8v zip_high(u8v a, u8v b, int size) {
    return ZIP(2, a, b, size);
}

INLINE u8v pack_bytes(i16v a, i16v b) {
    return (u8v)vqmovun_high_s16(vqmovun_s16((int16x8_t)a), (int16x8_t)b);
}

INLINE i16v pack_halves(i32v a, i32v b) {
    return (i16v)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
}

INLINE u32v add_pairs(u32v sum, i16v a, i16v b) {
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return sum +
           (u32v)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

INLINE u16v multiply_high(u16v a, u16v b) {
    const uint16x8_t x = (uint16x8_t)a, y = (uint16x8_t)b;
    return (u16v)vuzp2q_u16((uint16x8_t)vmull_u16(vget_low_u16(x), vget_low_u16(y)),
                            (uint16x8_t)vmull_high_u16(x, y));
}

INLINE u16v add_saturated(u16v a, u16v b) {
    return (u16v)vqaddq_u16((uint16x8_t)a, (uint16x8_t)b);
}

INLINE f32v multiply_add(f32v a, f32v b, f32v c) {
    return (f32v)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

#endif
