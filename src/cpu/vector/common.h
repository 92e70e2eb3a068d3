/* Helpers that the vector kernels share. The files of this folder are compiled once for each
 * instruction set, by a source file that includes its lanes.h and then vector/filters.h. */
#ifndef TL_CPU_VECTOR_COMMON_H
#define TL_CPU_VECTOR_COMMON_H

#include "cpu/vector/types.h"

/* Calls `body` with a last argument that is a constant. */
#define FOR_SAMPLE(sample, body, ...)                                                              \
    ((sample) == TL_U8    ? body(__VA_ARGS__, TL_U8)                                               \
     : (sample) == TL_U16 ? body(__VA_ARGS__, TL_U16)                                              \
                          : body(__VA_ARGS__, TL_F32))
#define FOR_CHANNELS(channels, body, ...)                                                          \
    ((channels) == 1   ? body(__VA_ARGS__, 1)                                                      \
     : (channels) == 2 ? body(__VA_ARGS__, 2)                                                      \
     : (channels) == 3 ? body(__VA_ARGS__, 3)                                                      \
                       : body(__VA_ARGS__, 4))

TL_INLINE vf32 splat_float(float value) {
    return (vf32)splat(tl_bits_of(value));
}

TL_INLINE vu16 splat_short(uint32_t value) {
    return (vu16)splat((value & UINT16_MAX) * 0x10001u);
}

TL_INLINE vu32 lane_numbers(void) {
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vu32)load(numbers);
}

TL_INLINE vu8 in_every_group(const uint8_t bytes[GROUP_BYTES]) {
    const uint8_t *from[GROUPS];
    UNROLL
    for (int g = 0; g < GROUPS; g++)
        from[g] = bytes;
    return load_groups(from);
}

/* `a` where the mask is set, else `b`. */
TL_INLINE vu32 choose(vi32 mask, vu32 a, vu32 b) {
    return (a & (vu32)mask) | (b & ~(vu32)mask);
}

TL_INLINE vf32 to_floats(vu32 integers) {
    return __builtin_convertvector((vi32)integers, vf32);
}

TL_INLINE vf32 magnitude(vf32 v) {
    return (vf32)((vu32)v & INT32_MAX);
}

/* The first `whole` bytes, which is a constant, or `left` if that is less. */
TL_INLINE void store_up_to(uint8_t *out, vu8 v, int whole, int64_t left) {
    if (__builtin_expect(left < whole, 0))
        store_part(out, v, left);
    else if (whole < VECTOR_BYTES)
        store_part(out, v, whole);
    else
        store(out, v);
}

/* Samples i .. i + LANES - 1, one in each lane. */
TL_INLINE vu32 load_words(const uint8_t *row, int64_t i, tl_sample sample) {
    return sample == TL_U8    ? load_u8_as_u32(row + i)
           : sample == TL_U16 ? load_u16_as_u32(row + 2 * i)
                              : (vu32)load(row + 4 * i);
}

TL_INLINE void store_words(uint8_t *row, int64_t i, int64_t count, vu32 words, tl_sample sample) {
    vu8 packed = (vu8)words;
    if (sample != TL_F32)
        packed = (vu8)pack_u16((vi32)words, (vi32)words);
    if (sample == TL_U16)
        packed = unzip_packed(packed);
    if (sample == TL_U8)
        packed = (vu8)permute((vu32)pack_u8((vi16)packed, (vi16)packed), lane_numbers() * 4);
    store_up_to(row + i * sample, packed, LANES * (int)sample, (count - i) * sample);
}

/* For pixels of two or four 32-bit lanes, whose last is alpha. */
typedef struct alpha_lanes {
    vi32 is_alpha;
    vu8 spread; /* shuffles each pixel's alpha into all of its lanes */
} alpha_lanes;

TL_INLINE alpha_lanes alpha_lanes_of(int channels) {
    const vu32 lane = lane_numbers() % 4, alpha = lane | (uint32_t)(channels - 1);
    return (alpha_lanes){lane == alpha, (vu8)(alpha * 0x04040404u + 0x03020100u)};
}

TL_INLINE vu32 alpha_in(vu32 words, const alpha_lanes *lanes) {
    return (vu32)shuffle_bytes((vu8)words, lanes->spread);
}

/* Transposes the square of `bytes`-sized elements that each group of these vectors holds. */
TL_INLINE void transpose_groups(vu8 *rows, int bytes) {
    const int side = GROUP_BYTES / bytes;
    const int rounds = __builtin_ctz((unsigned)side);
    UNROLL
    for (int round = 0; round < rounds; round++) {
        vu8 zipped[GROUP_BYTES];
        UNROLL
        for (int k = 0; k < side; k++)
            zipped[k] = zip(rows[k / 2], rows[k / 2 + side / 2], bytes, k % 2);
        UNROLL
        for (int k = 0; k < side; k++)
            rows[k] = zipped[k];
    }
}

#endif
