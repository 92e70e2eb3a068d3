/* The parameters of opencv.cl. */
#ifndef TL_GPU_STAGES_OPENCV_PARAMETERS_H
#define TL_GPU_STAGES_OPENCV_PARAMETERS_H

#include "gpu/kernels/shared.h"
#include "image/matched_formulas.h"

enum { TL_OPENCV_COLUMNS = 32 }; /* of a group's tile */

/* An axis's table has a row of words for each output: its first input, its count, its weights. */
typedef struct tl_opencv_parameters {
    int64_t x, y;
    int32_t x_words, y_words;
    float block_scale;
    int32_t unused;
} tl_opencv_parameters;
TL_ASSERT_SIZE(tl_opencv_parameters, 32);

#endif
