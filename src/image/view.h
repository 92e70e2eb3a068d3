/* Words in memory, with their strides: all that a back end knows of an image. */
#ifndef TL_IMAGE_VIEW_H
#define TL_IMAGE_VIEW_H

#include "image/patch_layout.h"
#include "image/shape.h"

typedef struct tl_rect {
    int64_t x, y, width, height;
} tl_rect;

typedef struct tl_frame {
    int64_t width, height;
    tl_pixel pixel;
} tl_frame;

/* Strides are in bytes, of any sign and alignment; a source's may be 0. Only the samples may be
 * written. The bytes between a view's lowest and highest may be read. */
typedef struct tl_view {
    tl_memory memory;
    bool is_pointer; /* device memory whose `base` is an address, so that views can be compared */
    void *base;      /* a host pointer, a CUDA pointer or a cl_mem */
    int64_t offset;  /* from `base` to sample (0, 0, 0, 0) */
    tl_pixel pixel;
    int64_t width, height, slices;
    int64_t x_stride, y_stride, slice_stride, channel_stride;
    /* If this is set, the pixels are those of that frame from `at` on, and every stride is 0. */
    const struct tl_yuv *yuv;
    /* The same for a destination that is stored as patches, the first of which is at `offset`. */
    const tl_patch_layout *patches;
    struct {
        int32_t x, y, slice;
    } at;
} tl_view;
/* An OpenCL image object has no strides of its own. Its views use the tight ones of the whole
 * object, so that `offset` tells their origin. */

static inline bool tl_view_on_host(const tl_view *view) {
    return view->memory == TL_MEMORY_HOST || view->memory == TL_MEMORY_PINNED;
}

static inline uint8_t *tl_view_row(const tl_view *view, int64_t y, int64_t slice) {
    return (uint8_t *)view->base + (view->offset + y * view->y_stride + slice * view->slice_stride);
}

static inline int64_t tl_view_row_bytes(const tl_view *view) {
    return view->width * tl_pixel_bytes(view->pixel);
}

/* Whether each row is one run of interleaved pixels. */
static inline bool tl_view_has_packed_rows(const tl_view *view) {
    return !view->patches && (view->width == 1 || view->x_stride == tl_pixel_bytes(view->pixel)) &&
           (view->pixel.channels == 1 || view->channel_stride == view->pixel.sample);
}

tl_view tl_view_of_desc(const tl_image_desc *desc, tl_memory memory, void *base, int64_t offset);
/* Interleaved rows, slice after slice; a `y_stride` of 0 is tight. */
tl_view tl_view_of_rows(tl_memory memory, void *base, tl_pixel pixel, int64_t width, int64_t height,
                        int64_t slices, int64_t y_stride);
/* Host memory as one row of bytes. */
static inline tl_view tl_view_of_bytes(void *base, size_t count) {
    return tl_view_of_rows(TL_MEMORY_HOST, base, (tl_pixel){TL_U8, 1}, (int64_t)count, 1, 1, 0);
}

/* Tight rows in new host memory, whose `base` the caller frees. */
tl_status tl_view_allocate(tl_frame frame, int64_t slices, tl_view *view);
tl_view tl_view_crop(const tl_view *view, tl_rect rect);
tl_view tl_view_slices(const tl_view *view, int64_t first, int64_t count);
tl_view tl_view_channels(const tl_view *view, int first, int count);
/* Rows become slices and slices rows, so that a vertical stage works along the depth. */
tl_view tl_view_swap_y_and_slices(const tl_view *view);

/* The bytes it touches lie in [*low, *high) from `base`. */
void tl_view_extent(const tl_view *view, int64_t *low, int64_t *high);
/* Whether two views may share a byte. Side-by-side regions of one image do not. */
bool tl_views_overlap(const tl_view *a, const tl_view *b);
/* Whether two of a view's own samples may share a byte, which no destination can have. */
bool tl_view_overlaps_itself(const tl_view *view);
/* Whether each pixel of `a` takes the bytes of the same pixel of `b`. */
bool tl_views_coincide(const tl_view *a, const tl_view *b);

/* The pixels from (x, y) on that lie in one patch's row, as a plain view of its first copy. */
tl_view tl_view_of_patch_row(const tl_view *view, int64_t x, int64_t y);

/* Between host views of one size and pixel. */
void tl_view_copy(const tl_view *from, const tl_view *to);

#endif
