/* Pillow's enhancers, and torchvision's turn of the hue. */
#include "steps/tone.h"

static tl_status parse_factor(tl_arguments *arguments, void *settings) {
    *(float *)settings =
        (float)tl_read_number(arguments, "the factor", arguments->value, -1e6, 1e6);
    return TL_OK;
}

static tl_status lower_brightness(const void *factor, const tl_flow *in, const tl_shape *out,
                                  tl_builder *builder) {
    (void)in;
    uint8_t levels[TL_LEVELS];
    for (int32_t level = 0; level < TL_LEVELS; level++)
        levels[level] = (uint8_t)tl_enhance(0, level, *(const float *)factor);
    return tl_add_table(builder, out, levels, 1);
}

const tl_step_type tl_step_brightness = {
    .info = {.name = "brightness",
             .value = "FACTOR",
             .help = "Make brighter as Pillow does; 1 changes nothing, and 0 gives black",
             .example = "1.3"},
    .settings_size = sizeof(float),
    .parse = parse_factor,
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_brightness,
};

static tl_status lower_contrast(const void *factor, const tl_flow *in, const tl_shape *out,
                                tl_builder *builder) {
    (void)in;
    return tl_add_histogram(builder, out,
                            (tl_tone){TL_TONE_CONTRAST, .factor = *(const float *)factor});
}

const tl_step_type tl_step_contrast = {
    .info = {.name = "contrast",
             .value = "FACTOR",
             .help = "Change contrast as Pillow does; 0 gives the mean grey",
             .example = "1.5"},
    .settings_size = sizeof(float),
    .parse = parse_factor,
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_contrast,
};

/* Grey stays as it is. */
static tl_status add_colour_change(tl_builder *builder, const tl_shape *image, tl_tone tone) {
    if (tl_working_of(image->format).colours == 3)
        tl_add_on_colours(builder, image, (tl_stage){.kind = TL_STAGE_TONE, .tone = tone});
    return TL_OK;
}

static tl_status lower_saturation(const void *factor, const tl_flow *in, const tl_shape *out,
                                  tl_builder *builder) {
    (void)in;
    return add_colour_change(builder, out,
                             (tl_tone){TL_TONE_SATURATION, .factor = *(const float *)factor});
}

const tl_step_type tl_step_saturation = {
    .info = {.name = "saturation",
             .value = "FACTOR",
             .help = "Change saturation as Pillow's Color does; 0 gives grey",
             .example = "1.5"},
    .settings_size = sizeof(float),
    .parse = parse_factor,
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_saturation,
};

static tl_status parse_turn(tl_arguments *arguments, void *settings) {
    *(int32_t *)settings =
        (int32_t)(255 * tl_read_number(arguments, "the turn", arguments->value, -0.5, 0.5));
    return TL_OK;
}

static tl_status lower_hue(const void *shift, const tl_flow *in, const tl_shape *out,
                           tl_builder *builder) {
    (void)in;
    return add_colour_change(builder, out,
                             (tl_tone){TL_TONE_HUE, .hue_shift = *(const int32_t *)shift});
}

const tl_step_type tl_step_hue = {
    .info = {.name = "hue",
             .value = "TURN",
             .help = "Turn the hue by -0.5 to 0.5 of the circle, in Pillow's HSV",
             .example = "0.1"},
    .settings_size = sizeof(int32_t),
    .parse = parse_turn,
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_hue,
};

static tl_status lower_sharpness(const void *factor, const tl_flow *in, const tl_shape *out,
                                 tl_builder *builder) {
    (void)in;
    tl_add_on_colours(
        builder, out,
        (tl_stage){.kind = TL_STAGE_FILTER,
                   .window = {1, 1, TL_EDGE_CLAMP, .alpha = tl_alpha_kept(out->format)},
                   .filter = {TL_SHARPNESS, .factor = *(const float *)factor}});
    return TL_OK;
}

const tl_step_type tl_step_sharpness = {
    .info = {.name = "sharpness",
             .value = "FACTOR",
             .help = "Change sharpness as Pillow does; 0 gives its SMOOTH filter",
             .example = "2"},
    .settings_size = sizeof(float),
    .parse = parse_factor,
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_sharpness,
};
