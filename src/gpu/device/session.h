/* The inside of a session, for the files that enqueue on it. */
#ifndef TL_GPU_DEVICE_SESSION_H
#define TL_GPU_DEVICE_SESSION_H

#include "gpu/device/driver.h"

enum { TL_GPU_ROW_ALIGNMENT = 128 };

/* Pinned memory that carries pageable memory across the bus. */
typedef struct tl_gpu_staging {
    uint8_t *memory;
    size_t capacity;
    void *emptied; /* the event after its last upload */
} tl_gpu_staging;

/* Why the last launch was not made. */
typedef enum tl_gpu_obstacle { TL_NO_OBSTACLE, TL_NEEDS_CHECK, TL_IS_REFUSED } tl_gpu_obstacle;

struct tl_gpu_session {
    tl_gpu *gpu;
    tl_pool *pool;
    tl_monitor *monitor;
    void *queue;
    bool must_wait, is_capturing, uses_published;

    /* Growing arrays, which keep their room from one run to the next. */
    tl_text scratch, spans, deferred;
    /* What the operations being enqueued are timed as; the bytes go to the first. */
    const char *stage;
    uint64_t stage_bytes;
    /* While a batch's launches are deferred: its jobs, and the current job's launches so far. */
    size_t batch_size;
    uint32_t round;

    /* For check.c. While it checks, `on_trial` collects the programs that have no verdict. */
    tl_gpu_obstacle obstacle;
    tl_text *on_trial;
    bool allows_cpu;

    void *own_queues[2]; /* plain and timed */
    tl_gpu_staging staging;
    tl_gpu_session *next;
};

/* A session on a queue of its own, even if the GPU was opened on the caller's. */
tl_status tl_gpu_begin_aside(tl_gpu *gpu, tl_pool *pool, tl_gpu_session **begun);
tl_status tl_gpu_check_allocation(const tl_gpu *gpu, size_t bytes);
tl_status tl_gpu_tight_scratch(tl_gpu_session *session, tl_frame frame, int64_t slices,
                               tl_view *view);
/* Appends an item to one of the arrays. */
tl_status tl_gpu_append(tl_text *array, const void *item, size_t size);
/* Put these around an operation, to have it timed if timings are wanted. The second gives `status`
 * back if that is a failure. */
tl_status tl_gpu_open_span(tl_gpu_session *session);
tl_status tl_gpu_close_span(tl_gpu_session *session, tl_status status);
/* Launches what is deferred. Whatever enqueues anything but a kernel calls it first. */
tl_status tl_gpu_flush(tl_gpu_session *session);

/* Between pageable memory and one slice of packed, ascending rows on the device. */
tl_status tl_gpu_copy_staged(tl_gpu_session *session, const tl_view *from, const tl_view *to);
/* Between device views with any strides and alignment, by a kernel. */
tl_status tl_gpu_copy_by_kernel(tl_gpu_session *session, const tl_view *from, const tl_view *to);

void tl_gpu_free_staging(tl_gpu_session *session);
void tl_gpu_free_sessions(tl_gpu *gpu);
void tl_gpu_free_copiers(tl_gpu *gpu);

static inline tl_frame tl_gpu_frame_of(const tl_view *view) {
    return (tl_frame){view->width, view->height, view->pixel};
}

static inline uint64_t tl_gpu_bytes_of(const tl_view *view) {
    return (uint64_t)tl_view_row_bytes(view) * (uint64_t)view->height * (uint64_t)view->slices;
}

#endif
