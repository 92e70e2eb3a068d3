#include "steps/step.h"

static tl_status parse(tl_arguments *arguments, void *settings) {
    bool *is_vertical = settings;
    *is_vertical =
        tl_read_choice(arguments, "the direction", arguments->value, tl_step_flip.info.value) == 1;
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    tl_map map = TL_IDENTITY;
    if (*(const bool *)settings)
        map.v = (tl_line){0, -1, (double)flow->shape.height};
    else
        map.u = (tl_line){-1, 0, (double)flow->shape.width};
    tl_note_move(flow, map, true, NULL);
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    (void)in;
    const bool *is_vertical = settings;
    tl_remap remap = {.x.step = 1, .y.step = 1};
    if (*is_vertical)
        remap.y = (tl_remap_axis){.origin = out->height - 1, .step = -1};
    else
        remap.x = (tl_remap_axis){.origin = out->width - 1, .step = -1};
    tl_add_stage(builder, (tl_stage){.kind = TL_STAGE_REMAP, .remap = remap});
    return TL_OK;
}

const tl_step_type tl_step_flip = {
    .info = {.name = "flip",
             .value = "horizontal|vertical",
             .help = "Mirror left to right, or top to bottom",
             .example = "horizontal"},
    .settings_size = sizeof(bool),
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
