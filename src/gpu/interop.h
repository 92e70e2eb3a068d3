/* The caller's device memory, and OpenCL's image objects. Each call takes a GPU of its API. */
#ifndef TL_GPU_INTEROP_H
#define TL_GPU_INTEROP_H

#include "gpu/gpu.h"

/* Whether the GPU can reach the first and last byte of a view of a CUDA pointer. */
tl_status tl_cuda_check_view(tl_gpu *gpu, const tl_view *view);

typedef struct tl_opencl_memory {
    bool is_image, is_read_only;
    uint64_t bytes;     /* of a buffer */
    tl_image_desc desc; /* of an image object: with the tight strides that its views use */
} tl_opencl_memory;

/* Checks that a cl_mem is one that the GPU can use, and retains it. */
tl_status tl_opencl_adopt_memory(tl_gpu *gpu, void *memory, tl_opencl_memory *about);
/* Only the kind, size and format of `desc` count. tl_gpu_deallocate frees it. */
tl_status tl_opencl_create_image(tl_gpu *gpu, const tl_image_desc *desc, tl_access access,
                                 void **memory);
/* Free the list with tl_free. */
tl_status tl_opencl_native_formats(tl_gpu *gpu, tl_kind kind, tl_access access, tl_format **formats,
                                   size_t *count);
tl_status tl_opencl_has_format(tl_gpu *gpu, tl_kind kind, tl_access access, tl_format format,
                               bool *has);

#endif
