#include "cpu/layout.h"

#include "cpu/point.h"

#include <stdlib.h>

bool tl_view_has_plain_rows(const tl_view *view) {
    const uintptr_t unaligned = view->pixel.sample - 1;
    if (!tl_view_has_packed_rows(view) || ((uintptr_t)tl_view_row(view, 0, 0) & unaligned))
        return false;
    return view->height == 1 || (llabs(view->y_stride) >= tl_view_row_bytes(view) &&
                                 !((uintptr_t)view->y_stride & unaligned));
}

static tl_view one_row(const tl_view *view, int64_t y) {
    tl_view row = tl_view_crop(view, (tl_rect){0, y, view->width, 1});
    row.slices = 1;
    return row;
}

static tl_view packed_row(const uint8_t *row, const tl_view *like) {
    return tl_view_of_rows(TL_MEMORY_HOST, (void *)row, like->pixel, like->width, 1, 1, 0);
}

/* NULL unless the row is aligned planes that the kernels can take. */
static const tl_pixel_kernels *plane_kernels(tl_isa isa, const tl_view *view, const uint8_t *row) {
    const uintptr_t unaligned = view->pixel.sample - 1;
    if (view->pixel.channels == 1 || view->x_stride != view->pixel.sample ||
        (((uintptr_t)row | (uintptr_t)view->channel_stride) & unaligned))
        return NULL;
    return tl_pixel_kernels_for(isa, view->width);
}

void tl_read_row(tl_isa isa, const tl_view *from, int64_t y, uint8_t *row) {
    const uint8_t *theirs = tl_view_row(from, y, 0);
    const tl_pixel_kernels *kernels = plane_kernels(isa, from, theirs);
    if (kernels) {
        kernels->join(theirs, from->channel_stride, from->pixel, from->width, row);
        return;
    }
    const tl_view source = one_row(from, y), destination = packed_row(row, from);
    tl_view_copy(&source, &destination);
}

void tl_write_row(tl_isa isa, const uint8_t *row, const tl_view *to, int64_t y) {
    uint8_t *theirs = tl_view_row(to, y, 0);
    const tl_pixel_kernels *kernels = plane_kernels(isa, to, theirs);
    if (kernels) {
        kernels->split(row, to->pixel, to->width, theirs, to->channel_stride);
        return;
    }
    const tl_view source = packed_row(row, to), destination = one_row(to, y);
    tl_view_copy(&source, &destination);
}
