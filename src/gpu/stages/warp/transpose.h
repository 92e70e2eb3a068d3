/* Warps that only swap the axes, with or without flips: quarter turns and transposes. Only `run`
 * knows whether the views allow this, so it is no family: that of warps tries it first. */
#ifndef TL_GPU_STAGES_WARP_TRANSPOSE_H
#define TL_GPU_STAGES_WARP_TRANSPOSE_H

#include "gpu/stages/window/window.h"

typedef struct tl_transpose_form {
    tl_gpu_kernel *kernels[2]; /* by whether the source is aligned; NULL if there are none */
    int rows, columns;         /* of a tile of the source */
    size_t shared_bytes;
} tl_transpose_form;

typedef struct tl_transpose {
    tl_transpose_form forms[TL_ROW_LAYOUTS];
    tl_rect source;
} tl_transpose;

/* After the claim, on a zeroed `transpose`, which it leaves so if the unit does not suit it. */
tl_status tl_transpose_prepare(tl_gpu_unit *unit, tl_transpose *transpose);
bool tl_transpose_takes(const tl_transpose *transpose, const tl_view *from, const tl_view *to);
tl_status tl_transpose_run(tl_gpu_session *session, const tl_gpu_unit *unit,
                           const tl_transpose *transpose, const tl_view *from, const tl_view *to);

#endif
