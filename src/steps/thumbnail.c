#include "steps/pipeline_parts.h"
#include "steps/resize.h"

static const tl_key_info KEYS[] = {
    {"fit", "inside|cover", "inside", "keep all of the picture, or fill WxH and crop"},
};

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_resizing *resizing = settings;
    *resizing = (tl_resizing){.never_enlarges = true, .makes_square = true, .edge = TL_EDGE_ZERO};
    const char *cursor = arguments->value;
    int64_t sides[3];
    const int places = tl_scan_sides(arguments, &cursor, sides);
    resizing->sides[0] = sides[0];
    resizing->sides[1] = sides[places > 1];
    resizing->fit = tl_key_choice(arguments, "fit") == 0 ? TL_FIT_INSIDE : TL_FIT_COVER;
    tl_translate_geometry(arguments, cursor, sides, false);
    if (*cursor || places > 2 || !(sides[0] || sides[1]))
        tl_reject(arguments, "'%s' is no size: write N, WxH, Wx or xH", arguments->value);
    if (resizing->fit == TL_FIT_COVER && !(resizing->sides[0] && resizing->sides[1]))
        tl_reject(arguments, "fit=cover needs both sides, as in 800x600");
    return TL_OK;
}

int tl_pipeline_shrink(const tl_plan_request *request) {
    const tl_step *first = tl_next_step(request, &(size_t){0});
    const tl_shape *input = &request->input;
    const bool is_transposed = request->orientation >= TL_FIRST_TRANSPOSING_ORIENTATION;
    tl_flow upright = {.shape = *input,
                       .effects = {.scale_x = 1, .scale_y = 1, .transposed = is_transposed},
                       .aspect = request->aspect};
    upright.shape.width = is_transposed ? input->height : input->width;
    upright.shape.height = is_transposed ? input->width : input->height;
    tl_resize_geometry target;
    if (!first || first->type != &tl_step_thumbnail ||
        tl_resize_measure(first->settings, &upright, &target) != TL_OK)
        return 1;
    int shrink = 1;
    while (upright.shape.width >= 2 * target.width * (2 * shrink) &&
           upright.shape.height >= 2 * target.height * (2 * shrink))
        shrink *= 2;
    return shrink;
}

const tl_step_type tl_step_thumbnail = {
    .info = {.name = "thumbnail",
             .value = "WxH | N | Wx | xH",
             .help = "Make a small picture quickly: as the first step, it lets JPEG decode less",
             .example = "512x512,fit=cover",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(tl_resizing),
    .parse = parse,
    .shape = tl_resize_shape,
    .lower = tl_resize_lower,
};
