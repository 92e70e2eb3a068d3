/* The settings of --convolve, and its stages. */
#ifndef TL_STEPS_CONVOLVE_H
#define TL_STEPS_CONVOLVE_H

#include "steps/mask.h"
#include "steps/step.h"

typedef struct tl_convolution {
    tl_mask mask; /* as written, not yet flipped */
    bool is_integer;
    double divisor, offset;
    tl_edge edge;
} tl_convolution;

tl_status tl_convolve_lower(const void *settings, const tl_flow *in, const tl_shape *out,
                            tl_builder *builder);

#endif
