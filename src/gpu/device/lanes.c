/* A batch's images need several programs. In turn, each would leave most of the device idle while
 * its largest tiles end. */
#include "gpu/device/session.h"

tl_status tl_gpu_fork(tl_gpu_session *session, size_t wanted) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_lanes *lanes = &session->lanes;
    if (!wanted || !gpu->driver->follow || session->is_capturing)
        return TL_OK;
    TL_TRY(gpu->driver->mark(gpu, session->queue, false, &lanes->event));
    for (; lanes->open < wanted && lanes->open < TL_GPU_LANES; lanes->open++) {
        void **queue = &lanes->queues[lanes->open];
        if (!*queue)
            TL_TRY(gpu->driver->create_queue(gpu, TL_QUEUE_INDEPENDENT, queue));
        TL_TRY(gpu->driver->follow(gpu, *queue, lanes->event));
    }
    return TL_OK;
}

tl_status tl_gpu_join(tl_gpu_session *session, tl_status status) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_lanes *lanes = &session->lanes;
    while (lanes->open) {
        void *queue = lanes->queues[--lanes->open];
        tl_status joined = gpu->driver->mark(gpu, queue, false, &lanes->event);
        if (joined == TL_OK)
            joined = gpu->driver->follow(gpu, session->queue, lanes->event);
        if (joined != TL_OK) /* its work must not outlive the memory that it uses */
            gpu->driver->finish(gpu, queue);
        status = status == TL_OK ? joined : status;
    }
    return status;
}

void tl_gpu_free_lanes(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    for (size_t i = 0; i < TL_GPU_LANES && session->lanes.queues[i]; i++)
        gpu->driver->destroy_queue(gpu, session->lanes.queues[i]);
    if (session->lanes.event)
        gpu->driver->forget(gpu, session->lanes.event);
}
