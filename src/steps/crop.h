/* The stage of --crop, which --resize uses to pad. */
#ifndef TL_STEPS_CROP_H
#define TL_STEPS_CROP_H

#include "steps/step.h"

/* Takes a picture of the size of `out` from (x, y) on, with `fill` outside the image. */
tl_status tl_add_crop(tl_builder *builder, const tl_flow *in, int64_t x, int64_t y,
                      const tl_shape *out, const tl_fill *fill);

#endif
