/* From light to sRGB's bytes: a curve, a product and an encoding, as tl_encodes_light knows them.
 *
 * The power of a float is that of its octave, from a table, times a short series in the rest. Over
 * all floats that comes within 0.00033 of a code of tl_curve. So the two can round differently only
 * within 2^-11 of halfway between codes, and there tl_curve decides. */
#ifndef TL_CPU_VECTOR_LIGHT_CODES_H
#define TL_CPU_VECTOR_LIGHT_CODES_H

#include "cpu/vector/curve.h"

/* A rough code has 16 bits of fraction. It is in doubt if the top ten of those are zero. */
enum { CODE_BITS = 16, SURE_BITS = 0xFFC0 };
enum { OCTAVES = 8 };

/* The powers 1 / 2.4: of 2^-i, and Horner's terms for that of a number from 0.4 to 1. */
static const float OCTAVE_POWERS[2 * OCTAVES] = {1.00000000f,  0.749153538f, 0.561231024f,
                                                 0.420448208f, 0.314980262f, 0.235968578f,
                                                 0.176776695f, 0.132432887f};
static const float REST_TERMS[] = {-0.208072568f, 1.06155075f, -2.33280778f, 2.91713902f,
                                   -2.3730707f,   1.68320537f, 0.252055303f};

static bool encodes_srgb(const tl_point *op, const tl_point *end) {
    return tl_encodes_light(op, (size_t)(end - op)) && op->curve.exponent == (float)(1 / 2.4) &&
           op->curve.knee >= 0.4f / (1 << (OCTAVES - 1));
}

/* The curve's terms, for rough codes. */
typedef struct rough_curve {
    f32v knee, slope, offset, scales[2];
} rough_curve;

INLINE rough_curve rough_curve_of(const tl_point *op) {
    const double unit = 1 << CODE_BITS, full = UINT8_MAX * unit, rounder = (0.5 + 0x1p-11) * unit;
    const double foot = op->curve.shift - (double)op->curve.slope * op->curve.knee;
    const float scale = (float)(op->curve.scale * full);
    return (rough_curve){
        repeat_float(op->curve.knee),
        repeat_float((float)(op->curve.slope * full)),
        repeat_float((float)(foot * full + rounder)),
        {(f32v)load(OCTAVE_POWERS) * scale, (f32v)load(OCTAVE_POWERS + WORDS % OCTAVES) * scale}};
}

INLINE f32v scale_of(const rough_curve *curve, u32v octave) {
    const u32v first = permute((u32v)curve->scales[0], octave);
    return (f32v)((int)WORDS >= OCTAVES ? first
                                        : choose((i32v)octave < WORDS, first,
                                                 permute((u32v)curve->scales[1], octave)));
}

/* The line and the power meet at the knee, so each takes its part of the light, and they add up. */
INLINE i32v rough_code(const rough_curve *curve, f32v light) {
    const f32v highest = repeat_float(1 - FLT_EPSILON / 2);
    const u32v bits = (u32v)clamp_floats(light, curve->knee, highest);
    const u32v octave = least_words(((u32v)highest - bits) >> 23, repeat_word(OCTAVES - 1));
    const f32v rest = (f32v)(bits + (octave << 23));
    f32v series = repeat_float(REST_TERMS[0]);
    UNROLL
    for (size_t i = 1; i < TL_COUNT(REST_TERMS); i++)
        series = multiply_add(series, rest, repeat_float(REST_TERMS[i]));
    const f32v toe = clamp_floats(light, (f32v){0}, curve->knee);
    return round_to_integers(multiply_add(series, scale_of(curve, octave),
                                          multiply_add(toe, curve->slope, curve->offset)));
}

NOT_INLINED void make_exact_codes(const tl_point *op, const uint8_t *in, i32v *codes) {
    f32v levels[CURVE_VECTORS];
    bend(op, (i32v)repeat_word(UINT32_MAX), in, (uint8_t *)levels);
    for (int v = 0; v < CURVE_VECTORS; v++)
        codes[v] = (i32v)(words_of(levels[v] * (float)UINT8_MAX, TL_U8) << CODE_BITS);
}

INLINE void code_light(const tl_point *op, const uint8_t *restrict in, uint8_t *restrict out,
                       int64_t samples, bool has_alpha) {
    const rough_curve curve = rough_curve_of(op);
    const i32v is_colour = colour_places(op);
    for (int64_t i = 0; i < samples;
         i += CURVE_VECTORS * WORDS, in += CURVE_VECTORS * VECTOR_BYTES) {
        i32v codes[CURVE_VECTORS], exact[CURVE_VECTORS];
        u16v least = repeat_half(UINT16_MAX);
        UNROLL
        for (int v = 0; v < CURVE_VECTORS; v++) {
            codes[v] = rough_code(&curve, (f32v)load(in + v * VECTOR_BYTES));
            least = least_halves(least, (u16v)codes[v]);
        }
        if (__builtin_expect(has_any(((u32v)least & SURE_BITS) == 0), 0)) {
            make_exact_codes(op, in, exact);
            memcpy(codes, exact, sizeof codes);
        }
        UNROLL
        for (int v = 0; v < CURVE_VECTORS; v++) {
            const u32v alpha = words_of((f32v)load(in + v * VECTOR_BYTES), TL_U8);
            codes[v] >>= CODE_BITS;
            codes[v] = has_alpha ? (i32v)choose(is_colour, (u32v)codes[v], alpha) : codes[v];
        }
        store(out + i, pack_words_to_bytes(codes));
    }
}

POINT_KERNEL(light_to_bytes) {
    const tl_point *op = step->op;
    if (op->curve.colours < op->in.channels)
        code_light(op, in, out, pixels * op->in.channels, true);
    else
        code_light(op, in, out, pixels * op->in.channels, false);
}

#endif
