#include "steps/step.h"

enum { MAX_RADIUS = 2000, MOST_TAPPED_RADIUS = 7 };

static const tl_key_info KEYS[] = {TL_KEY_WINDOW_EDGE};

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_window *window = settings;
    window->radius_x = window->radius_y =
        (int32_t)tl_read_integer(arguments, "the radius", arguments->value, 0, MAX_RADIUS);
    window->edge = (tl_edge)tl_key_choice(arguments, "edge");
    return TL_OK;
}

/* Few floats are added sooner one by one than in blocks. */
static tl_status add_taps(tl_builder *builder, tl_window window) {
    const size_t side = 2 * (size_t)window.radius_x + 1;
    float *taps = tl_builder_table(builder, 2 * side, sizeof *taps);
    if (!taps)
        return TL_ERROR_MEMORY;
    for (size_t i = 0; i < side; i++) {
        taps[i] = 1;
        taps[side + i] = (float)(1.0 / (double)(side * side));
    }
    tl_add_stage(builder, (tl_stage){.kind = TL_STAGE_SEPARABLE,
                                     .window = window,
                                     .separable = {.real_x = taps, .real_y = taps + side}});
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    (void)in;
    tl_stage stage = {.kind = TL_STAGE_BOX, .window = *(const tl_window *)settings};
    const bool weighs_by_alpha = tl_has_straight_alpha(out);
    if (stage.window.radius_x == 0)
        return TL_OK;
    /* Shifted codes would give zeros and alpha another meaning. */
    const bool is_shifted = tl_facts_of(out->format)->lowest != 0;
    if (tl_fits_unsigned(out->format) &&
        !(is_shifted && (weighs_by_alpha || stage.window.edge >= TL_EDGE_ZERO))) {
        stage.window.alpha = weighs_by_alpha ? TL_ALPHA_WEIGHTED : TL_ALPHA_NONE;
        tl_add_unpack_unsigned(builder, out->format);
        tl_add_stage(builder, stage);
        tl_add_pack_unsigned(builder, out->format);
        return TL_OK;
    }
    tl_add_unpack_floats(builder, out->format);
    if (weighs_by_alpha)
        tl_add_point(builder, (tl_point){.kind = TL_POINT_PREMULTIPLY});
    if (stage.window.radius_x <= MOST_TAPPED_RADIUS && !tl_fits_unsigned(out->format))
        TL_TRY(add_taps(builder, stage.window));
    else
        tl_add_stage(builder, stage);
    if (weighs_by_alpha)
        tl_add_point(builder, (tl_point){.kind = TL_POINT_UNPREMULTIPLY});
    tl_add_pack(builder, out->format);
    return TL_OK;
}

const tl_step_type tl_step_box_blur = {
    .info = {.name = "box-blur",
             .value = "RADIUS",
             .help = "Take the exact mean of a square, at a cost that does not grow with it",
             .example = "10",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(tl_window),
    .parse = parse,
    .lower = lower,
};
