/* Pillow's and OpenCV's arithmetic on 8-bit samples, with their roundings. It is written once for
 * C, OpenCL C and CUDA, and follows image/arithmetic.h. */
#ifndef TL_IMAGE_MATCHED_FORMULAS_H
#define TL_IMAGE_MATCHED_FORMULAS_H

#ifndef TL_FUNCTION
#include "image/arithmetic.h"
#endif

enum { TL_LEVELS = 256 };

typedef enum tl_tone_rule {
    TL_TONE_TABLE,
    TL_TONE_SATURATION,
    TL_TONE_HUE,
    /* These make their table from the image's histogram. */
    TL_TONE_CONTRAST,
    TL_TONE_EQUALIZE,
    TL_TONE_AUTOCONTRAST
} tl_tone_rule;

typedef enum tl_filter_rule { TL_SHARPNESS, TL_EXTENDED_BOX, TL_OUTER_PRODUCT } tl_filter_rule;
typedef enum tl_opencv_rule { TL_OPENCV_LINEAR, TL_OPENCV_AREA, TL_OPENCV_BLOCKS } tl_opencv_rule;

/* ---- Enhancers ------------------------------------------------------------------------------ */

TL_FUNCTION int32_t tl_luma(int32_t red, int32_t green, int32_t blue) {
    return (19595 * red + 38470 * green + 7471 * blue + 0x8000) >> 16;
}

/* A factor of 1 gives `level`, and 0 the `degenerate` one. */
TL_FUNCTION int32_t tl_enhance(int32_t degenerate, int32_t level, float factor) {
    const int32_t blend = (int32_t)((float)degenerate + factor * (float)(level - degenerate));
    return blend < 0 ? 0 : blend > 255 ? 255 : blend;
}

/* `nine` is the sum of the 3x3 window. */
TL_FUNCTION int32_t tl_smooth(int32_t middle, int32_t nine) {
    return (int32_t)((uint32_t)(nine + 4 * middle + 6) * 5042 >> 16); /* over 13 */
}

/* From 0 to 255. Pillow gets it through floats and doubles; where the true value is a whole number,
 * their roundings decide. */
TL_FUNCTION int32_t tl_hue(int32_t red, int32_t green, int32_t blue, int32_t most, int32_t least) {
    const int32_t ahead = red == most ? blue : green == most ? red : green;
    const int32_t behind = red == most ? green : green == most ? blue : red;
    const float base = red == most ? 0.0f : green == most ? 2.0f : 4.0f;
    const float part = tl_divide((float)(most - (ahead == least ? behind : ahead)),
                                 (float)(most - least + (most == least)));
    const float sixths = ahead == least ? (base + 1.0f) - part : (base - 1.0f) + part;
    const float turn = tl_divide(sixths, 6.0f);
    const int32_t nearly = (int32_t)(turn * 255.0f);
    /* Below 0 it is 1 + turn, rounded to 24 bits. */
    const uint32_t lack = (uint32_t)(int32_t)(sixths * -16777216.0f) + 3, sixth = lack / 6;
    const uint32_t wrapped = 0x1000000 - sixth + (sixth & (lack == 6 * sixth));
    const int32_t level = nearly - (tl_fma(turn, 255.0f, -(float)nearly) < 0.0f);
    const int32_t wraps = -(int32_t)(sixths < 0.0f); /* a branch here keeps GCC from vectorising */
    return ((int32_t)(wrapped * 255 >> 24) & wraps) | (level & ~wraps);
}

/* One channel of a colour, whose hue lies so many 255ths of a sixth past the channel's own. */
TL_FUNCTION int32_t tl_level_at_hue(int32_t past, int32_t saturation, int32_t value) {
    const int32_t around = past < 0 ? past + 1530 : past;
    const int32_t distance = (around < 765 ? around : 1530 - around) - 255;
    const int32_t fading = distance < 0 ? 0 : distance > 255 ? 255 : distance;
    return (int32_t)((uint32_t)(2 * value * (65025 - saturation * fading) + 65025) / 130050);
}

/* To Pillow's HSV and back, with `shift` added to the hue. Red is the result's lowest byte. */
TL_FUNCTION uint32_t tl_turn_hue(int32_t red, int32_t green, int32_t blue, int32_t shift) {
    const int32_t high = red > green ? red : green, low = red > green ? green : red;
    const int32_t most = high > blue ? high : blue, least = low < blue ? low : blue;
    const int32_t saturation =
        (int32_t)tl_divide((float)(255 * (most - least)), (float)(most + (most == 0)));
    const int32_t place = 6 * ((tl_hue(red, green, blue, most, least) + shift) & 255);
    return (uint32_t)(tl_level_at_hue(place, saturation, most) |
                      tl_level_at_hue(place - 510, saturation, most) << 8 |
                      tl_level_at_hue(place - 1020, saturation, most) << 16);
}

/* ---- Tables from a histogram ---------------------------------------------------------------- */

typedef struct tl_histogram_summary {
    uint64_t sum;
    uint32_t count, count_of_highest;
    int32_t lowest, highest;
} tl_histogram_summary;

/* Takes in the next level, from 0 up, into a summary that started as zeros. */
TL_FUNCTION tl_histogram_summary tl_summarize_level(tl_histogram_summary seen, int32_t level,
                                                    uint32_t count) {
    seen.lowest = seen.count ? seen.lowest : level;
    seen.highest = count ? level : seen.highest;
    seen.count_of_highest = count ? count : seen.count_of_highest;
    seen.sum += (uint64_t)count * (uint32_t)level;
    seen.count += count;
    return seen;
}

/* To nearest even, as a double holds it. */
TL_FUNCTION uint64_t tl_round_to_53_bits(uint64_t value) {
    int excess = 0;
    while (value >> excess >> 53)
        excess++;
    const uint64_t unit = (uint64_t)1 << excess;
    return excess ? (value + unit / 2 - 1 + (value >> excess & 1)) & ~(unit - 1) : value;
}

/* int(level * scale - lowest * scale) in doubles, which not every device has. */
TL_FUNCTION int32_t tl_stretched_level(int32_t level, int32_t lowest, int32_t highest) {
    const uint32_t span = (uint32_t)(highest - lowest);
    int fraction_bits = 52;
    while (255 / span >> (53 - fraction_bits))
        fraction_bits--;
    const uint64_t scale = (((uint64_t)510 << fraction_bits) / span + 1) / 2;
    const uint64_t difference = tl_round_to_53_bits(scale * (uint32_t)level) -
                                tl_round_to_53_bits(scale * (uint32_t)lowest);
    return level < lowest ? 0 : (int32_t)(tl_round_to_53_bits(difference) >> fraction_bits);
}

/* What `level` becomes, of which so many samples lie `below`. */
TL_FUNCTION int32_t tl_surveyed_level(tl_tone_rule rule, tl_histogram_summary all, int32_t level,
                                      uint32_t below, float factor) {
    const uint32_t step = (all.count - all.count_of_highest) / 255;
    uint64_t result = (uint32_t)level;
    if (rule == TL_TONE_CONTRAST)
        return tl_enhance((int32_t)((2 * all.sum + all.count) / (2 * (uint64_t)all.count)), level,
                          factor);
    if (rule == TL_TONE_EQUALIZE && step)
        result = ((uint64_t)below + step / 2) / step;
    if (rule == TL_TONE_AUTOCONTRAST && all.highest > all.lowest)
        result = (uint32_t)tl_stretched_level(level, all.lowest, all.highest);
    return result > 255 ? 255 : (int32_t)result;
}

/* ---- Filters and warps ---------------------------------------------------------------------- */

/* dcb|abcd, as often as it takes. */
TL_FUNCTION int32_t tl_reflected(int32_t index, int32_t size) {
    if (index >= 0 && index < size)
        return index;
    const int32_t period = 2 * size - 2 + (size == 1), folded = (index % period + period) % period;
    return folded < size ? folded : period - folded;
}

TL_FUNCTION uint32_t tl_extended_box(uint32_t inside, uint32_t ends, uint32_t weight,
                                     uint32_t end_weight) {
    return (inside * weight + ends * end_weight + (1 << 23)) >> 24;
}

/* Between a and b, and between b and c. They are macros, for doubles and for vectors of them. */
#define TL_LINEAR(a, b, t) ((a) + ((b) - (a)) * (t))
#define TL_CUBIC(a, b, c, d, t)                                                                    \
    ((b) + (t) * (((c) - (a)) +                                                                    \
                  (t) * ((((a) - (b)) * 2.0 + (c) - (d)) + (t) * ((b) - (a) - (c) + (d)))))

/* ---- OpenCV's resize ------------------------------------------------------------------------ */

enum { TL_OPENCV_WEIGHT_BITS = 11, TL_OPENCV_DROPPED_BITS = 4 };

/* Of two results of the horizontal pass, which have lost TL_OPENCV_DROPPED_BITS. */
TL_FUNCTION int32_t tl_opencv_down(int16_t upper, int16_t lower, int16_t upper_weight,
                                   int16_t lower_weight) {
    const int16_t above = (int16_t)(upper * upper_weight >> 16),
                  below = (int16_t)(lower * lower_weight >> 16);
    return (int16_t)(above + below + 2) >> 2;
}

/* A `scale` of 0 stands for OpenCV's own rule for halving. */
TL_FUNCTION uint32_t tl_opencv_mean(int32_t sum, float scale) {
    return scale == 0.0f ? (uint32_t)(sum + 2) >> 2 : tl_store((float)sum * scale, TL_U8);
}

#endif
