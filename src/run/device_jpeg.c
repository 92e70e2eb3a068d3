#include "run/device_jpeg.h"

#include "base/system.h"

const char *tl_jpeg_obstacle(const tl_reader *reader, const tl_plan_request *request) {
    if (reader->image)
        return "its pixels are at hand";
    if (reader->source->decode == TL_DECODE_ON_CPU)
        return "that was asked for";
    return request->shrink ? "it shrinks as it decodes" : tl_decoder_scan_obstacle(reader->decoder);
}

/* Threads that come together all check, which costs less than waiting. */
static tl_status require_trust(const tl_context *context, tl_gpu *gpu, tl_monitor *monitor) {
    tl_verdict verdict;
    TL_TRY(tl_gpu_jpeg_verdict(gpu, context->pool, monitor, &verdict));
    if (verdict == TL_UNCHECKED) {
        const double start = tl_seconds();
        bool is_right;
        TL_TRY(tl_check_device_jpeg(gpu, context->pool, &is_right));
        tl_gpu_jpeg_keep_verdict(gpu, verdict = is_right ? TL_RIGHT : TL_WRONG);
        tl_monitor_time(monitor, "compile", tl_seconds() - start, 0);
    }
    if (verdict == TL_RIGHT)
        return TL_OK;
    return TL_FAIL(TL_ERROR_DEVICE,
                   "the driver %s decodes JPEG wrongly on %s: update it, or use --decode cpu",
                   tl_gpu_info(gpu)->driver, tl_gpu_info(gpu)->model);
}

static bool fits(const tl_context *context, const tl_device_info *device,
                 const tl_gpu_jpeg *layout) {
    enum { SHARE_OF_DEVICE = 16 };
    const uint64_t bytes = layout->upload_bytes + layout->device_bytes;
    return bytes <= device->largest_allocation && bytes <= device->memory / SHARE_OF_DEVICE &&
           (!context->max_device_memory || bytes <= context->max_device_memory / 4);
}

tl_status tl_plan_device_jpeg(tl_reader *reader, tl_context *context, tl_gpu *gpu, tl_rect window,
                              bool is_alone, tl_device_jpeg *jpeg, const char **obstacle) {
    if (!tl_gpu_info(gpu)->is_gpu && reader->source->decode != TL_DECODE_ON_GPU) {
        *obstacle = "the device is no GPU";
        return TL_OK;
    }
    TL_TRY(tl_decoder_lend_scan(reader->decoder, &jpeg->scan));
    *obstacle = jpeg->scan.bytes.size > TL_JPEG_MOST_SCAN_BYTES
                    ? "it is too large"
                    : tl_gpu_jpeg_measure(gpu, &jpeg->scan, window, is_alone, &jpeg->layout);
    if (!*obstacle && !fits(context, tl_gpu_info(gpu), &jpeg->layout))
        *obstacle = "it is too large for the device's memory";
    const tl_status status = *obstacle ? TL_OK : require_trust(context, gpu, reader->monitor);
    if (status != TL_ERROR_DEVICE || !context->is_auto ||
        reader->source->decode == TL_DECODE_ON_GPU)
        return status;
    if (!tl_gpu_distrust(gpu))
        tl_monitor_warn(reader->monitor, "the CPU is used, because %.300s", tl_error_message());
    *obstacle = "the driver gives wrong pixels";
    return TL_OK;
}
