/* Images over the caller's device memory, and OpenCL's image objects. */
#include "gpu/interop.h"

#include "api/context.h"
#include "api/image.h"

#include <inttypes.h>

static tl_status find_gpu(const tl_context *context, tl_gpu_api api, const void *handle,
                          tl_image **image, tl_gpu **gpu) {
    const char *name = api == TL_GPU_CUDA ? "cuda" : "opencl";
    if (image)
        *image = NULL;
    if (!context || !handle || !image)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_image_wrap_%s: an argument is NULL", name);
    *gpu = context->gpu;
    if (!*gpu || tl_gpu_api_of(*gpu) != api)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_image_wrap_%s needs a context on %s, not on %s", name,
                       name, context->device);
    return TL_OK;
}

tl_status tl_image_wrap_cuda(tl_context *context, const tl_image_desc *desc, void *device_pointer,
                             tl_image **image) {
    tl_gpu *gpu;
    tl_image_desc complete;
    TL_TRY(find_gpu(context, TL_GPU_CUDA, device_pointer, image, &gpu));
    TL_TRY(tl_desc_read(desc, &complete));
    const tl_view view = tl_view_of_desc(&complete, TL_MEMORY_DEVICE, device_pointer, 0);
    TL_TRY(tl_cuda_check_view(gpu, &view));
    return tl_image_new(&complete, gpu, TL_MEMORY_DEVICE, device_pointer, 0, image);
}

static void release_memory(tl_image *image) {
    tl_gpu_deallocate(image->gpu, image->view.memory, image->view.base);
}

static tl_status describe_object(const tl_image_desc *theirs, uint64_t offset,
                                 tl_image_desc *desc) {
    if (offset)
        return TL_FAIL(TL_ERROR_ARGUMENT, "an image object takes no offset: use tl_image_view");
    if (!theirs)
        return TL_OK;
    tl_image_desc given;
    TL_TRY(tl_desc_read(theirs, &given));
    if (given.format != desc->format || given.width != desc->width ||
        given.height != desc->height || given.slices != desc->slices) {
        const tl_shape said = tl_shape_of_desc(&given), real = tl_shape_of_desc(desc);
        return TL_FAIL(TL_ERROR_ARGUMENT, "the description says %s, but the image object is %s",
                       tl_shape_text(&said).text, tl_shape_text(&real).text);
    }
    desc->flags = given.flags & (TL_IMAGE_PREMULTIPLIED | TL_IMAGE_READ_ONLY);
    return TL_OK;
}

static tl_status describe_buffer(const tl_image_desc *theirs, uint64_t offset,
                                 tl_opencl_memory *buffer) {
    if (!theirs)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a cl_mem buffer needs a description");
    TL_TRY(tl_desc_read(theirs, &buffer->desc));
    const tl_view view = tl_view_of_desc(&buffer->desc, TL_MEMORY_DEVICE, NULL, 0);
    int64_t low, high;
    tl_view_extent(&view, &low, &high);
    if (offset > buffer->bytes || (uint64_t)-low > offset ||
        (uint64_t)high > buffer->bytes - offset)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "the image takes bytes %" PRId64 " to %" PRId64 " from offset %" PRIu64
                       ", but the buffer has %" PRIu64,
                       low, high, offset, buffer->bytes);
    buffer->desc.flags |= buffer->is_read_only ? TL_IMAGE_READ_ONLY : 0;
    return TL_OK;
}

/* Takes over one reference to `mem`, even if it fails. */
static tl_status wrap(tl_gpu *gpu, const tl_image_desc *desc, void *mem, uint64_t offset,
                      tl_opencl_memory *about, tl_image **image) {
    const tl_memory memory = about->is_image ? TL_MEMORY_OPENCL_IMAGE : TL_MEMORY_DEVICE;
    tl_status status = about->is_image ? describe_object(desc, offset, &about->desc)
                                       : describe_buffer(desc, offset, about);
    if (status == TL_OK)
        status = tl_image_new(&about->desc, gpu, memory, mem, (int64_t)offset, image);
    if (status == TL_OK)
        (*image)->release = release_memory;
    else
        tl_gpu_deallocate(gpu, memory, mem);
    return status;
}

tl_status tl_image_wrap_opencl(tl_context *context, const tl_image_desc *desc, void *mem,
                               uint64_t offset, tl_image **image) {
    tl_gpu *gpu;
    tl_opencl_memory about;
    TL_TRY(find_gpu(context, TL_GPU_OPENCL, mem, image, &gpu));
    TL_TRY(tl_opencl_adopt_memory(gpu, mem, &about));
    return wrap(gpu, desc, mem, offset, &about, image);
}

tl_status tl_image_create_opencl(tl_gpu *gpu, const tl_image_desc *desc, tl_image **image) {
    void *mem;
    tl_opencl_memory about;
    TL_TRY(tl_opencl_create_image(gpu, desc, TL_ACCESS_READ_WRITE, &mem));
    const tl_status status = tl_opencl_adopt_memory(gpu, mem, &about);
    tl_gpu_deallocate(gpu, TL_MEMORY_OPENCL_IMAGE, mem);
    return status == TL_OK ? wrap(gpu, desc, mem, 0, &about, image) : status;
}

tl_status tl_context_native_formats(tl_context *context, tl_kind kind, tl_access access,
                                    tl_format **formats, size_t *count) {
    if (formats)
        *formats = NULL;
    if (!context || !formats || !count)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_context_native_formats: an argument is NULL");
    *count = 0;
    if ((unsigned)kind > TL_KIND_1D_ARRAY || (unsigned)access > TL_ACCESS_READ_WRITE)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_context_native_formats: no such kind or access");
    tl_gpu *gpu = context->gpu;
    if (!gpu || tl_gpu_api_of(gpu) != TL_GPU_OPENCL)
        return TL_OK;
    return tl_opencl_native_formats(gpu, kind, access, formats, count);
}
