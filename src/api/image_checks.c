/* Runs from image to image. */
#include "api/image_checks.h"

#include "base/numbers.h"
#include "run/execute.h"

#include <inttypes.h>
#include <stdio.h>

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

static tl_status prepare(tl_context *context, const tl_pipeline *pipeline, const tl_image *from,
                         const tl_image *to, tl_work *work) {
    TL_TRY(tl_check_image_device(context, from));
    const tl_plan_request request = {.pipeline = pipeline, .input = tl_shape_of_desc(&from->desc)};
    TL_TRY(tl_context_plan(context, &request, &work->plan));
    TL_TRY(tl_check_destination(context, to, &work->plan->output));
    TL_TRY(tl_check_overlap(work->plan, from, to));
    const tl_view source = tl_image_view_for(context, from);
    work->from = tl_view_crop(&source, work->plan->window);
    work->to = tl_image_view_for(context, to);
    return TL_OK;
}

typedef struct preparation {
    tl_context *context;
    const tl_pipeline *pipeline;
    const tl_image *const *from;
    tl_image *const *to;
    tl_work *work;
    size_t count;
} preparation;

/* Making a plan takes about as long as waking a thread, and finding one far less. */
enum { IMAGES_PER_TASK = 16 };

static tl_status prepare_some(void *argument, size_t task) {
    const preparation *all = argument;
    for (size_t i = task * IMAGES_PER_TASK; i < all->count && i < (task + 1) * IMAGES_PER_TASK;
         i++) {
        const tl_status status =
            prepare(all->context, all->pipeline, all->from[i], all->to[i], &all->work[i]);
        if (status != TL_OK)
            return all->count > 1 ? TL_FAIL_IN(status, "image %zu", i) : status;
    }
    return TL_OK;
}

static tl_status run(preparation *all, tl_monitor *monitor) {
    tl_context *context = all->context;
    if ((monitor->options.flags & TL_RUN_ON_QUEUE) && !context->gpu)
        return TL_FAIL(TL_ERROR_ARGUMENT, "TL_RUN_ON_QUEUE needs a context on a GPU, not on %s",
                       context->device);
    TL_TRY(tl_parallel(context->pool, monitor, (all->count + IMAGES_PER_TASK - 1) / IMAGES_PER_TASK,
                       prepare_some, all));
    tl_gpu *gpu;
    TL_TRY(tl_context_choose(context, all->work->plan, (double)all->count, &gpu));
    return tl_execute(context, gpu, all->work, all->count, monitor, 1);
}

tl_status tl_run_images(tl_context *context, const tl_pipeline *pipeline,
                        const tl_image *const *from, tl_image *const *to, size_t count,
                        const tl_run_options *options) {
    if (!context || (count && (!from || !to)))
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_run_images: the context or a list is NULL");
    tl_monitor monitor;
    TL_TRY(tl_monitor_start(&monitor, options));
    if (count == 0)
        return TL_OK;
    tl_work only = {0}, *work = count == 1 ? &only : tl_allocate(count, sizeof *work);
    if (!work)
        return TL_ERROR_MEMORY;
    const tl_status status =
        run(&(preparation){context, pipeline, from, to, work, count}, &monitor);
    for (size_t i = 0; i < count; i++)
        tl_plan_release(work[i].plan);
    if (work != &only)
        tl_free(work);
    return tl_monitor_finish(&monitor, status);
}
