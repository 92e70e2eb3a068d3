/* Point operations in plain C, a pixel at a time, as plan/point.h states them. */
#include "cpu/point.h"

#include "cpu/words.h"

typedef uint32_t pixel_words[TL_MAX_CHANNELS];

static void swizzle(const tl_point *op, const pixel_words in, pixel_words out) {
    for (int c = 0; c < op->out.channels; c++)
        out[c] = op->swizzle.source[c] >= 0 ? in[op->swizzle.source[c]] : op->swizzle.constant[c];
}

static void decode(const tl_point *op, const pixel_words in, pixel_words out) {
    for (int c = 0; c < op->out.channels; c++)
        out[c] = tl_bits_of(tl_decode(in[tl_is_packed(op->encoding) ? 0 : c], op->encoding, c));
}

static void encode(const tl_point *op, const pixel_words in, pixel_words out) {
    memset(out, 0, sizeof(pixel_words));
    for (int c = 0; c < op->in.channels; c++)
        out[tl_is_packed(op->encoding) ? 0 : c] |= tl_encode(tl_float_of(in[c]), op->encoding, c);
}

static void arithmetic(const tl_point *op, const pixel_words in, pixel_words out) {
    for (int c = 0; c < op->out.channels; c++) {
        const float value = tl_float_of(in[c]), operand = op->operand[c];
        out[c] = tl_bits_of(op->kind == TL_POINT_ADD        ? value + operand
                            : op->kind == TL_POINT_MULTIPLY ? value * operand
                                                            : tl_divide(value, operand));
    }
}

static void lookup(const tl_point *op, const pixel_words in, pixel_words out) {
    for (int c = 0; c < op->out.channels; c++)
        out[c] = tl_word_at(op->table, op->out.sample, 256 * c + in[c]);
}

static void gray(const tl_point *op, const pixel_words in, pixel_words out) {
    const uint32_t *weight = op->gray.weight;
    const float *real = op->gray.real;
    if (op->in.sample == TL_F32)
        out[0] =
            tl_bits_of(tl_fma(real[2], tl_float_of(in[2]),
                              tl_fma(real[1], tl_float_of(in[1]), real[0] * tl_float_of(in[0]))));
    else if (op->gray.average)
        out[0] = (in[0] + in[1] + in[2]) / 3;
    else
        out[0] = (weight[0] * in[0] + weight[1] * in[1] + weight[2] * in[2] + 32768) >> 16;
    out[1] = in[3];
}

static void premultiply(const tl_point *op, const pixel_words in, pixel_words out) {
    const int last = op->in.channels - 1;
    for (int c = 0; c < last; c++)
        out[c] = op->in.sample == TL_U8 ? tl_premultiply_u8(in[c], in[last])
                                        : tl_bits_of(tl_float_of(in[c]) * tl_float_of(in[last]));
    out[last] = in[last];
}

static void unpremultiply(const tl_point *op, const pixel_words in, pixel_words out) {
    const int last = op->in.channels - 1;
    for (int c = 0; c < last; c++)
        out[c] = op->in.sample == TL_U8
                     ? tl_unpremultiply_u8(in[c], in[last])
                     : tl_bits_of(tl_unpremultiply(tl_float_of(in[c]), tl_float_of(in[last])));
    out[last] = in[last];
}

static void flatten(const tl_point *op, const pixel_words in, pixel_words out) {
    const int last = op->in.channels - 1;
    const bool premultiplied = op->flatten.premultiplied;
    for (int c = 0; c < last; c++) {
        const float background = op->flatten.background[c];
        out[c] = op->in.sample == TL_U8
                     ? tl_flatten_u8(in[c], in[last], (uint32_t)background, premultiplied)
                     : tl_bits_of(tl_flatten(tl_float_of(in[c]), tl_float_of(in[last]), background,
                                             op->flatten.opaque, premultiplied));
    }
}

static void curve(const tl_point *op, const pixel_words in, pixel_words out) {
    memcpy(out, in, sizeof(pixel_words));
    for (int c = 0; c < op->curve.colours; c++)
        out[c] = tl_bits_of(tl_curve(tl_float_of(in[c]), op->curve.knee, op->curve.slope,
                                     op->curve.gain, op->curve.lift, op->curve.exponent,
                                     op->curve.scale, op->curve.shift));
}

static void threshold(const tl_point *op, const pixel_words in, pixel_words out) {
    const bool is_below = op->threshold.is_float
                              ? tl_float_of(in[0]) < op->threshold.real_limit
                              : (in[0] ^ op->threshold.flip) < op->threshold.limit;
    out[0] = is_below ? op->threshold.below : op->threshold.above;
    out[1] = in[1];
}

void tl_point_in_c(const tl_point_step *step, const uint8_t *restrict in, uint8_t *restrict out,
                   int64_t pixels) {
    static void (*const operations[])(const tl_point *, const pixel_words, pixel_words) = {
        [TL_POINT_SWIZZLE] = swizzle,         [TL_POINT_DECODE] = decode,
        [TL_POINT_ENCODE] = encode,           [TL_POINT_ADD] = arithmetic,
        [TL_POINT_MULTIPLY] = arithmetic,     [TL_POINT_DIVIDE] = arithmetic,
        [TL_POINT_LOOKUP] = lookup,           [TL_POINT_GRAY] = gray,
        [TL_POINT_PREMULTIPLY] = premultiply, [TL_POINT_UNPREMULTIPLY] = unpremultiply,
        [TL_POINT_FLATTEN] = flatten,         [TL_POINT_CURVE] = curve,
        [TL_POINT_THRESHOLD] = threshold};
    const tl_point *op = step->op;
    const tl_pixel from = op->in, to = op->out;
    pixel_words given = {0}, result = {0};
    for (int64_t x = 0; x < pixels; x++) {
        for (int c = 0; c < from.channels; c++)
            given[c] = tl_word_at(in, from.sample, x * from.channels + c);
        operations[op->kind](op, given, result);
        for (int c = 0; c < to.channels; c++)
            tl_set_word(out, to.sample, x * to.channels + c, result[c]);
    }
}
