/* The operations that differ between AVX2 and AVX-512 only in width. The includer defines the type
 * `native`, and WIDE, which completes an intrinsic's name. */
#ifndef TL_CPU_X86_VECTOR_X86_H
#define TL_CPU_X86_VECTOR_X86_H

#include "cpu/vector/operations.h"

/* Keeps a value in a register as it is. Compilers otherwise regroup sums, and spill the terms. */
#define PIN(value) __asm__("" : "+v"(value))

#define SHIFT_ROUNDED(halves, bits)                                                                \
    ((i16v)WIDE(mulhrs_epi16)((native)(halves), (native)repeat_half(1 << (15 - (bits)))))

INLINE __m128i load_lane(const uint8_t *from) {
    return _mm_loadu_si128((const __m128i *)from);
}

INLINE void store_lane(uint8_t *to, __m128i value) {
    _mm_storeu_si128((__m128i *)to, value);
}

INLINE void store_far(void *to, u8v value) {
    WIDE(stream_ps)(to, (f32v)value);
}

INLINE void settle_far_stores(void) {
    _mm_sfence();
}

INLINE u8v shuffle(u8v bytes, u8v order) {
    return (u8v)WIDE(shuffle_epi8)((native)bytes, (native)order);
}

INLINE u8v zip_low(u8v a, u8v b, int size) {
    const native x = (native)a, y = (native)b;
    return (u8v)(size == 1   ? WIDE(unpacklo_epi8)(x, y)
                 : size == 2 ? WIDE(unpacklo_epi16)(x, y)
                             : WIDE(unpacklo_epi32)(x, y));
}

INLINE u8v zip_high(u8v a, u8v b, int size) {
    const native x = (native)a, y = (native)b;
    return (u8v)(size == 1   ? WIDE(unpackhi_epi8)(x, y)
                 : size == 2 ? WIDE(unpackhi_epi16)(x, y)
                             : WIDE(unpackhi_epi32)(x, y));
}

INLINE u8v pack_bytes(i16v a, i16v b) {
    return (u8v)WIDE(packus_epi16)((native)a, (native)b);
}

INLINE i16v pack_halves(i32v a, i32v b) {
    return (i16v)WIDE(packs_epi32)((native)a, (native)b);
}

INLINE i32v multiply_pairs(i16v a, i16v b) {
    return (i32v)WIDE(madd_epi16)((native)a, (native)b);
}

INLINE void add_two_products(u32v *sums, i16v a, i16v b, i16v weights) {
    sums[0] = add_pairs(sums[0], (i16v)zip_low((u8v)a, (u8v)b, 2), weights);
    sums[1] = add_pairs(sums[1], (i16v)zip_high((u8v)a, (u8v)b, 2), weights);
}

INLINE u16v multiply_high(u16v a, u16v b) {
    return (u16v)WIDE(mulhi_epu16)((native)a, (native)b);
}

INLINE u16v add_saturated(u16v a, u16v b) {
    return (u16v)WIDE(adds_epu16)((native)a, (native)b);
}

INLINE f32v multiply_add(f32v a, f32v b, f32v c) {
    return WIDE(fmadd_ps)(a, b, c);
}

INLINE u16v pack_unsigned_halves(i32v a, i32v b) {
    return (u16v)WIDE(packus_epi32)((native)a, (native)b);
}

INLINE u16v multiply_byte_pairs(u8v samples, u8v weights) {
    return (u16v)WIDE(maddubs_epi16)((native)samples, (native)weights);
}

INLINE i16v multiply_high_signed(i16v a, i16v b) {
    return (i16v)WIDE(mulhi_epi16)((native)a, (native)b);
}

INLINE u32v multiply_high_words(u32v a, uint32_t b) {
    const u64v even = (u64v)WIDE(mul_epu32)((native)a, (native)repeat_word(b));
    const u64v odd = (u64v)WIDE(mul_epu32)((native)((u64v)a >> 32), (native)repeat_word(b));
    return (u32v)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
}

INLINE u16v least_halves(u16v a, u16v b) {
    return (u16v)WIDE(min_epu16)((native)a, (native)b);
}

INLINE u32v least_words(u32v a, u32v b) {
    return (u32v)WIDE(min_epu32)((native)a, (native)b);
}

INLINE u16v subtract_saturated(u16v a, u16v b) {
    return (u16v)WIDE(subs_epu16)((native)a, (native)b);
}

/* The maximum is its second operand where the first is NaN. */
INLINE f32v clamp_floats(f32v value, f32v low, f32v high) {
    return WIDE(min_ps)(WIDE(max_ps)(value, low), high);
}

INLINE i32v round_to_integers(f32v value) {
    return (i32v)WIDE(cvtps_epi32)(value);
}

INLINE u32v round_within(f32v value, f32v high) {
    return (u32v)round_to_integers(clamp_floats(value, (f32v){0}, high));
}

#endif
