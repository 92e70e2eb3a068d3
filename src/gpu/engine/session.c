/* A session's life. Idle ones are kept with their memory, so that a run allocates nothing. */
#include "base/numbers.h"
#include "gpu/memory/tables.h"

#include <stdio.h>

static void destroy(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    if (session->is_busy)
        gpu->driver->await(gpu, session->idle_event);
    if (session->idle_event)
        gpu->driver->forget(gpu, session->idle_event);
    if (session->callers_place)
        gpu->driver->forget(gpu, session->callers_place);
    if (session->scratch.block)
        gpu->driver->deallocate(gpu, TL_MEMORY_DEVICE, session->scratch.block);
    tl_gpu_free_tables(session);
    tl_gpu_free_staging(session);
    tl_gpu_free_lanes(session);
    for (size_t i = 0; i < TL_COUNT(session->own_queues); i++)
        if (session->own_queues[i])
            gpu->driver->destroy_queue(gpu, session->own_queues[i]);
    tl_free(session->scratch.pieces.items);
    tl_free(session->spans.items);
    tl_free(session->deferred.items);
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
}

static bool is_busy_on(const tl_gpu_session *session, void *queue) {
    return session->is_busy && session->busy_queue == queue &&
           (!tl_gpu_is_thread_queue(queue) || tl_thread_is_self(session->busy_thread));
}

/* `queue` counts only if it is the caller's. */
static tl_gpu_session *take_idle(tl_gpu *gpu, bool is_callers, void *queue) {
    tl_lock(&gpu->lock);
    tl_gpu_session **link = &gpu->idle_sessions;
    while (*link && !(is_callers && is_busy_on(*link, queue)))
        link = &(*link)->next;
    if (!*link)
        for (link = &gpu->idle_sessions; *link; link = &(*link)->next)
            if (!((*link)->is_busy =
                      (*link)->is_busy && !gpu->driver->has_passed(gpu, (*link)->idle_event)))
                break;
    tl_gpu_session *session = *link;
    if (session)
        *link = session->next;
    tl_unlock(&gpu->lock);
    return session ? session : TL_NEW(tl_gpu_session);
}

static tl_status fail_in_graph(void) {
    return TL_FAIL(TL_ERROR_ARGUMENT, "this run needs the host, so no graph can hold it");
}

static tl_status take_queue(tl_gpu_session *session, bool is_given, bool is_callers) {
    tl_gpu *gpu = session->gpu;
    const bool timed = tl_monitor_wants_timings(session->monitor);
    session->must_wait = timed || !is_callers;
    if (is_given)
        TL_TRY(gpu->driver->adopt_queue(gpu, session->queue, &session->is_capturing));
    if (session->is_capturing && timed)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a run with timings waits, so no graph can hold it");
    if (is_callers)
        return TL_OK;
    if (session->is_capturing)
        return fail_in_graph();
    const tl_queue_kind kind = timed                  ? TL_QUEUE_TIMED
                               : session->must_follow ? TL_QUEUE_INDEPENDENT
                                                      : TL_QUEUE_PLAIN;
    if (!session->own_queues[kind])
        TL_TRY(gpu->driver->create_queue(gpu, kind, &session->own_queues[kind]));
    session->queue = session->own_queues[kind];
    return TL_OK;
}

static tl_status begin(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor, void *shared_queue,
                       bool is_beside, tl_gpu_session **begun) {
    /* NULL is CUDA's default stream, and no OpenCL queue. */
    const bool is_given = monitor && monitor->options.flags & TL_RUN_ON_QUEUE &&
                          (monitor->options.queue || !shared_queue);
    void *queue = is_given ? monitor->options.queue : shared_queue;
    const bool must_follow = is_beside && is_given && gpu->driver->follow;
    const bool is_callers = (is_given || queue) && !must_follow;
    *begun = NULL;
    TL_TRY(tl_gpu_enter(gpu));
    tl_gpu_session *session = take_idle(gpu, is_callers, queue);
    if (!session) {
        gpu->driver->leave(gpu);
        return TL_ERROR_MEMORY;
    }
    session->gpu = gpu;
    session->pool = pool;
    session->monitor = monitor;
    session->queue = queue;
    session->must_follow = must_follow;
    session->stage = NULL;
    session->batch_size = 1;
    session->on_trial = NULL;
    session->scratch.greatest_depth = 0;
    session->allows_cpu = session->is_paused = session->is_capturing = session->uses_own_memory =
        session->scratch.is_kept = false;
    const tl_status status = take_queue(session, is_given, is_callers);
    if (status == TL_OK) {
        *begun = session;
    } else {
        put_away(session);
        gpu->driver->leave(gpu);
    }
    return status;
}

tl_status tl_gpu_begin(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor, tl_gpu_session **begun) {
    return begin(gpu, pool, monitor, gpu->shared_queue, false, begun);
}

tl_status tl_gpu_begin_beside(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor,
                              tl_gpu_session **begun) {
    return begin(gpu, pool, monitor, gpu->shared_queue, true, begun);
}

tl_status tl_gpu_begin_aside(tl_gpu *gpu, tl_pool *pool, tl_gpu_session **begun) {
    return begin(gpu, pool, NULL, NULL, false, begun);
}

tl_status tl_gpu_follow_caller(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    if (!session->must_follow)
        return TL_OK;
    session->must_follow = false;
    TL_TRY(gpu->driver->mark(gpu, session->monitor->options.queue, false, &session->callers_place));
    return gpu->driver->follow(gpu, session->queue, session->callers_place);
}

tl_status tl_gpu_pause(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_release_scratch(session, 0);
    TL_TRY(gpu->driver->mark(gpu, session->queue, false, &session->idle_event));
    gpu->driver->leave(gpu);
    session->is_paused = true;
    return TL_OK;
}

bool tl_gpu_is_done(const tl_gpu_session *paused) {
    tl_gpu *gpu = paused->gpu;
    if (!tl_gpu_enter_to_free(gpu))
        return true;
    const bool is_done = gpu->driver->has_passed(gpu, paused->idle_event);
    gpu->driver->leave(gpu);
    return is_done;
}

void tl_gpu_allow_cpu(tl_gpu_session *session) {
    session->allows_cpu = true;
}

tl_status tl_gpu_wait(tl_gpu_session *session) {
    if (session->is_capturing)
        return fail_in_graph();
    TL_TRY(tl_gpu_flush(session));
    return session->gpu->driver->finish(session->gpu, session->queue);
}

static tl_status settle(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    if (session->is_capturing)
        return TL_OK;
    if (!session->must_wait && !session->uses_own_memory)
        return gpu->driver->submit(gpu, session->queue);
    session->busy_queue = session->queue;
    session->busy_thread = tl_thread_self();
    /* Without an event, waiting is as safe. */
    session->is_busy = !session->must_wait &&
                       gpu->driver->mark(gpu, session->queue, false, &session->idle_event) == TL_OK;
    return session->is_busy ? TL_OK : gpu->driver->finish(gpu, session->queue);
}

void tl_gpu_abandon(tl_gpu_session *session) {
    char cause[TL_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", tl_error_message());
    if (settle(session) != TL_OK)
        tl_message_set("%s", cause);
}

tl_status tl_gpu_end(tl_gpu_session *session, tl_status status) {
    tl_gpu *gpu = session->gpu;
    if (session->is_paused && (status = tl_gpu_enter(gpu)) != TL_OK) {
        put_away(session);
        return status;
    }
    tl_gpu_release_scratch(session, 0);
    if (status == TL_OK) {
        tl_gpu_grow_scratch(session);
        status = settle(session);
    } else {
        tl_gpu_abandon(session);
    }
    if (status != TL_OK)
        tl_gpu_forget_tables(session);
    status = tl_gpu_report_spans(session, status);
    put_away(session);
    gpu->driver->leave(gpu);
    const bool is_the_device = status == TL_ERROR_DEVICE || status == TL_ERROR_MEMORY;
    return is_the_device ? TL_FAIL_IN(status, "%s", gpu->about.name) : status;
}
