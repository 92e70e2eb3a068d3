#include "steps/step.h"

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
    if (arguments->value)
        TL_TRY(tl_format_parse_partial(arguments->value, &target->format));
    else if (!tl_key_given(arguments, "alpha"))
        tl_reject(arguments, "it needs a value: %s", tl_step_convert.info.value);
    target->alpha = (alpha_form)tl_key_choice(arguments, "alpha");
    return TL_OK;
}

static bool needs_picture(const void *settings, const tl_shape *image) {
    (void)image;
    const conversion *target = settings;
    return !TL_FORMAT_BANDS(target->format) &&
           (TL_FORMAT_ORDER(target->format) || target->alpha != ALPHA_SAME);
}

static tl_status check_width(tl_format from, tl_format to) {
    const tl_type_facts *old = tl_facts_of(from), *new = tl_facts_of(to);
    if (!tl_conversion_keeps_codes(from, to) || !old->is_normalized || old->full <= UINT8_MAX ||
        new->sample > TL_U8)
        return TL_OK;
    return TL_FAIL(TL_ERROR_ARGUMENT,
                   "%s cannot hold the codes of %s: to scale them to 8 bits, convert to :unorm8",
                   new->name, old->name);
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const conversion *target = settings;
    tl_shape *image = &flow->shape;
    const tl_type type = TL_FORMAT_TYPE(target->format);
    const bool has_bands = TL_FORMAT_BANDS(target->format);
    if (has_bands && (int)tl_format_channels(TL_FORMAT(TL_FORMAT_ORDER(target->format),
                                                       TL_TYPE_UNORM8)) != tl_band_count(flow))
        return TL_FAIL(TL_ERROR_ARGUMENT, "it keeps all bands or only the picture, and adds none");
    flow->effects.chose_channels |= TL_FORMAT_ORDER(target->format) && !has_bands;
    flow->effects.chose_type |= type != 0;
    const tl_format before = image->format;
    image->format =
        tl_format_complete(has_bands ? TL_FORMAT(0, type) : target->format, image->format);
    TL_TRY(tl_format_check(image->format));
    TL_TRY(check_width(before, image->format));
    if (needs_picture(settings, image)) /* an order says what the channels are */
        image->meaning &= ~(uint32_t)TL_IMAGE_DATA;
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
    .value_may_be_keys = true,
    .settings_size = sizeof(conversion),
    .parse = parse,
    .needs_picture = needs_picture,
    .shape = shape,
    .lower = lower,
};
