/* Pageable memory crosses the bus in chunks. One thread cannot copy as fast as the bus moves, so
 * several do, each through two pinned buffers: it works on one while the other is in flight. */
#include "base/numbers.h"
#include "gpu/session.h"

enum { CHUNK_BYTES = 1 << 20 };

typedef struct crossing {
    tl_gpu_session *session;
    const tl_view *host, *device;
    bool is_upload;
    int64_t chunk_width, chunk_height, columns, chunks;
    _Atomic int64_t next;
} crossing;

typedef struct chunk {
    tl_view host, pinned, device;
} chunk;

static chunk chunk_at(const crossing *job, int64_t index, const tl_gpu_lane *lane, int buffer) {
    const int64_t x = index % job->columns * job->chunk_width;
    const int64_t y = index / job->columns * job->chunk_height;
    const tl_rect rect = {x, y, tl_min(job->chunk_width, job->host->width - x),
                          tl_min(job->chunk_height, job->host->height - y)};
    return (chunk){tl_view_crop(job->host, rect),
                   tl_view_of_rows(TL_MEMORY_PINNED, lane->memory + buffer * CHUNK_BYTES,
                                   job->host->pixel, rect.width, rect.height, 1, 0),
                   tl_view_crop(job->device, rect)};
}

static tl_status await_buffer(tl_gpu *gpu, tl_gpu_lane *lane, int buffer) {
    void *event = lane->in_use[buffer];
    if (!event)
        return TL_OK;
    lane->in_use[buffer] = NULL;
    const tl_status status = gpu->driver->await(gpu, event);
    gpu->driver->forget(gpu, event);
    return status;
}

static tl_status send(const crossing *job, const chunk *part, tl_gpu_lane *lane, int buffer) {
    tl_gpu *gpu = job->session->gpu;
    void *queue = job->session->queue;
    TL_TRY(await_buffer(gpu, lane, buffer));
    if (job->is_upload)
        tl_view_copy(&part->host, &part->pinned);
    TL_TRY(gpu->driver->transfer(gpu, queue, job->is_upload ? &part->pinned : &part->device,
                                 job->is_upload ? &part->device : &part->pinned));
    return gpu->driver->mark(gpu, queue, false, &lane->in_use[buffer]);
}

static tl_status work(crossing *job, tl_gpu_lane *lane) {
    tl_gpu *gpu = job->session->gpu;
    chunk arriving = {0};
    for (int buffer = 0;; buffer = !buffer) {
        const int64_t index = job->next++;
        chunk part = {0};
        if (index < job->chunks) {
            TL_TRY(tl_monitor_poll(job->session->monitor));
            if (!lane->memory) {
                void *memory;
                TL_TRY(gpu->driver->allocate(gpu, TL_MEMORY_PINNED,
                                             TL_GPU_LANE_BUFFERS * CHUNK_BYTES, &memory));
                lane->memory = memory;
            }
            part = chunk_at(job, index, lane, buffer);
            TL_TRY(send(job, &part, lane, buffer));
        }
        if (arriving.host.width && !job->is_upload) {
            TL_TRY(await_buffer(gpu, lane, !buffer));
            tl_view_copy(&arriving.pinned, &arriving.host);
        }
        if (index >= job->chunks)
            return TL_OK;
        arriving = part;
    }
}

static tl_status run_lane(void *argument, size_t index) {
    crossing *job = argument;
    tl_gpu *gpu = job->session->gpu;
    TL_TRY(tl_gpu_enter(gpu));
    const tl_status status = work(job, &job->session->lanes[index]);
    gpu->driver->leave(gpu);
    return status;
}

tl_status tl_gpu_stage_through_lanes(tl_gpu_session *session, const tl_view *from,
                                     const tl_view *to) {
    const bool is_upload = tl_view_on_host(from);
    const int64_t pixels = CHUNK_BYTES / tl_pixel_bytes(from->pixel);
    crossing job = {session, is_upload ? from : to, is_upload ? to : from, is_upload,
                    .chunk_width = tl_min(from->width, pixels)};
    job.chunk_height = pixels / job.chunk_width;
    job.columns = tl_divide_up(from->width, job.chunk_width);
    job.chunks = job.columns * tl_divide_up(from->height, job.chunk_height);
    /* CUDA's per-thread stream is another on each thread. */
    const bool is_per_thread = (uintptr_t)session->queue == 2;
    const int64_t threads = is_per_thread ? 1 : tl_pool_threads(session->pool);
    const int64_t lanes = tl_min(tl_min(threads, TL_GPU_LANES), job.chunks);
    return lanes == 1 ? work(&job, session->lanes)
                      : tl_parallel(session->pool, session->monitor, (size_t)lanes, run_lane, &job);
}

void tl_gpu_free_lanes(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    for (tl_gpu_lane *lane = session->lanes; lane < session->lanes + TL_GPU_LANES; lane++) {
        for (int buffer = 0; buffer < TL_GPU_LANE_BUFFERS; buffer++)
            if (lane->in_use[buffer])
                gpu->driver->forget(gpu, lane->in_use[buffer]);
        if (lane->memory)
            gpu->driver->deallocate(gpu, TL_MEMORY_PINNED, lane->memory);
    }
}
