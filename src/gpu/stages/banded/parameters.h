/* What banded.cl shares with its host. */
#ifndef TL_GPU_STAGES_BANDED_PARAMETERS_H
#define TL_GPU_STAGES_BANDED_PARAMETERS_H

#include "gpu/stages/window/parameters.h"

enum {
    TL_BANDED_LANES = 32,  /* of a warp */
    TL_SLAB = 16,          /* a block's rows, and its bytes in each */
    TL_STEP = 2 * TL_SLAB, /* terms that a matrix instruction sums */
    TL_BANDED_WIDTH = 192  /* a tile's bytes: whole pixels of any number of channels */
};

/* A small box has under 256 pixels, so its mean is the top byte of a 32-bit product. */
enum { TL_FORM_SMALL_BOX, TL_FORM_BOX, TL_FORM_WEIGHTED_BOX, TL_FORM_BLUR, TL_FORM_SHARPEN };

typedef struct tl_banded_parameters {
    int64_t weights; /* a table of words: [step across, then step down][digit][lane][4] */
    int32_t radius, edge;
    int32_t fixed_amount;
    uint32_t half_count, reciprocal; /* of a box's pixels; the latter is rounded up */
    int32_t unused;
} tl_banded_parameters;
TL_ASSERT_SIZE(tl_banded_parameters, 32);

#endif
