#include "ops/step.h"

typedef enum alpha_form { ALPHA_SAME, ALPHA_STRAIGHT, ALPHA_PREMULTIPLIED } alpha_form;

typedef struct conversion {
    tl_format format; /* either half may be 0 */
    alpha_form alpha;
} conversion;

static const tl_key_info KEYS[] = {
    {"alpha", "same|straight|premultiplied", "same", "whether colour is multiplied by alpha"},
};

static tl_status parse(tl_arguments *arguments, void *settings) {
    conversion *target = settings;
    TL_TRY(tl_format_parse_partial(arguments->value, &target->format));
    target->alpha = (alpha_form)tl_key_choice(arguments, "alpha");
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const conversion *target = settings;
    tl_shape *image = &flow->shape;
    image->format = tl_format_complete(target->format, image->format);
    TL_TRY(tl_format_check(image->format));
    if (target->alpha != ALPHA_SAME)
        image->premultiplied = target->alpha == ALPHA_PREMULTIPLIED;
    image->premultiplied &= tl_format_has_alpha(image->format);
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    (void)settings;
    tl_add_conversion(builder, &in->shape, out, TL_GRAY_BT601);
    return TL_OK;
}

const tl_step_type tl_step_convert = {
    .info = {.name = "convert",
             .value = "ORDER:TYPE | ORDER | :TYPE",
             .help = "Change the pixel format; alpha is dropped without compositing",
             .example = "bgra:unorm8",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(conversion),
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
