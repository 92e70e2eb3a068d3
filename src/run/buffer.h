/* Host pixels on their way between a codec and the steps. A batch's thread keeps its buffers from
 * job to job, because fresh pages, and pinned ones above all, are slow to get. */
#ifndef TL_RUN_BUFFER_H
#define TL_RUN_BUFFER_H

#include "gpu/gpu.h"
#include "run/budget.h"

/* Zero it to start. */
typedef struct tl_buffer {
    void *base;
    size_t size;
    tl_gpu *pinned_by; /* NULL for plain memory */
} tl_buffer;

static inline tl_memory tl_buffer_memory(const tl_buffer *buffer) {
    return buffer->pinned_by ? TL_MEMORY_PINNED : TL_MEMORY_HOST;
}

/* The old content is lost. It is pinned for `gpu`, if that is not NULL and the size is moderate. */
tl_status tl_buffer_reserve(tl_buffer *buffer, tl_gpu *gpu, size_t bytes);
/* The same for a tight image. */
tl_status tl_buffer_view(tl_buffer *buffer, tl_gpu *gpu, tl_frame frame, int64_t slices,
                         tl_view *view);
void tl_buffer_free(tl_buffer *buffer);
/* Frees it if it is too large to be kept for the next job. */
void tl_buffer_trim(tl_buffer *buffer);

/* While a codec works on one of a pair, the steps work on the other. */
typedef struct tl_buffers {
    tl_buffer in[2], out[2];
} tl_buffers;

/* A thread's buffers, and what it has of the budget for them and its job. */
typedef struct tl_worker_memory {
    tl_budget *budget; /* NULL if the job's memory is counted elsewhere */
    uint64_t reserved, for_job;
    tl_buffers buffers;
} tl_worker_memory;

/* Reserves so much for the job, if there is room now. */
bool tl_worker_try(tl_worker_memory *memory, uint64_t bytes);
/* A thread that must wait holds nothing meanwhile, so threads never wait for each other. */
tl_status tl_worker_reserve(tl_worker_memory *memory, uint64_t bytes, tl_monitor *monitor);
/* After a job, only the buffers that are kept count. */
void tl_worker_trim(tl_worker_memory *memory);
void tl_worker_empty(tl_worker_memory *memory);

#endif
