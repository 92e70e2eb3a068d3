/* Point operations as loops over the functions of image/arithmetic.h. With the sample type and the
 * channels constant, compilers turn them into vector code for the instruction set at hand. */
#ifndef TL_CPU_VECTOR_POINT_LOOPS_H
#define TL_CPU_VECTOR_POINT_LOOPS_H

#include "cpu/point.h"
#include "cpu/vector/operations.h"
#include "cpu/words.h"

#define POINT_KERNEL(name)                                                                         \
    static void name(const tl_point_step *step, const uint8_t *restrict in, uint8_t *restrict out, \
                     int64_t pixels)

/* The count as it is; but the compiler now knows that it needs no code for a remainder. */
INLINE int64_t in_groups(int64_t count) {
    return count & -(int64_t)VECTOR_BYTES;
}

INLINE float float_at(const uint8_t *samples, int64_t index) {
    return ((const float *)samples)[index];
}

INLINE void set_float(uint8_t *samples, int64_t index, float value) {
    ((float *)samples)[index] = value;
}

/* ---- Words and numbers -------------------------------------------------------------------- */

/* clang-format off */
#define EACH_ENCODING(DO) \
    DO(U8, TL_U8) DO(U16, TL_U16) DO(U32, TL_F32) DO(S8, TL_U8) DO(S16, TL_U16) DO(S32, TL_F32) \
    DO(SNORM8, TL_U8) DO(SNORM16, TL_U16) DO(HALF, TL_U16) DO(BFLOAT16, TL_U16) \
    DO(565, TL_U16) DO(555, TL_U16) DO(101010, TL_F32)
/* clang-format on */

INLINE void decode_words(const uint8_t *restrict in, uint8_t *restrict out, int64_t words,
                         tl_encoding encoding, tl_sample sample) {
    const int fields = tl_is_packed(encoding) ? 3 : 1;
    for (int64_t i = 0; i < in_groups(words); i++)
        for (int c = 0; c < fields; c++)
            set_float(out, i * fields + c, tl_decode(tl_word_at(in, sample, i), encoding, c));
}

INLINE void encode_words(const uint8_t *restrict in, uint8_t *restrict out, int64_t words,
                         tl_encoding encoding, tl_sample sample) {
    const int fields = tl_is_packed(encoding) ? 3 : 1;
    for (int64_t i = 0; i < in_groups(words); i++) {
        uint32_t word = 0;
        for (int c = 0; c < fields; c++)
            word |= tl_encode(float_at(in, i * fields + c), encoding, c);
        tl_set_word(out, sample, i, word);
    }
}

#define DECODE_CASE(name, sample)                                                                  \
    case TL_ENCODING_##name:                                                                       \
        decode_words(in, out, words, TL_ENCODING_##name, sample);                                  \
        break;
#define ENCODE_CASE(name, sample)                                                                  \
    case TL_ENCODING_##name: encode_words(in, out, words, TL_ENCODING_##name, sample); break;

FLATTENED POINT_KERNEL(decode) {
    const int64_t words = pixels * step->op->in.channels;
    switch (step->op->encoding) {
        EACH_ENCODING(DECODE_CASE)
    case TL_ENCODING_FLOAT: break;
    }
}

FLATTENED POINT_KERNEL(encode) {
    const int64_t words = pixels * step->op->out.channels;
    switch (step->op->encoding) {
        EACH_ENCODING(ENCODE_CASE)
    case TL_ENCODING_FLOAT: break;
    }
}

/* With any number of channels, the operands repeat after three vectors. */
static void spread_operands(tl_point_step *step) {
    for (int i = 0; i < 3 * WORDS; i++)
        step->operands[i] = step->op->operand[i % step->op->in.channels];
}

POINT_KERNEL(arithmetic) {
    const tl_point_kind kind = step->op->kind;
    const int64_t bytes = pixels * tl_pixel_bytes(step->op->in);
    f32v now = (f32v)load(step->operands), next = (f32v)load(step->operands + WORDS);
    f32v later = (f32v)load(step->operands + 2 * WORDS);
    for (int64_t i = 0; i < bytes; i += VECTOR_BYTES) {
        const f32v value = (f32v)load(in + i), operand = now;
        store(out + i, (u8v)(kind == TL_POINT_ADD        ? value + operand
                             : kind == TL_POINT_MULTIPLY ? value * operand
                                                         : value / operand));
        now = next;
        next = later;
        later = operand;
    }
}

/* ---- Tables ------------------------------------------------------------------------------- */

/* `period` samples are whole pixels. */
INLINE void look_up(const tl_point *op, const uint8_t *restrict in, uint8_t *restrict out,
                    int64_t pixels, tl_sample sample, int period) {
    const uint8_t *tables[TL_MAX_CHANNELS];
    const int64_t samples = pixels * op->in.channels;
    for (int c = 0; c < period; c++)
        tables[c] = (const uint8_t *)op->table + (int64_t)(c % op->in.channels) * 256 * sample;
    for (int64_t i = 0; i < samples; i += 4 * period) {
        UNROLL
        for (int k = 0; k < 4 * period; k++) {
            uint32_t word = tl_word_at(tables[k % period], sample, in[i + k]);
            PIN_POINTER(word); /* gathering these into a vector is slower */
            tl_set_word(out, sample, i + k, word);
        }
    }
}

INLINE void look_up_samples(const tl_point *op, const uint8_t *restrict in, uint8_t *restrict out,
                            int64_t pixels, tl_sample sample) {
    if (op->in.channels == 3)
        look_up(op, in, out, pixels, sample, 3);
    else
        look_up(op, in, out, pixels, sample, 4);
}

POINT_KERNEL(lookup) {
    switch (step->op->out.sample) {
    case TL_U8: look_up_samples(step->op, in, out, pixels, TL_U8); break;
    case TL_U16: look_up_samples(step->op, in, out, pixels, TL_U16); break;
    case TL_F32: look_up_samples(step->op, in, out, pixels, TL_F32); break;
    }
}

/* ---- Grey --------------------------------------------------------------------------------- */

INLINE void gray_pixels(const tl_point *op, const uint8_t *restrict in, uint8_t *restrict out,
                        int64_t pixels, tl_sample sample, int channels, bool average) {
    const uint32_t w0 = op->gray.weight[0], w1 = op->gray.weight[1], w2 = op->gray.weight[2];
    const float r0 = op->gray.real[0], r1 = op->gray.real[1], r2 = op->gray.real[2];
    for (int64_t x = 0; x < in_groups(pixels); x++) {
        const uint32_t a = tl_word_at(in, sample, x * channels);
        const uint32_t b = tl_word_at(in, sample, x * channels + 1);
        const uint32_t c = tl_word_at(in, sample, x * channels + 2);
        const float real =
            tl_fma(r2, tl_float_of(c), tl_fma(r1, tl_float_of(b), r0 * tl_float_of(a)));
        tl_set_word(out, sample, x * (channels - 2),
                    sample == TL_F32 ? tl_bits_of(real)
                    : average        ? (a + b + c) / 3
                                     : (w0 * a + w1 * b + w2 * c + 32768) >> 16);
        if (channels == 4)
            tl_set_word(out, sample, 2 * x + 1, tl_word_at(in, sample, 4 * x + 3));
    }
}

INLINE void gray_channels(const tl_point *op, const uint8_t *restrict in, uint8_t *restrict out,
                          int64_t pixels, tl_sample sample, bool average) {
    if (op->in.channels == 3)
        gray_pixels(op, in, out, pixels, sample, 3, average);
    else
        gray_pixels(op, in, out, pixels, sample, 4, average);
}

FLATTENED POINT_KERNEL(gray) {
    const tl_point *op = step->op;
    if (op->in.sample == TL_F32)
        gray_channels(op, in, out, pixels, TL_F32, false);
    else if (op->in.sample == TL_U16 && op->gray.average)
        gray_channels(op, in, out, pixels, TL_U16, true);
    else if (op->in.sample == TL_U16)
        gray_channels(op, in, out, pixels, TL_U16, false);
    else if (op->gray.average)
        gray_pixels(op, in, out, pixels, TL_U8, 4, true);
    else
        gray_pixels(op, in, out, pixels, TL_U8, 4, false);
}

/* ---- Alpha -------------------------------------------------------------------------------- */

/* tl_unpremultiply_u8 in floats. A true quotient is at least 1/255 under the next whole number, so
 * the nudge lifts it over rounding errors, and no further. */
INLINE void unpremultiply_words(const uint8_t *restrict in, uint8_t *restrict out, int64_t pixels,
                                int channels) {
    const float nudge = 1.0f / 512;
    const int alpha_shift = 8 * (channels - 1);
    for (int64_t x = 0; x < in_groups(pixels); x++) {
        const uint32_t pixel = tl_word_at(in, (tl_sample)channels, x);
        const int32_t alpha = (int32_t)(pixel >> alpha_shift);
        const float factor = 255.0f / (float)(alpha ? alpha : 255);
        uint32_t result = pixel & 255u << alpha_shift;
        for (int shift = 0; shift < alpha_shift; shift += 8) {
            const int32_t level =
                (int32_t)tl_fma((float)(int32_t)(pixel >> shift & 255), factor, nudge);
            result |= (uint32_t)(level < 255 ? level : 255) << shift;
        }
        tl_set_word(out, (tl_sample)channels, x, result);
    }
}

FLATTENED POINT_KERNEL(unpremultiply_bytes) {
    if (step->op->in.channels == 2)
        unpremultiply_words(in, out, pixels, 2);
    else
        unpremultiply_words(in, out, pixels, 4);
}

/* Each vector's pixels are whole, so one shuffle gives every sample its alpha. */
POINT_KERNEL(weigh_floats) {
    static const uint8_t of_two[] = {4, 5, 6, 7, 4, 5, 6, 7, 12, 13, 14, 15, 12, 13, 14, 15};
    static const uint8_t of_four[] = {12, 13, 14, 15, 12, 13, 14, 15,
                                      12, 13, 14, 15, 12, 13, 14, 15};
    static const int32_t last_of_two[] = {0, -1, 0, -1}, last_of_four[] = {0, 0, 0, -1};
    const bool has_two = step->op->in.channels == 2;
    const bool divides = step->op->kind == TL_POINT_UNPREMULTIPLY;
    const u8v order = repeat_lane(has_two ? of_two : of_four);
    const i32v kept = (i32v)repeat_lane((const uint8_t *)(has_two ? last_of_two : last_of_four));
    const int64_t bytes = pixels * tl_pixel_bytes(step->op->in);
    for (int64_t i = 0; i < bytes; i += VECTOR_BYTES) {
        const f32v value = (f32v)load(in + i), alpha = (f32v)shuffle((u8v)value, order);
        const i32v colour =
            divides ? (i32v)(value / alpha) & (alpha > 0.0f) : (i32v)(value * alpha);
        store(out + i, (u8v)((colour & ~kept) | ((i32v)value & kept)));
    }
}

INLINE void flatten_pixels(const tl_point *op, const uint8_t *restrict in, uint8_t *restrict out,
                           int64_t pixels, int colours, bool premultiplied) {
    const float background[] = {op->flatten.background[0], op->flatten.background[1],
                                op->flatten.background[2]};
    const float opaque = op->flatten.opaque;
    for (int64_t x = 0; x < in_groups(pixels); x++) {
        const float alpha = float_at(in, x * (colours + 1) + colours);
        UNROLL
        for (int c = 0; c < colours; c++)
            set_float(out, x * colours + c,
                      tl_flatten(float_at(in, x * (colours + 1) + c), alpha, background[c], opaque,
                                 premultiplied));
    }
}

FLATTENED POINT_KERNEL(flatten_floats) {
    const tl_point *op = step->op;
    if (op->out.channels == 1)
        flatten_pixels(op, in, out, pixels, 1, op->flatten.premultiplied);
    else
        flatten_pixels(op, in, out, pixels, 3, op->flatten.premultiplied);
}

/* ---- Light -------------------------------------------------------------------------------- */

FLATTENED POINT_KERNEL(curve) {
    const tl_point op = *step->op;
    const int64_t samples = pixels * op.in.channels;
    for (int64_t i = 0; i < in_groups(samples); i++)
        set_float(out, i,
                  tl_curve(float_at(in, i), op.curve.knee, op.curve.slope, op.curve.gain,
                           op.curve.lift, op.curve.exponent, op.curve.scale, op.curve.shift));
    for (int c = op.curve.colours; c < op.in.channels; c++)
        for (int64_t i = c; i < samples; i += op.in.channels)
            tl_set_word(out, TL_F32, i, tl_word_at(in, TL_F32, i));
}

#endif
