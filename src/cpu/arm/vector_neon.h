/* vector/operations.h with NEON, where a vector is one lane. */
#ifndef TL_CPU_ARM_VECTOR_NEON_H
#define TL_CPU_ARM_VECTOR_NEON_H

#include <arm_neon.h>

#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#define FOR_THIS_ISA(name) name##_neon

#include "cpu/vector/operations.h"

#define PIN(value) __asm__("" : "+w"(value))
#define SHIFT_ROUNDED(halves, bits) ((i16v)vrshrq_n_s16((int16x8_t)(halves), bits))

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

INLINE f32v load_into(f32v vector, int place, const float *from) {
    vector[place] = *from;
    return vector;
}

/* These processors notice by themselves that whole lines are being written. */
INLINE void store_far(void *to, u8v value) {
    store(to, value);
}

INLINE void settle_far_stores(void) {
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

INLINE i32v multiply_pairs(i16v a, i16v b) {
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (i32v)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

INLINE u32v add_pairs(u32v sum, i16v a, i16v b) {
    return sum + (u32v)multiply_pairs(a, b);
}

INLINE void add_two_products(u32v *sums, i16v a, i16v b, i16v weights) {
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b, w = (int16x8_t)weights;
    const int32x4_t low = vmlal_laneq_s16((int32x4_t)sums[0], vget_low_s16(x), w, 0);
    const int32x4_t high = vmlal_high_laneq_s16((int32x4_t)sums[1], x, w, 0);
    sums[0] = (u32v)vmlal_laneq_s16(low, vget_low_s16(y), w, 1);
    sums[1] = (u32v)vmlal_high_laneq_s16(high, y, w, 1);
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

INLINE void store_part(void *to, u8v value, int64_t bytes) {
    memcpy(to, &value, (size_t)bytes);
}

INLINE u16v load_u8_as_u16(const void *from) {
    return (u16v)vmovl_u8(vld1_u8(from));
}

INLINE u32v load_u8_as_u32(const void *from) {
    const uint8x8_t bytes = vreinterpret_u8_u32(vdup_n_u32(tl_word_at(from, TL_F32, 0)));
    return (u32v)vmovl_u16(vget_low_u16(vmovl_u8(bytes)));
}

INLINE u32v load_u16_as_u32(const void *from) {
    return (u32v)vmovl_u16(vreinterpret_u16_u8(vld1_u8(from)));
}

INLINE f32v load_f16(const void *from) {
    return (f32v)vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

INLINE void store_f16(void *to, f32v value) {
    vst1_u8(to, vreinterpret_u8_f16(vcvt_f16_f32((float32x4_t)value)));
}

INLINE u64v widen_half(u32v value, int half) {
    return (u64v)vmovl_u32(half ? vget_high_u32((uint32x4_t)value)
                                : vget_low_u32((uint32x4_t)value));
}

INLINE f32v doubles_to_floats(f64v first, f64v second) {
    return (f32v)vcvt_high_f32_f64(vcvt_f32_f64((float64x2_t)first), (float64x2_t)second);
}

INLINE i32v doubles_to_integers(f64v first, f64v second) {
    return (i32v)vmovn_high_s64(vmovn_s64(vcvtq_s64_f64((float64x2_t)first)),
                                vcvtq_s64_f64((float64x2_t)second));
}

INLINE u32v permute(u32v words, u32v order) {
    return (u32v)shuffle((u8v)words, (u8v)(order % WORDS * 0x04040404u + 0x03020100u));
}

INLINE u8v zip_lanes(u8v a, u8v b, int half) {
    return half ? b : a;
}

INLINE u8v unzip_packed(u8v packed) {
    return packed;
}

INLINE u16v pack_unsigned_halves(i32v a, i32v b) {
    return (u16v)vqmovun_high_s32(vqmovun_s32((int32x4_t)a), (int32x4_t)b);
}

INLINE u16v multiply_byte_pairs(u8v samples, u8v weights) {
    const u16v even = (u16v)((i16v)((u16v)weights << 8) >> 8), odd = (u16v)((i16v)weights >> 8);
    return ((u16v)samples & UINT8_MAX) * even + ((u16v)samples >> 8) * odd;
}

INLINE i16v multiply_high_signed(i16v a, i16v b) {
    const int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    const int32x4_t high = vmull_high_s16((int16x8_t)a, (int16x8_t)b);
    return (i16v)vuzp2q_s16((int16x8_t)low, (int16x8_t)high);
}

INLINE u32v multiply_high_words(u32v a, uint32_t b) {
    const uint64x2_t low = vmull_n_u32(vget_low_u32((uint32x4_t)a), b);
    return (u32v)vuzp2q_u32((uint32x4_t)low, (uint32x4_t)vmull_high_n_u32((uint32x4_t)a, b));
}

INLINE u16v least_halves(u16v a, u16v b) {
    return (u16v)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
}

INLINE u32v least_words(u32v a, u32v b) {
    return (u32v)vminq_u32((uint32x4_t)a, (uint32x4_t)b);
}

INLINE u16v subtract_saturated(u16v a, u16v b) {
    return (u16v)vqsubq_u16((uint16x8_t)a, (uint16x8_t)b);
}

INLINE f32v clamp_floats(f32v value, f32v low, f32v high) {
    return (f32v)vminq_f32(vmaxnmq_f32((float32x4_t)value, (float32x4_t)low), (float32x4_t)high);
}

INLINE bool has_any(i32v mask) {
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

INLINE i32v round_to_integers(f32v value) {
    return (i32v)vcvtnq_s32_f32(value);
}

/* The minimum keeps NaN, which converts to 0 as negative numbers do. */
INLINE u32v round_within(f32v value, f32v high) {
    return (u32v)vcvtnq_u32_f32(vminq_f32((float32x4_t)value, (float32x4_t)high));
}

#endif
