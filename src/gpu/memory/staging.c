/* Pageable memory crosses the bus through a pinned buffer, a load at a time. One thread cannot copy
 * as fast as the bus moves, so several share a load's pieces, in order. Waking them and calling the
 * driver are both slow: they wake once a load, and the driver moves whole blocks of pieces. */
#include "base/numbers.h"
#include "gpu/device/session.h"

enum {
    LEAST_LOAD_BYTES = 1 << 20,
    MOST_LOAD_BYTES = 32 << 20,
    BLOCK_BYTES = 4 << 20,
    PIECE_BYTES = 256 << 10,
    MOST_BLOCKS = MOST_LOAD_BYTES / BLOCK_BYTES,
    MOST_THREADS = 16
};

typedef struct load {
    tl_gpu_session *session;
    tl_view host, pinned, device;
    bool is_upload;
    int64_t blocks, pieces_each;
    _Atomic int64_t next_piece;
    _Atomic int64_t copied[MOST_BLOCKS]; /* pieces of each block */
    void *arrivals[MOST_BLOCKS];         /* of a download's blocks */
} load;

/* Part `index` of `count` nearly equal ones, by rows. */
static tl_view part_of(const tl_view *view, int64_t index, int64_t count) {
    const int64_t top = view->height * index / count, end = view->height * (index + 1) / count;
    return tl_view_crop(view, (tl_rect){0, top, view->width, end - top});
}

static tl_status send_block(const load *job, int64_t block) {
    tl_gpu *gpu = job->session->gpu;
    const tl_view pinned = part_of(&job->pinned, block, job->blocks);
    const tl_view device = part_of(&job->device, block, job->blocks);
    return gpu->driver->transfer(gpu, job->session->queue, job->is_upload ? &pinned : &device,
                                 job->is_upload ? &device : &pinned);
}

static tl_status copy_pieces(load *job) {
    tl_gpu *gpu = job->session->gpu;
    const int64_t pieces = job->blocks * job->pieces_each;
    for (int64_t piece; (piece = job->next_piece++) < pieces;) {
        const int64_t block = piece / job->pieces_each;
        const tl_view host = part_of(&job->host, piece, pieces);
        const tl_view pinned = part_of(&job->pinned, piece, pieces);
        if (!job->is_upload && job->copied[block] == 0)
            TL_TRY(gpu->driver->await(gpu, job->arrivals[block]));
        tl_view_copy(job->is_upload ? &host : &pinned, job->is_upload ? &pinned : &host);
        if (++job->copied[block] == job->pieces_each && job->is_upload)
            TL_TRY(send_block(job, block));
    }
    return TL_OK;
}

static tl_status work(void *argument, size_t index) {
    (void)index;
    load *job = argument;
    tl_gpu *gpu = job->session->gpu;
    TL_TRY(tl_gpu_enter(gpu));
    const tl_status status = copy_pieces(job);
    gpu->driver->leave(gpu);
    return status;
}

static tl_status carry(load *job) {
    tl_gpu_session *session = job->session;
    tl_gpu *gpu = session->gpu;
    TL_TRY(tl_monitor_poll(session->monitor));
    for (int64_t block = 0; !job->is_upload && block < job->blocks; block++) {
        TL_TRY(send_block(job, block));
        TL_TRY(gpu->driver->mark(gpu, session->queue, false, &job->arrivals[block]));
    }
    const int64_t threads = tl_gpu_is_thread_queue(session->queue)
                                ? 1
                                : tl_min(tl_pool_threads(session->pool), MOST_THREADS);
    TL_TRY(tl_parallel(session->pool, NULL, (size_t)tl_min(threads, job->blocks * job->pieces_each),
                       work, job));
    return job->is_upload ? gpu->driver->mark(gpu, session->queue, false, &session->staging.emptied)
                          : TL_OK;
}

static tl_status make_room(tl_gpu *gpu, tl_gpu_staging *staging, uint64_t bytes) {
    void *emptied = staging->emptied, *memory;
    if (emptied) {
        staging->emptied = NULL;
        const tl_status status = gpu->driver->await(gpu, emptied);
        gpu->driver->forget(gpu, emptied);
        TL_TRY(status);
    }
    if (staging->capacity >= bytes)
        return TL_OK;
    size_t capacity = LEAST_LOAD_BYTES;
    while (capacity < bytes)
        capacity *= 2;
    TL_TRY(gpu->driver->allocate(gpu, TL_MEMORY_PINNED, capacity, &memory));
    if (staging->memory)
        gpu->driver->deallocate(gpu, TL_MEMORY_PINNED, staging->memory);
    *staging = (tl_gpu_staging){.memory = memory, .capacity = capacity};
    return TL_OK;
}

static tl_status cross(tl_gpu_session *session, tl_view from, tl_view to) {
    tl_gpu *gpu = session->gpu;
    const bool is_upload = tl_view_on_host(&from);
    const int64_t bytes = (int64_t)tl_gpu_bytes_of(&from);
    TL_TRY(make_room(gpu, &session->staging, (uint64_t)bytes));
    load job = {.session = session,
                .host = is_upload ? from : to,
                .pinned = tl_view_of_rows(TL_MEMORY_PINNED, session->staging.memory, from.pixel,
                                          from.width, from.height, 1, 0),
                .device = is_upload ? to : from,
                .is_upload = is_upload,
                .blocks = tl_min(tl_divide_up(bytes, BLOCK_BYTES), from.height)};
    job.pieces_each = tl_clamp(bytes / job.blocks / PIECE_BYTES, 1, from.height / job.blocks);
    const tl_status status = carry(&job);
    for (int64_t block = 0; block < job.blocks && job.arrivals[block]; block++)
        gpu->driver->forget(gpu, job.arrivals[block]);
    return status;
}

tl_status tl_gpu_copy_staged(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    const int64_t pixels = MOST_LOAD_BYTES / tl_pixel_bytes(from->pixel);
    const int64_t width = tl_min(from->width, pixels), height = pixels / width;
    for (int64_t y = 0; y < from->height; y += height)
        for (int64_t x = 0; x < from->width; x += width) {
            const tl_rect rect = {x, y, tl_min(width, from->width - x),
                                  tl_min(height, from->height - y)};
            TL_TRY(cross(session, tl_view_crop(from, rect), tl_view_crop(to, rect)));
        }
    return TL_OK;
}

void tl_gpu_free_staging(tl_gpu_session *session) {
    tl_gpu *gpu = session->gpu;
    if (session->staging.emptied)
        gpu->driver->forget(gpu, session->staging.emptied);
    if (session->staging.memory)
        gpu->driver->deallocate(gpu, TL_MEMORY_PINNED, session->staging.memory);
}
