/* The parameters of remap.cl. */
#ifndef TL_GPU_STAGES_REMAP_PARAMETERS_H
#define TL_GPU_STAGES_REMAP_PARAMETERS_H

#include "gpu/kernels/shared.h"

enum { TL_REMAP_RUN = 4, TL_REMAP_LANES = 32 }; /* pixels a thread; threads along a row */

typedef struct tl_remap_line {
    int64_t table; /* of source indices, or -1 */
    int32_t origin, step;
} tl_remap_line;
TL_ASSERT_SIZE(tl_remap_line, 16);

typedef struct tl_remap_parameters {
    tl_remap_line x, y;
    uint32_t fill[4];
} tl_remap_parameters;
TL_ASSERT_SIZE(tl_remap_parameters, 48);

#endif
