/* A step is one entry of a table: the command's parser, its help and Python's keywords all come
 * from it. To add one, write its file and name it in table.c. */
#ifndef TL_STEPS_STEP_H
#define TL_STEPS_STEP_H

#include "base/numbers.h"
#include "plan/convert.h"
#include "steps/arguments.h"

/* The image as it stands between two steps. */
typedef struct tl_flow {
    tl_shape shape;
    tl_effects effects;
    tl_bytes profile;          /* empty once it no longer describes the pixels */
    const tl_palette *palette; /* if the samples are its indices, and a fill needs it */
    bool numbers_are_colours;  /* of 8 bits, as in a picture file; otherwise they are samples */
    double aspect;             /* of the input's pixels, width over height; 0 if they are square */
    uint64_t max_pixels;
    tl_order
        bands; /* if this step is shown one band as a grey image: the order of them all; else 0 */
    bool was_bilevel, only_moves; /* before this step; and what it says of itself */
    /* Until the first step, if a decoder shrank the image: its upright size before that, and the
     * part x0, y0, x1, y1 of the pixels that it covers. */
    int64_t full_width, full_height;
    double covered[4];
} tl_flow;

typedef struct tl_step_type {
    tl_step_info info;
    const tl_key_info *keys;
    bool takes_any_key;
    bool value_may_be_keys; /* keys alone will do, in place of the main value */
    size_t settings_size;
    /* Optional. Whether it works on the colours of that image's picture, so that other bands are
     * left out. Otherwise it takes data and bands as grey, each alike. */
    bool (*needs_picture)(const void *settings, const tl_shape *image);
    bool takes_whole_pixels; /* even of data, if they have no more bands */
    /* Fills zeroed settings. It may leave a failure in `arguments` and return TL_OK. */
    tl_status (*parse)(tl_arguments *arguments, void *settings);
    /* Checks that the step suits the image, and changes `flow` to its result. NULL: no change. */
    tl_status (*shape)(const void *settings, tl_flow *flow);
    /* Adds the stages that take the stored form of `in` to that of `out`. */
    tl_status (*lower)(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder);
} tl_step_type;

extern const tl_step_type tl_step_resize, tl_step_thumbnail, tl_step_crop, tl_step_flip,
    tl_step_rotate, tl_step_affine, tl_step_gray, tl_step_convolve, tl_step_box_blur, tl_step_blur,
    tl_step_sharpen, tl_step_threshold, tl_step_convert, tl_step_flatten, tl_step_srgb,
    tl_step_levels, tl_step_normalize, tl_step_kernel, tl_step_perspective, tl_step_transform,
    tl_step_separable, tl_step_brightness, tl_step_contrast, tl_step_saturation, tl_step_hue,
    tl_step_sharpness, tl_step_invert, tl_step_posterize, tl_step_solarize, tl_step_equalize,
    tl_step_autocontrast, tl_step_table, tl_step_median, tl_step_deskew;

/* NULL if there is none. */
const tl_step_type *tl_step_type_find(const char *name);

/* For `needs_picture`. */
bool tl_always(const void *settings, const tl_shape *image);

/* How many bands the step's one stands for, or 1. */
static inline int tl_band_count(const tl_flow *flow) {
    return flow->bands ? (int)tl_format_channels(TL_FORMAT(flow->bands, TL_TYPE_UNORM8)) : 1;
}

/* For `shape`: the output's pixels now look at the input's through `map`. `is_exact` says that each
 * takes one as it is; and `fill` is that of any that lie outside it, or NULL if none do. */
void tl_note_move(tl_flow *flow, tl_map map, bool is_exact, const tl_fill *fill);

/* Keys that several steps share. */
#define TL_KEY_WINDOW_EDGE                                                                         \
    {                                                                                              \
        "edge", "mirror|clamp|wrap|zero|blank", "mirror",                                          \
            "what lies outside the image; blank writes 0 where the window does not fit"            \
    }
#define TL_KEY_CENTER                                                                              \
    { "center", "down|even", "down", "half of an odd margin is rounded down, or to even" }
#define TL_KEY_FILL                                                                                \
    {                                                                                              \
        "fill", "COLOUR", NULL,                                                                    \
            "the colour outside the image; transparent where there is alpha, else black"           \
    }

/* Half of a margin of either sign, by the key "center". */
static inline int64_t tl_half_margin(int64_t margin, bool to_even) {
    const int64_t half = margin / 2;
    return to_even && half % 2 != 0 ? half + margin % 2 : half;
}

#endif
