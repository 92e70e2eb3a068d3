/* tl_curve, on several vectors in step: alone, each would wait on its long chain of products. */
#ifndef TL_CPU_VECTOR_CURVE_H
#define TL_CPU_VECTOR_CURVE_H

#include "cpu/vector/point_loops.h"

enum { CURVE_VECTORS = 4 };

INLINE void add_term(f32v *series, const f32v *variable, float term) {
    UNROLL
    for (int v = 0; v < CURVE_VECTORS; v++)
        series[v] = multiply_add(series[v], variable[v], repeat_float(term));
}

/* tl_power, in place. Adding 1.5 * 2^23 rounds to a whole number, which is then in the low bits. */
INLINE void raise_to(f32v *values, float exponent) {
    const f32v rounder = repeat_float(0x1.8p23f);
    f32v series[CURVE_VECTORS], rest[CURVE_VECTORS], octaves[CURVE_VECTORS];
    UNROLL
    for (int v = 0; v < CURVE_VECTORS; v++) {
        const i32v octave = (i32v)((u32v)values[v] - TL_BITS_OF_ROOT_OF_HALF) >> 23;
        rest[v] = (f32v)((u32v)values[v] - ((u32v)octave << 23)) - 1.0f;
        octaves[v] = __builtin_convertvector(octave, f32v);
        series[v] = repeat_float(TL_LOGARITHM_LEAD);
    }
#define ADD_TERM(term) add_term(series, rest, term);
    TL_LOGARITHM_TERMS(ADD_TERM)
    UNROLL
    for (int v = 0; v < CURVE_VECTORS; v++) {
        const f32v logarithm = clamp_floats(multiply_add(series[v], rest[v], octaves[v]) * exponent,
                                            repeat_float(-126), repeat_float(127));
        octaves[v] = logarithm + rounder;
        rest[v] = logarithm - (octaves[v] - rounder);
        series[v] = repeat_float(TL_POWER_LEAD);
    }
    TL_POWER_TERMS(ADD_TERM)
#undef ADD_TERM
    UNROLL
    for (int v = 0; v < CURVE_VECTORS; v++)
        values[v] = series[v] * (f32v)(((u32v)octaves[v] + 127) << 23);
}

/* Where alpha is last, a vector holds whole pixels. */
INLINE i32v colour_places(const tl_point *op) {
    return (i32v)(word_numbers() % (uint32_t)op->in.channels) < op->curve.colours;
}

INLINE void bend(const tl_point *op, i32v is_colour, const uint8_t *in, uint8_t *out) {
    f32v powers[CURVE_VECTORS];
    UNROLL
    for (int v = 0; v < CURVE_VECTORS; v++)
        powers[v] = multiply_add((f32v)load(in + v * VECTOR_BYTES), repeat_float(op->curve.gain),
                                 repeat_float(op->curve.lift));
    raise_to(powers, op->curve.exponent);
    UNROLL
    for (int v = 0; v < CURVE_VECTORS; v++) {
        const f32v value = (f32v)load(in + v * VECTOR_BYTES);
        const f32v line = (f32v)((i32v)value & (value > 0.0f)) * op->curve.slope;
        const f32v bent =
            multiply_add(powers[v], repeat_float(op->curve.scale), repeat_float(op->curve.shift));
        const u32v curved = choose(value > op->curve.knee, (u32v)bent, (u32v)line);
        store(out + v * VECTOR_BYTES, (u8v)choose(is_colour, curved, (u32v)value));
    }
}

POINT_KERNEL(curve) {
    const tl_point op = *step->op;
    const i32v is_colour = colour_places(&op);
    for (int64_t at = 0; at < pixels * op.in.channels * TL_F32; at += CURVE_VECTORS * VECTOR_BYTES)
        bend(&op, is_colour, in + at, out + at);
}

#endif
