#include "cpu/filter_kernels.h"

const tl_filter_kernels *tl_filter_kernels_for(tl_isa isa) {
    const tl_filter_kernels *vector = TL_FOR_ISA(isa, tl_filter_kernels);
    return vector ? vector : &tl_filter_kernels_c;
}

void tl_sum_float_rows(const tl_filter_kernels *kernels, const tl_taps *taps, int stagger, int rows,
                       int64_t first, float *sums, int64_t count) {
    if (rows == TL_FLOAT_ROWS) {
        kernels->sum_float_rows(taps, stagger, first, sums, count);
        return;
    }
    for (int64_t k = 0; k < rows; k++)
        kernels->sum_floats(&(tl_taps){taps->rows + k * stagger, taps->weights, taps->count}, first,
                            sums + k * TL_FLOAT_ROW_SAMPLES, count);
}

/* Of the reciprocal rounded up, and rounded down with the numerator one more, one is always exact
 * for every numerator that an element holds. */
tl_quotient tl_quotient_for(int64_t bias, int64_t divisor, int64_t lowest, int bits,
                            tl_sample sample) {
    tl_quotient q = {.drop = lowest < 0 ? (uint32_t)-lowest : 0,
                     .greatest = tl_greatest_word(sample)};
    q.lift = (uint32_t)bias + q.drop;
    if (divisor >> bits)
        return q;
    q.shift = 63 - __builtin_clzll((uint64_t)divisor);
    const uint64_t one = (uint64_t)1 << (bits + q.shift), down = (one - 1) / (uint64_t)divisor;
    const uint64_t excess = (down + 1) * (uint64_t)divisor - one;
    const bool rounds_up = excess != 0 && excess <= (uint64_t)1 << q.shift;
    q.multiplier = (uint32_t)(down + rounds_up);
    q.lift += !rounds_up;
    return q;
}
