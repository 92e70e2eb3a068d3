/* The parameters of point.cl. */
#ifndef TL_GPU_STAGES_POINT_PARAMETERS_H
#define TL_GPU_STAGES_POINT_PARAMETERS_H

#include "gpu/kernels/shared.h"

typedef struct tl_point_parameters {
    uint32_t runs_a_row;
    int32_t band_rows; /* few enough to number their runs in 32 bits */
} tl_point_parameters;
TL_ASSERT_SIZE(tl_point_parameters, 8);

#endif
