/* Point operations: each output pixel comes from the same input pixel alone. They unpack and
 * pack every format, so that the other stages know only three sample types.
 *
 * Where an operation has alpha, it is the last channel. A "word" is a sample's bits, in the low
 * end of 32. Functions named here are those of image/arithmetic.h. */
#ifndef TL_PLAN_POINT_H
#define TL_PLAN_POINT_H

#include "image/format.h"

typedef enum tl_point_kind {
    /* Any sample. out[c] = source[c] >= 0 ? in[source[c]] : constant[c], as words. */
    TL_POINT_SWIZZLE,
    /* Words to F32, by tl_decode: an integer code becomes that number, unscaled. A packed word
     * becomes three channels. */
    TL_POINT_DECODE,
    /* F32 to words, by tl_encode: to nearest even, saturated, NaN to 0 for integers. Three
     * channels become one packed word. */
    TL_POINT_ENCODE,
    /* F32. out[c] = in[c] op operand[c], correctly rounded. */
    TL_POINT_ADD,
    TL_POINT_MULTIPLY,
    TL_POINT_DIVIDE,
    /* U8 to any sample. out[c] = table[256 c + in[c]], in the output's sample type. */
    TL_POINT_LOOKUP,
    /* Three channels to one, or four to two, keeping the last.
     * U8, U16: (w0 in0 + w1 in1 + w2 in2 + 32768) >> 16, or if `average`, (in0 + in1 + in2) / 3.
     * F32: fma(r2, in2, fma(r1, in1, r0 * in0)). */
    TL_POINT_GRAY,
    /* Two or four channels; alpha is kept. U8: tl_premultiply_u8 and tl_unpremultiply_u8.
     * F32: c * a, and tl_unpremultiply. */
    TL_POINT_PREMULTIPLY,
    TL_POINT_UNPREMULTIPLY,
    /* Drops alpha, over a background. U8 and F32: tl_flatten_u8 and tl_flatten. */
    TL_POINT_FLATTEN,
    /* F32, on the first `colours` channels: tl_curve. */
    TL_POINT_CURVE,
    /* Any sample; one channel, or two with the last kept. The word `below` if the sample is
     * under the limit, else `above`. Floats compare as in < real_limit; integers as unsigned,
     * (in ^ flip) < limit. */
    TL_POINT_THRESHOLD
} tl_point_kind;

typedef struct tl_point {
    tl_point_kind kind;
    tl_pixel in, out;
    const float *band_operands; /* see bands.h; may be NULL */
    union {
        struct {
            int source[TL_MAX_CHANNELS];
            uint32_t constant[TL_MAX_CHANNELS];
        } swizzle;
        tl_encoding encoding; /* never TL_ENCODING_FLOAT */
        float operand[TL_MAX_CHANNELS];
        const void *table;
        struct {
            uint32_t weight[3]; /* each under 65536, and 65536 in all */
            float real[3];
            bool average;
        } gray;
        struct {
            float background[3]; /* whole numbers for U8 */
            float opaque;        /* F32: the alpha that hides the background */
            bool premultiplied;
        } flatten;
        struct {
            int colours;
            float knee, slope, gain, lift, exponent, scale, shift;
        } curve;
        struct {
            bool is_float;
            float real_limit;
            uint32_t flip, limit, below, above;
        } threshold;
    };
} tl_point;

/* Of a lookup that gives floats: whether sums of them are sure to fit even 32-bit integers. */
static inline bool tl_has_small_levels(const tl_point *lookup) {
    const float *table = lookup->table;
    for (int i = 0; i < 256 * lookup->in.channels; i++)
        if (!(tl_magnitude(table[i]) <= UINT16_MAX))
            return false;
    return true;
}

enum { TL_LIGHT_OPERATIONS = 3 };

/* Whether the first of `count` operations take light to bytes: a curve with no gain or lift that
 * takes 1 to 1, then 255 times its colours, and an encoding. Back ends have short cuts for that. */
static inline bool tl_encodes_light(const tl_point *op, size_t count) {
    if (count < TL_LIGHT_OPERATIONS || op->in.channels > TL_MAX_CHANNELS ||
        op->kind != TL_POINT_CURVE || op[1].kind != TL_POINT_MULTIPLY ||
        op[2].kind != TL_POINT_ENCODE || op[2].encoding != TL_ENCODING_U8)
        return false;
    for (int c = 0; c < op->in.channels; c++)
        if (op[1].operand[c] != (c < op->curve.colours ? 255.0f : 1.0f))
            return false;
    return op->curve.gain == 1 && op->curve.lift == 0 &&
           fabsf(op->curve.scale + op->curve.shift - 1) < 1e-6f;
}

#endif
