/* From one pixel format to another, by point operations. */
#ifndef TL_PLAN_CONVERT_H
#define TL_PLAN_CONVERT_H

#include "plan/pixels.h"

typedef enum tl_gray_method { TL_GRAY_BT601, TL_GRAY_BT709, TL_GRAY_AVERAGE } tl_gray_method;

/* Between a normalized type and an integer type, a sample's code stays. */
bool tl_conversion_keeps_codes(tl_format from, tl_format to);
/* Only the two shapes' formats and alpha count. `method` serves where colour becomes grey. */
void tl_add_conversion(tl_builder *builder, const tl_shape *from, const tl_shape *to,
                       tl_gray_method method);

/* The shape with one colour channel, and alpha if it had any. */
tl_shape tl_gray_shape(const tl_shape *shape);
/* The shape without its alpha channel, and the operations that get there over a background. */
tl_shape tl_flattened_shape(const tl_shape *shape);
void tl_add_flattening(tl_builder *builder, const tl_shape *from, const tl_colour *background);

#endif
