/* vector/operations.h with AVX2. */
#ifndef TL_CPU_X86_VECTOR_AVX2_H
#define TL_CPU_X86_VECTOR_AVX2_H

#include <immintrin.h>

#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define WIDE(name) _mm256_##name
#define FOR_THIS_ISA(name) name##_avx2
typedef __m256i native;

#include "cpu/x86/vector_x86.h"

INLINE u8v repeat_lane(const uint8_t *from) {
    return (u8v)_mm256_broadcastsi128_si256(load_lane(from));
}

INLINE u8v load_lanes(const uint8_t *const *rows, int step, int64_t offset) {
    return (u8v)_mm256_inserti128_si256(_mm256_castsi128_si256(load_lane(rows[0] + offset)),
                                        load_lane(rows[step] + offset), 1);
}

INLINE void store_lanes(uint8_t *const *rows, int step, int64_t offset, u8v value) {
    store_lane(rows[0] + offset, _mm256_castsi256_si128((native)value));
    store_lane(rows[step] + offset, _mm256_extracti128_si256((native)value, 1));
}

INLINE u32v add_pairs(u32v sum, i16v a, i16v b) {
    return sum + (u32v)multiply_pairs(a, b);
}

INLINE bool has_any(i32v mask) {
    return _mm256_movemask_ps((__m256)mask) != 0;
}

/* A blend is quicker than an insertion, and eight are quicker than a gather. */
INLINE f32v load_into(f32v vector, int place, const float *from) {
    const __m256 value = _mm256_broadcast_ss(from);
    switch (place) {
    case 0: return _mm256_blend_ps(vector, value, 1 << 0);
    case 1: return _mm256_blend_ps(vector, value, 1 << 1);
    case 2: return _mm256_blend_ps(vector, value, 1 << 2);
    case 3: return _mm256_blend_ps(vector, value, 1 << 3);
    case 4: return _mm256_blend_ps(vector, value, 1 << 4);
    case 5: return _mm256_blend_ps(vector, value, 1 << 5);
    case 6: return _mm256_blend_ps(vector, value, 1 << 6);
    default: return _mm256_blend_ps(vector, value, 1 << 7);
    }
}

INLINE void store_part(void *to, u8v value, int64_t bytes) {
    const __m128i first = _mm256_castsi256_si128((native)value);
    if (__builtin_constant_p(bytes) && bytes == 8) {
        _mm_storel_epi64(to, first);
    } else if (__builtin_constant_p(bytes) && (bytes == 16 || bytes == 24)) {
        _mm_storeu_si128(to, first);
        if (bytes == 24)
            _mm_storel_epi64((__m128i *)to + 1, _mm256_extracti128_si256((native)value, 1));
    } else {
        uint8_t all[VECTOR_BYTES];
        store(all, value);
        memcpy(to, all, (size_t)bytes);
    }
}

INLINE u16v load_u8_as_u16(const void *from) {
    return (u16v)_mm256_cvtepu8_epi16(_mm_loadu_si128(from));
}

INLINE u32v load_u8_as_u32(const void *from) {
    return (u32v)_mm256_cvtepu8_epi32(_mm_loadl_epi64(from));
}

INLINE u32v load_u16_as_u32(const void *from) {
    return (u32v)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

INLINE f32v load_f16(const void *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
}

INLINE void store_f16(void *to, f32v value) {
    _mm_storeu_si128(to, _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

INLINE u64v widen_half(u32v value, int half) {
    return (u64v)_mm256_cvtepu32_epi64(half ? _mm256_extracti128_si256((native)value, 1)
                                            : _mm256_castsi256_si128((native)value));
}

INLINE f32v doubles_to_floats(f64v first, f64v second) {
    return _mm256_set_m128(_mm256_cvtpd_ps(second), _mm256_cvtpd_ps(first));
}

INLINE i32v doubles_to_integers(f64v first, f64v second) {
    return (i32v)_mm256_set_m128i(_mm256_cvttpd_epi32(second), _mm256_cvttpd_epi32(first));
}

INLINE u32v permute(u32v words, u32v order) {
    return (u32v)_mm256_permutevar8x32_epi32((native)words, (native)order);
}

INLINE u8v zip_lanes(u8v a, u8v b, int half) {
    return (u8v)(half ? _mm256_permute2x128_si256((native)a, (native)b, 0x31)
                      : _mm256_permute2x128_si256((native)a, (native)b, 0x20));
}

INLINE u8v unzip_packed(u8v packed) {
    return (u8v)_mm256_permute4x64_epi64((native)packed, _MM_SHUFFLE(3, 1, 2, 0));
}

#endif
