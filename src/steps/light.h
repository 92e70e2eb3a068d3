/* To and from values that are proportional to light. */
#ifndef TL_STEPS_LIGHT_H
#define TL_STEPS_LIGHT_H

#include "plan/pixels.h"

/* A `gamma` of 0 is the sRGB curve. From the stored form to floats with straight alpha, in which
 * colour goes from 0 to 1 and alpha is still its code; and back to floats that hold codes. */
tl_status tl_add_unpack_light(tl_builder *builder, const tl_shape *shape, double gamma);
void tl_add_encode_light(tl_builder *builder, const tl_shape *shape, double gamma);

#endif
