/* The parameters of filter.cl. */
#ifndef TL_GPU_STAGES_FILTER_PARAMETERS_H
#define TL_GPU_STAGES_FILTER_PARAMETERS_H

#include "gpu/kernels/shared.h"
#include "image/matched_formulas.h"

enum { TL_FILTER_RUN = 4, TL_FILTER_LANES = 16 }; /* pixels a thread; threads along a row */

typedef struct tl_matched_filter_parameters {
    int64_t across, down;
    int32_t radius_x, radius_y, keeps_alpha;
    float factor;
    uint32_t weight, end_weight;
} tl_matched_filter_parameters;
TL_ASSERT_SIZE(tl_matched_filter_parameters, 40);

#endif
