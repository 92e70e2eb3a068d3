#include "steps/fill.h"

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_fill *background = settings;
    *background = tl_read_fill(arguments, arguments->value ? arguments->value : "white");
    if (!background->count && background->colour.alpha < 1)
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
    TL_TRY(tl_check_fill(in, settings));
    const tl_colour background = tl_fill_colour(in, settings);
    if (background.alpha < 1)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the background must be opaque");
    tl_add_flattening(builder, &in->shape, &background);
    return TL_OK;
}

const tl_step_type tl_step_flatten = {
    .info = {.name = "flatten",
             .value = "COLOUR",
             .value_is_optional = true,
             .help = "Composite over a colour (white by default), and drop alpha",
             .example = "#202020"},
    .settings_size = sizeof(tl_fill),
    .parse = parse,
    .needs_picture = tl_always,
    .shape = shape,
    .lower = lower,
};
