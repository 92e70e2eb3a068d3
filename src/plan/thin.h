/* Resampling along an image that is so long and thin that the table of weights would be many times
 * its size. The weights are made a piece at a time, used on every row or column, and dropped. */
#ifndef TL_PLAN_THIN_H
#define TL_PLAN_THIN_H

#include "plan/weights.h"

bool tl_is_thin(const tl_builder *builder, const tl_sampling *sampling, bool is_vertical);
/* The bytes are those of a TL_STAGE_RESAMPLE over that axis. */
tl_status tl_add_thin_resample(tl_builder *builder, const tl_sampling *sampling, bool is_vertical);

#endif
