/* The parameters of projective.cl. */
#ifndef TL_GPU_STAGES_TRANSFORM_PARAMETERS_H
#define TL_GPU_STAGES_TRANSFORM_PARAMETERS_H

#include "gpu/kernels/shared.h"

enum { TL_TRANSFORM_COLUMNS = 16 }; /* of a group's tile */

typedef struct tl_transform_parameters {
    double a, b, c, d, e, f, g, h;
    int32_t left, top;
    uint32_t fill[4];
} tl_transform_parameters;
TL_ASSERT_SIZE(tl_transform_parameters, 88);

#endif
