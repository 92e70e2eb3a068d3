/* Vector operations with AVX2. */
#ifndef TL_CPU_X86_LANES_AVX2_H
#define TL_CPU_X86_LANES_AVX2_H

#include <immintrin.h>

#define VECTOR_BYTES 32
#define WIDE(name) _mm256_##name
#define FOR_THIS_ISA(name) name##_avx2
typedef __m256i native;

#include "cpu/x86/lanes_x86.h"

INLINE u8v repeat_lane(const uint8_t *from) {
    return (u8v)_mm256_broadcastsi128_si256(load_lane(from));
}

/* Lane i is at `offset` in rows[i * step]. */
INLINE u8v load_lanes(const uint8_t *const *rows, int step, int64_t offset) {
    return (u8v)_mm256_inserti128_si256(_mm256_castsi128_si256(load_lane(rows[0] + offset)),
                                        load_lane(rows[step] + offset), 1);
}

/* From the first lane to the last, so a later one may overwrite the end of the one before. */
INLINE void store_lanes(uint8_t *const *rows, int step, int64_t offset, u8v value) {
    store_lane(rows[0] + offset, _mm256_castsi256_si128((native)value));
    store_lane(rows[step] + offset, _mm256_extracti128_si256((native)value, 1));
}

INLINE u32v add_pairs(u32v sum, i16v a, i16v b) {
    return sum + (u32v)multiply_pairs(a, b);
}

/* The high halves of `even` and `odd`, in turn. */
INLINE u16v zip_high_halves(u32v even, u32v odd) {
    return (u16v)_mm256_blend_epi16((native)(even >> 16), (native)odd, 0xAA);
}

#endif
