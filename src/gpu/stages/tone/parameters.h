/* The parameters of tone.cl. */
#ifndef TL_GPU_STAGES_TONE_PARAMETERS_H
#define TL_GPU_STAGES_TONE_PARAMETERS_H

#include "gpu/kernels/shared.h"
#include "image/matched_formulas.h"

enum { TL_TONE_RUN = 4, TL_TONE_LANES = 32 }; /* pixels a thread; threads along a row */
/* A row of call->extra: a group's counts of each colour. The first later holds the tables. */
enum { TL_TONE_COUNTS = 3 * TL_LEVELS };

typedef struct tl_tone_parameters {
    int64_t table;
    int32_t rule, hue_shift;
    float factor;
    int32_t unused;
} tl_tone_parameters;
TL_ASSERT_SIZE(tl_tone_parameters, 24);

#endif
