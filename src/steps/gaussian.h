/* What --blur and --sharpen share: a Gaussian that is only as long and as precise as the image's
 * samples need. */
#ifndef TL_STEPS_GAUSSIAN_H
#define TL_STEPS_GAUSSIAN_H

#include "steps/step.h"

typedef struct tl_gaussian {
    double sigma;
    tl_edge edge;
    bool sharpens;
    double amount, threshold;
} tl_gaussian;

/* Reads the main value and "edge". */
tl_gaussian tl_read_gaussian(tl_arguments *arguments);
/* A step's `lower`, for settings that are a tl_gaussian. */
tl_status tl_gaussian_lower(const void *settings, const tl_flow *in, const tl_shape *out,
                            tl_builder *builder);

#endif
