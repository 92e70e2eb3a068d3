/* What the files of the CUDA driver share. */
#ifndef TL_GPU_CUDA_CUDA_H
#define TL_GPU_CUDA_CUDA_H

#include "gpu/cuda/api.h"
#include "gpu/device/driver.h"

typedef struct tl_cuda {
    void *context;
    int device, capability;
    bool is_primary, can_start_early;
    void *pool;    /* of stream-ordered memory; NULL where the device has none */
    void *service; /* a stream that waits for no other */

    tl_mutex lock;      /* for what follows */
    tl_array in_graphs; /* of device pointers */
} tl_cuda;

static inline tl_cuda *tl_cuda_of(const tl_gpu *gpu) {
    return gpu->native;
}

tl_status tl_cuda_open_memory(tl_gpu *gpu);
void tl_cuda_close_memory(tl_gpu *gpu);
tl_status tl_cuda_allocate(tl_gpu *gpu, tl_memory memory, size_t bytes, void **base);
void tl_cuda_deallocate(tl_gpu *gpu, tl_memory memory, void *base);
tl_status tl_cuda_borrow(tl_gpu *gpu, void *queue, size_t bytes, void **base);
void tl_cuda_give_back(tl_gpu *gpu, void *queue, size_t bytes, void *base);
tl_status tl_cuda_keep_for_graph(tl_gpu *gpu, const void *bytes, size_t size, void **base);
uint64_t tl_cuda_free_memory(tl_gpu *gpu);
tl_status tl_cuda_transfer(tl_gpu *gpu, void *queue, const tl_view *from, const tl_view *to);

tl_status tl_cuda_list(tl_gpu_visitor visit, void *user);
tl_status tl_cuda_open(tl_gpu *gpu, const tl_gpu_request *request);
void tl_cuda_close(tl_gpu *gpu);
tl_status tl_cuda_enter(tl_gpu *gpu);
void tl_cuda_leave(tl_gpu *gpu);

#endif
