/* The tables of one axis of a resize. */
#ifndef TL_PLAN_WEIGHTS_H
#define TL_PLAN_WEIGHTS_H

#include "plan/builder.h"

typedef enum tl_weight_form {
    TL_WEIGHTS_PILLOW,      /* 22 bits of fraction */
    TL_WEIGHTS_TORCHVISION, /* as many bits as let the largest fit 16 */
    TL_WEIGHTS_TORCH_EXACT, /* for nearest alone: PyTorch's "nearest-exact" */
    TL_WEIGHTS_OPENCV,      /* for nearest alone */
    TL_WEIGHTS_FLOAT,
    TL_WEIGHTS_TORCH_FLOAT /* at centres that were worked out in floats */
} tl_weight_form;

/* `outputs` samples over start .. end of `inputs`, of which `count` are kept, from `first` on. */
typedef struct tl_sampling {
    int64_t inputs, outputs;
    float start, end; /* Pillow holds them as floats */
    int64_t first, count;
    tl_filter filter;
    tl_edge edge; /* TL_EDGE_ZERO drops the taps outside, and renormalizes */
    tl_weight_form form;
} tl_sampling;

bool tl_sampling_changes(const tl_sampling *sampling);
/* About how many inputs an output reads. */
double tl_sampling_taps(const tl_sampling *sampling);

/* Plans share these: a table depends on one axis alone, so far fewer differ than sizes do. */
typedef struct tl_weights {
    tl_axis axis;
    atomic_int references;
    size_t bytes;
} tl_weights;

extern const tl_lru_rules tl_weight_cache;

uint64_t tl_new_axis_serial(void);
tl_status tl_make_weights(const tl_sampling *sampling, tl_weights **made);
void tl_weights_release(void *weights);
/* From the builder's cache if it can. They last as long as the plan. */
tl_status tl_add_weights(tl_builder *builder, const tl_sampling *sampling, tl_axis *axis);
tl_status tl_make_nearest(tl_builder *builder, const tl_sampling *sampling, tl_remap_axis *axis);

#endif
