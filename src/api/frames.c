/* Images that show video frames. */
#include "api/image.h"
#include "base/numbers.h"
#include "image/yuv.h"

#include <inttypes.h>

typedef struct held_frame {
    tl_yuv frame; /* first, so that the view leads here */
    tl_image *planes[TL_YUV_MOST_PLANES];
} held_frame;

static void release_frame(tl_image *image) {
    held_frame *held = (held_frame *)image->view.yuv;
    for (int i = 0; i < TL_YUV_MOST_PLANES; i++)
        tl_image_free(held->planes[i]);
    tl_free(held);
}

/* Its rows as samples, whatever its channels. */
static tl_status samples_of(const tl_image *plane, const tl_image *first, int sample,
                            tl_view *view) {
    if (!plane)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a plane is NULL");
    *view = plane->view;
    if (view->memory != first->view.memory || plane->gpu != first->gpu ||
        view->slices != first->view.slices)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "the planes must lie in one kind of memory, with as many slices");
    if ((int)view->pixel.sample != sample)
        return TL_FAIL(TL_ERROR_ARGUMENT, "its samples have %d bits, but a plane's have %d",
                       8 * sample, 8 * view->pixel.sample);
    if (view->memory == TL_MEMORY_OPENCL_IMAGE || !tl_view_has_packed_rows(view) ||
        ((uintptr_t)view->base | (uint64_t)(view->offset | view->y_stride | view->slice_stride)) %
            (unsigned)sample)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "each row of a plane must be one run of aligned samples in a buffer");
    view->width *= view->pixel.channels;
    view->pixel.channels = 1;
    view->x_stride = view->channel_stride = sample;
    return TL_OK;
}

static tl_status split_stack(tl_yuv_format format, const tl_view *all, tl_yuv *frame) {
    const tl_yuv_layout *layout = &format.layout;
    const int64_t halves = 2 + (4 >> (layout->across_shift + layout->down_shift));
    const int64_t height = 2 * all->height / halves;
    if (2 * all->height % halves || all->width & layout->across_shift ||
        height & layout->down_shift)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "%" PRId64 " rows of %" PRId64
                       " samples are not a frame with even sides above its chroma, which is %g "
                       "times as tall: give the planes apart",
                       all->height, all->width, (double)halves / 2);
    if (layout->planes == 3 && all->y_stride != tl_view_row_bytes(all))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "three planes in one image need tight rows: give them apart");
    *frame = tl_yuv_of(format, all->width, height, all->slices);
    tl_yuv_lay_out(frame, 0, all);
    for (int i = 0; i < layout->planes; i++) {
        frame->planes[i].slice_stride = all->slice_stride;
        if (layout->planes == 2)
            frame->planes[i] =
                tl_view_crop(all, (tl_rect){0, i * height, all->width, frame->planes[i].height});
    }
    return TL_OK;
}

static tl_status take_planes(tl_yuv_format format, const tl_view *planes, size_t count,
                             tl_yuv *frame) {
    const tl_yuv_layout *layout = &format.layout;
    if (count == 1 && layout->planes > 1)
        return split_stack(format, planes, frame);
    *frame = tl_yuv_of(format, tl_max(planes->width / layout->luma_step, 1), planes->height,
                       planes->slices);
    for (size_t i = 0; i < count; i++) {
        const tl_view *wanted = &frame->planes[i];
        if (planes[i].width != wanted->width || planes[i].height != wanted->height)
            return TL_FAIL(TL_ERROR_ARGUMENT,
                           "plane %zu has %" PRId64 " rows of %" PRId64 " samples, where %" PRId64
                           " of %" PRId64 " are needed",
                           i, planes[i].height, planes[i].width, wanted->height, wanted->width);
        frame->planes[i] = planes[i];
    }
    return TL_OK;
}

static tl_status describe_frame(const char *text, tl_image *const *planes, size_t count,
                                tl_yuv *frame) {
    tl_yuv_format format;
    tl_view views[TL_YUV_MOST_PLANES];
    TL_TRY(tl_yuv_parse(text, &format));
    if (!format.layout.planes)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the format names none of " TL_YUV_NAMES);
    if (count != 1 && count != (size_t)format.layout.planes)
        return TL_FAIL(TL_ERROR_ARGUMENT, "it has %d plane%s, not %zu", format.layout.planes,
                       format.layout.planes > 1 ? "s" : "", count);
    for (size_t i = 0; i < count; i++)
        TL_TRY(samples_of(planes[i], planes[0], format.layout.sample, &views[i]));
    TL_TRY(take_planes(format, views, count, frame));
    return tl_check_size(frame->width, frame->height, frame->planes->slices, UINT64_MAX);
}

tl_status tl_image_of_frame(const tl_yuv *frame, tl_gpu *gpu, tl_image **image) {
    const tl_view view = tl_yuv_view(frame);
    const tl_shape shape = tl_yuv_shape(frame);
    tl_image_desc desc = tl_desc_of_shape(&shape);
    desc.flags |= TL_IMAGE_READ_ONLY;
    TL_TRY(tl_image_new(&desc, gpu, view.memory, view.base, view.offset, image));
    (*image)->view = view;
    return TL_OK;
}

tl_status tl_image_from_yuv(const char *format, tl_image *const *planes, size_t count,
                            tl_image **image) {
    if (image)
        *image = NULL;
    if (!format || !planes || !image)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_image_from_yuv: an argument is NULL");
    held_frame *held = TL_NEW(held_frame);
    if (!held)
        return TL_ERROR_MEMORY;
    tl_status status = describe_frame(format, planes, count, &held->frame);
    if (status != TL_OK)
        status = TL_FAIL_IN(status, "%.*s", (int)strcspn(format, ","), format);
    else
        status = tl_image_of_frame(&held->frame, planes[0]->gpu, image);
    if (status != TL_OK) {
        tl_free(held);
        return status;
    }
    for (size_t i = 0; i < count; i++)
        (held->planes[i] = planes[i])->references++;
    (*image)->release = release_frame;
    return TL_OK;
}
