/* The checks on the caller's images that every run into memory makes. */
#ifndef TL_API_IMAGE_CHECKS_H
#define TL_API_IMAGE_CHECKS_H

#include "api/context.h"
#include "api/image.h"

/* That an image in device memory is on the context's own device. */
tl_status tl_check_image_device(const tl_context *context, const tl_image *image);
/* That too, and that `to` can be written and has the size and format of `shape`. */
tl_status tl_check_destination(const tl_context *context, const tl_image *to,
                               const tl_shape *shape);
/* That the two do not overlap, unless the plan can run exactly in place. */
tl_status tl_check_overlap(const tl_plan *plan, const tl_image *from, const tl_image *to);

/* Pinned memory is only pinned for the GPU that allocated it. */
tl_view tl_image_view_for(const tl_context *context, const tl_image *image);

#endif
