/* TL_STAGE_TONE. */
#ifndef TL_CPU_LOOPS_TONE_H
#define TL_CPU_LOOPS_TONE_H

#include "cpu/loops/common.h"

INLINE void look_up(int channels, const uint8_t *restrict table, const uint8_t *restrict in,
                    uint8_t *restrict out, int64_t pixels) {
    const int colours = channels < 3 ? 1 : 3;
    for (int64_t at = 0; at < pixels * channels; at += channels)
        for (int c = 0; c < channels; c++)
            out[at + c] = c < colours ? table[TL_LEVELS * c + in[at + c]] : in[at + c];
}

INLINE void mask_colours(int channels, uint8_t kept, uint8_t flipped, const uint8_t *restrict in,
                         uint8_t *restrict out, int64_t pixels) {
    const int period = channels % 2 ? 1 : channels; /* alpha, which stays, is last in it */
    for (int64_t at = 0; at < pixels * channels; at += period)
        for (int c = 0; c < period; c++)
            out[at + c] =
                c + 1 == period && period > 1 ? in[at + c] : (in[at + c] & kept) ^ flipped;
}

static void mask_bits(int channels, uint8_t kept, uint8_t flipped, const uint8_t *in, uint8_t *out,
                      int64_t pixels) {
    WITH_CONSTANT(mask_colours, channels, kept, flipped, in, out, pixels);
}

INLINE void saturate(int channels, float factor, const uint8_t *restrict in, uint8_t *restrict out,
                     int64_t pixels) {
    for (int64_t x = 0; x < pixels; x++, in += channels, out += channels) {
        const int32_t grey = tl_luma(in[0], in[1], in[2]);
        for (int c = 0; c < channels; c++)
            out[c] = c < 3 ? (uint8_t)tl_enhance(grey, in[c], factor) : in[c];
    }
}

/* Compilers vectorise so long a formula only if its samples are as wide as its sums. */
INLINE void turn_hue(int channels, int32_t shift, const uint8_t *restrict in, uint8_t *restrict out,
                     int64_t pixels) {
    enum { STRIP = 256 };
    uint32_t words[STRIP];
    for (int64_t first = 0; first < pixels; first += STRIP) {
        const int64_t count = tl_min(STRIP, pixels - first);
        for (int64_t x = 0; x < count; x++) /* a row has slack */
            memcpy(&words[x], in + (first + x) * channels, sizeof *words);
        for (int64_t x = 0; x < count; x++)
            words[x] = (words[x] & 0xFF000000) | tl_turn_hue(words[x] & 255, words[x] >> 8 & 255,
                                                             words[x] >> 16 & 255, shift);
        for (int64_t x = 0; x < count; x++)
            memcpy(out + (first + x) * channels, &words[x], (size_t)channels);
    }
}

__attribute__((flatten)) static void tone(const tl_tone *tone, int channels, const uint8_t *in,
                                          uint8_t *out, int64_t pixels) {
    if (tone->rule == TL_TONE_TABLE)
        WITH_CONSTANT(look_up, channels, tone->table, in, out, pixels);
    else if (tone->rule == TL_TONE_SATURATION && channels == 3)
        saturate(3, tone->factor, in, out, pixels);
    else if (tone->rule == TL_TONE_SATURATION)
        saturate(4, tone->factor, in, out, pixels);
    else if (channels == 3)
        turn_hue(3, tone->hue_shift, in, out, pixels);
    else
        turn_hue(4, tone->hue_shift, in, out, pixels);
}

INLINE void luma_of(int channels, const uint8_t *restrict in, uint8_t *restrict out,
                    int64_t pixels) {
    for (int64_t x = 0; x < pixels; x++, in += channels)
        out[x] = channels < 3 ? in[0] : (uint8_t)tl_luma(in[0], in[1], in[2]);
}

static void luma(int channels, const uint8_t *in, uint8_t *out, int64_t pixels) {
    WITH_CONSTANT(luma_of, channels, in, out, pixels);
}

#endif
