#include "steps/warp.h"

enum { USUAL_DEGREES = 15, MOST_DEGREES = 45 };

static tl_status parse(tl_arguments *arguments, void *settings) {
    *(double *)settings =
        arguments->value && *arguments->value
            ? tl_read_number(arguments, "the greatest angle", arguments->value, 0.1, MOST_DEGREES)
            : USUAL_DEGREES;
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    (void)settings;
    tl_note_move(flow, TL_NO_MAP, false, NULL);
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    tl_deskew deskew = {{.edge = TL_EDGE_ZERO},
                        *(const double *)settings,
                        tl_builder_table(builder, 1, sizeof *deskew.found)};
    if (!deskew.found)
        return TL_ERROR_MEMORY;
    TL_TRY(tl_begin_interpolating(builder, TL_FILTER_BICUBIC, &in->shape, &deskew.warp));
    tl_add_stage(builder, (tl_stage){.kind = TL_STAGE_DESKEW, .deskew = deskew});
    tl_add_pack(builder, out->format);
    return TL_OK;
}

const tl_step_type tl_step_deskew = {
    .info = {.name = "deskew",
             .value = "MAX",
             .value_is_optional = true,
             .help = "Turn a page so that its lines are level, by up to MAX degrees (15)",
             .example = "5"},
    .settings_size = sizeof(double),
    .needs_picture = tl_always,
    .takes_whole_pixels = true,
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
