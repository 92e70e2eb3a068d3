/* Between the common encodings and floats. Decoding, dividing, multiplying and encoding are one
 * loop, of which a run of point operations uses the parts that it has, so that a change of type is
 * one trip through the registers. */
#ifndef TL_CPU_VECTOR_POINT_NUMBERS_H
#define TL_CPU_VECTOR_POINT_NUMBERS_H

#include "cpu/point.h"
#include "cpu/vector/common.h"

enum { NUMBER_VECTORS = 4 }; /* of floats, which pack into one of bytes */

#define FOR_COMMON_ENCODING(encoding, body, ...)                                                   \
    ((encoding) == TL_ENCODING_U8     ? body(__VA_ARGS__, TL_ENCODING_U8)                          \
     : (encoding) == TL_ENCODING_U16  ? body(__VA_ARGS__, TL_ENCODING_U16)                         \
     : (encoding) == TL_ENCODING_HALF ? body(__VA_ARGS__, TL_ENCODING_HALF)                        \
                                      : body(__VA_ARGS__, TL_ENCODING_FLOAT))

static bool is_common(tl_encoding encoding) {
    return encoding == TL_ENCODING_U8 || encoding == TL_ENCODING_U16 ||
           encoding == TL_ENCODING_HALF;
}

INLINE tl_sample sample_of(tl_encoding common) {
    return common == TL_ENCODING_U8 ? TL_U8 : common == TL_ENCODING_FLOAT ? TL_F32 : TL_U16;
}

INLINE f32v load_decoded(const uint8_t *in, int64_t i, tl_encoding encoding) {
    return encoding == TL_ENCODING_HALF ? load_f16(in + 2 * i)
                                        : load_numbers(in, i, sample_of(encoding));
}

INLINE void store_encoded(uint8_t *out, const f32v *numbers, bool is_far, tl_encoding encoding) {
    const f32v high = repeat_float(encoding == TL_ENCODING_U8 ? UINT8_MAX : UINT16_MAX);
    i32v codes[NUMBER_VECTORS];
    UNROLL
    for (int v = 0; v < NUMBER_VECTORS; v++) {
        codes[v] = (i32v)round_within(numbers[v], high);
        if (is_far)
            store_far(out + v * VECTOR_BYTES, (u8v)numbers[v]);
        else if (encoding == TL_ENCODING_FLOAT)
            store(out + v * VECTOR_BYTES, (u8v)numbers[v]);
        if (encoding == TL_ENCODING_HALF)
            store_f16(out + v * HALVES, numbers[v]);
        if (encoding == TL_ENCODING_U16 && v % 2)
            store(out + v / 2 * VECTOR_BYTES, pack_words(codes + v - 1, TL_U16));
    }
    if (encoding == TL_ENCODING_U8)
        store(out, pack_words_to_bytes(codes));
}

INLINE void convert_to(const tl_conversion *given, const uint8_t *restrict in,
                       uint8_t *restrict out, int64_t count, bool is_far, tl_encoding from,
                       tl_encoding to) {
    const bool divides = given->divides, multiplies = given->multiplies;
    const f32v divisor = (f32v)repeat_lane((const uint8_t *)given->divisor);
    const f32v factor = (f32v)repeat_lane((const uint8_t *)given->factor);
    for (int64_t i = 0; i < count; i += NUMBER_VECTORS * WORDS) {
        f32v numbers[NUMBER_VECTORS];
        UNROLL
        for (int v = 0; v < NUMBER_VECTORS; v++)
            numbers[v] = load_decoded(in, i + v * WORDS, from);
        if (divides) {
            UNROLL
            for (int v = 0; v < NUMBER_VECTORS; v++)
                numbers[v] /= divisor;
        }
        if (multiplies) {
            UNROLL
            for (int v = 0; v < NUMBER_VECTORS; v++)
                numbers[v] *= factor;
        }
        store_encoded(out + i * sample_of(to), numbers, is_far, to);
    }
}

INLINE void convert_from(const tl_conversion *conversion, const uint8_t *restrict in,
                         uint8_t *restrict out, int64_t count, tl_encoding from) {
    FOR_COMMON_ENCODING(conversion->to, convert_to, conversion, in, out, count, false, from);
}

static void convert(const tl_point_step *step, const uint8_t *restrict in, uint8_t *restrict out,
                    int64_t pixels) {
    FOR_COMMON_ENCODING(step->conversion.from, convert_from, &step->conversion, in, out,
                        pixels * step->op->in.channels);
}

INLINE void convert_far_from(const tl_conversion *conversion, const uint8_t *restrict in,
                             uint8_t *restrict out, int64_t count, tl_encoding from) {
    convert_to(conversion, in, out, count, true, from, TL_ENCODING_FLOAT);
}

/* To floats only. */
static void convert_far(const tl_point_step *step, const uint8_t *restrict in,
                        uint8_t *restrict out, int64_t pixels) {
    FOR_COMMON_ENCODING(step->conversion.from, convert_far_from, &step->conversion, in, out,
                        pixels * step->op->in.channels);
}

/* Takes the operation if it is of that kind, and its operands repeat in every lane. */
static bool take_operands(const tl_point **op, const tl_point *end, tl_point_kind kind,
                          float lane[4]) {
    if (*op == end || (*op)->kind != kind)
        return false;
    const float *operand = (*op)->operand;
    const int channels = (*op)->in.channels;
    if (channels == 3 && (tl_bits_of(operand[0]) != tl_bits_of(operand[1]) ||
                          tl_bits_of(operand[0]) != tl_bits_of(operand[2])))
        return false;
    for (int i = 0; i < 4; i++)
        lane[i] = operand[i % channels];
    ++*op;
    return true;
}

static tl_encoding take_encoding(const tl_point **op, const tl_point *end, tl_point_kind kind) {
    return *op < end && (*op)->kind == kind && is_common((*op)->encoding) ? (*op)++->encoding
                                                                          : TL_ENCODING_FLOAT;
}

/* Returns how many operations `convert` can do, from the step's first. */
static int plan_conversion(tl_point_step *step, const tl_point *end) {
    const tl_point *op = step->op;
    tl_conversion *plan = &step->conversion;
    plan->from = take_encoding(&op, end, TL_POINT_DECODE);
    plan->divides = take_operands(&op, end, TL_POINT_DIVIDE, plan->divisor);
    plan->multiplies = take_operands(&op, end, TL_POINT_MULTIPLY, plan->factor);
    plan->to = take_encoding(&op, end, TL_POINT_ENCODE);
    return (int)(op - step->op);
}

#endif
