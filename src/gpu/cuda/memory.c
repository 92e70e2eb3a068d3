/* CUDA memory. cuMemFree waits for the whole device, so all that a run needs comes from a
 * stream-ordered pool instead. */
#include "gpu/cuda/cuda.h"
#include "gpu/interop.h"

enum { KEPT_SHARE = 16 }; /* the pool keeps up to this part of the device's memory when idle */

tl_status tl_cuda_open_memory(tl_gpu *gpu) {
    tl_cuda *cuda = tl_cuda_of(gpu);
    int lowest, highest;
    TL_TRY(TL_CU(CtxGetStreamPriorityRange, &lowest, &highest));
    TL_TRY(TL_CU(StreamCreateWithPriority, &cuda->service, TL_CU_STREAM_NON_BLOCKING, highest));
    const tl_cu_pool_properties properties = {.allocation_type = TL_CU_ALLOCATION_PINNED,
                                              .location_type = TL_CU_LOCATION_DEVICE,
                                              .device = cuda->device};
    if (tl_cu.MemPoolCreate(&cuda->pool, &properties) != 0) {
        cuda->pool = NULL;
        return TL_OK;
    }
    uint64_t kept = gpu->about.info.memory / KEPT_SHARE;
    int waits = 0;
    TL_TRY(TL_CU(MemPoolSetAttribute, cuda->pool, TL_CU_POOL_KEPT_BYTES, &kept));
    return TL_CU(MemPoolSetAttribute, cuda->pool, TL_CU_POOL_WAITS_TO_REUSE, &waits);
}

tl_status tl_cuda_allocate(tl_gpu *gpu, tl_memory memory, size_t bytes, void **base) {
    void *pool = tl_cuda_of(gpu)->pool;
    if (memory == TL_MEMORY_PINNED)
        return TL_CU(MemHostAlloc, base, bytes, TL_CU_HOST_PORTABLE);
    if (tl_cu.MemAlloc(base, bytes) == 0)
        return TL_OK;
    if (pool)
        tl_cu.MemPoolTrimTo(pool, 0);
    return TL_CU(MemAlloc, base, bytes);
}

void tl_cuda_deallocate(tl_gpu *gpu, tl_memory memory, void *base) {
    (void)gpu;
    (memory == TL_MEMORY_PINNED ? tl_cu.MemFreeHost : tl_cu.MemFree)(base);
}

tl_status tl_cuda_borrow(tl_gpu *gpu, void *queue, size_t bytes, void **base) {
    void *pool = tl_cuda_of(gpu)->pool;
    int is_capturing = 0;
    if (pool)
        return TL_CU(MemAllocFromPoolAsync, base, bytes, pool, queue);
    TL_TRY(TL_CU(StreamIsCapturing, queue, &is_capturing));
    if (is_capturing)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "a graph cannot have scratch memory on this device");
    return TL_CU(MemAlloc, base, bytes);
}

void tl_cuda_give_back(tl_gpu *gpu, void *queue, size_t bytes, void *base) {
    (void)bytes;
    if (tl_cuda_of(gpu)->pool)
        tl_cu.MemFreeAsync(base, queue);
    else
        tl_cu.MemFree(base);
}

uint64_t tl_cuda_free_memory(tl_gpu *gpu) {
    void *pool = tl_cuda_of(gpu)->pool;
    size_t unused, total;
    uint64_t reserved = 0, used = 0;
    if (tl_cu.MemGetInfo(&unused, &total) != 0)
        return gpu->about.info.memory;
    if (pool && tl_cu.MemPoolGetAttribute(pool, TL_CU_POOL_RESERVED_BYTES, &reserved) == 0)
        tl_cu.MemPoolGetAttribute(pool, TL_CU_POOL_USED_BYTES, &used);
    return unused + (reserved > used ? reserved - used : 0);
}

tl_status tl_cuda_keep_for_graph(tl_gpu *gpu, const void *bytes, size_t size, void **base) {
    tl_cuda *cuda = tl_cuda_of(gpu);
    TL_TRY(tl_cuda_borrow(gpu, cuda->service, size, base));
    tl_status status = TL_CU(MemcpyHtoDAsync, *base, bytes, size, cuda->service);
    if (status == TL_OK)
        status = TL_CU(StreamSynchronize, cuda->service);
    tl_lock(&cuda->lock);
    if (status == TL_OK)
        status = tl_array_append(&cuda->in_graphs, base, sizeof *base);
    tl_unlock(&cuda->lock);
    if (status != TL_OK)
        tl_cuda_give_back(gpu, cuda->service, size, *base);
    return status;
}

void tl_cuda_close_memory(tl_gpu *gpu) {
    tl_cuda *cuda = tl_cuda_of(gpu);
    for (size_t i = 0; i < cuda->in_graphs.count; i++)
        tl_cuda_give_back(gpu, cuda->service, 0, ((void **)cuda->in_graphs.items)[i]);
    tl_free(cuda->in_graphs.items);
    tl_cu.StreamSynchronize(cuda->service);
    tl_cu.StreamDestroy(cuda->service);
    if (cuda->pool)
        tl_cu.MemPoolDestroy(cuda->pool);
}

/* ---- Transfers ------------------------------------------------------------------------------- */

static tl_cu_copy_side side_of(const tl_view *view) {
    void *first = tl_view_row(view, 0, 0);
    const size_t pitch = (size_t)view->y_stride;
    if (tl_view_on_host(view))
        return (tl_cu_copy_side){.memory_type = TL_CU_MEMORY_HOST, .host = first, .pitch = pitch};
    return (tl_cu_copy_side){.memory_type = TL_CU_MEMORY_DEVICE, .device = first, .pitch = pitch};
}

tl_status tl_cuda_transfer(tl_gpu *gpu, void *queue, const tl_view *from, const tl_view *to) {
    (void)gpu;
    const int64_t row = tl_view_row_bytes(from);
    const tl_cu_copy copy = {side_of(from), side_of(to), (size_t)row, (size_t)from->height};
    if (from->height > 1 && (from->y_stride != row || to->y_stride != row))
        return TL_CU(Memcpy2DAsync, &copy, queue);
    const size_t bytes = copy.width_bytes * copy.height;
    return tl_view_on_host(from)
               ? TL_CU(MemcpyHtoDAsync, copy.to.device, copy.from.host, bytes, queue)
               : TL_CU(MemcpyDtoHAsync, copy.to.host, copy.from.device, bytes, queue);
}

tl_status tl_cuda_check_view(tl_gpu *gpu, const tl_view *view) {
    int64_t ends[2];
    tl_view_extent(view, &ends[0], &ends[1]);
    ends[1]--;
    TL_TRY(tl_gpu_enter(gpu));
    int results = 0, type = 0, device = 0;
    for (int i = 0; i < 2; i++)
        results |= tl_cu.PointerGetAttribute(&type, TL_CU_POINTER_MEMORY_TYPE,
                                             (uint8_t *)view->base + ends[i]);
    results |= tl_cu.PointerGetAttribute(&device, TL_CU_POINTER_DEVICE, view->base);
    tl_cuda_leave(gpu);
    if (results)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the image does not lie in CUDA memory: check its "
                                          "pointer, size and strides");
    if (type == TL_CU_MEMORY_DEVICE && device != tl_cuda_of(gpu)->device)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the pointer is on cuda:%d, and the context on %s",
                       device, gpu->about.name);
    return TL_OK;
}
