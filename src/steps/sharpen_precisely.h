/* An unsharp mask in doubles, on the host. A large amount multiplies the rounding errors of floats
 * to more than a level of 16 bits. */
#ifndef TL_STEPS_SHARPEN_PRECISELY_H
#define TL_STEPS_SHARPEN_PRECISELY_H

#include "steps/gaussian.h"

/* For U16 or F32 working samples. `weights` are those at distances 0 .. radius. */
tl_status tl_add_precise_sharpening(tl_builder *builder, const tl_gaussian *gaussian,
                                    const double *weights, int radius, tl_alpha_rule alpha);

#endif
