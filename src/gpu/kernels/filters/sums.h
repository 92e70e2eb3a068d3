/* The two stages that come from exact sums over a square: an integer box, or if IS_SAUVOLA that
 * threshold. Each pixel adds TERMS numbers to the sums. SUM is an unsigned type that holds a whole
 * window's; running sums may wrap. */
#ifndef TL_GPU_KERNELS_FILTERS_SUMS_H
#define TL_GPU_KERNELS_FILTERS_SUMS_H

#include "gpu/kernels/filters/window.h"

typedef struct sums {
    SUM term[TERMS];
} sums;

TL_FUNCTION sums no_sums(void) {
    sums none;
    UNROLL
    for (int t = 0; t < TERMS; t++)
        none.term[t] = 0;
    return none;
}

/* `times` is 1, 0 or -1. */
TL_FUNCTION sums add_sums(sums total, sums more, int32_t times) {
    UNROLL
    for (int t = 0; t < TERMS; t++)
        total.term[t] += more.term[t] * (SUM)times;
    return total;
}

#if IS_SAUVOLA

TL_FUNCTION uint32_t level_of(const tl_sums_parameters *parameters, tl_words pixel) {
    return SAMPLE == TL_F32 ? tl_store(tl_float_of(pixel.c[0]) * parameters->to_level, TL_U16)
                            : pixel.c[0];
}

TL_FUNCTION sums terms_of(const tl_sums_parameters *parameters, tl_words pixel) {
    const uint32_t level = level_of(parameters, pixel);
    sums terms;
    terms.term[0] = level;
    terms.term[1] = level * level;
    return terms;
}

TL_FUNCTION tl_words result_of(const tl_sums_parameters *parameters, sums window, tl_words middle) {
    const uint32_t level = level_of(parameters, middle);
    const SUM differences = window.term[0] - (SUM)parameters->count * level;
    const SUM squares = window.term[1] - (window.term[0] + differences) * level;
    const float lifted =
        sizeof(SUM) == 4 ? (float)(int32_t)differences : (float)(int64_t)differences;
    return all_words(tl_sauvola_is_white((float)level, lifted, (float)squares,
                                         parameters->inverse_count, parameters->keep,
                                         parameters->gain)
                         ? parameters->above
                         : parameters->below);
}

#else

TL_FUNCTION sums terms_of(const tl_sums_parameters *parameters, tl_words pixel) {
    sums terms;
    UNROLL
    for (int c = 0; c < TERMS; c++)
        terms.term[c] = WEIGHS_ALPHA && c != ALPHA ? pixel.c[c] * pixel.c[ALPHA] : pixel.c[c];
    return terms;
}

TL_FUNCTION uint32_t mean_of(const tl_sums_parameters *parameters, SUM sum) {
    sum += parameters->count / 2;
    if (sizeof(SUM) > 4)
        return (uint32_t)(sum / parameters->count);
    /* The reciprocal is rounded down, so this is one too low at worst. */
    const uint32_t estimate = tl_multiply_high((uint32_t)sum, parameters->reciprocal);
    return estimate + ((uint32_t)sum - estimate * parameters->count >= parameters->count);
}

TL_FUNCTION tl_words result_of(const tl_sums_parameters *parameters, sums window, tl_words middle) {
    const SUM alpha = window.term[TERMS - 1];
    tl_words words = all_words(0);
    UNROLL
    for (int c = 0; c < TERMS; c++) {
        if (!WEIGHS_ALPHA || c == ALPHA)
            words.c[c] = mean_of(parameters, window.term[c]);
        else if (alpha > 0)
            words.c[c] = (uint32_t)((window.term[c] + alpha / 2) / alpha);
    }
    return words;
}

#endif

#endif
