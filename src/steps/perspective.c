/* --perspective: a quadrilateral of the input becomes the whole output. */
#include "steps/transform.h"

typedef struct point {
    double x, y;
} point;

static const tl_key_info KEYS[] = {
    {"size", "WxH", NULL, "the output's size; that of the longer sides if absent"},
    TL_KEYS_TRANSFORMING};

static point from_to(point a, point b) {
    return (point){b.x - a.x, b.y - a.y};
}

static double cross(point a, point b) {
    return a.x * b.y - a.y * b.x;
}

static int64_t longer_side(point a, point b) {
    return (int64_t)fmax(round(fmax(hypot(a.x, a.y), hypot(b.x, b.y))), 1);
}

static bool is_convex(const point corners[4]) {
    int turns = 0;
    for (int i = 0; i < 4; i++) {
        const double turn = cross(from_to(corners[i], corners[(i + 1) % 4]),
                                  from_to(corners[(i + 1) % 4], corners[(i + 2) % 4]));
        turns += (turn > 0) - (turn < 0);
        if (fabs(corners[i].x) > TL_MAX_SIDE || fabs(corners[i].y) > TL_MAX_SIDE)
            return false;
    }
    return turns == 4 || turns == -4;
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_transforming *how = settings;
    double n[8];
    if (tl_scan_list(arguments->value, n, TL_COUNT(n)) != TL_COUNT(n))
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is not eight numbers: X:Y of four corners",
                       arguments->value);
    const point p[] = {{n[0], n[1]}, {n[2], n[3]}, {n[4], n[5]}, {n[6], n[7]}};
    if (!is_convex(p))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the corners must go round a convex shape: top left, "
                                          "top right, bottom right, bottom left");
    const point top = from_to(p[0], p[1]), left = from_to(p[0], p[3]);
    const point right = from_to(p[2], p[1]), bottom = from_to(p[2], p[3]);
    how->width = longer_side(top, bottom);
    how->height = longer_side(left, right);
    tl_read_transforming(arguments, how);
    /* The map from the unit square, which is then scaled. */
    const point skew = {-top.x - bottom.x, -top.y - bottom.y};
    const double g = cross(skew, bottom) / cross(right, bottom),
                 h = cross(right, skew) / cross(right, bottom);
    const double width = (double)how->width, height = (double)how->height;
    how->map = (tl_transform){(top.x + g * p[1].x) / width,
                              (left.x + h * p[3].x) / height,
                              p[0].x,
                              (top.y + g * p[1].y) / width,
                              (left.y + h * p[3].y) / height,
                              p[0].y,
                              g / width,
                              .h = h / height};
    return TL_OK;
}

const tl_step_type tl_step_perspective = {
    .info = {.name = "perspective",
             .value = "X0:Y0:X1:Y1:X2:Y2:X3:Y3",
             .help = "Straighten a quadrilateral; its corners go clockwise from the top left",
             .example = "20:10:300:30:310:220:5:200",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(tl_transforming),
    .parse = parse,
    .shape = tl_transform_shape,
    .lower = tl_transform_lower,
};
