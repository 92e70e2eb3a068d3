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

static bool needs_picture(const void *settings) {
    const conversion *target = settings;
    return !TL_FORMAT_BANDS(target->format) &&
           (TL_FORMAT_ORDER(target->format) || target->alpha != ALPHA_SAME);
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const conversion *target = settings;
    tl_shape *image = &flow->shape;
    const tl_type type = TL_FORMAT_TYPE(target->format);
    const bool has_bands = TL_FORMAT_BANDS(target->format);
    if (has_bands && (int)tl_format_channels(
                         TL_FORMAT(TL_FORMAT_ORDER(target->format), TL_TYPE_UNORM8)) != flow->bands)
        return TL_FAIL(TL_ERROR_ARGUMENT, "it keeps all bands or only the picture, and adds none");
    flow->effects.chose_channels |= TL_FORMAT_ORDER(target->format) && !has_bands;
    flow->effects.chose_type |= type != 0;
    image->format =
        tl_format_complete(has_bands ? TL_FORMAT(0, type) : target->format, image->format);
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
    .needs_picture = needs_picture,
    .shape = shape,
    .lower = lower,
};
