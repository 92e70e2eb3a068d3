/* What the files of the OpenCL driver share. */
#ifndef TL_GPU_OPENCL_OPENCL_H
#define TL_GPU_OPENCL_OPENCL_H

#include "gpu/device/driver.h"
#include "gpu/opencl/api.h"

enum { TL_OPENCL_SPARE_BUFFERS = 32 };

/* Scratch memory that the next run on the same queue may use at once. */
typedef struct tl_opencl_spare {
    void *buffer, *queue; /* both retained */
    size_t bytes;
} tl_opencl_spare;

typedef struct tl_opencl {
    void *device, *context;
    bool is_pocl;
    /* If it is set, every queue that we make is this one. PoCL aborts if a kernel's first large
     * grid overtakes a small one of it on another queue. */
    void *only_queue;

    tl_mutex lock; /* for what follows */
    void *service; /* the queue that maps pinned memory; made on first need */
    struct tl_opencl_pinned *pinned;
    tl_opencl_spare spares[TL_OPENCL_SPARE_BUFFERS]; /* the oldest first */
    size_t spare_count;
} tl_opencl;

static inline tl_opencl *tl_opencl_of(const tl_gpu *gpu) {
    return gpu->native;
}

tl_status tl_opencl_list(tl_gpu_visitor visit, void *user);
tl_status tl_opencl_default_index(int *index);
tl_status tl_opencl_open(tl_gpu *gpu, const tl_gpu_request *request);
void tl_opencl_close(tl_gpu *gpu);
tl_status tl_opencl_create_queue(tl_gpu *gpu, tl_queue_kind kind, void **queue);
tl_status tl_opencl_adopt_queue(tl_gpu *gpu, void *queue, bool *is_capturing);

void tl_opencl_close_memory(tl_gpu *gpu);
tl_status tl_opencl_allocate(tl_gpu *gpu, tl_memory memory, size_t bytes, void **base);
void tl_opencl_deallocate(tl_gpu *gpu, tl_memory memory, void *base);
tl_status tl_opencl_borrow(tl_gpu *gpu, void *queue, size_t bytes, void **base);
void tl_opencl_give_back(tl_gpu *gpu, void *queue, size_t bytes, void *base);
tl_status tl_opencl_transfer(tl_gpu *gpu, void *queue, const tl_view *from, const tl_view *to);
/* Between an image object and a tight buffer. */
tl_status tl_opencl_transfer_object(void *queue, const tl_view *from, const tl_view *to);

/* Source that does not compile is TL_ERROR_DATA, with the compiler's log in the message. */
tl_status tl_opencl_build(tl_gpu *gpu, const char *source, const char *options, void **program);
tl_status tl_opencl_compile(tl_gpu *gpu, const char *source, const tl_gpu_entry *entry,
                            tl_text *binary, void **code);
tl_status tl_opencl_load(tl_gpu *gpu, tl_bytes binary, const tl_gpu_entry *entry, void **code);
void tl_opencl_unload(tl_gpu *gpu, void *code);
tl_status tl_opencl_launch(tl_gpu *gpu, void *queue, void *loaded, const tl_gpu_grid *grid);

#endif
