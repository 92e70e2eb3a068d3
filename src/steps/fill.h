/* What a fill comes to on an image. Names and #rrggbb are colours. Numbers are 8-bit colours in a
 * picture file, and otherwise the samples themselves. */
#ifndef TL_STEPS_FILL_H
#define TL_STEPS_FILL_H

#include "steps/step.h"

/* That its numbers are as many as the image can take, and fit its samples. */
tl_status tl_check_fill(const tl_flow *flow, const tl_fill *fill);
tl_colour tl_fill_colour(const tl_flow *flow, const tl_fill *fill);
/* Checks it, and sets a stage's `words`, as stored or in the working form, and its `band_fills`. */
tl_status tl_fill_stage(tl_builder *builder, const tl_flow *flow, const tl_fill *fill,
                        bool is_working, uint32_t *words, tl_stage *stage);

#endif
