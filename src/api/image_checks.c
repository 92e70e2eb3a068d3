#include "api/image_checks.h"

tl_status tl_check_image_device(const tl_context *context, const tl_image *image) {
    if (!image)
        return TL_FAIL(TL_ERROR_ARGUMENT, "an image is NULL");
    if (tl_view_on_host(&image->view) || image->gpu == context->gpu)
        return TL_OK;
    return TL_FAIL(TL_ERROR_ARGUMENT,
                   "the image is on %s through another context than this one (%s): make or wrap "
                   "it with this context",
                   tl_gpu_info(image->gpu)->name, context->device);
}

tl_status tl_check_destination(const tl_context *context, const tl_image *to,
                               const tl_shape *shape) {
    TL_TRY(tl_check_image_device(context, to));
    const tl_shape given = tl_shape_of_desc(&to->desc);
    if (given.width != shape->width || given.height != shape->height ||
        given.slices != shape->slices || given.format != shape->format ||
        given.premultiplied != shape->premultiplied)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the destination is %s, but the result is %s",
                       tl_shape_text(&given).text, tl_shape_text(shape).text);
    if (to->desc.flags & TL_IMAGE_READ_ONLY)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the destination is read-only");
    if (tl_view_overlaps_itself(&to->view))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the destination's strides make its pixels overlap");
    return TL_OK;
}

tl_status tl_check_overlap(const tl_plan *plan, const tl_image *from, const tl_image *to) {
    if (!tl_views_overlap(&from->view, &to->view) ||
        (tl_plan_is_pointwise(plan) && tl_views_coincide(&from->view, &to->view)))
        return TL_OK;
    const tl_shape source = tl_shape_of_desc(&from->desc),
                   destination = tl_shape_of_desc(&to->desc);
    return TL_FAIL(TL_ERROR_ARGUMENT,
                   "the destination (%s) overlaps the source (%s): only steps that work pixel by "
                   "pixel can run in place, on exactly the same pixels",
                   tl_shape_text(&destination).text, tl_shape_text(&source).text);
}

tl_view tl_image_view_for(const tl_context *context, const tl_image *image) {
    tl_view view = image->view;
    if (view.memory == TL_MEMORY_PINNED && image->gpu != context->gpu)
        view.memory = TL_MEMORY_HOST;
    return view;
}
