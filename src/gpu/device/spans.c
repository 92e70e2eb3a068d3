/* The device's time for each operation of a session. */
#include "gpu/device/session.h"

#include <stdio.h>

typedef struct span {
    char stage[128];
    uint64_t bytes;
    void *start, *stop;
} span;

tl_status tl_gpu_open_span(tl_gpu_session *session) {
    if (!tl_monitor_wants_timings(session->monitor))
        return TL_OK;
    tl_gpu *gpu = session->gpu;
    span opened = {.bytes = session->stage_bytes};
    snprintf(opened.stage, sizeof opened.stage, "%s", session->stage ? session->stage : "copy");
    session->stage_bytes = 0;
    TL_TRY(gpu->driver->mark(gpu, session->queue, true, &opened.start));
    const tl_status status = tl_array_append(&session->spans, &opened, sizeof opened);
    if (status != TL_OK)
        gpu->driver->forget(gpu, opened.start);
    return status;
}

tl_status tl_gpu_close_span(tl_gpu_session *session, tl_status status) {
    if (status != TL_OK || !tl_monitor_wants_timings(session->monitor))
        return status;
    span *last = (span *)session->spans.items + session->spans.count - 1;
    return session->gpu->driver->mark(session->gpu, session->queue, true, &last->stop);
}

tl_status tl_gpu_report_spans(tl_gpu_session *session, tl_status status) {
    tl_gpu *gpu = session->gpu;
    const span *spans = session->spans.items;
    for (size_t i = 0; i < session->spans.count; i++) {
        double seconds = 0;
        if (status == TL_OK)
            status = gpu->driver->seconds_between(gpu, spans[i].start, spans[i].stop, &seconds);
        if (status == TL_OK)
            tl_monitor_time(session->monitor, spans[i].stage, seconds, spans[i].bytes);
        gpu->driver->forget(gpu, spans[i].start);
        if (spans[i].stop)
            gpu->driver->forget(gpu, spans[i].stop);
    }
    session->spans.count = 0;
    return status;
}
