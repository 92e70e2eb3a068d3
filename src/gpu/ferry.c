/* Pageable memory crosses the bus in blocks, through two pinned buffers: threads copy into or out
 * of one while the other is in flight. One thread alone talks to the driver, whose lock costs more
 * than a small block's crossing when several do. */
#include "base/numbers.h"
#include "gpu/session.h"

enum {
    LEAST_BLOCK_BYTES = 1 << 20,
    MOST_BLOCK_BYTES = 8 << 20,
    WANTED_BLOCKS = 4, /* so that most of the copying overlaps */
    LEAST_SHARE_BYTES = 256 << 10,
    MOST_THREADS = 12
};

typedef struct block {
    tl_view host, pinned, device;
    tl_gpu_ferry *ferry;
} block;

typedef struct shared_copy {
    const tl_view *from, *to;
    int64_t shares;
} shared_copy;

static tl_status copy_share(void *argument, size_t index) {
    const shared_copy *copy = argument;
    const int64_t height = copy->from->height, top = height * (int64_t)index / copy->shares;
    const tl_rect rows = {0, top, copy->from->width,
                          height * ((int64_t)index + 1) / copy->shares - top};
    const tl_view from = tl_view_crop(copy->from, rows), to = tl_view_crop(copy->to, rows);
    tl_view_copy(&from, &to);
    return TL_OK;
}

static tl_status copy_on_host(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    const int64_t most = tl_min(tl_min(tl_pool_threads(session->pool), MOST_THREADS), from->height);
    shared_copy copy = {from, to,
                        tl_clamp((int64_t)tl_gpu_bytes_of(from) / LEAST_SHARE_BYTES, 1, most)};
    return tl_parallel(session->pool, session->monitor, (size_t)copy.shares, copy_share, &copy);
}

static tl_status await_ferry(tl_gpu *gpu, tl_gpu_ferry *ferry) {
    void *event = ferry->arrival;
    if (!event)
        return TL_OK;
    ferry->arrival = NULL;
    const tl_status status = gpu->driver->await(gpu, event);
    gpu->driver->forget(gpu, event);
    return status;
}

/* Takes the ferry that left longest ago. */
static tl_status board(tl_gpu_session *session, const tl_view *host, const tl_view *device,
                       tl_rect rect, size_t capacity, block *next) {
    tl_gpu *gpu = session->gpu;
    tl_gpu_ferry *ferry = &session->ferries[session->crossings++ % TL_GPU_FERRIES];
    TL_TRY(await_ferry(gpu, ferry));
    if (ferry->capacity < capacity) {
        void *memory;
        TL_TRY(gpu->driver->allocate(gpu, TL_MEMORY_PINNED, capacity, &memory));
        if (ferry->memory)
            gpu->driver->deallocate(gpu, TL_MEMORY_PINNED, ferry->memory);
        *ferry = (tl_gpu_ferry){.memory = memory, .capacity = capacity};
    }
    *next = (block){tl_view_crop(host, rect),
                    tl_view_of_rows(TL_MEMORY_PINNED, ferry->memory, host->pixel, rect.width,
                                    rect.height, 1, 0),
                    tl_view_crop(device, rect), ferry};
    return TL_OK;
}

static tl_status send(tl_gpu_session *session, const block *sent, bool is_upload) {
    tl_gpu *gpu = session->gpu;
    if (is_upload)
        TL_TRY(copy_on_host(session, &sent->host, &sent->pinned));
    TL_TRY(gpu->driver->transfer(gpu, session->queue, is_upload ? &sent->pinned : &sent->device,
                                 is_upload ? &sent->device : &sent->pinned));
    return gpu->driver->mark(gpu, session->queue, false, &sent->ferry->arrival);
}

static tl_status unload(tl_gpu_session *session, const block *arriving) {
    if (!arriving->ferry)
        return TL_OK;
    TL_TRY(await_ferry(session->gpu, arriving->ferry));
    return copy_on_host(session, &arriving->pinned, &arriving->host);
}

tl_status tl_gpu_ferry_across(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    const bool is_upload = tl_view_on_host(from);
    size_t capacity = LEAST_BLOCK_BYTES;
    while (capacity < MOST_BLOCK_BYTES && capacity * WANTED_BLOCKS < tl_gpu_bytes_of(from))
        capacity *= 2;
    const int64_t pixels = (int64_t)capacity / tl_pixel_bytes(from->pixel);
    const int64_t width = tl_min(from->width, pixels);
    const int64_t height = tl_divide_up(from->height, tl_divide_up(from->height, pixels / width));
    block arriving = {0}, next;
    for (int64_t y = 0; y < from->height; y += height)
        for (int64_t x = 0; x < from->width; x += width) {
            const tl_rect rect = {x, y, tl_min(width, from->width - x),
                                  tl_min(height, from->height - y)};
            TL_TRY(board(session, is_upload ? from : to, is_upload ? to : from, rect, capacity,
                         &next));
            TL_TRY(send(session, &next, is_upload));
            TL_TRY(unload(session, &arriving));
            if (!is_upload)
                arriving = next;
        }
    return unload(session, &arriving);
}

void tl_gpu_free_ferries(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    for (tl_gpu_ferry *ferry = session->ferries; ferry < session->ferries + TL_GPU_FERRIES;
         ferry++) {
        if (ferry->arrival)
            gpu->driver->forget(gpu, ferry->arrival);
        if (ferry->memory)
            gpu->driver->deallocate(gpu, TL_MEMORY_PINNED, ferry->memory);
    }
}
