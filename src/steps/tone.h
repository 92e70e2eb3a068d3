/* What the steps share that change the colours of 8-bit pictures as Pillow does. */
#ifndef TL_STEPS_TONE_H
#define TL_STEPS_TONE_H

#include "steps/step.h"

tl_status tl_require_bytes(const tl_shape *image);
/* A step's `shape`: it refuses all but grey and RGB of 8 bits. */
tl_status tl_tone_shape(const void *settings, tl_flow *flow);

/* Adds a stage that takes straight grey or RGB, with any alpha after it. */
void tl_add_on_colours(tl_builder *builder, const tl_shape *image, tl_stage stage);
/* `levels` has one table for all colours, or one each for red, green and blue. */
tl_status tl_add_table(tl_builder *builder, const tl_shape *image, const uint8_t *levels,
                       size_t tables);
/* For a rule that needs the histogram. */
tl_status tl_add_histogram(tl_builder *builder, const tl_shape *image, tl_tone tone);

#endif
