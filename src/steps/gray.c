#include "steps/step.h"

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_gray_method *method = settings;
    if (arguments->value)
        *method = (tl_gray_method)tl_read_choice(arguments, "the method", arguments->value,
                                                 tl_step_gray.info.value);
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    (void)settings;
    flow->effects.chose_channels = true;
    flow->shape = tl_gray_shape(&flow->shape);
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    tl_add_conversion(builder, &in->shape, out, *(const tl_gray_method *)settings);
    return TL_OK;
}

const tl_step_type tl_step_gray = {
    .info = {.name = "gray",
             .value = "bt601|bt709|average",
             .value_is_optional = true,
             .help = "Make one grey channel, and keep alpha; bt601 (the default) is Pillow's",
             .example = "average"},
    .settings_size = sizeof(tl_gray_method),
    .parse = parse,
    .needs_picture = tl_always,
    .shape = shape,
    .lower = lower,
};
