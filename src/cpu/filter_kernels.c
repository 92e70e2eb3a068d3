#include "cpu/filter_kernels.h"

const tl_filter_kernels *tl_filter_kernels_for(tl_isa isa) {
    (void)isa;
    return &tl_filter_kernels_c;
}
