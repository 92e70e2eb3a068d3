#include "ops/step.h"

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_colour *background = settings;
    *background = tl_read_colour(arguments, arguments->value ? arguments->value : "white");
    if (background->alpha < 1)
        tl_reject(arguments, "the background must be opaque, and '%s' is not", arguments->value);
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    (void)settings;
    if (!tl_format_has_alpha(flow->shape.format))
        tl_note_move(flow, TL_IDENTITY, true, NULL);
    flow->shape = tl_flattened_shape(&flow->shape);
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    (void)out;
    tl_add_flattening(builder, &in->shape, settings);
    return TL_OK;
}

const tl_step_type tl_step_flatten = {
    .info = {.name = "flatten",
             .value = "COLOUR",
             .value_is_optional = true,
             .help = "Composite over a colour (white by default), and drop alpha",
             .example = "#202020"},
    .settings_size = sizeof(tl_colour),
    .parse = parse,
    .needs_picture = tl_always,
    .shape = shape,
    .lower = lower,
};
