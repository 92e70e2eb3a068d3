#include "cpu/engine/layout.h"

#include "base/numbers.h"
#include "cpu/point.h"

#include <stdlib.h>
#include <string.h>

bool tl_view_has_plain_rows(const tl_view *view) {
    const uintptr_t unaligned = view->pixel.sample - 1;
    if (!tl_view_has_packed_rows(view) || ((uintptr_t)tl_view_row(view, 0, 0) & unaligned))
        return false;
    return view->height == 1 || (llabs(view->y_stride) >= tl_view_row_bytes(view) &&
                                 !((uintptr_t)view->y_stride & unaligned));
}

bool tl_view_has_plain_planes(const tl_view *view) {
    return view->pixel.channels > 1 && view->x_stride == view->pixel.sample &&
           view->channel_stride != 0;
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

/* Packs pixels that are padded, like Pillow's RGB, or whose channels go backwards. It gives how
 * many it did: it leaves the row's end, past which a shuffle would read. */
static int64_t shuffle_pixels(tl_isa isa, const tl_view *from, const uint8_t *theirs,
                              uint8_t *row) {
    const int64_t size = from->pixel.sample, pixel = tl_pixel_bytes(from->pixel);
    const int64_t step = from->x_stride, last = (from->pixel.channels - 1) * from->channel_stride;
    const int64_t lowest = tl_min(last, 0), span = llabs(last) + size;
    tl_shuffle plan = {0};
    const int64_t lane = sizeof plan.order;
    if (step < span || step > lane || tl_view_has_packed_rows(from))
        return 0;
    const int64_t count = from->width - tl_divide_up(TL_ROW_SLACK, step);
    const tl_pixel_kernels *kernels = tl_pixel_kernels_for(isa, from->width);
    if (!kernels || count <= 0)
        return 0;
    const int64_t pixels = lane / tl_max(step, pixel);
    for (int64_t x = 0, at = 0; x < pixels; x++)
        for (int c = 0; c < from->pixel.channels; c++)
            for (int64_t byte = 0; byte < size; byte++)
                plan.order[at++] = (uint8_t)(x * step + c * from->channel_stride - lowest + byte);
    plan.in_step = (int)(pixels * step);
    plan.out_step = (int)(pixels * pixel);
    kernels->shuffle(&plan, theirs + lowest, row, count * pixel);
    return count;
}

void tl_read_row(tl_isa isa, const tl_view *from, int64_t y, uint8_t *row) {
    const uint8_t *theirs = tl_view_row(from, y, 0);
    const tl_pixel_kernels *kernels = plane_kernels(isa, from, theirs);
    if (kernels) {
        kernels->join(theirs, from->channel_stride, from->pixel, from->width, row);
        return;
    }
    if (from->yuv && (kernels = tl_pixel_kernels_for(isa, from->width))) {
        kernels->convert_yuv(from, y, row);
        return;
    }
    const int64_t done = shuffle_pixels(isa, from, theirs, row);
    const tl_view whole = one_row(from, y);
    const tl_view source = tl_view_crop(&whole, (tl_rect){done, 0, from->width - done, 1});
    const tl_view destination = packed_row(row + done * tl_pixel_bytes(from->pixel), &source);
    tl_view_copy(&source, &destination);
}

/* Runs are short, and a call of memcpy would take longer than they do. */
static void copy_run(uint8_t *to, const uint8_t *from, size_t bytes) {
    enum { PIECE = 16, LONG = 512 };
    if (bytes < PIECE || bytes > LONG) {
        memcpy(to, from, bytes);
        return;
    }
    for (size_t at = 0; at + PIECE < bytes; at += PIECE)
        memcpy(to + at, from + at, PIECE);
    memcpy(to + bytes - PIECE, from + bytes - PIECE, PIECE);
}

/* Of pixels from x on, which `strip` has in as many planes as the patches. */
static void write_runs(const uint8_t *strip, int planes, const tl_view *to, tl_rect part) {
    const tl_patch_layout *layout = to->patches;
    const uint32_t first = (uint32_t)(to->at.x + part.x), y = (uint32_t)(to->at.y + part.y);
    for (int64_t x = 0, count; x < part.width; x += count) {
        uint8_t *run = tl_view_row(to, 0, 0) + tl_patch_offset(layout, first + (uint32_t)x, y);
        count = tl_min(layout->width - (x ? 0 : first % layout->width), part.width - x);
        for (int c = 0; c < planes; c++)
            for (uint32_t copy = 0; copy < layout->copies; copy++)
                copy_run(run + c * layout->channel_stride + copy * layout->copy_stride,
                         strip + (c * part.width + x) * layout->x_stride,
                         (size_t)(count * layout->x_stride));
    }
}

/* False unless each patch has packed or planar rows. */
static bool write_patches(tl_isa isa, const uint8_t *row, const tl_view *to, int64_t y) {
    enum { STRIP = 1024 };
    tl_view patch = tl_view_of_patch_row(to, 0, y);
    patch.width = STRIP;
    if (tl_view_has_packed_rows(&patch)) {
        write_runs(row, 1, to, (tl_rect){0, y, to->width, 1});
        return true;
    }
    _Alignas(TL_ALIGNMENT) uint8_t planes[sizeof(float) * TL_MAX_CHANNELS * STRIP];
    const int64_t count = patch.width = tl_min(STRIP, to->width);
    const tl_pixel_kernels *kernels = plane_kernels(isa, &patch, planes);
    for (int64_t done = 0; kernels && done < to->width; done += count) {
        /* The kernels take no short row, so a short last strip overlaps the one before it. */
        const int64_t part = tl_clamp(to->width - done, kernels->group, count);
        const int64_t x = tl_min(done, to->width - part);
        kernels->split(row + x * tl_pixel_bytes(to->pixel), to->pixel, part, planes,
                       part * to->pixel.sample);
        write_runs(planes, to->pixel.channels, to, (tl_rect){x, y, part, 1});
    }
    return kernels != NULL;
}

void tl_write_row(tl_isa isa, const uint8_t *row, const tl_view *to, int64_t y) {
    if (to->patches && write_patches(isa, row, to, y))
        return;
    uint8_t *theirs = tl_view_row(to, y, 0);
    const tl_pixel_kernels *kernels = plane_kernels(isa, to, theirs);
    if (kernels) {
        kernels->split(row, to->pixel, to->width, theirs, to->channel_stride);
        return;
    }
    const tl_view source = packed_row(row, to), destination = one_row(to, y);
    tl_view_copy(&source, &destination);
}
