/* What --resize and --thumbnail share: the settings, the geometry and the stages. */
#ifndef TL_STEPS_RESIZE_H
#define TL_STEPS_RESIZE_H

#include "steps/step.h"

typedef enum tl_fit {
    TL_FIT_STRETCH,
    TL_FIT_INSIDE,
    TL_FIT_OUTSIDE,
    TL_FIT_COVER,
    TL_FIT_PAD
} tl_fit;

typedef enum tl_match {
    TL_MATCH_PILLOW13,
    TL_MATCH_PILLOW12,
    TL_MATCH_TORCHVISION,
    TL_MATCH_OPENCV
} tl_match;
typedef enum tl_light { TL_LIGHT_ENCODED, TL_LIGHT_LINEAR, TL_LIGHT_GAMMA } tl_light;

typedef struct tl_resizing {
    int64_t sides[3]; /* width, height and depth; 0 where not given */
    double percent;
    tl_filter filter;
    tl_fit fit;
    bool rounds_down, rounds_to_even, centres_to_even, never_enlarges, is_precise, makes_square;
    bool names_filter, is_nearest_exact;
    bool has_region;
    double region[4];
    tl_edge edge;
    tl_light light;
    double gamma;
    tl_match match;
    tl_fill fill;
} tl_resizing;

/* The input's `region` is resampled to width by height; `kept` is the part of that which the
 * output shows, and it lies at (left, top) of the output. */
typedef struct tl_resize_geometry {
    float region[4];
    int64_t width, height, slices;
    tl_rect kept;
    int64_t left, top, out_width, out_height;
} tl_resize_geometry;

/* The settings as they hold for an image: labels have their own default filter. */
tl_resizing tl_resizing_for(const void *settings, const tl_shape *image);
tl_status tl_resize_measure(const tl_resizing *resizing, const tl_flow *flow,
                            tl_resize_geometry *geometry);
bool tl_resize_goes_down_first(const tl_resizing *resizing, const tl_shape *in,
                               const tl_resize_geometry *geometry);

/* Rejects a size that ends in ImageMagick's `mark`, with our spelling of it. */
void tl_translate_geometry(tl_arguments *arguments, const char *mark, const int64_t sides[2],
                           bool can_enlarge);

/* The step's `shape` and `lower`, for settings that are a tl_resizing. */
tl_status tl_resize_shape(const void *settings, tl_flow *flow);
tl_status tl_resize_lower(const void *settings, const tl_flow *in, const tl_shape *out,
                          tl_builder *builder);

#endif
