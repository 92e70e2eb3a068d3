/* Where the pixels of an image lie that is stored as patches. It is written once for C, OpenCL C
 * and CUDA, and follows image/arithmetic.h. */
#ifndef TL_IMAGE_PATCH_LAYOUT_H
#define TL_IMAGE_PATCH_LAYOUT_H

#ifndef TL_FUNCTION
#include "image/arithmetic.h"
#endif

typedef struct tl_patch_layout {
    int64_t x_stride, y_stride, channel_stride; /* inside a patch */
    int64_t patch_stride, copy_stride;
    uint32_t width, height; /* of a patch */
    uint32_t columns, rows; /* of patches; multiples of `merge` */
    uint32_t merge, copies;
} tl_patch_layout;

/* From the first sample of the first patch to that of pixel (x, y). */
TL_FUNCTION int64_t tl_patch_offset(const tl_patch_layout *layout, uint32_t x, uint32_t y) {
    const uint32_t merge = layout->merge, column = x / layout->width, row = y / layout->height;
    const uint32_t across = column % merge, down = row % merge;
    const uint32_t patch =
        (row - down) * layout->columns + (column - across + down) * merge + across;
    return patch * layout->patch_stride + (y - row * layout->height) * layout->y_stride +
           (x - column * layout->width) * layout->x_stride;
}

#endif
