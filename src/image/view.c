#include "image/view.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "image/yuv.h"

#include <stdlib.h>
#include <string.h>

enum { AXES = 4 };

typedef struct axis {
    int64_t stride, count;
} axis;

tl_view tl_view_of_desc(const tl_image_desc *desc, tl_memory memory, void *base, int64_t offset) {
    return (tl_view){.memory = memory,
                     .base = base,
                     .offset = offset,
                     .pixel = tl_format_pixel(desc->format),
                     .width = desc->width,
                     .height = desc->height,
                     .slices = desc->slices,
                     .x_stride = desc->x_stride,
                     .y_stride = desc->y_stride,
                     .slice_stride = desc->slice_stride,
                     .channel_stride = desc->channel_stride};
}

tl_view tl_view_of_rows(tl_memory memory, void *base, tl_pixel pixel, int64_t width, int64_t height,
                        int64_t slices, int64_t y_stride) {
    if (y_stride == 0)
        y_stride = width * tl_pixel_bytes(pixel);
    return (tl_view){.memory = memory,
                     .base = base,
                     .pixel = pixel,
                     .width = width,
                     .height = height,
                     .slices = slices,
                     .x_stride = tl_pixel_bytes(pixel),
                     .y_stride = y_stride,
                     .slice_stride = y_stride * height,
                     .channel_stride = pixel.sample};
}

tl_status tl_view_allocate(tl_frame frame, int64_t slices, tl_view *view) {
    *view =
        tl_view_of_rows(TL_MEMORY_HOST, NULL, frame.pixel, frame.width, frame.height, slices, 0);
    view->base = tl_allocate_aligned((size_t)view->slice_stride, (size_t)slices);
    return view->base ? TL_OK : TL_ERROR_MEMORY;
}

tl_view tl_view_crop(const tl_view *view, tl_rect rect) {
    tl_view part = *view;
    part.offset += rect.x * view->x_stride + rect.y * view->y_stride;
    part.at.x += view->yuv || view->patches ? (int32_t)rect.x : 0;
    part.at.y += view->yuv || view->patches ? (int32_t)rect.y : 0;
    part.width = rect.width;
    part.height = rect.height;
    return part;
}

tl_view tl_view_slices(const tl_view *view, int64_t first, int64_t count) {
    tl_view part = *view;
    part.offset += first * view->slice_stride;
    part.at.slice += view->yuv ? (int32_t)first : 0;
    part.slices = count;
    return part;
}

tl_view tl_view_channels(const tl_view *view, int first, int count) {
    tl_view part = *view;
    part.offset += first * view->channel_stride;
    part.pixel.channels = count;
    return part;
}

tl_view tl_view_swap_y_and_slices(const tl_view *view) {
    tl_view swapped = *view;
    swapped.height = view->slices;
    swapped.slices = view->height;
    swapped.y_stride = view->slice_stride;
    swapped.slice_stride = view->y_stride;
    return swapped;
}

static void list_axes(const tl_view *view, axis axes[AXES]) {
    axes[0] = (axis){view->channel_stride, view->pixel.channels};
    axes[1] = (axis){view->x_stride, view->width};
    axes[2] = (axis){view->y_stride, view->height};
    axes[3] = (axis){view->slice_stride, view->slices};
}

void tl_view_extent(const tl_view *view, int64_t *low, int64_t *high) {
    axis axes[AXES];
    list_axes(view, axes);
    *low = view->offset;
    *high = view->offset + view->pixel.sample;
    for (int i = 0; i < AXES; i++) {
        const int64_t reach = axes[i].stride * (axes[i].count - 1);
        *(reach < 0 ? low : high) += reach;
    }
}

/* The axes that have more than one step, from the shortest stride up, without their signs. */
static int sort_axes(const tl_view *view, axis sorted[AXES]) {
    axis axes[AXES];
    list_axes(view, axes);
    int count = 0;
    for (int i = 0; i < AXES; i++) {
        if (axes[i].count == 1)
            continue;
        const axis next = {llabs(axes[i].stride), axes[i].count};
        int at = count++;
        for (; at > 0 && sorted[at - 1].stride > next.stride; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = next;
    }
    return count;
}

bool tl_view_overlaps_itself(const tl_view *view) {
    axis axes[AXES];
    const int count = view->patches ? 0 : sort_axes(view, axes); /* those were checked */
    int64_t span = view->pixel.sample;
    for (int i = 0; i < count; i++) {
        if (axes[i].stride < span)
            return true;
        span += axes[i].stride * (axes[i].count - 1);
    }
    return false;
}

/* How many bytes of each `period` a view can touch, from its lowest. */
static int64_t span_within(const axis *axes, int count, int64_t sample, int64_t period) {
    int64_t span = sample;
    for (int i = 0; i < count; i++)
        span += axes[i].stride % period * (axes[i].count - 1);
    return span;
}

/* False if they lie in different memories. Distinct cl_mem handles are distinct memory, however
 * close their addresses. */
static bool distance_between(const tl_view *a, const tl_view *b, int64_t *distance) {
    *distance = (int64_t)((uintptr_t)b->base - (uintptr_t)a->base);
    if (tl_view_on_host(a) || tl_view_on_host(b))
        return tl_view_on_host(a) && tl_view_on_host(b);
    return a->memory == b->memory && (*distance == 0 || (a->is_pointer && b->is_pointer));
}

/* One copy of them all, as an array. */
static tl_view array_of_patches(const tl_view *view, uint32_t copy) {
    const tl_patch_layout *layout = view->patches;
    return (tl_view){view->memory,         view->is_pointer,
                     view->base,           view->offset + copy * layout->copy_stride,
                     view->pixel,          layout->width,
                     layout->height,       (int64_t)layout->columns * layout->rows,
                     layout->x_stride,     layout->y_stride,
                     layout->patch_stride, .channel_stride = layout->channel_stride};
}

static bool overlaps_patches(const tl_view *view, const tl_view *patched) {
    for (uint32_t copy = 0; copy < patched->patches->copies; copy++) {
        const tl_view array = array_of_patches(patched, copy);
        if (tl_views_overlap(view, &array))
            return true;
    }
    return false;
}

bool tl_views_overlap(const tl_view *a, const tl_view *b) {
    int64_t distance, a_low, a_high, b_low, b_high;
    if (b->patches)
        return overlaps_patches(a, b);
    for (int i = 0; a->yuv && i < a->yuv->format.layout.planes; i++)
        if (tl_views_overlap(&a->yuv->planes[i], b))
            return true;
    if (!distance_between(a, b, &distance))
        return false;
    tl_view_extent(a, &a_low, &a_high);
    tl_view_extent(b, &b_low, &b_high);
    if (b_low + distance >= a_high || b_high + distance <= a_low)
        return false;
    /* They are still apart if they keep to different parts of some stride. */
    axis a_axes[AXES], b_axes[AXES];
    const int a_count = sort_axes(a, a_axes), b_count = sort_axes(b, b_axes);
    for (int i = 0; i < a_count + b_count; i++) {
        const int64_t period = i < a_count ? a_axes[i].stride : b_axes[i - a_count].stride;
        if (period == 0)
            continue;
        const int64_t start = ((b_low + distance - a_low) % period + period) % period;
        if (span_within(a_axes, a_count, a->pixel.sample, period) <= start &&
            start + span_within(b_axes, b_count, b->pixel.sample, period) <= period)
            return false;
    }
    return true;
}

bool tl_views_coincide(const tl_view *a, const tl_view *b) {
    int64_t distance;
    if (b->patches || !distance_between(a, b, &distance) || a->offset != b->offset + distance)
        return false;
    const bool same_bytes = tl_same_pixel(a->pixel, b->pixel)
                                ? a->pixel.channels == 1 || a->channel_stride == b->channel_stride
                                : tl_pixel_bytes(a->pixel) == tl_pixel_bytes(b->pixel) &&
                                      tl_view_has_packed_rows(a) && tl_view_has_packed_rows(b);
    return same_bytes && a->width == b->width && a->height == b->height && a->slices == b->slices &&
           (a->width == 1 || a->x_stride == b->x_stride) &&
           (a->height == 1 || a->y_stride == b->y_stride) &&
           (a->slices == 1 || a->slice_stride == b->slice_stride);
}

static inline void copy_samples(const tl_view *from, const uint8_t *in, const tl_view *to,
                                uint8_t *out, size_t sample) {
    const int64_t width = from->width, in_step = from->x_stride, out_step = to->x_stride;
    for (int c = 0; c < from->pixel.channels; c++)
        for (int64_t x = 0; x < width; x++)
            memcpy(out + (c * to->channel_stride + x * out_step),
                   in + (c * from->channel_stride + x * in_step), sample);
}

static inline void copy_pixels(const tl_view *from, const uint8_t *in, const tl_view *to,
                               uint8_t *out, size_t bytes) {
    const int64_t width = from->width, in_step = from->x_stride, out_step = to->x_stride;
    for (int64_t x = 0; x < width; x++)
        memcpy(out + x * out_step, in + x * in_step, bytes);
}

static void copy_row(const tl_view *from, const uint8_t *in, const tl_view *to, uint8_t *out) {
    const bool has_whole_pixels =
        from->channel_stride == from->pixel.sample && to->channel_stride == to->pixel.sample;
    const int bytes = has_whole_pixels ? tl_pixel_bytes(from->pixel) : 0;
    if (tl_view_has_packed_rows(from) && tl_view_has_packed_rows(to))
        memmove(out, in, (size_t)tl_view_row_bytes(from));
    else if (bytes == 4)
        copy_pixels(from, in, to, out, 4);
    else if (bytes == 8)
        copy_pixels(from, in, to, out, 8);
    else if (bytes == 16)
        copy_pixels(from, in, to, out, 16);
    else if (from->pixel.sample == TL_U8) /* constant sizes make each memcpy one move */
        copy_samples(from, in, to, out, TL_U8);
    else if (from->pixel.sample == TL_U16)
        copy_samples(from, in, to, out, TL_U16);
    else
        copy_samples(from, in, to, out, TL_F32);
}

tl_view tl_view_of_patch_row(const tl_view *view, int64_t x, int64_t y) {
    const uint32_t column = (uint32_t)(view->at.x + x);
    tl_view run = array_of_patches(view, 0);
    run.offset += tl_patch_offset(view->patches, column, (uint32_t)(view->at.y + y));
    run.width = tl_min(run.width - column % view->patches->width, view->width - x);
    run.height = run.slices = 1;
    return run;
}

static void copy_to_patches(const tl_view *from, const tl_view *to) {
    for (int64_t y = 0; y < to->height; y++)
        for (int64_t x = 0; x < to->width;) {
            tl_view run = tl_view_of_patch_row(to, x, y);
            const tl_view part = tl_view_crop(from, (tl_rect){x, y, run.width, 1});
            for (uint32_t copy = 0; copy < to->patches->copies; copy++) {
                tl_view_copy(&part, &run);
                run.offset += to->patches->copy_stride;
            }
            x += run.width;
        }
}

void tl_view_copy(const tl_view *from, const tl_view *to) {
    if (to->patches) {
        copy_to_patches(from, to);
        return;
    }
    if (from->yuv) {
        tl_yuv_copy(from, to);
        return;
    }
    for (int64_t slice = 0; slice < from->slices; slice++)
        for (int64_t y = 0; y < from->height; y++)
            copy_row(from, tl_view_row(from, y, slice), to, tl_view_row(to, y, slice));
}
