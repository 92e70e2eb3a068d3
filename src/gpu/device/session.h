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

/* Scratch memory is a stack. What the block that the session keeps cannot hold is borrowed. */
typedef struct tl_gpu_scratch_stack {
    tl_array pieces;
    uint8_t *block;
    size_t capacity, depth, greatest_depth;
    bool is_kept; /* this run may use the block */
} tl_gpu_scratch_stack;

/* More queues, for launches that may run side by side. */
enum { TL_GPU_LANES = 6 };
typedef struct tl_gpu_lanes {
    void *queues[TL_GPU_LANES], *event;
    size_t open;
} tl_gpu_lanes;

/* Why the last launch was not made. */
typedef enum tl_gpu_obstacle { TL_NO_OBSTACLE, TL_NEEDS_CHECK, TL_IS_REFUSED } tl_gpu_obstacle;

struct tl_gpu_session {
    tl_gpu *gpu;
    tl_pool *pool;
    tl_monitor *monitor;
    void *queue;
    bool must_wait, is_capturing, is_paused;
    bool must_follow;    /* the caller's queue, */
    void *callers_place; /* from this event on */

    /* Its memory is reused in the order of one queue. While work that nobody waited for may still
     * use that memory, the session serves no other. */
    tl_gpu_scratch_stack scratch;
    struct tl_gpu_tables *tables;
    bool uses_own_memory, is_busy;
    void *busy_queue, *idle_event;
    tl_thread busy_thread;

    tl_array spans, deferred, named_buffers;
    /* What the operations being enqueued are timed as; the bytes go to the first. */
    const char *stage;
    uint64_t stage_bytes;
    /* While a batch's launches are deferred: its jobs, and the current job's launches so far. */
    size_t batch_size;
    uint32_t round;

    /* For check.c. While it checks, `on_trial` collects the programs that have no verdict. */
    tl_gpu_obstacle obstacle;
    tl_array *on_trial;
    bool allows_cpu;
    /* While this is set, nothing is enqueued, and it collects the programs that would be. */
    tl_array *rehearsed;
    tl_array *recording; /* the same for its launches, whose scratch images have no base */

    void *own_queues[TL_QUEUE_KINDS];
    tl_gpu_lanes lanes;
    tl_gpu_staging staging;
    tl_gpu_session *next;
};

void tl_gpu_free_sessions(tl_gpu *gpu);
/* Put these around an operation, to have it timed if timings are wanted. The second gives `status`
 * back if that is a failure. */
tl_status tl_gpu_open_span(tl_gpu_session *session);
tl_status tl_gpu_close_span(tl_gpu_session *session, tl_status status);
/* At the end of a session, with the same rule for `status`. */
tl_status tl_gpu_report_spans(tl_gpu_session *session, tl_status status);
/* Launches what is deferred. Whatever enqueues anything but a kernel calls it first. */
tl_status tl_gpu_flush(tl_gpu_session *session);

/* Opens up to `wanted` lanes, if the driver has them. They start where the session's queue is. */
tl_status tl_gpu_fork(tl_gpu_session *session, size_t wanted);
/* Has that queue follow them all, and gives `status` back if that is a failure. */
tl_status tl_gpu_join(tl_gpu_session *session, tl_status status);
void tl_gpu_free_lanes(tl_gpu_session *session);

tl_status tl_gpu_check_allocation(const tl_gpu *gpu, size_t bytes);
tl_status tl_gpu_tight_scratch(tl_gpu_session *session, tl_frame frame, int64_t slices,
                               tl_view *view);
/* At the end of a session: makes its block as large as this run would have needed. */
void tl_gpu_grow_scratch(tl_gpu_session *session);

/* Between pageable memory and one slice of packed, ascending rows on the device. */
tl_status tl_gpu_copy_staged(tl_gpu_session *session, const tl_view *from, const tl_view *to);
void tl_gpu_free_spare_blocks(tl_gpu *gpu);
void tl_gpu_free_staging(tl_gpu_session *session);
/* Between device views with any strides and alignment. */
tl_status tl_gpu_copy_by_kernel(tl_gpu_session *session, const tl_view *from, const tl_view *to);
tl_status tl_gpu_copy_planes(tl_gpu_session *session, const tl_yuv *from, const tl_yuv *to);
void tl_gpu_free_copiers(tl_gpu *gpu);
void tl_gpu_free_user_programs(tl_gpu *gpu);

static inline tl_frame tl_gpu_frame_of(const tl_view *view) {
    return (tl_frame){view->width, view->height, view->pixel};
}

static inline uint64_t tl_gpu_bytes_of(const tl_view *view) {
    return (uint64_t)tl_view_row_bytes(view) * (uint64_t)view->height * (uint64_t)view->slices;
}

#endif
