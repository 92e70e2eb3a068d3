#include "steps/warp.h"

typedef struct rotation {
    double sine, cosine;
    bool expands;
    tl_warping warping;
} rotation;

static const tl_key_info KEYS[] = {
    {"canvas", "expand|same", "expand", "grow to hold the whole image, or keep its size"},
    TL_KEYS_WARPING,
};

static tl_status parse(tl_arguments *arguments, void *settings) {
    rotation *turn = settings;
    const double degrees =
        fmod(tl_read_number(arguments, "the angle", arguments->value, -1e9, 1e9), 360);
    turn->sine = sin(degrees * (M_PI / 180));
    turn->cosine = cos(degrees * (M_PI / 180));
    if (fmod(degrees, 90) == 0) {
        turn->sine = round(turn->sine);
        turn->cosine = round(turn->cosine);
    }
    turn->expands = tl_key_choice(arguments, "canvas") == 0;
    turn->warping = tl_read_warping(arguments);
    return TL_OK;
}

/* The output's centre looks at the input's. */
static tl_line through_centre(double per_x, double per_y, int64_t side, const tl_shape *out) {
    return (tl_line){per_x, per_y,
                     ((double)side - per_x * (double)out->width - per_y * (double)out->height) / 2};
}

static tl_map map_of(const rotation *turn, const tl_shape *in, const tl_shape *out) {
    return (tl_map){through_centre(turn->cosine, -turn->sine, in->width, out),
                    through_centre(turn->sine, turn->cosine, in->height, out)};
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const rotation *turn = settings;
    const tl_shape in = flow->shape;
    const double width = (double)in.width, height = (double)in.height;
    const double sine = fabs(turn->sine), cosine = fabs(turn->cosine), slack = 1e-9;
    if (turn->expands) {
        flow->shape.width = (int64_t)ceil(width * cosine + height * sine - slack);
        flow->shape.height = (int64_t)ceil(width * sine + height * cosine - slack);
    }
    TL_TRY(tl_check_size(flow->shape.width, flow->shape.height, 1, UINT64_MAX));
    return tl_note_warp(flow, &turn->warping, map_of(turn, &in, &flow->shape), &in);
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const rotation *turn = settings;
    return tl_add_warp(builder, &turn->warping, map_of(turn, &in->shape, out), in, out);
}

const tl_step_type tl_step_rotate = {
    .info = {.name = "rotate",
             .value = "DEGREES",
             .help = "Rotate anticlockwise about the centre",
             .example = "-1.5,edge=clamp",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(rotation),
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
