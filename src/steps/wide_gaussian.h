/* A Gaussian is two narrower ones in turn. What the first leaves is so smooth that every k-th pixel
 * tells all of it, so the first shrinks the image and the second enlarges it again. That takes
 * some 16 multiply-adds a sample, whatever sigma is. */
#ifndef TL_STEPS_WIDE_GAUSSIAN_H
#define TL_STEPS_WIDE_GAUSSIAN_H

#include "steps/gaussian.h"

/* Whether that is good to a fraction of a level on the builder's frame, and quicker. */
bool tl_is_wide_gaussian(const tl_builder *builder, const tl_gaussian *gaussian);
tl_status tl_add_wide_gaussian(tl_builder *builder, const tl_gaussian *gaussian);

#endif
