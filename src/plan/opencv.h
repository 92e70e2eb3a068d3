/* The stage of cv2.resize. */
#ifndef TL_PLAN_OPENCV_H
#define TL_PLAN_OPENCV_H

#include "plan/weights.h"

/* For bilinear, and for box, which is INTER_AREA. OpenCV's rule for halving depends on the image's
 * `channels`. Floats get a resample with the same weights. */
tl_status tl_add_opencv_resize(tl_builder *builder, const tl_sampling *x, const tl_sampling *y,
                               int channels);

#endif
