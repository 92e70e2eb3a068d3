/* vector/operations.h with AVX-512. */
#ifndef TL_CPU_X86_VECTOR_AVX512_H
#define TL_CPU_X86_VECTOR_AVX512_H

#include <immintrin.h>

#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define WIDE(name) _mm512_##name
#define FOR_THIS_ISA(name) name##_avx512
typedef __m512i native;

#include "cpu/x86/vector_x86.h"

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

INLINE bool has_any(i32v mask) {
    return _mm512_movepi32_mask((native)mask) != 0;
}

INLINE f32v load_into(f32v vector, int place, const float *from) {
    return _mm512_mask_broadcastss_ps(vector, (__mmask16)(1 << place), _mm_load_ss(from));
}

INLINE void store_part(void *to, u8v value, int64_t bytes) {
    if (__builtin_constant_p(bytes) && bytes == 16)
        _mm_storeu_si128(to, _mm512_castsi512_si128((native)value));
    else if (__builtin_constant_p(bytes) && bytes == 32)
        _mm256_storeu_si256(to, _mm512_castsi512_si256((native)value));
    else
        _mm512_mask_storeu_epi8(to, ((uint64_t)1 << bytes) - 1, (native)value);
}

INLINE u16v load_u8_as_u16(const void *from) {
    return (u16v)_mm512_cvtepu8_epi16(_mm256_loadu_si256(from));
}

INLINE u32v load_u8_as_u32(const void *from) {
    return (u32v)_mm512_cvtepu8_epi32(_mm_loadu_si128(from));
}

INLINE u32v load_u16_as_u32(const void *from) {
    return (u32v)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
}

INLINE f32v load_f16(const void *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(from));
}

INLINE void store_f16(void *to, f32v value) {
    _mm256_storeu_si256(to, _mm512_maskz_cvtps_ph(UINT16_MAX, value, _MM_FROUND_TO_NEAREST_INT));
}

INLINE u64v widen_half(u32v value, int half) {
    return (u64v)_mm512_cvtepu32_epi64(half ? _mm512_extracti64x4_epi64((native)value, 1)
                                            : _mm512_castsi512_si256((native)value));
}

INLINE f32v doubles_to_floats(f64v first, f64v second) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(first)),
                              _mm512_cvtpd_ps(second), 1);
}

INLINE i32v doubles_to_integers(f64v first, f64v second) {
    return (i32v)_mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvttpd_epi32(first)),
                                    _mm512_cvttpd_epi32(second), 1);
}

INLINE u32v permute(u32v words, u32v order) {
    return (u32v)_mm512_permutexvar_epi32((native)order, (native)words);
}

INLINE u8v zip_lanes(u8v a, u8v b, int half) {
    const u64v order = (u64v){0, 1, 8, 9, 2, 3, 10, 11} + 4 * (uint64_t)half;
    return (u8v)_mm512_permutex2var_epi64((native)a, (native)order, (native)b);
}

INLINE u8v unzip_packed(u8v packed) {
    return (u8v)_mm512_permutexvar_epi64((native)(u64v){0, 2, 4, 6, 1, 3, 5, 7}, (native)packed);
}

#endif
