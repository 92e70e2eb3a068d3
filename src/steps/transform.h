/* What --transform, --perspective and Pillow's --rotate share: the warp of Image.transform. */
#ifndef TL_STEPS_TRANSFORM_H
#define TL_STEPS_TRANSFORM_H

#include "steps/warp.h"

typedef struct tl_transforming {
    tl_transform map;      /* its coefficients */
    bool is_affine;        /* Pillow has other rules for those, with nearest */
    int64_t width, height; /* 0 for the input's */
    tl_warping warping;    /* without an edge */
} tl_transforming;

#define TL_KEYS_TRANSFORMING                                                                       \
    {"filter", "bicubic|nearest|bilinear", "bicubic", "how to interpolate"}, TL_KEY_FILL

/* Reads those keys, and "size". */
void tl_read_transforming(tl_arguments *arguments, tl_transforming *how);
/* A step's `shape` and `lower`, for settings that are a tl_transforming. */
tl_status tl_transform_shape(const void *settings, tl_flow *flow);
tl_status tl_transform_lower(const void *settings, const tl_flow *in, const tl_shape *out,
                             tl_builder *builder);

#endif
