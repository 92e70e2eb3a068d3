#include "steps/gaussian.h"
#include "steps/tone.h"

enum { BOX_PASSES = 3 };

typedef struct blur {
    tl_gaussian gaussian;
    bool is_pillows;
} blur;

static const tl_key_info KEYS[] = {TL_KEY_WINDOW_EDGE,
                                   {"match", "gaussian|pillow", "gaussian",
                                    "a true Gaussian, or Pillow's bytes from three boxes"}};

static tl_status parse(tl_arguments *arguments, void *settings) {
    blur *how = settings;
    *how = (blur){tl_read_gaussian(arguments), tl_key_choice(arguments, "match") == 1};
    if (how->is_pillows && tl_key_given(arguments, "edge") && how->gaussian.edge != TL_EDGE_CLAMP)
        tl_reject(arguments, "match=pillow has only edge=clamp");
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    return ((const blur *)settings)->is_pillows ? tl_require_bytes(&flow->shape) : TL_OK;
}

/* The radius of a box with partial ends, of which three have that deviation (Gwosdek and others,
 * 2011). It is worked out in floats, as in Pillow. */
static float box_radius(float sigma) {
    const float variance = sigma * sigma / BOX_PASSES;
    const float whole = (float)floor(((float)sqrt(12.0 * variance + 1) - 1.0) / 2);
    const float excess = (2 * whole + 1) * (whole * (whole + 1) - 3 * variance);
    return whole + excess / (6 * (variance - (whole + 1) * (whole + 1)));
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    enum { ONE = 1 << 24 };
    const blur *how = settings;
    if (!how->is_pillows)
        return tl_gaussian_lower(&how->gaussian, in, out, builder);
    const float radius = box_radius((float)how->gaussian.sigma);
    const uint32_t whole = (uint32_t)radius, weight = (uint32_t)((float)ONE / (2 * radius + 1));
    const tl_matched_filter box = {TL_EXTENDED_BOX, .weight = weight,
                                   .end_weight = (ONE - (2 * whole + 1) * weight) / 2};
    tl_add_unpack_words(builder, out->format);
    for (int pass = 0; radius > 0 && pass < 2 * BOX_PASSES; pass++) {
        tl_stage stage = {.kind = TL_STAGE_FILTER, .window.edge = TL_EDGE_CLAMP, .filter = box};
        *(pass < BOX_PASSES ? &stage.window.radius_x : &stage.window.radius_y) = (int32_t)whole + 1;
        tl_add_stage(builder, stage);
    }
    tl_add_pack_words(builder, out->format);
    return TL_OK;
}

const tl_step_type tl_step_blur = {
    .info = {.name = "blur",
             .value = "SIGMA",
             .help = "Blur with a true Gaussian",
             .example = "2",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(blur),
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
