/* Destinations that are stored as patches. */
#include "api/image.h"
#include "base/numbers.h"

#include <inttypes.h>

typedef struct held_patches {
    tl_patch_layout layout; /* first, so that the view leads here */
    tl_image *copies[];
} held_patches;

static void release(tl_image *image) {
    held_patches *held = (held_patches *)image->view.patches;
    for (uint32_t i = 0; i < held->layout.copies; i++)
        tl_image_free(held->copies[i]);
    tl_free(held);
}

static tl_status check_first(const tl_image *first, int64_t columns, int64_t merge) {
    const tl_view *view = &first->view;
    const uint64_t places = (view->is_pointer ? (uintptr_t)view->base : 0) + (uint64_t)view->offset;
    const int64_t strides =
        view->x_stride | view->y_stride | view->channel_stride | view->slice_stride;
    if (view->yuv || view->patches || view->memory == TL_MEMORY_OPENCL_IMAGE ||
        view->pixel.channels > TL_MAX_CHANNELS || (places | (uint64_t)strides) % view->pixel.sample)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "patches must be plain memory, with up to four aligned samples a pixel");
    if (tl_view_overlaps_itself(view))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the patches' strides make their pixels overlap");
    if (columns < 1 || merge < 1 || view->slices > INT32_MAX || view->slices % columns ||
        columns % merge || view->slices / columns % merge)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "%" PRId64 " patches do not fill rows of %" PRId64 " in squares of %" PRId64,
                       view->slices, columns, merge);
    return tl_check_size(columns * view->width, view->slices / columns * view->height, 1,
                         UINT64_MAX);
}

static int64_t distance_to(const tl_view *first, const tl_view *other) {
    return (int64_t)((uintptr_t)other->base - (uintptr_t)first->base) + other->offset -
           first->offset;
}

static tl_status check_copy(tl_image *const *patches, size_t index) {
    if (!patches[index] || patches[index]->desc.flags & TL_IMAGE_READ_ONLY)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the patches are NULL or read-only");
    if (index == 0)
        return TL_OK;
    const tl_view *first = &patches[0]->view, *copy = &patches[index]->view;
    const int64_t step = distance_to(first, &patches[1]->view);
    tl_view expected = *first;
    expected.offset += (int64_t)index * step;
    if (patches[index]->desc.format != patches[0]->desc.format ||
        step % (int64_t)first->pixel.sample || patches[index]->gpu != patches[0]->gpu ||
        !tl_views_coincide(&expected, copy) || tl_views_overlap(first, copy))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "copies of patches must be alike, apart and evenly spaced in one memory");
    return TL_OK;
}

tl_status tl_image_from_patches(tl_image *const *patches, size_t count, int64_t columns,
                                int64_t merge, tl_image **image) {
    enum { MOST_COPIES = 16 };
    if (image)
        *image = NULL;
    if (!patches || !image || count < 1 || count > MOST_COPIES)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_image_from_patches: it takes 1 to %d images",
                       MOST_COPIES);
    for (size_t i = 0; i < count; i++)
        TL_TRY(check_copy(patches, i));
    TL_TRY(check_first(patches[0], columns, merge));
    const tl_view *first = &patches[0]->view;
    tl_shape shape = tl_shape_of_desc(&patches[0]->desc);
    shape.kind = TL_KIND_2D;
    shape.width *= columns;
    shape.height *= shape.slices / columns;
    shape.slices = 1;
    const tl_image_desc desc = tl_desc_of_shape(&shape);
    held_patches *held = tl_allocate(1, sizeof *held + count * sizeof(tl_image *));
    const tl_status status = held ? tl_image_new(&desc, patches[0]->gpu, first->memory, first->base,
                                                 first->offset, image)
                                  : TL_ERROR_MEMORY;
    if (status != TL_OK) {
        tl_free(held);
        return status;
    }
    held->layout = (tl_patch_layout){first->x_stride,
                                     first->y_stride,
                                     first->channel_stride,
                                     first->slice_stride,
                                     distance_to(first, &patches[count > 1]->view),
                                     (uint32_t)first->width,
                                     (uint32_t)first->height,
                                     (uint32_t)columns,
                                     (uint32_t)(first->slices / columns),
                                     (uint32_t)merge,
                                     (uint32_t)count};
    for (size_t i = 0; i < count; i++)
        (held->copies[i] = patches[i])->references++;
    tl_view *view = &(*image)->view;
    view->x_stride = view->y_stride = view->slice_stride = view->channel_stride = 0;
    view->patches = &held->layout;
    (*image)->release = release;
    return TL_OK;
}
