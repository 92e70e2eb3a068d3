/* The commonest jobs, in one call. */
#include "api/image.h"
#include "base/numbers.h"
#include "steps/pipeline.h"

#include <inttypes.h>
#include <stdio.h>

static tl_status run_one_step(tl_context *context, const char *step, const char *value,
                              const tl_image *from, tl_image *to) {
    tl_pipeline *pipeline;
    TL_TRY(tl_pipeline_create(&pipeline));
    tl_status status = tl_pipeline_add(pipeline, step, value);
    if (status == TL_OK)
        status = tl_run_images(context, pipeline, &from, &to, 1, NULL);
    tl_pipeline_free(pipeline);
    return status;
}

tl_status tl_resize(tl_context *context, const tl_image *from, tl_image *to, tl_filter filter) {
    static const char *const names[] = {"lanczos3", "bicubic", "hamming",  "bilinear",
                                        "box",      "nearest", "lanczos2", "lanczos4",
                                        "mitchell", "mks2013", "mks2021"};
    if (!from || !to)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_resize: an image is NULL");
    if ((unsigned)filter >= TL_COUNT(names))
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_resize: %d is no filter", (int)filter);
    char value[96];
    const tl_image_desc *size = &to->desc;
    snprintf(value, sizeof value, "%" PRId64 "x%" PRId64 "x%" PRId64 ",filter=%s", size->width,
             size->height, from->desc.kind == TL_KIND_3D ? size->slices : from->desc.slices,
             names[filter]);
    return run_one_step(context, "resize", value, from, to);
}

tl_status tl_convert(tl_context *context, const tl_image *from, tl_image *to) {
    if (!from || !to)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_convert: an image is NULL");
    char value[96];
    snprintf(value, sizeof value, "%s,alpha=%s", tl_format_text(to->desc.format).text,
             to->desc.flags & TL_IMAGE_PREMULTIPLIED ? "premultiplied" : "straight");
    return run_one_step(context, "convert", value, from, to);
}
