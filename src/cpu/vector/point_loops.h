/* Point operations as loops over the functions of image/arithmetic.h. With the sample type and the
 * channels constant, compilers turn them into vector code for the instruction set at hand. */
#ifndef TL_CPU_VECTOR_POINT_LOOPS_H
#define TL_CPU_VECTOR_POINT_LOOPS_H

#include "cpu/point.h"
#include "cpu/vector/common.h"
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
/* Those that point_numbers.h does not have. */
#define EACH_ENCODING(DO)                                                                          \
    DO(U32, TL_F32) DO(S8, TL_U8) DO(S16, TL_U16) DO(S32, TL_F32) DO(SNORM8, TL_U8)                \
        DO(SNORM16, TL_U16) DO(BFLOAT16, TL_U16) DO(565, TL_U16) DO(555, TL_U16)  \
            DO(101010, TL_F32)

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
    default: break;
    }
}

FLATTENED POINT_KERNEL(encode) {
    const int64_t words = pixels * step->op->out.channels;
    switch (step->op->encoding) {
        EACH_ENCODING(ENCODE_CASE)
    default: break;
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

/* Four pixels of three halves to a lane, from two loads that overlap. Samples are made signed for
 * the multiplier of pairs, and `start` puts back what that takes from a sum. */
INLINE void gray_of_three_halves(const tl_point *op, const uint8_t *restrict in,
                                 uint8_t *restrict out, int64_t pixels, bool average) {
    enum { X = NO_BYTE, PIXEL = 3 * TL_U16 };
    static const uint8_t orders[2][2][LANE_BYTES] = {
        {{0, 1, 2, 3, 6, 7, 8, 9, X, X, X, X, X, X, X, X},
         {X, X, X, X, X, X, X, X, 4, 5, 6, 7, 10, 11, 12, 13}},
        {{4, 5, 2, 3, 10, 11, 8, 9, X, X, X, X, X, X, X, X},
         {X, X, X, X, X, X, X, X, 8, 9, 6, 7, 14, 15, 12, 13}}};
    const uint32_t *weight = average ? (const uint32_t[]){1, 1, 1} : op->gray.weight;
    const i16v weights[2] = {(i16v)repeat_word(weight[0] | weight[1] / 2 << 16),
                             (i16v)repeat_word(weight[2] | (weight[1] + 1) / 2 << 16)};
    const u32v start = repeat_word((weight[0] + weight[1] + weight[2] + !average) << 15);
    for (int64_t x = 0; x < pixels; x += HALVES) {
        i32v levels[2];
        UNROLL
        for (int i = 0; i < 2; i++) {
            const uint8_t *from[LANES];
            UNROLL
            for (int g = 0; g < LANES; g++)
                from[g] = in + (x + 8 * g + 4 * i) * PIXEL;
            const u8v front = load_lanes(from, 1, 0), back = load_lanes(from, 1, 4 * PIXEL - LANE_BYTES);
            u32v sum = start;
            UNROLL
            for (int pair = 0; pair < 2; pair++) {
                const u8v both = shuffle(front, repeat_lane(orders[pair][0])) |
                                 shuffle(back, repeat_lane(orders[pair][1]));
                sum = add_pairs(sum, (i16v)((u16v)both ^ 0x8000), weights[pair]);
            }
            levels[i] = average ? __builtin_convertvector((to_floats(sum) + 0.5f) * (1.0f / 3), i32v)
                                : (i32v)(sum >> 16);
        }
        store(out + x * TL_U16, (u8v)pack_unsigned_halves(levels[0], levels[1]));
    }
}

INLINE void gray_channels(const tl_point *op, const uint8_t *restrict in, uint8_t *restrict out,
                          int64_t pixels, tl_sample sample, bool average) {
    if (op->in.channels == 3 && sample == TL_U16)
        gray_of_three_halves(op, in, out, pixels, average);
    else if (op->in.channels == 3)
        gray_pixels(op, in, out, pixels, sample, 3, average);
    else
        gray_pixels(op, in, out, pixels, sample, 4, average);
}

FLATTENED POINT_KERNEL(gray) {
    const tl_point *op = step->op;
    if (op->in.sample == TL_F32)
        gray_channels(op, in, out, pixels, TL_F32, false);
    else if (op->gray.average)
        gray_channels(op, in, out, pixels, TL_U16, true);
    else
        gray_channels(op, in, out, pixels, TL_U16, false);
}

/* ---- Alpha -------------------------------------------------------------------------------- */

POINT_KERNEL(weigh_floats) {
    const alpha_places places = alpha_places_of(step->op->in.channels);
    const bool divides = step->op->kind == TL_POINT_UNPREMULTIPLY;
    const int64_t bytes = pixels * tl_pixel_bytes(step->op->in);
    for (int64_t i = 0; i < bytes; i += VECTOR_BYTES) {
        const f32v value = (f32v)load(in + i), alpha = (f32v)alpha_in((u32v)value, &places);
        const i32v colour =
            divides ? (i32v)(value / alpha) & (alpha > 0.0f) : (i32v)(value * alpha);
        store(out + i, (u8v)choose(places.is_alpha, (u32v)value, (u32v)colour));
    }
}

/* tl_flatten on all samples, after which alpha's are dropped. */
INLINE void flatten_pixels(const tl_point *op, const uint8_t *restrict in, uint8_t *restrict out,
                           int64_t pixels, uint32_t colours) {
    const float *given = op->flatten.background;
    const float lane[] = {given[0], given[1 % colours], given[2 % colours], 0};
    const f32v background = (f32v)repeat_lane((const uint8_t *)lane), one = repeat_float(1);
    const f32v opaque = repeat_float(op->flatten.opaque);
    const bool premultiplied = op->flatten.premultiplied;
    const alpha_places places = alpha_places_of((int)colours + 1);
    const u32v close = word_numbers() + word_numbers() / colours;
    const int kept_bytes = VECTOR_BYTES / ((int)colours + 1) * (int)colours;
    for (int64_t i = 0; i < pixels * (colours + 1); i += WORDS, out += kept_bytes) {
        const f32v value = (f32v)load(in + i * TL_F32), alpha = (f32v)alpha_in((u32v)value, &places);
        const f32v ratio = (f32v)choose(alpha < opaque, (u32v)(alpha / opaque), (u32v)one);
        const f32v share = (f32v)((i32v)ratio & (ratio > 0.0f));
        const f32v flat = multiply_add(background, one - share, premultiplied ? value : value * share);
        store_part(out, (u8v)permute((u32v)flat, close), kept_bytes);
    }
}

POINT_KERNEL(flatten_floats) {
    if (step->op->out.channels == 1)
        flatten_pixels(step->op, in, out, pixels, 1);
    else
        flatten_pixels(step->op, in, out, pixels, 3);
}

#endif
