#include "run/gpu_decoding.h"

#include "api/image.h"
#include "base/system.h"
#include "gpu/jpeg.h"

/* Each thread of a batch holds a whole image. One over this part of the device's memory is left to
 * libjpeg, whose rows stream. */
enum { SHARE_OF_DEVICE = 64 };

static tl_status decode(tl_gpu_decoding *decoding, tl_context *context, tl_reader *reader) {
    tl_gpu *gpu = context->gpu;
    const tl_shape *shape = &reader->page.shape;
    const tl_frame frame = {shape->width, shape->height, tl_format_pixel(shape->format)};
    if (tl_gpu_image_bytes(frame, 1) > tl_gpu_info(gpu)->memory / SHARE_OF_DEVICE)
        return TL_OK;
    const double start = tl_seconds();
    tl_bytes file;
    TL_TRY(tl_decoder_lend_jpeg(reader->decoder, &file));
    if (!file.size)
        return TL_OK;

    tl_view view;
    bool is_decoded;
    TL_TRY(tl_gpu_begin(gpu, context->pool, reader->monitor, &decoding->session));
    TL_TRY(tl_gpu_scratch(decoding->session, frame, 1, &view));
    TL_TRY(tl_gpu_decode_jpeg(decoding->session, file, &view, &is_decoded));
    if (!is_decoded)
        return TL_OK;
    tl_monitor_time(reader->monitor, "decode (nvJPEG)", tl_seconds() - start,
                    (uint64_t)(tl_view_row_bytes(&view) * view.height));

    const tl_image_desc pitched = {.struct_size = sizeof pitched,
                                   .format = shape->format,
                                   .width = shape->width,
                                   .height = shape->height,
                                   .y_stride = view.y_stride};
    tl_image_desc desc;
    TL_TRY(tl_desc_read(&pitched, &desc));
    TL_TRY(tl_image_new(&desc, gpu, TL_MEMORY_DEVICE, view.base, view.offset, &decoding->image));
    reader->image = decoding->image;
    return TL_OK;
}

tl_status tl_gpu_decoding_begin(tl_gpu_decoding *decoding, tl_context *context, tl_reader *reader) {
    if (!reader->source->decodes_on_gpu || !reader->decoder)
        return TL_OK;
    if (!context->gpu || tl_gpu_api_of(context->gpu) != TL_GPU_CUDA)
        return TL_FAIL(TL_ERROR_ARGUMENT, "--decode gpu runs on CUDA, not on %s: use --device cuda",
                       context->device);
    return tl_source_blame(reader->source, decode(decoding, context, reader));
}

tl_status tl_gpu_decoding_end(tl_gpu_decoding *decoding, tl_status status) {
    tl_image_free(decoding->image);
    if (!decoding->session)
        return status;
    const tl_status ended = tl_gpu_end(decoding->session, TL_OK);
    return status == TL_OK ? ended : status;
}
