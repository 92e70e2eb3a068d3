/* The arithmetic of a stencil. SUMS is a TL_SUMS_*; HAS_BLOCKS says whether a float sum is longer
 * than one block. */
#ifndef TL_GPU_KERNELS_FILTERS_PRODUCTS_H
#define TL_GPU_KERNELS_FILTERS_PRODUCTS_H

#include "gpu/kernels/filters/window.h"

enum { SUMS_FLOATS = SUMS == TL_SUMS_REAL || SUMS == TL_SUMS_WHOLE_FLOATS };

/* One member is in use. */
typedef struct tap_sum {
    blocked_sum real;
    int32_t narrow;
    int64_t wide;
} tap_sum;

TL_FUNCTION tap_sum first_sum(const tl_stencil_parameters *parameters) {
    tap_sum sum;
    sum.real = empty_blocked_sum();
    sum.wide = parameters->bias;
    sum.narrow = (int32_t)sum.wide;
    if (SUMS == TL_SUMS_WHOLE_FLOATS)
        sum.real.block = (float)sum.narrow;
    return sum;
}

/* What sample `index` of some words is to add_tap. */
TL_FUNCTION uint32_t take_term(const uint32_t *raw, int index) {
    return SUMS_FLOATS ? tl_bits_of(take_real(raw, index)) : take_sample(raw, index, TL_IN_SAMPLE);
}

TL_FUNCTION tap_sum add_tap(tap_sum sum, uint32_t weight, uint32_t term) {
    if (SUMS_FLOATS)
        sum.real.block = tl_fma(tl_float_of(weight), tl_float_of(term), sum.real.block);
    else if (SUMS == TL_SUMS_NARROW)
        sum.narrow += (int32_t)weight * (int32_t)term;
    else
        sum.wide += (int64_t)(int32_t)weight * (int32_t)term;
    return sum;
}

TL_FUNCTION uint32_t result_of(const tl_stencil_parameters *parameters, tap_sum sum) {
    if (SUMS == TL_SUMS_REAL)
        return tl_store(blocked_total(sum.real, HAS_BLOCKS) + parameters->offset, SAMPLE);
    if (SUMS == TL_SUMS_WIDE)
        return sum.wide < 0 ? 0 : (uint32_t)min(sum.wide / parameters->divisor, (int64_t)LARGEST);
    const int32_t total = SUMS == TL_SUMS_NARROW ? sum.narrow : (int32_t)sum.real.block;
    return min(quotient_of((uint32_t)max(total, 0), parameters->quotient), (uint32_t)LARGEST);
}

#endif
