/* The second half of a resize that is split: the host of tensor_down.cl. */
#ifndef TL_GPU_STAGES_RESAMPLE_TENSOR_DOWN_H
#define TL_GPU_STAGES_RESAMPLE_TENSOR_DOWN_H

#include "gpu/stages/resample/tiling.h"

typedef struct tl_tensor_down {
    tl_frame quads; /* the image that it reads */
    int32_t rows;   /* of a tile; 0 if none fits */
    int32_t window; /* the most source rows of a tile */
    bool is_straight;
    tl_gpu_kernel *kernel;
} tl_tensor_down;

/* These come after the claim, once the tiling has its bands' sizes. */
tl_tensor_down tl_tensor_down_of(const tl_gpu_unit *unit, const tl_tiling *tiling,
                                 bool is_straight);
/* What splitting adds for an image, in tensor.c's unit of work. */
double tl_tensor_down_time(const tl_tensor_down *down, const tl_gpu_facts *facts);
tl_status tl_tensor_down_declare(tl_gpu_unit *unit, tl_tensor_down *down);

tl_status tl_tensor_down_launch(tl_gpu_session *session, const tl_gpu_facts *facts,
                                const tl_tiling *tiling, const tl_tensor_down *down, bool direct,
                                const tl_view *quads, const tl_view *to);

#endif
