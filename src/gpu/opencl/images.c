/* OpenCL's image objects and their formats. Steps work on buffers, so objects are copied. */
#include "base/numbers.h"
#include "gpu/interop.h"
#include "gpu/opencl/opencl.h"

#include <inttypes.h>

enum { MAX_FORMATS = 1024, WIDEST_ACCESS = 16 };

/* OpenCL numbers its channel orders and types from these, as listed here. */
enum { FIRST_ORDER = 0x10B0, FIRST_TYPE = 0x10D0 };
static const tl_order ORDERS[] = {TL_ORDER_R,         TL_ORDER_A,    TL_ORDER_RG,   TL_ORDER_RA,
                                  TL_ORDER_RGB,       TL_ORDER_RGBA, TL_ORDER_BGRA, TL_ORDER_ARGB,
                                  TL_ORDER_INTENSITY, TL_ORDER_GRAY, TL_ORDER_RX,   TL_ORDER_RGX,
                                  TL_ORDER_RGBX};
static const tl_type TYPES[] = {
    TL_TYPE_SNORM8,   TL_TYPE_SNORM16,     TL_TYPE_UNORM8, TL_TYPE_UNORM16, TL_TYPE_UNORM565,
    TL_TYPE_UNORM555, TL_TYPE_UNORM101010, TL_TYPE_SINT8,  TL_TYPE_SINT16,  TL_TYPE_SINT32,
    TL_TYPE_UINT8,    TL_TYPE_UINT16,      TL_TYPE_UINT32, TL_TYPE_HALF,    TL_TYPE_FLOAT};
static const uint32_t KINDS[] = {[TL_KIND_2D] = TL_CL_MEM_OBJECT_IMAGE2D,
                                 [TL_KIND_2D_ARRAY] = TL_CL_MEM_OBJECT_IMAGE2D_ARRAY,
                                 [TL_KIND_3D] = TL_CL_MEM_OBJECT_IMAGE3D,
                                 [TL_KIND_1D] = TL_CL_MEM_OBJECT_IMAGE1D,
                                 [TL_KIND_1D_BUFFER] = TL_CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                 [TL_KIND_1D_ARRAY] = TL_CL_MEM_OBJECT_IMAGE1D_ARRAY};
static const uint64_t ACCESSES[] = {[TL_ACCESS_READ] = TL_CL_MEM_READ_ONLY,
                                    [TL_ACCESS_WRITE] = TL_CL_MEM_WRITE_ONLY,
                                    [TL_ACCESS_READ_WRITE] = TL_CL_MEM_READ_WRITE};

/* 0 for one that Trilobe lacks. */
static tl_format format_of(tl_cl_image_format native) {
    const uint32_t order = native.order - FIRST_ORDER, type = native.type - FIRST_TYPE;
    if (order >= TL_COUNT(ORDERS) || type >= TL_COUNT(TYPES))
        return 0;
    const tl_format format = TL_FORMAT(ORDERS[order], TYPES[type]);
    return tl_format_bytes(format) ? format : 0;
}

static tl_cl_image_format native_of(tl_format format) {
    tl_cl_image_format native = {0, 0};
    for (uint32_t i = 0; i < TL_COUNT(ORDERS); i++)
        native.order = ORDERS[i] == TL_FORMAT_ORDER(format) ? FIRST_ORDER + i : native.order;
    for (uint32_t i = 0; i < TL_COUNT(TYPES); i++)
        native.type = TYPES[i] == TL_FORMAT_TYPE(format) ? FIRST_TYPE + i : native.type;
    return native;
}

static tl_status list_formats(tl_gpu *gpu, tl_kind kind, tl_access access,
                              tl_format formats[MAX_FORMATS], size_t *count) {
    tl_cl_image_format natives[MAX_FORMATS];
    uint32_t found = 0;
    *count = 0;
    TL_TRY(tl_gpu_enter(gpu));
    if (gpu->about.info.largest_image_side)
        TL_TRY(TL_CL(GetSupportedImageFormats, tl_opencl_of(gpu)->context, ACCESSES[access],
                     KINDS[kind], MAX_FORMATS, natives, &found));
    for (uint32_t i = 0; i < found && i < MAX_FORMATS; i++)
        *count += (formats[*count] = format_of(natives[i])) != 0;
    return TL_OK;
}

tl_status tl_opencl_native_formats(tl_gpu *gpu, tl_kind kind, tl_access access, tl_format **formats,
                                   size_t *count) {
    tl_format found[MAX_FORMATS];
    TL_TRY(list_formats(gpu, kind, access, found, count));
    *formats = tl_duplicate(found, *count * sizeof *found);
    return *formats ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_opencl_has_format(tl_gpu *gpu, tl_kind kind, tl_access access, tl_format format,
                               bool *has) {
    tl_format found[MAX_FORMATS];
    size_t count;
    *has = false;
    TL_TRY(list_formats(gpu, kind, access, found, &count));
    for (size_t i = 0; i < count; i++)
        *has |= found[i] == format;
    return TL_OK;
}

/* Drivers differ in the error that they give for this. */
static tl_status check_size(const tl_gpu *gpu, const tl_image_desc *desc) {
    const bool is_volume = desc->kind == TL_KIND_3D;
    const uint32_t limits[] = {
        is_volume                         ? TL_CL_DEVICE_IMAGE3D_MAX_WIDTH
        : desc->kind == TL_KIND_1D_BUFFER ? TL_CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
                                          : TL_CL_DEVICE_IMAGE2D_MAX_WIDTH,
        is_volume ? TL_CL_DEVICE_IMAGE3D_MAX_HEIGHT : TL_CL_DEVICE_IMAGE2D_MAX_HEIGHT,
        is_volume ? TL_CL_DEVICE_IMAGE3D_MAX_DEPTH : TL_CL_DEVICE_IMAGE_MAX_ARRAY_SIZE};
    static const char *const NAMES[] = {"pixels a row", "rows", "slices"};
    const int64_t sides[] = {desc->width, desc->height, desc->slices};
    for (size_t i = 0; i < TL_COUNT(sides); i++) {
        size_t most;
        TL_TRY(TL_CL_GET(GetDeviceInfo, tl_opencl_of(gpu)->device, limits[i], &most));
        if ((size_t)sides[i] > most)
            return TL_FAIL(TL_ERROR_LIMIT,
                           "an image object on %s has at most %zu %s, not %" PRId64
                           "; a buffer has no such limit",
                           gpu->about.name, most, NAMES[i], sides[i]);
    }
    return TL_OK;
}

tl_status tl_opencl_create_image(tl_gpu *gpu, const tl_image_desc *desc, tl_access access,
                                 void **memory) {
    const tl_kind kind = (tl_kind)desc->kind;
    bool has;
    TL_TRY(tl_opencl_has_format(gpu, kind, access, desc->format, &has));
    if (!has)
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "%s has no %s image objects of this kind: tl_context_native_formats lists "
                       "those that it has",
                       gpu->about.name, tl_format_text(desc->format).text);
    TL_TRY(check_size(gpu, desc));
    const tl_cl_image_format format = native_of(desc->format);
    tl_cl_image_desc native = {.type = KINDS[kind],
                               .width = (size_t)desc->width,
                               .height = (size_t)desc->height,
                               .depth = (size_t)desc->slices,
                               .array_size = (size_t)desc->slices};
    if (kind == TL_KIND_1D_BUFFER)
        TL_TRY(tl_opencl_allocate(gpu, TL_MEMORY_DEVICE,
                                  native.width * tl_format_bytes(desc->format), &native.buffer));
    int result;
    *memory = tl_cl.CreateImage(tl_opencl_of(gpu)->context, ACCESSES[access], &format, &native,
                                NULL, &result);
    if (native.buffer) /* the image keeps it */
        tl_cl.ReleaseMemObject(native.buffer);
    return tl_cl_check(result, "clCreateImage");
}

static tl_status describe_image(void *memory, uint32_t type, tl_image_desc *desc) {
    tl_cl_image_format native;
    size_t width, height, depth, layers, element;
    TL_TRY(TL_CL_GET(GetImageInfo, memory, TL_CL_IMAGE_FORMAT, &native));
    TL_TRY(TL_CL_GET(GetImageInfo, memory, TL_CL_IMAGE_ELEMENT_SIZE, &element));
    TL_TRY(TL_CL_GET(GetImageInfo, memory, TL_CL_IMAGE_WIDTH, &width));
    TL_TRY(TL_CL_GET(GetImageInfo, memory, TL_CL_IMAGE_HEIGHT, &height));
    TL_TRY(TL_CL_GET(GetImageInfo, memory, TL_CL_IMAGE_DEPTH, &depth));
    TL_TRY(TL_CL_GET(GetImageInfo, memory, TL_CL_IMAGE_ARRAY_SIZE, &layers));
    uint32_t kind = 0;
    while (kind < TL_COUNT(KINDS) && KINDS[kind] != type)
        kind++;
    const tl_format format = format_of(native);
    if (kind == TL_COUNT(KINDS) || !format || element != tl_format_bytes(format))
        return TL_FAIL(TL_ERROR_UNSUPPORTED,
                       "Trilobe has no format like this image object's (order 0x%X, type 0x%X, %zu "
                       "bytes)",
                       native.order, native.type, element);
    const bool is_array = kind == TL_KIND_2D_ARRAY || kind == TL_KIND_1D_ARRAY;
    const tl_image_desc found = {.struct_size = sizeof found,
                                 .format = format,
                                 .kind = kind,
                                 .width = (int64_t)width,
                                 .height = kind >= TL_KIND_1D ? 1 : (int64_t)height,
                                 .slices = (int64_t)(is_array             ? layers
                                                     : kind == TL_KIND_3D ? depth
                                                                          : 1)};
    return tl_desc_read(&found, desc);
}

tl_status tl_opencl_adopt_memory(tl_gpu *gpu, void *memory, tl_opencl_memory *about) {
    void *context, *host;
    uint32_t type;
    uint64_t flags;
    size_t bytes;
    TL_TRY(tl_gpu_enter(gpu));
    if (TL_CL_GET(GetMemObjectInfo, memory, TL_CL_MEM_CONTEXT, &context) != TL_OK)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the handle is no cl_mem");
    if (context != tl_opencl_of(gpu)->context)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the cl_mem belongs to another OpenCL context: set "
                                          "tl_context_options.opencl_queue to a queue of that one");
    TL_TRY(TL_CL_GET(GetMemObjectInfo, memory, TL_CL_MEM_TYPE, &type));
    TL_TRY(TL_CL_GET(GetMemObjectInfo, memory, TL_CL_MEM_FLAGS, &flags));
    TL_TRY(TL_CL_GET(GetMemObjectInfo, memory, TL_CL_MEM_SIZE, &bytes));
    TL_TRY(TL_CL_GET(GetMemObjectInfo, memory, TL_CL_MEM_HOST_PTR, &host));
    *about = (tl_opencl_memory){.is_image = type != TL_CL_MEM_OBJECT_BUFFER, .bytes = bytes};
    if (about->is_image) {
        TL_TRY(describe_image(memory, type, &about->desc));
    } else {
        about->is_read_only = flags & TL_CL_MEM_READ_ONLY;
        /* A driver for the processor hands such a pointer to kernels as it is. */
        if (!gpu->about.facts.is_gpu && (uintptr_t)host % WIDEST_ACCESS)
            return TL_FAIL(TL_ERROR_ARGUMENT,
                           "the buffer's host pointer is not aligned to %d bytes", WIDEST_ACCESS);
    }
    return TL_CL(RetainMemObject, memory);
}

/* Such an object is its buffer's bytes. PoCL crashes on copying it as an image. */
static tl_status transfer_through_buffer(void *queue, const tl_view *from, const tl_view *to) {
    void *buffers[] = {from->base, to->base},
         **object = &buffers[from->memory != TL_MEMORY_OPENCL_IMAGE];
    TL_TRY(TL_CL_GET(GetImageInfo, *object, TL_CL_IMAGE_BUFFER, object));
    return TL_CL(EnqueueCopyBuffer, queue, buffers[0], buffers[1], (size_t)from->offset,
                 (size_t)to->offset, (size_t)tl_view_row_bytes(from), 0, NULL, NULL);
}

static int copy_region(void *queue, bool is_read, void *object, const size_t *origin,
                       const size_t *region, void *buffer, size_t offset) {
    return is_read ? tl_cl.EnqueueCopyImageToBuffer(queue, object, buffer, origin, region, offset,
                                                    0, NULL, NULL)
                   : tl_cl.EnqueueCopyBufferToImage(queue, buffer, object, offset, origin, region,
                                                    0, NULL, NULL);
}

/* NVIDIA's driver copies only the first layer of a 1D array to or from a buffer, so there each
 * layer passes through a 1D image. */
static tl_status transfer_layers(void *queue, bool is_read, void *object, const size_t *origin,
                                 const size_t *region, const tl_view *buffer) {
    const size_t corner[] = {0, 0, 0}, row[] = {region[0], 1, 1};
    const tl_cl_image_desc desc = {.type = TL_CL_MEM_OBJECT_IMAGE1D, .width = region[0]};
    tl_cl_image_format format;
    void *context;
    int result;
    TL_TRY(TL_CL_GET(GetMemObjectInfo, object, TL_CL_MEM_CONTEXT, &context));
    TL_TRY(TL_CL_GET(GetImageInfo, object, TL_CL_IMAGE_FORMAT, &format));
    void *line = tl_cl.CreateImage(context, TL_CL_MEM_READ_WRITE, &format, &desc, NULL, &result);
    TL_TRY(tl_cl_check(result, "clCreateImage"));
    for (size_t layer = 0; layer < region[1] && result == 0; layer++) {
        const size_t place[] = {origin[0], origin[1] + layer, 0};
        const size_t offset = (size_t)buffer->offset + layer * (size_t)tl_view_row_bytes(buffer);
        if (is_read)
            result = tl_cl.EnqueueCopyImage(queue, object, line, place, corner, row, 0, NULL, NULL);
        if (result == 0)
            result = copy_region(queue, is_read, line, corner, row, buffer->base, offset);
        if (result == 0 && !is_read)
            result = tl_cl.EnqueueCopyImage(queue, line, object, corner, place, row, 0, NULL, NULL);
    }
    tl_cl.ReleaseMemObject(line);
    return tl_cl_check(result, "copying a 1D array");
}

tl_status tl_opencl_transfer_object(void *queue, const tl_view *from, const tl_view *to) {
    const bool is_read = from->memory == TL_MEMORY_OPENCL_IMAGE;
    const tl_view *object = is_read ? from : to, *buffer = is_read ? to : from;
    uint32_t type;
    TL_TRY(TL_CL_GET(GetMemObjectInfo, object->base, TL_CL_MEM_TYPE, &type));
    if (type == TL_CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return transfer_through_buffer(queue, from, to);
    const int64_t in_slice = object->offset % object->slice_stride;
    size_t origin[] = {(size_t)(in_slice % object->y_stride / object->x_stride),
                       (size_t)(in_slice / object->y_stride),
                       (size_t)(object->offset / object->slice_stride)};
    size_t region[] = {(size_t)object->width, (size_t)object->height, (size_t)object->slices};
    if (type == TL_CL_MEM_OBJECT_IMAGE1D_ARRAY) { /* its layers are its second axis */
        origin[1] = origin[2], origin[2] = 0;
        region[1] = region[2], region[2] = 1;
    }
    const int result = copy_region(queue, is_read, object->base, origin, region, buffer->base,
                                   (size_t)buffer->offset);
    if (result == TL_CL_INVALID_VALUE && type == TL_CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return transfer_layers(queue, is_read, object->base, origin, region, buffer);
    return tl_cl_check(result, "copying an image object");
}
