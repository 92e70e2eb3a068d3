/* Helpers that the vector kernels share. */
#ifndef TL_CPU_VECTOR_COMMON_H
#define TL_CPU_VECTOR_COMMON_H

#include "cpu/vector/operations.h"

#include <float.h>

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

INLINE u32v word_numbers(void) {
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (u32v)load(numbers);
}

/* `a` where the mask is set, else `b`. */
INLINE u32v choose(i32v mask, u32v a, u32v b) {
    return (a & (u32v)mask) | (b & ~(u32v)mask);
}

INLINE f32v to_floats(u32v integers) {
    return __builtin_convertvector((i32v)integers, f32v);
}

INLINE f32v magnitude(f32v v) {
    return (f32v)((u32v)v & INT32_MAX);
}

/* tl_sum_add. */
INLINE void add_compensated(f32v *total, f32v *excess, f32v term) {
    const f32v corrected = term - *excess, next = *total + corrected;
    const f32v lost = (next - *total) - corrected;
    *excess = (f32v)((i32v)lost & (magnitude(lost) <= FLT_MAX));
    *total = next;
}

/* For a value that is used twice, which a compiler might load twice. */
INLINE u8v load_once(const void *from) {
    u8v value = load(from);
    PIN(value);
    return value;
}

/* The first `whole` bytes, which is a constant, or `left` if that is less. */
INLINE void store_up_to(uint8_t *out, u8v v, int whole, int64_t left) {
    if (__builtin_expect(left < whole, 0))
        store_part(out, v, left);
    else if (whole < VECTOR_BYTES)
        store_part(out, v, whole);
    else
        store(out, v);
}

/* Samples i .. i + WORDS - 1, one in each element. */
INLINE u32v load_words(const uint8_t *row, int64_t i, tl_sample sample) {
    return sample == TL_U8    ? load_u8_as_u32(row + i)
           : sample == TL_U16 ? load_u16_as_u32(row + 2 * i)
                              : (u32v)load(row + 4 * i);
}

INLINE f32v load_numbers(const uint8_t *row, int64_t i, tl_sample sample) {
    const u32v words = load_words(row, i, sample);
    return sample == TL_F32 ? (f32v)words : to_floats(words);
}

INLINE u32v words_of(f32v v, tl_sample sample) {
    const f32v high = repeat_float(sample == TL_U8 ? UINT8_MAX : UINT16_MAX);
    return sample == TL_F32 ? (u32v)v : round_within(v, high);
}

/* Four vectors, saturated and in order. */
INLINE u8v pack_words_to_bytes(const i32v *words) {
    const u8v packed = pack_bytes(pack_halves(words[0], words[1]), pack_halves(words[2], words[3]));
    const u32v order = word_numbers() % LANES * 4 + word_numbers() / LANES;
    return LANES > 1 ? (u8v)permute((u32v)packed, order) : packed;
}

INLINE void store_words(uint8_t *row, int64_t i, int64_t count, u32v words, tl_sample sample) {
    u8v packed = (u8v)words;
    if (sample != TL_F32)
        packed = (u8v)pack_unsigned_halves((i32v)words, (i32v)words);
    if (sample == TL_U16)
        packed = unzip_packed(packed);
    if (sample == TL_U8)
        packed = (u8v)permute((u32v)pack_bytes((i16v)packed, (i16v)packed), word_numbers() * 4);
    store_up_to(row + i * sample, packed, WORDS * (int)sample, (count - i) * sample);
}

/* TL_F32 / sample vectors of words, as one of samples. */
INLINE u8v pack_words(const i32v *words, tl_sample sample) {
    return sample == TL_U8    ? pack_words_to_bytes(words)
           : sample == TL_U16 ? unzip_packed((u8v)pack_unsigned_halves(words[0], words[1]))
                              : (u8v)words[0];
}

/* Stores `count` samples. `words` is an expression for WORDS of them, from sample `i` on. Packing
 * several at once takes a quarter of the moves across lanes. */
#define STORE_ROW(row, i, count, sample, words)                                                    \
    do {                                                                                           \
        const int parts_ = TL_F32 / (sample);                                                      \
        int64_t i = 0;                                                                             \
        while ((i) + parts_ * WORDS <= (count)) {                                                  \
            i32v group_[TL_F32];                                                                   \
            UNROLL                                                                                 \
            for (int part_ = 0; part_ < parts_; part_++, (i) += WORDS)                             \
                group_[part_] = (i32v)(words);                                                     \
            store((row) + ((i) * (sample)) - VECTOR_BYTES, pack_words(group_, sample));            \
        }                                                                                          \
        for (; (i) < (count); (i) += WORDS)                                                        \
            store_words(row, i, count, words, sample);                                             \
    } while (0)

/* Closes up a lane's four pixels of three bytes. */
INLINE u8v drop_fourth_bytes(u8v pixels) {
    static const uint8_t close[LANE_BYTES] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    return shuffle(pixels, repeat_lane(close));
}

/* For pixels of two or four 32-bit elements, whose last is alpha. */
typedef struct alpha_places {
    i32v is_alpha;
    u8v spread; /* shuffles each pixel's alpha into all of its elements */
} alpha_places;

INLINE alpha_places alpha_places_of(int channels) {
    const u32v place = word_numbers() % 4, alpha = place | (uint32_t)(channels - 1);
    return (alpha_places){place == alpha, (u8v)(alpha * 0x04040404u + 0x03020100u)};
}

INLINE u32v alpha_in(u32v words, const alpha_places *places) {
    return (u32v)shuffle((u8v)words, places->spread);
}

#endif
