/* The public image: a view, with a share in whatever owns its pixels. */
#ifndef TL_API_IMAGE_H
#define TL_API_IMAGE_H

#include "gpu/gpu.h"

struct tl_image {
    tl_image_desc desc;
    tl_view view;
    tl_gpu *gpu; /* retained; NULL for plain host memory */

    atomic_int references;
    tl_image *parent;                 /* of a region: the image that owns the pixels */
    void (*release)(tl_image *image); /* frees the pixels; NULL if they are borrowed */
};

/* An image over memory that exists. `desc` has been through tl_desc_read, and `gpu` may be NULL.
 * The caller sets `release` afterwards. */
tl_status tl_image_new(const tl_image_desc *desc, tl_gpu *gpu, tl_memory memory, void *base,
                       int64_t offset, tl_image **image);

/* One of its slices. It holds no reference, and is not to be freed. */
tl_image tl_image_slice(const tl_image *image, int64_t slice);

tl_status tl_check_readable(const tl_image *image);

/* It borrows the frame. */
tl_status tl_image_of_frame(const struct tl_yuv *frame, tl_gpu *gpu, tl_image **image);

/* A native image object of the description's kind, size and format. */
tl_status tl_image_create_opencl(tl_gpu *gpu, const tl_image_desc *desc, tl_image **image);

#endif
