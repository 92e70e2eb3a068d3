#include "steps/transform.h"

typedef struct rotation {
    double sine, cosine;
    bool expands, is_pillows;
    tl_warping warping;
} rotation;

static const tl_key_info KEYS[] = {
    {"canvas", "expand|same", "expand", "grow to hold the whole image, or keep its size"},
    TL_KEYS_WARPING,
    {"match", "trilobe|pillow", "trilobe", "pillow has its bytes, its canvas and its hard rim"},
};

/* Python's round(value, 15), which goes by the exact decimal digits. */
static double round_as_pillow(double value) {
    const double scaled = value * 1e15, whole = rint(scaled), lost = fma(value, 1e15, -scaled);
    return (fabs(scaled - whole) == 0.5 && lost != 0 ? scaled + copysign(0.5, lost) : whole) / 1e15;
}

static void match_pillow(tl_arguments *arguments, double degrees, rotation *turn) {
    const double radians = (degrees < 0 ? degrees + 360 : degrees) * (M_PI / 180);
    turn->sine = round_as_pillow(sin(radians));
    turn->cosine = round_as_pillow(cos(radians));
    if (turn->warping.edge != TL_EDGE_ZERO || turn->warping.filter == TL_FILTER_LANCZOS3)
        tl_reject(arguments, "match=pillow has no edge, and no Lanczos");
}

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
    if ((turn->is_pillows = tl_key_choice(arguments, "match") == 1))
        match_pillow(arguments, degrees, turn);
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

/* Otherwise Pillow only transposes, as we do. */
static bool needs_transform(const rotation *turn, const tl_shape *in) {
    return turn->is_pillows && turn->sine != 0 &&
           (turn->cosine != 0 || !(turn->expands || in->width == in->height));
}

static int64_t expanded_side(tl_line line, const tl_shape *in) {
    double least = INFINITY, most = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        const double at = tl_line_at(line, corner & 1 ? (double)in->width : 0,
                                     corner & 2 ? (double)in->height : 0);
        least = fmin(least, at), most = fmax(most, at);
    }
    return (int64_t)(ceil(most) - floor(least));
}

/* Every sum is in Pillow's order. */
static tl_transforming as_in_pillow(const rotation *turn, const tl_shape *in) {
    const double x = (double)in->width / 2, y = (double)in->height / 2;
    tl_line u = {turn->cosine, -turn->sine, 0}, v = {turn->sine, turn->cosine, 0};
    u.origin = tl_line_at(u, -x, -y) + x;
    v.origin = tl_line_at(v, -x, -y) + y;
    const int64_t width = turn->expands ? expanded_side(u, in) : in->width,
                  height = turn->expands ? expanded_side(v, in) : in->height;
    const double left = (double)(in->width - width) / 2, top = (double)(in->height - height) / 2;
    return (tl_transforming){{u.per_x, u.per_y, tl_line_at(u, left, top), v.per_x, v.per_y,
                              .f = tl_line_at(v, left, top)},
                             true,
                             width,
                             height,
                             turn->warping};
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const rotation *turn = settings;
    const tl_shape in = flow->shape;
    if (needs_transform(turn, &in)) {
        const tl_transforming how = as_in_pillow(turn, &in);
        return tl_transform_shape(&how, flow);
    }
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
    if (needs_transform(turn, &in->shape)) {
        const tl_transforming how = as_in_pillow(turn, &in->shape);
        return tl_transform_lower(&how, in, out, builder);
    }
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
