/* The operations of vector/types.h in NEON, where a vector is one group. */
#ifndef TL_CPU_ARM_LANES_H
#define TL_CPU_ARM_LANES_H

#include <arm_neon.h>

#define VECTOR_BYTES 16

#include "cpu/vector/types.h"

TL_INLINE vu8 load(const void *from) {
    return (vu8)vld1q_u8(from);
}

TL_INLINE vu8 load_once(const void *from) {
    return load(from);
}

TL_INLINE void store(void *to, vu8 v) {
    vst1q_u8(to, (uint8x16_t)v);
}

TL_INLINE void store_part(void *to, vu8 v, int64_t bytes) {
    memcpy(to, &v, (size_t)bytes);
}

TL_INLINE vu8 load_groups(const uint8_t *const from[GROUPS]) {
    return load(from[0]);
}

TL_INLINE void store_groups(uint8_t *const to[GROUPS], vu8 v) {
    store(to[0], v);
}

TL_INLINE vu32 splat(uint32_t word) {
    return (vu32)vdupq_n_u32(word);
}

TL_INLINE vu16 load_u8_as_u16(const void *from) {
    return (vu16)vmovl_u8(vld1_u8(from));
}

TL_INLINE vu32 load_u8_as_u32(const void *from) {
    const uint8x8_t bytes = vreinterpret_u8_u32(vdup_n_u32(tl_get_word(from, 0, TL_F32)));
    return (vu32)vmovl_u16(vget_low_u16(vmovl_u8(bytes)));
}

TL_INLINE vu32 load_u16_as_u32(const void *from) {
    return (vu32)vmovl_u16(vreinterpret_u16_u8(vld1_u8(from)));
}

TL_INLINE vu64 widen_half(vu32 v, int half) {
    return (vu64)vmovl_u32(half ? vget_high_u32((uint32x4_t)v) : vget_low_u32((uint32x4_t)v));
}

TL_INLINE vf32 doubles_to_floats(vf64 first, vf64 second) {
    return (vf32)vcvt_high_f32_f64(vcvt_f32_f64((float64x2_t)first), (float64x2_t)second);
}

TL_INLINE vi32 doubles_to_integers(vf64 first, vf64 second) {
    return (vi32)vmovn_high_s64(vmovn_s64(vcvtq_s64_f64((float64x2_t)first)),
                                vcvtq_s64_f64((float64x2_t)second));
}

TL_INLINE vu8 pack_u8(vi16 a, vi16 b) {
    return (vu8)vqmovun_high_s16(vqmovun_s16((int16x8_t)a), (int16x8_t)b);
}

TL_INLINE vi16 pack_i16(vi32 a, vi32 b) {
    return (vi16)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
}

TL_INLINE vu16 pack_u16(vi32 a, vi32 b) {
    return (vu16)vqmovun_high_s32(vqmovun_s32((int32x4_t)a), (int32x4_t)b);
}

#define ZIP(suffix, type)                                                                          \
    (vu8)(half ? vzip2q_##suffix((type)a, (type)b) : vzip1q_##suffix((type)a, (type)b))

TL_INLINE vu8 zip(vu8 a, vu8 b, int bytes, int half) {
    switch (bytes) {
    case 1: return ZIP(u8, uint8x16_t);
    case 2: return ZIP(u16, uint16x8_t);
    case 4: return ZIP(u32, uint32x4_t);
    default: return ZIP(u64, uint64x2_t);
    }
}

TL_INLINE vu8 shuffle_bytes(vu8 v, vu8 indices) {
    return (vu8)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)indices);
}

TL_INLINE vu32 permute(vu32 v, vu32 indices) {
    return (vu32)shuffle_bytes((vu8)v, (vu8)(indices % LANES * 0x04040404u + 0x03020100u));
}

TL_INLINE vu8 zip_groups(vu8 a, vu8 b, int half) {
    return half ? b : a;
}

TL_INLINE vu8 unzip_packed(vu8 v) {
    return v;
}

TL_INLINE vu16 multiply_byte_pairs(vu8 samples, vu8 weights) {
    const vu16 even = (vu16)((vi16)((vu16)weights << 8) >> 8), odd = (vu16)((vi16)weights >> 8);
    return ((vu16)samples & UINT8_MAX) * even + ((vu16)samples >> 8) * odd;
}

TL_INLINE vi32 add_short_pairs(vi32 sum, vi16 a, vi16 b) {
    const int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    const int32x4_t high = vmull_high_s16((int16x8_t)a, (int16x8_t)b);
    return (vi32)((vu32)sum + (vu32)vpaddq_s32(low, high));
}

TL_INLINE vu16 multiply_high_u16(vu16 a, vu16 b) {
    const uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    const uint32x4_t high = vmull_high_u16((uint16x8_t)a, (uint16x8_t)b);
    return (vu16)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)high);
}

TL_INLINE vi16 multiply_high_i16(vi16 a, vi16 b) {
    const int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    const int32x4_t high = vmull_high_s16((int16x8_t)a, (int16x8_t)b);
    return (vi16)vuzp2q_s16((int16x8_t)low, (int16x8_t)high);
}

TL_INLINE vu32 multiply_high_u32(vu32 a, uint32_t b) {
    const uint64x2_t low = vmull_n_u32(vget_low_u32((uint32x4_t)a), b);
    return (vu32)vuzp2q_u32((uint32x4_t)low, (uint32x4_t)vmull_high_n_u32((uint32x4_t)a, b));
}

TL_INLINE vu16 min_u16(vu16 a, vu16 b) {
    return (vu16)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
}

TL_INLINE vu32 min_u32(vu32 a, vu32 b) {
    return (vu32)vminq_u32((uint32x4_t)a, (uint32x4_t)b);
}

TL_INLINE vu16 reduce_u16(vu16 a, vu16 b) {
    return (vu16)vqsubq_u16((uint16x8_t)a, (uint16x8_t)b);
}

TL_INLINE vu32 reduce_u32(vu32 a, vu32 b) {
    return (vu32)vqsubq_u32((uint32x4_t)a, (uint32x4_t)b);
}

TL_INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) {
    return (vf32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

/* The minimum keeps NaN, which converts to 0 as negative numbers do. */
TL_INLINE vu32 round_within(vf32 v, vf32 high) {
    return (vu32)vcvtnq_u32_f32(vminq_f32((float32x4_t)v, (float32x4_t)high));
}

#endif
