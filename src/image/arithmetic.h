/* Every operation whose result could differ between devices, written once. This file is compiled
 * as C, as OpenCL C and as CUDA, always without contraction. A vector path must give the same
 * bits as these.
 *
 * On a GPU the prelude supplies the fixed-width integer types, TL_FUNCTION, and tl_fma, tl_divide
 * (both correctly rounded), tl_rint, tl_bits_of and tl_float_of. */
#ifndef TL_IMAGE_ARITHMETIC_H
#define TL_IMAGE_ARITHMETIC_H

#ifndef TL_FUNCTION
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TL_FUNCTION static inline

TL_FUNCTION float tl_fma(float a, float b, float c) {
    return fmaf(a, b, c);
}

TL_FUNCTION float tl_divide(float a, float b) {
    return a / b;
}

TL_FUNCTION float tl_rint(float value) {
    return rintf(value);
}

TL_FUNCTION uint32_t tl_bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TL_FUNCTION float tl_float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
#endif

/* ---- Words and numbers -------------------------------------------------------------------- */

/* The value is the size in bytes. TL_F32 is a float to arithmetic, and any 32-bit word to what
 * only moves samples, which must therefore keep every bit. */
typedef enum tl_sample { TL_U8 = 1, TL_U16 = 2, TL_F32 = 4 } tl_sample;

/* How a word stands for a number. */
typedef enum tl_encoding {
    TL_ENCODING_U8,
    TL_ENCODING_U16,
    TL_ENCODING_U32,
    TL_ENCODING_S8,
    TL_ENCODING_S16,
    TL_ENCODING_S32,
    TL_ENCODING_SNORM8, /* as S8, but the lowest code reads as its neighbour */
    TL_ENCODING_SNORM16,
    TL_ENCODING_HALF,
    TL_ENCODING_BFLOAT16,
    TL_ENCODING_FLOAT,
    TL_ENCODING_565, /* the packed three: one word for three channels, red highest */
    TL_ENCODING_555,
    TL_ENCODING_101010
} tl_encoding;

TL_FUNCTION float tl_magnitude(float value) {
    return tl_float_of(tl_bits_of(value) & 0x7FFFFFFFu);
}

/* 0 for NaN too. */
TL_FUNCTION float tl_positive_part(float value) {
    return value > 0.0f ? value : 0.0f;
}

/* To nearest even, within low <= 0 <= high; NaN gives 0. */
TL_FUNCTION int32_t tl_round_between(float value, float low, float high) {
    const float floored = value > low ? value : value <= low ? low : 0.0f;
    return (int32_t)tl_rint(floored < high ? floored : high);
}

TL_FUNCTION float tl_float_of_half(uint32_t half_bits) {
    const uint32_t sign = (half_bits & 0x8000u) << 16, rest = half_bits & 0x7FFFu;
    if (rest < 0x0400u)
        return tl_float_of(sign | tl_bits_of((float)rest * 5.9604644775390625e-8f)); /* 2^-24 */
    return tl_float_of(sign | ((rest << 13) + (rest < 0x7C00u ? 0x38000000u : 0x70000000u)));
}

/* Drops the low `count` bits, to nearest even. */
TL_FUNCTION uint32_t tl_round_off_bits(uint32_t bits, int count) {
    return (bits + (1u << (count - 1)) - 1u + (bits >> count & 1u)) >> count;
}

TL_FUNCTION uint32_t tl_half_of_float(float value) {
    const uint32_t sign = tl_bits_of(value) >> 16 & 0x8000u, rest = tl_bits_of(value) & 0x7FFFFFFFu;
    if (rest >= 0x47800000u)
        return sign | (rest > 0x7F800000u ? 0x7E00u : 0x7C00u);
    if (rest < 0x38800000u) /* adding a half rounds to a multiple of 2^-24 */
        return sign | (tl_bits_of(tl_float_of(rest) + 0.5f) & 0xFFFFu);
    return sign | tl_round_off_bits(rest - 0x38000000u, 13);
}

TL_FUNCTION bool tl_is_packed(tl_encoding encoding) {
    return encoding >= TL_ENCODING_565;
}

TL_FUNCTION int tl_field_bits(tl_encoding packed, int channel) {
    return packed == TL_ENCODING_101010 ? 10 : packed == TL_ENCODING_565 && channel == 1 ? 6 : 5;
}

TL_FUNCTION int tl_field_shift(tl_encoding packed, int channel) {
    return (channel < 2 ? tl_field_bits(packed, 2) : 0) +
           (channel < 1 ? tl_field_bits(packed, 1) : 0);
}

/* `channel` picks the field of a packed word. */
TL_FUNCTION float tl_decode(uint32_t word, tl_encoding encoding, int channel) {
    const int32_t s8 = (int32_t)((word ^ 0x80u) - 0x80u);
    const int32_t s16 = (int32_t)((word ^ 0x8000u) - 0x8000u);
    switch (encoding) {
    case TL_ENCODING_U8:
    case TL_ENCODING_U16:
    case TL_ENCODING_U32: return (float)word;
    case TL_ENCODING_S8: return (float)s8;
    case TL_ENCODING_S16: return (float)s16;
    case TL_ENCODING_S32: return (float)(int32_t)word;
    case TL_ENCODING_SNORM8: return (float)(s8 < -127 ? -127 : s8);
    case TL_ENCODING_SNORM16: return (float)(s16 < -32767 ? -32767 : s16);
    case TL_ENCODING_HALF: return tl_float_of_half(word);
    case TL_ENCODING_BFLOAT16: return tl_float_of(word << 16);
    case TL_ENCODING_FLOAT: return tl_float_of(word);
    default:
        return (float)(word >> tl_field_shift(encoding, channel) &
                       ((1u << tl_field_bits(encoding, channel)) - 1u));
    }
}

/* A packed word is the three channels' results, or-ed together. */
TL_FUNCTION uint32_t tl_encode(float value, tl_encoding encoding, int channel) {
    switch (encoding) {
    case TL_ENCODING_U8: return (uint32_t)tl_round_between(value, 0.0f, 255.0f);
    case TL_ENCODING_U16: return (uint32_t)tl_round_between(value, 0.0f, 65535.0f);
    case TL_ENCODING_U32:
        return value >= 4294967296.0f ? 0xFFFFFFFFu : (uint32_t)tl_rint(tl_positive_part(value));
    case TL_ENCODING_S8:
    case TL_ENCODING_SNORM8: return (uint32_t)tl_round_between(value, -128.0f, 127.0f) & 0xFFu;
    case TL_ENCODING_S16:
    case TL_ENCODING_SNORM16:
        return (uint32_t)tl_round_between(value, -32768.0f, 32767.0f) & 0xFFFFu;
    case TL_ENCODING_S32:
        return value >= 2147483648.0f
                   ? 0x7FFFFFFFu
                   : (uint32_t)tl_round_between(value, -2147483648.0f, 2147483520.0f);
    case TL_ENCODING_HALF: return tl_half_of_float(value);
    case TL_ENCODING_BFLOAT16:
        return (tl_bits_of(value) & 0x7FFFFFFFu) > 0x7F800000u
                   ? 0x7FC0u
                   : tl_round_off_bits(tl_bits_of(value), 16);
    case TL_ENCODING_FLOAT: return tl_bits_of(value);
    default: {
        const float full = (float)((1 << tl_field_bits(encoding, channel)) - 1);
        return (uint32_t)tl_round_between(value, 0.0f, full) << tl_field_shift(encoding, channel);
    }
    }
}

/* The number in a sample's word, and the word for a number. */
TL_FUNCTION float tl_load(uint32_t word, tl_sample sample) {
    return sample == TL_F32 ? tl_float_of(word) : (float)word;
}

TL_FUNCTION uint32_t tl_store(float value, tl_sample sample) {
    if (sample == TL_F32)
        return tl_bits_of(value);
    return tl_encode(value, sample == TL_U8 ? TL_ENCODING_U8 : TL_ENCODING_U16, 0);
}

/* ---- Sums --------------------------------------------------------------------------------- */

enum { TL_SUM_BLOCK = 64 };

/* A compensated sum. It starts as {0, 0}, and its value is `total`. */
typedef struct tl_sum {
    float total, excess;
} tl_sum;

TL_FUNCTION tl_sum tl_sum_add(tl_sum sum, float term) {
    const float corrected = term - sum.excess;
    tl_sum next;
    next.total = sum.total + corrected;
    next.excess = (next.total - sum.total) - corrected;
    if (!(tl_magnitude(next.excess) <= 3.4028234663852886e38f)) /* keeps an infinite sum so */
        next.excess = 0.0f;
    return next;
}

/* ---- Alpha -------------------------------------------------------------------------------- */

/* value / 255, to nearest, for value <= 255 * 255. */
TL_FUNCTION uint32_t tl_over_255(uint32_t value) {
    return (value + 128u + ((value + 128u) >> 8)) >> 8;
}

TL_FUNCTION uint32_t tl_premultiply_u8(uint32_t colour, uint32_t alpha) {
    return tl_over_255(colour * alpha);
}

TL_FUNCTION uint32_t tl_unpremultiply_u8(uint32_t colour, uint32_t alpha) {
    return alpha == 0 ? colour : colour >= alpha ? 255u : 255u * colour / alpha;
}

TL_FUNCTION float tl_unpremultiply(float colour, float alpha) {
    return alpha > 0.0f ? tl_divide(colour, alpha) : 0.0f;
}

TL_FUNCTION uint32_t tl_flatten_u8(uint32_t colour, uint32_t alpha, uint32_t background,
                                   bool premultiplied) {
    const uint32_t sum = colour * (premultiplied ? 255u : alpha) + background * (255u - alpha);
    return tl_over_255(sum < 255u * 255u ? sum : 255u * 255u);
}

TL_FUNCTION float tl_flatten(float colour, float alpha, float background, float opaque,
                             bool premultiplied) {
    const float share = tl_positive_part(alpha < opaque ? tl_divide(alpha, opaque) : 1.0f);
    return tl_fma(background, 1.0f - share, premultiplied ? colour : colour * share);
}

/* ---- Light -------------------------------------------------------------------------------- */

/* Horner's terms for log2(1 + t) / t, and for 2^f. */
// clang-format off
#define TL_LOGARITHM_LEAD 0.123109683f
#define TL_LOGARITHM_TERMS(T) T(-0.205861881f) T(0.216078222f) T(-0.239169881f) T(0.287903249f)    \
                              T(-0.360693276f) T(0.480910748f) T(-0.721347451f) T(1.44269502f)
#define TL_POWER_LEAD 0.000154531634f
#define TL_POWER_TERMS(T) T(0.00133908633f) T(0.00961808302f) T(0.0555035695f) T(0.240226507f)     \
                          T(0.693147182f) T(1.0f)
// clang-format on
enum { TL_BITS_OF_ROOT_OF_HALF = 0x3F3504F3 };

/* base ^ exponent for a normal base > 0, to about 2e-7 times the larger of 1 and the result's
 * binary exponent. Results stay within 2^-126 .. 2^127. */
TL_FUNCTION float tl_power(float base, float exponent) {
    /* base = 2^octave (1 + t), with 1 + t between the roots of a half and of two. */
    const int32_t octave = ((int32_t)tl_bits_of(base) - TL_BITS_OF_ROOT_OF_HALF) >> 23;
    const float t = tl_float_of(tl_bits_of(base) - ((uint32_t)octave << 23)) - 1.0f;
    float series = TL_LOGARITHM_LEAD;
#define TL_TERM(term) series = tl_fma(series, t, term);
    TL_LOGARITHM_TERMS(TL_TERM)
#undef TL_TERM
    float logarithm = tl_fma(series, t, (float)octave) * exponent;
    logarithm = logarithm > -126.0f ? logarithm : -126.0f;
    logarithm = logarithm < 127.0f ? logarithm : 127.0f;

    const float whole = tl_rint(logarithm), f = logarithm - whole;
    float power = TL_POWER_LEAD;
#define TL_TERM(term) power = tl_fma(power, f, term);
    TL_POWER_TERMS(TL_TERM)
#undef TL_TERM
    return power * tl_float_of((uint32_t)((int32_t)whole + 127) << 23);
}

/* A straight toe up to the knee, then a power: sRGB in either direction, or a plain gamma. */
TL_FUNCTION float tl_curve(float value, float knee, float slope, float gain, float lift,
                           float exponent, float scale, float shift) {
    if (!(value > knee))
        return tl_positive_part(value) * slope;
    return tl_fma(tl_power(tl_fma(value, gain, lift), exponent), scale, shift);
}

/* ---- Neighbourhoods ----------------------------------------------------------------------- */

typedef enum tl_edge {
    TL_EDGE_MIRROR, /* cba|abc, as often as it takes */
    TL_EDGE_CLAMP,
    TL_EDGE_WRAP,
    TL_EDGE_ZERO,
    TL_EDGE_BLANK
} tl_edge;

/* The index inside 0 .. size - 1 that stands for `index`, or -1. */
TL_FUNCTION int32_t tl_edge_index(int32_t index, int32_t size, tl_edge edge) {
    if (index >= 0 && index < size)
        return index;
    if (edge == TL_EDGE_CLAMP)
        return index < 0 ? 0 : size - 1;
    if (edge == TL_EDGE_WRAP)
        return index < 0 ? size - 1 - ~index % size : index % size;
    if (edge != TL_EDGE_MIRROR)
        return -1;
    int32_t folded = index < 0 ? ~index : index;
    if (folded >= 2 * size)
        folded %= 2 * size;
    return folded < size ? folded : 2 * size - 1 - folded;
}

TL_FUNCTION float tl_sharpen(float value, float blurred, float amount, float threshold) {
    const float detail = value - blurred;
    return tl_magnitude(detail) >= threshold ? tl_fma(amount, detail, value) : value;
}

/* ---- Warps -------------------------------------------------------------------------------- */

enum { TL_WARP_BITS = 36, TL_WARP_PHASE_BITS = 10, TL_WARP_PHASES = 1 << TL_WARP_PHASE_BITS };

TL_FUNCTION int32_t tl_warp_floor(int64_t position) {
    return (int32_t)(position >> TL_WARP_BITS);
}

/* Whether `taps` pixels from `first` on all lie outside a side. */
TL_FUNCTION bool tl_warp_misses(int32_t first, int32_t taps, int32_t side) {
    return first <= -taps || first >= side;
}

/* The top 32 bits of the fraction: all that the weights depend on. */
TL_FUNCTION uint32_t tl_warp_fraction(int64_t position) {
    return (uint32_t)(position >> (TL_WARP_BITS - 32));
}

TL_FUNCTION uint32_t tl_warp_phase(uint32_t fraction) {
    return fraction >> (32 - TL_WARP_PHASE_BITS);
}

/* 0 .. TL_WARP_PHASES. */
TL_FUNCTION uint32_t tl_warp_nearest_phase(uint32_t fraction) {
    return ((fraction >> (31 - TL_WARP_PHASE_BITS)) + 1u) >> 1;
}

TL_FUNCTION float tl_warp_weight(float here, float next, uint32_t fraction) {
    const uint32_t steps = 1u << (32 - TL_WARP_PHASE_BITS);
    return tl_fma((float)(fraction & (steps - 1u)) * (1.0f / (float)steps), next - here, here);
}

/* ---- Thresholds --------------------------------------------------------------------------- */

/* level > mean (keep + gain deviation), compared as signed squares so that it needs no root.
 * `differences` and `squares` are the window's exact sums, rounded to float. */
TL_FUNCTION bool tl_sauvola_is_white(float level, float differences, float squares,
                                     float inverse_count, float keep, float gain) {
    const float lift = differences * inverse_count, mean = level + lift;
    const float variance = tl_positive_part(tl_fma(-lift, lift, squares * inverse_count));
    const float left = tl_fma(-mean, keep, level), right = mean * gain;
    return left * tl_magnitude(left) > right * tl_magnitude(right) * variance;
}

/* Halves keep the range finite. `scale` is tl_otsu_scale's, or 0 if no two samples differ. */
TL_FUNCTION float tl_otsu_scale(float least, float greatest) {
    const float range = 0.5f * greatest - 0.5f * least;
    return range > 1e-30f ? tl_divide(65535.0f, range) : 0.0f;
}

TL_FUNCTION uint32_t tl_otsu_bin(float value, float least, float scale) {
    return tl_encode((0.5f * value - 0.5f * least) * scale, TL_ENCODING_U16, 0);
}

/* Otsu's criterion is compared exactly, so that ties go the same way everywhere. It needs up to
 * 320 bits. */
enum { TL_WIDE_LIMBS = 10 };

typedef struct tl_wide {
    uint32_t limb[TL_WIDE_LIMBS];
} tl_wide;

TL_FUNCTION tl_wide tl_wide_of(uint64_t value) {
    tl_wide wide;
    for (int i = 0; i < TL_WIDE_LIMBS; i++)
        wide.limb[i] = i < 2 ? (uint32_t)(value >> (32 * i)) : 0u;
    return wide;
}

/* `b` has at most four limbs. */
TL_FUNCTION tl_wide tl_wide_product(tl_wide a, tl_wide b) {
    tl_wide product = tl_wide_of(0);
    for (int j = 0; j < 4; j++) {
        uint64_t carry = 0;
        for (int i = 0; i + j < TL_WIDE_LIMBS; i++) {
            carry += (uint64_t)a.limb[i] * b.limb[j] + product.limb[i + j];
            product.limb[i + j] = (uint32_t)carry;
            carry >>= 32;
        }
    }
    return product;
}

/* Wraps, so the top bit tells a < b for the values used here. */
TL_FUNCTION tl_wide tl_wide_difference(tl_wide a, tl_wide b) {
    int64_t borrow = 0;
    for (int i = 0; i < TL_WIDE_LIMBS; i++) {
        borrow += (int64_t)a.limb[i] - (int64_t)b.limb[i];
        a.limb[i] = (uint32_t)borrow;
        borrow >>= 32;
    }
    return a;
}

/* Pixels, and the sum of their bins: of the whole slice, or of those under a threshold. */
typedef struct tl_otsu_class {
    uint64_t count, sum;
} tl_otsu_class;

/* The variance between classes of split `a`, times the denominator of that of `b`. */
TL_FUNCTION tl_wide tl_otsu_cross(tl_otsu_class a, tl_otsu_class b, tl_otsu_class all) {
    const tl_wide gap =
        tl_wide_difference(tl_wide_product(tl_wide_of(all.sum), tl_wide_of(a.count)),
                           tl_wide_product(tl_wide_of(a.sum), tl_wide_of(all.count)));
    return tl_wide_product(tl_wide_product(gap, gap),
                           tl_wide_product(tl_wide_of(b.count), tl_wide_of(all.count - b.count)));
}

/* Whether split `a` parts the pixels strictly better than `b`. Both have pixels on both sides. */
TL_FUNCTION bool tl_otsu_beats(tl_otsu_class a, tl_otsu_class b, tl_otsu_class all) {
    const tl_wide lead = tl_wide_difference(tl_otsu_cross(b, a, all), tl_otsu_cross(a, b, all));
    return lead.limb[TL_WIDE_LIMBS - 1] >> 31 != 0;
}

#endif
