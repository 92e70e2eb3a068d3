/* Sessions: their queue, scratch memory and timings. Idle ones are kept, so that a warm run
 * allocates nothing. */
#include "gpu/device/session.h"

#include "base/numbers.h"

#include <stdio.h>

typedef struct scratch_block {
    void *base;
    size_t bytes;
} scratch_block;

typedef struct span {
    char stage[128];
    uint64_t bytes;
    void *start, *stop;
} span;

tl_status tl_gpu_append(tl_text *array, const void *item, size_t size) {
    tl_text_append(array, item, size);
    const tl_status status = tl_text_status(array);
    array->failed = false;
    return status;
}

static void destroy(tl_gpu_session *session) {
    tl_gpu_free_staging(session);
    for (size_t i = 0; i < TL_COUNT(session->own_queues); i++)
        if (session->own_queues[i])
            session->gpu->driver->destroy_queue(session->gpu, session->own_queues[i]);
    tl_free(session->scratch.data);
    tl_free(session->spans.data);
    tl_free(session->deferred.data);
    tl_free(session);
}

void tl_gpu_free_sessions(tl_gpu *gpu) {
    for (tl_gpu_session *session; (session = gpu->idle_sessions);) {
        gpu->idle_sessions = session->next;
        destroy(session);
    }
}

static void put_away(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    tl_lock(&gpu->lock);
    session->next = gpu->idle_sessions;
    gpu->idle_sessions = session;
    tl_unlock(&gpu->lock);
    gpu->driver->leave(gpu);
}

static tl_status choose_queue(tl_gpu_session *session, void *shared_queue) {
    tl_gpu *gpu = session->gpu;
    const tl_monitor *monitor = session->monitor;
    const bool timed = tl_monitor_wants_timings(monitor);
    const bool is_given = monitor && monitor->options.flags & TL_RUN_ON_QUEUE;
    session->must_wait = timed || !(is_given || shared_queue);
    session->is_capturing = session->uses_published = false;
    /* NULL is CUDA's default stream, and no OpenCL queue. */
    if (is_given && (monitor->options.queue || !shared_queue)) {
        session->queue = monitor->options.queue;
        TL_TRY(gpu->driver->adopt_queue(gpu, session->queue, &session->is_capturing));
        if (session->is_capturing && timed)
            return TL_FAIL(TL_ERROR_ARGUMENT, "a run with timings waits, so no graph can hold it");
    } else if (shared_queue) {
        session->queue = shared_queue;
    } else {
        if (!session->own_queues[timed])
            TL_TRY(gpu->driver->create_queue(gpu, timed, &session->own_queues[timed]));
        session->queue = session->own_queues[timed];
    }
    return TL_OK;
}

static tl_status begin(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor, void *shared_queue,
                       tl_gpu_session **begun) {
    *begun = NULL;
    TL_TRY(tl_gpu_enter(gpu));
    tl_lock(&gpu->lock);
    tl_gpu_session *session = gpu->idle_sessions;
    if (session)
        gpu->idle_sessions = session->next;
    tl_unlock(&gpu->lock);
    if (!session && !(session = TL_NEW(tl_gpu_session))) {
        gpu->driver->leave(gpu);
        return TL_ERROR_MEMORY;
    }
    session->gpu = gpu;
    session->pool = pool;
    session->monitor = monitor;
    session->stage = NULL;
    session->batch_size = 1;
    session->on_trial = NULL;
    session->allows_cpu = false;
    const tl_status status = choose_queue(session, shared_queue);
    if (status != TL_OK) {
        put_away(session);
        return status;
    }
    *begun = session;
    return TL_OK;
}

tl_status tl_gpu_begin(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor, tl_gpu_session **begun) {
    return begin(gpu, pool, monitor, gpu->shared_queue, begun);
}

tl_status tl_gpu_begin_aside(tl_gpu *gpu, tl_pool *pool, tl_gpu_session **begun) {
    return begin(gpu, pool, NULL, NULL, begun);
}

void tl_gpu_allow_cpu(tl_gpu_session *session) {
    session->allows_cpu = true;
}

tl_status tl_gpu_wait(tl_gpu_session *session) {
    if (session->is_capturing)
        return TL_FAIL(TL_ERROR_ARGUMENT, "this run needs the host, so no graph can hold it");
    TL_TRY(tl_gpu_flush(session));
    return session->gpu->driver->finish(session->gpu, session->queue);
}

static tl_status report_spans(tl_gpu_session *session, tl_status status) {
    tl_gpu *gpu = session->gpu;
    const span *spans = (const span *)session->spans.data;
    for (size_t i = 0; i < session->spans.length / sizeof *spans; i++) {
        double seconds = 0;
        if (status == TL_OK)
            status = gpu->driver->seconds_between(gpu, spans[i].start, spans[i].stop, &seconds);
        if (status == TL_OK)
            tl_monitor_time(session->monitor, spans[i].stage, seconds, spans[i].bytes);
        gpu->driver->forget(gpu, spans[i].start);
        if (spans[i].stop)
            gpu->driver->forget(gpu, spans[i].stop);
    }
    session->spans.length = 0;
    return status;
}

static tl_status settle(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    if (session->is_capturing)
        return TL_OK;
    return session->must_wait ? gpu->driver->finish(gpu, session->queue)
                              : gpu->driver->submit(gpu, session->queue, session->uses_published);
}

void tl_gpu_abandon(tl_gpu_session *session) {
    char cause[TL_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", tl_error_message());
    if (settle(session) != TL_OK)
        tl_message_set("%s", cause);
}

tl_status tl_gpu_end(tl_gpu_session *session, tl_status status) {
    const tl_gpu *gpu = session->gpu;
    tl_gpu_release_scratch(session, 0);
    if (status == TL_OK)
        status = settle(session);
    else
        tl_gpu_abandon(session);
    status = report_spans(session, status);
    put_away(session);
    const bool is_the_device = status == TL_ERROR_DEVICE || status == TL_ERROR_MEMORY;
    return is_the_device ? TL_FAIL_IN(status, "%s", gpu->about.name) : status;
}

static int64_t pitch_of(tl_frame frame) {
    return tl_round_up(frame.width * tl_pixel_bytes(frame.pixel), TL_GPU_ROW_ALIGNMENT);
}

size_t tl_gpu_image_bytes(tl_frame frame, int64_t slices) {
    const size_t rows = tl_size_product((size_t)frame.height, (size_t)slices);
    return tl_size_product((size_t)pitch_of(frame), rows);
}

tl_status tl_gpu_scratch(tl_gpu_session *session, tl_frame frame, int64_t slices, tl_view *view) {
    tl_gpu *gpu = session->gpu;
    scratch_block block = {NULL, tl_gpu_image_bytes(frame, slices)};
    TL_TRY(tl_gpu_check_allocation(gpu, block.bytes));
    tl_status status = gpu->driver->borrow(gpu, session->queue, block.bytes, &block.base);
    if (status != TL_OK)
        return TL_FAIL_IN(status, "allocating %zu bytes", block.bytes);
    if ((status = tl_gpu_append(&session->scratch, &block, sizeof block)) != TL_OK) {
        gpu->driver->give_back(gpu, session->queue, block.bytes, block.base);
        return status;
    }
    *view = tl_view_of_rows(TL_MEMORY_DEVICE, block.base, frame.pixel, frame.width, frame.height,
                            slices, pitch_of(frame));
    view->is_pointer = tl_gpu_api_of(gpu) == TL_GPU_CUDA;
    return TL_OK;
}

tl_status tl_gpu_tight_scratch(tl_gpu_session *session, tl_frame frame, int64_t slices,
                               tl_view *view) {
    const tl_frame row = {frame.width * frame.height * slices, 1, frame.pixel};
    TL_TRY(tl_gpu_scratch(session, row, 1, view));
    view->width = frame.width;
    view->height = frame.height;
    view->slices = slices;
    view->y_stride = tl_view_row_bytes(view);
    view->slice_stride = view->y_stride * frame.height;
    return TL_OK;
}

tl_status tl_gpu_scratch_like(tl_gpu_session *session, const tl_view *like, bool is_tight,
                              tl_view *view) {
    const int planes = tl_gpu_is_planar(like) ? like->pixel.channels : 1;
    tl_frame frame = tl_gpu_frame_of(like);
    frame.pixel.channels /= planes;
    TL_TRY((is_tight ? tl_gpu_tight_scratch : tl_gpu_scratch)(session, frame, like->slices * planes,
                                                              view));
    if (planes > 1) {
        view->pixel = like->pixel;
        view->slices = like->slices;
        view->channel_stride = view->slice_stride;
        view->slice_stride *= planes;
    }
    return TL_OK;
}

size_t tl_gpu_scratch_mark(const tl_gpu_session *session) {
    return session->scratch.length;
}

void tl_gpu_release_scratch(tl_gpu_session *session, size_t mark) {
    while (session->scratch.length > mark) {
        session->scratch.length -= sizeof(scratch_block);
        const scratch_block *block =
            (const scratch_block *)(session->scratch.data + session->scratch.length);
        session->gpu->driver->give_back(session->gpu, session->queue, block->bytes, block->base);
    }
}

uint64_t tl_gpu_free_memory(tl_gpu_session *session) {
    return session->gpu->driver->free_memory(session->gpu);
}

tl_status tl_gpu_open_span(tl_gpu_session *session) {
    if (!tl_monitor_wants_timings(session->monitor))
        return TL_OK;
    tl_gpu *gpu = session->gpu;
    span opened = {.bytes = session->stage_bytes};
    snprintf(opened.stage, sizeof opened.stage, "%s", session->stage ? session->stage : "copy");
    session->stage_bytes = 0;
    TL_TRY(gpu->driver->mark(gpu, session->queue, true, &opened.start));
    const tl_status status = tl_gpu_append(&session->spans, &opened, sizeof opened);
    if (status != TL_OK)
        gpu->driver->forget(gpu, opened.start);
    return status;
}

tl_status tl_gpu_close_span(tl_gpu_session *session, tl_status status) {
    if (status != TL_OK || !tl_monitor_wants_timings(session->monitor))
        return status;
    span *last = (span *)(session->spans.data + session->spans.length) - 1;
    return session->gpu->driver->mark(session->gpu, session->queue, true, &last->stop);
}
