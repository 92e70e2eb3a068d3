/* What the GPU's executor shares with its tiling and its benchmark. */
#ifndef TL_RUN_EXECUTE_GPU_H
#define TL_RUN_EXECUTE_GPU_H

#include "run/execute.h"

typedef struct tl_gpu_executor {
    tl_context *context;
    tl_gpu *gpu;
    tl_gpu_session *session;
    tl_monitor *monitor;
    size_t budget; /* of device memory; 0 until it is needed */
} tl_gpu_executor;

/* Whether the device has room for the work, with its copies of host views. */
bool tl_work_fits(tl_gpu_executor *executor, const tl_work *work);
/* Runs work that fits together: it is uploaded once and downloaded once. */
tl_status tl_execute_together(tl_gpu_executor *executor, const tl_work *work, size_t count);
/* Runs work that does not fit, in parts that do, and waits for it. */
tl_status tl_execute_split(tl_gpu_executor *executor, const tl_work *work, double share);

#endif
