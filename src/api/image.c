#include "api/image.h"

#include "api/context.h"
#include "base/numbers.h"

#include <inttypes.h>

enum { DEVICE_PITCH = 256 }; /* a multiple of what any device's widest access needs */

tl_status tl_image_new(const tl_image_desc *desc, tl_gpu *gpu, tl_memory memory, void *base,
                       int64_t offset, tl_image **image) {
    if (!(*image = TL_NEW(tl_image)))
        return TL_ERROR_MEMORY;
    (*image)->desc = *desc;
    (*image)->view = tl_view_of_desc(desc, memory, base, offset);
    (*image)->view.is_pointer = memory == TL_MEMORY_DEVICE && tl_gpu_api_of(gpu) == TL_GPU_CUDA;
    (*image)->gpu = gpu ? tl_gpu_retain(gpu) : NULL;
    (*image)->references = 1;
    return TL_OK;
}

void tl_image_free(tl_image *image) {
    while (image && --image->references == 0) {
        tl_image *parent = image->parent;
        if (image->release)
            image->release(image);
        if (image->gpu)
            tl_gpu_release(image->gpu);
        tl_free(image);
        image = parent;
    }
}

static void release_pixels(tl_image *image) {
    if (image->gpu)
        tl_gpu_deallocate(image->gpu, image->view.memory, image->view.base);
    else
        tl_free(image->view.base);
}

static tl_status pitch_rows(const tl_image_desc *theirs, tl_image_desc *desc) {
    if (theirs->y_stride || theirs->slice_stride || theirs->channel_stride || theirs->x_stride ||
        desc->height == 1 || (desc->flags & TL_IMAGE_EXACT_STRIDES))
        return TL_OK;
    tl_image_desc pitched = *desc;
    pitched.y_stride = tl_round_up(desc->y_stride, DEVICE_PITCH);
    pitched.x_stride = pitched.slice_stride = pitched.channel_stride = 0;
    return tl_desc_read(&pitched, desc);
}

static tl_status allocate(const tl_image_desc *desc, tl_gpu *gpu, tl_memory memory,
                          tl_image **image) {
    int64_t low, high;
    TL_TRY(tl_image_new(desc, gpu, memory, NULL, 0, image));
    tl_view *view = &(*image)->view;
    tl_view_extent(view, &low, &high);
    view->offset = -low;
    if (gpu)
        TL_TRY(tl_gpu_allocate(gpu, memory, (size_t)(high - low), &view->base));
    else if (!(view->base = tl_allocate_aligned((size_t)(high - low), 1)))
        return TL_ERROR_MEMORY;
    (*image)->release = release_pixels;
    return TL_OK;
}

static tl_status create(tl_context *context, const tl_image_desc *theirs, tl_memory memory,
                        tl_image **image) {
    tl_image_desc desc;
    TL_TRY(tl_desc_read(theirs, &desc));
    if ((unsigned)memory > TL_MEMORY_OPENCL_IMAGE || (!context && memory != TL_MEMORY_HOST))
        return TL_FAIL(TL_ERROR_ARGUMENT, "memory other than the host's needs its context");
    if (context)
        TL_TRY(tl_check_size(desc.width, desc.height, desc.slices, context->max_pixels));
    tl_gpu *gpu = memory == TL_MEMORY_HOST ? NULL : context->gpu;
    if (memory == TL_MEMORY_OPENCL_IMAGE) {
        if (!gpu || tl_gpu_api_of(gpu) != TL_GPU_OPENCL)
            return TL_FAIL(TL_ERROR_ARGUMENT, "an image object needs an OpenCL device, not %s",
                           context->device);
        if (TL_FORMAT_BANDS(desc.format))
            return TL_FAIL(TL_ERROR_UNSUPPORTED, "an image object has at most four channels");
        return tl_image_create_opencl(gpu, &desc, image);
    }
    if (gpu && memory == TL_MEMORY_DEVICE)
        TL_TRY(pitch_rows(theirs, &desc));
    return allocate(&desc, gpu, gpu ? memory : TL_MEMORY_HOST, image);
}

tl_status tl_image_create(tl_context *context, const tl_image_desc *desc, tl_memory memory,
                          tl_image **image) {
    if (!image)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_image_create: the out-pointer is NULL");
    *image = NULL;
    const tl_status status = create(context, desc, memory, image);
    if (status != TL_OK) {
        tl_image_free(*image);
        *image = NULL;
    }
    return status;
}

tl_status tl_image_wrap(const tl_image_desc *desc, void *pixels, tl_image **image) {
    if (image)
        *image = NULL;
    if (!image || !pixels)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_image_wrap: an argument is NULL");
    tl_image_desc complete;
    TL_TRY(tl_desc_read(desc, &complete));
    return tl_image_new(&complete, NULL, TL_MEMORY_HOST, pixels, 0, image);
}

static bool span_fits(int64_t start, int64_t length, int64_t size) {
    return start >= 0 && length >= 1 && start < size && length <= size - start;
}

static tl_status view_of_region(const tl_image *image, const tl_region *region, tl_view *view) {
    if (!image)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the image is NULL");
    *view = image->view;
    if (!region)
        return TL_OK;
    const int64_t slices = region->slices ? region->slices : 1;
    if (!span_fits(region->x, region->width, view->width) ||
        !span_fits(region->y, region->height, view->height) ||
        !span_fits(region->slice, slices, view->slices)) {
        const tl_shape shape = tl_shape_of_desc(&image->desc);
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "the region of %" PRId64 "x%" PRId64 "x%" PRId64 " at (%" PRId64 ", %" PRId64
                       ", %" PRId64 ") is not inside the %s image",
                       region->width, region->height, slices, region->x, region->y, region->slice,
                       tl_shape_text(&shape).text);
    }
    *view = tl_view_crop(view, (tl_rect){region->x, region->y, region->width, region->height});
    *view = tl_view_slices(view, region->slice, slices);
    return TL_OK;
}

tl_status tl_image_view(tl_image *image, const tl_region *region, tl_image **view) {
    if (!view)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_image_view: the out-pointer is NULL");
    *view = NULL;
    tl_view part;
    TL_TRY(view_of_region(image, region, &part));
    tl_image_desc desc = image->desc;
    desc.width = part.width;
    desc.height = part.height;
    desc.slices = part.slices;
    TL_TRY(tl_image_new(&desc, image->gpu, part.memory, part.base, part.offset, view));
    (*view)->view = part;
    (*view)->parent = image;
    image->references++;
    return TL_OK;
}

tl_image tl_image_slice(const tl_image *image, int64_t slice) {
    tl_image part = {image->desc, tl_view_slices(&image->view, slice, 1), .gpu = image->gpu};
    part.desc.slices = 1;
    return part;
}

tl_status tl_check_readable(const tl_image *image) {
    return image->view.patches
               ? TL_FAIL(TL_ERROR_ARGUMENT,
                         "an image of patches can only be written: read the patches")
               : TL_OK;
}

static tl_status transfer(const tl_image *image, const tl_region *region, void *pixels,
                          int64_t row_stride, bool is_write) {
    tl_view part;
    TL_TRY(view_of_region(image, region, &part));
    if (!pixels)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the pixels are NULL");
    const int64_t row_bytes = tl_view_row_bytes(&part);
    const int64_t longest = INT64_MAX / 4 / (part.height * part.slices);
    if (row_stride && ((row_stride < row_bytes && row_stride > -row_bytes) ||
                       row_stride > longest || row_stride < -longest))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "a row stride of %" PRId64 " does not suit rows of %" PRId64 " bytes",
                       row_stride, row_bytes);
    if (!is_write)
        TL_TRY(tl_check_readable(image));
    if (is_write && (image->desc.flags & TL_IMAGE_READ_ONLY))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the image is read-only");
    const tl_view rows = tl_view_of_rows(TL_MEMORY_HOST, pixels, part.pixel, part.width,
                                         part.height, part.slices, row_stride);
    const tl_view *from = is_write ? &rows : &part, *to = is_write ? &part : &rows;
    if (tl_view_on_host(&part)) {
        tl_view_copy(from, to);
        return TL_OK;
    }
    tl_gpu_session *session;
    TL_TRY(tl_gpu_begin(image->gpu, NULL, NULL, &session));
    const int together = TL_FORMAT_BANDS(image->desc.format) ? 1 : part.pixel.channels;
    tl_status status = TL_OK;
    for (int first = 0; first < part.pixel.channels && status == TL_OK; first += together) {
        const tl_view in = tl_view_channels(from, first, together);
        const tl_view out = tl_view_channels(to, first, together);
        status = tl_gpu_copy(session, &in, &out);
    }
    return tl_gpu_end(session, status);
}

tl_status tl_image_read(const tl_image *image, const tl_region *region, void *pixels,
                        int64_t row_stride) {
    return transfer(image, region, pixels, row_stride, false);
}

tl_status tl_image_write(tl_image *image, const tl_region *region, const void *pixels,
                         int64_t row_stride) {
    return transfer(image, region, (void *)pixels, row_stride, true);
}

const tl_image_desc *tl_image_describe(const tl_image *image) {
    return image ? &image->desc : NULL;
}

tl_memory tl_image_memory(const tl_image *image) {
    return image ? image->view.memory : TL_MEMORY_HOST;
}

void *tl_image_handle(const tl_image *image, uint64_t *offset) {
    image = image && (image->view.yuv || image->view.patches) ? NULL : image;
    const bool is_address = image && (tl_view_on_host(&image->view) || image->view.is_pointer);
    if (offset)
        *offset = !image || is_address ? 0 : (uint64_t)image->view.offset;
    return is_address ? tl_view_row(&image->view, 0, 0) : image ? image->view.base : NULL;
}
