#include "cpu/filter_kernels.h"

const tl_filter_kernels *tl_filter_kernels_for(tl_isa isa) {
    switch (isa) {
#ifdef TL_CPU_X86
    case TL_ISA_AVX2: return &tl_filter_kernels_avx2;
    case TL_ISA_AVX512: return &tl_filter_kernels_avx512;
#endif
#ifdef TL_CPU_ARM
    case TL_ISA_NEON: return &tl_filter_kernels_neon;
#endif
    default: return &tl_filter_kernels_c;
    }
}

/* Of the reciprocal rounded up, and rounded down with the numerator one more, one is always exact
 * for every numerator that a lane holds. */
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
