/* Times work on the device, for benchmarks. */
#include "gpu/device/session.h"

static tl_status record(tl_gpu_session *session, const tl_gpu_trial *trial, void **graph) {
    tl_gpu *gpu = session->gpu;
    TL_TRY(gpu->driver->begin_graph(gpu, session->queue));
    session->is_capturing = true;
    const tl_status status = trial->enqueue(trial->user);
    session->is_capturing = false;
    const tl_status ended = gpu->driver->end_graph(gpu, session->queue, graph);
    return status == TL_OK ? ended : status;
}

static tl_status play(tl_gpu_session *session, const tl_gpu_trial *trial, void *graph) {
    return graph ? session->gpu->driver->replay_graph(session->gpu, session->queue, graph)
                 : trial->enqueue(trial->user);
}

static tl_status time_once(tl_gpu_session *session, const tl_gpu_trial *trial, void *graph,
                           void *events[2], double *seconds) {
    tl_gpu *gpu = session->gpu;
    if (graph) /* keeps the device busy while the host starts the one that counts */
        TL_TRY(play(session, trial, graph));
    TL_TRY(gpu->driver->mark(gpu, session->queue, true, &events[0]));
    TL_TRY(play(session, trial, graph));
    TL_TRY(gpu->driver->mark(gpu, session->queue, true, &events[1]));
    TL_TRY(gpu->driver->await(gpu, events[1]));
    return gpu->driver->seconds_between(gpu, events[0], events[1], seconds);
}

tl_status tl_gpu_time(tl_gpu_session *session, const tl_gpu_trial *trial, size_t rounds,
                      double *seconds) {
    tl_gpu *gpu = session->gpu;
    void *graph = NULL;
    tl_status status = TL_OK;
    if (gpu->driver->begin_graph && !trial->needs_host)
        status = record(session, trial, &graph);
    for (size_t round = 0; round < rounds && status == TL_OK; round++) {
        void *events[2] = {NULL, NULL};
        status = time_once(session, trial, graph, events, &seconds[round]);
        for (int i = 0; i < 2; i++)
            if (events[i])
                gpu->driver->forget(gpu, events[i]);
    }
    if (graph)
        gpu->driver->destroy_graph(gpu, graph);
    return status;
}
