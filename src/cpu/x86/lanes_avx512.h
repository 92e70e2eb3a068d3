/* Vector operations with AVX-512, as lanes_avx2.h describes them. */
#ifndef TL_CPU_X86_LANES_AVX512_H
#define TL_CPU_X86_LANES_AVX512_H

#include <immintrin.h>

#define VECTOR_BYTES 64
#define WIDE(name) _mm512_##name
#define FOR_THIS_ISA(name) name##_avx512
typedef __m512i native;

#include "cpu/x86/lanes_x86.h"

INLINE u8v repeat_lane(const uint8_t *from) {
    return (u8v)_mm512_broadcast_i32x4(load_lane(from));
}

INLINE u8v load_lanes(const uint8_t *const *rows, int step, int64_t offset) {
    native value = _mm512_castsi128_si512(load_lane(rows[0] + offset));
    value = _mm512_inserti32x4(value, load_lane(rows[step] + offset), 1);
    value = _mm512_inserti32x4(value, load_lane(rows[2 * step] + offset), 2);
    return (u8v)_mm512_inserti32x4(value, load_lane(rows[3 * step] + offset), 3);
}

INLINE void store_lanes(uint8_t *const *rows, int step, int64_t offset, u8v value) {
    store_lane(rows[0] + offset, _mm512_castsi512_si128((native)value));
    store_lane(rows[step] + offset, _mm512_extracti32x4_epi32((native)value, 1));
    store_lane(rows[2 * step] + offset, _mm512_extracti32x4_epi32((native)value, 2));
    store_lane(rows[3 * step] + offset, _mm512_extracti32x4_epi32((native)value, 3));
}

INLINE u32v add_pairs(u32v sum, i16v a, i16v b) {
    return (u32v)_mm512_dpwssd_epi32((native)sum, (native)a, (native)b);
}

INLINE u16v zip_high_halves(u32v even, u32v odd) {
    const __mmask64 low_halves = 0x3333333333333333u;
    const native order = _mm512_set4_epi32(0x0F0E, 0x0B0A, 0x0706, 0x0302);
    return (u16v)_mm512_mask_shuffle_epi8((native)odd, low_halves, (native)even, order);
}

#endif
