#include "image/profile.h"
#include "steps/step.h"

/* Without a profile, pixels are taken to be sRGB already. */
static bool applies(const tl_flow *flow) {
    return tl_profile_suits(flow->profile, flow->shape.format);
}

static tl_status shape(const void *settings, tl_flow *flow) {
    (void)settings;
    if (flow->profile.size && !applies(flow))
        return TL_FAIL(TL_ERROR_ARGUMENT, "an earlier step left channels that the ICC profile does "
                                          "not describe: put --srgb before it");
    if (flow->profile.size) {
        flow->effects.made_srgb = true;
        flow->profile = (tl_bytes){0};
    } else {
        tl_note_move(flow, TL_IDENTITY, true, NULL);
    }
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    (void)settings;
    if (!applies(in))
        return TL_OK;
    static const tl_order orders[] = {TL_ORDER_GRAY, TL_ORDER_GRAYA, TL_ORDER_RGB, TL_ORDER_RGBA};
    const tl_type type = TL_FORMAT_TYPE(out->format);
    const bool as_stored = tl_facts_of(out->format)->encoding <= TL_ENCODING_U16;
    const tl_shape plain = {.format = TL_FORMAT(orders[tl_working_of(out->format).channels - 1],
                                                as_stored ? type : TL_TYPE_FLOAT)};
    tl_srgb_transform *transform;
    TL_TRY(tl_srgb_transform_create(in->profile, tl_format_pixel(plain.format), &transform));
    TL_TRY(tl_builder_own(builder, transform, tl_srgb_transform_free));
    tl_add_conversion(builder, out, &plain, TL_GRAY_BT601);
    tl_add_stage(builder,
                 (tl_stage){.kind = TL_STAGE_HOST, .host = {tl_srgb_transform_apply, transform}});
    tl_add_conversion(builder, &plain, out, TL_GRAY_BT601);
    return TL_OK;
}

const tl_step_type tl_step_srgb = {
    .info = {.name = "srgb", .help = "Convert to sRGB from the file's profile"},
    .needs_picture = tl_always,
    .shape = shape,
    .lower = lower,
};
