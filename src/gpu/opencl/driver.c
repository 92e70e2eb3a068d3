/* OpenCL's queues and events; and its table. */
#include "base/system.h"
#include "gpu/opencl/opencl.h"

/* A queue without profiling is timed by waiting for it and reading the host's clock. */
typedef struct opencl_event {
    void *marker;
    double host_seconds;
} opencl_event;

static tl_status enter(tl_gpu *gpu) {
    (void)gpu;
    return TL_OK;
}

static void leave(tl_gpu *gpu) {
    (void)gpu;
}

/* OpenCL cannot tell what is in use. */
static uint64_t free_memory(tl_gpu *gpu) {
    return gpu->about.info.memory;
}

static void destroy_queue(tl_gpu *gpu, void *queue) {
    (void)gpu;
    tl_cl.ReleaseCommandQueue(queue);
}

static tl_status submit(tl_gpu *gpu, void *queue) {
    (void)gpu;
    return TL_CL(Flush, queue);
}

static tl_status finish(tl_gpu *gpu, void *queue) {
    (void)gpu;
    return TL_CL(Finish, queue);
}

static void forget(tl_gpu *gpu, void *marked) {
    (void)gpu;
    opencl_event *event = marked;
    if (event->marker)
        tl_cl.ReleaseEvent(event->marker);
    tl_free(event);
}

static tl_status place_event(void *queue, bool timed, opencl_event *event) {
    uint64_t properties = 0;
    if (timed)
        TL_TRY(TL_CL_GET(GetCommandQueueInfo, queue, TL_CL_QUEUE_PROPERTIES, &properties));
    if (!timed || properties & TL_CL_QUEUE_PROFILING_ENABLE) {
        TL_TRY(TL_CL(EnqueueMarkerWithWaitList, queue, 0, NULL, &event->marker));
        return timed ? TL_OK : TL_CL(Flush, queue);
    }
    TL_TRY(TL_CL(Finish, queue));
    event->host_seconds = tl_seconds();
    return TL_OK;
}

static tl_status mark(tl_gpu *gpu, void *queue, bool timed, void **marked) {
    opencl_event *event = TL_NEW(opencl_event);
    if (!event)
        return TL_ERROR_MEMORY;
    const tl_status status = place_event(queue, timed, event);
    void *unwanted = status == TL_OK ? *marked : event;
    if (status == TL_OK)
        *marked = event;
    if (unwanted)
        forget(gpu, unwanted);
    return status;
}

static bool has_passed(tl_gpu *gpu, void *marked) {
    (void)gpu;
    const opencl_event *event = marked;
    int32_t state = 0; /* which counts down to 0, and is negative after a failure */
    return tl_cl.GetEventInfo(event->marker, TL_CL_EVENT_STATUS, sizeof state, &state, NULL) == 0 &&
           state <= 0;
}

static tl_status await(tl_gpu *gpu, void *marked) {
    (void)gpu;
    const opencl_event *event = marked;
    return event->marker ? TL_CL(WaitForEvents, 1, &event->marker) : TL_OK;
}

static tl_status seconds_between(tl_gpu *gpu, void *first, void *second, double *seconds) {
    (void)gpu;
    const opencl_event *start = first, *stop = second;
    uint64_t begun, ended;
    *seconds = stop->host_seconds - start->host_seconds;
    if (!start->marker)
        return TL_OK;
    /* NVIDIA's driver may not have the times yet when the queue has finished. */
    TL_TRY(TL_CL(WaitForEvents, 1, &start->marker));
    TL_TRY(TL_CL(WaitForEvents, 1, &stop->marker));
    TL_TRY(TL_CL_GET(GetEventProfilingInfo, start->marker, TL_CL_PROFILING_COMMAND_END, &begun));
    TL_TRY(TL_CL_GET(GetEventProfilingInfo, stop->marker, TL_CL_PROFILING_COMMAND_END, &ended));
    *seconds = ended > begun ? 1e-9 * (double)(ended - begun) : 0;
    return TL_OK;
}

const tl_gpu_driver tl_opencl_driver = {
    .name = "opencl",
    .list = tl_opencl_list,
    .default_index = tl_opencl_default_index,
    .open = tl_opencl_open,
    .close = tl_opencl_close,
    .enter = enter,
    .leave = leave,
    .allocate = tl_opencl_allocate,
    .deallocate = tl_opencl_deallocate,
    .borrow = tl_opencl_borrow,
    .give_back = tl_opencl_give_back,
    .free_memory = free_memory,
    .create_queue = tl_opencl_create_queue,
    .destroy_queue = destroy_queue,
    .adopt_queue = tl_opencl_adopt_queue,
    .submit = submit,
    .finish = finish,
    .transfer = tl_opencl_transfer,
    .mark = mark,
    .has_passed = has_passed,
    .await = await,
    .seconds_between = seconds_between,
    .forget = forget,
    .compile = tl_opencl_compile,
    .load = tl_opencl_load,
    .unload = tl_opencl_unload,
    .launch = tl_opencl_launch,
};
