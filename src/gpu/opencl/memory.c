/* OpenCL buffers. Releasing one is safe while queued work uses it, but making one is slow, so
 * scratch memory is kept for the next run on its queue. */
#include "gpu/opencl/opencl.h"

enum { KEPT_SHARE = 16 }; /* spare buffers take at most this part of the device's memory */

/* OpenCL's pinned memory is a buffer that stays mapped. */
typedef struct tl_opencl_pinned {
    void *buffer, *pointer;
    struct tl_opencl_pinned *next;
} tl_opencl_pinned;

/* These two need the lock. */
static tl_opencl_spare take_spare(tl_opencl *opencl, size_t index) {
    const tl_opencl_spare spare = opencl->spares[index];
    memmove(opencl->spares + index, opencl->spares + index + 1,
            (--opencl->spare_count - index) * sizeof spare);
    tl_cl.ReleaseCommandQueue(spare.queue);
    return spare;
}

static void trim_spares(tl_opencl *opencl, size_t count, uint64_t bytes) {
    uint64_t kept = 0;
    for (size_t i = 0; i < opencl->spare_count; i++)
        kept += opencl->spares[i].bytes;
    while (opencl->spare_count > count || kept > bytes) {
        const tl_opencl_spare oldest = take_spare(opencl, 0);
        tl_cl.ReleaseMemObject(oldest.buffer);
        kept -= oldest.bytes;
    }
}

static tl_status create_buffer(tl_gpu *gpu, uint64_t flags, size_t bytes, void **buffer) {
    int result;
    *buffer = tl_cl.CreateBuffer(tl_opencl_of(gpu)->context, flags, bytes, NULL, &result);
    return tl_cl_check(result, "clCreateBuffer");
}

/* Four classes of size an octave, so that buffers suit later runs. */
static size_t size_class(const tl_gpu *gpu, size_t bytes) {
    size_t step = 128;
    while (step * 8 <= bytes)
        step *= 2;
    const size_t rounded = (bytes + step - 1) / step * step;
    return rounded <= gpu->about.info.memory / KEPT_SHARE ? rounded : bytes;
}

tl_status tl_opencl_borrow(tl_gpu *gpu, void *queue, size_t bytes, void **base) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    bytes = size_class(gpu, bytes);
    *base = NULL;
    tl_lock(&opencl->lock);
    for (size_t i = opencl->spare_count; !*base && i-- > 0;)
        if (opencl->spares[i].queue == queue && opencl->spares[i].bytes == bytes)
            *base = take_spare(opencl, i).buffer;
    tl_unlock(&opencl->lock);
    return *base ? TL_OK : create_buffer(gpu, TL_CL_MEM_READ_WRITE, bytes, base);
}

void tl_opencl_give_back(tl_gpu *gpu, void *queue, size_t bytes, void *base) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    const uint64_t room = gpu->about.info.memory / KEPT_SHARE;
    bytes = size_class(gpu, bytes);
    if (bytes > room) {
        tl_cl.ReleaseMemObject(base);
        return;
    }
    tl_cl.RetainCommandQueue(queue);
    tl_lock(&opencl->lock);
    trim_spares(opencl, TL_OPENCL_SPARE_BUFFERS - 1, room - bytes);
    opencl->spares[opencl->spare_count++] = (tl_opencl_spare){base, queue, bytes};
    tl_unlock(&opencl->lock);
}

static tl_status map_pinned(tl_gpu *gpu, size_t bytes, tl_opencl_pinned *pinned) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    int result;
    if (!opencl->service)
        TL_TRY(tl_opencl_create_queue(gpu, TL_QUEUE_PLAIN, &opencl->service));
    TL_TRY(create_buffer(gpu, TL_CL_MEM_READ_WRITE | TL_CL_MEM_ALLOC_HOST_PTR, bytes,
                         &pinned->buffer));
    pinned->pointer =
        tl_cl.EnqueueMapBuffer(opencl->service, pinned->buffer, 1, TL_CL_MAP_READ | TL_CL_MAP_WRITE,
                               0, bytes, 0, NULL, NULL, &result);
    if (result != 0)
        tl_cl.ReleaseMemObject(pinned->buffer);
    return tl_cl_check(result, "clEnqueueMapBuffer");
}

tl_status tl_opencl_allocate(tl_gpu *gpu, tl_memory memory, size_t bytes, void **base) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    if (memory != TL_MEMORY_PINNED)
        return create_buffer(gpu, TL_CL_MEM_READ_WRITE, bytes, base);
    if (!gpu->about.facts.is_gpu)
        return (*base = tl_allocate_aligned(bytes, 1)) ? TL_OK : TL_ERROR_MEMORY;
    tl_opencl_pinned *pinned = TL_NEW(tl_opencl_pinned);
    if (!pinned)
        return TL_ERROR_MEMORY;
    tl_lock(&opencl->lock);
    const tl_status status = map_pinned(gpu, bytes, pinned);
    if (status == TL_OK) {
        *base = pinned->pointer;
        pinned->next = opencl->pinned;
        opencl->pinned = pinned;
    }
    tl_unlock(&opencl->lock);
    if (status != TL_OK)
        tl_free(pinned);
    return status;
}

static void free_pinned(tl_opencl *opencl, void *pointer) {
    tl_lock(&opencl->lock);
    tl_opencl_pinned **link = &opencl->pinned;
    while ((*link)->pointer != pointer)
        link = &(*link)->next;
    tl_opencl_pinned *pinned = *link;
    *link = pinned->next;
    tl_unlock(&opencl->lock);
    tl_cl.EnqueueUnmapMemObject(opencl->service, pinned->buffer, pointer, 0, NULL, NULL);
    tl_cl.Finish(opencl->service);
    tl_cl.ReleaseMemObject(pinned->buffer);
    tl_free(pinned);
}

void tl_opencl_deallocate(tl_gpu *gpu, tl_memory memory, void *base) {
    if (memory != TL_MEMORY_PINNED)
        tl_cl.ReleaseMemObject(base);
    else if (gpu->about.facts.is_gpu)
        free_pinned(tl_opencl_of(gpu), base);
    else
        tl_free(base);
}

void tl_opencl_close_memory(tl_gpu *gpu) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    trim_spares(opencl, 0, 0);
    if (opencl->service)
        tl_cl.ReleaseCommandQueue(opencl->service);
}

static int transfer_rows(void *queue, bool is_upload, const tl_view *host, const tl_view *device,
                         int64_t top, int64_t rows) {
    const size_t row = (size_t)tl_view_row_bytes(host), pitch = (size_t)device->y_stride;
    const size_t offset = (size_t)(device->offset + top * device->y_stride);
    void *first = tl_view_row(host, top, 0);
    if (rows == 1 || (pitch == row && (size_t)host->y_stride == row))
        return (is_upload ? tl_cl.EnqueueWriteBuffer : tl_cl.EnqueueReadBuffer)(
            queue, device->base, 0, offset, row * (size_t)rows, first, 0, NULL, NULL);
    const size_t origin[] = {offset % pitch, offset / pitch, 0}, zero[] = {0, 0, 0};
    const size_t region[] = {row, (size_t)rows, 1};
    const int result = (is_upload ? tl_cl.EnqueueWriteBufferRect : tl_cl.EnqueueReadBufferRect)(
        queue, device->base, 0, origin, zero, region, pitch, 0, (size_t)host->y_stride, 0, first, 0,
        NULL, NULL);
    if (result != TL_CL_INVALID_VALUE)
        return result;
    /* NVIDIA's driver refuses a rectangle unless the buffer holds its last row's padding too. */
    const int upper = transfer_rows(queue, is_upload, host, device, top, rows / 2);
    return upper ? upper
                 : transfer_rows(queue, is_upload, host, device, top + rows / 2, rows - rows / 2);
}

tl_status tl_opencl_transfer(tl_gpu *gpu, void *queue, const tl_view *from, const tl_view *to) {
    (void)gpu;
    if (from->memory == TL_MEMORY_OPENCL_IMAGE || to->memory == TL_MEMORY_OPENCL_IMAGE)
        return tl_opencl_transfer_object(queue, from, to);
    if (tl_view_on_host(from))
        return tl_cl_check(transfer_rows(queue, true, from, to, 0, from->height), "uploading");
    return tl_cl_check(transfer_rows(queue, false, to, from, 0, from->height), "downloading");
}
