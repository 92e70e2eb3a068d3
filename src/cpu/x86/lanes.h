/* The operations of vector/types.h in AVX-512 if the file is compiled for it, else in AVX2. */
#ifndef TL_CPU_X86_LANES_H
#define TL_CPU_X86_LANES_H

#include <immintrin.h>

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#define X86(name) _mm512_##name
typedef __m512i native;
#else
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
typedef __m256i native;
#endif

#include "cpu/vector/types.h"

TL_INLINE __m256i load_two_groups(const uint8_t *const *from) {
    return _mm256_loadu2_m128i((const __m128i *)from[1], (const __m128i *)from[0]);
}

TL_INLINE void store_two_groups(uint8_t *const *to, __m256i v) {
    _mm256_storeu2_m128i((__m128i *)to[1], (__m128i *)to[0], v);
}

#ifdef __AVX512F__

TL_INLINE vu8 load(const void *from) {
    return (vu8)_mm512_loadu_si512(from);
}

TL_INLINE void store(void *to, vu8 v) {
    _mm512_storeu_si512(to, (native)v);
}

TL_INLINE void store_part(void *to, vu8 v, int64_t bytes) {
    if (__builtin_constant_p(bytes) && bytes == 16)
        _mm_storeu_si128(to, _mm512_castsi512_si128((native)v));
    else if (__builtin_constant_p(bytes) && bytes == 32)
        _mm256_storeu_si256(to, _mm512_castsi512_si256((native)v));
    else
        _mm512_mask_storeu_epi8(to, ((uint64_t)1 << bytes) - 1, (native)v);
}

TL_INLINE vu8 load_groups(const uint8_t *const from[GROUPS]) {
    return (vu8)_mm512_inserti64x4(_mm512_castsi256_si512(load_two_groups(from)),
                                   load_two_groups(from + 2), 1);
}

TL_INLINE void store_groups(uint8_t *const to[GROUPS], vu8 v) {
    store_two_groups(to, _mm512_castsi512_si256((native)v));
    store_two_groups(to + 2, _mm512_extracti64x4_epi64((native)v, 1));
}

TL_INLINE vu16 load_u8_as_u16(const void *from) {
    return (vu16)_mm512_cvtepu8_epi16(_mm256_loadu_si256(from));
}

TL_INLINE vu32 load_u8_as_u32(const void *from) {
    return (vu32)_mm512_cvtepu8_epi32(_mm_loadu_si128(from));
}

TL_INLINE vu32 load_u16_as_u32(const void *from) {
    return (vu32)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
}

TL_INLINE vu64 widen_half(vu32 v, int half) {
    return (vu64)_mm512_cvtepu32_epi64(half ? _mm512_extracti64x4_epi64((native)v, 1)
                                            : _mm512_castsi512_si256((native)v));
}

TL_INLINE vf32 doubles_to_floats(vf64 first, vf64 second) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(first)),
                              _mm512_cvtpd_ps(second), 1);
}

TL_INLINE vi32 doubles_to_integers(vf64 first, vf64 second) {
    return (vi32)_mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvttpd_epi32(first)),
                                    _mm512_cvttpd_epi32(second), 1);
}

TL_INLINE vu32 permute(vu32 v, vu32 indices) {
    return (vu32)_mm512_permutexvar_epi32((native)indices, (native)v);
}

TL_INLINE vu8 zip_groups(vu8 a, vu8 b, int half) {
    const vu64 indices = (vu64){0, 1, 8, 9, 2, 3, 10, 11} + 4 * (uint64_t)half;
    return (vu8)_mm512_permutex2var_epi64((native)a, (native)indices, (native)b);
}

TL_INLINE vu8 unzip_packed(vu8 v) {
    return (vu8)_mm512_permutexvar_epi64((native)(vu64){0, 2, 4, 6, 1, 3, 5, 7}, (native)v);
}

TL_INLINE vi32 add_short_pairs(vi32 sum, vi16 a, vi16 b) {
    return (vi32)_mm512_dpwssd_epi32((native)sum, (native)a, (native)b);
}

#else

TL_INLINE vu8 load(const void *from) {
    return (vu8)_mm256_loadu_si256(from);
}

TL_INLINE void store(void *to, vu8 v) {
    _mm256_storeu_si256(to, (native)v);
}

TL_INLINE void store_part(void *to, vu8 v, int64_t bytes) {
    const __m128i first = _mm256_castsi256_si128((native)v);
    if (__builtin_constant_p(bytes) && bytes == 8) {
        _mm_storel_epi64(to, first);
    } else if (__builtin_constant_p(bytes) && (bytes == 16 || bytes == 24)) {
        _mm_storeu_si128(to, first);
        if (bytes == 24)
            _mm_storel_epi64((__m128i *)to + 1, _mm256_extracti128_si256((native)v, 1));
    } else {
        uint8_t all[VECTOR_BYTES];
        store(all, v);
        memcpy(to, all, (size_t)bytes);
    }
}

TL_INLINE vu8 load_groups(const uint8_t *const from[GROUPS]) {
    return (vu8)load_two_groups(from);
}

TL_INLINE void store_groups(uint8_t *const to[GROUPS], vu8 v) {
    store_two_groups(to, (native)v);
}

TL_INLINE vu16 load_u8_as_u16(const void *from) {
    return (vu16)_mm256_cvtepu8_epi16(_mm_loadu_si128(from));
}

TL_INLINE vu32 load_u8_as_u32(const void *from) {
    return (vu32)_mm256_cvtepu8_epi32(_mm_loadl_epi64(from));
}

TL_INLINE vu32 load_u16_as_u32(const void *from) {
    return (vu32)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

TL_INLINE vu64 widen_half(vu32 v, int half) {
    return (vu64)_mm256_cvtepu32_epi64(half ? _mm256_extracti128_si256((native)v, 1)
                                            : _mm256_castsi256_si128((native)v));
}

TL_INLINE vf32 doubles_to_floats(vf64 first, vf64 second) {
    return _mm256_set_m128(_mm256_cvtpd_ps(second), _mm256_cvtpd_ps(first));
}

TL_INLINE vi32 doubles_to_integers(vf64 first, vf64 second) {
    return (vi32)_mm256_set_m128i(_mm256_cvttpd_epi32(second), _mm256_cvttpd_epi32(first));
}

TL_INLINE vu32 permute(vu32 v, vu32 indices) {
    return (vu32)_mm256_permutevar8x32_epi32((native)v, (native)indices);
}

TL_INLINE vu8 zip_groups(vu8 a, vu8 b, int half) {
    return (vu8)(half ? _mm256_permute2x128_si256((native)a, (native)b, 0x31)
                      : _mm256_permute2x128_si256((native)a, (native)b, 0x20));
}

TL_INLINE vu8 unzip_packed(vu8 v) {
    return (vu8)_mm256_permute4x64_epi64((native)v, _MM_SHUFFLE(3, 1, 2, 0));
}

TL_INLINE vi32 add_short_pairs(vi32 sum, vi16 a, vi16 b) {
    return (vi32)_mm256_add_epi32((native)sum, _mm256_madd_epi16((native)a, (native)b));
}

#endif

TL_INLINE vu8 load_once(const void *from) {
    vu8 v = load(from);
    __asm__("" : "+v"(v));
    return v;
}

TL_INLINE vu32 splat(uint32_t word) {
    return (vu32)X86(set1_epi32)((int32_t)word);
}

TL_INLINE vu8 pack_u8(vi16 a, vi16 b) {
    return (vu8)X86(packus_epi16)((native)a, (native)b);
}

TL_INLINE vi16 pack_i16(vi32 a, vi32 b) {
    return (vi16)X86(packs_epi32)((native)a, (native)b);
}

TL_INLINE vu16 pack_u16(vi32 a, vi32 b) {
    return (vu16)X86(packus_epi32)((native)a, (native)b);
}

TL_INLINE vu8 zip(vu8 a, vu8 b, int bytes, int half) {
    const native x = (native)a, y = (native)b;
    switch (bytes) {
    case 1: return (vu8)(half ? X86(unpackhi_epi8)(x, y) : X86(unpacklo_epi8)(x, y));
    case 2: return (vu8)(half ? X86(unpackhi_epi16)(x, y) : X86(unpacklo_epi16)(x, y));
    case 4: return (vu8)(half ? X86(unpackhi_epi32)(x, y) : X86(unpacklo_epi32)(x, y));
    default: return (vu8)(half ? X86(unpackhi_epi64)(x, y) : X86(unpacklo_epi64)(x, y));
    }
}

TL_INLINE vu8 shuffle_bytes(vu8 v, vu8 indices) {
    return (vu8)X86(shuffle_epi8)((native)v, (native)indices);
}

TL_INLINE vu16 multiply_byte_pairs(vu8 samples, vu8 weights) {
    return (vu16)X86(maddubs_epi16)((native)samples, (native)weights);
}

TL_INLINE vu16 multiply_high_u16(vu16 a, vu16 b) {
    return (vu16)X86(mulhi_epu16)((native)a, (native)b);
}

TL_INLINE vi16 multiply_high_i16(vi16 a, vi16 b) {
    return (vi16)X86(mulhi_epi16)((native)a, (native)b);
}

TL_INLINE vu32 multiply_high_u32(vu32 a, uint32_t b) {
    const vu64 even = (vu64)X86(mul_epu32)((native)a, (native)splat(b));
    const vu64 odd = (vu64)X86(mul_epu32)((native)((vu64)a >> 32), (native)splat(b));
    return (vu32)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
}

TL_INLINE vu16 min_u16(vu16 a, vu16 b) {
    return (vu16)X86(min_epu16)((native)a, (native)b);
}

TL_INLINE vu32 min_u32(vu32 a, vu32 b) {
    return (vu32)X86(min_epu32)((native)a, (native)b);
}

TL_INLINE vu16 reduce_u16(vu16 a, vu16 b) {
    return (vu16)X86(subs_epu16)((native)a, (native)b);
}

TL_INLINE vu32 reduce_u32(vu32 a, vu32 b) {
    return a - min_u32(a, b);
}

TL_INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) {
    return X86(fmadd_ps)(a, b, c);
}

/* The maximum is its second operand where the first is NaN. */
TL_INLINE vu32 round_within(vf32 v, vf32 high) {
    return (vu32)X86(cvtps_epi32)(X86(min_ps)(X86(max_ps)(v, (vf32){0}), high));
}

#endif
