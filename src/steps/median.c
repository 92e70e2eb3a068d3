#include "steps/step.h"

enum { LONGEST_RADIUS = 50 };

static tl_status parse(tl_arguments *arguments, void *settings) {
    *(int32_t *)settings =
        (int32_t)tl_read_integer(arguments, "the radius", arguments->value, 0, LONGEST_RADIUS);
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const int32_t radius = *(const int32_t *)settings;
    if (radius == 0)
        return TL_OK;
    tl_add_unpack(builder, in->shape.format);
    tl_add_stage(builder, (tl_stage){.kind = TL_STAGE_MEDIAN,
                                     .window = {radius, radius, .edge = TL_EDGE_CLAMP}});
    tl_add_pack(builder, out->format);
    return TL_OK;
}

const tl_step_type tl_step_median = {
    .info = {.name = "median",
             .value = "RADIUS",
             .help = "Remove specks: the median of a square, as in Pillow",
             .example = "1"},
    .settings_size = sizeof(int32_t),
    .parse = parse,
    .lower = lower,
};
