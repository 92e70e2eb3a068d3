/* The parameters of median.cl. */
#ifndef TL_GPU_STAGES_MEDIAN_PARAMETERS_H
#define TL_GPU_STAGES_MEDIAN_PARAMETERS_H

#include "gpu/kernels/shared.h"

enum { TL_MEDIAN_RUN = 4, TL_MEDIAN_LANES = 16 }; /* pixels a thread; threads along a row */

typedef struct tl_median_parameters {
    int32_t radius, unused;
} tl_median_parameters;
TL_ASSERT_SIZE(tl_median_parameters, 8);

#endif
